//! When checkpoints are taken, what they cost in disk, and `jev diff`.

use crate::support::*;
use serde_json::{Value, json};

fn whys(sandbox: &Sandbox) -> Vec<Value> {
    sandbox
        .checkpoints()
        .iter()
        .map(|checkpoint| checkpoint["why"].clone())
        .collect()
}

fn hook(sandbox: &Sandbox, mode: &str, name: &str, command: &str) -> Ended {
    let event = json!({ "session_id": "s", "hook_event_name": name, "prompt": "go", "tool_name": "Bash", "tool_input": { "command": command } });
    sandbox
        .jev(&["hook", "claude", "--mode", mode])
        .fed(event.to_string())
        .exits(0)
}

fn store_kilobytes(sandbox: &Sandbox) -> u64 {
    sandbox
        .sh("du -sk ~/.local/state/jev/checkpoints | cut -f1")
        .trim()
        .parse()
        .unwrap()
}

#[test]
fn a_run_saves_around_each_launch_and_after_an_edit() {
    let sandbox = Sandbox::in_git();
    sandbox.script(
        "agent",
        r#"echo halfway > work.txt
        echo '{"tool":"Write","input":{"path":"work.txt"},"output":"ok"}'
        until jev checkpoints | grep -q step; do sleep 0.05; done
        rm work.txt; exit 7"#,
    );
    sandbox.shell("jev run job --mode shadow -- agent").ends(7);
    let checkpoints = sandbox.checkpoints();
    has(
        &json!(checkpoints),
        json!([{ "why": "start", "launch": null, "tests": null, "best": false }, { "why": "step", "launch": 1 }, { "why": "launch", "launch": 1 }]),
    );
    sandbox
        .jev(&["restore", checkpoints[1]["id"].as_str().unwrap()])
        .ends(0);
    assert_eq!(sandbox.read("work.txt"), "halfway\n");
}

