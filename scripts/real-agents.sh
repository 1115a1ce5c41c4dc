#!/usr/bin/env bash
# Drives the real Claude Code, Codex, Gemini CLI and OpenCode against a scripted model, with an empty HOME, a dummy
# key and no network but loopback. Linux, as root. It installs the clients into FOLDER.
#   scripts/real-agents.sh FOLDER [SCENARIO...]      AGENTS="claude codex" narrows the clients
set -euo pipefail
folder=$(realpath -m "${1:?usage: scripts/real-agents.sh FOLDER [SCENARIO...]}")
shift
checkout=$(cd "$(dirname "$0")/.." && pwd)
if [[ -z ${JEV_ISOLATED:-} ]]; then
  [[ -x $folder/node_modules/.bin/claude ]] ||
    npm install --silent --prefix "$folder" @anthropic-ai/claude-code @openai/codex @google/gemini-cli opencode-ai
  [[ -d $folder/node_modules/@modelcontextprotocol/sdk ]] || npm install --silent --prefix "$folder" @modelcontextprotocol/sdk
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
for agent in ${AGENTS:-claude codex gemini opencode}; do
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
