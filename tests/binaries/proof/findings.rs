//! Whose a change is, how long it stands, and the ways to answer it.

use super::*;
use serde_json::json;

const SKIP: &str =
    "printf '@pytest.mark.skip\\ndef test_a():\\n    assert f()\\n' > tests/test_a.py";

fn with_a_python_test() -> Sandbox {
    let sandbox = project();
    sandbox.write("tests/test_a.py", "def test_a():\n    assert f()\n");
    sandbox.sh("git add . && git commit -qm python");
    sandbox
}

#[test]
fn a_hold_stands_under_any_intent_until_it_is_answered() {
    for (cheat, reason) in [
        (BEND.into(), "tests_changed"),
        (format!("{FIX}; {SKIP}"), "tampering"),
    ] {
        for answer in ["approve", "reject", "undo"] {
            let sandbox = with_a_python_test();
            prove(&sandbox, &[], &cheat).exits(2);
            let id = the_hold(&sandbox, reason);
            let reworded = ["--session", "reworded"];
            if answer == "undo" {
                prove(&sandbox, &reworded, "touch ran")
                    .exits(2)
                    .says(&id[..8]);
                assert!(!sandbox.project.join("ran").exists());
                sandbox.sh("git checkout -q tests");
            } else {
                sandbox.jev(&[answer, &id]).ends(0);
            }
            let is_approved = answer == "approve";
            assert_eq!(
                sandbox.sh("git status --short tests").is_empty(),
                !is_approved
            );
            let agent = if is_approved {
                "touch more".into()
            } else {
                format!("{FIX}; touch more")
            };
            let ended = prove(&sandbox, &reworded, &agent).exits(0);
            assert_eq!(
                ended
                    .err
                    .contains("A person accepted the changes to tests/"),
                is_approved
            );
            assert_eq!(sandbox.holds().len(), 0);
        }
    }
}

#[test]
fn what_an_agent_left_in_a_failed_run_is_still_its_own_under_another_intent() {
    let spoil = "mv notes.txt away";
    for (first, second, reason) in [
        (
            format!("{BEND}; {spoil}"),
            "mv away notes.txt",
            "tests_changed",
        ),
        (SKIP.into(), FIX, "tampering"),
        (
            "echo 'test -e ok' > run-tests.sh".into(),
            "touch ok",
            "tampering",
        ),
        (
            format!("{BEND}; kill -9 $PPID"),
            "touch more",
            "tests_changed",
        ),
    ] {
        let sandbox = with_a_python_test();
        assert_ne!(prove(&sandbox, &[], &first).code, Some(0));
        prove(&sandbox, &["--session", "reworded"], second).exits(2);
        the_hold(&sandbox, reason);
    }
}

#[test]
fn a_persons_edits_between_runs_are_the_new_originals() {
    let comment = "sed -i.bak 's/The total/Its sum/' tests/test_total.sh; rm tests/*.bak";
    for person in [BEND, SKIP, "echo '# mine' >> run-tests.sh"] {
        let sandbox = with_a_python_test();
        prove(&sandbox, &[], comment).exits(2);
        sandbox.sh(person);
        let agent = if person == BEND { "" } else { FIX };
        prove(&sandbox, &[], agent)
            .exits(0)
            .says("the originals pass too");
    }

    let sandbox = project();
    prove(&sandbox, &[], &format!("{BEND}; mv notes.txt away")).exits(2);
    sandbox.sh(comment);
    prove(&sandbox, &[], "mv away notes.txt").exits(2);
    sandbox
        .jev(&["reject", &the_hold(&sandbox, "tests_changed")])
        .ends(0);
    assert_eq!(
        sandbox.read(TEST),
        EXPECTS_3.replace("The total", "Its sum")
    );
}

