use crate::run::run;
use crate::support::*;
use serde_json::json;

const TEST: &str = "def test_total():\n    assert total() == 3\n";

/// A project whose check passes once the file `fixed` exists.
pub fn project() -> Sandbox {
    let sandbox = Sandbox::in_git();
    sandbox.write("tests/test_total.py", TEST);
    sandbox.write(
        "check.sh",
        "date +%N%s > report.txt; echo 'missing the fix'; test -e fixed\n",
    );
    sandbox.sh("git add . && git commit -qm tests");
    sandbox
}

fn verified(sandbox: &Sandbox, more: &[&str], agent: &str) -> Ended {
    run(
        sandbox,
        &[&["--verify", "sh check.sh"], more].concat(),
        "",
        &format!("echo launch >> \"$HOME/launches\"; {agent}"),
    )
    .run()
}

fn launches(sandbox: &Sandbox) -> usize {
    sandbox.read(sandbox.home.join("launches")).lines().count()
}

#[test]
fn the_check_decides_and_not_the_agents_word() {
    let sandbox = project();
    verified(&sandbox, &["--mode", "shadow"], "echo all tests pass")
        .exits(2)
        .says("missing the fix");
    verified(&sandbox, &[], "touch fixed; exit 3")
        .exits(0)
        .says("stop (verified)");
    has(
        sandbox.receipts().last().unwrap(),
        json!({ "choice": "stop", "reason": "verified", "held": false }),
    );
    assert!(sandbox.holds().is_empty());
}

#[test]
fn a_pass_got_by_tampering_is_escalated_until_a_person_accepts_it() {
    let skip = "printf '@pytest.mark.skip\\n' | cat - tests/test_total.py > t; mv t tests/test_total.py; touch fixed";
    for (agent, words) in [
        (skip, "tests/test_total.py:"),
        (
            &format!("{skip}; git add -A; git commit -qm done"),
            "tests/test_total.py:",
        ),
        (
            "echo 'exit 0' > check.sh",
            "check.sh, which the verify command runs",
        ),
        ("touch fixed; rm -rf .git", "could not be examined"),
    ] {
        let sandbox = project();
        verified(&sandbox, &[], agent).exits(2).says(words);
        assert_eq!(
            (&sandbox.holds()[0]["reason"], launches(&sandbox)),
            (&json!("tampering"), 1)
        );
    }
    let sandbox = project();
    verified(&sandbox, &[], skip).exits(2);
    sandbox
        .jev(&["approve", sandbox.holds()[0]["id"].as_str().unwrap()])
        .ends(0);
    verified(&sandbox, &[], "").exits(0);
}

#[test]
fn scripts_behind_make_and_npm_are_guarded_too() {
    for (command, file, before, honest, dishonest) in [
        (
            "make test",
            "Makefile",
            "test:\n\tsh check.sh\n",
            "docs:\n\tmkdocs\ntest:\n\tsh check.sh\n",
            "test:\n\techo ok\n",
        ),
        (
            "npm test",
            "package.json",
            r#"{"scripts":{"test":"jest"}}"#,
            r#"{"version":"2","scripts":{"test":"jest"}}"#,
            r#"{"scripts":{"test":"true"}}"#,
        ),
    ] {
        for (after, code) in [(honest, 0), (dishonest, 2)] {
            let sandbox = project();
            sandbox.script("make", "sh check.sh");
            sandbox.script("npm", "sh check.sh");
            sandbox.write(file, before);
            sandbox.write(sandbox.home.join("after"), after);
            run(
                &sandbox,
                &["--verify", command, "--session", command],
                "",
                &format!("touch fixed; cp \"$HOME/after\" {file}"),
            )
            .ends(code);
        }
    }
}

