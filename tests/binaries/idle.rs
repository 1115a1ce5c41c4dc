use crate::support::*;
use serde_json::json;

/// How many launches ran before one was held, out of at most `most`.
fn launches(sandbox: &Sandbox, agent: &str, suffix: &str, most: u32) -> u32 {
    sandbox.script("cursor-agent", agent);
    let script = format!(
        "N=0; export N JEV_MODE=guard; while [ $N -lt {most} ] && cursor-agent-jev task {suffix}; do N=$((N+1)); done; echo $N"
    );
    sandbox.sh(&script).lines().last().unwrap().parse().unwrap()
}

#[test]
fn content_decides_what_is_progress() {
    for (what, setup, agent, suffix, expected) in [
        ("nothing", "", "", "", 3),
        ("a stale dirty diff", "echo dirty > notes.txt", "", "", 3),
        (
            "committing a stale diff",
            "echo dirty > notes.txt",
            "git commit -qam x; true",
            "",
            3,
        ),
        (
            "an empty commit",
            "",
            "git commit -q --allow-empty -m x",
            "",
            3,
        ),
        (
            "a touched file",
            "echo x > loose",
            "touch notes.txt loose",
            "",
            3,
        ),
        (
            "a return to earlier content",
            "",
            "echo $((N % 2)) > notes.txt",
            "",
            5,
        ),
        ("our own log", "", "echo $N", ">> run.log 2>&1", 3),
        (
            "our own log, committed",
            "",
            "echo $N; git add -A; git commit -qm x",
            ">> run.log",
            3,
        ),
        ("a log for each launch", "", "echo $N", "> run$N.log", 3),
        ("a progress log", "", "echo $N >> progress.md", "", 10),
        (
            "a committed progress log",
            "",
            "echo $N >> notes.txt; git commit -qam x",
            "",
            10,
        ),
        (
            "commits",
            "",
            "echo $N > code.py; git add -A; git commit -qm x",
            "",
            12,
        ),
        ("new files", "", "mkdir -p new; echo > new/$N", "", 12),
        ("edits to an untracked file", "", "echo $N > draft", "", 12),
        (
            "work in a nested repository",
            "git init -q inner",
            "echo $N > inner/file",
            "",
            12,
        ),
        (
            "a first commit",
            "rm -rf .git; git init -q",
            "git add -A; git commit -qm x; true",
            "",
            3,
        ),
        (
            "pinning versions",
            "",
            "echo lib==1.$N > requirements.txt",
            "",
            12,
        ),
        (
            "a growing Dockerfile",
            "",
            "echo RUN step $N >> Dockerfile",
            "",
            12,
        ),
        (
            "a branch for each task",
            "",
            "git checkout -qb task$N; echo $N > code.py; git add -A; git commit -qm x; git checkout -q -",
            "",
            12,
        ),
        ("a read-only job", "", "", "--read-only", 12),
        ("numbered arguments", "", "", "-- \"Round $N\"", 3),
        (
            "changing arguments",
            "",
            "",
            "-- $(echo $N | tr 0-9 a-j)",
            12,
        ),
        (
            "a status line",
            "",
            "echo Round $N: blocked > STATUS.md",
            "",
            10,
        ),
        (
            "a note and a log",
            "",
            "echo $N > todo.txt; date +%N$N > logs-$N.log",
            "",
            10,
        ),
        (
            "one sentence under any name",
            "",
            "echo Try $N failed > where.md",
            "",
            10,
        ),
        (
            "a growing log under any name",
            "",
            "echo tried $N >> diary-of-mine",
            "",
            10,
        ),
        (
            "writing prose",
            "",
            "echo $N | tr 0-9 a-j >> chapter.md",
            "",
            12,
        ),
        ("appending to code", "", "echo x$N=1 >> code.py", "", 12),
        (
            "a note beside code",
            "",
            "echo $N > STATUS.md; echo $N > code.py",
            "",
            12,
        ),
        (
            "work in a nested worktree",
            "git worktree add -q inner",
            "echo $N > inner/file",
            "",
            3,
        ),
        ("no git", "rm -rf .git", "", "", 12),
    ] {
        let sandbox = Sandbox::in_git();
        sandbox.sh(setup);
        assert_eq!(launches(&sandbox, agent, suffix, 12), expected, "{what}");
    }
}

