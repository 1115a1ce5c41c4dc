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
    let released =
        std::fs::read_to_string(in_checkout("testdata/released/0.1.0/receipts.jsonl")).unwrap();
    for (sandbox, stored) in [
        (Sandbox::new(), 0),
        (
            crate::released::stored_by_the_release(),
            released.lines().count(),
        ),
    ] {
        let race = "jev-router x >/dev/null & ".repeat(64) + "wait";
        assert_eq!(sandbox.shell(&race).ends(0).err, "");
        assert_eq!(sandbox.receipts().len(), stored + 64);
    }
}

#[test]
fn reading_takes_no_write_lock() {
    let sandbox = Sandbox::in_git();
    sandbox.shell("cursor-agent-jev x --mode active").ends(2);
    let locker = ledger(&sandbox);
    locker.execute_batch("BEGIN IMMEDIATE").unwrap();
    sandbox.sh("set -e; jev holds; jev log; jev report; jev export; jev replay --mode guard; jev show $(jev holds | head -c 8)");
}

#[test]
fn a_damaged_state_is_a_fault_and_is_not_overwritten() {
    let sandbox = Sandbox::in_git();
    sandbox.sh("cursor-agent-jev x");
    ledger(&sandbox)
        .execute_batch("UPDATE sessions SET state = '{\"holds\":7}'")
        .unwrap();
    sandbox
        .shell("cursor-agent-jev x --mode guard")
        .ends(0)
        .says("is damaged");
    assert!(sandbox.stored().contains("{\"holds\":7}"));
}

#[test]
fn the_doctor_finds_a_ledger_that_cannot_grow() {
    let sandbox = Sandbox::new();
    sandbox.sh("jev-router x");
    let size = sandbox.state("ledger.sqlite-wal").metadata().unwrap().len();
    // The limit is in blocks of 512 bytes, and leaves room to open the ledger but not to write to it.
    let limited = format!(
        "trap '' XFSZ; ulimit -f {}; jev doctor --json",
        size.max(32 * 1024).div_ceil(512)
    );
    let report = sandbox.shell(&limited).ends(1).json();
    let checks = report["checks"].as_array().unwrap();
    assert_eq!(
        checks
            .iter()
            .find(|check| check["name"] == "ledger")
            .unwrap()["status"],
        "error"
    );
}

#[test]
fn a_clock_that_was_ahead_dates_no_later_record() {
    let sandbox = Sandbox::new();
    let launch = |intent: &str| {
        sandbox.sh(&format!(
            r#"jev run {intent} -- echo '{{"tool":"shell","input":"ls","output":"a"}}'"#
        ));
    };
    launch("ahead");
    let ahead =
        "UPDATE receipts SET at = at + 31536000000000; UPDATE steps SET at = at + 31536000000000";
    ledger(&sandbox).execute_batch(ahead).unwrap();
    launch("today");
    let sessions = |command: &str| {
        let receipts = sandbox.shell(command).ends(0).json_lines();
        receipts
            .iter()
            .map(|receipt| receipt["session"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(sessions("jev export"), ["ahead", "ahead", "today", "today"]);
    assert_eq!(sessions("jev export --until 0s"), ["today", "today"]);
    sandbox
        .shell("jev prune --older-than 0s")
        .ends(0)
        .prints("2 receipts, 1 step");
    assert_eq!(sessions("jev export"), ["ahead", "ahead"]);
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
