use crate::support::mcp::{Mcp, example_request, with};
use crate::support::server::{KEY, Response, Server, answers, choice, sure};
use crate::support::*;
use serde_json::{Value, json};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

const REPLAY: &str = ".jev/replay/cases.jsonl";

fn route(command: &mut Command, more: Value) -> Value {
    command
        .fed(with(example_request(), more).to_string())
        .exits(0)
        .json()
}

fn operate(command: &mut Command, operation: &str, arguments: Value) -> Value {
    command
        .fed(json!({ "operation": operation, "args": arguments }).to_string())
        .exits(0)
        .json()
}

fn cli_with(sandbox: &Sandbox, server: &Server) -> Command {
    let mut command = sandbox.jev(&["cli", "--provider", "typesafe"]);
    command.envs(server.as_typesafe());
    command
}

fn records(sandbox: &Sandbox) -> Vec<Value> {
    sandbox
        .read(REPLAY)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn the_example_host_meets_the_verification_matrix() {
    let (tests, stale) = (
        json!({ "intent": "run the tests" }),
        json!({ "capabilities": [{ "id": "gone", "name": "n", "description": "d", "risk": "low" }] }),
    );
    for (more, variable, printed, receipt) in [
        (json!({}), ("A", ""), "searching\n", "completed"),
        (stale, ("A", ""), "taking the usual path\n", "not_started"),
        (tests.clone(), ("APPROVE", "yes"), "testing\n", "completed"),
        (
            tests,
            ("APPROVE", "no"),
            "taking the usual path\n",
            "not_started",
        ),
        (
            json!({}),
            ("JEV_LAYER_ENABLED", "0"),
            "taking the usual path\n",
            "not_started",
        ),
        (
            json!({}),
            ("JEV_LAYER_PROVIDER", "typesafe"),
            "taking the usual path\n",
            "not_started",
        ),
        (
            json!({ "intent": "run the test suite" }),
            ("APPROVE", "yes"),
            "testing\n",
            "failed",
        ),
    ] {
        let sandbox = Sandbox::in_git();
        sandbox.write(
            sandbox.home.join("request"),
            with(example_request(), more).to_string(),
        );
        let mut host = sandbox.command(in_checkout("examples/host.sh"));
        host.arg(sandbox.home.join("request"))
            .envs([variable])
            .envs((receipt == "failed").then_some(("TESTS_FAIL", "1")));
        assert_eq!(host.ends(0).out, printed);
        let [case, outcome] = &records(&sandbox)[..] else {
            panic!("expected two records")
        };
        has(
            outcome,
            json!({ "record_type": "execution_receipt", "correlation_id": case["case_id"], "harness": "example", "host": { "status": receipt } }),
        );
        has(
            &sandbox.jev(&["replay", "--json"]).ends(0).json(),
            json!({ "replayed_cases": 1, "host_execution_calls": 0 }),
        );
        assert_eq!(
            (
                sandbox.sh("git status --short"),
                sandbox
                    .project
                    .join(REPLAY)
                    .metadata()
                    .unwrap()
                    .permissions()
                    .mode()
                    & 0o777
            ),
            (String::new(), 0o600)
        );
    }
}

#[test]
fn the_examples_run_as_printed() {
    let sandbox = Sandbox::new();
    let decision = sandbox
        .jev(&["cli", "--input"])
        .arg(in_checkout("examples/route-request.json"))
        .ends(0)
        .json();
    has(
        &decision,
        json!({
            "schema_version": 1, "status": "selected", "selected": "repo:search", "reason": "selected by bounded Jev decision", "fallback": null,
            "execution": { "enabled": false, "status": "not_started" }, "raw_jev": { "model": "jev-demo", "answers": { "tool": { "type": "choice" } } },
            "receipt": { "provider": "jev-demo", "candidate_count": 2, "request_id": decision["correlation_id"] },
            "candidates": [{ "filtered": false }, { "requires_confirmation": true }, { "filter_reason": "actor lacks required capability permissions" }],
        }),
    );
    assert_eq!(sandbox.sh("ls -A"), "", "a plain request is not logged");
    let results = sandbox
        .jev(&["cli"])
        .fed(std::fs::read(in_checkout("examples/operations.jsonl")).unwrap())
        .json_lines();
    has(
        &results.into(),
        json!([
            { "route_mode": "shadow", "recommended_model": { "id": "small", "reasoning_effort": "default" }, "_jev_request": { "harness": "unknown" } },
            { "status": "judged", "action": "verify", "evidence_state": { "state": "contradictory", "sources": ["tests_failed"] } },
            { "status": "needs_confirmation", "browser_action": { "id": "browser:click:t1", "consequential": true } },
            { "status": "judged", "items": [{ "reason": "provider_keep" }, { "reason": "pinned:requirement" }] },
        ]),
    );
}

#[test]
fn policy_filters_pins_and_never_leaves_a_pick_on_a_fallback() {
    let sandbox = Sandbox::new();
    let pin =
        |id| json!({ "policy": { "deterministic": true, "deterministic_capability_id": id } });
    let two = |first: Value| json!([with(json!({ "id": "a", "name": "alpha beta", "description": "gamma", "risk": "low" }), first), { "id": "b", "name": "the of", "description": "task", "risk": "low" }]);
    for (more, expected) in [
        (
            json!({ "intent": "alpha beta gamma of the", "capabilities": two(json!({})) }),
            json!({ "selected": "a", "confidence": 0.993377 }),
        ),
        (
            json!({ "intent": "alpha", "capabilities": two(json!({ "risk": { "level": "critical" } })) }),
            json!({ "selected": "b", "candidates": [{ "filter_reason": "risk critical exceeds policy maximum high" }, {}] }),
        ),
        (
            json!({ "intent": "unrelated" }),
            json!({ "status": "fallback", "selected": null, "fallback": { "type": "low_confidence" }, "reason": "confidence 0.000 is below policy minimum 0.620" }),
        ),
        (
            json!({ "actor_permissions": [] }),
            json!({ "status": "no_decision" }),
        ),
        (
            json!({ "policy": { "confirmation_risk_levels": ["low"] } }),
            json!({ "status": "needs_confirmation" }),
        ),
        (
            pin("tests:run"),
            json!({ "status": "needs_confirmation", "reason": "explicit capability policy", "receipt": { "provider": "jev-demo:deterministic" } }),
        ),
        (
            pin("absent"),
            json!({ "status": "no_decision", "selected": null }),
        ),
        (
            pin("files:edit"),
            json!({ "status": "no_decision", "selected": null }),
        ),
        (
            json!({ "policy": { "max_risk": "hihg" } }),
            json!({ "status": "error" }),
        ),
        (
            json!({ "capabilities": two(json!({ "id": "b" })) }),
            json!({ "status": "error", "reason": "duplicate capability id: b" }),
        ),
        (
            json!({ "provider": "oracle" }),
            json!({ "fallback": { "type": "provider_error" }, "reason": "unsupported provider: oracle" }),
        ),
        (
            json!({ "engine": "jevrouter" }),
            json!({ "fallback": { "type": "dependency_error" } }),
        ),
    ] {
        has(&route(&mut sandbox.jev(&["cli"]), more), expected);
    }
    let lines = sandbox
        .jev(&["cli"])
        .fed(format!(
            "nonsense\n\n{{\"operation\":\"fly\"}}\n{}\n",
            example_request()
        ))
        .exits(0)
        .json_lines();
    has(
        &lines.into(),
        json!([{ "status": "error" }, { "fallback": { "type": "adapter_error" } }, { "status": "selected" }]),
    );
    for (answer, kind) in [
        (sure("files:edit"), "invalid_selection"),
        (json!({ "choice": "repo:search" }), "malformed_response"),
        (
            choice("repo:search", 0.5, json!({ "repo:search": 1 })),
            "low_confidence",
        ),
    ] {
        has(
            &route(
                &mut cli_with(&sandbox, &Server::answering(json!({ "tool": answer }))),
                json!({}),
            ),
            json!({ "selected": null, "fallback": { "type": kind } }),
        );
    }
}

#[test]
fn state_is_redacted_and_trimmed_and_so_is_the_log() {
    let (sandbox, server, token) = (
        Sandbox::new(),
        Server::answering(json!({})),
        format!("ghp_{}", "a1B2".repeat(9)),
    );
    let events: Vec<String> = (0..20)
        .map(|n| format!("event {n} {}", "x".repeat(900)))
        .collect();
    let context =
        json!({ "max_tokens": 4096, "api_key": "hidden", "goal": "keep me", "events": events });
    let decision = operate(
        &mut cli_with(&sandbox, &server),
        "route",
        with(
            example_request(),
            json!({ "intent": format!("use {token}"), "context": context }),
        ),
    );
    operate(
        &mut cli_with(&sandbox, &server),
        "record_execution",
        json!({ "correlation_id": decision["correlation_id"], "result": format!("got {token} {KEY}") }),
    );
    let state = server.requests()[0].body["state"].clone();
    has(
        &state,
        json!({ "context": { "max_tokens": 4096, "api_key": "[REDACTED]", "goal": "keep me" }, "context_truncated": true }),
    );
    assert!(state.to_string().len() <= 6000 && state.to_string().contains("event 19"));
    let everything = [state.to_string(), sandbox.read(REPLAY), sandbox.stored()].concat();
    assert!(
        [&*token, KEY, "hidden"]
            .iter()
            .all(|secret| !everything.contains(secret))
    );

    let messages: Vec<&str> = [vec!["the build failed", "chat"], vec!["recent"; 8]].concat();
    route(
        &mut cli_with(&sandbox, &server),
        json!({ "context": { "messages": messages }, "policy": { "context_filter_mode": "conservative" } }),
    );
    has(
        &server.requests()[1].body["state"],
        json!({ "context_filter": { "changed": true, "kept": 9, "dropped": 1, "pinned_reasons": ["error"] } }),
    );
}

#[test]
fn more_candidates_than_one_choice_takes_are_routed_in_heats() {
    let server = Server::with(|request| {
        let has_it = request.body["questions"]["tool"]["criteria"]
            .get("c555")
            .is_some();
        Response::Json(
            200,
            answers(
                request,
                &if has_it {
                    json!({ "tool": sure("c555") })
                } else {
                    json!({})
                },
            ),
        )
    });
    let capabilities: Vec<Value> = (0..600)
        .map(|n| json!({ "id": format!("c{n}"), "name": "n", "description": "d", "risk": "low" }))
        .collect();
    let decision = route(
        &mut cli_with(&Sandbox::new(), &server),
        json!({ "capabilities": capabilities }),
    );
    has(
        &decision,
        json!({ "status": "selected", "selected": "c555", "receipt": { "candidate_count": 600 } }),
    );
    assert_eq!(server.requests().len(), 4);
}

#[test]
fn a_tool_argument_overrides_nothing_of_the_operators() {
    let (sandbox, server) = (Sandbox::new(), Server::answering(json!({})));
    let cli = |variable: (&str, &str), operation: &str, arguments: &Value| {
        operate(
            sandbox
                .jev(&["cli"])
                .envs(server.as_typesafe())
                .envs([variable]),
            operation,
            arguments.clone(),
        )
    };
    let all = with(
        example_request(),
        json!({ "enabled": true, "job": {}, "observation": {}, "goal": "g", "models": [{ "id": "m" }], "context": { "logs": ["x"] } }),
    );
    for operation in [
        "route",
        "supervise",
        "browser_step",
        "model_route",
        "shadow_compaction",
    ] {
        let action = match operation {
            "browser_step" => Value::Null,
            _ => ABSENT.into(),
        };
        has(
            &cli(("JEV_LAYER_ENABLED", "0"), operation, &all),
            json!({ "status": "fallback", "fallback": { "type": "disabled" }, "browser_action": action }),
        );
        assert!(
            cli(
                ("A", ""),
                operation,
                &with(all.clone(), json!({ "provider": "typesafe" }))
            )["fallback"]["reason"]
                .as_str()
                .unwrap()
                .contains("not allowed")
        );
    }
    assert_eq!(
        cli(("JEV_SUPERVISION", "0"), "supervise", &all)["status"],
        "fallback"
    );
    assert_eq!(
        cli(
            ("JEV_SUPERVISION", "1"),
            "supervise",
            &json!({ "job": {}, "observation": {} })
        )["status"],
        "judged"
    );
    let plain = route(
        sandbox
            .jev(&["cli"])
            .envs(server.as_typesafe())
            .env("JEV_PROVIDER", "local_only"),
        json!({ "provider": "typesafe" }),
    );
    assert!(plain["status"] == "fallback" && server.requests().is_empty());
    sandbox.user_config(json!({ "allowed_providers": ["typesafe"] }));
    assert_eq!(
        cli(
            ("A", ""),
            "route",
            &with(all, json!({ "provider": "typesafe" }))
        )["receipt"]["provider"],
        "typesafe"
    );
}

#[test]
fn supervision_maps_judgments_and_evidence_to_an_action() {
    let (sandbox, done) = (
        Sandbox::new(),
        json!({ "completion": 0.7, "requirements_addressed": 0.9 }),
    );
    for (evidence, attempts, action) in [
        (
            json!({ "judgments": done, "tests_passed": true }),
            0,
            "finish",
        ),
        (json!({ "judgments": done }), 0, "verify"),
        (
            json!({ "judgments": done, "receipts": [{ "id": "r", "status": "failed" }] }),
            1,
            "verify",
        ),
        (json!({ "tests_failed": true }), 2, "escalate"),
        (json!({ "judgments": { "worker_stuck": 1 } }), 1, "retry"),
        (
            json!({ "judgments": { "work_off_track": 1 } }),
            2,
            "escalate",
        ),
        (json!({}), 0, "continue"),
    ] {
        let arguments = json!({ "enabled": true, "job": {}, "observation": {}, "evidence": evidence, "attempts": attempts });
        assert_eq!(
            operate(&mut sandbox.jev(&["cli"]), "supervise", arguments)["action"],
            action
        );
    }
    has(
        &sandbox.jev(&["replay", "--json"]).ends(0).json()["summary"],
        json!({ "supervision_case_count": 7, "supervision_policy_match_rate": 1 }),
    );
    let garbled = Server::answering(json!({ "completion": { "noul": 7 } }));
    let judged = operate(
        &mut cli_with(&sandbox, &garbled),
        "supervise",
        json!({ "enabled": true, "job": {}, "observation": {} }),
    );
    has(
        &judged,
        json!({ "action": "continue", "assessment": null, "fallback": { "type": "malformed_response" } }),
    );
}

#[test]
fn the_browser_follows_the_goal_and_hands_over_what_is_sensitive() {
    let sandbox = Sandbox::new();
    let targets = json!([
        { "id": "p", "role": "button", "name": "Pay now" }, { "id": "d", "role": "link", "name": "Docs", "href": "/docs" },
        { "id": "s", "name": "Size", "options": ["small", { "value": "l", "label": "Large" }] },
    ]);
    let observation =
        json!({ "url": "https://example.com/a", "targets": targets, "scroll": { "down": true } });
    let scrolled =
        json!({ "id": "browser:scroll:down", "operation": "scroll", "status": "completed" });
    for (goal, progress, status, id) in [
        ("click Pay now", json!({}), "selected", "browser:handoff"),
        (
            "open Docs",
            json!({}),
            "needs_confirmation",
            "browser:navigate:https%3A%2F%2Fexample.com%2Fdocs:d",
        ),
        (
            "scroll down, then select Large",
            json!({}),
            "selected",
            "browser:scroll:down",
        ),
        (
            "scroll down, then select Large",
            json!({ "executed_actions": [scrolled] }),
            "needs_confirmation",
            "browser:select:s:l",
        ),
        (
            "scroll down",
            json!({ "last_action": scrolled, "last_result": { "state_changed": true } }),
            "selected",
            "browser:handoff",
        ),
        (
            "click Docs",
            json!({ "used_targets": ["d"] }),
            "selected",
            "browser:handoff",
        ),
    ] {
        let arguments = json!({ "goal": goal, "observation": observation, "progress": progress });
        has(
            &operate(
                sandbox.jev(&["cli"]).env("JEV_BROWSER_FAST_PATH", "1"),
                "browser_step",
                arguments,
            ),
            json!({ "status": status, "browser_action": { "id": id } }),
        );
    }
    let off = operate(
        &mut sandbox.jev(&["cli"]),
        "browser_step",
        json!({ "goal": "scroll down", "observation": observation }),
    );
    has(
        &off,
        json!({ "fallback": { "type": "browser_fast_path_disabled" }, "browser_action": null }),
    );
}

#[test]
fn shadow_compaction_judges_every_item_and_keeps_all_on_a_failure() {
    let (sandbox, server) = (
        Sandbox::new(),
        Server::answering(json!({ "item_1": { "noul": 0.4 } })),
    );
    let arguments = json!({ "intent": "x", "batch_size": 5, "context": { "logs": vec!["chatter"; 100], "events": ["see /etc/hosts"] } });
    let report = operate(
        &mut cli_with(&sandbox, &server),
        "shadow_compaction",
        arguments.clone(),
    );
    has(
        &report,
        json!({ "changed": false, "candidate_count": 101, "protected_count": 1, "droppable_count": 80, "retained_count": 21 }),
    );
    let failed = operate(
        &mut cli_with(&sandbox, &Server::always(Response::Json(500, json!({})))),
        "shadow_compaction",
        arguments,
    );
    has(
        &failed,
        json!({ "status": "fallback", "retained_count": 101, "cost_usd": null }),
    );
}

#[test]
fn mcp_answers_each_real_clients_opening() {
    for agent in ["claude-code", "codex", "gemini-cli", "opencode"] {
        let sandbox = Sandbox::new();
        let opening = std::fs::read_to_string(in_checkout(&format!(
            "testdata/agents/{agent}/mcp-requests.jsonl"
        )))
        .unwrap();
        let ended = sandbox
            .jev(&["mcp"])
            .fed(opening.clone())
            .exits(0)
            .prints("jev-layer")
            .prints("jev_shadow_compaction");
        assert_eq!(
            (ended.json_lines().len(), &*ended.err),
            (opening.matches("\"id\":").count(), "")
        );
        assert!(
            !["$ref", "\"null\"", "anyOf"]
                .iter()
                .any(|word| ended.out.contains(word)),
            "{}",
            ended.out
        );
    }
}

#[test]
fn a_receipt_is_recorded_once_from_any_process_and_reported() {
    let sandbox = Sandbox::new();
    let start = || Mcp::start(&mut sandbox.jev(&["mcp"]));
    let decision = start().call(
        "jev_model_route",
        json!({ "intent": "x", "models": [{ "id": "m" }] }),
    );
    let result = json!({ "model_route": { "actual_model_id": "m", "retry_count": 2, "outcome": "verified" } });
    let (mut second, receipt) = (
        start(),
        json!({ "correlation_id": decision["correlation_id"], "status": "completed", "result": result }),
    );
    second.initialize();
    has(
        &second.call("jev_record_execution", receipt.clone()),
        json!({ "host": { "capability_id": "m" }, "jev": { "provider": "jev-demo" } }),
    );
    assert_eq!(second.call("jev_record_execution", receipt)["code"], -32004);
    assert_eq!(
        (
            &second.call("jev_route", json!({}))["code"],
            &second.call("jev_fly", json!({}))["code"]
        ),
        (&json!(-32602), &json!(-32602))
    );
    assert_eq!(second.request("ping", json!({}))["result"], json!({}));
    has(
        &sandbox
            .jev(&["report", "--models", "--json"])
            .ends(0)
            .json(),
        json!({
            "summary": { "decisions": 1, "recommendation_match_rate": 1, "verified_outcomes": 1, "total_retry_count": 2 },
            "models": [{ "recommended_model_id": "m", "host_actual_model_ids": { "m": 1 } }],
        }),
    );
}

#[test]
fn a_slow_provider_blocks_no_other_call() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Response::Hang));
    let mut mcp = Mcp::start(
        sandbox
            .jev(&["mcp", "--provider", "typesafe"])
            .envs(server.as_typesafe())
            .env("JEV_TIMEOUT_MS", "60000"),
    );
    mcp.send(&json!({ "jsonrpc": "2.0", "id": 9, "method": "tools/call", "params": { "name": "jev_route", "arguments": example_request() } }));
    assert_eq!(
        mcp.call(
            "jev_route",
            with(example_request(), json!({ "provider": "demo" }))
        )["status"],
        "selected"
    );
}

