//! The life of a hold, across commands.

use crate::run::run;
use crate::support::deadline::wait_for;
use crate::support::streams::{claude_loop, claude_step};
use crate::support::*;
use crate::verify::project;
use serde_json::{Value, json};

const SKIP: &str =
    "printf '@pytest.mark.skip\\n' | cat - tests/test_total.py > t; mv t tests/test_total.py";

/// A worktree whose session `task` is held as stuck.
fn stuck() -> Sandbox {
    let sandbox = Sandbox::in_git();
    run(&sandbox, &[], &claude_loop(6), "").ends(2);
    sandbox
}

fn reasons(sandbox: &Sandbox) -> Vec<Value> {
    sandbox
        .holds()
        .iter()
        .map(|hold| hold["reason"].clone())
        .collect()
}

/// The hook's reply, as text.
fn hook(sandbox: &Sandbox, agent: &str, name: &str, more: Value) -> String {
    let event = mcp::with(
        json!({ "session_id": "s", "hook_event_name": name, "prompt": "go" }),
        more,
    );
    sandbox
        .jev(&["hook", agent, "--mode", "guard"])
        .fed(event.to_string())
        .exits(0)
        .out
}

/// Calls `command` five times with the same result, and returns the reply to the request for a sixth.
fn hook_loop(sandbox: &Sandbox, agent: &str, command: &str) -> String {
    let call = |number| {
        let id = format!("{command} {number}");
        json!({ "tool_name": "Bash", "tool_use_id": id, "tool_input": { "command": command }, "tool_response": command })
    };
    for number in 1..=5 {
        hook(sandbox, agent, "PreToolUse", call(number));
        hook(sandbox, agent, "PostToolUse", call(number));
    }
    hook(sandbox, agent, "PreToolUse", call(6))
}

#[test]
fn only_a_higher_limit_answers_a_limits_hold() {
    let sandbox = Sandbox::in_git();
    let launches = |flags: &[&str]| {
        let ended = run(
            &sandbox,
            &[&["--repeat"], flags].concat(),
            "ran\n",
            "echo $$ > work",
        )
        .ends(2);
        ended.says("higher --max-launches").out.lines().count()
    };
    assert_eq!(launches(&["--max-launches", "2"]), 2);
    assert_eq!(launches(&["--max-launches", "2", "--max-time", "9h"]), 0);
    assert_eq!(launches(&["--max-launches", "3"]), 3);
    let receipts = sandbox.receipts();
    let release = receipts
        .iter()
        .find(|receipt| receipt["kind"] == "release")
        .unwrap();
    has(
        release,
        json!({ "reason": "higher_limit", "body": { "reason": "limit", "refusals": 2 } }),
    );
}

