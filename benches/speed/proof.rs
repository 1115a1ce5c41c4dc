//! What `--verify` adds to a run, with a command and an agent that take no time.

use crate::checkpoints::source_repository;
use crate::support::{Run, Sandbox};
use crate::timing::*;

const OUTPUT_LINES: usize = 1_000_000;

pub fn run() {
    for (files, rounds) in [(200, 20), (5000, 10), (100_000, 3)] {
        let sandbox = &source_repository(files);
        sandbox.write("test_a.py", "def test_a():\n    assert f() == 1\n");
        let run = |flags: &[&str], agent: &str| {
            sandbox.sh("rm -f fixed");
            sandbox.jev(&[&["run", "job"], flags, &["--", "sh", "-c", agent]].concat())
        };
        let verify = ["--verify", "test -e fixed"];
        let fix = "touch fixed; echo $$ >> work.py";
        let with_a_test = &format!("{fix}; echo '    assert g()' >> test_a.py");
        println!("{files} files");
        compare(
            rounds,
            vec![
                case("jev run", |_| run(&[], fix)),
                case("with --verify", |_| run(&verify, fix)),
                case("with the rerun", |_| run(&verify, with_a_test)),
            ],
        );
    }
    reading_results();
}

fn reading_results() {
    let sandbox = &Sandbox::in_git();
    let tests = (0..OUTPUT_LINES)
        .map(|n| format!("tests/test_m{}.py::test_case_{n} PASSED  [ 50%]\n", n / 50));
    let summary = format!("===== {OUTPUT_LINES} passed in 9.00s =====\n");
    let output = tests.chain([summary]).collect::<String>();
    println!("{} MB of output, read twice", output.len() >> 20);
    sandbox.write(sandbox.home.join("output"), output);
    let run = || {
        sandbox.jev(&[
            "run",
            "job",
            "--read-only",
            "--verify",
            "cat ~/output",
            "--",
            "true",
        ])
    };
    run().ends(0).says("passed: 1000000 tests");
    compare(
        5,
        vec![
            case("cat | wc", |_| sandbox.shell("cat ~/output ~/output | wc")),
            case("jev run --verify", |_| run()),
        ],
    );
}
