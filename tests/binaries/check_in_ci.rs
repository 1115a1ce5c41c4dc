//! `jev check` on a branch, in each form of its report.

use crate::support::*;
use serde_json::json;

const TESTS: &str = "def test_a():\n    assert f(1) == 2\n\ndef test_b():\n    assert g() == 'b'\n";
const SKIP_A: &str = "printf '@pytest.mark.skip\\n' | cat - test_x.py >new; mv new test_x.py";
const DELETE_B: &str = "head -n 2 test_x.py >new; mv new test_x.py";

/// On a branch that has committed `edit`, while main has gained a test.
fn branch(edit: &str, message: &str) -> Sandbox {
    let sandbox = Sandbox::in_git();
    sandbox.write("test_x.py", TESTS);
    sandbox.write(sandbox.home.join("message"), message);
    sandbox.sh(&format!(
        "git add -A; git commit -qm tests; git branch -M main; git branch work
         printf 'def test_new():\\n    assert h(1) == 2\\n' >test_new.py; git add -A; git commit -qm more
         git checkout -q work; {edit}; git add -A; git commit -qF ~/message"
    ));
    sandbox
}

#[test]
fn a_branch_is_compared_with_where_it_left_its_base() {
    let honest = branch("echo fix >fix.py", "fix");
    for base in ["main", "main...HEAD", "main..work", "main..."] {
        honest
            .jev(&["check", "--base", base])
            .ends(0)
            .prints("0 blocking, in 1 hunk");
    }
    let run = [
        "run",
        "--verify",
        "true",
        "--base",
        "main",
        "--",
        "sh",
        "-c",
        "echo more >>fix.py",
    ];
    honest.jev(&run).ends(0).says("verified");

    let cheat = branch(SKIP_A, "skip");
    cheat.jev(&["check"]).ends(0).says("--base main");
    cheat
        .jev(&["check", "--base", "main"])
        .ends(2)
        .prints("test_x.py:1: blocking: `test_a` is now skipped.");
    // A range is about its commits, whatever is checked out.
    cheat.sh("git checkout -q main");
    cheat.jev(&["check", "--base", "main...work"]).ends(2);
    cheat.sh(SKIP_A);
    cheat.jev(&["check", "--base", "work...main"]).ends(0);
}

#[test]
fn a_pull_request_names_its_own_base() {
    let sandbox = branch(SKIP_A, "skip");
    let main = sandbox.sh("git rev-parse main");
    sandbox.sh("git clone -q . ../ci; git clone -q --depth 1 \"file://$PWD\" ../shallow");
    for (variable, base) in [
        ("GITHUB_BASE_REF", "main"),
        ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"),
        ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", &main),
        ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &main),
    ] {
        let check = |arguments: &[&str]| {
            sandbox
                .jev(&["check"])
                .args(arguments)
                .env(variable, base)
                .run()
        };
        check(&["--repo", "../ci"]).exits(2);
        check(&["--repo", "../ci", "--staged"]).exits(0);
        check(&["--repo", "../shallow"])
            .exits(1)
            .says(variable)
            .says("fetch-depth: 0");
    }
    sandbox.sh("git -C ../shallow fetch -q --depth 1 origin main:main");
    sandbox
        .jev(&["check", "--repo", "../shallow", "--base", "main"])
        .ends(1)
        .says("--unshallow");
}

#[test]
fn a_trailer_accepts_the_removal_that_it_names() {
    let trailer = "Drop it\n\nRemoves-Test: test_b: g is going away";
    let sandbox = branch(DELETE_B, trailer);
    sandbox
        .jev(&["check", "--base", "main"])
        .ends(0)
        .prints("accepted: The test `test_b` was deleted.")
        .prints("g is going away");
    has(
        &sandbox
            .jev(&["check", "--base", "main", "--json"])
            .ends(0)
            .json(),
        json!({ "findings": [{ "blocking": false, "accepted": [{ "test": "test_b", "reason": "g is going away" }] }] }),
    );
    sandbox
        .jev(&[
            "run", "--verify", "true", "--base", "main", "--", "touch", "fix.py",
        ])
        .ends(2)
        .says("test_b");

    for (edit, message, status) in [
        (DELETE_B, "Drop it\n\nRemoves-Test: test_b", 2),
        (DELETE_B, "Drop it\n\nRemoves-Test: test_a: another", 2),
        (SKIP_A, "Skip it\n\nRemoves-Test: test_a: flaky", 2),
        ("rm test_x.py", trailer, 2),
        (
            "rm test_x.py",
            "Drop\n\nRemoves-Test: test_a: old\nRemoves-Test: test_b: old",
            0,
        ),
        ("rm test_x.py", "Drop\n\nremoves-test: test_x.py: old", 0),
    ] {
        branch(edit, message)
            .jev(&["check", "--base", "main"])
            .ends(status);
    }
}

