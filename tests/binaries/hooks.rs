use crate::support::server::{Response, Server, sure};
use crate::support::*;
use serde_json::{Value, json};
use std::process::Command;

fn samples(name: &str) -> Vec<Value> {
    let text =
        std::fs::read_to_string(in_checkout(&format!("testdata/agents/{name}.jsonl"))).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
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
    let (name, range) = match agent {
        "claude" => ("claude-code/hooks", 5..8),
        "codex" => ("codex/hooks", 4..6),
        "gemini" => ("gemini-cli/hooks", 6..8),
        "cursor" => ("cursor-agent/hooks-documented", 5..9),
        _ => ("opencode/plugin-calls", 2..4),
    };
    let renumbered = |event: &Value| {
        let text = ["call_2_0", "000000000002", "T13:01:43"]
            .iter()
            .fold(event.to_string(), |text, id| {
                text.replace(id, &format!("{id}-{number}"))
            });
        serde_json::from_str(&text).unwrap()
    };
    samples(name)[range].iter().map(renumbered).collect()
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
    for (agent, warning_at, refusal, keys) in [
        (
            "claude",
            "/hookSpecificOutput/additionalContext",
            json!({ "continue": false, "hookSpecificOutput": denial }),
            3,
        ),
        (
            "codex",
            "/hookSpecificOutput/additionalContext",
            json!({ "hookSpecificOutput": denial }),
            1,
        ),
        (
            "gemini",
            "/hookSpecificOutput/additionalContext",
            json!({ "continue": false }),
            2,
        ),
        (
            "cursor",
            "/additional_context",
            json!({ "permission": "deny" }),
            3,
        ),
        ("opencode", "/context", json!({}), 1),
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
        let sixth = reply(&mut command, &failing_call(agent, 6)[0]);
        has(&sixth, refusal);
        assert!(
            sixth.as_object().unwrap().len() == keys && sixth.to_string().contains("ran 5 times"),
            "{agent}: {sixth}"
        );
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
            &failing_call("codex", 5)[0]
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
                &failing_call("codex", number)[0],
            )
        })
        .collect::<Vec<_>>()
        .pop();
    assert_eq!(
        sixth.unwrap()["hookSpecificOutput"]["permissionDecision"],
        "deny"
    );
    let edit = samples("claude-code/hooks-rejected-edit")[2].to_string();
    let fifth = (1..=5)
        .map(|n| hook(&sandbox, "claude", "guard").fed(edit.replace("call_1_0", &n.to_string())))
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
        json!({ "continue": null, "hookSpecificOutput": { "permissionDecision": "deny" } }),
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
fn at_its_stop_the_agent_is_sent_back_three_times_and_then_escalated() {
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
    for _ in 0..3 {
        let sent_back = send("Stop", "guard");
        assert!(
            sent_back["decision"] == "block"
                && sent_back["reason"]
                    .as_str()
                    .unwrap()
                    .contains("missing the fix")
        );
    }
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
        ("gemini", &samples("gemini-cli/hooks")[15], "/reason"),
        (
            "cursor",
            &samples("cursor-agent/hooks-other-events-documented")[2],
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
fn our_faults_are_no_opinion_and_reach_the_doctor() {
    let event = failing_call("claude", 1)[1].to_string();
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
