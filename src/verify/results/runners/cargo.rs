//! `cargo test`: one run for each test binary.

use super::parse::{count_of, leading_number};
use super::run::{Counts, Names};
use super::{Reader, Recorder};

#[derive(Default)]
pub struct Cargo {
    binary: Option<Binary>,
    /// A binary that never says `running 3 tests` has a harness of its own.
    awaits_announcement: bool,
    has_own_harness: bool,
}

#[derive(Default)]
struct Binary {
    announced: u64,
    /// What a run inside a test has announced.
    nested: Option<u64>,
    has_failures: bool,
    in_failure_list: bool,
    failing: Names,
}

impl Reader for Cargo {
    fn read(&mut self, line: &str, recorder: &mut Recorder) {
        if let Some(binary) = &mut self.binary {
            if let Some(counts) = binary.read(line) {
                recorder.end(counts, &binary.failing);
                self.binary = None;
            }
        } else if let Some(announced) = announcement(line) {
            recorder.begin();
            self.awaits_announcement = false;
            self.binary = Some(Binary {
                announced,
                ..Binary::default()
            });
        } else if is_launch(line) {
            self.has_own_harness |= self.awaits_announcement;
            self.awaits_announcement = true;
        } else if line.starts_with("error: could not compile `") {
            recorder.load_failed();
        }
    }

    fn finish(&mut self, recorder: &mut Recorder) {
        if (self.has_own_harness || self.awaits_announcement) && self.binary.is_none() {
            recorder.end_without_names(Counts::UNREAD);
        }
    }
}

impl Binary {
    /// Gives the counts at the binary's last line.
    fn read(&mut self, line: &str) -> Option<Counts> {
        self.in_failure_list &= line.starts_with("    ");
        if line == "failures:" {
            // Captured output comes first, so the last list is the binary's own.
            self.failing.clear();
            self.in_failure_list = true;
            self.has_failures |= self.nested.is_none();
        } else if self.in_failure_list {
            self.failing.push(line);
        } else if let Some(announced) = announcement(line) {
            self.nested = Some(announced);
        } else if let Some(result) = line.strip_prefix("test result: ") {
            return self.own_result(result);
        } else if line.starts_with("  process didn't exit successfully") && !self.has_failures {
            return Some(Counts::UNKNOWN);
        }
        None
    }

    fn own_result(&mut self, result: &str) -> Option<Counts> {
        let (_, list) = result.split_once(". ")?;
        let counts = Counts::new(
            count_of(list, &["passed", "measured"]),
            count_of(list, &["failed"]),
            count_of(list, &["ignored"]),
        );
        let is_nested = self.nested.take_if(|total| *total == counts.total());
        let hides_failures = !counts.has_failures() && self.has_failures;
        if is_nested.is_some() || hides_failures || counts.total() != self.announced {
            self.failing.clear();
            return None;
        }
        Some(counts)
    }
}

fn announcement(line: &str) -> Option<u64> {
    let (count, rest) = leading_number(line.strip_prefix("running ")?)?;
    matches!(rest, " test" | " tests").then_some(count)
}

/// `Running tests/alpha.rs (target/debug/deps/alpha-59e9)`, or `Doc-tests project`.
fn is_launch(line: &str) -> bool {
    line.starts_with("   Doc-tests ")
        || (line.starts_with("     Running ") && line.contains(".rs ("))
}
