//! Mocha's reporters that end in `3 passing (4ms)`.

use super::parse::{count_of, leading_number, numbered_item};
use super::run::Counts;
use super::{Reader, Recorder};

/// A title's lines are its suites. More than this is some other text.
const MAX_TITLE_LINES: usize = 32;

#[derive(Default)]
pub struct Mocha {
    after_blank: bool,
    /// pnpm drops them.
    has_blank_lines: bool,
    /// The summary's lines so far.
    summary: Option<Counts>,
    /// The passes shown since the last summary that was beyond doubt.
    ticks: u64,
    has_dots: bool,
    /// The last summary claimed passes that were not shown, so a test may have printed it.
    is_in_doubt: bool,
    failed: u64,
    named: u64,
    title: Vec<String>,
}

impl Reader for Mocha {
    fn read(&mut self, line: &str, recorder: &mut Recorder) {
        let after_blank = std::mem::replace(&mut self.after_blank, line.is_empty());
        if let Some(counts) = &mut self.summary
            && let Some(more) = later_summary_line(line)
        {
            *counts = counts.plus(more);
            return;
        }
        self.end_summary(recorder);
        if line.is_empty() {
            self.has_blank_lines = true;
            self.title.clear();
            return;
        }
        if line.starts_with("  ") {
            self.ticks += u64::from(line.trim_start().starts_with(['✔', '✓']));
            self.has_dots |= line.starts_with("  .") || line.starts_with("  ․");
        }
        if let Some(passed) = passing(line)
            && (after_blank || (!self.has_blank_lines && passed == self.ticks))
        {
            self.summary = Some(Counts::new(passed, 0, 0));
        } else if self.named < self.failed {
            self.read_failure(line, recorder);
        } else if is_load_failure(line) {
            recorder.load_failed();
        }
    }

    fn finish(&mut self, recorder: &mut Recorder) {
        self.end_summary(recorder);
    }
}

impl Mocha {
    fn end_summary(&mut self, recorder: &mut Recorder) {
        let Some(counts) = self.summary.take() else {
            return;
        };
        if self.is_in_doubt && counts.passed == Some(self.ticks) && counts.total() > 0 {
            recorder.reopen();
        }
        recorder.end_without_names(counts);
        self.is_in_doubt = !self.has_dots && counts.passed > Some(self.ticks);
        if !self.is_in_doubt {
            self.ticks = 0;
            self.has_dots = false;
        }
        self.failed = counts.failed.unwrap_or(0);
        self.named = 0;
    }

    /// A title starts `  1) suite`, has a line for each inner suite, and ends `test:`.
    fn read_failure(&mut self, line: &str, recorder: &mut Recorder) {
        let part = match line.strip_prefix("  ").and_then(numbered_item) {
            Some((number, part)) if number == self.named + 1 => part,
            _ if (1..MAX_TITLE_LINES).contains(&self.title.len()) => line.trim_start(),
            _ => return,
        };
        self.title.push(part.to_owned());
        if part.ends_with(':') {
            let title = std::mem::take(&mut self.title).join(" ");
            recorder.name_failure(&title[..title.len() - 1]);
            self.named += 1;
        }
    }
}

fn passing(line: &str) -> Option<u64> {
    let (count, rest) = leading_number(line.strip_prefix("  ")?)?;
    (rest.starts_with(" passing (") && rest.ends_with(')')).then_some(count)
}

fn later_summary_line(line: &str) -> Option<Counts> {
    (line.ends_with(" failing") || line.ends_with(" pending")).then(|| {
        Counts::new(
            0,
            count_of(line, &["failing"]),
            count_of(line, &["pending"]),
        )
    })
}

fn is_load_failure(line: &str) -> bool {
    line.starts_with(" Exception during run: ")
        || line.starts_with("Error: No test files found")
        || (line.starts_with("    at ") && line.contains("/mocha/lib/nodejs/esm-utils"))
}
