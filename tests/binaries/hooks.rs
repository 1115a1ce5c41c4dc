use crate::support::server::{Response, Server, sure};
use crate::support::*;
use jev::agents::{self, hook::Moment};
use serde_json::{Value, json};
use std::process::Command;

/// The events of that name in a recorded file.
fn samples(file: &str, name: &str) -> Vec<Value> {
    let path = in_checkout(&format!("testdata/agents/{file}.jsonl"));
    let has_name = |event: &Value| {
        ["hook_event_name", "hook", "type"]
            .iter()
            .any(|key| event[key] == name)
    };
    std::fs::read_to_string(path)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .filter(has_name)
        .collect()
}

/// The first of them.
fn sample(file: &str, name: &str) -> Value {
    let first = samples(file, name).into_iter().next();
    first.unwrap_or_else(|| panic!("{file} has no {name}"))
}

/// The event, with an id for its call that no other `number` gives.
fn renumbered(mut event: Value, number: usize) -> Value {
    // Gemini CLI's calls have a time instead of an id.
    for pointer in [
        "/tool_use_id",
        "/tool_calls/0/tool_use_id",
        "/input/callID",
        "/timestamp",
    ] {
        if let Some(Value::String(id)) = event.pointer_mut(pointer) {
            *id += &format!("-{number}");
        }
    }
    event
}

fn hook(sandbox: &Sandbox, agent: &str, mode: &str) -> Command {
    sandbox.jev(&["hook", agent, "--mode", mode])
}

/// The reply, or null for no opinion. A hook never fails, never speaks on stderr and never says "allow".
#[track_caller]
fn reply(command: &mut Command, event: &Value) -> Value {
    let ended = command.fed(event.to_string()).exits(0);
    assert!(
        ended.err.is_empty() && !ended.out.contains("\"allow\""),
        "{ended:?}"
    );
    if ended.out.is_empty() {
        Value::Null
    } else {
        ended.json()
    }
}

/// The events of the sample's failing call, as the call numbered `number`.
fn failing_call(agent: &str, number: usize) -> Vec<Value> {
    let (file, names): (&str, &[&str]) = match agent {
        "claude" => (
            "claude-code/hooks",
            &["PreToolUse", "PostToolUseFailure", "PostToolBatch"],
        ),
        "codex" => ("codex/hooks", &["PreToolUse", "PostToolUse"]),
        "gemini" => ("gemini-cli/hooks", &["BeforeTool", "AfterTool"]),
        "cursor" => (
            "cursor-agent/hooks-documented",
            &[
                "preToolUse",
                "beforeShellExecution",
                "afterShellExecution",
                "postToolUseFailure",
            ],
        ),
        "opencode" => (
            "opencode/plugin-calls",
            &["tool.execute.before", "tool.execute.after"],
        ),
        _ => panic!("no sample for {agent}"),
    };
    let is_of_the_call = |event: &Value| event.to_string().contains("cat missing.txt");
    names
        .iter()
        .map(|name| samples(file, name).into_iter().find(is_of_the_call))
        .map(|event| renumbered(event.unwrap(), number))
        .collect()
}

/// The event that asks whether that call may run.
fn before_failing_call(agent: &str, number: usize) -> Value {
    failing_call(agent, number).remove(0)
}

/// Each opinion given during these calls, with the call's number.
fn opinions(
    command: &mut Command,
    agent: &str,
    calls: std::ops::RangeInclusive<usize>,
) -> Vec<(usize, Value)> {
    let events = calls.flat_map(|number| {
        failing_call(agent, number)
            .into_iter()
            .map(move |event| (number, event))
    });
    events
        .map(|(number, event)| (number, reply(command, &event)))
        .filter(|(_, reply)| !reply.is_null())
        .collect()
}

fn claude(name: &str, more: Value) -> Value {
    mcp::with(
        json!({ "session_id": "cab82623-7550-4a41-9a99-28981348942b", "hook_event_name": name }),
        more,
    )
}

