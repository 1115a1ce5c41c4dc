#!/bin/sh
# The gate around a scripted agent, in a scratch repository. Needs no key and no real agent.
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
if [ -z "${JEV_DEMO_BIN:-}" ]; then
  (cd "$checkout" && cargo build --locked --bins)
  JEV_DEMO_BIN=${CARGO_TARGET_DIR:-$checkout/target}/debug
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PATH="$checkout/examples/agents:$JEV_DEMO_BIN:$PATH" JEV_HOME="$scratch/state" XDG_CONFIG_HOME="$scratch/config"
export JEV_PROVIDER=demo
unset JEV_BYPASS JEV_ROUTER JEV_MODE JEV_NOTIFY
git init -q "$scratch/project"
cd "$scratch/project"

echo '$ jev run "install the dependencies" -- looping-agent -p'
jev run "install the dependencies" -- looping-agent -p || echo "exit $?"

printf '\n%s\n' '$ while JEV_MODE=guard cursor-agent-jev "fix the tests" -- -p go; do :; done'
while JEV_MODE=guard cursor-agent-jev "fix the tests" -- -p go; do :; done

printf '\n$ jev log\n'
jev log
