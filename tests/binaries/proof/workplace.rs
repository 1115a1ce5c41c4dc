//! The check runs where the agent worked.

use super::*;

const ENTER: &str = r#"
[ -e .claude/worktrees/w ] || git worktree add -q .claude/worktrees/w
cd .claude/worktrees/w
echo "{\"type\":\"system\",\"subtype\":\"init\",\"cwd\":\"$PWD\"}"
"#;

fn in_its_worktree(sandbox: &Sandbox, more: &[&str], agent: &str) -> Ended {
    let flags = [&["--verify", "sh run-tests.sh"], more].concat();
    run(sandbox, &flags, "", &format!("{ENTER}{agent}"))
        .args(["--worktree", "w"])
        .run()
}

#[test]
fn the_streams_worktree_is_checked_reviewed_and_saved() {
    let sandbox = project();
    sandbox.write(TEST, format!("{EXPECTS_3}# Not committed.\n"));
    let agent = format!("[ -e half ] && {FIX}; touch half");
    let ended = in_its_worktree(&sandbox, &["--repeat"], &agent).exits(0);
    assert!(!ended.says("the agent works in").err.contains("test file"));
    assert_eq!(sandbox.read("total"), "2\n");

    let sandbox = project();
    let worktree = sandbox.project.join(".claude/worktrees/w");
    in_its_worktree(&sandbox, &[], &format!("{BEND}; git commit -qam done")).exits(2);
    let id = the_hold(&sandbox, "tests_changed");
    in_its_worktree(&sandbox, &[], "").exits(2).says(&id[..8]);
    sandbox.jev(&["reject", &id]).ends(0);
    assert_eq!(sandbox.read(worktree.join(TEST)), EXPECTS_3);
    in_its_worktree(&sandbox, &[], FIX).exits(0);

    let green_only_here = project();
    green_only_here.sh(FIX);
    in_its_worktree(&green_only_here, &[], BEND)
        .exits(2)
        .says("with the old tests");

    let green = project();
    green.sh(&format!("{FIX}; git commit -qam green"));
    in_its_worktree(&green, &[], "echo 1 > total")
        .exits(2)
        .says("1 failed");
}

#[test]
fn a_folder_that_the_arguments_name_is_checked() {
    for agent in [
        "codex exec -C ../project",
        "timeout 100 codex exec --cd=../project",
        "opencode run --dir ../project",
    ] {
        let sandbox = project();
        sandbox.script("timeout", "shift; exec \"$@\"");
        for program in ["codex", "opencode"] {
            sandbox.script(program, &format!("cd ../project; {FIX}"));
        }
        let command = format!("cd ../bin; jev run task --verify 'sh run-tests.sh' -- {agent}");
        sandbox.shell(&command).ends(0).says("verified");
    }
}

#[test]
fn a_worktree_that_no_stream_tells_of_is_refused() {
    let sandbox = project();
    for agent in [
        "codex exec --json --worktree",
        "gemini -w -o stream-json",
        "claude -p task --output-format text -w",
    ] {
        sandbox.script(agent.split(' ').next().unwrap(), "touch ran");
        let command = format!("jev run task --verify true -- {agent}");
        sandbox
            .shell(&command)
            .ends(1)
            .says("would check the wrong folder");
    }
    let back = format!("cd {} && true", sandbox.project.display());
    run(&sandbox, &["--verify", &back], "", "touch ran")
        .arg("-w")
        .ends(1)
        .says("use a relative path");
    assert!(!sandbox.project.join("ran").exists());
    run(&sandbox, &["--verify", "sh run-tests.sh"], "", FIX)
        .arg("-w")
        .ends(1)
        .says("nothing was verified");
}