#[test]
fn each_agent_is_warned_once_and_then_refused_in_its_own_dialect() {
    let denial = json!({ "hookEventName": "PreToolUse", "permissionDecision": "deny" });
    for (agent, warning_at, refusal, reason_at, keys) in [
        (
            "claude",
            "/hookSpecificOutput/additionalContext",
            json!({ "continue": false, "hookSpecificOutput": denial }),
            "/stopReason",
            3,
        ),
        (
            "codex",
            "/hookSpecificOutput/additionalContext",
            json!({ "hookSpecificOutput": denial }),
            "/hookSpecificOutput/permissionDecisionReason",
            1,
        ),
        (
            "gemini",
            "/hookSpecificOutput/additionalContext",
            json!({ "continue": false }),
            "/stopReason",
            2,
        ),
        (
            "cursor",
            "/additional_context",
            json!({ "permission": "deny" }),
            "/user_message",
            3,
        ),
        (
            "opencode",
            "/context",
            json!({ "deny": ABSENT, "context": ABSENT }),
            "/halt",
            1,
        ),
    ] {
        let sandbox = Sandbox::in_git();
        let mut command = hook(&sandbox, agent, "active");
        command.env("JEV_NOTIFY", "echo told >> \"$HOME/told\"");
        let said = opinions(&mut command, agent, 1..=5);
        let warnings: Vec<_> = said
            .iter()
            .filter_map(|(number, reply)| Some((*number, reply.pointer(warning_at)?.as_str()?)))
            .collect();
        assert!(
            matches!(warnings[..], [(4, text)] if text.contains("`cat missing.txt` ran 4 times")),
            "{agent}: {said:?}"
        );
        let sixth = reply(&mut command, &before_failing_call(agent, 6));
        has(&sixth, refusal);
        let reason = sixth.pointer(reason_at).and_then(Value::as_str);
        assert!(
            reason.is_some_and(|reason| reason.contains("ran 5 times")),
            "{agent}: {sixth}"
        );
        assert_eq!(sixth.as_object().unwrap().len(), keys, "{agent}: {sixth}");
        assert_eq!(
            (
                sandbox.holds().len(),
                &*sandbox.read(sandbox.home.join("told"))
            ),
            (1, "told\n")
        );
    }
}

#[test]
fn shadow_only_records_and_ordinary_events_ask_no_model() {
    let (sandbox, server) = (
        Sandbox::new(),
        Server::answering(json!({ "loop": sure("stop") })),
    );
    assert_eq!(
        opinions(
            hook(&sandbox, "claude", "shadow").envs(server.as_typesafe()),
            "claude",
            1..=9
        ),
        []
    );
    has(
        &sandbox.receipts().into(),
        json!([{ "reason": "repeating" }, { "reason": "stuck", "held": false }]),
    );
    assert_eq!(
        opinions(
            hook(&sandbox, "codex", "guard").envs(server.as_typesafe()),
            "codex",
            1..=3
        ),
        []
    );
    assert!(server.requests().is_empty() && sandbox.holds().is_empty());

    opinions(
        hook(&sandbox, "codex", "guard").envs(server.as_typesafe()),
        "codex",
        4..=4,
    );
    assert!(
        reply(
            &mut hook(&sandbox, "codex", "guard"),
            &before_failing_call("codex", 5)
        )
        .to_string()
        .contains("chose stop")
    );
    let down = Server::always(Response::Json(500, json!({})));
    let said = opinions(
        hook(&sandbox, "gemini", "active").envs(down.as_typesafe()),
        "gemini",
        1..=4,
    );
    assert!(matches!(&said[..], [(4, warning)] if warning["continue"].is_null()));
}

#[test]
fn a_prompt_an_approval_or_a_change_clears_a_stuck_hold() {
    let sandbox = Sandbox::in_git();
    let mut command = hook(&sandbox, "claude", "guard");
    let clearers: [&dyn Fn(); 3] = [
        &|| {
            drop(reply(
                &mut hook(&sandbox, "claude", "guard"),
                &claude("UserPromptSubmit", json!({ "prompt": "try again" })),
            ))
        },
        &|| {
            drop(
                sandbox
                    .jev(&["approve", sandbox.holds()[0]["id"].as_str().unwrap()])
                    .ends(0),
            )
        },
        &|| sandbox.write("missing.txt", "here"),
    ];
    opinions(&mut command, "claude", 1..=3);
    for (round, clear) in clearers.iter().enumerate() {
        opinions(&mut command, "claude", round * 10 + 4..=round * 10 + 5);
        assert_eq!(sandbox.holds().len(), 1);
        clear();
        assert_eq!(
            opinions(&mut command, "claude", round * 10 + 11..=round * 10 + 13),
            []
        );
        assert!(sandbox.holds().is_empty());
    }
}

