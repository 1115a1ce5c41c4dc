//! What jev makes of its surroundings: config files, and where its output goes.

use crate::support::*;

/// Runs a bash script in which `launch` is one guarded launch, and counts those that were not held.
fn launches_that_ran(agent: &str, script: &str) -> usize {
    let sandbox = Sandbox::in_git();
    sandbox.script("cursor-agent", &format!("echo >>~/ran; echo $$; {agent}"));
    let script = script.replace("launch", "cursor-agent-jev task --mode guard");
    sandbox.command("bash").args(["-c", &script]).run();
    sandbox.read(sandbox.home.join("ran")).lines().count()
}

#[test]
fn our_own_log_is_not_work_even_through_a_pipeline() {
    for body in [
        "launch 2>&1 | tee run.log",
        "launch | tee -a run.log",
        "launch 2>&1 | cat | tee -a a.log b.log",
        "launch | cat >>run.log",
        "launch | { cat | tee -a run.log; true; }",
        "{ launch | cat; } | tee -a run.log",
        "launch > >(tee -a run.log)",
        "sh -c 'launch | tee -a run.log'",
    ] {
        let script = format!("for N in 1 2 3 4; do {body}; done");
        assert_eq!(launches_that_ran("", &script), 3, "{body}");
    }
    for script in [
        "exec > >(tee run.log); for N in 1 2 3 4; do launch; done",
        "for N in 1 2 3 4; do launch; done | tee run.log",
    ] {
        assert_eq!(launches_that_ran("", script), 3, "{script}");
    }
}

#[test]
fn a_file_that_a_capturing_program_writes_or_a_reader_only_reads_is_work() {
    for script in [
        "exec 5>>notes.txt; for N in 1 2 3 4; do output=$(launch 2>&1); done",
        "for N in 1 2 3 4; do launch | cat 5<notes.txt; done",
    ] {
        let ran = launches_that_ran("echo $$ >>notes.txt", script);
        assert_eq!(ran, 4, "{script}");
    }
}
