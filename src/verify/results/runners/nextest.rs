//! `cargo nextest run`.

use super::parse::count_of;
use super::run::Counts;
use super::{Reader, Recorder};

/// Failures have too many statuses to list, with one for each signal.
const NOT_FAILURES: [&str; 6] = ["PASS", "SKIP", "SLOW", "LEAK", "FLAKY", "TMPASS"];

/// Nextest right-aligns a line's status in this many columns, and indents a test's output further.
const STATUS_WIDTH: usize = 12;

#[derive(Default)]
pub struct Nextest {
    /// Failures that the list after the summary has yet to name.
    unnamed: u64,
}

impl Reader for Nextest {
    fn read(&mut self, line: &str, recorder: &mut Recorder) {
        if line.starts_with("    Starting ") && line.contains(" across ") {
            self.unnamed = 0;
            recorder.begin_unless_open();
        } else if line.starts_with("     Summary [")
            && let Some((_, list)) = line.split_once(" run: ")
        {
            self.unnamed = count_of(list, &["failed", "exec failed", "timed out"]);
            let passed = count_of(list, &["passed"]);
            let skipped = count_of(list, &["skipped"]);
            recorder.end_without_names(Counts::new(passed, self.unnamed, skipped));
        } else if self.unnamed > 0
            && let Some(name) = failure(line)
        {
            self.unnamed -= 1;
            recorder.name_failure(name);
        }
    }
}

/// The name in `FAIL [   0.019s] (4/5) project::alpha subtracts`.
fn failure(line: &str) -> Option<&str> {
    let (status, rest) = line.split_at_checked(STATUS_WIDTH)?;
    let (_duration, test) = rest.strip_prefix(" [")?.split_once("s] ")?;
    if status.split(' ').any(|word| NOT_FAILURES.contains(&word)) {
        return None;
    }
    match test.strip_prefix('(') {
        Some(counter) => Some(counter.split_once(") ")?.1),
        None => Some(test),
    }
}