#[test]
fn steps_count_once_and_only_for_their_own_agent() {
    let sandbox = Sandbox::new();
    for event in (1..=3).flat_map(|number| failing_call("cursor", number)) {
        assert_eq!(
            ["cursor", "claude"].map(|agent| reply(&mut hook(&sandbox, agent, "guard"), &event)),
            [Value::Null, Value::Null]
        );
    }
    assert!(opinions(&mut hook(&sandbox, "claude", "guard"), "cursor", 4..=4)[0].1["additional_context"].is_string());
    for (number, key) in (1..=12).zip(["agent_id", "session_id"].iter().cycle()) {
        for mut event in failing_call("claude", number) {
            event[key] = format!("other-{number}").into();
            assert_eq!(
                reply(&mut hook(&sandbox, "claude", "guard"), &event),
                Value::Null
            );
        }
    }
}

#[test]
fn a_call_that_the_agent_itself_refuses_counts_too() {
    let sandbox = Sandbox::new();
    let sixth = (1..=6)
        .map(|number| {
            reply(
                &mut hook(&sandbox, "codex", "guard"),
                &before_failing_call("codex", number),
            )
        })
        .collect::<Vec<_>>()
        .pop();
    assert_eq!(
        sixth.unwrap()["hookSpecificOutput"]["permissionDecision"],
        "deny"
    );
    let edit = sample("claude-code/hooks-rejected-edit", "PostToolBatch");
    let fifth = (1..=5)
        .map(|n| hook(&sandbox, "claude", "guard").fed(renumbered(edit.clone(), n).to_string()))
        .collect::<Vec<_>>()
        .pop();
    assert_eq!(fifth.unwrap().json()["continue"], false);
}

#[test]
fn the_agent_cannot_approve_itself() {
    let sandbox = Sandbox::new();
    let event = claude(
        "PreToolUse",
        json!({ "tool_name": "Bash", "tool_input": { "command": "cd . && jev approve 7f3a" } }),
    );
    has(
        &reply(&mut hook(&sandbox, "claude", "guard"), &event),
        json!({ "continue": ABSENT, "hookSpecificOutput": { "permissionDecision": "deny" } }),
    );
    assert_eq!(
        reply(&mut hook(&sandbox, "claude", "shadow"), &event),
        Value::Null
    );
}

#[test]
fn jev_run_ends_the_agent_that_its_hook_holds() {
    let sandbox = Sandbox::in_git();
    let events: String = (1..=6)
        .flat_map(|number| failing_call("codex", number))
        .map(|event| format!("{event}\n"))
        .collect();
    sandbox.write(sandbox.home.join("events"), events);
    let agent = "while read -r event; do printf %s \"$event\" | jev hook codex --mode guard; done < \"$HOME/events\"; sleep 60";
    crate::run::run(&sandbox, &["--notify", "true"], "", agent)
        .ends(2)
        .says("ran 5 times");
    assert_eq!(
        (
            sandbox.holds().len(),
            sandbox
                .receipts()
                .iter()
                .filter(|receipt| receipt["held"] == true)
                .count()
        ),
        (1, 1)
    );
}

#[test]
fn at_its_stop_the_agent_is_sent_back_once_and_then_escalated() {
    let sandbox = crate::verify::project();
    sandbox
        .jev(&["add", "claude", "--hooks", "--verify", "sh check.sh"])
        .ends(0);
    let send = |name, mode| {
        reply(
            &mut hook(&sandbox, "claude", mode),
            &claude(name, json!({ "prompt": "go" })),
        )
    };
    send("UserPromptSubmit", "guard");
    assert_eq!(send("Stop", "guard"), Value::Null, "nothing changed");
    sandbox.write("work", "");
    assert!(send("Stop", "shadow").is_null() && !sandbox.project.join("report.txt").exists());
    let sent_back = send("Stop", "guard");
    assert_eq!(sent_back["decision"], "block");
    assert!(
        sent_back["reason"]
            .as_str()
            .unwrap()
            .contains("missing the fix")
    );
    assert!(send("Stop", "guard")["decision"].is_null());
    assert_eq!(sandbox.holds()[0]["reason"], "check_failed");

    send("UserPromptSubmit", "guard");
    sandbox.sh("touch fixed; git rm -q tests/test_total.py");
    assert!(
        send("Stop", "guard")["reason"]
            .as_str()
            .unwrap()
            .contains("tests/test_total.py")
    );
    sandbox.sh("git checkout -q HEAD tests");
    assert_eq!(
        (
            send("Stop", "guard"),
            &sandbox.receipts().pop().unwrap()["reason"]
        ),
        (Value::Null, &json!("verified"))
    );
}

