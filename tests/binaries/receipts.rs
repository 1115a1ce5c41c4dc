use crate::support::server::{Server, choice};
use crate::support::*;
use serde_json::json;
use std::os::unix::fs::PermissionsExt;

#[test]
fn a_receipt_tells_the_whole_decision() {
    let answer = choice("stop", 0.5, json!({ "continue": 0.3, "stop": 0.7 }));
    let (sandbox, server) = (
        Sandbox::in_git(),
        Server::answering(json!({ "loop": answer })),
    );
    let verdict = sandbox
        .command(ROUTER)
        .arg("tidy \x1b]0;x\x07up")
        .envs(server.as_typesafe())
        .ends(0)
        .json();
    let id = verdict["correlationId"].as_str().unwrap();
    has(
        &sandbox.jev(&["show", &id[..5], "--json"]).ends(0).json(),
        json!({
            "id": id, "kind": "router", "choice": "unclassified", "provider": "typesafe", "costUsd": 0.000042,
            "body": { "policy": "omapi-loop-stop-policy@1", "model": { "model": "jev-1.14.0" }, "verdict": { "reason": "model_uncertain" } },
        }),
    );
    sandbox
        .jev(&["show", id])
        .ends(0)
        .prints("tidy up")
        .prints("0.50 is below 0.60")
        .prints("0.70 meets 0.55");
    sandbox
        .jev(&["log"])
        .ends(0)
        .prints(&id[..8])
        .prints("tidy up");
    sandbox.jev(&["show", "zz"]).ends(1).says("no receipt");
    for (name, mode) in [
        ("", 0o700),
        ("ledger.sqlite", 0o600),
        ("ledger.sqlite-wal", 0o600),
    ] {
        assert_eq!(
            sandbox.state(name).metadata().unwrap().permissions().mode() & 0o777,
            mode
        );
    }
}

#[test]
fn an_ambiguous_prefix_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.sh(&"jev-router x;".repeat(17));
    let mut starts: Vec<String> = sandbox
        .receipts()
        .iter()
        .map(|receipt| receipt["id"].as_str().unwrap()[..1].into())
        .collect();
    starts.sort();
    let shared = starts.windows(2).find(|pair| pair[0] == pair[1]).unwrap();
    sandbox.jev(&["show", &shared[0]]).ends(1).says("type more");
}
