//! Minitest, also as Rails runs it.

use super::parse::{before_last, count_of, leading_number, numbered_item};
use super::run::{Counts, Names};
use super::{Reader, Recorder};

#[derive(Default)]
pub struct Minitest {
    /// Tests print before `Finished in`, and the summary comes after it.
    has_finished: bool,
    after_failure_heading: bool,
    failing: Names,
    saw_load_error: bool,
}

impl Reader for Minitest {
    fn read(&mut self, line: &str, recorder: &mut Recorder) {
        if recorder.is_open() {
            self.read_in_run(line, recorder);
        } else if is_header(line) {
            *self = Self::default();
            recorder.begin();
        } else if line.ends_with("(LoadError)") || line.ends_with("(SyntaxError)") {
            self.saw_load_error = true;
        } else if self.saw_load_error && is_test_file_frame(line) {
            recorder.load_failed();
        }
    }
}

impl Minitest {
    fn read_in_run(&mut self, line: &str, recorder: &mut Recorder) {
        if self.after_failure_heading {
            let heading = line.strip_suffix(':').unwrap_or(line);
            self.failing.push(without_location(heading));
        } else if line.starts_with("Finished in ") || line.starts_with("Fabulous run in ") {
            self.has_finished = true;
        } else if self.has_finished
            && let Some(counts) = summary(line)
            && (counts.has_failures() || self.failing.is_empty())
        {
            recorder.end(counts, &self.failing);
        }
        let heading = numbered_item(line.trim_start()).map_or(line, |(_, rest)| rest);
        self.after_failure_heading = matches!(heading, "Failure:" | "Error:");
    }
}

fn is_header(line: &str) -> bool {
    (line.starts_with("Run options: ") || line.starts_with("Started with run options "))
        && line.contains("--seed")
}

/// `5 runs, 4 assertions, 1 failures, 0 errors, 1 skips`
fn summary(line: &str) -> Option<Counts> {
    let (total, list) = leading_number(line).filter(|_| line.ends_with(" skips"))?;
    let failed = count_of(list, &["failures", "errors"]);
    let skipped = count_of(list, &["skips"]);
    let passed = total.saturating_sub(failed + skipped);
    Some(Counts::new(passed, failed, skipped))
}

/// Drops `[test/a_test.rb:7]`, but not brackets that are part of the name.
fn without_location(heading: &str) -> &str {
    let name = before_last(heading, " [");
    if heading[name.len()..].contains(':') {
        name
    } else {
        heading
    }
}

fn is_test_file_frame(line: &str) -> bool {
    line.starts_with("\tfrom ") && (line.contains("_test.rb:") || line.contains("/test_"))
}