#[test]
fn a_timeout_at_the_stop_is_not_a_pass_in_any_dialect() {
    let sandbox = Sandbox::in_git();
    sandbox
        .jev(&[
            "add",
            "gemini",
            "--hooks",
            "--verify",
            "sleep 60",
            "--verify-timeout",
            "1s",
        ])
        .ends(0);
    sandbox.write("work", "");
    for (agent, event, pointer) in [
        (
            "gemini",
            &sample("gemini-cli/hooks", "AfterAgent"),
            "/reason",
        ),
        (
            "cursor",
            &sample("cursor-agent/hooks-other-events-documented", "stop"),
            "/followup_message",
        ),
    ] {
        assert!(
            reply(&mut hook(&sandbox, agent, "guard"), event)
                .pointer(pointer)
                .unwrap()
                .as_str()
                .unwrap()
                .contains("timed out")
        );
    }
}

#[test]
fn the_end_of_a_session_is_hooked_and_understood_and_gets_no_reply() {
    // None was recorded. Its documented form is that of a creation, once without `sessionID`.
    let mut deleted = sample("opencode/plugin-events", "session.created");
    deleted["type"] = "session.deleted".into();
    let info = &deleted["properties"]["info"];
    let older = json!({ "type": "session.deleted", "properties": { "info": info } });
    for (name, event, session_at) in [
        (
            "claude",
            sample("claude-code/hooks", "SessionEnd"),
            "/session_id",
        ),
        ("codex", sample("codex/hooks", "SessionEnd"), "/session_id"),
        (
            "gemini",
            sample("gemini-cli/hooks", "SessionEnd"),
            "/session_id",
        ),
        (
            "cursor",
            sample("cursor-agent/hooks-documented", "sessionEnd"),
            "/conversation_id",
        ),
        ("opencode", deleted, "/properties/sessionID"),
        ("opencode", older, "/properties/info/id"),
    ] {
        let agent = agents::named(name).unwrap();
        let text = event.to_string();
        let payload = serde_json::from_str(&text).unwrap();
        let hooks = agent.hooks.as_ref().unwrap();
        let parsed = (hooks.parse)(&payload);
        assert!(matches!(parsed.moment, Moment::SessionEnd), "{name}");
        assert_eq!(event.pointer(session_at).unwrap(), parsed.session);

        let sandbox = Sandbox::new();
        sandbox.jev(&["add", name, "--hooks"]).ends(0);
        let settings = sandbox.read(hooks.settings.project_file);
        assert!(settings.contains(&format!("{:?}", parsed.name)), "{name}");

        let mut command = hook(&sandbox, name, "guard");
        opinions(&mut command, name, 1..=6);
        assert_eq!(sandbox.holds().len(), 1, "{name}");
        assert_eq!(reply(&mut command, &event), Value::Null, "{name}");
        assert!(!sandbox.state("hook-fault.json").exists(), "{name}");
    }
}

#[test]
fn our_faults_are_no_opinion_and_reach_the_doctor() {
    let event = sample("claude-code/hooks", "PostToolUseFailure").to_string();
    for (words, input, fault) in [
        (&["hook", "claude"][..], "{not json".to_owned(), "not JSON"),
        (&["hook", "claude"], "[".repeat(100_000), "not JSON"),
        (&["hook", "claude"], " ".repeat(65 << 20), "limit of 64 MB"),
        (&["hook", "clod"], event.clone(), "clod"),
        (&["hook"], event.clone(), "usage"),
        (
            &["hook", "claude", "--mode", "loud"],
            event.clone(),
            "unknown mode",
        ),
    ] {
        let sandbox = Sandbox::new();
        let ended = sandbox.jev(words).fed(input).exits(0);
        assert_eq!(ended.out + &ended.err, "");
        sandbox.jev(&["doctor"]).ends(0).prints(fault);
    }
    let sandbox = Sandbox::new();
    hook(&sandbox, "claude", "guard")
        .fed(format!("\u{feff}{event}"))
        .exits(0);
    assert!(!sandbox.state("hook-fault.json").exists());
    let locker = rusqlite::Connection::open(sandbox.state("ledger.sqlite")).unwrap();
    locker.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(
        hook(&sandbox, "claude", "active").fed(event).exits(0).out,
        ""
    );
    drop(locker);
    sandbox.jev(&["doctor"]).ends(0).prints("locked");
}

