#!/usr/bin/env bash
# The module's shim starts its agent, and its settings are obeyed.
# shellcheck source=nix/checks/common.sh
source "$(dirname "$0")/common.sh"
script my-agent 'echo my agent ran'

expect 0 'my agent ran' my-agent-jev task
mkdir -p .config/jev
ln -s "$CONFIG" .config/jev/config.json
expect 2 'held' my-agent-jev task
