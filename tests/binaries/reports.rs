use crate::support::server::{Response, Server, choice};
use crate::support::streams::claude_loop;
use crate::support::*;
use serde_json::{Value, json};

/// One run that shadow let loop, and one that guard held.
fn night() -> Sandbox {
    let sandbox = Sandbox::in_git();
    let result = json!({ "type": "result", "subtype": "success", "total_cost_usd": 2.0 });
    sandbox.write(sandbox.home.join("first"), claude_loop(5));
    sandbox.write(
        sandbox.home.join("second"),
        format!("{}{result}\n", claude_loop(5)),
    );
    let agent = "sh -c 'cat ~/first; for i in $(seq 99); do sleep 0.05; jev log --json | grep -q stuck && break; done; cat ~/second'";
    sandbox.sh(&format!(
        "jev run --mode shadow --session watched -- {agent}"
    ));
    sandbox
        .shell("jev run --session '<script>alert(1)</script>' -- sh -c 'cat ~/first; sleep 9'")
        .ends(2);
    sandbox
}

pub fn sql(sandbox: &Sandbox, statements: &str) {
    rusqlite::Connection::open(sandbox.state("ledger.sqlite"))
        .unwrap()
        .execute_batch(statements)
        .unwrap();
}

#[test]
fn the_report_tells_what_shadow_let_pass_and_what_waits() {
    let (sandbox, server) = (night(), Server::always(Response::Json(500, json!({}))));
    sandbox
        .command(ROUTER)
        .arg("x")
        .envs(server.as_typesafe())
        .ends(0);
    let report = sandbox.jev(&["report", "--json"]).ends(0).json();
    has(
        &report,
        json!({
            "launches": 2, "held": 1, "agentCostUsd": 2.0, "holds": [{ "reason": "stuck" }],
            "wouldHaveStopped": [{ "session": "watched", "reason": "stuck", "stepsAfter": 5 }],
            "providers": { "typesafe": { "calls": 1, "failures": 1 } },
        }),
    );
    assert!(
        report["wouldHaveStopped"][0]["costUsdAfter"]
            .as_f64()
            .is_some_and(|cost| 0.0 < cost && cost <= 2.0)
    );
    sandbox
        .jev(&["report"])
        .ends(0)
        .prints("go on: jev approve")
        .prints("after it: 0 launches, 5 steps");
    sandbox.jev(&["report", "--html", "page.html"]).ends(0);
    let page = sandbox.read("page.html");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("src="));
    for class in ["step failed", "step stuck", "mark unenforced", "mark held"] {
        assert!(
            page.contains(&format!("class=\"{class}\" title")),
            "{class}"
        );
    }
    sql(
        &sandbox,
        "UPDATE receipts SET at = at - 2 * 86400e6; UPDATE steps SET at = at - 2 * 86400e6",
    );
    has(
        &sandbox.jev(&["report", "--json"]).ends(0).json(),
        json!({ "receipts": 0, "holds": [{}], "steps": 0 }),
    );
    has(
        &sandbox
            .jev(&["report", "--json", "--since", "3d"])
            .ends(0)
            .json(),
        json!({ "launches": 2 }),
    );
}

#[test]
fn the_log_filters_follows_and_is_coloured_only_when_asked() {
    let sandbox = Sandbox::in_git();
    sandbox.sh(
        "mkdir sub; jev-router --session a x; jev-router --session b --mode active x; cd; jev-router --session a x",
    );
    for (filter, count) in [
        ("--session a", 2),
        ("--worktree sub", 2),
        ("--choice escalate", 1),
        ("--session a --worktree .", 1),
        ("--since 1h", 3),
        ("--until 1h", 0),
        ("--since 2001-01-01", 3),
        ("--until '2001-01-01 10:00'", 0),
    ] {
        for command in ["log", "export"] {
            assert_eq!(
                sandbox
                    .sh(&format!("jev {command} {filter}"))
                    .lines()
                    .count(),
                count,
                "{command} {filter}"
            );
        }
    }
    sandbox
        .jev(&["log", "--since", "lately"])
        .ends(1)
        .says("such as 8h");
    assert!(
        sandbox.sh("CLICOLOR_FORCE=1 jev log").contains('\x1b')
            && !sandbox
                .sh("CLICOLOR_FORCE=1 NO_COLOR=1 jev log")
                .contains('\x1b')
    );
    let mut follower = sandbox.jev(&["log", "-f", "--session", "b"]).start();
    assert!(follower.line().contains("escalate"));
    sandbox.sh("jev-router --session a other; jev-router --session b later");
    assert!(!follower.line().contains("other"));
}