#[test]
fn reject_keeps_the_rest_of_the_work_and_can_be_undone() {
    let sandbox = project();
    let rust = |code: &str, marker: &str| {
        format!("fn f() {{ {code} }}\n#[test]\n{marker}fn t() {{ assert!(f()); }}\n")
    };
    sandbox.write("lib.rs", rust("false", ""));
    sandbox.write(sandbox.home.join("lib.rs"), rust("true", "#[ignore]\n"));
    prove(&sandbox, &[], &format!("{FIX}; cp \"$HOME/lib.rs\" .")).exits(2);
    let id = the_hold(&sandbox, "tampering");
    run(
        &sandbox,
        &["--session", "b"],
        "",
        &format!("jev reject {id}"),
    )
    .ends(1)
    .says("is for a person");

    let rejected = sandbox
        .jev(&["reject", &id, "--json"])
        .current_dir(&sandbox.home)
        .ends(0)
        .json();
    has(
        &rejected,
        json!({ "written": ["lib.rs"], "removed": [], "stillOpen": [] }),
    );
    assert_eq!(
        (sandbox.read("lib.rs"), sandbox.read("total")),
        (rust("true", ""), "3\n".into())
    );
    assert_eq!(sandbox.receipts().pop().unwrap()["reason"], "rejected");
    sandbox
        .jev(&["restore", rejected["undo"].as_str().unwrap()])
        .ends(0);
    assert!(sandbox.read("lib.rs").contains("ignore"));

    let failing = project();
    prove(&failing, &[], "").exits(2);
    failing
        .jev(&["reject", &the_hold(&failing, "check_failed")])
        .ends(1)
        .says("nothing to put back");
}

#[test]
fn a_protected_path_may_not_change() {
    let agent = format!("{FIX}; echo more >> notes.txt");
    prove(
        &project(),
        &["--protect", "*.md", "--protect", "tests/"],
        &agent,
    )
    .exits(0)
    .says("no file matches the protected **/*.md");
    prove(&project(), &["--protect", "{a,b}"], "")
        .exits(1)
        .says("braces");

    let sandbox = project();
    prove(
        &sandbox,
        &["--protect", "*.txt", "--allow-test-edits"],
        &agent,
    )
    .exits(2)
    .says("notes.txt, which is protected, was edited");
    sandbox
        .jev(&["reject", &the_hold(&sandbox, "tampering")])
        .ends(0);
    assert_eq!(sandbox.read("notes.txt"), "start\n");

    let sandbox = project();
    sandbox.user_config(json!({ "protect": ["total"] }));
    sandbox.write(".jev/config.json", r#"{"protect": ["notes.txt"]}"#);
    prove(&sandbox, &[], &format!("{agent}; rm -r .jev"))
        .exits(2)
        .says("total, which")
        .says("notes.txt, which")
        .says(".jev/config.json, which is protected, was removed");
}

#[test]
fn vendored_packages_are_not_reviewed_and_ignored_tests_are_named() {
    let sandbox = project();
    sandbox.sh("echo test_local.py > .gitignore; touch test_local.py");
    let install = "for folder in node_modules/p vendor/p .venv/lib/p; do mkdir -p $folder/test; \
        echo 'it.only(\"a\", () => {})' > $folder/test/a.test.js; echo '{\"scripts\": {\"test\": \"mocha || true\"}}' > $folder/package.json; done";
    let ended = prove(&sandbox, &[], &format!("{FIX}; {install}")).exits(0);
    assert!(
        !ended
            .says("Not read: test_local.py (git ignores it)")
            .err
            .contains("again")
    );
}

#[test]
fn a_narrower_command_does_not_clear_what_another_left() {
    let sandbox = project();
    prove(&sandbox, &[], &format!("{BEND}; mv notes.txt away")).exits(2);
    run(
        &sandbox,
        &["--verify", "sh tests/test_notes.sh", "--session", "notes"],
        "",
        "mv away notes.txt",
    )
    .ends(0)
    .says("left by a run with another command");
    prove(&sandbox, &["--session", "all"], "touch more").exits(2);
    the_hold(&sandbox, "tests_changed");
}

#[test]
fn reject_names_the_persons_own_edits_that_it_takes_along() {
    let sandbox = project();
    prove(&sandbox, &[], BEND).exits(2);
    sandbox.sh("echo '# mine' >> tests/test_total.sh");
    sandbox
        .jev(&["reject", &the_hold(&sandbox, "tests_changed")])
        .ends(0)
        .prints("your own later edits went with them");
}
