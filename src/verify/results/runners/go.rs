//! `go test`: one run for each package. A subtest counts as a test, and so does its parent.

use rustc_hash::FxHashSet;

use super::run::{Counts, Names};
use super::{Reader, Recorder};
use crate::text::hash;

#[derive(Default)]
pub struct Go {
    /// Without `-v`, Go prints neither passes nor skips.
    is_verbose: bool,
    running: Running,
    passed: u64,
    failed: u64,
    skipped: u64,
    failing: Names,
    warned_of_no_tests: bool,
}

/// The tests that have started and have no result yet. Any other result was printed by a test.
#[derive(Default)]
struct Running {
    hashes: FxHashSet<u64>,
    /// Those that did not fit.
    untracked: u64,
}

impl Running {
    const MAX_TRACKED: usize = 50_000;

    fn start(&mut self, name: &str) {
        if self.hashes.len() < Self::MAX_TRACKED {
            self.hashes.insert(hash(name));
        } else {
            self.untracked += 1;
        }
    }

    /// Whether the test was running.
    fn stop(&mut self, name: &str) -> bool {
        if self.hashes.remove(&hash(name)) {
            return true;
        }
        let may_be_untracked = self.untracked > 0;
        self.untracked = self.untracked.saturating_sub(1);
        may_be_untracked
    }

    fn is_empty(&self) -> bool {
        self.hashes.is_empty()
    }
}

impl Reader for Go {
    fn read(&mut self, line: &str, recorder: &mut Recorder) {
        if let Some(name) = line.strip_prefix("=== RUN ") {
            recorder.begin_unless_open();
            self.is_verbose = true;
            self.running.start(name.trim_start());
        } else if let Some(counts) = self.package_result(line) {
            recorder.end(counts, &self.failing);
            *self = Self::default();
        } else if line == "testing: warning: no tests to run" {
            self.warned_of_no_tests = true;
        } else if self.is_verbose {
            // A test's output without a final line break comes before the result, on its line.
            if let Some((_, result)) = line.rsplit_once("--- ")
                && let Some((status, name)) = test_result(result)
                && self.running.stop(name)
            {
                self.count(status, name);
            }
        } else if let Some(result) = line.trim_ascii_start().strip_prefix("--- ")
            && let Some(("FAIL", name)) = test_result(result)
        {
            recorder.begin_unless_open();
            self.count("FAIL", name);
        }
    }
}

impl Go {
    fn count(&mut self, status: &str, name: &str) {
        match status {
            "PASS" => self.passed += 1,
            "SKIP" => self.skipped += 1,
            _ => {
                self.failed += 1;
                self.failing.push(name);
            }
        }
    }

    /// The package's counts, if `line` closes it.
    fn package_result(&self, line: &str) -> Option<Counts> {
        if let Some(rest) = line.strip_prefix("FAIL\t") {
            return if rest.ends_with(" [build failed]") || rest.ends_with(" [setup failed]") {
                Some(Counts::NO_TESTS)
            } else if !rest.contains('\t') {
                None
            } else if self.failed == 0 {
                // A timeout, or an exit from inside a test.
                Some(Counts::UNKNOWN)
            } else {
                Some(self.counts())
            };
        }
        if self.failed > 0 || !self.running.is_empty() {
            return None;
        }
        if line.starts_with("ok  \t") {
            let is_empty = self.warned_of_no_tests || line.ends_with("[no tests to run]");
            return Some(if is_empty && !self.is_verbose {
                Counts::NO_TESTS
            } else {
                self.counts()
            });
        }
        has_no_test_files(line).then_some(Counts::NO_TESTS)
    }

    fn counts(&self) -> Counts {
        Counts {
            passed: self.is_verbose.then_some(self.passed),
            failed: Some(self.failed),
            skipped: self.is_verbose.then_some(self.skipped),
            ran: Some(true),
        }
    }
}

/// Splits `FAIL: TestAdds (0.00s)` into the status and the name.
fn test_result(text: &str) -> Option<(&str, &str)> {
    let (status, rest) = text.split_once(": ")?;
    let (name, _duration) = rest.strip_suffix("s)")?.rsplit_once(" (")?;
    matches!(status, "PASS" | "FAIL" | "SKIP").then_some((status, name))
}

/// With `-cover`, such a package gets a line with no status.
fn has_no_test_files(line: &str) -> bool {
    (line.starts_with("?   \t") && line.ends_with("[no test files]"))
        || (line.starts_with('\t') && line.ends_with("\t\tcoverage: 0.0% of statements"))
}
