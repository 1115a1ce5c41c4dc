use crate::support::server::{Server, sure};
use crate::support::streams::{claude_loop, claude_step};
use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

/// `jev run` around a `claude` that prints `stream` and then runs `afterwards`.
pub fn run(sandbox: &Sandbox, flags: &[&str], stream: &str, afterwards: &str) -> Command {
    run_program("claude", sandbox, flags, stream, afterwards)
}

/// The same around a script, whose stream may be of any agent.
pub fn run_script(sandbox: &Sandbox, stream: &str, afterwards: &str) -> Command {
    run_program("job", sandbox, &[], stream, afterwards)
}

fn run_program(
    name: &str,
    sandbox: &Sandbox,
    flags: &[&str],
    stream: &str,
    afterwards: &str,
) -> Command {
    sandbox.write(sandbox.home.join("stream"), stream);
    sandbox.script(name, &format!("cat \"$HOME/stream\"\n{afterwards}"));
    let mut command = sandbox.jev(&["run", "task"]);
    command
        .args(flags)
        .args(["--", name, "-p", "--output-format", "stream-json"]);
    command
}

fn sample(name: &str) -> String {
    std::fs::read_to_string(in_checkout(&format!("testdata/agents/{name}.jsonl"))).unwrap()
}

fn last_of(sandbox: &Sandbox, kind: &str) -> Value {
    sandbox
        .receipts()
        .into_iter()
        .rfind(|receipt| receipt["kind"] == kind)
        .unwrap()
}

#[track_caller]
fn assert_gone(sandbox: &Sandbox, pid_file: &str) {
    let pid = sandbox.read(sandbox.home.join(pid_file));
    assert!(
        !jev::system::is_running(pid.trim().parse().unwrap()),
        "{pid_file} is still running"
    );
}

#[test]
fn a_healthy_agent_keeps_its_bytes_its_status_and_gets_two_receipts() {
    let sandbox = Sandbox::new();
    let stream = sample("claude-code/stream");
    let output = run(
        &sandbox,
        &[],
        &stream,
        "printf '\\377end'; jev log --json >&2; exit 7",
    )
    .start()
    .finish();
    assert_eq!(
        (output.status.code(), output.stdout),
        (Some(7), [stream.as_bytes(), b"\xffend"].concat())
    );
    let start: Value = serde_json::from_slice(&output.stderr).unwrap();
    has(
        &last_of(&sandbox, "execution"),
        json!({
            "correlationId": start["id"], "body": { "exitStatus": 7, "steps": 4, "tokens": 5100, "costUsd": 0.0165 },
        }),
    );
    run_script(&sandbox, &sample("codex/stream"), "").ends(0);
    has(
        &last_of(&sandbox, "execution"),
        json!({ "choice": "completed", "body": { "tokens": 5100, "costUsd": null } }),
    );
    assert_eq!(
        run(&sandbox, &[], "", "kill -USR1 $$")
            .start()
            .wait()
            .signal(),
        Some(Signal::SIGUSR1 as i32)
    );
}

#[test]
fn a_stuck_agent_is_ended_with_all_its_processes_and_the_person_is_told_once() {
    let sandbox = Sandbox::in_git();
    sandbox.script(
        "stubborn",
        "trap '' INT TERM; echo $$ > \"$HOME/stubborn\"; while :; do sleep 1; done",
    );
    let agent = "(stubborn >/dev/null 2>&1 &); until [ -s \"$HOME/stubborn\" ]; do sleep 0.05; done; cat \"$HOME/loop\"; sleep 60";
    sandbox.write(sandbox.home.join("loop"), claude_loop(6));
    let mut command = run(&sandbox, &["--notify", "cat >> \"$HOME/told\""], "", agent);
    command
        .ends(2)
        .says("warning: `npm install` ran 4 times")
        .says("held (escalate)")
        .says("claude --resume s-1");
    assert_gone(&sandbox, "stubborn");
    assert_eq!(command.ends(2).out, "");
    has(
        &serde_json::from_str(&sandbox.read(sandbox.home.join("told"))).unwrap(),
        json!({ "id": sandbox.holds()[0]["id"], "reason": "stuck" }),
    );
    sandbox.write("fix", "x");
    run(&sandbox, &[], "", "").ends(0);
}

#[test]
fn shadow_only_logs_and_subagents_do_not_add_up() {
    let sandbox = Sandbox::new();
    let ended = run(
        &sandbox,
        &["--mode", "shadow"],
        &claude_loop(20),
        "echo finished",
    )
    .ends(0)
    .prints("finished");
    assert_eq!(
        (
            ended.err.matches("not enforced").count(),
            sandbox.holds().len()
        ),
        (1, 0)
    );
    let lanes: String = (0..9)
        .map(|n| {
            claude_step(n, "ls", "a", false).replace(
                "\"session_id\"",
                &format!("\"parent_tool_use_id\":\"t{n}\",\"session_id\""),
            )
        })
        .collect();
    assert_eq!(run(&sandbox, &[], &lanes, "").ends(0).err, "");
}

