#!/usr/bin/env bash
# shellcheck source=nix/checks/common.sh
source "$(dirname "$0")/common.sh"
export JEV_MODE=active

for value in 1 true; do
  expect 0 'agent ran' env JEV_BYPASS=$value cursor-agent-jev task
  expect 0 '"choice":"bypass"' env JEV_BYPASS=$value jev-router task
done
expect 2 'held' env JEV_BYPASS=yes cursor-agent-jev task
