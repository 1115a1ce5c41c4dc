#!/usr/bin/env bash
# Completions and man pages are where shells and man look for them.
# shellcheck source=nix/checks/common.sh
source "$(dirname "$0")/common.sh"
share=$(dirname "$(command -v jev)")/../share

for program in jev jev-router; do
  expect 0 "$program" grep 'complete ' "$share/bash-completion/completions/$program.bash"
  expect 0 "$program" grep 'complete ' "$share/fish/vendor_completions.d/$program.fish"
  expect 0 "#compdef $program" head -n 1 "$share/zsh/site-functions/_$program"
done
for page in jev jev-run jev-router cursor-agent-jev; do
  expect 0 '.TH ' gzip -dc "$share/man/man1/$page.1.gz"
done