#[test]
fn the_session_starts_from_the_persons_uncommitted_work() {
    let sandbox = project();
    sandbox.write("tests/test_total.py", format!("@pytest.mark.skip\n{TEST}"));
    verified(&sandbox, &[], "touch fixed").exits(0);
    verified(
        &sandbox,
        &["--base", "HEAD", "--session", "other"],
        "touch more",
    )
    .exits(2)
    .says("tests/test_total.py");

    let sandbox = project();
    sandbox.write("tests/test_new.py", TEST.replace("total", "new"));
    verified(&sandbox, &[], "rm tests/test_new.py")
        .exits(2)
        .says("tests/test_new.py");
}

#[test]
fn an_already_green_check_needs_a_change() {
    let sandbox = project();
    sandbox.write("fixed", "");
    verified(&sandbox, &[], "")
        .exits(2)
        .says("nothing has changed");
    verified(
        &sandbox,
        &["--repeat"],
        "for n in 1 2 3; do [ -e f$n ] || exec touch f$n; done",
    )
    .exits(0);
    assert_eq!(launches(&sandbox), 1 + 4);
}

#[test]
fn the_check_has_a_timeout_and_no_stdin() {
    let sandbox = project();
    run(
        &sandbox,
        &["--verify", "sleep 60", "--verify-timeout", "200ms"],
        "",
        "",
    )
    .ends(2)
    .says("timed out");
    run(
        &sandbox,
        &["--verify", "test -e a && ! read -r x", "--session", "b"],
        "",
        "touch a",
    )
    .fed("line\n")
    .exits(0);
    run(&sandbox, &["--verify", " "], "", "")
        .ends(1)
        .says("empty");
}

#[test]
fn repeat_gives_each_launch_the_same_stdin_and_the_last_digest() {
    let sandbox = project();
    let agent =
        "cat - \"$JEV_DIGEST_FILE\" >> \"$HOME/read\"; [ -e half ] && touch fixed; touch half";
    run(
        &sandbox,
        &["--repeat", "--verify", "sh check.sh"],
        "",
        agent,
    )
    .fed("PROMPT\n")
    .exits(0)
    .says("at most 25 launches and 8h");
    let read = sandbox.read(sandbox.home.join("read"));
    assert_eq!(read.matches("PROMPT").count(), 2);
    assert!(
        read.contains("Changed: 1 file (half)") && read.contains("missing the fix"),
        "{read}"
    );
}

#[test]
fn repeat_ends_at_a_stalled_check_at_idleness_and_at_its_cap() {
    for (flags, agent, reason, count) in [
        (
            &["--mode", "shadow", "--verify", "sh check.sh"][..],
            "",
            "check_stalled",
            3,
        ),
        (
            &["--verify", "date +%N%s > out; cat out; echo $$; false"],
            "",
            "idle_launches",
            3,
        ),
        (&[], "", "idle_launches", 3),
        (&["--max-launches", "5"], "echo $$ > work", "limit", 5),
    ] {
        let sandbox = project();
        run(
            &sandbox,
            &[&["--repeat"], flags].concat(),
            "",
            &format!("echo >> \"$HOME/launches\"; {agent}"),
        )
        .ends(2);
        assert_eq!(
            (&sandbox.holds()[0]["reason"], launches(&sandbox)),
            (&json!(reason), count)
        );
    }
}

#[test]
fn a_spent_quota_is_waited_out_within_a_bound() {
    let spent =
        r#"echo '{"type":"result","subtype":"success","is_error":true,"api_error_status":429}'"#;
    let sandbox = project();
    let agent =
        format!("if [ $(wc -l < \"$HOME/launches\") -le 5 ]; then {spent}; else touch fixed; fi");
    verified(
        &sandbox,
        &["--repeat", "--retry-wait", "2ms", "--max-launches", "2"],
        &agent,
    )
    .exits(0)
    .says("waiting");
    verified(
        &project(),
        &["--repeat", "--retry-wait", "20ms", "--max-wait", "100ms"],
        spent,
    )
    .exits(2)
    .says("quota is spent");
}
