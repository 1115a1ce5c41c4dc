use crate::support::server::{Response, Server};
use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::Value;
use std::time::{Duration, Instant};

fn ledger(sandbox: &Sandbox) -> rusqlite::Connection {
    rusqlite::Connection::open(sandbox.state("ledger.sqlite")).unwrap()
}

#[test]
fn kills_at_random_points_lose_no_acknowledged_receipt() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(9));
    let (mut acknowledged, mut killed, mut reach) = (Vec::new(), 0, 10_000.0);
    for _ in 0..1000 {
        let router = sandbox.command(ROUTER).arg("x").start();
        std::thread::sleep(Duration::from_micros((reach * random.f64()) as u64));
        router.signal(Signal::SIGKILL);
        let verdict = serde_json::from_slice::<Value>(&router.finish().stdout).ok();
        // Follows the machine's speed, so that about half are killed before they answer.
        reach *= if verdict.is_some() { 0.95 } else { 1.05 };
        killed += usize::from(verdict.is_none());
        acknowledged.extend(verdict.map(|verdict| verdict["correlationId"].clone()));
    }
    let stored: Vec<Value> = sandbox
        .receipts()
        .iter()
        .map(|receipt| receipt["id"].clone())
        .collect();
    assert!(
        killed > 300
            && acknowledged.len() > 300
            && acknowledged.iter().all(|id| stored.contains(id))
    );
    assert_eq!(
        ledger(&sandbox)
            .query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0))
            .unwrap(),
        "ok"
    );
}

#[test]
fn sixty_four_processes_race_to_create_and_to_migrate() {
    let sandbox = Sandbox::new();
    for round in 1..=2 {
        assert_eq!(
            sandbox
                .shell(&("jev-router x >/dev/null & ".repeat(64) + "wait"))
                .ends(0)
                .err,
            ""
        );
        assert_eq!(sandbox.receipts().len(), 64 * round);
        ledger(&sandbox)
            .execute_batch("DROP TABLE steps; PRAGMA user_version = 1")
            .unwrap();
    }
}

/// In `shadow` and `guard` the agent runs after one line; `active` refuses; a hook has no opinion.
#[track_caller]
fn fails_as_designed(sandbox: &Sandbox, setup: &str, cause: &str) {
    let (server, started) = (Server::answering(Value::Null), Instant::now());
    let run = |command: &str| {
        sandbox
            .shell(&format!("{setup}; {command}"))
            .env("JEV_QUIET", "1")
            .envs(server.as_typesafe())
            .run()
    };
    for mode in ["shadow", "guard"] {
        let ended = run(&format!("cursor-agent-jev x --mode {mode} -- -p"))
            .exits(0)
            .prints("ran")
            .says(cause);
        assert_eq!(
            ended
                .err
                .lines()
                .filter(|line| line.starts_with("cursor-agent-jev"))
                .count(),
            1,
            "{ended:?}"
        );
    }
    run("jev run -- cursor-agent")
        .exits(0)
        .prints("ran")
        .says(cause);
    assert_eq!(
        run("cursor-agent-jev x --mode active -- -p")
            .exits(1)
            .says(cause)
            .out,
        ""
    );
    let event = streams::hook_event("PostToolUse", "s", 1);
    assert_eq!(
        run(&format!(
            "printf %s '{event}' | jev hook claude --mode active"
        ))
        .exits(0)
        .out,
        ""
    );
    assert!(started.elapsed() < Duration::from_secs(30));
}

#[test]
fn a_ledger_that_cannot_be_written_costs_one_line() {
    fails_as_designed(&Sandbox::new(), "unset HOME", "set HOME or JEV_HOME");
    fails_as_designed(
        &Sandbox::new(),
        "touch file; export HOME=$PWD/file/home",
        "ledger.sqlite",
    );
    fails_as_designed(
        &Sandbox::new(),
        "trap '' XFSZ; ulimit -f 0",
        "ledger.sqlite",
    );
    fails_as_designed(
        &Sandbox::new(),
        "mkdir gone; cd gone; rmdir ../gone",
        "no longer exists",
    );
}

#[test]
fn a_corrupt_or_newer_ledger_is_never_overwritten() {
    for cause in ["corrupt", "newer jev"] {
        let sandbox = Sandbox::new();
        sandbox.sh("jev-router x");
        ledger(&sandbox)
            .execute_batch("PRAGMA user_version = 99")
            .unwrap();
        if cause == "corrupt" {
            sandbox.write(
                sandbox.state("ledger.sqlite"),
                "not a database ".repeat(500),
            );
        }
        let before = std::fs::read(sandbox.state("ledger.sqlite")).unwrap();
        fails_as_designed(&sandbox, ":", cause);
        for command in ["log", "report", "export", "holds", "prune --older-than 0s"] {
            sandbox.shell(&format!("jev {command}")).ends(1).says(cause);
        }
        assert!(std::fs::read(sandbox.state("ledger.sqlite")).unwrap() == before);
    }
}

#[test]
fn a_provider_that_hangs_drips_or_floods_ends_each_feature_in_time() {
    for response in [
        Response::Hang,
        Response::Endless(1, Duration::from_millis(20)),
        Response::Endless(1 << 20, Duration::ZERO),
    ] {
        let (sandbox, server, started) = (Sandbox::new(), Server::always(response), Instant::now());
        let run = |command: &str| {
            sandbox
                .shell(command)
                .envs(server.as_typesafe())
                .env("JEV_TIMEOUT_MS", "200")
                .env("JEV_PROVIDER", "typesafe")
                .run()
        };
        run("cursor-agent-jev x --mode guard -- -p")
            .exits(0)
            .prints("ran")
            .says("no answer");
        assert_eq!(
            run("cursor-agent-jev x --mode active -- -p").exits(2).out,
            ""
        );
        sandbox.write("request.json", mcp::example_request().to_string());
        run("jev cli --input request.json")
            .exits(0)
            .prints("provider_error");
        sandbox.write(
            "run.jsonl",
            r#"{"role":"assistant","content":"See a_name"}"#.to_owned()
                + &"\n{\"role\":\"assistant\",\"content\":\"See b_name\"}".repeat(9),
        );
        run("jev compact run.jsonl").exits(0).says("unscored");
        assert!(started.elapsed() < Duration::from_secs(20));
    }
}
