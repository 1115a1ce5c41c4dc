#!/usr/bin/env bash
# shellcheck source=nix/checks/common.sh
source "$(dirname "$0")/common.sh"

expect 0 '"flag":"skip_marker_added"' jev-router --check --diff-file "$TESTDATA/skip-marker.diff"
expect 2 '"approval":false' jev-router --check --strict --diff-file "$TESTDATA/skip-marker.diff"
expect 0 '"status":"no_diff"' jev-router --check --diff-file "$TESTDATA/empty.diff"
expect 0 '"missingKey":true' jev-router "a bare intent"