#[test]
fn thirty_two_hooks_at_once_lose_nothing() {
    assert_eq!(
        crate::support::streams::hook_storm(&Sandbox::new(), 20),
        32 * 20
    );
}

#[test]
fn calls_made_together_are_one_attempt_in_hooks_too() {
    let sandbox = Sandbox::new();
    let send = |event: Value| reply(&mut hook(&sandbox, "claude", "guard"), &event);
    let event = |name: &str, id: String| {
        let error = "the database cannot be reached from here";
        claude(
            name,
            json!({ "tool_name": "Bash", "tool_input": { "command": "./query" }, "tool_use_id": id, "error": error }),
        )
    };
    let ids = |message: &'static str| (0..8).map(move |number| format!("{message} {number}"));
    // All at once, and then one after the other in a message whose end the agent reports.
    for name in ["PreToolUse", "PostToolUseFailure"] {
        assert!(ids("first").all(|id| send(event(name, id)).is_null()));
    }
    send(claude("PostToolBatch", json!({ "tool_calls": [] })));
    for id in ids("second") {
        assert!(
            send(event("PreToolUse", id.clone())).is_null()
                && send(event("PostToolUseFailure", id)).is_null()
        );
    }
    assert!(sandbox.receipts().is_empty());
}

#[test]
fn a_notification_is_no_prompt() {
    let sandbox = Sandbox::in_git();
    let mut command = hook(&sandbox, "claude", "guard");
    let notification = claude(
        "UserPromptSubmit",
        json!({ "prompt": "<task-notification>done</task-notification>" }),
    );
    for number in 1..=5 {
        opinions(&mut command, "claude", number..=number);
        reply(&mut command, &notification);
    }
    assert_eq!(sandbox.holds().len(), 1);
}

#[test]
fn cursors_hidden_reads_and_silent_exits_are_no_loop() {
    let sandbox = Sandbox::new();
    for number in 0..12 {
        let read = json!({ "hook_event_name": "postToolUse", "tool_name": "Read", "tool_input": { "file_path": "big.py" },
            "tool_output": r#"{"file_path":"big.py","content_length":900}"# });
        let search = json!({ "hook_event_name": "postToolUseFailure", "tool_name": "Shell",
            "tool_input": { "command": format!("grep -r w{number} .") }, "error_message": "Command failed with exit code 1" });
        for (session, event) in [("reads", read), ("searches", search)] {
            let event = mcp::with(
                event,
                json!({ "conversation_id": session, "tool_use_id": number.to_string() }),
            );
            assert_eq!(
                reply(&mut hook(&sandbox, "cursor", "guard"), &event),
                Value::Null
            );
        }
    }
}

#[test]
fn subagents_that_hand_their_task_on_are_halted() {
    let sandbox = Sandbox::new();
    let replies: Vec<Value> = (0..13)
        .map(|level| {
            let lane = if level == 0 { String::new() } else { format!("agent {level}") };
            let call = json!({ "tool_name": "Task", "tool_input": { "prompt": "Research it." }, "agent_id": lane, "tool_use_id": lane });
            reply(&mut hook(&sandbox, "claude", "guard"), &claude("PreToolUse", call))
        })
        .collect();
    assert!(
        replies[6]
            .to_string()
            .contains("handed their own task on 6 times"),
        "{replies:?}"
    );
    assert_eq!(replies[12]["continue"], false);
}

#[test]
fn half_a_surrogate_pair_costs_no_event() {
    let sandbox = Sandbox::new();
    let event = r#"{"session_id":"s","hook_event_name":"PostToolUseFailure","tool_name":"Bash","tool_input":{"command":"make"},"error":"cut \ud83d"}"#;
    for _ in 0..5 {
        hook(&sandbox, "claude", "guard").fed(event).exits(0);
    }
    assert_eq!(sandbox.holds().len(), 1);
}
