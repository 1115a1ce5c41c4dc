#!/bin/sh
# usage: screenshot-report.sh FOLDER
# Plays a night of scripted agents, opens its report in headless Chromium, and writes report-light.png and
# report-dark.png. Fails if the page did not draw a timeline and a trend, or if an agent's text became markup.
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
out=$(cd "$1" && pwd)
(cd "$checkout" && cargo build --quiet --locked --bins)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PATH="$checkout/target/debug:$PATH" JEV_HOME="$scratch/state" XDG_CONFIG_HOME="$scratch/config" JEV_PROVIDER=demo

export PATH="$checkout/examples/demo:$PATH" JEV_DEMO_PAUSE=0.06 PYTHONDONTWRITEBYTECODE=1

# agent WORKING-STEPS REPEATS COMMAND COST
cat >"$scratch/agent" <<'END'
step() { printf '{"tool":"bash","input":"%s","output":"%s","error":%s}\n' "$1" "$2" "$3"; sleep 0.06; }
for n in $(seq "$1"); do
  if [ $((n % 7)) = 5 ]; then step "pytest tests/test_$n.py" "case_$n failed" true; else step "cat <u>$n</u>.py" "def f_$n" false; fi
done
for n in $(seq "$2"); do step "$3" "error: not found" true; done
echo "$3" >>work.txt
echo '{"type":"result","subtype":"success","total_cost_usd":'"$4"'}'
END
play() {
  cp -R "$checkout/examples/demo/project" "$scratch/$1"
  git init -q "$scratch/$1"
  (cd "$scratch/$1" && shift && jev run "$@" </dev/null >/dev/null 2>&1) || true
}
play api "Upgrade the HTTP client" --mode shadow -- sh "$scratch/agent" 27 26 'pip install httpx==9' 3.12
play shop "Fix the tests" --repeat --rollback --verify 'python3 -m unittest' -- claude -p go
play web "Add the discount" --repeat --patience 3 --verify 'python3 -m unittest' -- claude -p go
jev report --html "$scratch/page.html" >/dev/null
sed "s|$scratch|~/src|g" "$scratch/page.html" >"$scratch/report.html"

browse() { chromium --headless --no-sandbox --hide-scrollbars --user-data-dir="$scratch/browser" "$@" "file://$scratch/report.html" 2>/dev/null; }
browse --dump-dom >"$scratch/dom"
grep -q 'class="step stuck"' "$scratch/dom"
grep -q 'class="bar green"' "$scratch/dom"
test "$(sed 's/title="[^"]*"//g' "$scratch/dom" | grep -c '<u>')" = 0
browse --window-size=1000,1240 --blink-settings=preferredColorScheme=1 --screenshot="$out/report-light.png"
browse --window-size=1000,1240 --blink-settings=preferredColorScheme=0 --screenshot="$out/report-dark.png"
