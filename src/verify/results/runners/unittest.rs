//! Python's `unittest`. A test counts once, however many of its subtests fail.

use super::parse::{leading_number, value_of};
use super::run::{Counts, Names};
use super::{Reader, Recorder};

const RULE_WIDTH: usize = 70;
const FAILURE_PREFIXES: [&str; 3] = ["FAIL: ", "ERROR: ", "UNEXPECTED SUCCESS: "];
const FIXTURES: [&str; 4] = [
    "setUpClass",
    "tearDownClass",
    "setUpModule",
    "tearDownModule",
];

#[derive(Default)]
pub struct Unittest {
    previous: Previous,
    failing: Names,
    last_failure: String,
    /// Further failures of a test that has failed already.
    repeats: u64,
    /// Counted as errors, but not in `Ran 5 tests`.
    fixture_errors: u64,
    load_failures: u64,
}

/// The last line that was not blank.
#[derive(Default, Clone, Copy)]
enum Previous {
    DoubleRule,
    SingleRule,
    Ran(u64),
    #[default]
    Other,
}

impl Reader for Unittest {
    fn read(&mut self, line: &str, recorder: &mut Recorder) {
        if line.is_empty() {
            return;
        }
        match std::mem::take(&mut self.previous) {
            Previous::DoubleRule => self.read_failure(line, recorder),
            Previous::SingleRule => {
                self.previous = ran(line).map_or(Previous::Other, Previous::Ran)
            }
            Previous::Ran(total) => self.read_verdict(line, total, recorder),
            Previous::Other => {}
        }
        if is_rule(line, b'=') {
            self.previous = Previous::DoubleRule;
        } else if is_rule(line, b'-') {
            self.previous = Previous::SingleRule;
        }
    }
}

impl Unittest {
    /// `FAIL: test_adds (module.Class.test_adds)`
    fn read_failure(&mut self, line: &str, recorder: &mut Recorder) {
        let Some((method, rest)) = FAILURE_PREFIXES
            .iter()
            .find_map(|prefix| line.strip_prefix(prefix)?.split_once(" ("))
        else {
            return;
        };
        recorder.begin_unless_open();
        let path = rest.split(')').next().unwrap_or(rest);
        let name = if FIXTURES.contains(&method) {
            self.fixture_errors += 1;
            format!("{method} ({path})")
        } else if path.ends_with(&format!(".{method}")) {
            path.to_owned()
        } else {
            // Before Python 3.11 the path stops at the class.
            format!("{path}.{method}")
        };
        if name == self.last_failure || self.failing.iter().any(|known| known == name) {
            self.repeats += 1;
        } else {
            self.load_failures += u64::from(path.starts_with("unittest.loader._FailedTest"));
            self.failing.push(&name);
        }
        self.last_failure = name;
    }

    /// `OK`, `OK (skipped=1)` or `FAILED (failures=1, errors=1)`
    fn read_verdict(&mut self, line: &str, total: u64, recorder: &mut Recorder) {
        let (verdict, list) = line.split_once(" (").unwrap_or((line, ""));
        let is_own = match verdict {
            "FAILED" => true,
            "OK" | "NO TESTS RAN" => self.failing.is_empty(),
            _ => false,
        };
        if !is_own {
            return;
        }
        let failures = value_of(list, &["failures", "errors", "unexpected successes"]);
        let failed = failures.saturating_sub(self.repeats);
        let skipped = value_of(list, &["skipped", "expected failures"]);
        let passed = (total + self.fixture_errors).saturating_sub(failed + skipped);
        let counts = Counts::new(passed, failed, skipped);
        recorder.end(counts.of_which_files(self.load_failures), &self.failing);
        *self = Self::default();
    }
}

fn is_rule(line: &str, stroke: u8) -> bool {
    line.len() == RULE_WIDTH && line.bytes().all(|byte| byte == stroke)
}

/// `Ran 5 tests in 0.001s`
fn ran(line: &str) -> Option<u64> {
    let (total, rest) = leading_number(line.strip_prefix("Ran ")?)?;
    rest.starts_with(" test").then_some(total)
}
