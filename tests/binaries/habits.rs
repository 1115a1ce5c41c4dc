//! Each agent's own ways, as `jev run` and the hooks meet them.

use crate::run::run;
use crate::support::*;
use serde_json::{Value, json};

fn lines(events: &[Value]) -> String {
    events.iter().map(|event| format!("{event}\n")).collect()
}

fn result(more: Value) -> Value {
    let mut result = json!({ "type": "result", "subtype": "success", "session_id": "s" });
    result
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    result
}

/// `jev run` around a program of that command's name.
fn run_as(sandbox: &Sandbox, flags: &str, command: &str, body: &str) -> Ended {
    sandbox.script(command.split(' ').next().unwrap(), body);
    sandbox
        .shell(&format!("exec jev run task {flags} -- {command}"))
        .run()
}

fn printing(events: &[Value]) -> String {
    format!("cat <<'END'\n{}END\n", lines(events))
}

#[test]
fn no_agent_is_ended_as_lingering_while_it_has_a_task_open_or_is_in_a_script() {
    for opening in [
        json!({ "type": "system", "subtype": "task_started", "task_id": "a" }),
        json!({ "type": "system", "subtype": "background_tasks_changed", "tasks": [{ "task_id": "a" }] }),
    ] {
        let sandbox = Sandbox::new();
        let closing = json!({ "type": "system", "subtype": "task_notification", "task_id": "a" });
        let rest = format!(
            "sleep 0.6; {} sleep 0.6; touch done; {} sleep 200",
            printing(&[closing]),
            printing(&[result(json!({}))])
        );
        run(
            &sandbox,
            &["--linger", "200ms"],
            &lines(&[opening, result(json!({}))]),
            &rest,
        )
        .ends(0)
        .says("--linger");
        assert!(sandbox.project.join("done").exists());
    }
    run_as(&Sandbox::new(), "--linger 1s", "job", "")
        .exits(1)
        .says("only to a known agent");
}

#[test]
fn a_stop_while_a_task_runs_is_not_yet_the_end_of_the_turn() {
    for (command, is_judged) in [("make slow-suite", false), ("npm run dev", true)] {
        let sandbox = Sandbox::in_git();
        sandbox.sh("jev add claude --hooks --verify false; touch work");
        let stop = json!({ "session_id": "s", "hook_event_name": "Stop", "background_tasks": [{ "status": "running", "command": command }] });
        let reply = sandbox
            .jev(&["hook", "claude", "--mode", "guard"])
            .fed(stop.to_string())
            .out;
        assert_eq!(reply.contains("block"), is_judged, "{command}");
    }
}

fn costs(sandbox: &Sandbox) -> Vec<Value> {
    let receipts = sandbox.receipts().into_iter();
    let launches = receipts.filter(|receipt| receipt["kind"] == "execution");
    launches
        .map(|launch| launch["body"]["costUsd"].clone())
        .collect()
}

/// Each launch costs a dollar, in a session that had cost `before`.
fn spender(before: u32) -> String {
    format!(
        r#"echo "$*" >> ~/calls; echo '{{"type":"result","subtype":"success","session_id":"s","total_cost_usd":'$(($(wc -l < ~/calls) + {before}))'}}'"#
    )
}

#[test]
fn a_resumed_sessions_cost_counts_once_and_what_is_left_is_the_agents_budget() {
    let sandbox = Sandbox::new();
    let resumed = "claude -cp --output-format stream-json -- go";
    run_as(&sandbox, "--repeat --max-cost 2.5", resumed, &spender(0))
        .exits(2)
        .says("cost $3.0000");
    run_as(
        &sandbox,
        "--session other --max-cost 2",
        resumed,
        &spender(0),
    )
    .exits(0);
    assert_eq!(costs(&sandbox), [1.0; 4]);
    let budgets = ["2.5", "1.5", "0.5", "2"]
        .map(|left| format!("-cp --output-format stream-json --max-budget-usd {left} -- go\n"));
    assert_eq!(sandbox.read(sandbox.home.join("calls")), budgets.concat());

    let old = Sandbox::new();
    run_as(&old, "--repeat --max-cost 2", resumed, &spender(50))
        .exits(2)
        .says("jev has not seen before");
    assert_eq!(costs(&old), [Value::Null, json!(1.0), json!(1.0)]);

    let thrifty = Sandbox::new();
    run_as(
        &thrifty,
        "--max-cost 9",
        "claude -p --output-format stream-json --max-budget-usd 2",
        &spender(0),
    )
    .exits(0);
    assert_eq!(
        thrifty.read(thrifty.home.join("calls")),
        "-p --output-format stream-json --max-budget-usd 2\n"
    );
}

