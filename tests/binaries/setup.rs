use crate::support::*;
use serde_json::{Value, json};

const FILES: [(&str, &str); 6] = [
    ("claude", ".claude/settings.json"),
    ("codex", ".codex/hooks.json"),
    ("copilot", ".github/hooks/jev.json"),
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
        ("copilot", ".github/mcp.json", Some(json), "mcpServers"),
        ("pi", ".pi/mcp.json", Some(json), "mcpServers"),
        ("qwen", ".qwen/settings.json", Some(json), "mcpServers"),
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
            sandbox.read(file).contains(words) && !sandbox.read(file).contains("typesafe"),
            "{harness}"
        );
        sandbox
            .jev(&["add", harness, "--provider", "typesafe"])
            .ends(0);
        sandbox
            .jev(&["add", harness, "--provider", "typesafe"])
            .ends(0)
            .prints("Nothing to change");
        assert!(
            sandbox.read(file).contains("JEV_LAYER_PROVIDER")
                && sandbox.read(file).contains("typesafe")
        );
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

#[test]
fn hooks_are_refused_for_an_agent_that_has_none() {
    for agent in ["pi", "qwen"] {
        let sandbox = Sandbox::new();
        sandbox
            .jev(&["add", agent, "--hooks", "--verify", "true"])
            .ends(1)
            .says("has no hooks for")
            .says(&format!("jev run -- {agent}"));
        assert_eq!(sandbox.sh("find . \"$HOME\" -type f"), "");
    }
}

#[test]
fn the_servers_variables_are_forwarded_by_name_only() {
    let sandbox = Sandbox::new();
    sandbox.user_config(json!({ "providers": { "openrouter": { "api_key_env": "TEAM_KEY" } } }));
    sandbox.write(
        ".codex/config.toml",
        "[mcp_servers.jev]\nargs = [\"mcp\"]\nenv_vars = [\"MINE\"]\n",
    );
    for agent in ["codex", "gemini"] {
        let mut add = sandbox.jev(&["add", agent]);
        add.env("TYPESAFE_API_KEY", "the-value-of-a-key").ends(0);
    }
    let codex = sandbox.read(".codex/config.toml");
    let gemini = sandbox.read(".gemini/settings.json");
    assert!(codex.contains("env_vars = [\"MINE\", "), "{codex}");
    for name in [
        "TYPESAFE_API_KEY",
        "TYPESAFE_ENDPOINT",
        "TEAM_KEY",
        "JEV_HOME",
    ] {
        assert!(codex.contains(&format!("\"{name}\"")), "{codex}");
        assert!(
            gemini.contains(&format!("\"{name}\": \"${{{name}:-}}\"")),
            "{gemini}"
        );
    }
    assert!(!(codex + &gemini).contains("the-value-of-a-key"));
}

#[test]
fn geminis_hooks_list_the_variables_that_it_withholds_in_ci() {
    let sandbox = Sandbox::new();
    let file = ".gemini/settings.json";
    let add = || sandbox.jev(&["add", "gemini", "--hooks"]).ends(0);
    let doctor = || sandbox.jev(&["doctor"]).ends(0).out;
    add();
    let settings: Value = serde_json::from_str(&sandbox.read(file)).unwrap();
    let listed = &settings["hooks"]["AfterTool"][0]["hooks"][0]["env"];
    for name in ["JEV_HOME", "XDG_CONFIG_HOME", "JEV_MODE", "JEV_RUN_SESSION"] {
        assert_eq!(listed[name], format!("${{{name}:-}}"));
    }
    assert!(!sandbox.read(file).contains("KEY"));

    sandbox.write(file, sandbox.read(file).replace("JEV_HOME", "OTHER"));
    assert!(doctor().contains("with GITHUB_SHA set"));
    add();
    assert!(!doctor().contains("GITHUB_SHA"));

    let mut unexpanded = sandbox.jev(&["doctor"]);
    let report = unexpanded.env("JEV_HOME", "${JEV_HOME:-}").ends(0);
    report.prints(".local/state/jev");
}

#[test]
fn what_cannot_work_is_said_when_it_is_typed_and_by_the_doctor() {
    let sandbox = Sandbox::new();
    for program in ["codex", "opencode", "pi"] {
        sandbox.script(program, "true");
    }
    let mut add = sandbox.jev(&["add", "cursor", "--hooks", "--user", "--verify", "true"]);
    let added = add
        .env("CURSOR_CONFIG_DIR", sandbox.home.join("other"))
        .ends(0);
    added
        .says("no stop or prompt hook under -p")
        .says("jev run --verify");
    assert!(sandbox.home.join(".cursor/hooks.json").exists());

    let report = sandbox.jev(&["doctor"]).ends(0).out;
    for (start, words) in [
        ("warning  gaps:cursor", "under -p"),
        ("warning  gaps:cursor", "~/.cursor/hooks.json"),
        ("ok       gaps:codex", "hides subagents"),
        ("ok       gaps:opencode", "hides subagents"),
        ("ok       gaps:opencode", "--attach"),
        ("ok       gaps:opencode", "--standalone"),
        ("ok       agent:pi", "no hooks"),
    ] {
        let is_said = |line: &str| line.starts_with(start) && line.contains(words);
        assert!(report.lines().any(is_said), "{start}: {words}\n{report}");
    }
}

#[test]
fn each_commands_help_starts_with_its_line_in_the_list() {
    let sandbox = Sandbox::new();
    let list = sandbox.sh("jev --help");
    let commands = list
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split_once("  "));
    let commands: Vec<_> = commands
        .filter(|(name, _)| !name.starts_with('-') && *name != "help")
        .collect();
    assert!(commands.len() > 20, "{list}");
    for (name, line) in commands {
        let help = sandbox.sh(&format!("jev {name} --help"));
        assert_eq!(help.lines().next(), Some(line.trim()));
    }
}
