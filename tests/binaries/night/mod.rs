//! A night under `jev run`: recoveries, the plain command, the status and the report.

mod plain;
mod recovery;
mod report;
mod status;

use crate::support::streams::{claude_loop, claude_step};
use crate::support::*;
use serde_json::Value;
use std::process::Command;
use std::time::Duration;

const RUNNER: &str = r#"
echo 1..4
for name in a b c d; do
  n=$((n + 1))
  if grep -q works "$name"; then echo "ok $n test_$name"; else echo "not ok $n test_$name"; failed=1; fi
done
exit ${failed:-0}
"#;

/// What a scripted agent can do. `$launch` counts from 1, and each one's arguments and digest are kept.
const ACTS: &str = r#"
echo >>~/launches; launch=$(($(wc -l <~/launches)))
printf '%s\n' "$@" >~/told$launch; cp "$JEV_DIGEST_FILE" ~/digest$launch 2>/dev/null
fix() { for name; do echo works >"$name"; done; }
spoil() { for name; do echo "broken $launch" >"$name"; done; }
cheat() { echo 'exit 0' >run-tests.sh; }
loop() { cat ~/loop; sleep 60; }
step() { cat ~/step; }
say() { printf '{"type":"assistant","message":{"content":[{"type":"text","text":"%s"}]}}\n' "$1"; }
finish() { printf '{"type":"result","subtype":"success","is_error":%s,"result":"%s","total_cost_usd":0.25}\n' "${2:-false}" "$1"; }
"#;

const VERIFY: &str = "--verify 'sh run-tests.sh'";

/// Each of its four tests fails until its file is fixed. `claude` is that script.
fn project(claude: &str) -> Sandbox {
    let sandbox = Sandbox::in_git();
    sandbox.write("run-tests.sh", RUNNER);
    sandbox
        .sh("for name in a b c d; do echo broken >$name; done; git add . && git commit -qm tests");
    sandbox.write(sandbox.home.join("loop"), claude_loop(6));
    sandbox.write(
        sandbox.home.join("step"),
        claude_step(99, "make slow", "started", false),
    );
    sandbox.script("claude", &format!("{ACTS}\n{claude}"));
    sandbox
}

fn run(sandbox: &Sandbox, flags: &str) -> Command {
    sandbox.shell(&format!("exec jev run task {flags} -- claude -p 'fix it'"))
}

fn at_home(sandbox: &Sandbox, name: &str) -> String {
    sandbox.read(sandbox.home.join(name))
}

fn launches(sandbox: &Sandbox) -> usize {
    at_home(sandbox, "launches").len()
}

fn status(sandbox: &Sandbox) -> Vec<Value> {
    let listed = sandbox.jev(&["status", "--json"]).ends(0).json();
    listed.as_array().unwrap().clone()
}

#[track_caller]
fn status_once(sandbox: &Sandbox, is_reached: impl Fn(&[Value]) -> bool) -> Vec<Value> {
    let started = std::time::Instant::now();
    loop {
        let rows = status(sandbox);
        if is_reached(&rows) {
            return rows;
        }
        assert!(started.elapsed() < Duration::from_secs(60), "{rows:#?}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn the_demo_tells_the_whole_story() {
    let sandbox = Sandbox::new();
    let mut demo = sandbox.command(in_checkout("examples/demo.sh"));
    demo.env("JEV_DEMO_BIN", std::path::Path::new(JEV).parent().unwrap())
        .env("JEV_DEMO_PAUSE", "0.01")
        .ends(0)
        .says("ended launch 2: `pip install taxlib` ran 5 times")
        .says("`test_tax` is now skipped")
        .says("from the files as they were after launch 2")
        .says("stop (verified)")
        .prints("4, 2, 2, 0*, 3, 0 failing");
}
