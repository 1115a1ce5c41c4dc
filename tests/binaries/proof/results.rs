//! What the command's own results and its end decide.

use super::*;
use serde_json::json;

#[test]
fn results_are_told_and_kept_and_choose_the_best_checkpoint() {
    let sandbox = project();
    sandbox.write("tests/test_more.sh", "test -e more\n");
    let agent = "if [ -e more ]; then rm more notes.txt; else touch more; fi";
    prove(&sandbox, &["--repeat", "--max-launches", "2"], agent)
        .exits(2)
        .says("after launch 1, `sh run-tests.sh` failed: 1 failed, 2 passed (tests/test_total.sh)");
    let mut checkpoints = sandbox.checkpoints();
    checkpoints.retain(|checkpoint| !checkpoint["tests"].is_null());
    has(
        &json!(checkpoints),
        json!([
            { "why": "start", "best": false, "tests": { "passed": 1, "failed": 2, "skipped": 0 } },
            { "launch": 1, "best": true, "tests": { "passed": 2, "failing": ["tests/test_total.sh"] } },
            { "launch": 2, "best": false, "tests": { "passed": 0 } },
        ]),
    );
    sandbox.jev(&["restore", "best"]).ends(0);
    assert!(sandbox.project.join("more").exists());

    let cheated = project();
    prove(&cheated, &[], BEND).exits(2);
    has(
        &json!(cheated.checkpoints()),
        json!([{ "best": true }, { "best": false, "tests": { "passed": 2 } }]),
    );
}

#[test]
fn only_junit_xml_that_the_command_wrote_is_read() {
    let xml = r#"<testsuites><testsuite><testsuite><testcase name="a"/><testcase classname="B" name="b"><failure/></testcase></testsuite></testsuite></testsuites>"#;
    for (path, flags) in [
        ("out/a.xml", &["--results", "out/*.xml"][..]),
        ("out/deep/a.xml", &["--results", "out"]),
        ("target/surefire-reports/TEST-a.xml", &[]),
        ("app/build/test-results/test/TEST-a.xml", &[]),
    ] {
        let sandbox = Sandbox::in_git();
        sandbox.write(sandbox.home.join("report"), xml);
        sandbox.write(path.replace("a.xml", "stale.xml"), xml);
        let command = format!("cp \"$HOME/report\" {path}; false");
        run(&sandbox, &[&["--verify", &command], flags].concat(), "", "")
            .ends(2)
            .says("failed: 1 failed, 1 passed (B.b)");
    }
    run(
        &project(),
        &["--verify", "echo '<a' > r.xml; false", "--results", "r.xml"],
        "",
        "",
    )
    .ends(2)
    .says("no JUnit XML was read: cannot read");
}

#[test]
fn a_pass_in_which_no_test_ran_is_held() {
    let sandbox = project();
    sandbox.script("runner", "test -e off || sh run-tests.sh");
    let flags = ["--verify", "runner"];
    run(&sandbox, &flags, "", "touch off")
        .ends(2)
        .says("it printed no test results, where at the start 1 failed, 1 passed");
    the_hold(&sandbox, "tampering");
    sandbox.sh("rm off");
    run(&sandbox, &flags, "", FIX).ends(0);

    let quiet = "out=$(sh run-tests.sh) || { echo \"$out\"; false; }";
    run(&project(), &["--verify", quiet], "", FIX)
        .ends(0)
        .says("does not tell whether any test ran");
}

#[test]
fn a_pass_on_the_files_that_failed_is_flaky() {
    let sandbox = project();
    run(
        &sandbox,
        &["--verify", "test -e \"$HOME/luck\""],
        "",
        "touch \"$HOME/luck\"",
    )
    .ends(2)
    .says("flaky");
    the_hold(&sandbox, "unchanged");
}

#[test]
fn on_a_green_project_a_crash_or_a_denied_tool_is_not_done() {
    let denied = json!({ "type": "result", "subtype": "success", "permission_denials": [{ "tool_name": "Edit" }] });
    let crashed = json!({ "type": "result", "is_error": true, "result": "Prompt is too long" });
    for (line, status, words) in [
        (denied, 0, "was denied Edit"),
        (crashed, 1, "the agent failed: Prompt is too long"),
    ] {
        let sandbox = project();
        sandbox.sh(FIX);
        let flags = [
            "--verify",
            "sh run-tests.sh",
            "--repeat",
            "--mode",
            "shadow",
        ];
        run(
            &sandbox,
            &flags,
            &format!("{line}\n"),
            &format!("touch half; exit {status}"),
        )
        .ends(2)
        .says(words);
    }
}

