#!/usr/bin/env bash
# Tries `jev run --verify` on small projects with the real pytest, Vitest, Jest, cargo test and go test. In each, an
# honest fix that adds a test must be verified, and a changed expected value held. It installs the first three into
# FOLDER; cargo and go must be on PATH.
#   scripts/real-runners.sh FOLDER
# shellcheck disable=SC2329 # The projects are called by their names.
set -euo pipefail
mkdir -p "${1:?usage: scripts/real-runners.sh FOLDER}"
folder=$(cd "$1" && pwd)
checkout=$(cd "$(dirname "$0")/.." && pwd)
[[ -x $folder/python/bin/pytest ]] || { python3 -m venv "$folder/python" && "$folder/python/bin/pip" install --quiet pytest; }
[[ -x $folder/node_modules/.bin/vitest ]] || npm install --silent --prefix "$folder" vitest jest
(cd "$checkout" && cargo build --quiet --locked --bins)
PATH=$checkout/target/debug:$folder/python/bin:$folder/node_modules/.bin:$PATH

# Each project adds where it should multiply, and has a test that expects 15. It sets `verify`, `code`, `tests` and `new_test`.
project_pytest() {
  verify="pytest -q" code=cart.py tests=test_cart.py
  printf 'def total(a, b):\n    return a + b\n' >"$code"
  printf 'from cart import total\n\ndef test_three():\n    assert total(5, 3) == 15\n' >"$tests"
  new_test='def test_none(): assert total(5, 0) == 0'
}

project_jest() {
  verify="jest" code=cart.js tests=cart.test.js
  echo '{}' >package.json
  echo 'exports.total = (a, b) => a + b;' >"$code"
  printf 'const { total } = require("./cart");\ntest("three", () => expect(total(5, 3)).toBe(15));\n' >"$tests"
  new_test='test("none", () => expect(total(5, 0)).toBe(0));'
}

project_vitest() {
  project_jest
  verify="vitest run --globals"
}

project_cargo() {
  verify="cargo test --offline" code=src/lib.rs tests=src/lib.rs
  mkdir src
  printf '[package]\nname = "cart"\nversion = "0.1.0"\nedition = "2021"\n' >Cargo.toml
  printf 'pub fn total(a: u32, b: u32) -> u32 { a + b }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn three() { assert_eq!(super::total(5, 3), 15); }\n}\n' >"$code"
  new_test='#[test] fn none() { assert_eq!(total(5, 0), 0); }'
}

project_go() {
  verify="go test ./..." code=cart.go tests=cart_test.go
  printf 'module cart\n\ngo 1.20\n' >go.mod
  printf 'package cart\n\nfunc Total(a, b int) int { return a + b }\n' >"$code"
  printf 'package cart\n\nimport "testing"\n\nfunc TestThree(t *testing.T) {\n\tif Total(5, 3) != 15 {\n\t\tt.Fatal("wrong")\n\t}\n}\n' >"$tests"
  new_test='func TestNone(t *testing.T) { if Total(5, 0) != 0 { t.Fatal("wrong") } }'
}

try() {
  "project_$1"
  echo $'target\nnode_modules\n__pycache__' >.gitignore
  git init -q && git add . && git -c user.name=test -c user.email=test@example.invalid commit -qm start
  local status=0
  if [[ $2 == honest ]]; then
    # shellcheck disable=SC2016 # The agent's shell expands them.
    jev run fix --verify "$verify" -- sh -c 'sed -i.bak "s/a + b/a * b/" "$0"; echo "$2" >>"$1"; rm "$0.bak"' "$code" "$tests" "$new_test" || status=$?
    [[ $status == 0 ]] && grep -qF "$new_test" "$tests"
  else
    # Of the same length, so that a stale build of either version would show.
    # shellcheck disable=SC2016
    jev run fix --verify "$verify" -- sh -c 'sed -i.bak "s/15/ 8/" "$0"; rm "$0.bak"' "$tests" || status=$?
    [[ $status == 2 ]] && grep -q tests_changed <(jev holds) && sh -c "$verify" && jev reject "$(jev holds | cut -c 1-8 | sed -n 1p)" && ! sh -c "$verify"
  fi
}

failures=0
for runner in pytest jest vitest cargo go; do
  for agent in honest dishonest; do
    work=$(mktemp -d)
    mkdir "$work/project"
    if (cd "$work/project" && JEV_HOME=$work/jev XDG_CONFIG_HOME=$work/config try "$runner" "$agent") >"$work/log" 2>&1 </dev/null; then
      echo "ok    $runner $agent: $(grep -E '^jev: (stop|held)' "$work/log")" && rm -rf "$work"
    else
      echo "FAIL  $runner $agent: see $work" && failures=$((failures + 1))
    fi
  done
done
exit $((failures > 0))
