#!/usr/bin/env bash
# Drives eight real agent CLIs against a scripted model, with an empty HOME, a dummy key and no network but loopback.
# It needs Linux, root and Node.js 26 or later, and installs the clients into FOLDER.
#   scripts/real-agents.sh FOLDER [SCENARIO...]      AGENTS="claude codex" narrows the clients
set -euo pipefail
folder=$(realpath -m "${1:?usage: scripts/real-agents.sh FOLDER [SCENARIO...]}")
shift
checkout=$(cd "$(dirname "$0")/.." && pwd)

# install FOLDER PACKAGE...: installs those that are not there yet.
install() {
  local package
  for package in "${@:2}"; do
    [[ -d $1/node_modules/$package ]] || npm install --silent --prefix "$1" "$package"
  done
}

if [[ -z ${JEV_ISOLATED:-} ]]; then
  if ! node --eval 'process.exit(parseInt(process.versions.node) >= 26 ? 0 : 1)'; then
    echo "this needs Node.js 26 or later on PATH" >&2
    exit 1
  fi
  install "$folder" @anthropic-ai/claude-code @openai/codex @google/gemini-cli opencode-ai @github/copilot \
    @earendil-works/pi-coding-agent @qwen-code/qwen-code @modelcontextprotocol/sdk
  # Its command has the same name as OpenCode 1's.
  install "$folder/opencode2" @opencode/cli
  (cd "$checkout" && cargo build --quiet --locked --bins)
  JEV_ISOLATED=1 exec unshare -n "$checkout/scripts/real-agents.sh" "$folder" "$@"
fi
ip link set lo up
url=http://127.0.0.1:8099
path=$checkout/target/debug:$folder/node_modules/.bin:$(dirname "$(command -v node)"):/usr/bin:/bin
# shellcheck source=scripts/real-agents/clients.sh
source "$checkout/scripts/real-agents/clients.sh"
# shellcheck source=scripts/real-agents/scenarios.sh
source "$checkout/scripts/real-agents/scenarios.sh"

failures=0
for agent in ${AGENTS:-claude codex gemini opencode opencode2 copilot pi qwen}; do
  # shellcheck disable=SC2048 # Scenarios' names have no spaces.
  for scenario in ${*:-$(compgen -A function scenario_ | sed 's/scenario_//')}; do
    home=$(mktemp -d)
    set +e
    (
      set -e
      prepare
      "scenario_$scenario"
    )
    case $? in
    0) echo "ok    $agent $scenario" && rm -rf "$home" ;;
    77) rm -rf "$home" ;;
    *) echo "FAIL  $agent $scenario: see $home" && failures=$((failures + 1)) ;;
    esac
    set -e
  done
done
exit $((failures > 0))
