//! What jev makes of its surroundings: config files, and where its output goes.

use crate::support::{server::Server, *};
use serde_json::json;

const USER_CONFIG: &str = ".config/jev/config.json";
const PROJECT_CONFIG: &str = ".jev/config.json";

fn with_user_config(text: &str) -> Sandbox {
    let sandbox = Sandbox::in_git();
    let text = text.replace("PROJECT", sandbox.project.to_str().unwrap());
    sandbox.write(sandbox.home.join(USER_CONFIG), text);
    sandbox
}

/// The mode in force, and stderr.
fn mode_and_messages(sandbox: &Sandbox) -> (String, String) {
    let ended = sandbox.command(ROUTER).arg("task").run();
    (ended.json()["mode"].as_str().unwrap().into(), ended.err)
}

/// How many requests reach a hosted provider from the gate, the check, the layer, compaction and a probe.
fn hosted_requests(sandbox: &Sandbox) -> usize {
    let server = Server::answering(json!({}));
    sandbox.write("shop.py", "changed = True\n");
    sandbox.write("request.json", mcp::example_request().to_string());
    sandbox.write("run.jsonl", crate::compaction::transcript(8));
    let script = "cursor-agent-jev task; jev-router --check --intent task; jev providers --probe
        jev cli --provider typesafe --input request.json; jev compact --provider typesafe run.jsonl";
    sandbox.shell(script).envs(server.as_typesafe()).run();
    server.requests().len()
}

#[test]
fn the_released_configs_load_unchanged() {
    let released =
        |name| std::fs::read_to_string(in_checkout("testdata/released/0.1.0").join(name));
    let sandbox = with_user_config(&released("user-config.json").unwrap());
    sandbox.write(PROJECT_CONFIG, released("project-config.json").unwrap());
    assert_eq!(mode_and_messages(&sandbox), ("guard".into(), String::new()));
    assert_eq!(sandbox.jev(&["providers"]).ends(0).err, "");
}

#[test]
fn comments_and_trailing_commas_are_allowed() {
    let text = "// Mine\n{ /* for the night */ \"mode\": \"guard\", }\n";
    let sandbox = with_user_config(text);
    sandbox.write(PROJECT_CONFIG, text);
    sandbox.jev(&["init"]).ends(0);
    assert_eq!(sandbox.read(PROJECT_CONFIG), text);
    assert_eq!(mode_and_messages(&sandbox), ("guard".into(), String::new()));
}

