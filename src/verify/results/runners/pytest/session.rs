//! What one pytest session prints between its header and its summary.

use super::line::{self, Summary};
use super::parse::leading_number;
use super::run::{Counts, Names};

#[derive(Default)]
pub struct Session {
    /// `None` in a quiet session, which has no header.
    header_width: Option<usize>,
    section: Section,
    progress: Counts,
    last_marks: Option<Counts>,
    reached_last_test: bool,
    stopped_at_failure: bool,
    has_captured_output: bool,
    has_failures: bool,
    /// Files that failed to load, by their headings and by the short summary. Either may be off.
    load_failures_headed: u64,
    load_failures_listed: u64,
    /// The sources of names, best first. Options turn each of them off.
    listed: Names,
    verbose: Names,
    headed: Names,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Section {
    #[default]
    Progress,
    Failures,
    ShortSummary,
    Other,
}

impl Session {
    pub fn new(header_width: Option<usize>) -> Self {
        Self {
            header_width,
            ..Self::default()
        }
    }

    /// `bare_marks` is the line before, if that was progress with no percentage.
    pub fn read(&mut self, text: &str, bare_marks: Option<Counts>) {
        if let Some(title) = line::framed(text, '=') {
            if self.section == Section::Progress {
                self.last_marks = bare_marks;
            }
            self.enter(title);
        } else if let Some(title) = line::framed(text, '-') {
            self.has_captured_output |= title.starts_with("Captured ");
        } else if let Some(title) = line::framed(text, '!') {
            self.read_interruption(title);
        } else {
            match self.section {
                Section::Progress => self.read_progress(text),
                Section::Failures => self.read_failure_heading(text),
                Section::ShortSummary => self.read_short_summary(text),
                Section::Other => {}
            }
        }
    }

    fn enter(&mut self, title: &str) {
        match title {
            "FAILURES" | "ERRORS" => {
                self.has_failures |= !self.has_captured_output;
                self.section = Section::Failures;
            }
            "short test summary info" => {
                // Any earlier one was in a test's output.
                self.listed.clear();
                self.load_failures_listed = 0;
                self.section = Section::ShortSummary;
            }
            "PASSES" | "XFAILURES" | "XPASSES" | "warnings summary" => {
                self.section = Section::Other
            }
            _ => {}
        }
    }

    fn read_interruption(&mut self, title: &str) {
        self.stopped_at_failure |= title.starts_with("stopping after ");
        if title.ends_with(" during collection")
            && let Some((files, _)) = title.strip_prefix("Interrupted: ").and_then(leading_number)
        {
            self.load_failures_listed = files;
        }
    }

    fn read_progress(&mut self, text: &str) {
        self.reached_last_test |= text.ends_with("[100%]");
        if let Some(counts) = line::quiet_progress(text) {
            self.progress = self.progress.plus(counts);
        } else if let Some(test) = line::verbose_failure(text) {
            self.verbose.push_once(test);
        }
    }

    fn read_failure_heading(&mut self, text: &str) {
        // `_ _ _ _` parts the frames of a traceback.
        let Some(title) = line::framed(text, '_').filter(|title| !title.starts_with("_ ")) else {
            return;
        };
        if title.starts_with("ERROR collecting ") {
            self.load_failures_headed += 1;
        } else {
            let test = title
                .trim_start_matches("ERROR at setup of ")
                .trim_start_matches("ERROR at teardown of ");
            self.headed.push_once(test);
        }
    }

    fn read_short_summary(&mut self, text: &str) {
        if let Some(entry) = text.strip_prefix("FAILED ") {
            self.listed.push_once(line::without_message(entry));
        } else if let Some(entry) = text.strip_prefix("ERROR ") {
            match line::without_message(entry) {
                test if test.contains("::") => self.listed.push_once(test),
                _file => self.load_failures_listed += 1,
            }
        } else if text.contains("SUBFAIL")
            && let Some(test) = text.split(' ').find(|word| word.contains(".py::"))
        {
            self.listed.push_once(test);
        }
    }

    /// Whether the summary agrees with what the session has printed.
    pub fn could_end_with(&self, summary: &Summary) -> bool {
        let has_same_frame = match (self.header_width, summary.width) {
            (Some(header), Some(summary)) => summary + 1 >= header,
            (None, None) => true,
            (Some(_), None) | (None, Some(_)) => false,
        };
        let has_failures = self.has_failures || self.progress.has_failures();
        has_same_frame && (!has_failures || summary.failed + summary.errors > 0)
    }

    /// Whether a summary here may be a test's: in captured output, or live with `-s`.
    pub fn test_may_be_printing(&self) -> bool {
        self.has_captured_output || (self.section == Section::Progress && !self.reached_last_test)
    }

    /// Whether every test has run, and no test's output is being shown.
    pub fn is_between_reports(&self) -> bool {
        self.reached_last_test && !self.has_captured_output
    }

    pub fn counts(&self, summary: &Summary) -> Counts {
        let load_failures = self.load_failures_headed.max(self.load_failures_listed);
        let failed = summary.failed + summary.errors.saturating_sub(load_failures);
        Counts::new(summary.passed, failed, summary.skipped)
    }

    pub fn counts_from_progress(&self) -> Option<Counts> {
        if self.header_width.is_some() {
            None
        } else if self.reached_last_test {
            Some(self.progress)
        } else if self.stopped_at_failure && self.last_marks.is_some() {
            self.last_marks.map(|marks| self.progress.plus(marks))
        } else {
            let only_load_failures = self.load_failures_listed > 0 && self.failing().is_empty();
            only_load_failures.then_some(Counts::NO_TESTS)
        }
    }

    pub fn failing(&self) -> &Names {
        [&self.listed, &self.verbose]
            .into_iter()
            .find(|names| !names.is_empty())
            .unwrap_or(&self.headed)
    }
}