#[test]
fn the_replay_file_survives_concurrent_writers_and_says_what_differs() {
    let (sandbox, server) = (
        Sandbox::new(),
        Server::answering(json!({ "tool": sure("tests:run") })),
    );
    sandbox.write(REPLAY, "{\"half a line");
    let lines = format!(
        "{}\n",
        json!({ "operation": "route", "args": example_request() })
    )
    .repeat(25);
    std::thread::scope(|scope| {
        (0..8).for_each(|_| drop(scope.spawn(|| sandbox.jev(&["cli"]).fed(lines.clone()).exits(0))))
    });
    operate(&mut cli_with(&sandbox, &server), "route", example_request());
    sandbox
        .jev(&["replay"])
        .ends(0)
        .prints("was needs_confirmation (tests:run), is now selected")
        .prints("1 of 201 cases")
        .prints("1 line skipped");
}

#[test]
fn a_clone_cannot_lead_the_log_out_of_the_project() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir .jev; ln -s \"$HOME\" .jev/replay");
    has(
        &operate(&mut sandbox.jev(&["cli"]), "route", example_request()),
        json!({ "status": "selected", "receipt": { "replay_persisted": false } }),
    );
    sandbox.write(".jev/config.json", r#"{"replay_cases":"../cases.jsonl"}"#);
    sandbox.jev(&["cli"]).ends(1).says("inside the project");
}

#[test]
fn a_tool_is_read_only_unless_it_writes_the_replay_log() {
    let sandbox = Sandbox::new();
    let listing = Mcp::start(&mut sandbox.jev(&["mcp"])).request("tools/list", json!({}));
    let mut writers = Vec::new();
    for tool in listing["result"]["tools"].as_array().unwrap() {
        let hints = &tool["annotations"];
        has(
            hints,
            json!({ "destructiveHint": false, "openWorldHint": false }),
        );
        if !hints["readOnlyHint"].as_bool().unwrap() {
            writers.push(tool["name"].as_str().unwrap());
        }
    }
    assert_eq!(
        writers,
        [
            "jev_route",
            "jev_record_execution",
            "jev_supervise",
            "jev_model_route",
            "jev_browser_step"
        ]
    );
}
