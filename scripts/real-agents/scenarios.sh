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
