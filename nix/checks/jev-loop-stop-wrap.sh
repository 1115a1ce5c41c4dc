#!/usr/bin/env bash
# shellcheck source=nix/checks/common.sh
source "$(dirname "$0")/common.sh"
export JEV_ROUTER=$HOME/router

for choice in stop escalate; do
  script router "echo '{\"choice\":\"$choice\",\"gate\":\"hold\"}'"
  expect 0 'agent ran' cursor-agent-jev task -- -p
  expect 2 'stop/escalate do not exec' env JEV_MODE=active cursor-agent-jev task -- -p
done
for verdict in '{"choice":"continue"}' '{"choice":"unclassified","gate":"auto"}'; do
  script router "echo '$verdict'"
  expect 0 'agent ran' env JEV_MODE=active cursor-agent-jev task -- -p
done