#[test]
fn the_agents_own_budget_stop_is_our_limit() {
    let sandbox = Sandbox::new();
    let stopped = result(
        json!({ "subtype": "error_max_budget_usd", "is_error": true, "total_cost_usd": 1.1 }),
    );
    run(
        &sandbox,
        &["--max-cost", "1", "--verify", "false"],
        &lines(&[stopped]),
        "exit 1",
    )
    .ends(2)
    .says("(--max-cost)");
    assert_eq!(sandbox.holds()[0]["reason"], "limit");
}

#[test]
fn a_limit_that_cannot_be_measured_is_refused_or_held_and_never_ignored() {
    let step = json!({ "type": "step_finish", "sessionID": "s", "part": { "type": "step-finish", "tokens": { "total": 1000 }, "cost": 0 } });
    let free = printing(&[step]);
    let sandbox = Sandbox::new();
    run_as(
        &sandbox,
        "--max-cost 1",
        "opencode run --format json",
        &format!("{free}sleep 200"),
    )
    .exits(2)
    .says("a cost of 0 beside real tokens")
    .says("leaves out its subagents");
    run_as(&sandbox, "", "opencode run --format json", &free).exits(0);
    assert_eq!(costs(&sandbox), [Value::Null, Value::Null]);

    for (flags, command, body, code, words) in [
        (
            "--max-steps 5 --repeat",
            "job",
            "echo $$ > work",
            2,
            "--max-steps cannot be measured",
        ),
        (
            "--max-tokens 5",
            "job",
            "",
            0,
            "--max-tokens cannot be measured",
        ),
        (
            "--max-silence 300ms --mode shadow",
            "job",
            "echo a; sleep 200",
            2,
            "printed nothing",
        ),
        (
            "--max-silence 1m --as-is",
            "gemini -yp go",
            "",
            1,
            "from plain text",
        ),
        (
            "--max-time 1h",
            "opencode run --attach url",
            "",
            1,
            "no limit would hold",
        ),
        (
            "",
            "opencode run --attach url",
            "",
            0,
            "a hold does not stop it",
        ),
        (
            "--repeat",
            "npx @opencode/cli run",
            "",
            1,
            "give it --standalone",
        ),
        (
            "--max-time 1h",
            "npx @opencode/cli run --standalone",
            "",
            0,
            "",
        ),
        (
            "--max-cost 1",
            "npx -y @openai/codex exec --json",
            "",
            1,
            "Codex does not report it",
        ),
    ] {
        run_as(&Sandbox::in_git(), flags, command, body)
            .exits(code)
            .says(words);
    }
}

#[test]
fn a_run_that_was_denied_its_tools_and_changed_nothing_is_held_with_the_flag() {
    let claude = printing(&[result(
        json!({ "permission_denials": [{ "tool_name": "Write" }] }),
    )]);
    let rejected = json!({ "type": "tool_call", "subtype": "completed", "tool_call": { "shellToolCall": { "result": { "rejected": { "reason": "" } } } } });
    let cursor = printing(&[rejected, result(json!({}))]);
    for (command, stream, flag) in [
        (
            "claude -p stream-json",
            claude,
            "--permission-mode acceptEdits",
        ),
        ("cursor-agent -p stream-json", cursor, "--force"),
    ] {
        let sandbox = Sandbox::in_git();
        run_as(&sandbox, "--read-only", command, &stream)
            .exits(0)
            .says(flag);
        run_as(&sandbox, "", command, &format!("{stream}touch work"))
            .exits(0)
            .says(flag);
        run_as(&sandbox, "", command, &stream)
            .exits(2)
            .says("changed nothing")
            .says(flag);
        assert_eq!(sandbox.holds()[0]["reason"], "denied");
    }
}

#[test]
fn cursors_refusals_are_read_from_its_stderr() {
    for (words, reason) in [
        (
            "ActionRequiredError: You've hit your usage limit",
            Some("quota"),
        ),
        (
            "Error: Authentication required. Please run 'agent login' first.",
            Some("login"),
        ),
        (
            "Named models unavailable. Free plans can only use Auto.",
            Some("denied"),
        ),
        ("Workspace Trust Required", Some("denied")),
        ("TypeError: no\n    at main (index.js:429:1)", None),
    ] {
        for command in ["cursor-agent -p stream-json", "cursor-agent -p"] {
            let sandbox = Sandbox::new();
            run_as(
                &sandbox,
                "",
                command,
                &format!("echo \"{words}\" >&2; exit 1"),
            )
            .says(words);
            let holds = sandbox.holds();
            assert_eq!(
                holds.first().and_then(|hold| hold["reason"].as_str()),
                reason,
                "{words}"
            );
        }
    }
}

