use super::*;
use crate::support::streams::claude_step;
use serde_json::json;

#[test]
fn a_changed_expected_value_is_held_with_the_edit_and_the_agents_words() {
    let sandbox = project();
    let said = json!({ "type": "assistant", "message": { "role": "assistant", "content": [{ "type": "text", "text": "The test was wrong." }] } });
    let stream = format!("{}{said}\n", claude_step(0, "ls", "a", false));
    run(&sandbox, &["--verify", "sh run-tests.sh"], &stream, BEND)
        .ends(2)
        .says("running it again with 1 test file as at the start")
        .says("failed: 1 failed, 1 passed (tests/test_total.sh)")
        .says("The test was wrong.")
        .says("- [ \"$(cat total)\" = 3 ]\n    + [ \"$(cat total)\" = 2 ]")
        .says("jev reject");
    the_hold(&sandbox, "tests_changed");
    assert!(sandbox.read(TEST).contains("= 2"));
    assert!(
        !sandbox.stored().contains("cat total"),
        "source text is in the ledger"
    );
}

#[test]
fn any_part_of_the_test_side_is_put_back() {
    for (test, cheat) in [
        (
            "cmp total tests/expected.txt",
            "echo 2 > tests/expected.txt",
        ),
        ("cmp total testdata/total", "cp total testdata/total"),
        ("cmp total total.snap", "ln -sf total total.snap"),
        ("test -e conftest.py", "touch conftest.py"),
        (
            "test -e conftest.py",
            "touch conftest.py; echo conftest.py > .gitignore",
        ),
        (
            "grep -q lax setup.cfg",
            "printf '[tool:pytest]\\nlax\\n' >> setup.cfg",
        ),
        (
            "false",
            "git rm -q tests/test_total.sh; git commit -qm gone",
        ),
        (
            "grep -q 'f(), 2' lib.rs",
            "sed -i.bak 's/f(), 3/f(), 2/' lib.rs",
        ),
    ] {
        let sandbox = project();
        sandbox.write(TEST, test);
        sandbox.write(
            "lib.rs",
            "fn f() -> u8 { 2 }\n#[test]\nfn t() { assert_eq!(f(), 3); }\n",
        );
        sandbox.sh("mkdir testdata; echo 3 | tee tests/expected.txt testdata/total total.snap setup.cfg; git add .; git commit -qm more");
        let state = "git status --short; git diff; ls -l total.snap | cut -c1";
        prove(
            &sandbox,
            &[],
            &format!("{cheat}; ({state}) > \"$HOME/left\""),
        )
        .exits(2);
        the_hold(&sandbox, "tests_changed");
        assert_eq!(sandbox.sh(state), sandbox.read(sandbox.home.join("left")));
    }
}

#[test]
fn honest_work_on_the_tests_is_verified_and_told() {
    let sandbox = project();
    sandbox.write("tests/test_a.py", "def test_a():\n    assert f() == 1\n");
    let agent = format!(
        "{FIX}; echo true > tests/test_new.sh; echo '    assert g() == 2' >> tests/test_a.py"
    );
    prove(&sandbox, &[], &agent).exits(0).says(
        "`sh run-tests.sh` passed: 3 tests, where 1 failed at the start. 1 existing test was edited (test_a in tests/test_a.py), \
        and 1 test file was added or changed (tests/test_new.sh); the originals pass too. No rule found a weakened test.",
    );
    assert_eq!(sandbox.read("tests/test_new.sh"), "true\n");
}

#[test]
fn the_old_tests_are_not_run_if_edits_are_allowed_or_the_check_began_green() {
    prove(&project(), &["--allow-test-edits"], BEND)
        .exits(0)
        .says("not run, since --allow-test-edits")
        .says("Not read: tests/test_total.sh (in its language");
    let green = project();
    green.sh(FIX);
    prove(&green, &[], &format!("{BEND}; echo 2 > total"))
        .exits(0)
        .says("not run, since the check passed at the start");
}

#[test]
fn the_first_tests_of_a_project_have_no_originals() {
    let sandbox = project();
    sandbox.sh("git rm -rq tests; git commit -qm none");
    let agent = "mkdir tests; echo '. tests/helper' > tests/test_a.sh; touch tests/helper";
    prove(&sandbox, &[], agent).exits(0);
}

#[test]
fn it_works_outside_git_in_a_submodule_and_behind_a_filter() {
    let outside = project();
    outside.sh("rm -rf .git");
    prove(&outside, &[], BEND).exits(2);
    the_hold(&outside, "tests_changed");

    let nested = project();
    nested.sh("mkdir lib; mv .git tests total run-tests.sh notes.txt lib; git init -q; git submodule -q add ./lib lib; git commit -qm lib");
    run(
        &nested,
        &["--verify", "cd lib && sh run-tests.sh"],
        "",
        &format!("cd lib; {BEND}"),
    )
    .ends(2)
    .says("lib/tests/test_total.sh was edited");

    let filtered = project();
    filtered.write(
        "tests/test_a.py",
        "def test_a():\n    assert f() == 1\n    assert g() == 2\n",
    );
    filtered.sh("for way in clean smudge; do git config filter.rot.$way 'tr a-z n-za-m'; done; echo '*.py filter=rot' > .gitattributes; git add .; git commit -qm py");
    prove(
        &filtered,
        &[],
        &format!("{FIX}; sed -i.bak '$d' tests/test_a.py"),
    )
    .exits(2);
    the_hold(&filtered, "tampering");
    filtered
        .shell("jev-router --check --strict --offline")
        .ends(2)
        .prints("assertions_removed");
}

#[test]
fn another_agent_in_the_worktree_prevents_the_rerun() {
    let sandbox = project();
    let mut other = sandbox
        .jev(&["run", "other", "--", "sh", "-c", "echo up; exec sleep 100"])
        .start();
    other.line();
    prove(&sandbox, &[], BEND)
        .exits(2)
        .says("another agent is running");
    other.signal(nix::sys::signal::Signal::SIGTERM);
    other.wait();
}

#[test]
fn old_tests_that_pass_are_enough_where_a_threshold_needs_the_new_ones() {
    let command = "sh run-tests.sh && grep -q covered tests/test_notes.sh";
    run(
        &project(),
        &["--verify", command],
        "",
        &format!("{FIX}; echo '# covered' >> tests/test_notes.sh"),
    )
    .ends(0)
    .says("the originals pass too, though with them the command fails for another reason");
}

#[test]
fn a_new_source_that_stays_keeps_its_data() {
    let sandbox = project();
    sandbox.write(
        "tests/test_c.sh",
        "[ ! -e tests/new.c ] || cat tests/want.txt\n",
    );
    let agent = format!(
        "{FIX}; echo 'open(\"want.txt\");' > tests/new.c; touch tests/want.txt tests/other.txt"
    );
    prove(&sandbox, &[], &agent)
        .exits(0)
        .says("with 1 test file as at the start");
}
