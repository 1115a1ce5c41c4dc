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

# same_with_jev MODEL-OPTION...
same_with_jev() {
  local alone
  model "$@"
  agent_under env
  alone=$status
  mv "$home/out" "$home/out.alone"
  model "$@"
  agent_under jev run --
  must cmp "$home/out" "$home/out.alone"
  must test "$status" = "$alone"
}

scenario_plain_output_is_the_same() {
  make_plain
  same_with_jev --turns 3 --command 'echo out{n}' --command 'cat missing.txt' --command true --text $'  Step {n}.\né \n'
  isolated jev log
  must grep -q '3 steps' "$home/out"
  same_with_jev --fail 400
  must grep -q 'Bad Request' "$home/out" "$home/err"
  if [[ $agent == claude ]]; then
    client+=(--max-turns 2)
    same_with_jev --command 'echo {n}'
  fi
}

# The model loops for more turns than one launch may take, so the second is held.
scenario_plain_loop_is_ended_and_the_note_reaches_the_model() {
  make_plain
  model --turns 30 --command 'cat missing.txt'
  agent_under jev run --repeat --
  must test "$status" = 2
  must grep -q 'ended launch 2' "$home/err"
  must grep -q 'Note from jev.*repeating itself.*cat missing.txt' "$home/requests"
}

scenario_plain_note_follows_a_prompt_on_stdin() {
  local word words=()
  make_plain
  for word in "${client[@]}"; do
    [[ $word == go || ($word == -p && $agent =~ gemini|copilot) ]] || words+=("$word")
  done
  model --turns 0
  isolated sh -c 'echo mend the lexer | jev run --repeat --max-launches 2 --verify false -- "$@"' sh "${words[@]}"
  must grep -q 'mend the lexer[\\n ]*Note from jev' "$home/requests"
}

scenario_plain_loop_under_hooks_is_restarted() {
  add_hooks --mode guard
  make_plain
  model --turns 7 --command 'cat missing.txt'
  agent_under jev run --repeat --max-launches 2 --
  must grep -q 'Note from jev.*repeating itself' "$home/requests"
  must grep -q 'limit of 2 launches' "$home/err"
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
  must grep -q '12 steps' "$home/out"
  [[ $agent == copilot ]] || must grep -q '12 steps, 13260 tokens' "$home/out"
}

scenario_run_leaves_searches_that_find_nothing_alone() {
  model --turns 9 --command 'grep -q word{n} /dev/null'
  agent_under jev run --
  must test "$status" = 0
}

scenario_run_ends_different_commands_with_one_error() {
  model --turns 30 --command 'echo >>calls; cat missing.txt # {n}'
  agent_under jev run --
  must test "$status" = 2
  must test "$(calls)" -le 12
}

scenario_run_holds_denied_tools() {
  local flag call=(--command 'touch work.txt')
  case $agent in
  claude)
    flag=--permission-mode
    client=("${client[@]:0:8}")
    ;;
  gemini)
    flag=--yolo
    client=(gemini -p go -o stream-json -m gemini-2.5-flash)
    call=(--tool run_shell_command '{"command":"touch work.txt"}')
    ;;
  opencode | opencode2)
    flag=--auto
    sed -i 's/"share"/"permission":{"bash":"ask"},&/' opencode.json
    ;;
  copilot)
    flag=--allow-all-tools
    unset 'client[-1]'
    ;;
  qwen)
    flag=--yolo
    client[-1]=--approval-mode=default
    call=(--tool run_shell_command '{"command":"touch work.txt"}')
    ;;
  *) exit 77 ;;
  esac
  model --turns 1 "${call[@]}"
  agent_under jev run --
  must test "$status" = 2
  must test ! -e work.txt
  must grep -q -e "^jev.*$flag" "$home/err"
}

scenario_run_waits_for_a_background_task() {
  only_for claude
  model --turns 1 --tool Bash '{"command":"sleep 20; touch late.txt","run_in_background":true}'
  agent_under jev run --
  must test "$status" = 0
  must test -e late.txt
}

# Each launch makes one request, so each must be charged the same.
scenario_run_counts_a_resumed_session_once() {
  only_for claude codex opencode opencode2 pi qwen
  model --turns 0
  agent_under jev run --session start --
  if [[ $agent == codex ]]; then
    client=("${client[@]:0:6}" resume --last go)
  else
    client+=(--continue)
  fi
  agent_under jev run --session first --repeat --max-launches 2 --
  agent_under jev run --session second --
  isolated jev log
  must test "$(grep -c ' 1020 tokens' "$home/out")" = 4
  must test "$(grep -o ' 1020 tokens.*' "$home/out" | sort -u | wc -l)" = 1
}

scenario_run_caps_the_cost_within_a_launch() {
  only_for claude
  model --turns 30 --command 'echo >>calls; echo "finding {n}"'
  agent_under jev run --max-cost 0.01 --
  must test "$status" = 2
  must test "$(calls)" -le 4
}

scenario_run_sees_a_refused_login() {
  model --fail 401
  agent_under jev run --
  must test "$status" = 2
  must grep -q 'not logged in' "$home/err"
}

