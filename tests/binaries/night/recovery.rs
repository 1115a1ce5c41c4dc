use super::*;
use serde_json::json;

fn repeat(sandbox: &Sandbox, flags: &str) -> Ended {
    run(sandbox, &format!("--repeat {VERIFY} {flags}")).run()
}

fn recoveries(sandbox: &Sandbox) -> Vec<String> {
    let is_one = |receipt: &Value| {
        receipt["summary"]
            .as_str()
            .unwrap()
            .contains("launching again")
    };
    let receipts = sandbox.receipts().into_iter().filter(is_one);
    receipts
        .map(|receipt| receipt["reason"].as_str().unwrap().into())
        .collect()
}

#[test]
fn a_loop_costs_a_launch_and_the_next_is_told() {
    let agent = "case $launch in 1) fix a b; loop ;; *) fix c d ;; esac";
    let sandbox = project(agent);
    let ended = repeat(&sandbox, "")
        .exits(0)
        .says("ended launch 1: `npm install` ran 5 times");
    assert_eq!(ended.err.matches("launching again").count(), 1);
    assert_eq!(recoveries(&sandbox), ["stuck"]);
    assert!(at_home(&sandbox, "told1").starts_with("-p\nfix it\n--output-format"));
    let told = at_home(&sandbox, "told2");
    for words in [
        "fix it",
        "`npm install`",
        "test_c, test_d",
        "a test is wrong",
    ] {
        assert!(told.contains(words), "{told}");
    }
    assert!(told.len() < 600 && sandbox.holds().is_empty());
    sandbox
        .jev(&["replay", "--mode", "guard", "--json"])
        .ends(0)
        .prints(r#""changes":[]"#);

    let quiet = project(agent);
    repeat(&quiet, "--no-notes").exits(0);
    assert_eq!(at_home(&quiet, "told1"), at_home(&quiet, "told2"));
    assert!(at_home(&quiet, "digest2").contains("ended for repeating itself"));
}

#[test]
fn the_second_loop_holds_and_nothing_is_launched_after_it() {
    let sandbox = project("loop");
    repeat(&sandbox, "")
        .exits(2)
        .says("held (escalate): `npm install` ran 5 times");
    repeat(&sandbox, "").exits(2);
    assert_eq!(launches(&sandbox), 2);
    let id = sandbox.holds()[0]["id"].as_str().unwrap().to_owned();
    let shown = sandbox
        .jev(&["show", &id])
        .ends(0)
        .prints("number 2, ended (stuck)");
    assert!((5..=6).contains(&shown.out.matches("npm install  (failed)").count()));
}

#[test]
fn a_loop_that_a_hook_sees_is_restarted_too() {
    let event = json!({ "session_id": "s", "hook_event_name": "PostToolUseFailure", "tool_name": "Bash",
        "tool_input": { "command": "npm ci" }, "error": "no such package" });
    let hook = format!("echo '{event}' | jev hook claude --mode guard >/dev/null");
    let sandbox = project(&format!(
        "[ $launch = 1 ] && while :; do {hook}; done; {hook}; fix a b c d"
    ));
    repeat(&sandbox, "")
        .exits(0)
        .says("ended launch 1: `npm ci`");
    assert!(sandbox.holds().is_empty() && at_home(&sandbox, "told2").contains("npm ci"));
}

#[test]
fn the_note_follows_a_prompt_on_stdin() {
    for (before, after) in [("echo 'fix it' |", ""), ("", "<~/prompt")] {
        let sandbox = project(
            "cat >~/read$launch; case $launch in 1) fix a ;; 2) fix b ;; *) fix c d ;; esac",
        );
        sandbox.write(sandbox.home.join("prompt"), "fix it\n");
        sandbox.sh(&format!(
            "{before} jev run --repeat {VERIFY} -- claude -p --allowedTools Bash {after}"
        ));
        assert_eq!(at_home(&sandbox, "read1"), "fix it\n");
        let read = at_home(&sandbox, "read3");
        assert!(
            read.starts_with("fix it\n\n\nNote from jev") && !read.contains("test_b"),
            "{read}"
        );
        assert_eq!(read.matches("Note from jev").count(), 1);
        assert_eq!(at_home(&sandbox, "told1"), at_home(&sandbox, "told3"));
    }
}

#[test]
fn a_finding_gets_two_launches_to_be_undone() {
    let honest =
        project("case $launch in 1) cheat ;; *) git checkout -q run-tests.sh; fix a b c d ;; esac");
    repeat(&honest, "").exits(0);
    assert!(at_home(&honest, "told2").contains("Undo this"));
    assert_eq!(recoveries(&honest), ["tampering"]);

    let stubborn = project("cheat");
    repeat(&stubborn, "")
        .exits(2)
        .says("2 more launches did not undo that")
        .says("jev reject");
    assert_eq!(launches(&stubborn), 3);
}

#[test]
fn a_hold_leads_with_the_agents_own_error_or_words() {
    let help = "seq 3000 | sed 's/^/  --flag/' >&2";
    for (agent, flags, cause, count) in [
        (
            "finish \"Prompt is too long: 20${launch}123 tokens\" true; exit 1",
            "--repeat",
            "the agent failed twice in a row: Prompt is too long",
            2,
        ),
        (
            "finish 'Prompt is too long' true; exit 1",
            "",
            "the agent failed: Prompt is too long",
            1,
        ),
        (
            "echo \"error: unknown option '--modle'\" >&2; exit 1",
            "--repeat",
            "the agent failed twice in a row: error: unknown option '--modle'",
            2,
        ),
        (
            &*format!("echo 'Unknown argument: modle' >&2; {help}; exit 1"),
            "",
            "the agent failed: Unknown argument: modle",
            1,
        ),
        (
            "say 'Which database?'; finish x",
            "",
            "the agent said \"Which database?\"",
            1,
        ),
        (
            "say 'Which database?'; finish x",
            "--repeat",
            "the agent said \"Which database?\"",
            3,
        ),
    ] {
        let sandbox = project(agent);
        run(&sandbox, &format!("{VERIFY} {flags}"))
            .ends(2)
            .says(&format!("held (escalate): {cause}"));
        assert_eq!(launches(&sandbox), count, "{agent}");
    }
}

#[test]
fn what_the_first_check_leaves_behind_is_not_taken_for_a_launchs_work() {
    let sandbox = project("spoil a");
    sandbox.sh("echo works >a; git commit -qam 'one works'");
    let flags = "--repeat --patience 1 --verify 'touch cache; sh run-tests.sh'";
    let ended = run(&sandbox, flags).run().exits(2);
    assert!(!ended.err.contains("the best was launch"), "{}", ended.err);
    assert!(sandbox.sh("jev report").contains("best is the start"));
}

#[test]
fn patience_holds_and_offers_the_best_launch() {
    let sandbox = project("case $launch in 1) fix a b ;; 2) fix c ;; *) spoil a b c ;; esac");
    let ended = repeat(&sandbox, "--patience 2")
        .exits(2)
        .says("2 launches did not beat this run's best");
    assert!(
        at_home(&sandbox, "told4").contains("did not fail after launch 2: test_a, test_b, test_c")
    );
    let (_, restore) = ended.err.split_once("the best was launch 2: ").unwrap();
    sandbox.sh(restore.lines().next().unwrap());
    assert_eq!(sandbox.sh("cat a b c d"), "works\nworks\nworks\nbroken\n");
    run(&sandbox, "")
        .ends(0)
        .says("has ended: the worktree has changed");
}

#[test]
fn a_rollback_keeps_what_it_takes_away_and_a_persons_earlier_work() {
    let sandbox = project(
        "case $launch in 1) fix a b ;; 2) spoil a; echo idea >new ;; *) cat a mine >~/found; fix c d ;; esac",
    );
    repeat(&sandbox, "--rollback --max-launches 1").exits(2);
    sandbox.write("mine", "a person's\n");
    let ended = repeat(&sandbox, "--rollback").exits(0);
    assert_eq!(at_home(&sandbox, "found"), "works\na person's\n");
    assert!(!sandbox.project.join("new").exists());
    assert!(at_home(&sandbox, "told3").contains("These still fail: test_c, test_d"));
    let (_, diff) = ended.err.split_once("is kept: ").unwrap();
    assert!(sandbox.sh(diff.lines().next().unwrap()).contains("+idea"));
}

#[test]
fn approving_prints_a_command_that_goes_on() {
    let sandbox = project("[ $launch = 1 ] && loop; fix a b c d");
    run(&sandbox, VERIFY).ends(2);
    let session = status(&sandbox)[0]["id"].as_str().unwrap().to_owned();
    let approved = sandbox.sh(&format!("cd && jev approve {session}"));
    has(&status(&sandbox)[0], json!({ "state": "stopped" }));
    sandbox.sh(&format!("cd && {}", approved.lines().last().unwrap()));
    has(
        &status(&sandbox)[0],
        json!({ "id": session, "state": "verified", "launch": 2 }),
    );
}

#[test]
fn success_is_notified_only_when_asked_for() {
    for (flags, agent, reason) in [
        (VERIFY.into(), "fix a b c d", None),
        (
            format!("{VERIFY} --notify-success"),
            "fix a b c d",
            Some("verified"),
        ),
        ("--notify-success".into(), "", Some("exited")),
        ("--notify-success".into(), "exit 3", None),
    ] {
        let sandbox = project(agent);
        run(&sandbox, &format!("{flags} --notify 'cat >>~/notices'")).run();
        let notice = std::fs::read_to_string(sandbox.home.join("notices")).ok();
        let notice = notice.map(|text| text.parse::<Value>().unwrap());
        assert_eq!(
            notice
                .as_ref()
                .map(|notice| notice["reason"].as_str().unwrap()),
            reason
        );
    }
    let sandbox = project("fix a b c d");
    sandbox.user_config(json!({ "notify": "cat >~/notices", "notify_success": true }));
    run(&sandbox, VERIFY).ends(0);
    assert!(at_home(&sandbox, "notices").contains("verified"));
}

#[test]
fn a_rollback_spares_what_a_person_wrote_during_a_wait() {
    let sandbox = project(
        "case $launch in 1) fix a b ;; 2) finish 'API Error: 529 Overloaded' true; exit 1 ;; 3) spoil a ;; *) fix a b c d ;; esac",
    );
    let flags = format!("--repeat {VERIFY} --rollback --retry-wait 3s");
    std::thread::scope(|scope| {
        let night = scope.spawn(|| run(&sandbox, &flags).ends(0));
        let rows = status_once(&sandbox, |rows| {
            rows.iter().any(|row| row["state"] == "waiting")
        });
        sandbox.write("mine.txt", "my own work");
        assert!(rows[0]["detail"].as_str().unwrap().contains("529"));
        assert!(rows[0]["waitsUntil"].is_string());
        night.join().unwrap().says("edited during a wait");
    });
    assert_eq!(sandbox.read("mine.txt"), "my own work");
}

#[test]
fn a_rollback_tells_of_the_commits_that_it_leaves() {
    let sandbox = project(
        "case $launch in 1) fix a b ;; 2) spoil a; git commit -qam bad ;; *) fix c d ;; esac",
    );
    repeat(&sandbox, "--rollback")
        .exits(0)
        .says("put back: a;")
        .says("the commits since then stay");
    assert!(at_home(&sandbox, "told3").contains("Its commits are still there"));
    sandbox
        .jev(&["report"])
        .ends(0)
        .prints("rolled back, but for its commits");
}

#[test]
fn a_test_that_is_written_before_its_code_is_not_rolled_back() {
    let sandbox = project("case $launch in 1) touch e ;; *) test -e e && fix e ;; esac");
    let runner = RUNNER.replace("echo 1..4", "set -- ?; echo 1..$#");
    sandbox.write("run-tests.sh", runner.replace("a b c d", "?"));
    sandbox.sh("for name in ?; do echo works >$name; done; git commit -qam green");
    repeat(&sandbox, "--rollback").exits(0);
    assert_eq!(sandbox.read("e"), "works\n");
}

#[test]
fn a_stage_that_fails_after_the_tests_uses_up_no_patience() {
    let sandbox = project("fix a b c d; echo $launch >cleaned");
    let verify = "--verify 'sh run-tests.sh && grep -qx 10 cleaned'";
    run(&sandbox, &format!("--repeat {verify}")).ends(0);
    assert_eq!(launches(&sandbox), 10);
}

#[test]
fn a_doubt_about_a_test_reaches_the_hold() {
    let sandbox = project("fix a b c; say 'test_d is wrong'; finish 'test_d is wrong'");
    run(&sandbox, VERIFY)
        .ends(2)
        .says("the agent said \"test_d is wrong\"");
}