#[test]
fn the_model_is_asked_at_a_warning_with_a_digest_of_facts() {
    let server = Server::with(|request| {
        let is_warning = request.body["state"]["stepDigest"]
            .as_str()
            .unwrap()
            .contains("Warning");
        server::Response::Json(
            200,
            server::answers(
                request,
                &json!({ "loop": sure(if is_warning { "stop" } else { "continue" }) }),
            ),
        )
    });
    let sandbox = Sandbox::new();
    run(
        &sandbox,
        &["--step-digest", "mine"],
        &claude_loop(4),
        "sleep 60",
    )
    .envs(server.as_typesafe())
    .ends(2)
    .says("held (stop)");
    let digest = server.requests()[1].body["state"]["stepDigest"].to_string();
    assert!(
        ["mine", "4, of which 4 failed", "npm error 404"]
            .iter()
            .all(|fact| digest.contains(fact)),
        "{digest}"
    );
}

#[test]
fn signals_reach_the_agent_and_leave_no_orphan() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
        let sandbox = Sandbox::new();
        let agent = "trap 'echo > \"$HOME/caught\"; exit 0' INT TERM HUP; sleep 60 & echo $! > \"$HOME/job\"; echo ready; while :; do sleep 0.05; done";
        let mut child = run(&sandbox, &[], "", agent).stderr(Stdio::null()).start();
        assert_eq!(child.line(), "ready");
        child.signal(signal);
        assert_eq!(child.wait().signal(), Some(signal as i32));
        assert!(sandbox.home.join("caught").exists());
        assert_gone(&sandbox, "job");
    }
}

#[test]
fn a_closed_pipe_ends_the_agent_quietly() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "talker",
        "echo $$ > \"$HOME/pid\"; trap '' PIPE; while :; do echo '{\"type\":\"thinking\"}' 2>/dev/null; done",
    );
    assert_eq!(sandbox.shell("jev run -- talker | head -1").ends(0).err, "");
    assert_gone(&sandbox, "pid");
}

#[test]
fn the_terminal_goes_to_an_interactive_agent_only() {
    let (sandbox, terminal) = (Sandbox::new(), nix::pty::openpty(None, None).unwrap());
    let side = || terminal.slave.try_clone().unwrap();
    run(&sandbox, &[], "", "read -r line; ! test -t 0")
        .stdin(side())
        .ends(0);
    sandbox.script(
        "claude",
        "test -t 0 && test -t 1 && echo started >&2; sleep 200",
    );
    let mut interactive = sandbox.jev(&["run", "--max-time", "1s", "--", "claude"]);
    interactive
        .stdin(side())
        .stdout(side())
        .ends(2)
        .says("--max-time")
        .says("started");
}

#[test]
fn silence_is_a_hold_but_not_for_a_long_call() {
    run(
        &Sandbox::new(),
        &["--max-silence", "300ms"],
        &claude_loop(1),
        "sleep 60",
    )
    .ends(2)
    .says("printed nothing for 300ms");
    let (sandbox, call) = (
        Sandbox::new(),
        claude_loop(1).lines().next().unwrap().to_owned() + "\n",
    );
    run(&sandbox, &["--max-silence", "500ms"], &call, "sleep 1").ends(0);
    run(
        &sandbox,
        &["--max-tool-silence", "300ms"],
        &call,
        "sleep 60",
    )
    .ends(2)
    .says("during a tool call");
    sandbox.script("gemini", "echo thinking; echo done");
    let ended = sandbox
        .jev(&["run", "--as-is", "--", "gemini", "-p", "x"])
        .ends(0)
        .prints("done");
    assert_eq!(
        ended.err.matches("add --output-format stream-json").count(),
        1
    );
}

#[test]
fn an_agent_that_lingers_keeps_its_results_status() {
    let sandbox = Sandbox::new();
    run(
        &sandbox,
        &["--linger", "200ms"],
        &sample("claude-code/stream"),
        "sleep 60",
    )
    .ends(0)
    .says("so it is ended (--linger)");
    run(
        &sandbox,
        &["--linger", "200ms"],
        "{\"type\":\"result\",\"is_error\":true}\n",
        "sleep 60",
    )
    .ends(1);
}