#[test]
fn a_bad_key_is_named_and_costs_only_itself() {
    for (bad, message) in [
        (r#""idle_launch": 2"#, "did you mean idle_launches?"),
        (r#""idle_launches": "2""#, "expected a whole number"),
        (r#""notify": "a", "notify": "b""#, "notify is given twice"),
        (
            r#""thresholds": {"min_margin": 2}"#,
            "thresholds.min_margin: must be from 0 to 1",
        ),
        (r#""thresholds": 1"#, "thresholds must be an object"),
        (r#""features": {"x": true}"#, "unknown key features.x"),
        (
            r#""features": {"context_filter": "on"}"#,
            "features.context_filter",
        ),
        (
            r#""providers": {"laya": {"x": 1}}"#,
            "unknown key providers.laya.x",
        ),
        (r#""thresholdRatio": 0.8"#, "thresholdRatio has no effect"),
    ] {
        let sandbox = with_user_config(&format!(r#"{{{bad}, "mode": "guard"}}"#));
        let (mode, messages) = mode_and_messages(&sandbox);
        assert_eq!(mode, "guard", "{bad}");
        assert!(messages.contains(USER_CONFIG), "{messages}");
        assert!(messages.contains(message), "{messages}");
        assert!(!messages.contains("no model"), "{messages}");
    }
    let sandbox = with_user_config(
        r#"{"projects": {"app": {}, "PROJECT": {"verify_timeout_s": -1, "mode": "guard"}}}"#,
    );
    let (mode, messages) = mode_and_messages(&sandbox);
    assert_eq!(mode, "guard");
    assert!(
        messages.contains("project\".verify_timeout_s"),
        "{messages}"
    );
    assert!(messages.contains("use an absolute path"), "{messages}");
}

#[test]
fn a_syntax_error_does_not_switch_the_gate_off() {
    for text in [
        r#"{"notify": "x" "mode": "guard"}"#,
        r#"{"mode": "guard", "notify":"#,
        r#"{mode: guard}"#,
        r#"{'mode': 'guard'}"#,
        r#"{"idle_launches": 2; "mode": "guard"}"#,
        r#"{"thresholds": {"min_margin": 0.2, "mode": "guard"}"#,
        r#"{"mode": "guard",, /* "mode": "shadow" */}"#,
        r#"{"projects": {"PROJECT": {"mode": "guard"}, "/x": {"mode": "shadow"}}"#,
        "# It's mine\n{\"notify\": \"C:\\users\",\n\"mode\": \"guard\"}",
    ] {
        let (mode, messages) = mode_and_messages(&with_user_config(text));
        assert_eq!(mode, "guard", "{text}");
        assert!(messages.contains("not valid JSON"), "{messages}");
    }
}

#[test]
fn no_model_is_asked_while_it_is_unclear_where_data_may_go() {
    assert!(hosted_requests(&with_user_config(r#"{"notfy": "x"}"#)) >= 4);
    for text in [
        r#"{"jev_provider": "local_only" "mode":"#,
        r#"["local_only"]"#,
        r#"{"jev_provider": "local_onyl"}"#,
        r#"{"jev_provder": "api_only"}"#,
        r#"{"provider": "laya", "provider": "typesafe"}"#,
        r#"{"typesafe_base_url": 8080}"#,
        r#"{"typesafe_url": "http://127.0.0.1:1"}"#,
        r#"{"jev_fallback_enabled": "no"}"#,
        r#"{"providers": {"typsafe": {}}}"#,
        r#"{"providers": {"typesafe": {"endpoint_evn": "MY_URL"}}}"#,
        r#"{"gate": {"provider": "clef"}}"#,
        r#"{"mode": "local_only"}"#,
    ] {
        let sandbox = with_user_config(text);
        assert_eq!(hosted_requests(&sandbox), 0, "{text}");
        sandbox
            .command(WRAP)
            .arg("task")
            .ends(0)
            .says("no model is asked");
    }
    let sandbox = Sandbox::in_git();
    sandbox.sh("mkdir -p ~/.config/jev && ln -s gone ~/.config/jev/config.json");
    assert_eq!(hosted_requests(&sandbox), 0);
}

#[test]
fn a_broken_project_config_costs_nothing_of_the_users() {
    for text in [
        r#"{"mode": "shadow",, }"#,
        r#"{"mode": "shadow", "provider": "local_onyl"}"#,
        r#"{"projects": {"/": {"mode": "shadow"}}}"#,
    ] {
        let sandbox = with_user_config(r#"{"mode": "guard"}"#);
        sandbox.write(PROJECT_CONFIG, text);
        let (mode, messages) = mode_and_messages(&sandbox);
        assert_eq!(mode, "guard", "{text}");
        assert!(messages.contains(PROJECT_CONFIG), "{messages}");
        assert!(hosted_requests(&sandbox) > 0, "{text}");
    }
}

#[test]
fn other_commands_warn_of_an_unknown_key_and_refuse_a_bad_value_that_they_need() {
    for (text, named, providers_status, prune_status) in [
        (r#"{"notfy": "x"}"#, "did you mean notify?", 0, 0),
        (r#"{"timeout_ms": 0}"#, "timeout_ms", 1, 0),
        (r#"{"databasePath": 1}"#, "databasePath", 1, 1),
        ("{", "not valid JSON", 1, 1),
    ] {
        let sandbox = with_user_config(text);
        sandbox
            .jev(&["providers"])
            .ends(providers_status)
            .says(named);
        let mut prune = sandbox.jev(&["prune", "--older-than", "30d"]);
        prune.ends(prune_status).says(named);
    }
}

/// Runs a bash script in which `launch` is one guarded launch, and counts those that were not held.
fn launches_that_ran(agent: &str, script: &str) -> usize {
    let sandbox = Sandbox::in_git();
    sandbox.script("cursor-agent", &format!("echo >>~/ran; echo $$; {agent}"));
    let script = script.replace("launch", "cursor-agent-jev task --mode guard");
    sandbox.command("bash").args(["-c", &script]).run();
    sandbox.read(sandbox.home.join("ran")).lines().count()
}

#[test]
fn our_own_log_is_not_work_even_through_a_pipeline() {
    for body in [
        "launch 2>&1 | tee run.log",
        "launch | tee -a run.log",
        "launch 2>&1 | cat | tee -a a.log b.log",
        "launch | cat >>run.log",
        "launch | { cat | tee -a run.log; true; }",
        "{ launch | cat; } | tee -a run.log",
        "launch > >(tee -a run.log)",
        "sh -c 'launch | tee -a run.log'",
    ] {
        let script = format!("for N in 1 2 3 4; do {body}; done");
        assert_eq!(launches_that_ran("", &script), 3, "{body}");
    }
    for script in [
        "exec > >(tee run.log); for N in 1 2 3 4; do launch; done",
        "for N in 1 2 3 4; do launch; done | tee run.log",
    ] {
        assert_eq!(launches_that_ran("", script), 3, "{script}");
    }
}

#[test]
fn a_file_that_a_capturing_program_writes_or_a_reader_only_reads_is_work() {
    for script in [
        "exec 5>>notes.txt; for N in 1 2 3 4; do output=$(launch 2>&1); done",
        "for N in 1 2 3 4; do launch | cat 5<notes.txt; done",
    ] {
        let ran = launches_that_ran("echo $$ >>notes.txt", script);
        assert_eq!(ran, 4, "{script}");
    }
}
