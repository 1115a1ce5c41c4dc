# shellcheck shell=bash disable=SC2154
# One function per scenario. Sourced by scripts/real-agents.sh.

failing='echo >>calls; cat missing.txt'

calls() {
  wc -l <calls
}

no_process_is_left() {
  ! find /proc/[0-9]*/cwd -maxdepth 0 -lname "$home/project" 2>/dev/null | grep -q .
}

scenario_run_ends_a_loop() {
  model --turns 30 --command "$failing"
  agent_under jev run --
  must test "$status" = 2
  must test "$(calls)" -le 6
  must grep -q 'resume the agent' "$home/err"
  echo "      ended after $(calls) calls"
}

scenario_run_leaves_no_process() {
  cd "$home" || exit
  model --turns 30 --command 'setsid sleep 300 >/dev/null 2>&1 & sleep 300'
  isolated sh -c 'cd project && exec jev run --max-time 15s -- "$@"' sh "${client[@]}"
  must test "$status" = 2
  must no_process_is_left
}

scenario_run_leaves_a_healthy_agent_alone() {
  model --turns 12 --command 'echo >>calls; echo "finding {n}"'
  agent_under jev run --
  must test "$status" = 0
  must test "$(calls)" = 12
  isolated jev log
  must grep -q '12 steps, 13260 tokens' "$home/out"
}

scenario_run_sees_a_refused_login() {
  model --fail 401
  agent_under jev run --
  must test "$status" = 2
  must grep -q 'not logged in' "$home/err"
}

scenario_the_check_follows_the_agent() {
  only_for claude codex opencode
  echo 1 >expected.snap
  git add . && git -c user.name=test -c user.email=test@example.invalid commit -qm start
  case $agent in
  claude) client+=(--worktree w) ;;
  codex) client+=(-C "$PWD") && cd "$home" || exit ;;
  opencode) client+=(--dir "$PWD") && cd "$home" || exit ;;
  esac
  model --turns 1 --command 'echo 2 >expected.snap'
  agent_under jev run --verify 'grep -q 2 expected.snap' --
  must test "$status" = 2
  must grep -q 'the tests have changed (expected.snap was edited)' "$home/err"
}

settings() {
  find . -path ./.git -prune -o -type f \( -name '*.json' -o -name '*.js' \) -not -path '*/node_modules/*' \
    -not -name 'package*.json' -print0 | sort -z | xargs -0r sha1sum
}

scenario_hooks_warn_and_end_a_loop() {
  # The count is kept where git does not see it, since a change to the worktree would lift the hold.
  echo calls >.git/info/exclude
  local before
  before=$(settings)
  isolated jev add "$agent" --hooks --mode guard
  model --turns 12 --command "$failing"
  agent_under env
  must test "$(calls)" -le 5
  must grep -q 'ran 4 times in a row' "$home/requests"
  isolated jev log
  must grep -q 'escalate, held.*ran 5 times' "$home/out"
  # OpenCode reports no end of a session when it exits.
  isolated jev holds
  [[ $agent == opencode ]] || must grep -q 'No hold' "$home/out"
  isolated jev remove "$agent"
  must test "$(settings)" = "$before"
}

scenario_a_restore_brings_discarded_work_back() {
  isolated jev add "$agent" --hooks --mode guard
  echo "the user's notes" >notes.txt
  model --turns 2 --command 'echo "from the agent" >work.txt' --command 'git clean -fq -- notes.txt work.txt'
  agent_under env
  must test ! -e notes.txt -a ! -e work.txt
  isolated jev checkpoints
  isolated jev restore "$(awk '$0 ~ / discard/ { print $1 }' "$home/out")"
  must test "$(cat notes.txt work.txt | wc -l)" = 2
}

scenario_hooks_in_shadow_change_nothing() {
  isolated jev add "$agent" --hooks
  model --turns 8 --command "$failing"
  agent_under env
  must test "$status $(calls)" = "0 8"
  must test "$(grep -c 'jev: ' "$home/requests")" = 0
  isolated jev log
  must grep -q 'ran 5 times' "$home/out"
}

scenario_hooks_and_run_raise_one_hold() {
  isolated jev add "$agent" --hooks --mode guard
  model --turns 30 --command 'cat missing.txt'
  agent_under jev run --
  must test "$status" = 2
  isolated jev log
  must test "$(grep -c ', held' "$home/out")" = 1
}

scenario_hooks_send_back_a_failing_check() {
  only_for claude codex gemini
  isolated jev add "$agent" --hooks --mode guard --verify 'echo the check says no; false'
  model --turns 1 --command 'echo work >work.txt'
  agent_under env
  must grep -q 'the check says no' "$home/requests"
  isolated jev holds
  must grep -q check_failed "$home/out"
}

scenario_a_briefing_follows_compaction() {
  only_for claude codex opencode
  isolated jev add "$agent" --hooks --mode guard
  case $agent in
  claude)
    model --turns 2 --command 'echo made_before_compaction'
    agent_under env
    isolated claude -p /compact --continue
    isolated claude -p 'go on' --continue
    ;;
  *)
    model --turns 2 --command 'echo made_before_compaction' --input-tokens 990000
    agent_under env
    ;;
  esac
  must grep -q 'from the history before compaction.*Briefing.*made_before_compaction' "$home/requests"
  isolated jev grep made_before_compaction
  must grep -q 'tool: .*made_before_compaction' "$home/out"
}

scenario_mcp_sdk_calls_every_tool() {
  only_for claude
  cp "$checkout/scripts/mcp-sdk-client.mjs" "$folder/"
  isolated node "$folder/mcp-sdk-client.mjs" "$checkout/examples"
  must test "$status" = 0
}

scenario_mcp_route_is_called() {
  local tool
  case $agent in
  claude) tool=mcp__jev__jev_route ;;
  gemini) tool=mcp_jev_jev_route ;;
  opencode) tool=jev_jev_route ;;
  *) exit 77 ;;
  esac
  isolated jev add "$agent"
  model --turns 1 --tool "$tool" "$(cat "$checkout/examples/route-request.json")"
  agent_under env
  must grep -q 'selected by bounded Jev decision' "$home/requests"
  must grep -q routing_case .jev/replay/cases.jsonl
}