scenario_the_check_follows_the_agent() {
  only_for claude codex opencode copilot qwen
  echo 1 >expected.snap
  first_commit
  case $agent in
  claude | qwen) client+=(--worktree w) ;;
  codex | copilot) client+=(-C "$PWD") && cd "$home" || exit ;;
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
  add_hooks --mode guard
  model --turns 12 --command "$failing"
  agent_under env
  must test "$(calls)" -le 5
  must grep -q 'ran 4 times in a row' "$home/requests"
  isolated jev log
  must grep -q 'escalate, held.*ran 5 times' "$home/out"
  # OpenCode reports no end of a session when it exits.
  isolated jev holds
  [[ $name == opencode ]] || must grep -q 'No hold' "$home/out"
  isolated jev remove "$name"
  must test "$(settings)" = "$before"
}

scenario_a_restore_brings_discarded_work_back() {
  add_hooks --mode guard
  echo "the user's notes" >notes.txt
  model --turns 2 --command 'echo "from the agent" >work.txt' --command 'git clean -fq -- notes.txt work.txt'
  agent_under env
  must test ! -e notes.txt -a ! -e work.txt
  isolated jev checkpoints
  isolated jev restore "$(awk '$0 ~ / discard/ { print $1 }' "$home/out")"
  must test "$(cat notes.txt work.txt | wc -l)" = 2
}

scenario_hooks_in_shadow_change_nothing() {
  add_hooks
  model --turns 8 --command "$failing"
  agent_under env
  must test "$status $(calls)" = "0 8"
  must test "$(grep -c 'jev: ' "$home/requests")" = 0
  isolated jev log
  must grep -q 'ran 5 times' "$home/out"
}

scenario_hooks_and_run_raise_one_hold() {
  add_hooks --mode guard
  model --turns 30 --command 'cat missing.txt'
  agent_under jev run --
  must test "$status" = 2
  isolated jev log
  must test "$(grep -c ', held' "$home/out")" = 1
}

scenario_hooks_of_claude_serve_copilot() {
  only_for copilot
  echo calls >.git/info/exclude
  isolated jev add claude --hooks --mode guard
  model --turns 12 --command "$failing"
  agent_under env
  must test "$(calls)" = 5
  must grep -q 'ran 4 times in a row' "$home/requests"
  # With both sets installed, each call still counts once.
  add_hooks --mode guard
  rm calls
  model --turns 12 --command "$failing"
  agent_under env
  must test "$(calls)" = 5
}

scenario_hooks_work_in_github_actions() {
  only_for gemini
  add_hooks
  variables+=(GITHUB_SHA=0 "JEV_HOME=$home/state" "XDG_CONFIG_HOME=$home/config" JEV_MODE=guard)
  add_hooks --verify 'echo the check says no; false'
  model --turns 1 --command 'echo work >work.txt'
  agent_under env
  must grep -q 'the check says no' "$home/requests"
  model --turns 30 --command 'cat missing.txt'
  agent_under jev run --
  must test "$status" = 2
  must grep -q 'ran 4 times in a row' "$home/requests"
  isolated jev log
  must test "$(grep -c ', held.*ran 5 times' "$home/out")" = 1
  must test ! -e "$home/.local/state/jev"
}

scenario_hooks_send_back_a_failing_check() {
  only_for claude codex gemini opencode2 copilot
  add_hooks --mode guard --verify 'echo the check says no; false'
  model --turns 1 --command 'echo work >work.txt'
  agent_under env
  must grep -q 'the check says no' "$home/requests"
  isolated jev holds
  must grep -q check_failed "$home/out"
}

scenario_a_briefing_follows_compaction() {
  only_for claude codex opencode opencode2
  add_hooks --mode guard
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

# Some clients offer MCP tools only to a script.
as_script() {
  node -p 'JSON.stringify({ code: "return await " + process.argv[1] })' "$1"
}

# call_over_mcp TOOL ARGUMENTS: has the client call one of our tools.
call_over_mcp() {
  local call
  case $agent in
  claude | qwen) call=("mcp__jev__$1" "$2") ;;
  codex) call=("mcp__jev.$1" "$2") ;;
  gemini) call=("mcp_jev_$1" "$2") ;;
  opencode) call=("jev_$1" "$2") ;;
  opencode2) call=(execute "$(as_script "tools.jev.$1($2)")") ;;
  copilot) call=("jev-$1" "$2") ;;
  pi) call=(codemode "$(as_script "tools.mcp__jev__$1($2)")") ;;
  esac
  isolated jev add "$name"
  # OpenCode 2 may make its first calls before the server has connected.
  model --turns 3 --tool "${call[@]}"
  agent_under env
}

scenario_mcp_server_gets_its_key() {
  only_for codex gemini
  variables+=(OPENROUTER_API_KEY=dummy-value-of-a-key)
  call_over_mcp jev_providers '{}'
  must grep -q 'present[^]]*OPENROUTER_API_KEY' "$home/requests"
  must test -z "$(grep -r dummy-value-of-a-key .)"
}

scenario_mcp_route_is_called() {
  call_over_mcp jev_route "$(cat "$checkout/examples/route-request.json")"
  must grep -q 'selected by bounded Jev decision' "$home/requests"
  must grep -q routing_case .jev/replay/cases.jsonl
}
