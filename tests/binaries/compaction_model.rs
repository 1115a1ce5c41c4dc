use crate::support::mcp::Mcp;
use crate::support::server::{Request, Response, Server};
use crate::support::*;
use serde_json::{Value, json};

/// Each step has a long result, and one anchor in what the agent said.
fn run(steps: usize) -> String {
    let step = |at| json!({ "text": format!("Looking at name_{at} now"), "tool": "sh", "input": format!("cat f{at}"), "output": format!("out{at} {}", "x ".repeat(4100)) });
    json!({ "intent": "Fix it", "steps": (0..steps).map(step).collect::<Value>() }).to_string()
}

/// Wants `name_2`, the result of `f1`, and only the call of `f2`. Its answer on `name_3` is no probability.
fn scores(request: &Request) -> Response {
    let candidates = request.body["state"]["candidates"].as_array().unwrap();
    let answer = |id: &String| {
        let (candidate, question) = id.split_once('.').unwrap();
        let text = candidates
            .iter()
            .find(|shown| shown["id"] == candidate)
            .unwrap()["text"]
            .as_str()
            .unwrap();
        let score = match question {
            _ if text == "name_3" => 7.0,
            _ if text == "name_2" || text.contains("out1 ") => 0.9,
            "keep_call" if text.contains("out2 ") => 0.8,
            _ => 0.01,
        };
        (id.clone(), json!({ "type": "noul", "noul": score }))
    };
    Response::Json(
        200,
        json!({ "answers": request.body["questions"].as_object().unwrap().keys().map(answer).collect::<Value>() }),
    )
}

fn compact(sandbox: &Sandbox, server: &Server, steps: usize) -> Ended {
    sandbox
        .jev(&["compact", "-", "--session", "s", "--provider", "typesafe"])
        .envs(server.as_typesafe())
        .fed(run(steps))
        .exits(0)
}

fn tool(sandbox: &Sandbox, name: &str) -> Value {
    Mcp::start(&mut sandbox.jev(&["mcp"])).call(name, json!({}))
}

#[test]
fn a_failure_loses_nothing_and_the_next_compaction_scores() {
    let (sandbox, down, up) = (
        Sandbox::new(),
        Server::always(Response::Json(503, json!({}))),
        Server::with(scores),
    );
    sandbox
        .jev(&["compact", "-", "--session", "s"])
        .envs(up.as_typesafe())
        .fed(run(8))
        .exits(0);
    assert!(up.requests().is_empty(), "a key alone sends nothing");
    compact(&sandbox, &down, 8)
        .says("unscored")
        .prints("deterministic");
    has(
        &tool(&sandbox, "jev_stats"),
        json!({ "jev_candidates_total": 10, "jev_unscored_count": 10, "jev_calls": 2, "jev_fallbacks": 1 }),
    );

    compact(&sandbox, &up, 8)
        .prints("ranked with a model")
        .prints("] name_2\n")
        .prints("(expand 7 for the rest)");
    let actions = ["drop", "drop", "keep", "unscored", "drop"]
        .map(|action| json!({ "kind": "anchor", "action": action }));
    has(
        &tool(&sandbox, "jev_anchors"),
        json!({ "candidates": actions }),
    );
    has(
        &tool(&sandbox, "jev_scores")["candidates"][3],
        json!({ "store_id": 5, "action": "keep", "scores": { "keep_result": 0.9 } }),
    );
    let metrics = json!({ "jev_keep_call_count": 2, "jev_keep_result_count": 1, "jev_malformed_count": 1, "jev_state_tier": "T1" });
    has(
        &tool(&sandbox, "jev_calibrate"),
        json!({ "threshold": 0.15, "calibrated": false, "samples": 14, "metrics": metrics }),
    );
    compact(&sandbox, &up, 8).prints("] name_2\n");
    assert_eq!(
        up.requests().last().unwrap().body["questions"]
            .as_object()
            .unwrap()
            .len(),
        2,
        "only the unscored one is asked again"
    );
}

#[test]
fn the_ladder_keeps_every_request_within_its_caps() {
    for (steps, tier, is_folded) in [(60, "T2", false), (150, "T3", false), (400, "T4", true)] {
        let (sandbox, server) = (Sandbox::new(), Server::with(scores));
        compact(&sandbox, &server, steps);
        for request in server.requests() {
            assert!(
                request.body.to_string().len() <= 30_000
                    && request.body["state"].to_string().len() <= 25_000
            );
        }
        let stats = tool(&sandbox, "jev_stats");
        has(
            &stats,
            json!({ "jev_state_tier": tier, "jev_threshold_calibrated": true, "jev_dropped_candidates": 0 }),
        );
        assert_eq!(
            stats["jev_unscored_count"],
            if is_folded {
                stats["jev_folded_candidates"].clone()
            } else {
                json!(1)
            }
        );
    }
}

#[test]
fn hooks_score_every_third_turn_and_the_tools_probe_the_route() {
    let (sandbox, server) = (Sandbox::new(), Server::answering(json!({})));
    sandbox.user_config(json!({ "provider": "typesafe" }));
    sandbox.write("t.jsonl", run(8));
    let stop = json!({ "session_id": "s", "hook_event_name": "Stop", "transcript_path": sandbox.project.join("t.jsonl") });
    for expected in [0, 0, 1] {
        sandbox
            .jev(&["hook", "claude", "--mode", "guard"])
            .envs(server.as_typesafe())
            .fed(stop.to_string())
            .exits(0);
        assert_eq!(server.requests().len(), expected);
    }
    let mut mcp = Mcp::start(sandbox.jev(&["mcp"]).envs(server.as_typesafe()));
    has(
        &mcp.call("jev_calibrate", json!({ "dry_run": true })),
        json!({ "samples": 15, "probes": [{ "provider": "typesafe", "status": "ok" }] }),
    );
    has(
        &mcp.call("jev_providers", json!({})),
        json!({ "order": ["typesafe"], "variables_present": ["TYPESAFE_API_KEY"] }),
    );
}