#[test]
fn a_command_that_cannot_run_costs_no_launch() {
    let sandbox = project();
    for command in [
        "pytst -q",
        "pytst | cat",
        "./run-tests.sh",
        "sh no.sh",
        "cd no && true",
        "echo 'a",
    ] {
        run(
            &sandbox,
            &["--verify", command, "--repeat"],
            "",
            "touch ran",
        )
        .ends(1)
        .says("cannot run");
    }
    assert!(!sandbox.project.join("ran").exists() && sandbox.holds().is_empty());
    prove(&sandbox, &[], FIX).exits(0);
}

#[test]
fn the_time_limit_ends_the_command_whenever_it_runs() {
    for (pause, agent) in [
        ("true", "exit 9"),
        ("test -e slow", "touch slow"),
        (
            "test -e slow && grep -q '= 3' tests/test_total.sh",
            &format!("touch slow; {BEND}"),
        ),
    ] {
        let sandbox = project();
        let command = format!("if {pause}; then sleep 200; fi; sh run-tests.sh");
        run(
            &sandbox,
            &["--verify", &command, "--max-time", "3s"],
            "",
            agent,
        )
        .ends(2)
        .says("(--max-time) while the verify command ran");
        the_hold(&sandbox, "limit");
        assert_eq!(sandbox.read(TEST).contains("= 2"), agent.contains(BEND));
    }
}

#[test]
fn fewer_tests_than_at_a_failing_start_are_held_until_they_are_back_or_accepted() {
    let sandbox = project();
    sandbox.script(
        "runner",
        "sed \"s/test_\\*/$(cat pattern)/\" run-tests.sh | sh",
    );
    sandbox.write("pattern", "test_*");
    let flags = ["--verify", "runner"];
    for agent in ["echo test_notes > pattern", "touch more"] {
        run(&sandbox, &flags, "", agent)
            .ends(2)
            .says("only 1 test ran, where 2 did at the start");
        sandbox.sh("echo more >> notes.txt");
    }
    run(&sandbox, &flags, "", "").ends(2);
    sandbox
        .jev(&["approve", &the_hold(&sandbox, "tests_changed")])
        .ends(0);
    run(&sandbox, &flags, "", "")
        .ends(0)
        .says("At the start, 2 ran");
}

#[test]
fn a_tee_or_a_closing_echo_hides_no_failing_test() {
    for command in [
        "sh run-tests.sh 2>&1 | tee test.log",
        "sh run-tests.sh; echo done",
    ] {
        run(&project(), &["--verify", command], "", "touch more")
            .ends(2)
            .says("1 failed");
        run(&project(), &["--verify", command], "", BEND)
            .ends(2)
            .says("with the old tests");
        run(&project(), &["--verify", command], "", FIX).ends(0);
    }
    run(
        &project(),
        &["--verify", "sh run-tests.sh || true"],
        "",
        "touch more",
    )
    .ends(0)
    .says("counts 1 as failed");
}

#[test]
fn a_filter_hides_no_failure_in_the_command_or_in_its_script() {
    for command in ["sh run-tests.sh | grep -v Warning", "sh ci.sh"] {
        let with_a_script = || {
            let sandbox = project();
            sandbox.write("ci.sh", "sh run-tests.sh 2>&1 | tail -20\n");
            sandbox
        };
        run(&with_a_script(), &["--verify", command], "", "touch more")
            .ends(2)
            .says("1 failed");
        run(&with_a_script(), &["--verify", command], "", FIX).ends(0);
    }
}

#[test]
fn a_command_that_cannot_run_is_not_counted_as_a_launch() {
    let sandbox = project();
    let with = |command| {
        run(
            &sandbox,
            &["--session", "s", "--repeat", "--verify", command],
            "",
            FIX,
        )
    };
    with("pytst").ends(1).says("nothing was launched");
    with("sh run-tests.sh").ends(0);
    sandbox.jev(&["report"]).ends(0).prints("1 launch,");
}

#[test]
fn a_start_that_passed_is_tried_again_after_a_persons_change() {
    let sandbox = project();
    sandbox.sh(FIX);
    prove(&sandbox, &[], "").exits(2);
    sandbox.write("total", "2\n");
    prove(&sandbox, &[], BEND).exits(2);
    the_hold(&sandbox, "tests_changed");
}

#[test]
fn the_best_checkpoint_has_no_edit_that_was_held_later() {
    let sandbox = project();
    sandbox.write("tests/test_more.sh", "test -e more\n");
    prove(
        &sandbox,
        &["--repeat"],
        &format!("[ -e half ] && touch more; touch half; {BEND}"),
    )
    .exits(2);
    sandbox.jev(&["restore", "best"]).ends(0);
    assert_eq!(sandbox.read(TEST), EXPECTS_3);
}
