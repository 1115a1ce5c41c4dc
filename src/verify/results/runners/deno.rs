//! `deno test`. Steps are not counted, but a failing step is named in place of its test.

use super::parse::{before_last, count_of, leading_number};
use super::run::{Counts, Names};
use super::{Reader, Recorder};

#[derive(Default)]
pub struct Deno {
    after_blank: bool,
    in_test_output: bool,
    in_failure_list: bool,
    failing: Names,
    load_failures: u64,
}

impl Reader for Deno {
    fn read(&mut self, line: &str, recorder: &mut Recorder) {
        let after_blank = std::mem::replace(&mut self.after_blank, line.is_empty());
        if line == "------- output -------" {
            self.in_test_output = true;
        } else if self.in_test_output {
            self.in_test_output = !line.ends_with("output end -----");
        } else if is_file_heading(line) {
            recorder.begin_unless_open();
        } else if line == " FAILURES" {
            self.in_failure_list = true;
        } else if after_blank && let Some(counts) = summary(line) {
            recorder.end(counts.of_which_files(self.load_failures), &self.failing);
            *self = Self::default();
        } else if self.in_failure_list {
            if let Some(file) = line.strip_suffix(" (uncaught error)") {
                self.load_failures += 1;
                self.failing.push(file);
            } else if line.contains(" => ") {
                self.failing.push(before_last(line, " => "));
            }
        } else if line == "error: No test modules found"
            || line.starts_with("error: Type checking failed")
        {
            recorder.load_failed();
        }
    }
}

/// `running 3 tests from ./a_test.ts`
fn is_file_heading(line: &str) -> bool {
    line.strip_prefix("running ")
        .and_then(leading_number)
        .is_some_and(|(_, rest)| {
            rest.starts_with(" tests from ") || rest.starts_with(" test from ")
        })
}

/// `FAILED | 2 passed | 1 failed | 1 ignored (113ms)`
fn summary(line: &str) -> Option<Counts> {
    let list = line
        .strip_prefix("ok | ")
        .or_else(|| line.strip_prefix("FAILED | "))
        .filter(|list| list.contains(" passed"))?;
    Some(Counts::new(
        count_of(list, &["passed"]),
        count_of(list, &["failed"]),
        count_of(list, &["ignored"]),
    ))
}
