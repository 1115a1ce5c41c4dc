use super::*;
use nix::sys::signal::Signal;
use serde_json::json;

const AT_WORK: &str = "step; fix a; sleep 60";

fn id(row: &Value) -> &str {
    row["id"].as_str().unwrap()
}

fn hook(sandbox: &Sandbox, event: &str, more: Value) {
    let mut payload = json!({ "session_id": "0b9e6f1c-uuid", "hook_event_name": event });
    payload
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    sandbox
        .jev(&["hook", "claude", "--mode", "guard"])
        .fed(payload.to_string())
        .exits(0);
}

#[test]
fn bare_jev_shows_the_way_to_start_and_then_the_status() {
    let sandbox = project("exit 3");
    sandbox.jev(&[]).ends(0).prints("jev run -- ");
    assert!(!sandbox.state("").exists() && status(&sandbox).is_empty());
    sandbox.shell("jev run -- claude -p 'fix it'").ends(3);
    sandbox
        .jev(&[])
        .ends(0)
        .prints("finished")
        .prints("fix it")
        .prints("the agent failed: status 3");
}

#[test]
fn one_command_shows_three_worktrees_and_stop_ends_only_one() {
    let sandbox = project(AT_WORK);
    sandbox.script("cursor-agent", "echo wrapped >work; exec sleep 60");
    sandbox.sh("git worktree add -q ../second && git worktree add -q ../third");
    let first = run(&sandbox, VERIFY).start();
    let second = sandbox
        .shell("cd ../second; trap '' TERM; exec jev run other --verify 'sleep 60' -- true")
        .start();
    let third = sandbox
        .shell("cd ../third; exec cursor-agent-jev wrapped -- -p go")
        .start();
    let has_state = |rows: &[Value], state: &str| rows.iter().any(|row| row["state"] == state);
    let mut rows = status_once(&sandbox, |rows| {
        let is_at_work = rows.iter().any(|row| row["steps"] == 1)
            && sandbox.project.join("../third/work").exists();
        rows.len() == 3 && is_at_work && has_state(rows, "verifying")
    });
    rows.sort_by_key(|row| row["worktree"].to_string());
    has(
        &json!(rows),
        json!([
            { "state": "running", "intent": "task", "launch": 1, "steps": 1, "tests": { "failed": 4 }, "costUsd": null, "lastCall": "make slow" },
            { "state": "verifying", "intent": "other" },
            { "state": "running", "intent": "wrapped", "steps": null },
        ]),
    );

    let stop = |wanted: &str| sandbox.jev(&["stop", wanted]);
    stop(id(&rows[0]))
        .env("JEV_CORRELATION_ID", "x")
        .ends(1)
        .says("for a person");
    stop(id(&rows[0]))
        .ends(0)
        .prints("in checkpoint")
        .prints("go on: cd ");
    Ended::from(first.finish()).says("stopped by `jev stop`");
    assert!(sandbox.sh("git checkout -q a && jev restore $(jev checkpoints | awk '/ launch /{ id = $1 } END { print id }') && cat a").ends_with("works\n"));
    stop(id(&rows[0]))
        .ends(1)
        .says("is not running; it is stopped");
    assert!(has_state(&status(&sandbox), "verifying") && has_state(&status(&sandbox), "running"));

    stop("other").ends(0);
    stop(&id(&rows[2])[..5]).ends(0).prints("in checkpoint");
    assert!(!second.finish().status.success() && !third.finish().status.success());
    assert!(status(&sandbox).iter().all(|row| row["state"] == "stopped"));
    stop("nothing").ends(1).says("no live session fits");
}

#[test]
fn a_killed_run_is_lost_even_if_its_number_is_anothers() {
    let sandbox = project(AT_WORK);
    let process = run(&sandbox, "").start();
    status_once(&sandbox, |rows| rows.len() == 1 && rows[0]["steps"] == 1);
    process.signal(Signal::SIGKILL);
    process.finish();
    has(&status(&sandbox)[0], json!({ "state": "lost" }));
    sandbox
        .jev(&["report"])
        .ends(0)
        .prints("lost: jev was killed in launch 1")
        .prints("to go on: cd ");

    let ledger = rusqlite::Connection::open(sandbox.state("ledger.sqlite")).unwrap();
    ledger
        .execute(
            "UPDATE launches SET phase = 'running', pid = ?",
            [std::process::id()],
        )
        .unwrap();
    let row = status(&sandbox).remove(0);
    assert_eq!(row["state"], "lost");
    sandbox
        .jev(&["stop", id(&row)])
        .ends(1)
        .says("is not running");

    ledger
        .execute("UPDATE sessions SET last_at = last_at - 25 * 3600e3", [])
        .unwrap();
    assert!(status(&sandbox).is_empty());
}

#[test]
fn a_wait_is_shown_and_watched() {
    let sandbox = project("finish '429 rate limit' true; exit 1");
    let mut watcher = sandbox.jev(&["status", "--watch", "--json"]).start();
    assert_eq!(watcher.line().trim(), "[]");
    let process = run(&sandbox, "--repeat").start();
    while !watcher.line().contains(r#""state":"waiting""#) {}
    sandbox.jev(&["stop", "task"]).ends(0);
    process.finish();
    assert!(
        sandbox
            .receipts()
            .iter()
            .any(|receipt| receipt["reason"] == "quota" && receipt["kind"] == "watch")
    );
}

#[test]
fn a_hook_session_is_named_by_its_first_prompt_and_followed_to_its_end() {
    let sandbox = project("");
    sandbox.sh(&format!("jev add claude --hooks --user {VERIFY}"));
    hook(
        &sandbox,
        "UserPromptSubmit",
        json!({ "prompt": "Fix the\nshop" }),
    );
    hook(
        &sandbox,
        "PostToolUse",
        json!({ "tool_name": "Bash", "tool_input": { "command": "ls" } }),
    );
    let row = status(&sandbox).remove(0);
    has(
        &row,
        json!({ "state": "running", "intent": "Fix the shop", "steps": 1, "launch": null }),
    );
    sandbox
        .jev(&["stop", id(&row)])
        .ends(1)
        .says("did not start it");

    hook(&sandbox, "UserPromptSubmit", json!({ "prompt": "go on" }));
    sandbox.sh("for name in a b c d; do echo works >$name; done");
    hook(&sandbox, "Stop", json!({}));
    hook(&sandbox, "SessionEnd", json!({}));
    has(
        &status(&sandbox)[0],
        json!({ "state": "verified", "intent": "Fix the shop", "tests": { "passed": 4 } }),
    );
    for command in ["report", "log", "checkpoints", "status"] {
        let printed = sandbox.jev(&[command]).ends(0).prints("Fix the shop");
        assert!(!printed.out.contains("uuid"), "{command}");
    }
    sandbox
        .jev(&["report"])
        .ends(0)
        .prints("4 files (a, b, c, d), +4 -4 lines");
}

#[test]
#[cfg(target_os = "linux")]
fn an_agent_that_dies_in_a_turn_is_lost() {
    let prompt =
        json!({ "session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": "go" });
    let sandbox = project(&format!(
        "echo '{prompt}' | jev hook claude; jev status --json"
    ));
    sandbox
        .shell("claude")
        .ends(0)
        .prints(r#""state":"running""#);
    has(&status(&sandbox)[0], json!({ "state": "lost" }));
}