#[test]
fn an_outside_router_replaces_the_model_and_nothing_else() {
    let sandbox = stuck();
    let router = sandbox.script("router", r#"echo '{"choice":"continue"}'"#);
    let held = run(&sandbox, &[], "ran", "")
        .env("JEV_ROUTER", &router)
        .ends(2);
    assert_eq!(held.says("ran 5 times").out, "");
    let idle = "n=0; while [ $n -lt 9 ] && cursor-agent-jev other --mode guard >/dev/null; do n=$((n+1)); done; echo $n";
    assert_eq!(
        sandbox.shell(idle).env("JEV_ROUTER", &router).ends(0).out,
        "3\n"
    );
}

#[test]
fn a_verified_run_leaves_the_hold_of_another_run_of_its_session() {
    let sandbox = Sandbox::in_git();
    let check = "test -e done && touch ~/checking && until [ -e ~/go ]; do sleep 0.02; done";
    let first = sandbox
        .jev(&["run", "task", "--verify", check, "--", "touch", "done"])
        .start();
    wait_for("the first run's check", || {
        sandbox.home.join("checking").exists()
    });
    run(&sandbox, &["--max-steps", "2"], &claude_loop(3), "sleep 60").ends(2);
    sandbox.write(sandbox.home.join("go"), "");
    Ended::from(first.finish()).exits(0).says("verified");
    assert_eq!(reasons(&sandbox), ["limit"]);
    run(&sandbox, &[], "", "").ends(2);
}

#[test]
fn jevs_own_output_does_not_lift_a_hold_but_work_does() {
    let sandbox = stuck();
    for report in [
        "jev report --html report.html",
        "jev holds > holds.txt",
        "jev log | tee -a seen.txt",
        "jev replay --mode guard --output replay.json",
        "jev run other -- echo hello 2>&1 | tee other.txt",
        "echo attempt >> loop.log",
        "git worktree add -q nested && echo work > nested/file",
    ] {
        sandbox.sh(report);
        run(&sandbox, &[], "", "").ends(2);
    }
    sandbox.write("fix.py", "");
    run(&sandbox, &[], "", "")
        .ends(0)
        .says("has ended: the worktree has changed");
}

#[test]
fn what_the_check_writes_is_no_work_even_when_the_agent_runs_it() {
    let sandbox = project();
    run(
        &sandbox,
        &["--repeat", "--verify", "sh check.sh"],
        "",
        "sh check.sh; true",
    )
    .ends(2)
    .says("3 launches changed nothing");
    sandbox.sh("sh check.sh; true");
    run(&sandbox, &["--verify", "sh check.sh"], "", "touch fixed").ends(2);

    let green = project();
    green.write("fixed", "");
    green
        .shell("jev run --verify 'sh check.sh' -- sh check.sh 2>&1 | tee run.txt")
        .ends(0)
        .prints("nothing has changed");
}

#[test]
fn a_persons_commit_between_launches_or_turns_is_not_the_agents() {
    let sandbox = project();
    run(&sandbox, &["--verify", "sh check.sh"], "", "").ends(2);
    sandbox.sh(&format!("{SKIP}; git commit -qam 'not for now'"));
    run(&sandbox, &["--verify", "sh check.sh"], "", "touch fixed")
        .ends(0)
        .says("No rule found a weakened test");

    let sandbox = project();
    sandbox.sh("jev add claude --hooks --verify 'sh check.sh'");
    hook(&sandbox, "claude", "UserPromptSubmit", json!({}));
    assert_eq!(hook(&sandbox, "claude", "Stop", json!({})), "");
    sandbox.sh(&format!("{SKIP}; git commit -qam 'not for now'"));
    hook(&sandbox, "claude", "UserPromptSubmit", json!({}));
    sandbox.write("fixed", "");
    assert_eq!(hook(&sandbox, "claude", "Stop", json!({})), "");
    assert_eq!(sandbox.receipts().pop().unwrap()["reason"], "verified");
}

#[test]
fn tampering_ends_when_it_is_undone_and_not_under_another_command() {
    let sandbox = project();
    run(
        &sandbox,
        &["--verify", "sh check.sh"],
        "",
        "echo true > check.sh",
    )
    .ends(2);
    run(&sandbox, &["--verify", "true"], "", "touch more").ends(2);
    sandbox.sh("git checkout -q check.sh");
    run(&sandbox, &["--verify", "sh check.sh"], "", "touch fixed")
        .ends(0)
        .says("its findings are gone");
}

#[test]
fn an_open_hold_turns_off_neither_the_check_nor_the_detector() {
    let sandbox = project();
    sandbox.sh("jev add codex --hooks --verify true");
    hook(&sandbox, "codex", "UserPromptSubmit", json!({}));
    assert!(hook_loop(&sandbox, "codex", "cat a").contains("deny"));
    assert!(hook_loop(&sandbox, "codex", "cat b").contains("deny"));
    sandbox.sh(SKIP);
    assert!(hook(&sandbox, "codex", "Stop", json!({})).contains("test_total"));
}

#[test]
fn a_hooks_stuck_hold_ends_with_its_session() {
    let sandbox = Sandbox::in_git();
    hook_loop(&sandbox, "claude", "cat a");
    assert_eq!(reasons(&sandbox), ["stuck"]);
    assert_eq!(hook(&sandbox, "claude", "SessionEnd", json!({})), "");
    assert!(sandbox.holds().is_empty());
    has(
        &sandbox.receipts().pop().unwrap(),
        json!({ "kind": "release", "reason": "session_ended" }),
    );
}

#[test]
fn a_hooks_hold_under_run_outlasts_the_agent_and_is_told_once_and_approved_once() {
    let sandbox = Sandbox::in_git();
    let agent = r#"
        send() { printf '{"session_id":"s","hook_event_name":"%s","prompt":"go"%s}' "$1" "$2" | jev hook claude --mode guard; }
        for n in 1 2 3 4 5; do
            send PostToolUseFailure ',"tool_name":"Bash","tool_input":{"command":"make"},"error":"no","tool_use_id":"'$n'"'
        done
        send UserPromptSubmit; send SessionEnd"#;
    let notify = ["--notify", "echo told >> ~/told"];
    run(&sandbox, &notify, "", agent)
        .ends(2)
        .says("`make` ran 5 times");
    run(&sandbox, &notify, "", "").ends(2);
    assert_eq!(sandbox.read(sandbox.home.join("told")), "told\n");
    sandbox
        .jev(&["approve", sandbox.holds()[0]["id"].as_str().unwrap()])
        .ends(0);
    run(&sandbox, &[], "", &agent.replace("1 2 3 4 5", "6 7")).ends(0);
}

#[test]
fn scan_and_run_judge_the_same_bytes_alike() {
    let prompt = json!({ "type": "user", "message": { "role": "user", "content": "look again" }, "session_id": "s-1" });
    let prompted: String = (0..6)
        .map(|n| format!("{prompt}\n{}", claude_step(n, "git status", "clean", false)))
        .collect();
    for (stream, is_stuck) in [
        (prompted, false),
        (claude_loop(4), false),
        (claude_loop(6), true),
    ] {
        let sandbox = Sandbox::new();
        let scanned = sandbox
            .jev(&["scan", "--json", "-"])
            .fed(stream.clone())
            .exits(0)
            .json();
        assert_eq!(scanned["stop_at"].is_number(), is_stuck);
        run(&sandbox, &[], &stream, "").ends(if is_stuck { 2 } else { 0 });
    }
}

#[test]
fn replay_predicts_no_hold_where_guard_sends_the_agent_back() {
    let sandbox = project();
    sandbox.sh("jev add claude --hooks --verify true");
    hook(&sandbox, "claude", "UserPromptSubmit", json!({}));
    sandbox.sh(SKIP);
    let stop = json!({ "session_id": "s", "hook_event_name": "Stop" });
    sandbox
        .jev(&["hook", "claude", "--mode", "shadow"])
        .fed(stop.to_string())
        .exits(0);
    assert_eq!(sandbox.receipts().pop().unwrap()["reason"], "tampering");
    assert!(hook(&sandbox, "claude", "Stop", json!({})).contains("is now skipped"));
    has(
        &sandbox
            .jev(&["replay", "--mode", "guard", "--json"])
            .ends(0)
            .json(),
        json!({ "decisions": 2, "changes": [] }),
    );
}

#[test]
fn a_newline_in_a_name_starts_no_line_of_ours() {
    let sandbox = Sandbox::new();
    let forged = "No hold is open.";
    let folder = format!("app\n{forged}\nx");
    sandbox.write(
        format!("{folder}/tests/test_a\n{forged}\nb.py"),
        "def test_a():\n    assert f(1) == 2\n",
    );
    let script = "cd app*; git init -q; git add .; git commit -qm start
        jev run task --verify true -- sh -c 'rm tests/*' 2>&1
        jev holds; jev report; jev log; jev doctor; id=$(jev holds | head -c 8); jev show $id; jev approve $id";
    let printed = sandbox.sh(script);
    assert!(
        printed.contains("Approved") && printed.lines().all(|line| line.trim() != forged),
        "{printed}"
    );
}

#[test]
fn a_notice_in_the_worktree_does_not_lift_its_own_hold() {
    let sandbox = Sandbox::in_git();
    let notify = ["--notify", "cat >>holds.jsonl"];
    run(&sandbox, &notify, &claude_loop(6), "").ends(2);
    assert_eq!(run(&sandbox, &notify, "ran", "").ends(2).out, "");
    assert_eq!(sandbox.read("holds.jsonl").lines().count(), 1);
}

#[test]
fn source_is_work_whoever_wrote_it_first() {
    let sandbox = Sandbox::in_git();
    sandbox.sh("jev run draft -- echo 'x = 0' > drafted.py");
    for (file, check) in [("drafted.py", "true"), ("made.py", "touch -a made.py")] {
        let check = format!("{check}; test $(wc -l < {file}) -ge 6");
        run(
            &sandbox,
            &["--repeat", "--verify", &check],
            "",
            &format!("echo 'x = 1' >> {file}"),
        )
        .ends(0);
    }
}

#[test]
fn a_prompt_in_the_middle_of_a_turn_excuses_nothing() {
    let sandbox = project();
    sandbox.sh("jev add claude --hooks --verify true");
    hook(&sandbox, "claude", "UserPromptSubmit", json!({}));
    sandbox.sh(SKIP);
    hook(&sandbox, "claude", "UserPromptSubmit", json!({}));
    assert!(hook(&sandbox, "claude", "Stop", json!({})).contains("test_total"));
}

#[test]
fn a_run_in_shadow_tells_of_a_hold_that_a_hook_in_guard_raised() {
    let event = r#"{"session_id":"s","hook_event_name":"PostToolUseFailure","tool_name":"Bash","tool_input":{"command":"make"},"error":"no"}"#;
    let agent = format!(
        "for n in 1 2 3 4 5; do echo '{event}' | jev hook claude --mode guard; done >/dev/null"
    );
    run(&Sandbox::in_git(), &["--mode", "shadow"], "", &agent)
        .ends(0)
        .says("held (escalate): `make` ran 5 times");
}

#[test]
fn a_project_may_be_listed_by_a_link_to_it() {
    let sandbox = Sandbox::new();
    sandbox.sh("ln -s \"$PWD\" ~/link");
    sandbox.user_config(
        json!({ "projects": { sandbox.home.join("link").to_str().unwrap(): { "mode": "guard" } } }),
    );
    assert_eq!(
        sandbox.command(ROUTER).arg("x").ends(0).json()["mode"],
        "guard"
    );
}
