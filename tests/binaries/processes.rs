//! What `jev run` does to processes and to its standard streams.

use crate::run::run;
use crate::support::deadline::wait_for;
use crate::support::streams::{claude_loop, claude_step};
use crate::support::*;
use nix::sys::signal::Signal;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// `linger NAME` is a process that stays, and leaves its number in `~/NAME`. `apart` runs one in a session of its own.
fn with_helpers() -> Sandbox {
    let sandbox = Sandbox::in_git();
    sandbox.script(
        "linger",
        &format!("echo $$ > {}/$1; exec sleep 300", sandbox.home.display()),
    );
    sandbox.script(
        "apart",
        "(perl -MPOSIX -e 'setsid; exec @ARGV' \"$@\" >/dev/null 2>&1 </dev/null &)",
    );
    sandbox.script(
        "await",
        "for name; do until [ -s \"$HOME/$name\" ]; do sleep 0.01; done; done",
    );
    sandbox.write(sandbox.home.join("loop"), claude_loop(6));
    sandbox
}

/// As on macOS, no orphan comes to jev.
fn without_a_subreaper(sandbox: &Sandbox, mut command: Command) -> Command {
    if cfg!(target_os = "linux") {
        sandbox.sh(
            "echo 'int prctl(int option, ...) { return 0; }' | cc -shared -fPIC -xc -o ~/stub.so -",
        );
        command.env("LD_PRELOAD", sandbox.home.join("stub.so"));
    }
    command
}

fn either_way(test: impl Fn(&Sandbox, &dyn Fn(Command) -> Command)) {
    test(&with_helpers(), &|command| command);
    let sandbox = with_helpers();
    test(&sandbox, &|command| without_a_subreaper(&sandbox, command));
}

/// The first letter of what `ps` says. `None` once it has ended.
fn state(sandbox: &Sandbox, name: &str) -> Option<char> {
    let listed = sandbox
        .shell(&format!("ps -o state= -p $(cat ~/{name})"))
        .run()
        .out;
    listed.trim().chars().next().filter(|state| *state != 'Z')
}

#[track_caller]
fn assert_spared(sandbox: &Sandbox, name: &str) {
    assert!(state(sandbox, name).is_some(), "{name} was ended");
    sandbox.sh(&format!("kill $(cat ~/{name})"));
}

#[test]
fn a_hold_ends_what_any_launch_started_and_nothing_else() {
    either_way(|sandbox, prepare| {
        let agent = "if [ -e once ]; then (linger orphan >/dev/null 2>&1 &); apart linger detached; \
            (env -i PATH=\"$PATH\" linger bare >/dev/null 2>&1 &); touch ~/go; await orphan detached bare inherited; cat ~/loop; sleep 200; \
            else touch once; apart linger earlier; await earlier; fi";
        sandbox.script("claude", agent);
        sandbox.script(
            "check",
            "[ -e ~/checker ] || { apart linger checker; await checker; }; false",
        );
        let script = "(until [ -e ~/go ]; do sleep 0.01; done; apart linger inherited) >/dev/null 2>&1 & \
            exec jev run --repeat --verify check --notify 'apart linger notifier; await notifier' -- claude -p stream-json";
        prepare(sandbox.shell(script)).ends(2).says("ran 5 times");
        for name in ["orphan", "detached", "bare", "earlier"] {
            assert_eq!(state(sandbox, name), None, "{name}");
        }
        for name in ["inherited", "checker", "notifier"] {
            assert_spared(sandbox, name);
        }
    });
}

#[test]
fn a_hold_between_launches_ends_what_was_left_and_a_plain_end_does_not() {
    let sandbox = with_helpers();
    let agent = "apart linger server; await server";
    run(
        &sandbox,
        &["--notify", "apart linger notifier; await notifier"],
        "",
        agent,
    )
    .ends(0);
    assert_spared(&sandbox, "server");
    sandbox.sh("rm ~/server");
    let flags = [
        "--repeat",
        "--max-launches",
        "1",
        "--notify",
        "apart linger notifier; await notifier",
    ];
    run(&sandbox, &flags, "", agent)
        .ends(2)
        .says("ended 1 process that the agent had left running");
    assert_eq!(state(&sandbox, "server"), None);
    assert_spared(&sandbox, "notifier");
}

#[test]
fn a_multiplexer_is_named_and_left_running_with_all_in_it() {
    either_way(|sandbox, prepare| {
        sandbox.script(
            "tmux",
            "echo $$ > ~/server; export TMUX=socket; apart linger daemon; linger pane",
        );
        let agent = "apart tmux; await pane daemon; cat ~/loop; sleep 200";
        let ended = prepare(run(sandbox, &[], "", agent)).ends(2);
        // Only Linux names a script's process after the script.
        if cfg!(target_os = "linux") {
            ended.says("`tmux` (process").says("is left running");
            assert_spared(sandbox, "pane");
        }
        assert_spared(sandbox, "daemon");
    });
}

