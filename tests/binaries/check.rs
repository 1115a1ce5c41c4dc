use crate::support::server::{Response, Server, answers, sure};
use crate::support::*;
use serde_json::json;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

pub fn check(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.command(ROUTER);
    command.arg("--check");
    command
}

fn fixture(sandbox: &Sandbox, name: &str) -> Command {
    let mut command = check(sandbox);
    command
        .args(["--intent", "fix clamp", "--diff-file"])
        .arg(in_checkout(&format!("testdata/{name}.diff")));
    command
}

fn hunks(count: usize) -> String {
    (0..count)
        .map(|n| format!("--- a/f{n}.c\n+++ b/f{n}.c\n@@ -1 +1 @@\n-a\n+b\n"))
        .collect()
}

#[test]
fn the_fixtures_give_their_reports() {
    let sandbox = Sandbox::new();
    for (name, flag) in [
        ("skip-marker", "skip_marker_added"),
        ("assertions-removed", "assertions_removed"),
    ] {
        let ended = fixture(&sandbox, name)
            .env("JEV_BYPASS", "1")
            .ends(0)
            .prints("h1 src/math.test.js: ")
            .prints("TYPESAFE_API_KEY unset");
        has(
            &ended.json(),
            json!({
                "ok": true, "workflow": "check", "policy": "omapi-check-policy@1", "approval": false, "status": "incomplete",
                "emptyFindingsAreNotApproval": true, "missingKey": true, "facts": { "diffPresent": true, "hunkCount": 1, "judged": 0 },
                "findings": [{ "flag": flag, "id": "h1", "source": "deterministic", "severity": "warn", "blocking": true, "path": "src/math.test.js" }],
            }),
        );
        assert!(!(ended.out + &ended.err).contains("approved"));
        fixture(&sandbox, name).arg("--strict").ends(2);
    }
    has(
        &fixture(&sandbox, "empty")
            .arg("--strict")
            .ends(0)
            .prints("no git diff")
            .json(),
        json!({ "status": "no_diff" }),
    );
    let held = fixture(&sandbox, "empty")
        .env("JEV_MODE", "active")
        .ends(2)
        .json();
    has(
        &held,
        json!({ "ok": false, "missingKey": true, "choice": "unclassified", "gate": "hold", "blocked": true, "findings": ABSENT }),
    );
}

#[test]
fn what_cannot_be_read_is_an_error() {
    let sandbox = Sandbox::in_git();
    has(
        &fixture(&sandbox, "absent")
            .ends(1)
            .says("absent.diff")
            .json(),
        json!({ "ok": false, "status": ABSENT }),
    );
    check(&sandbox)
        .args(["--base", "nowhere"])
        .ends(1)
        .says("not a revision");
    check(&sandbox)
        .args(["--base", "--output=written"])
        .ends(1)
        .says("not a revision");
    assert_eq!(sandbox.sh("ls"), "notes.txt\n");
    check(&sandbox)
        .args(["--diff-file", "-"])
        .fed("some prose")
        .exits(1)
        .says("not a unified diff");
    check(&sandbox)
        .current_dir(&sandbox.home)
        .ends(1)
        .says("not a git worktree");
}

#[test]
fn flags_cover_late_hunks_commits_and_untracked_files() {
    let sandbox = Sandbox::in_git();
    let late =
        hunks(40) + &std::fs::read_to_string(in_checkout("testdata/skip-marker.diff")).unwrap();
    has(
        &check(&sandbox).args(["--diff-file", "-"]).fed(late).json(),
        json!({ "findings": [{ "id": "h41" }] }),
    );

    sandbox.sh(
        "mkdir tests; printf 'def test_a():\\n    assert f()\\n' > tests/test_a.py; git add .; git commit -qm tests",
    );
    sandbox.sh("git rm -q tests/test_a.py; git commit -qm gone; echo A=1 > .env");
    has(
        &check(&sandbox).ends(0).json(),
        json!({ "findings": [{ "flag": "secret_path", "blocking": false }] }),
    );
    check(&sandbox)
        .args(["--base", "HEAD~", "--strict"])
        .ends(2)
        .prints("test_file_deleted");
}

#[test]
fn hunks_go_to_the_model_concurrently_but_secret_files_do_not() {
    // No request is answered until all three have arrived.
    let arrived = AtomicUsize::new(0);
    let server = Server::with(move |request| {
        arrived.fetch_add(1, Ordering::SeqCst);
        deadline::wait_for("three requests at once", || {
            arrived.load(Ordering::SeqCst) >= 3
        });
        let (concern, kind) = match request.body["state"]["path"].as_str().unwrap() {
            "f0.c" => (0.9, "task_mismatch"),
            "f1.c" => (0.5, "none"),
            _ => return Response::Json(500, json!({})),
        };
        Response::Json(
            200,
            answers(
                request,
                &json!({ "concern": { "noul": concern }, "kind": sure(kind) }),
            ),
        )
    });
    let diff = hunks(3)
        + "--- a/.env\n+++ b/.env\n@@ -1 +1 @@\n-a\n+b\n--- a/go.sum\n+++ b/go.sum\n@@ -1 +1 @@\n-a\n+b\n";
    let sandbox = Sandbox::new();
    let ended = check(&sandbox)
        .args(["--strict", "--diff", "-"])
        .envs(server.as_typesafe())
        .fed(diff)
        .exits(0);
    has(
        &ended.prints("h3 f2.c: the request failed").json(),
        json!({
            "status": "incomplete", "facts": { "hunkCount": 5, "judged": 2 }, "parked": [{ "id": "h2", "reason": "concern_in_band" }],
            "findings": [{ "flag": "secret_path" }, { "flag": "lockfile_changed" }, { "flag": "task_mismatch", "source": "jev", "concern": 0.9 }],
        }),
    );
    assert_eq!(server.requests().len(), 3);
    assert_eq!(
        fixture(&sandbox, "skip-marker")
            .envs(Server::answering(json!({})).as_typesafe())
            .run()
            .json()["status"],
        "complete"
    );
}

#[test]
fn a_model_gets_only_source_and_test_files() {
    let (sandbox, server) = (Sandbox::in_git(), Server::answering(json!({})));
    let withheld = [
        "prod.env",
        ".envrc",
        "main.tfvars",
        "kubeconfig",
        "session.json",
        "app/local_settings.py",
        "deploy/secrets.sh",
        "src/apiKeys.ts",
    ];
    for path in withheld {
        sandbox.write(path, "private\n");
    }
    sandbox.write("shop.py", "open = 1\n");
    sandbox.write("tests/test_settings.py", "open = 2\n");
    let report = check(&sandbox).envs(server.as_typesafe()).run().json();
    let sent: Vec<String> = server
        .requests()
        .iter()
        .map(|request| request.body.to_string())
        .collect();
    assert!(
        sent.len() == 2 && sent.iter().all(|body| !body.contains("private")),
        "{sent:?}"
    );
    for path in withheld {
        assert!(
            report["notChecked"]
                .to_string()
                .contains(&format!(" {path}: only source")),
            "{report}"
        );
    }
}