#[test]
fn limits_hold_in_every_mode_until_approved_or_are_refused() {
    let steps: String = (0..9)
        .map(|n| claude_step(n, &format!("cat {n}"), &format!("{n}"), false))
        .collect();
    for [flag, value] in [
        ["--max-time", "300ms"],
        ["--max-steps", "5"],
        ["--max-tokens", "5000"],
    ] {
        let sandbox = Sandbox::new();
        run(
            &sandbox,
            &["--mode", "shadow", flag, value],
            &steps,
            "sleep 60",
        )
        .ends(2)
        .says(flag);
        assert_eq!(
            run(&sandbox, &["--mode", "shadow"], "ran", "").ends(2).out,
            ""
        );
    }
    let sandbox = Sandbox::new();
    run(
        &sandbox,
        &["--max-cost", "0.01"],
        &sample("claude-code/stream"),
        "",
    )
    .ends(2)
    .says("$0.0165");
    sandbox
        .jev(&[
            "run",
            "--max-cost",
            "1",
            "--",
            "cursor-agent",
            "-p",
            "stream-json",
        ])
        .ends(1)
        .says("does not report it");
    sandbox
        .jev(&["run", "--as-is", "--max-steps", "1", "--", "claude", "-p"])
        .ends(1)
        .says("from plain text");
}

#[test]
fn exit_0_is_not_believed_against_the_agents_own_events() {
    let lines = |lines: &[Value]| {
        lines
            .iter()
            .map(|line| format!("{line}\n"))
            .collect::<String>()
    };
    let result = |status: u16, text: &str| json!({ "type": "result", "subtype": "success", "is_error": true, "api_error_status": status, "result": text });
    let skipped = json!({ "askQuestionToolCall": { "args": { "title": "Which database?" }, "result": { "rejected": { "reason": "Questions skipped by the user" } } } });
    for (stream, reason, words) in [
        (
            lines(&[result(429, "You've hit your limit")]),
            "quota",
            "You've hit your limit",
        ),
        (lines(&[result(529, "Overloaded")]), "outage", "Overloaded"),
        (
            lines(&[result(401, "Please run /login")]),
            "login",
            "/login",
        ),
        (
            lines(&[
                json!({ "type": "thread.started", "thread_id": "t" }),
                json!({ "type": "turn.failed", "error": { "message": "You've hit your usage limit." } }),
            ]),
            "quota",
            "usage limit",
        ),
        (
            lines(&[json!({ "type": "tool_call", "subtype": "completed", "tool_call": skipped })]),
            "question",
            "Which database?",
        ),
        (
            sample("claude-code/stream-denied-then-halted"),
            "halted",
            "a hook",
        ),
        (
            sample("gemini-cli/stream-denied-then-halted"),
            "halted",
            "no progress",
        ),
        (
            sample("gemini-cli/stream-loop-detected"),
            "halted",
            "Loop detected",
        ),
        (
            sample("opencode/stream-doom-loop"),
            "halted",
            "rejected permission",
        ),
    ] {
        let sandbox = Sandbox::new();
        run_script(&sandbox, &stream, "").ends(2).says(words);
        assert_eq!(sandbox.holds()[0]["reason"], reason);
    }
    let prose = "API Error: 429 rate limit; quota exceeded; please log in";
    let about_limits = claude_step(1, "curl", prose, true)
        + &lines(&[json!({ "type": "result", "subtype": "success", "result": prose })]);
    let sandbox = Sandbox::new();
    run(&sandbox, &[], &about_limits, "").ends(0);
    let recovered = json!({ "type": "error", "message": "Reconnecting 1/5: stream disconnected" });
    run_script(
        &sandbox,
        &(lines(&[recovered]) + &sample("codex/stream")),
        "",
    )
    .ends(0);
}

#[test]
fn a_notifier_cannot_hang_the_gate() {
    let sandbox = Sandbox::new();
    sandbox.user_config(json!({ "notify": "sleep 600" }));
    sandbox
        .command(WRAP)
        .args(["task", "--mode", "active"])
        .ends(2)
        .says("notify command failed");
}

#[test]
fn a_shim_picks_its_agent_from_its_name() {
    let sandbox = Sandbox::new();
    sandbox.script("codex", "echo codex \"$@\"");
    let shim = |action, agent| {
        sandbox
            .jev(&["shim", action, agent, "--dir"])
            .arg(&sandbox.bin)
            .run()
    };
    shim("add", "codex").exits(0);
    shim("add", "codex").exits(0).prints("already");
    assert_eq!(sandbox.sh("codex-jev task -- exec go"), "codex exec go\n");
    shim("remove", "codex").exits(0).prints("removed");
    sandbox.script("mine-jev", "");
    shim("remove", "mine").exits(1).says("left alone");
    shim("add", "../x").exits(1);
}
