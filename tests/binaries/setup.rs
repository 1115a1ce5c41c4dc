use crate::support::*;
use serde_json::{Value, json};

const FILES: [(&str, &str); 5] = [
    ("claude", ".claude/settings.json"),
    ("codex", ".codex/hooks.json"),
    ("cursor", ".cursor/hooks.json"),
    ("gemini", ".gemini/settings.json"),
    ("opencode", ".opencode/plugins/jev.js"),
];

#[test]
fn adding_is_idempotent_and_removing_leaves_nothing() {
    for (agent, file) in FILES {
        let sandbox = Sandbox::new();
        sandbox
            .jev(&["add", agent, "--hooks", "--dry-run"])
            .ends(0)
            .prints("Would change")
            .prints("nothing will be stopped yet");
        assert_eq!(sandbox.sh("ls -A"), "");
        sandbox
            .jev(&["add", agent, "--hooks", "--mode", "guard"])
            .ends(0);
        assert!(sandbox.read(file).contains("guard"));
        sandbox
            .jev(&["add", agent, "--hooks"])
            .ends(0)
            .prints("Nothing to change")
            .prints("mode is guard");
        sandbox.jev(&["remove", agent]).ends(0);
        assert_eq!(
            sandbox.sh("ls -A . \"$HOME\""),
            format!(".:\n\n{}:\n", sandbox.home.display())
        );
    }
}

#[test]
fn everything_else_in_the_file_is_kept_byte_for_byte() {
    let theirs = "{\r\n\t// mine\r\n\t\"zeta\": 1.50,\r\n\t\"hooks\": {\r\n\t\t\"AfterTool\": [\r\n\t\t\t{ \"hooks\": [{ \"command\": \"echo jev hook\" }] }\r\n\t\t]\r\n\t},\r\n\t\"alpha\": []\r\n}";
    let sandbox = Sandbox::new();
    sandbox.write("dotfiles/gemini.json", theirs);
    sandbox.sh(
        "mkdir .gemini; chmod 600 dotfiles/*; ln -s ../dotfiles/gemini.json .gemini/settings.json",
    );
    sandbox
        .jev(&["add", "gemini", "--hooks"])
        .ends(0)
        .prints("trust");
    assert!(
        sandbox
            .read("dotfiles/gemini.json")
            .contains("\"timeout\": 600000")
    );
    sandbox.jev(&["remove", "gemini"]).ends(0);
    assert_eq!(sandbox.read("dotfiles/gemini.json"), theirs);
    assert!(
        sandbox
            .sh("ls -l dotfiles/gemini.json")
            .starts_with("-rw-------")
    );
}

