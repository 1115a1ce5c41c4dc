//! The agent's files come back, however the rerun is cut off. `JEV_KILL_ROUNDS` sets how often.

use super::*;
use crate::support::deadline::wait_for;
use nix::sys::signal::Signal;
use std::time::Duration;

const STATE: &str = "find tests -type f | sort | xargs cksum; find tests | sort; ls -l tests/test_notes.sh | cut -c1-10";
const MANY_EDITS: &str = "for file in tests/data/*; do echo edited >> $file; done; rm -r tests/gone; \
    chmod +x tests/test_notes.sh; mkdir tests/new; echo true > tests/new/test_new.sh";

/// Started, and about to put the old tests back. The command's last step is `in_the_rerun` then.
fn at_the_rerun(in_the_rerun: &str) -> (Sandbox, Process) {
    let sandbox = project();
    sandbox.sh("mkdir tests/data tests/gone; for n in $(seq 20); do echo $n | tee tests/data/$n > tests/gone/$n; done");
    sandbox.script(
        "pause",
        &format!("if [ -e tests/gone ] && [ -e \"$HOME/left\" ]; then {in_the_rerun}; fi"),
    );
    sandbox.script(
        "agent",
        &format!("{FIX}; {MANY_EDITS}; ({STATE}) > \"$HOME/left\""),
    );
    let command = "exec jev run task --verify 'pause; sh run-tests.sh' -- agent 2>&1";
    let mut process = sandbox.shell(command).start();
    while !process.line().contains("running it again") {}
    (sandbox, process)
}

fn is_as_the_agent_left_it(sandbox: &Sandbox) -> bool {
    sandbox.shell(STATE).run().out == sandbox.read(sandbox.home.join("left"))
}

#[test]
fn after_a_signal_at_any_point_the_agents_files_come_back_unasked() {
    let rounds = std::env::var("JEV_KILL_ROUNDS").map_or(8, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    let signals = std::iter::repeat_n(Signal::SIGKILL, rounds);
    let mut cut_off = 0;
    for signal in signals.chain([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]) {
        let (sandbox, process) = at_the_rerun("sleep 0.02");
        std::thread::sleep(Duration::from_micros(random.u64(..60_000)));
        process.signal(signal);
        // The guardian holds the pipe until it is done.
        let said = String::from_utf8_lossy(&process.finish().stdout).into_owned();
        cut_off += usize::from(said.contains("the agent's files are back"));
        assert!(is_as_the_agent_left_it(&sandbox), "{signal}: {said}");
    }
    println!("{cut_off} of {rounds} kills came while the files were swapped");
    assert!(cut_off > 0);
}

#[test]
fn with_the_guardian_killed_too_the_next_command_puts_them_back_and_keeps_a_persons_edit() {
    // The command's grandparent is jev, whose other children are guardians.
    let kill_all = "trap '' TERM; jev=$(($(ps -o ppid= -p $PPID))); \
        kill -9 $(ps -A -ww -o pid= -o ppid= -o args= | awk -v jev=$jev '$2 == jev && /after-a-kill/ { print $1 }') $jev";
    let (sandbox, process) = at_the_rerun(kill_all);
    process.finish();
    assert!(!is_as_the_agent_left_it(&sandbox));
    sandbox.write("tests/data/1", "the person's");

    let ended = sandbox
        .jev(&["log"])
        .ends(0)
        .says("the agent's files are back");
    assert!(is_as_the_agent_left_it(&sandbox));
    let copy = ended
        .err
        .split("kept as ")
        .nth(1)
        .unwrap()
        .lines()
        .next()
        .unwrap();
    assert_eq!(sandbox.read(copy), "the person's");
    assert_eq!(sandbox.jev(&["log"]).ends(0).err, "");
}

#[test]
fn a_launch_waits_for_the_rerun_and_other_commands_leave_it_alone() {
    let (sandbox, process) =
        at_the_rerun("touch \"$HOME/paused\"; until [ -e \"$HOME/go\" ]; do sleep 0.01; done");
    wait_for("the pause", || sandbox.home.join("paused").exists());
    sandbox.jev(&["holds"]).ends(0);
    assert!(sandbox.project.join("tests/gone").exists());

    let mut other = sandbox
        .shell("exec jev run other -- test ! -e tests/gone 2>&1")
        .start();
    assert!(other.line().contains("waiting for it"));
    sandbox.write(sandbox.home.join("go"), "");
    assert!(other.wait().success());
    assert!(process.finish().status.success());
}