#[test]
fn the_count_is_a_setting() {
    let sandbox = Sandbox::in_git();
    sandbox.user_config(json!({ "idle_launches": 5 }));
    assert_eq!(launches(&sandbox, "", "", 12), 5);
}

#[test]
fn a_hold_lasts_until_approval_or_a_change() {
    let sandbox = Sandbox::in_git();
    let index_before = sandbox.sh("ls -liR .git");
    assert_eq!(launches(&sandbox, "", "", 9), 3);
    sandbox
        .shell("JEV_MODE=guard cursor-agent-jev task")
        .ends(2)
        .says("changed nothing")
        .says("--read-only");
    assert_eq!(
        (sandbox.receipts().len(), sandbox.sh("ls -liR .git")),
        (4, index_before)
    );
    let hold = sandbox.holds().remove(0);
    has(
        &hold,
        json!({ "reason": "idle_launches", "count": 2, "session": "task" }),
    );

    let id = &hold["id"].as_str().unwrap()[..6];
    sandbox.jev(&["holds"]).ends(0).prints(id);
    sandbox.script("cursor-agent", &format!("jev approve {id}"));
    sandbox
        .shell("cursor-agent-jev task")
        .ends(1)
        .says("shadow (escalate")
        .says("inside a gated agent");
    sandbox.jev(&["approve", id]).ends(0);
    sandbox.jev(&["approve", id]).ends(1).says("no open hold");
    assert_eq!(launches(&sandbox, "", "", 9), 3);
    sandbox.write("notes.txt", "a person's fix");
    assert_eq!(launches(&sandbox, "", "", 9), 3);
}

#[test]
fn launches_that_are_still_running_are_not_idle() {
    let sandbox = Sandbox::in_git();
    sandbox.script("cursor-agent", "echo started; cat");
    let start = |_| {
        let mut command = sandbox.command(WRAP);
        let mut child = command
            .arg("task")
            .env("JEV_MODE", "guard")
            .stdin(std::process::Stdio::piped())
            .start();
        assert_eq!(child.line(), "started");
        child
    };
    for mut child in (0..6).map(start).collect::<Vec<_>>() {
        assert!(child.wait().success());
    }
}

#[test]
fn the_router_remembers_only_a_named_session() {
    let sandbox = Sandbox::in_git();
    let fourth = |flags: &str| {
        sandbox
            .shell(&format!("jev-router --mode guard task {flags} >/dev/null;").repeat(4))
            .run()
    };
    fourth("").exits(0);
    fourth("--session night").exits(2).says("changed nothing");
}

#[test]
fn intents_that_differ_only_in_numbers_are_one_job_with_one_hold() {
    let sandbox = Sandbox::in_git();
    let rounds = |range: &str| {
        let script = format!(
            "for n in {range}; do cursor-agent-jev \"Round $n\" --mode guard -- -p; done; true"
        );
        sandbox.sh(&script).lines().count()
    };
    assert_eq!(rounds("8 9 10 11 12"), 3);
    has(
        &sandbox.holds().into(),
        json!([{ "reason": "idle_launches", "count": 2 }]),
    );
    sandbox.write("fix.py", "");
    assert_eq!(rounds("13 14 15 16"), 3);
}

#[test]
fn a_folder_that_its_repository_ignores_is_outside_git() {
    for (ignored, expected) in [("*", 6), ("app/", 6), ("*\n!*/", 6), ("other/", 3)] {
        let sandbox = Sandbox::in_git();
        sandbox.write(".gitignore", ignored);
        sandbox.write("app/code.py", "");
        let script =
            "cd app; for n in 1 2 3 4 5 6; do cursor-agent-jev task --mode guard || break; done";
        assert_eq!(sandbox.sh(script).lines().count(), expected, "{ignored}");
    }
}

#[test]
fn an_empty_git_folder_above_is_no_repository() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir ../.git");
    assert_eq!(sandbox.jev(&["run", "--", "true"]).ends(0).err, "");
}

#[test]
fn intents_that_name_different_things_are_different_jobs() {
    let sandbox = Sandbox::in_git();
    sandbox.sh("for n in 1 2 3 4 5; do jev run \"look at v$n\" -- true || exit; done");
}
