#!/bin/sh
# Wrote the other files here: run in an empty /home/me/app, with an empty HOME and release 0.1.0 first on PATH.
here=$(dirname "$0")
state=$HOME/.local/state/jev
sh "$here/project.sh"
mkdir -p "$HOME/.config/jev" "$HOME/bin"
echo '{"mode":"guard","idle_launches":3,"thresholds":{"min_margin":0.2},"maxTokens":4000}' >"$HOME/.config/jev/config.json"
ln -s /bin/true "$HOME/bin/cursor-agent"
PATH=$HOME/bin:$PATH
jev init --provider demo
jev add claude --hooks --verify 'sh check.sh' --user

hook() {
  printf '{"session_id":"%s","hook_event_name":"%s"%s}' "$1" "$2" "$3" | jev hook claude
}
failure() {
  hook "$1" PostToolUseFailure ',"tool_name":"Bash","tool_input":{"command":"make"},"error":"no rule","tool_use_id":"'"$2"'"'
}
loop='for n in 1 2 3 4 5 6; do echo "{\"tool\":\"shell\",\"input\":\"make\",\"output\":\"no rule\",\"error\":true}"; done'

hook live UserPromptSubmit ',"prompt":"fix the total"'
failure live 1
jev run unproved --verify 'sh check.sh' -- true
jev run cheated --verify 'sh check.sh' -- sh "$here/cheat.sh"
for intent in idle idle idle idle counting counting counting approved approved approved approved; do
  cursor-agent-jev $intent -- -p
done
jev approve "$(jev holds | grep -B2 'session: approved' | head -c 8)"
jev run stuck -- sh -c "$loop"
jev run watched --mode shadow -- sh -c "$loop"
jev run limited --max-time 200ms -- sleep 5
jev run capped --repeat --max-launches 2 -- true
hook looping UserPromptSubmit ',"prompt":"build it"'
for n in 1 2 3 4 5; do failure looping $n; done
jev-router "tidy up"
jev-router --check --offline
jev cli <"$here/../../../examples/operations.jsonl"
jev cli --input "$here/../../../examples/route-request.json"
jev compact --session history - <<'LINES'
{"role":"user","content":"Fix the billing parser, and keep the output sorted"}
{"role":"assistant","content":"The fault is in parse_invoice"}
LINES

jev export >"$here/receipts.jsonl"
jev holds --json >"$here/holds.json"
for name in ledger recall; do
  python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute("PRAGMA wal_checkpoint(TRUNCATE)")' "$state/$name.sqlite"
  cp "$state/$name.sqlite" "$here"
done
cp "$HOME/.config/jev/config.json" "$here/user-config.json"
cp .jev/config.json "$here/project-config.json"
cp .jev/replay/cases.jsonl "$here"
