//! Bats's pretty format. Through a pipe its default is TAP.

use super::parse::{before_last, count_of, leading_number};
use super::run::{Counts, Names};
use super::{Reader, Recorder};

#[derive(Default)]
pub struct Bats {
    after_blank: bool,
    has_results: bool,
    failing: Names,
    load_failures: u64,
}

/// Bats reports a file that does not load as a failing test with one of these names.
pub fn is_load_failure(name: &str) -> bool {
    ["setup_file failed", "setup_suite", "bats-gather-tests"].contains(&name)
}

impl Reader for Bats {
    fn read(&mut self, line: &str, recorder: &mut Recorder) {
        if let Some(name) = line.strip_prefix(" ✗ ") {
            self.has_results = true;
            self.failing.push(name);
            self.load_failures += u64::from(is_load_failure(name));
        } else if line.starts_with(" ✓ ") || line.starts_with(" - ") {
            self.has_results = true;
        } else if self.after_blank
            && let Some((total, rest)) = leading_number(line)
            && is_summary(rest)
            && (self.has_results || total == 0)
        {
            self.end(total, rest, recorder);
            *self = Self::default();
        }
        self.after_blank = line.is_empty();
    }
}

/// `text` follows the total in `5 tests, 1 failure, 2 skipped`.
fn is_summary(text: &str) -> bool {
    let mut items = text.split(", ");
    matches!(items.next(), Some(" test" | " tests"))
        && items.next().is_some_and(|item| item.contains(" failure"))
}

impl Bats {
    fn end(&self, total: u64, list: &str, recorder: &mut Recorder) {
        let failed = count_of(list, &["failure", "timed out"]);
        let skipped = count_of(list, &["skipped"]);
        let passed = total.saturating_sub(failed + skipped + count_of(list, &["not run"]));
        let counts = Counts::new(passed, failed, skipped);
        recorder.end_without_names(counts.of_which_files(self.load_failures));
        // With `--timing` each name ends in its duration: `adds [3]`.
        let is_timed = list.contains(" in ");
        for name in self.failing.iter() {
            if is_timed {
                recorder.name_failure(before_last(name, " ["));
            } else {
                recorder.name_failure(name);
            }
        }
    }
}