#[test]
fn after_kill_9_the_agent_ends_even_behind_a_script_and_the_launch_is_lost() {
    either_way(|sandbox, prepare| {
        sandbox.script("stubborn", "trap '' TERM; echo $$ > ~/stubborn; echo $JEV_DIGEST_FILE; while :; do sleep 0.05; done");
        sandbox.script(
            "job",
            "apart linger detached; await detached; stubborn; echo more",
        );
        let mut process = prepare(sandbox.jev(&["run", "--", "job"])).start();
        let digest_file = process.line();
        process.signal(Signal::SIGKILL);
        Ended::from(process.finish()).says("its agent was ended too");
        assert_eq!(
            (state(sandbox, "stubborn"), state(sandbox, "detached")),
            (None, None)
        );
        assert!(!std::path::Path::new(&digest_file).exists());
        assert_eq!(sandbox.receipts().pop().unwrap()["choice"], "lost");
    });
}

#[test]
fn ctrl_z_stops_both_and_the_pause_is_no_silence() {
    let sandbox = with_helpers();
    let agent = "apart linger detached; await detached; echo $$ > ~/agent; echo ready; await go";
    // As a shell starts a job. A group with no parent in its session would not be stopped.
    let mut process = run(
        &sandbox,
        &["--max-silence", "2s"],
        &claude_step(0, "ls", "a", false),
        agent,
    )
    .process_group(0)
    .start();
    while process.line() != "ready" {}
    sandbox.write(sandbox.home.join("jev"), process.id().to_string());
    process.signal(Signal::SIGTSTP);
    wait_for("all to stop", || {
        ["jev", "agent", "detached"]
            .iter()
            .all(|name| state(&sandbox, name) == Some('T'))
    });
    std::thread::sleep(std::time::Duration::from_millis(2200));
    process.signal(Signal::SIGCONT);
    wait_for("all to go on", || state(&sandbox, "detached") != Some('T'));
    sandbox.write(sandbox.home.join("go"), "1");
    assert!(process.wait().success());
    assert_spared(&sandbox, "detached");
}

#[test]
fn a_hold_and_its_notice_do_not_wait_for_a_slow_reader_who_still_gets_everything() {
    let sandbox = with_helpers();
    sandbox.script("talker", "seq 50000; sleep 200");
    let script =
        "jev run --max-time 1s --notify 'echo 1 > ~/told' -- talker | (await told; tail -n 1)";
    assert_eq!(sandbox.shell(script).ends(0).says("held").out, "50000\n");

    sandbox.script("talker", "exec yes");
    let script = "rm ~/told; jev run other --max-time 1s --notify 'echo 1 > ~/told' -- talker 2>&1 | (await told; tail -n 2)";
    sandbox.sh(script);
    assert_eq!(sandbox.holds().len(), 2);
}

#[test]
fn repeat_takes_no_more_of_stdin_than_the_agent_does() {
    let mut sources = vec!["{ LOOP; } < tasks"];
    if cfg!(target_os = "linux") {
        sources.push("cat tasks | { LOOP; }");
    }
    for source in sources {
        for (agent, expected) in [
            (":", "a\nb\nc\nd\n"),
            (
                "read -r line; echo got $line",
                "a\ngot b\ngot b\nc\ngot d\ngot d\n",
            ),
        ] {
            let sandbox = Sandbox::new();
            sandbox.write("tasks", "a\nb\nc\nd\n");
            sandbox.script("worker", agent);
            let tasks = "while read -r task; do echo $task; jev run $task --repeat --max-launches 2 -- worker; done";
            assert_eq!(
                sandbox.shell(&source.replace("LOOP", tasks)).run().out,
                expected,
                "{source}"
            );
        }
    }
}

#[test]
fn each_launch_gets_a_large_prompt_whole_with_no_temporary_folder() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "worker",
        "if [ -e once ]; then cksum; else touch once; head -c 100000 | wc -c; fi",
    );
    let ended = sandbox
        .shell("seq 500000 | TMPDIR=/none jev run --repeat --max-launches 3 -- worker | tail -n 2")
        .run();
    assert_eq!(ended.out, sandbox.sh("seq 500000 | cksum").repeat(2));
}

#[test]
fn an_agent_that_waits_for_an_open_stdin_is_told_of() {
    let sandbox = Sandbox::new();
    let (reader, _writer) = std::io::pipe().unwrap();
    run(&sandbox, &["--max-silence", "600ms"], "", "cat")
        .stdin(reader)
        .ends(2)
        .says("add </dev/null");
}

#[test]
fn a_child_with_no_variables_is_found_by_its_parent_or_its_session() {
    for signal in [Signal::SIGTERM, Signal::SIGKILL] {
        either_way(|sandbox, prepare| {
            let bare = "env -i PATH=\"$PATH\"";
            let agent = format!(
                "if [ -e once ]; then {bare} perl -MPOSIX -e 'setsid; exec @ARGV' linger own >/dev/null 2>&1 & await own; echo ready; wait; \
                else touch once; ({bare} linger earlier >/dev/null 2>&1 &); await earlier; fi"
            );
            let mut process = prepare(run(sandbox, &["--repeat"], "", &agent)).start();
            process.line();
            process.signal(signal);
            process.finish();
            assert_eq!(state(sandbox, "earlier"), None);
            if signal == Signal::SIGTERM {
                assert_eq!(state(sandbox, "own"), None);
            }
            if state(sandbox, "own").is_some() {
                assert_spared(sandbox, "own");
            }
        });
    }
}
