//! Vitest.

use super::parse::count_of;
use super::run::{Counts, Names};
use super::{Reader, Recorder};

#[derive(Default)]
pub struct Vitest {
    /// Each run has a header, so a second summary under one header replaces the first.
    has_header: bool,
    /// Files that fail to load are listed the same way, under another banner.
    in_failed_tests: bool,
    after_files_line: bool,
    failing: Names,
}

impl Reader for Vitest {
    fn read(&mut self, line: &str, recorder: &mut Recorder) {
        let after_files_line = self.after_files_line;
        self.after_files_line = line.starts_with(" Test Files  ");
        if line.starts_with(" RUN  v") {
            *self = Self::default();
            self.has_header = true;
            recorder.begin();
        } else if line.starts_with('⎯') && line.contains(" Failed ") {
            self.in_failed_tests = line.contains(" Failed Tests ");
            self.resume(recorder);
        } else if let Some(name) = line.strip_prefix(" FAIL  ") {
            if self.in_failed_tests {
                self.failing.push_once(name);
            }
        } else if after_files_line && let Some(list) = line.strip_prefix("      Tests  ") {
            let counts = Counts::new(
                count_of(list, &["passed", "expected fail"]),
                count_of(list, &["failed"]),
                count_of(list, &["skipped", "todo"]),
            );
            self.resume(recorder);
            recorder.end(counts, &std::mem::take(&mut self.failing));
            self.in_failed_tests = false;
        } else if line.starts_with("No test files found, exiting with code ") {
            recorder.end_without_names(Counts::NO_TESTS);
        }
    }
}

impl Vitest {
    fn resume(&self, recorder: &mut Recorder) {
        if self.has_header && !recorder.is_open() {
            recorder.reopen();
        }
    }
}
