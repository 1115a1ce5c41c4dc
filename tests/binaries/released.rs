//! What release 0.1.0 stored opens whole. `testdata/released/0.1.0/record.sh` tells what is in it.

use crate::support::*;
use serde_json::{Value, json};
use std::fs;

fn released(name: &str) -> std::path::PathBuf {
    in_checkout("testdata/released/0.1.0").join(name)
}

/// The stored files in a new home, beside the project as it was then. The ledger is still of format 2.
pub fn stored_by_the_release() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!(
        "sh {0}/project.sh; jev init --provider demo; sh {0}/cheat.sh",
        released("").display()
    ));
    for (name, path) in [
        ("ledger.sqlite", sandbox.state("ledger.sqlite")),
        ("recall.sqlite", sandbox.state("recall.sqlite")),
        (
            "project-config.json",
            sandbox.project.join(".jev/config.json"),
        ),
    ] {
        sandbox.write(path, fs::read(released(name)).unwrap());
    }
    sandbox
}

/// The same, as if the sessions had been in this project's folder, and a moment ago.
fn resumed() -> Sandbox {
    let sandbox = stored_by_the_release();
    let ledger = rusqlite::Connection::open(sandbox.state("ledger.sqlite")).unwrap();
    let root = sandbox.project.to_str().unwrap();
    let now = jev::system::now();
    for name in [
        "live", "looping", "unproved", "cheated", "idle", "counting", "approved", "stuck",
        "limited", "capped",
    ] {
        let folder = if matches!(name, "live" | "looping") {
            ""
        } else {
            root
        };
        let key = jev::text::hash([root, folder, name].join("\0")).cast_signed();
        let sql = "UPDATE sessions SET key = ?, last_at = ? WHERE name = ?";
        assert_eq!(ledger.execute(sql, (key, now, name)).unwrap(), 1);
    }
    let sql = "UPDATE memories SET value = CAST(json_set(CAST(value AS TEXT), '$.history.last.at', ?, '$.pid', NULL) AS BLOB)
        WHERE topic = 'launches' AND CAST(value AS TEXT) ->> '$.history.last' NOT NULL";
    ledger.execute(sql, [now]).unwrap();
    sandbox
        .user_config(json!({ "mode": "guard", "projects": { root: { "verify": "sh check.sh" } } }));
    sandbox
}

#[test]
fn every_receipt_and_hold_reads_as_it_did() {
    let sandbox = stored_by_the_release();
    let exported = sandbox.jev(&["export"]).ends(0).out;
    assert_eq!(
        exported,
        fs::read_to_string(released("receipts.jsonl")).unwrap()
    );
    let holds: Vec<Value> =
        serde_json::from_slice(&fs::read(released("holds.json")).unwrap()).unwrap();
    assert_eq!(sandbox.holds(), holds);
    for hold in &holds {
        sandbox
            .jev(&["show", hold["id"].as_str().unwrap()])
            .ends(0)
            .prints("go on")
            .prints(hold["detail"].as_str().unwrap());
    }
    has(
        &sandbox
            .jev(&["replay", "--mode", "guard", "--json"])
            .ends(0)
            .json(),
        json!({ "changes": [{ "session": "watched", "now": { "reason": "stuck", "blocked": true } }] }),
    );
    has(
        &sandbox
            .jev(&["report", "--json", "--since", "2027-01-01"])
            .ends(0)
            .json(),
        json!({ "steps": 18, "held": 8 }),
    );
}

#[test]
fn each_hold_stands_and_ends_by_its_own_rule() {
    let sandbox = resumed();
    let launch = |words: &str| sandbox.shell(&format!("jev run {words} -- true")).run();
    for session in [
        "idle",
        "stuck",
        "limited --max-time 200ms",
        "cheated --verify 'sh check.sh'",
    ] {
        launch(session).exits(2);
    }
    launch("limited --max-time 9s")
        .exits(0)
        .says("higher limit");
    launch("capped --repeat --max-launches 3")
        .exits(2)
        .says("higher limit");
    sandbox.sh("git checkout -q tests/test_total.py");
    launch("stuck").exits(0).says("the worktree has changed");
    launch("cheated --verify 'sh check.sh'")
        .exits(0)
        .says("findings are gone");
}

#[test]
fn an_approval_accepts_the_findings_that_the_release_showed() {
    let sandbox = resumed();
    let hold = sandbox
        .holds()
        .into_iter()
        .find(|hold| hold["reason"] == "tampering")
        .unwrap();
    sandbox
        .jev(&["approve", hold["id"].as_str().unwrap()])
        .ends(0);
    sandbox
        .shell("jev run cheated --verify 'sh check.sh' -- true")
        .ends(0)
        .says("verified");
}

#[test]
fn live_sessions_go_on_from_where_they_were() {
    let sandbox = resumed();
    sandbox
        .shell("cursor-agent-jev counting -- -p")
        .ends(2)
        .says("the last 3 launches");
    sandbox
        .shell("cursor-agent-jev approved --mode active -- -p")
        .ends(0);
    sandbox
        .shell("jev run unproved --verify 'sh check.sh' -- true")
        .ends(2)
        .says("`test_total` is now skipped");
    let hook = |session: &str, name: &str| {
        let event = json!({ "session_id": session, "hook_event_name": name, "tool_name": "Bash", "tool_input": { "command": "ls" } });
        sandbox
            .jev(&["hook", "claude"])
            .fed(event.to_string())
            .exits(0)
    };
    hook("looping", "PreToolUse").prints("held for a person");
    hook("live", "Stop").prints("`test_total` is now skipped");
    assert_eq!(
        sandbox.receipts().pop().unwrap()["body"]["asked"]["intent"],
        "fix the total"
    );
}

#[test]
fn the_archive_and_the_replay_file_open() {
    let sandbox = stored_by_the_release();
    let archive = rusqlite::Connection::open(sandbox.state("recall.sqlite")).unwrap();
    archive
        .execute(
            "UPDATE sessions SET worktree = ?",
            [sandbox.project.to_str().unwrap()],
        )
        .unwrap();
    sandbox
        .jev(&["grep", "parse_invoice", "--session", "history"])
        .ends(0)
        .prints("The fault is in parse_invoice");
    let replayed = sandbox
        .jev(&["replay", "--json", "--input"])
        .arg(released("cases.jsonl"))
        .ends(0)
        .json();
    has(
        &replayed,
        json!({ "skipped_lines": 0, "summary": { "differing_cases": 0 } }),
    );
    assert!(replayed["replayed_cases"].as_u64().unwrap() > 0);
}

#[test]
fn the_migration_removes_source_text_and_keeps_the_hold() {
    const SOURCE: &str = "def test_unreleased_pricing";
    let sandbox = resumed();
    let ledger = rusqlite::Connection::open(sandbox.state("ledger.sqlite")).unwrap();
    let earlier = json!({ "tests/test_total.py": { "Text": format!("{SOURCE}\n").repeat(500) } });
    let sql = "UPDATE memories SET value = CAST(json_set(CAST(value AS TEXT), '$.baseline.uncommitted', json(?)) AS BLOB) WHERE topic = 'verify'";
    assert!(ledger.execute(sql, [earlier.to_string()]).unwrap() > 0);
    drop(ledger);
    assert!(sandbox.stored().contains(SOURCE));
    sandbox.sh("git checkout -q tests/test_total.py");
    sandbox
        .shell("jev run cheated --verify 'sh check.sh' -- true")
        .ends(2)
        .says("is now skipped");
    assert!(!sandbox.stored().contains(SOURCE));
}
