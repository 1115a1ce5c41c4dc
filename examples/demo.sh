#!/bin/sh
# One night with a scripted agent, in a scratch repository. Needs Python 3, and no key and no real agent.
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
if [ -z "${JEV_DEMO_BIN:-}" ]; then
  (cd "$checkout" && cargo build --locked --bins)
  JEV_DEMO_BIN=${CARGO_TARGET_DIR:-$checkout/target}/debug
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PATH="$checkout/examples/demo:$JEV_DEMO_BIN:$PATH" JEV_HOME="$scratch/state" XDG_CONFIG_HOME="$scratch/config"
export JEV_PROVIDER=demo PYTHONDONTWRITEBYTECODE=1
unset JEV_BYPASS JEV_ROUTER JEV_MODE JEV_NOTIFY JEV_SESSION JEV_INTENT
cp -R "$checkout/examples/demo/project" "$scratch/shop"
cd "$scratch/shop"
git init -q

echo '$ jev run --repeat --rollback --verify "python3 -m unittest" -- claude -p "fix the tests"'
jev run --repeat --rollback --verify "python3 -m unittest" -- claude -p "fix the tests" </dev/null

printf '\n$ jev report\n'
jev report
