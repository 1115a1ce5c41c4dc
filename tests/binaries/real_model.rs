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
    let variables = [("TYPESAFE_API_KEY", "dummy"), ("TYPESAFE_BASE_URL", &url), ("JEV_TIMEOUT_MS", "120000")];
    let ended =
        sandbox.command(ROUTER).args(["fix the tests", "--digest", "5 of 9 tests fixed"]).envs(variables).ends(0);
    println!("{}", ended.out);
    has(&ended.json(), json!({ "ok": true, "error": null, "missingKey": null, "workflow": { "error": null } }));
    assert!(ended.json()["loop"]["selectedProb"].as_f64().unwrap() > 0.33);
    sandbox.command(WRAP).arg("fix the tests").envs(variables).ends(0).prints("ran").says("the model ");
    let mut check = sandbox.command(ROUTER);
    check.args(["--check", "--diff-file"]).arg(in_checkout("testdata/skip-marker.diff")).envs(variables);
    has(&check.ends(0).json(), json!({ "status": "complete", "facts": { "judged": 1 } }));
}
