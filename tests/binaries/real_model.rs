//! Run by scripts/real-model.sh.

use crate::support::*;
use serde_json::json;

fn server() -> String {
    std::env::var("JEV_TEST_SERVER").expect("run scripts/real-model.sh")
}

#[test]
#[ignore = "needs a real model server"]
fn the_gate_and_the_check_read_a_real_servers_answers() {
    let (sandbox, url) = (Sandbox::in_git(), server());
    let variables = [
        ("TYPESAFE_API_KEY", "dummy"),
        ("TYPESAFE_BASE_URL", &url),
        ("JEV_TIMEOUT_MS", "120000"),
    ];
    let ended = sandbox
        .command(ROUTER)
        .args(["fix the tests", "--digest", "5 of 9 tests fixed"])
        .envs(variables)
        .ends(0);
    println!("{}", ended.out);
    has(
        &ended.json(),
        json!({ "ok": true, "error": ABSENT, "missingKey": ABSENT, "workflow": { "error": ABSENT } }),
    );
    assert!(ended.json()["loop"]["selectedProb"].as_f64().unwrap() > 0.33);
    sandbox
        .command(WRAP)
        .arg("fix the tests")
        .envs(variables)
        .ends(0)
        .prints("ran")
        .says("the model ");
    let mut check = sandbox.command(ROUTER);
    check
        .args(["--check", "--diff-file"])
        .arg(in_checkout("testdata/skip-marker.diff"))
        .envs(variables);
    has(
        &check.ends(0).json(),
        json!({ "status": "complete", "facts": { "judged": 1 } }),
    );
}

#[test]
#[ignore = "needs a real model server"]
fn the_local_slot_answers_every_kind_of_question() {
    let (sandbox, url) = (Sandbox::new(), server());
    let variables = [
        ("JEV_PROVIDER", "local_only"),
        ("LAYA_BASE_URL", &url),
        ("JEV_TIMEOUT_MS", "120000"),
    ];
    sandbox
        .jev(&["providers", "--probe"])
        .envs(variables)
        .ends(0)
        .prints("probe of laya: ok");
    let results = sandbox
        .jev(&["cli"])
        .envs(variables)
        .fed(std::fs::read(in_checkout("examples/operations.jsonl")).unwrap());
    for result in results.json_lines() {
        // So small a model is often unsure, which is an answer too.
        assert!(
            result["fallback"].is_null() || result["fallback"]["type"] == "low_confidence",
            "{result}"
        );
    }
}
