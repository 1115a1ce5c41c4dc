#!/usr/bin/env bash
# Keyless verdicts and clipping. The package's own build runs the unit tests.
# shellcheck source=nix/checks/common.sh
source "$(dirname "$0")/common.sh"

expect 0 '"choice":"unclassified"' jev-router --loop-stop --intent probe --step-digest "step one"
expect 0 '"exec":true' env JEV_MODE=guard jev-router --intent probe
expect 2 '"hitl":true' env JEV_MODE=active jev-router --intent probe
expect 0 '[... clipped ...]' jev-router --intent probe --step-digest "$(printf '%05000d' 1)"
expect 1 'unknown mode' env JEV_MODE=loud jev-router --intent probe