#[test]
fn replay_lists_what_other_settings_would_change_and_asks_no_model() {
    let answer = choice("stop", 0.5, json!({ "continue": 0.3, "stop": 0.7 }));
    let (sandbox, server) = (night(), Server::answering(json!({ "loop": answer })));
    sandbox
        .command(ROUTER)
        .args(["x", "--mode", "guard"])
        .envs(server.as_typesafe())
        .ends(0);
    let replay = |arguments: &[&str]| {
        sandbox
            .jev(&["replay", "--json"])
            .args(arguments)
            .envs(server.as_typesafe())
            .ends(0)
            .json()
    };
    has(
        &replay(&["--min-confidence", "0.6"]),
        json!({ "changes": [] }),
    );
    has(
        &replay(&["--min-confidence", "0.4"]),
        json!({ "changes": [{ "was": { "blocked": false }, "now": { "choice": "stop", "blocked": true } }] }),
    );
    has(
        &replay(&["--mode", "guard"]),
        json!({ "changes": [{ "session": "watched", "now": { "reason": "stuck", "blocked": true } }] }),
    );
    has(
        &replay(&["--mode", "shadow", "--since", "1h"]),
        json!({ "changes": [{ "now": { "blocked": false } }] }),
    );
    sandbox
        .jev(&["replay", "--mode", "guard"])
        .ends(0)
        .prints("1 more would be held");
    sandbox
        .jev(&["replay", "--input", "missing.jsonl"])
        .ends(1)
        .says("missing.jsonl");
    assert!(server.requests().len() == 1 && !sandbox.home.join(".config").exists());
}

#[test]
fn prune_frees_space_and_keeps_an_open_hold_with_its_story() {
    let sandbox = night();
    sandbox
        .jev(&["compact", "-"])
        .fed(crate::compaction::transcript(300))
        .exits(0);
    let (size, hold) = (sandbox.stored().len(), sandbox.holds().remove(0));
    sandbox
        .jev(&["prune", "--older-than", "1d"])
        .ends(0)
        .prints("Deleted 0 checkpoints, 0 receipts, 0 steps and 0 archived");
    sandbox
        .jev(&["prune", "--older-than", "3m"])
        .ends(1)
        .says("minutes or months");
    sandbox
        .jev(&["prune", "--older-than", "0s"])
        .ends(0)
        .prints("10 steps and 1 archived session")
        .prints("Kept 1 open hold");
    assert!(
        sandbox.stored().len() < size / 2,
        "{} of {size} bytes are left",
        sandbox.stored().len()
    );
    assert!(!sandbox.stored().contains("billing parser"));
    assert!(
        sandbox
            .receipts()
            .iter()
            .all(|receipt| receipt["session"] == hold["session"])
    );
    let id = Value::as_str(&hold["id"]).unwrap();
    sandbox.jev(&["show", id]).ends(0).prints("execution");
    sandbox.jev(&["approve", id]).ends(0);
}

#[test]
fn completions_and_man_pages_cover_every_program() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        sandbox
            .jev(&["completions", shell])
            .ends(0)
            .prints("older-than");
        sandbox
            .jev(&["completions", shell, "jev-router"])
            .ends(0)
            .prints("diff-file");
    }
    sandbox.jev(&["man", "man"]).ends(0);
    for (page, word) in [
        ("jev", "compact"),
        ("jev-run", "verify"),
        ("jev-router", "strict"),
        ("cursor-agent-jev", "notify"),
    ] {
        assert!(
            sandbox.read(format!("man/{page}.1")).contains(word),
            "{page}"
        );
    }
}
