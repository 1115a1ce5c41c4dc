#!/bin/sh
# A whole host, in small: ask, validate, get approval, execute by its own path, record.
#   examples/host.sh REQUEST.json        APPROVE=yes stands in for the host's approval dialog
set -eu
request=$(tr -d '\n' <"$1")
decision=$(printf '{"operation":"route","args":%s}\n' "$request" | jev cli) || decision=
# A real host uses its JSON parser. These fields come first in the line.
field() {
  printf '%s' "$decision" | sed 's/"probabilities".*//' | sed -n "s/.*\"$1\":\"\\([^\"]*\\)\".*/\\1/p"
}

# The id is looked up here, and never run as a command.
execute() {
  case $1 in
  repo:search) echo "searching" ;;
  tests:run) echo "testing" && [ -z "${TESTS_FAIL:-}" ] ;;
  *) return 127 ;;
  esac
}

outcome=not_started
case "$(field status) ${APPROVE:-no}" in
"selected "* | "needs_confirmation yes")
  execute "$(field selected)" && code=0 || code=$?
  case $code in
  0) outcome=completed ;;
  127) ;;
  *) outcome=failed ;;
  esac
  ;;
esac
[ $outcome != not_started ] || echo "taking the usual path"
[ -z "$(field correlation_id)" ] ||
  printf '{"operation":"record_execution","args":{"correlation_id":"%s","status":"%s"}}\n' "$(field correlation_id)" $outcome | jev cli >/dev/null
