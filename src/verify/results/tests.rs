//! Recorded outputs, read whole and in pieces, and outputs too large to record.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::OutputReader;
use crate::policy::TestResults;

#[derive(Deserialize)]
struct Label {
    exit: Option<i32>,
    #[serde(flatten)]
    results: TestResults,
}

struct Recording {
    name: String,
    output: Vec<u8>,
    passed: bool,
    expected: TestResults,
}

fn testdata() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/test-output")
}

fn recordings(folder: &Path) -> Vec<Recording> {
    let labels = fs::read(folder.join("expected.json")).unwrap();
    let labels: BTreeMap<String, Label> = serde_json::from_slice(&labels).unwrap();
    assert!(!labels.is_empty());
    labels
        .into_iter()
        .map(|(name, label)| Recording {
            output: fs::read(folder.join(&name)).expect(&name),
            passed: label.exit.unwrap_or(0) == 0,
            expected: label.results,
            name,
        })
        .collect()
}

fn recorded(name: &str) -> Vec<u8> {
    fs::read(testdata().join(name)).expect(name)
}

fn read(output: impl AsRef<[u8]>, passed: bool) -> TestResults {
    let mut reader = OutputReader::default();
    reader.read(output.as_ref());
    reader.finish(passed)
}

/// Labels taken from a runner's own report join a name's parts with a space.
fn with_plain_names(mut results: TestResults) -> TestResults {
    if let Some(names) = &mut results.failing {
        for name in names.iter_mut() {
            let words: Vec<_> = name
                .split_whitespace()
                .filter(|word| *word != "›")
                .collect();
            *name = words.join(" ");
        }
        names.sort();
    }
    results
}

/// `JEV_TEST_OUTPUT` names another folder to score.
#[test]
fn recorded_outputs_are_read_as_labelled() {
    let folder = std::env::var_os("JEV_TEST_OUTPUT").map_or_else(testdata, PathBuf::from);
    let recordings = recordings(&folder);
    let total = recordings.len();
    let mut wrong = 0;
    for recording in recordings {
        let results = with_plain_names(read(&recording.output, recording.passed));
        let expected = with_plain_names(recording.expected);
        if results != expected {
            wrong += 1;
            println!(
                "{}\n  read {results:?}\n  want {expected:?}",
                recording.name
            );
        }
    }
    println!("{} of {total} read right", total - wrong);
    assert_eq!(wrong, 0);
}

#[test]
fn chunk_boundaries_never_matter() {
    let mut random = fastrand::Rng::with_seed(1);
    for recording in recordings(&testdata()) {
        let whole = read(&recording.output, recording.passed);
        for longest in [1, 7, 300] {
            let mut reader = OutputReader::default();
            let mut rest = &recording.output[..];
            while !rest.is_empty() {
                let (chunk, later) = rest.split_at(random.usize(0..=longest).min(rest.len()));
                reader.read(chunk);
                rest = later;
            }
            assert_eq!(reader.finish(recording.passed), whole, "{}", recording.name);
        }
    }
}

#[test]
fn damaged_output_does_not_panic() {
    let mut random = fastrand::Rng::with_seed(2);
    for mut recording in recordings(&testdata()) {
        for _ in 0..10 {
            let length = recording.output.len();
            for _ in 0..length / 100 {
                recording.output[random.usize(..length)] = random.u8(..);
            }
            read(&recording.output, random.bool());
        }
    }
}

/// One passing run of each reader.
const PASSING: [&str; 15] = [
    "bats/all-pass.txt",
    "bats/all-pass-color.txt",
    "cargo-nextest/all-pass.txt",
    "cargo-test/all-pass.txt",
    "ctest/all-pass.txt",
    "go-test-v/all-pass.txt",
    "jest/all-pass.txt",
    "minitest/all-pass.txt",
    "mocha/all-pass.txt",
    "node-spec/all-pass.txt",
    "phpunit/all-pass.txt",
    "pytest/all-pass.txt",
    "rspec/all-pass.txt",
    "unittest/all-pass.txt",
    "vitest/all-pass.txt",
];

#[test]
fn suites_in_a_row_are_summed() {
    for first in PASSING {
        for second in PASSING {
            let outputs = [recorded(first), recorded(second)];
            let apart = outputs.iter().map(|output| read(output, true).passed).sum();
            let together = read(outputs.concat(), true).passed;
            assert_eq!(together, apart, "{first}, then {second}");
        }
    }
}

#[test]
fn a_run_in_captured_output_is_not_counted() {
    for (outer, decoy) in [
        ("pytest/decoy.txt", "\n==================== 99 passed"),
        ("cargo-test/decoy.txt", "\ntest result: ok. 99 passed"),
    ] {
        let output = String::from_utf8(recorded(outer)).unwrap();
        let (before, after) = output.split_at(output.find(decoy).unwrap() + 1);
        for inner in PASSING {
            let nested = [before.as_bytes(), &recorded(inner), after.as_bytes()].concat();
            assert_eq!(
                read(nested, false),
                read(&output, false),
                "{inner} in {outer}"
            );
        }
    }
}

#[test]
fn other_output_tells_nothing() {
    for output in [
        "",
        "All checks passed!\n",
        "  5 passed (3.2s)\n",
        "Finished in 0.03 seconds\n0 tests, 0 failures\n",
        "FAIL: check.sh\nmake: *** [Makefile:3: test] Error 1\n",
        "     Running tests/own.rs (target/debug/deps/own-1)\n3 scenarios\n",
        "running 3 tests\ntest adds ... ok\n",
    ] {
        for passed in [true, false] {
            assert_eq!(read(output, passed), TestResults::default(), "{output}");
        }
    }
}

#[test]
fn a_run_that_is_not_read_may_have_run_tests() {
    let own_harness = b"     Running tests/own.rs (target/debug/deps/own-1)\n3 scenarios\n";
    let output = [own_harness, &recorded("cargo-test/zero-tests.txt")[..]].concat();
    assert_eq!(read(output, true).ran, None);
    assert_eq!(read(recorded("cargo-test/error.txt"), true).ran, None);
}

#[test]
fn failures_beyond_the_limit_are_counted_but_not_kept() {
    const FAILURES: u32 = 60_000;
    let mut reader = OutputReader::default();
    for prefix in ["=== RUN  ", "--- FAIL:"] {
        let suffix = if prefix.starts_with('-') {
            " (0.00s)"
        } else {
            ""
        };
        for number in 0..FAILURES {
            reader.read(format!("{prefix} Test{number}{suffix}\n").as_bytes());
        }
    }
    reader.read(b"FAIL\texample.com/project\t0.1s\n");
    let results = std::thread::spawn(|| reader.finish(false)).join().unwrap();
    assert_eq!(results.failed, Some(FAILURES));
    assert_eq!(results.failing.unwrap().len(), TestResults::MAX_NAMES);
}