#[test]
fn a_file_that_does_not_parse_is_refused_untouched() {
    for (broken, words) in [
        ("{\n\"a\": 1,\n\"b\" 2\n}", "line 3"),
        ("{\"hooks\": []}", "unexpected type"),
        ("[]", "not a JSON object"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(".claude/settings.json", broken);
        sandbox
            .jev(&["add", "claude", "--hooks", "--verify", "true"])
            .ends(1)
            .says(words);
        assert_eq!(
            (
                &*sandbox.read(".claude/settings.json"),
                sandbox.home.join(".config").exists()
            ),
            (broken, false)
        );
    }
}

#[test]
fn each_agents_quirks_reach_its_settings() {
    let sandbox = Sandbox::new();
    for (agent, file, event, command, timeout) in [
        (
            "claude",
            ".claude/settings.json",
            "Stop",
            "jev hook claude",
            600,
        ),
        (
            "codex",
            ".codex/hooks.json",
            "SessionEnd",
            "jev hook codex",
            3,
        ),
        (
            "gemini",
            ".gemini/settings.json",
            "BeforeTool",
            "jev hook gemini || true",
            30_000,
        ),
    ] {
        sandbox.jev(&["add", agent, "--hooks"]).ends(0);
        let settings: Value = serde_json::from_str(&sandbox.read(file)).unwrap();
        let entry = json!({ "command": command, "timeout": timeout });
        has(&settings["hooks"][event], json!([{ "hooks": [entry] }]));
    }
    let comment = "{ /* mine */ }";
    let trailing_comma = r#"{ "mine": 1, }"#;
    for (agent, file, text, code) in [
        ("claude", ".mcp.json", comment, 1),
        ("gemini", ".gemini/settings.json", comment, 0),
        ("gemini", ".gemini/settings.json", trailing_comma, 1),
        ("opencode", "opencode.json", comment, 0),
        ("opencode", "opencode.json", trailing_comma, 0),
    ] {
        sandbox.write(file, text);
        sandbox.jev(&["add", agent]).ends(code);
    }
}

#[test]
fn the_doctor_names_an_event_that_an_older_installation_lacks() {
    for (agent, file, event) in [
        ("claude", ".claude/settings.json", "SessionEnd"),
        ("opencode", ".opencode/plugins/jev.js", "session.deleted"),
    ] {
        let sandbox = Sandbox::new();
        let doctor = || sandbox.jev(&["doctor"]).ends(0);
        sandbox.jev(&["add", agent, "--hooks"]).ends(0);
        sandbox.write(file, sandbox.read(file).replace(event, "Other"));
        doctor().prints(&format!("it lacks {event}:"));
        sandbox.jev(&["add", agent, "--hooks"]).ends(0);
        assert!(!doctor().out.contains("it lacks"));
    }
}

#[test]
fn the_verify_command_and_user_hooks_stay_out_of_the_project() {
    let sandbox = Sandbox::new();
    sandbox
        .jev(&["add", "codex", "--hooks", "--user", "--verify", "make test"])
        .ends(0)
        .prints("/hooks");
    let config: Value =
        serde_json::from_str(&sandbox.read(sandbox.home.join(".config/jev/config.json"))).unwrap();
    assert_eq!(
        config,
        json!({ "projects": { sandbox.project.to_str().unwrap(): { "verify": "make test" } } })
    );
    assert!(sandbox.home.join(".codex/hooks.json").exists() && sandbox.sh("ls -A").is_empty());
}

#[test]
fn the_doctor_names_each_problem_and_its_fix() {
    let sandbox = Sandbox::new();
    let check = |name: &str, code| {
        let report = sandbox.jev(&["doctor", "--json"]).ends(code).json();
        report["checks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|check| check["name"] == name)
            .unwrap()
            .to_string()
    };
    assert!(check("agent:cursor", 0).contains("jev add cursor --hooks"));
    sandbox.jev(&["add", "claude", "--hooks"]).ends(0);
    assert!(check("agent:claude", 0).contains("mode shadow from the default, never fired"));
    sandbox
        .jev(&["add", "claude", "--hooks", "--mode", "guard"])
        .ends(0);
    sandbox
        .jev(&["hook", "claude"])
        .fed(r#"{"session_id":"s","hook_event_name":"SessionStart"}"#)
        .exits(0);
    assert!(
        ["\"ok\"", "guard from the hook's command", "last fired"]
            .iter()
            .all(|words| check("agent:claude", 0).contains(words))
    );
    sandbox
        .jev(&["add", "claude", "--hooks", "--command", "/gone/jev"])
        .ends(0);
    assert!(check("agent:claude", 1).contains("not there"));
    sandbox.user_config(json!({ "mood": 1 }));
    assert!(check("config", 1).contains("mood"));
}

#[test]
fn the_mcp_entry_is_merged_and_removed_for_every_harness() {
    let json = "{\n  \"theirs\": 1\n}\n";
    for (harness, file, theirs, words) in [
        (
            "generic",
            ".jev/adapters/generic.json",
            None,
            "\"cwd\": \".\"",
        ),
        ("hermes", ".jev/adapters/hermes.yaml", None, "mcp_servers:"),
        ("omp", ".omp/mcp.json", Some(json), "mcpServers"),
        ("claude", ".mcp.json", Some(json), "mcpServers"),
        ("cursor", ".cursor/mcp.json", Some(json), "stdio"),
        ("gemini", ".gemini/settings.json", Some(json), "mcpServers"),
        ("opencode", "opencode.json", Some(json), "\"local\""),
        (
            "codex",
            ".codex/config.toml",
            Some("# mine\nmodel = \"m\"\n"),
            "[mcp_servers.jev]",
        ),
    ] {
        let sandbox = Sandbox::new();
        theirs
            .into_iter()
            .for_each(|text| sandbox.write(file, text));
        has(
            &sandbox.jev(&["add", harness, "--json"]).ends(0).json(),
            json!({ "harness": harness, "destination": sandbox.project.join(file), "command": "jev" }),
        );
        assert!(
            sandbox.read(file).contains(words)
                && !sandbox.read(file).contains("JEV_LAYER_PROVIDER"),
            "{harness}"
        );
        sandbox
            .jev(&["add", harness, "--provider", "typesafe"])
            .ends(0);
        sandbox
            .jev(&["add", harness, "--provider", "typesafe"])
            .ends(0)
            .prints("Nothing to change");
        assert!(sandbox.read(file).contains("JEV_LAYER_PROVIDER"));
        sandbox.jev(&["remove", harness]).ends(0);
        assert_eq!(
            std::fs::read_to_string(sandbox.project.join(file))
                .ok()
                .as_deref(),
            theirs,
            "{harness}"
        );
    }
    let sandbox = Sandbox::new();
    sandbox.write(".codex/config.toml", "a = 1\nb =\n");
    sandbox.jev(&["add", "codex"]).ends(1).says("line 2");
}

#[test]
fn init_writes_its_files_once_and_the_doctor_wants_the_key() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.jev(&["init", "--json"]).ends(0).json()["created"],
        true
    );
    assert_eq!(
        sandbox
            .jev(&["init", "--json", "--provider", "typesafe"])
            .ends(0)
            .json()["created"],
        false
    );
    assert!(!sandbox.read(".jev/config.json").contains("provider"));
    sandbox.jev(&["doctor"]).ends(0).prints("provider-secret");
    sandbox
        .jev(&["init", "--force", "--provider", "typesafe"])
        .ends(0);
    sandbox
        .jev(&["doctor"])
        .ends(1)
        .prints("secret:TYPESAFE_API_KEY");
}
