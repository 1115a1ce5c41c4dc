# shellcheck shell=bash
set -euo pipefail
HOME=$(mktemp -d)
export HOME PATH="$HOME:$PATH"
cd "$HOME"

# script NAME BODY: an executable on PATH.
script() {
  printf '#!/bin/sh\n%s\n' "$2" >"$1"
  chmod +x "$1"
}

# expect CODE TEXT COMMAND...: the command exits with CODE and prints TEXT.
expect() {
  local code=$1 text=$2 status=0 output
  shift 2
  output=$("$@" 2>&1) || status=$?
  if [[ $status != "$code" || $output != *"$text"* ]]; then
    echo "$*: wanted exit $code and '$text', got exit $status and: $output" >&2
    exit 1
  fi
}

script cursor-agent 'echo agent ran'
