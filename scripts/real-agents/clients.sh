# shellcheck shell=bash disable=SC2154
# How each client is pointed at the scripted model. Sourced by scripts/real-agents.sh.

# Sets $variables, $client and $name (its name in our commands) for $agent, in a new project under $home.
prepare() {
  git init -q "$home/project"
  cd "$home/project" || exit
  name=$agent
  case $agent in
  claude)
    variables=("ANTHROPIC_BASE_URL=$url" ANTHROPIC_API_KEY=dummy DISABLE_AUTOUPDATER=1 CLAUDE_CODE_MAX_RETRIES=0
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1)
    client=(claude -p go --verbose --output-format stream-json --model claude-sonnet-4-5 --allowedTools Bash mcp__jev)
    ;;
  codex)
    mkdir "$home/.codex"
    cat >"$home/.codex/config.toml" <<END
model = "scripted"
model_provider = "s"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.s = { name = "s", base_url = "$url/v1", wire_api = "responses", env_key = "KEY" }
END
    variables=(KEY=dummy)
    client=(codex exec --json --trust -s workspace-write --dangerously-bypass-hook-trust go)
    ;;
  gemini)
    mkdir "$home/.gemini"
    # Its own loop check would act before ours.
    echo '{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false},
      "model":{"disableLoopDetection":true},"general":{"enableAutoUpdate":false}}' >"$home/.gemini/settings.json"
    variables=("GOOGLE_GEMINI_BASE_URL=$url" GEMINI_API_KEY=dummy GEMINI_CLI_TRUST_WORKSPACE=true)
    client=(gemini -p go -o stream-json --yolo -m gemini-2.5-flash)
    ;;
  opencode | opencode2)
    echo '{"'\$'schema":"https://opencode.ai/config.json",
      "model":"anthropic/claude-sonnet-4-6","share":"disabled","provider":{"anthropic":
      {"options":{"baseURL":"'"$url"'/v1","apiKey":"dummy"}}}}' >opencode.json
    variables=(OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_DEFAULT_PLUGINS=1
      npm_config_offline=true)
    client=(opencode run --format json go)
    if [[ $agent == opencode2 ]]; then
      name=opencode
      path=$folder/opencode2/node_modules/.bin:$path
      client+=(--standalone)
    fi
    ;;
  copilot)
    variables=("COPILOT_PROVIDER_BASE_URL=$url" COPILOT_PROVIDER_TYPE=anthropic COPILOT_PROVIDER_API_KEY=dummy
      COPILOT_MODEL=claude-sonnet-4.5 COPILOT_OFFLINE=true COPILOT_AUTO_UPDATE=false)
    client=(copilot -p go --output-format json --trust-folder --allow-all-tools)
    ;;
  pi)
    mkdir -p "$home/.pi/agent"
    echo '{"providers":{"anthropic":{"baseUrl":"'"$url"'"}}}' >"$home/.pi/agent/models.json"
    variables=(ANTHROPIC_API_KEY=dummy PI_OFFLINE=1)
    client=(pi -p go --mode json --model anthropic/claude-sonnet-4-6 --approve)
    ;;
  qwen)
    mkdir "$home/.qwen"
    echo '{"privacy":{"usageStatisticsEnabled":false},"general":{"enableAutoUpdate":false},
      "memory":{"enableManagedAutoMemory":false}}' >"$home/.qwen/settings.json"
    variables=("ANTHROPIC_BASE_URL=$url" ANTHROPIC_API_KEY=dummy ANTHROPIC_MODEL=claude-sonnet-4-5)
    client=(qwen go -o stream-json --auth-type anthropic --yolo)
    ;;
  esac
}

# Takes the stream's flag out of $client.
make_plain() {
  local word plain=()
  for word in "${client[@]}"; do
    case $word in
    --output-format | -o | --format | --mode | stream-json | json | --json | --verbose) ;;
    *) plain+=("$word") ;;
    esac
  done
  client=("${plain[@]}")
}

# model OPTION...: starts the scripted model, in place of any earlier one, for the rest of the scenario.
model() {
  if [[ -n ${model_pid:-} ]]; then
    kill "$model_pid"
    wait "$model_pid" 2>/dev/null || true
    rm "$home/port"
  fi
  "$checkout/scripts/scripted-model.py" --port 8099 --port-file "$home/port" --log "$home/requests" "$@" >/dev/null &
  model_pid=$!
  trap 'kill $model_pid; wait $model_pid 2>/dev/null || true' EXIT
  until [[ -s $home/port ]]; do sleep 0.1; done
}

# isolated COMMAND...: runs it with the scratch HOME; its output goes to $home/out and $home/err, its status to $status.
isolated() {
  status=0
  timeout 150 env -i HOME="$home" PATH="$path" SHELL=/bin/bash "${variables[@]}" "$@" \
    </dev/null >"$home/out" 2>"$home/err" || status=$?
}

agent_under() {
  isolated "$@" "${client[@]}"
}

must() {
  "$@" || { echo "  not true: $* (status $status)" >&2 && exit 1; }
}

add_hooks() {
  [[ $agent != pi && $agent != qwen ]] || exit 77
  isolated jev add "$name" --hooks "$@"
  must test "$status" = 0
}

first_commit() {
  git add . && git -c user.name=test -c user.email=test@example.invalid commit -qm start --allow-empty
}

only_for() {
  [[ " $* " == *" $agent "* ]] || exit 77
}
