use crate::support::server::{Server, sure};
use crate::support::*;
use serde_json::json;
use std::collections::BTreeMap;
use std::os::unix::{ffi::OsStrExt, process::ExitStatusExt};
use std::process::Command;

fn wrap(sandbox: &Sandbox, mode: &str) -> Command {
    let mut command = sandbox.command(WRAP);
    command.env("JEV_MODE", mode).arg("fix the tests");
    command
}

#[test]
fn the_process_becomes_the_agent() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "cursor-agent",
        r#"printf '%s|' $$ "$JEV_CORRELATION_ID" "$@"; exit 7"#,
    );
    let mut command = wrap(&sandbox, "guard");
    command
        .args(["--step-digest", "d", "--", "--step-digest", ""])
        .arg(std::ffi::OsStr::from_bytes(b"\xff"));
    let child = command.start();
    let pid = child.id();
    let output = child.finish();
    let start = format!(
        "{pid}|{}|--step-digest||",
        sandbox.receipts()[0]["id"].as_str().unwrap()
    );
    assert_eq!(
        (output.stdout, output.stderr),
        ([start.as_bytes(), b"\xff|"].concat(), vec![])
    );
    assert_eq!(output.status.code(), Some(7));
}

#[test]
fn stdin_the_terminal_and_signals_are_the_agents() {
    let sandbox = Sandbox::in_git();
    sandbox.script("cursor-agent", "cat");
    wrap(&sandbox, "shadow").fed("prompt").prints("prompt");

    sandbox.script("cursor-agent", "test -t 0 && test -t 1");
    let terminal = nix::pty::openpty(None, None).unwrap();
    for _ in 0..5 {
        // Interactive launches are never idle.
        wrap(&sandbox, "guard")
            .stdin(terminal.slave.try_clone().unwrap())
            .stdout(terminal.slave.try_clone().unwrap())
            .ends(0);
    }

    for (name, number) in [("PIPE", 13), ("HUP", 1)] {
        sandbox.script("cursor-agent", &format!("kill -{name} $$; echo survived"));
        assert_eq!(
            wrap(&sandbox, "shadow").start().wait().signal(),
            Some(number)
        );
        sandbox
            .shell(&format!("trap '' {name}; exec cursor-agent-jev task"))
            .ends(0)
            .prints("survived");
    }
}

