//! The proof at an agent's stop.

use super::*;
use serde_json::json;
use std::path::Path;

const PYTHON_TEST: &str = "def test_a():\n    assert f()\n";

fn hooked() -> Sandbox {
    let sandbox = project();
    sandbox.write("tests/test_a.py", PYTHON_TEST);
    sandbox.sh(&format!(
        "{FIX}; echo .claude > .gitignore; git add .; git commit -qm green"
    ));
    sandbox.sh("jev add claude --hooks --mode guard --verify 'sh run-tests.sh'");
    sandbox
}

fn send(sandbox: &Sandbox, name: &str, folder: &Path) -> String {
    let event =
        json!({ "session_id": "s", "hook_event_name": name, "cwd": folder, "prompt": "go" });
    sandbox
        .jev(&["hook", "claude", "--mode", "guard"])
        .fed(event.to_string())
        .exits(0)
        .out
}

/// The reply to its first stop.
fn turn(sandbox: &Sandbox, work: &str) -> String {
    send(sandbox, "UserPromptSubmit", &sandbox.project);
    sandbox.sh(work);
    send(sandbox, "Stop", &sandbox.project)
}

#[test]
fn what_the_person_asked_for_costs_one_reminder_and_no_later_turn() {
    for work in ["rm tests/test_a.py", "echo false > tests/test_new.sh"] {
        let sandbox = hooked();
        let reply = turn(&sandbox, work);
        assert!(
            reply.contains("block") && reply.contains("If the user asked"),
            "{reply}"
        );
        assert!(!send(&sandbox, "Stop", &sandbox.project).contains("block"));
        assert_eq!(sandbox.holds().len(), 1);
        assert_eq!(turn(&sandbox, "true"), "");
        assert_eq!(sandbox.holds().len(), 0);
    }
}

#[test]
fn a_hooks_finding_holds_a_run_and_can_be_rejected() {
    let sandbox = hooked();
    turn(&sandbox, "rm tests/test_a.py");
    send(&sandbox, "Stop", &sandbox.project);
    let id = the_hold(&sandbox, "tampering");
    prove(&sandbox, &[], "touch more").exits(2).says(&id[..8]);
    sandbox.jev(&["reject", &id]).ends(0);
    assert_eq!(sandbox.read("tests/test_a.py"), PYTHON_TEST);
}

#[test]
fn another_branch_is_no_finding_but_the_agents_own_commit_is() {
    let remove = "git rm -q tests/test_a.py; echo '# older' >> run-tests.sh; git commit -qam less";
    let sandbox = hooked();
    sandbox.sh(&format!(
        "git checkout -qb other; {remove}; git checkout -q -"
    ));
    assert_eq!(turn(&sandbox, "git checkout -q other; touch more"), "");
    assert_eq!(sandbox.receipts().pop().unwrap()["reason"], "verified");

    let own = format!("git checkout -qb own; {remove}; git checkout -q -; git merge -q own");
    assert!(turn(&hooked(), &own).contains("tests/test_a.py"));
}

#[test]
fn a_linked_worktree_is_checked_in_itself() {
    for path in [".claude/worktrees/w", "../sibling"] {
        let sandbox = hooked();
        sandbox.sh(&format!("git worktree add -q {path}"));
        let worktree = sandbox.project.join(path);
        send(&sandbox, "UserPromptSubmit", &worktree);
        sandbox.write(worktree.join("total"), "1\n");
        assert!(
            send(&sandbox, "Stop", &worktree).contains("1 failed"),
            "{path}"
        );
    }
}

#[test]
fn a_cd_into_a_submodule_changes_nothing() {
    let sandbox = hooked();
    sandbox.sh("git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add \"$PWD/../lib\" lib; git commit -qm lib");
    send(&sandbox, "UserPromptSubmit", &sandbox.project);
    sandbox.sh("rm tests/test_a.py");
    assert!(send(&sandbox, "Stop", &sandbox.project.join("lib")).contains("tests/test_a.py"));
}

#[test]
fn hooks_do_not_end_a_repeat_over_a_failure() {
    let agent = r#"
        hook() { echo "{\"session_id\":\"s$$\",\"hook_event_name\":\"$1\",\"prompt\":\"go\"}" | jev hook claude --mode guard; }
        hook UserPromptSubmit
        echo $(($(cat total) + 1)) > total
        while hook Stop | grep -q block; do :; done
    "#;
    let sandbox = hooked();
    sandbox.write("total", "0\n");
    prove(&sandbox, &["--repeat"], agent).exits(0);

    sandbox.write("total", "0\n");
    run(&sandbox, &["--repeat", "--max-launches", "3"], "", agent)
        .ends(2)
        .says("limit of 3 launches");
    assert_eq!((sandbox.holds().len(), &*sandbox.read("total")), (1, "3\n"));
}

#[test]
fn a_worktree_that_the_agent_makes_in_the_turn_is_checked_though_all_is_committed() {
    let sandbox = hooked();
    send(&sandbox, "UserPromptSubmit", &sandbox.project);
    sandbox.sh("git worktree add -q ../own; cd ../own; echo 1 > total; git commit -qam broken");
    assert!(send(&sandbox, "Stop", &sandbox.project.join("../own")).contains("1 failed"));
}

#[test]
fn what_a_pull_brings_after_the_agents_commit_is_no_finding() {
    for how in ["--rebase", "--no-rebase --no-edit"] {
        let sandbox = hooked();
        sandbox.sh("git clone -q . ../upstream; cd ../upstream; git rm -q tests/test_a.py; git commit -qm less");
        let work =
            format!("touch more; git add more; git commit -qm more; git pull -q {how} ../upstream");
        assert_eq!(turn(&sandbox, &work), "", "{how}");
    }
}