#[test]
fn the_wrap_and_hooks_save_only_outside_shadow() {
    let sandbox = Sandbox::in_git();
    sandbox.sh("cursor-agent-jev job -- -p");
    hook(&sandbox, "shadow", "UserPromptSubmit", "");
    hook(&sandbox, "shadow", "PreToolUse", "rm notes.txt");
    assert!(!sandbox.state("checkpoints").exists());

    sandbox.sh("for n in 1 1 2; do echo $n > a.py; cursor-agent-jev job --mode guard -- -p; done");
    assert_eq!(whys(&sandbox), ["start", "launch"]);
    for (name, command) in [
        ("UserPromptSubmit", ""),
        ("PreToolUse", "ls"),
        ("PreToolUse", "git stash"),
        ("UserPromptSubmit", ""),
    ] {
        sandbox.sh("echo more >> a.py");
        hook(&sandbox, "guard", name, command);
    }
    assert_eq!(whys(&sandbox), ["start", "discard", "prompt"]);
    let count = |flags: &[&str]| {
        sandbox
            .jev(&["checkpoints", "--json"])
            .args(flags)
            .ends(0)
            .json()
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!([count(&["--all"]), count(&["--session", "job"])], [5, 2]);
}

#[test]
fn discarded_work_is_named_with_a_command_that_gets_it_back() {
    let sandbox = Sandbox::in_git();
    sandbox.sh("mkdir app; echo mine >> notes.txt; echo draft > \"app/it's new\"; echo moves > a; echo grows > b");
    sandbox.script(
        "agent",
        "cd ..; git checkout -q .; rm app/it*; mv a c; echo more >> b; echo fix > fix.py",
    );
    let said = sandbox
        .shell("cd app; jev run job -- agent")
        .ends(0)
        .says("gone from the worktree: app/it's new, notes.txt\n");
    let (_, command) = said.err.split_once("get them back: ").unwrap();
    sandbox.sh(&format!("cd app; {command}"));
    assert_eq!(
        sandbox.sh("cat notes.txt app/* fix.py"),
        "start\nmine\ndraft\nfix\n"
    );
    let committed = sandbox
        .shell("jev run other -- sh -c 'git add -A; git commit -qm all'")
        .ends(0);
    assert!(!committed.err.contains("are gone"), "{committed:?}");
}

#[test]
fn a_diff_can_be_applied_and_counted() {
    let sandbox = Sandbox::in_git();
    sandbox.sh("printf 'a\\r\\nb' > crlf; echo x > gone; echo x > 'tab\tname'; echo x > link; cp -R . ../before");
    sandbox.script("agent", "printf 'a\\r\\nc' > crlf; rm gone link; ln -s crlf link; echo y >> tab*; : > empty; chmod +x notes.txt");
    sandbox.sh("jev run job -- agent && jev diff > ../patch && cd ../before && git apply ../patch && diff -r -x .git . ../project && test -x notes.txt");
    let last = sandbox.checkpoints().pop().unwrap();
    sandbox.sh("printf '\\0' > image");
    sandbox
        .jev(&["diff", "--stat"])
        .ends(0)
        .prints("no text       image")
        .prints("+1 -1         crlf");
    let between = sandbox
        .jev(&["diff", "start", last["id"].as_str().unwrap(), "--json"])
        .ends(0)
        .json();
    has(
        &between[0],
        json!({ "path": "crlf", "status": "changed", "added": 1, "removed": 1 }),
    );
    assert!(!between.to_string().contains("image"));
}

#[test]
fn the_ledger_holds_no_source_and_a_secret_in_a_name_hides_nothing() {
    let sandbox = Sandbox::in_git();
    sandbox.sh("echo 'PRICING = 17' > settings.py; echo 'test -e fixed' > test-postgres.sh");
    let run = "POSTGRES_PASSWORD=postgres jev run job --verify 'sh test-postgres.sh' --";
    sandbox.shell(&format!("{run} true")).ends(2);
    sandbox
        .shell(&format!("{run} sh -c 'echo true | tee test-post*'"))
        .ends(2)
        .says("was edited");
    assert!(!sandbox.stored().contains("PRICING"));
}

#[test]
fn the_review_counts_from_uncommitted_tests_whatever_the_cap() {
    for max_mb in [0, 10] {
        let sandbox = Sandbox::in_git();
        sandbox.user_config(json!({ "checkpoints": { "max_mb": max_mb } }));
        sandbox.write("test_a.py", "def test_a():\n    assert a() == 1\n");
        sandbox
            .shell("jev run job --verify 'test -e ok' -- sh -c 'touch ok; rm test_a.py'")
            .ends(2)
            .says("A test file was deleted");
        sandbox.sh("jev restore start; jev run job --verify 'test -e ok' -- touch ok");
        assert_eq!(sandbox.checkpoints().is_empty(), max_mb == 0);
    }
}

#[test]
fn the_oldest_go_at_the_cap_but_never_a_live_start() {
    let sandbox = Sandbox::in_git();
    sandbox.user_config(json!({ "checkpoints": { "max_mb": 1 } }));
    sandbox.sh("echo mine > mine; for n in $(seq 12); do jev run job -- sh -c 'head -c 200000 /dev/urandom > data'; done");
    assert!(store_kilobytes(&sandbox) < 1200);
    assert!((3..9).contains(&sandbox.checkpoints().len()));
    for checkpoint in sandbox.checkpoints().iter().rev() {
        sandbox
            .jev(&["restore", checkpoint["id"].as_str().unwrap()])
            .ends(0);
    }
    assert_eq!(sandbox.sh("ls"), "mine\nnotes.txt\n");
    sandbox
        .jev(&["doctor"])
        .run()
        .prints("MB of at most 1 MB, for 1 worktree");
    sandbox.sh("head -c 3000000 /dev/zero > large");
    sandbox
        .shell("jev run job -- echo ran")
        .ends(0)
        .prints("ran")
        .says("more than the store's cap of 1 MB");
}

#[test]
fn prune_deletes_the_files_of_ended_sessions() {
    let sandbox = Sandbox::in_git();
    sandbox
        .sh("head -c 900000 /dev/urandom > data; jev run ended --verify 'test -e ok' -- touch ok");
    sandbox.sh("rm data; jev run live -- touch later; sleep 1.1");
    sandbox
        .jev(&["prune", "--older-than", "1s"])
        .ends(0)
        .prints("Deleted 2 checkpoints")
        .prints("Also kept 2 checkpoints");
    assert!(store_kilobytes(&sandbox) < 200);
    assert_eq!(
        sandbox.sh("jev restore start > /dev/null; ls"),
        "notes.txt\nok\n"
    );
}

#[test]
fn a_checkpoint_that_cannot_be_taken_costs_one_line() {
    let sandbox = Sandbox::in_git();
    let at_home = sandbox
        .shell("cd; echo key > id_rsa; jev run job -- echo ran")
        .ends(0)
        .prints("ran");
    assert_eq!(
        at_home.err.matches("your home folder").count(),
        1,
        "{at_home:?}"
    );
    assert!(!sandbox.state("checkpoints").exists());
    sandbox.write(sandbox.state("checkpoints"), "in the way");
    sandbox
        .shell("jev run job --verify 'test -e ok' -- touch ok")
        .ends(0)
        .says("no checkpoint was taken")
        .says("verified");
    hook(&sandbox, "guard", "UserPromptSubmit", "");
    sandbox
        .jev(&["doctor"])
        .run()
        .prints("no checkpoint was taken");
}

#[test]
fn losses_in_a_nested_repository_or_of_everything_are_told() {
    let sandbox = Sandbox::in_git();
    sandbox.sh("git clone -q . lib; echo mine >> lib/notes.txt");
    sandbox
        .shell("jev run a -- git -C lib reset -q --hard")
        .ends(0)
        .says("worktree: lib/notes.txt\n");
    sandbox
        .shell("jev run b -- rm -rf \"$PWD\"; mkdir \"$PWD\"")
        .ends(0)
        .says("made that folder again: jev restore");
    assert_eq!(
        sandbox.sh("jev restore start > /dev/null; ls"),
        "lib\nnotes.txt\n"
    );
}

#[test]
fn a_store_inside_the_worktree_is_warned_of_and_outlasts_a_clean() {
    let sandbox = Sandbox::in_git();
    let script = "export JEV_HOME=$PWD/state; echo mine > mine; jev run job -- git clean -fdq; jev restore start";
    sandbox
        .shell(script)
        .ends(0)
        .says("inside the worktree")
        .prints("wrote: mine\n");
}