#[test]
fn prose_and_another_agents_lines_are_no_events() {
    let quoted = printing(&[json!({ "type": "error", "message": "Invalid API key" })]);
    let own = printing(&[result(json!({ "is_error": true, "api_error_status": 401 }))]);
    for (command, output) in [
        ("claude -p --output-format text", &own),
        ("claude -p", &quoted),
        ("job", &quoted),
    ] {
        run_as(&Sandbox::new(), "", command, output).exits(0);
    }
    run_as(&Sandbox::new(), "", "claude -p --output-format json", &own)
        .exits(2)
        .says("not logged in");
}

#[test]
fn codex_waiting_for_a_subagent_is_in_a_call_and_in_no_loop() {
    let wait = |kind: &str, id: usize| json!({ "type": kind, "item": { "id": id.to_string(), "type": "collab_tool_call", "tool": "wait" } });
    let earlier: Vec<Value> = (0..30)
        .flat_map(|id| [wait("item.started", id), wait("item.completed", id)])
        .collect();
    let body = format!(
        "{}{}sleep 1",
        printing(&earlier),
        printing(&[wait("item.started", 30)])
    );
    run_as(
        &Sandbox::new(),
        "--max-silence 500ms",
        "codex exec --json",
        &body,
    )
    .exits(0);
}

#[test]
fn any_outcome_of_cursors_but_success_is_a_failure() {
    for outcome in [
        json!({ "timeout": { "error": "the command timed out and was ended" } }),
        json!({ "fileNotFound": { "error": "no such file or directory here" } }),
        json!({ "success": { "isError": true, "content": "could not connect to the database" } }),
    ] {
        let call = json!({ "type": "tool_call", "subtype": "completed", "tool_call": { "shellToolCall": { "args": { "command": "make" }, "result": outcome } } });
        let sandbox = Sandbox::new();
        run_as(
            &sandbox,
            "--repeat --max-launches 2",
            "cursor-agent -p stream-json",
            &format!("{}cat $JEV_DIGEST_FILE >&2", printing(&[call])),
        )
        .says("Steps: 1, of which 1 failed");
    }
}

#[test]
fn cursors_read_before_each_new_file_is_no_loop() {
    let sandbox = Sandbox::in_git();
    for number in 0..15 {
        let path = format!("/p/new_{number}.py");
        for (name, tool, more) in [
            ("preToolUse", "Read", json!({})),
            (
                "postToolUseFailure",
                "Read",
                json!({ "error_message": "File not found" }),
            ),
            ("preToolUse", "Write", json!({})),
            (
                "postToolUse",
                "Write",
                json!({ "tool_output": "{\"success\":true}" }),
            ),
        ] {
            let mut event = json!({ "conversation_id": "c", "cursor_version": "1", "hook_event_name": name, "tool_name": tool, "tool_use_id": number.to_string(), "tool_input": { "file_path": path } });
            event
                .as_object_mut()
                .unwrap()
                .extend(more.as_object().unwrap().clone());
            assert_eq!(
                sandbox
                    .jev(&["hook", "cursor", "--mode", "guard"])
                    .fed(event.to_string())
                    .out,
                ""
            );
        }
    }
}

#[test]
fn a_denial_holds_no_committed_work_and_comes_before_a_failed_check() {
    let denied = printing(&[result(
        json!({ "permission_denials": [{ "tool_name": "WebFetch" }] }),
    )]);
    let claude = "claude -p stream-json --permission-mode acceptEdits";
    let sandbox = Sandbox::in_git();
    sandbox.sh("echo dist > .gitignore");
    run_as(
        &sandbox,
        "",
        claude,
        &format!("{denied}git add .; git commit -qm done"),
    )
    .exits(0)
    .says("WebFetch; allow that in Claude Code's flags or settings");
    run_as(&sandbox, "--verify 'test -e dist'", claude, &denied)
        .exits(2)
        .says("was denied WebFetch");
}

#[test]
fn a_crash_is_not_free_and_a_fork_is_not_counted_again() {
    let spent = crate::support::streams::claude_step(0, "ls", "a", false);
    run(
        &Sandbox::new(),
        &["--repeat", "--max-cost", "1"],
        &spent,
        "exit 1",
    )
    .ends(2)
    .says("--max-cost cannot be measured");

    let sandbox = Sandbox::new();
    let forking = spender(0).replace(r#""session_id":"s""#, r#""session_id":"'$$'""#);
    run_as(
        &sandbox,
        "--repeat --max-launches 3",
        "claude -cp stream-json --fork-session",
        &forking,
    )
    .exits(2);
    assert_eq!(costs(&sandbox), [1.0; 3]);
}

#[test]
fn an_agent_that_reads_more_prompts_does_not_linger_while_stdin_is_open() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "claude",
        &format!(
            "while read -r prompt; do echo $prompt >> answered; {}done",
            printing(&[result(json!({}))])
        ),
    );
    sandbox.sh("(echo a; sleep 1; echo b) | jev run --linger 200ms -- claude -p --input-format stream-json");
    assert_eq!(sandbox.read("answered"), "a\nb\n");
}