#[test]
fn an_intent_may_start_with_a_dash_and_a_second_word_starts_the_arguments() {
    let sandbox = Sandbox::new();
    sandbox.script("cursor-agent", r#"echo "$@""#);
    sandbox
        .command(WRAP)
        .args(["--force is broken", "-p", "--session", "x"])
        .ends(0)
        .prints("-p --session x");
    has(
        &sandbox.receipts()[0],
        json!({ "body": { "asked": { "intent": "--force is broken" } } }),
    );
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flag {
    Switch,
    TakesValue,
}

/// The long flags that a command's `--help` lists, with their aliases.
fn flags_in_help(command: &mut Command) -> BTreeMap<String, Flag> {
    let help = command.arg("--help").ends(0).out;
    let mut flags = BTreeMap::new();
    for line in help
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with("--"))
    {
        let (usage, description) = line.split_once("  ").unwrap_or((line, ""));
        let (name, kind) = match usage.split_once(' ') {
            Some((name, _value)) => (name, Flag::TakesValue),
            None => (usage, Flag::Switch),
        };
        flags.insert(name.to_owned(), kind);
        if let Some((_, aliases)) = description.split_once("[alias") {
            for alias in aliases
                .split([' ', ',', ']'])
                .filter(|word| word.starts_with("--"))
            {
                flags.insert(alias.to_owned(), kind);
            }
        }
    }
    flags
}

/// The wrap's flags are declared twice: for `--help`, and in the parser that reads them.
#[test]
fn the_parser_and_the_help_agree_on_the_flags() {
    let sandbox = Sandbox::new();
    sandbox.script("cursor-agent", "echo $#");
    let parsed_as = |flag: &str| {
        let mut command = wrap(&sandbox, "shadow");
        command.args([flag, "value"]).env("JEV_BYPASS", "1");
        // What the parser does not take goes to the agent.
        match command.ends(0).out.trim() {
            "0" => Some(Flag::TakesValue),
            "1" => Some(Flag::Switch),
            _ => None,
        }
    };
    let listed = flags_in_help(&mut sandbox.command(WRAP));
    assert_eq!(listed.get("--mode"), Some(&Flag::TakesValue));
    // A flag that only the parser knows was most likely copied from one of these.
    let routers = flags_in_help(&mut sandbox.command(ROUTER));
    let runs = flags_in_help(&mut sandbox.jev(&["run"]));
    assert!(routers.contains_key("--digest") && runs.contains_key("--max-steps"));
    for flag in listed.keys().chain(routers.keys()).chain(runs.keys()) {
        assert_eq!(parsed_as(flag), listed.get(flag).copied(), "{flag}");
    }
}

#[test]
fn shadow_logs_one_line_and_runs_while_guard_holds() {
    let (sandbox, server) = (
        Sandbox::new(),
        Server::answering(json!({ "loop": sure("stop") })),
    );
    let shadow = wrap(&sandbox, "shadow")
        .envs(server.as_typesafe())
        .ends(0)
        .prints("ran")
        .says("shadow (stop");
    assert_eq!(shadow.err.lines().count(), 1);
    assert_eq!(
        wrap(&sandbox, "shadow")
            .envs(server.as_typesafe())
            .env("JEV_QUIET", "1")
            .ends(0)
            .err,
        ""
    );
    assert_eq!(
        wrap(&sandbox, "guard")
            .envs(server.as_typesafe())
            .ends(2)
            .says("stop/escalate do not exec")
            .out,
        ""
    );

    // The model's hold lasts until the next launch, which is judged afresh.
    wrap(&sandbox, "guard")
        .envs(Server::answering(json!({})).as_typesafe())
        .ends(0);
    assert!(sandbox.holds().is_empty());

    wrap(&sandbox, "active").ends(2).says("TYPESAFE_API_KEY");
    sandbox
        .jev(&["approve", sandbox.holds()[0]["id"].as_str().unwrap()])
        .ends(0);
    wrap(&sandbox, "active").ends(0).prints("ran");
    wrap(&sandbox, "active").ends(2);
}

#[test]
fn an_outside_router_answers_in_the_models_place() {
    for (script, guard_code, active_code) in [
        (r#"echo '{"choice":"continue"}'"#, 0, 0),
        (r#"echo '{"choice":"unclassified","gate":"auto"}'"#, 0, 0),
        (r#"echo '{"choice":"unclassified"}'"#, 0, 2),
        (r#"echo '{"choice":"stop","gate":"auto"}'"#, 2, 2),
        (r#"echo '{"choice":"escalate"}'; exit 2"#, 2, 2),
        (r#"echo '{"choice":"continue","exec":false}'"#, 0, 2),
        (r#"echo '{"choice":"continue","blocked":true}'"#, 0, 2),
        (r#"echo '{"choice":"continue"}'; exit 1"#, 0, 2),
        ("echo garbage", 0, 2),
        ("sleep 30", 0, 2),
    ] {
        for (mode, code) in [
            ("shadow", 0),
            ("guard", guard_code),
            ("active", active_code),
        ] {
            let sandbox = Sandbox::new();
            let router = sandbox.script(
                "router",
                &format!("echo \"$JEV_MODE $*\" > asked; echo private >&2; {script}"),
            );
            let mut command = wrap(&sandbox, mode);
            command
                .args(["--step-digest", "d"])
                .env("JEV_ROUTER", router);
            let ended = command
                .env(
                    "JEV_TIMEOUT_MS",
                    if script == "sleep 30" { "500" } else { "10000" },
                )
                .ends(code);
            assert_eq!(
                (ended.out == "ran\n", ended.err.contains("private")),
                (code == 0, false),
                "{script} in {mode}"
            );
            assert_eq!(
                sandbox.read("asked"),
                format!(
                    "{} --step-digest d fix the tests\n",
                    mode.replace("guard", "shadow")
                )
            );
        }
    }
}

#[test]
fn a_missing_agent_has_the_shells_exit_codes_and_the_wrap_is_never_its_own_agent() {
    let sandbox = Sandbox::new();
    let alone = |folders: String| wrap(&sandbox, "shadow").env("PATH", folders).run();
    let [bin, project, home] =
        [&sandbox.bin, &sandbox.project, &sandbox.home].map(|path| path.display());
    sandbox.sh(&format!("ln -s {WRAP} cursor-agent"));
    alone(format!("{project}:{bin}")).exits(0).prints("ran");
    alone(format!("{project}"))
        .exits(127)
        .says("cursor-agent was not found");
    sandbox.sh(&format!("cp {WRAP} {home}/cursor-agent"));
    alone(format!("{project}:{home}"))
        .exits(1)
        .says("seems to be the wrap again");
    sandbox.sh(&format!("chmod -x {bin}/cursor-agent"));
    alone(format!("{bin}")).exits(126).says("not executable");
}

#[test]
fn a_broken_config_costs_one_line_and_keeps_its_mode() {
    let (sandbox, server) = (
        Sandbox::new(),
        Server::answering(json!({ "loop": sure("stop") })),
    );
    sandbox.user_config(json!({ "mode": "guard", "idle_lanches": 2 }));
    assert_eq!(
        sandbox
            .command(WRAP)
            .arg("task")
            .ends(0)
            .says("idle_lanches")
            .err
            .lines()
            .count(),
        1
    );
    sandbox
        .command(WRAP)
        .arg("task")
        .envs(server.as_typesafe())
        .ends(2);
    wrap(&sandbox, "active")
        .envs(Server::answering(json!({})).as_typesafe())
        .ends(1)
        .says("idle_lanches");
}

#[test]
fn a_projects_config_can_only_tighten() {
    let (sandbox, server) = (Sandbox::in_git(), Server::answering(json!({})));
    let mode = |project: serde_json::Value| {
        sandbox.write(".jev/config.json", project.to_string());
        sandbox
            .command(ROUTER)
            .env("LAYA_BASE_URL", &server.url)
            .run()
    };
    sandbox.user_config(json!({ "mode": "guard" }));
    assert_eq!(
        mode(json!({ "mode": "shadow", "provider": "laya" })).json()["mode"],
        "guard"
    );
    assert_eq!(mode(json!({ "mode": "active" })).json()["mode"], "active");
    mode(json!({ "typesafe_base_url": "https://example.invalid" }))
        .says("cannot set typesafe_base_url");
    mode(json!({ "providers": { "typesafe": { "endpoint_env": "HOME" } } }))
        .says("ENDPOINT or URL");
    assert!(server.requests().is_empty());
}