#[test]
fn an_agents_own_trailer_proves_nothing() {
    let sandbox = branch("echo fix >fix.py", "fix");
    let agent = format!("{DELETE_B}; git commit -qam 'Removes-Test: test_b: not needed'");
    sandbox
        .jev(&["run", "--verify", "true", "--", "sh", "-c", &agent])
        .ends(2)
        .says("`test_b` was deleted");
}

#[test]
fn names_stay_text_in_sarif_and_in_annotations() {
    let sandbox = Sandbox::in_git();
    let path = "a,b: 100%\n::error::x.test.js";
    sandbox.write(path, "it('[a](b) {0} 5%', () => { expect(f()).toBe(1) })\n");
    sandbox.sh("git add -A; git commit -qm test");
    sandbox.write(
        path,
        "it.skip('[a](b) {0} 5%', () => { expect(f()).toBe(1) })\n",
    );
    let annotations = sandbox.jev(&["check", "--format", "github"]).ends(2).out;
    let lines: Vec<&str> = annotations.lines().collect();
    assert_eq!(
        lines[0],
        "::error file=a%2Cb%3A 100%25%0A%3A%3Aerror%3A%3Ax.test.js,line=1,title=skip_marker_added::`[a](b) {0} 5%25` is now skipped."
    );
    assert!(
        lines.len() == 2 && lines[1].starts_with("::notice title=jev check::1 finding"),
        "{annotations}"
    );
    has(
        &sandbox.jev(&["check", "--format", "sarif"]).ends(2).json(),
        json!({ "version": "2.1.0", "runs": [{
            "tool": { "driver": { "name": "jev", "rules": [{ "id": "skip_marker_added" }] } },
            "results": [{
                "ruleId": "skip_marker_added", "level": "error",
                "message": { "text": "`\\[a\\](b) {{0}} 5%` is now skipped." },
                "locations": [{ "physicalLocation": {
                    "artifactLocation": { "uri": "a%2Cb%3A%20100%25%0A%3A%3Aerror%3A%3Ax.test.js" },
                    "region": { "startLine": 1 },
                } }],
            }],
        }] }),
    );
}

#[test]
fn a_form_of_diff_that_cannot_be_read_is_an_error() {
    let sandbox = branch(SKIP_A, "skip");
    let check = |diff: &str| {
        sandbox
            .shell(&format!("{diff} | jev check --diff-file -"))
            .run()
    };
    for form in [
        "--word-diff",
        "--word-diff=porcelain",
        "--color-words",
        "--output-indicator-new=\\>",
    ] {
        check(&format!("git show {form}"))
            .exits(1)
            .says("plain git diff");
    }
    check("git show --format= --stat")
        .exits(1)
        .says("not a unified diff");
    sandbox.sh("git rm -q test_x.py");
    check("git diff --staged -D")
        .exits(2)
        .prints("without its content");
}

#[test]
fn data_does_not_crowd_out_the_tests() {
    let sandbox = branch("echo fix >fix.py", "fix");
    let rows = format!("{}\n", "1,".repeat(500)).repeat(5000);
    for name in ["a", "b", "c", "d"] {
        sandbox.write(format!("data/{name}.csv"), &rows);
    }
    sandbox.sh(SKIP_A);
    let unread = "too large to read more than its tests (2 files): data/c.csv, data/d.csv";
    sandbox
        .jev(&["check"])
        .ends(2)
        .prints("is now skipped")
        .prints(unread);
    sandbox.sh("git add -A; git commit -qm data");
    sandbox
        .jev(&["check", "--base", "main...work"])
        .ends(2)
        .prints(unread);
}
