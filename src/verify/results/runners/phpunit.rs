//! PHPUnit.

use super::parse::{leading_number, numbered_item, value_of};
use super::run::{Counts, Names};
use super::{Reader, Recorder};

#[derive(Default)]
pub struct Phpunit {
    /// Tests print before `Time:`, and the summary comes after it.
    has_finished: bool,
    /// Inside a list of failures or errors, the number of its next entry.
    next_entry: Option<u64>,
    listed: Names,
    /// `--testdox` marks failures as it goes, and may list none.
    marked: Names,
}

impl Reader for Phpunit {
    fn read(&mut self, line: &str, recorder: &mut Recorder) {
        if recorder.is_open() {
            self.read_in_run(line, recorder);
        } else if line.starts_with("PHPUnit ") && line.contains(" by Sebastian Bergmann") {
            *self = Self::default();
            recorder.begin();
        } else if is_loader_frame(line) {
            recorder.load_failed();
        }
    }
}

impl Phpunit {
    fn read_in_run(&mut self, line: &str, recorder: &mut Recorder) {
        if line == "No tests executed!" {
            recorder.end_without_names(Counts::NO_TESTS);
        } else if line.starts_with("Time: ") {
            self.has_finished = true;
        } else if let Some(name) = line.strip_prefix(" ✘ ") {
            self.marked.push_once(name);
        } else if let Some(kind) = list_heading(line) {
            let is_of_failures =
                matches!(kind, " failure:" | " failures:" | " error:" | " errors:");
            self.next_entry = is_of_failures.then_some(1);
        } else if let Some((number, name)) = numbered_item(line)
            && self.next_entry == Some(number)
        {
            self.next_entry = Some(number + 1);
            self.listed.push(without_arguments(name));
        } else if self.has_finished
            && let Some(counts) = summary(line)
        {
            let failing = if self.listed.is_empty() {
                &self.marked
            } else {
                &self.listed
            };
            if counts.has_failures() || failing.is_empty() {
                recorder.end(counts, failing);
            }
        }
    }
}

/// What follows the number in `There were 2 failures:`.
fn list_heading(line: &str) -> Option<&str> {
    let rest = line
        .strip_prefix("There was ")
        .or_else(|| line.strip_prefix("There were "))?;
    Some(leading_number(rest)?.1)
}

/// Drops the values after `with data set #0`.
fn without_arguments(name: &str) -> &str {
    name.split_once(" (").map_or(name, |(name, _)| name)
}

/// `OK (5 tests, 5 assertions)`, or `Tests: 5, Assertions: 4, Failures: 1.`
fn summary(line: &str) -> Option<Counts> {
    if let Some(rest) = line.strip_prefix("OK (") {
        return Some(Counts::new(leading_number(rest)?.0, 0, 0));
    }
    let (total, list) = leading_number(line.strip_prefix("Tests: ")?)?;
    let failed = value_of(list, &["Failures", "Errors"]);
    let skipped = value_of(list, &["Skipped", "Incomplete"]);
    let passed = total.saturating_sub(failed + skipped);
    Some(Counts::new(passed, failed, skipped))
}

/// A line of the stack trace of a test file that does not load.
fn is_loader_frame(line: &str) -> bool {
    line.starts_with('#')
        && (line.contains(r"PHPUnit\Util\FileLoader")
            || line.contains(r"PHPUnit\Runner\TestSuiteLoader"))
}
