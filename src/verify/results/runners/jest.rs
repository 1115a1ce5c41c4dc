//! Jest.

use super::parse::{count_of, is_script};
use super::run::{Counts, Names};
use super::{Reader, Recorder};

/// Headings that look like a failing test's.
const NOT_TESTS: [&str; 2] = ["Console", "Test suite failed to run"];

#[derive(Default)]
pub struct Jest {
    in_failed_file: bool,
    /// A test with several errors gets a heading for each.
    last_heading: String,
    failing: Names,
    after_suites_line: bool,
    /// On a terminal Jest draws the summary again and again while files run.
    is_redrawing: bool,
    summary: Option<Counts>,
}

impl Reader for Jest {
    fn read(&mut self, line: &str, recorder: &mut Recorder) {
        let after_suites_line = self.after_suites_line;
        self.after_suites_line = line.starts_with("Test Suites: ");
        if let Some(status) = file_status(line) {
            recorder.begin_unless_open();
            self.is_redrawing |= status == "RUNS";
            self.in_failed_file = status == "FAIL";
            self.last_heading.clear();
        } else if let Some(heading) = line.strip_prefix("  ● ") {
            if self.in_failed_file && heading != self.last_heading && !NOT_TESTS.contains(&heading)
            {
                self.failing.push(heading);
                heading.clone_into(&mut self.last_heading);
            }
        } else if line == "Summary of all failing tests" {
            self.failing.clear();
        } else if after_suites_line && let Some(list) = line.strip_prefix("Tests: ") {
            self.summary = Some(Counts::new(
                count_of(list, &["passed"]),
                count_of(list, &["failed"]),
                count_of(list, &["skipped", "todo"]),
            ));
            if !self.is_redrawing {
                self.end(recorder);
            }
        } else if line.starts_with("Ran all test suites") {
            self.end(recorder);
        } else if line.starts_with("No tests found, exiting with code ")
            || line.starts_with("No tests found related to files changed")
        {
            recorder.end_without_names(Counts::NO_TESTS);
        }
    }
}

impl Jest {
    fn end(&mut self, recorder: &mut Recorder) {
        if let Some(counts) = self.summary {
            recorder.end(counts, &self.failing);
            *self = Self::default();
        }
    }
}

/// The first word of `FAIL test/a.test.js (5.1 s)`, which colour pads with spaces.
fn file_status(line: &str) -> Option<&str> {
    let line = line.strip_prefix(' ').unwrap_or(line);
    let (status, rest) = line.split_at_checked("PASS".len())?;
    let is_status = matches!(status, "PASS" | "FAIL" | "RUNS") && rest.starts_with(' ');
    let is_path = |word: &str| is_script(word) || word.contains('/');
    (is_status && rest.split(' ').any(is_path)).then_some(status)
}
