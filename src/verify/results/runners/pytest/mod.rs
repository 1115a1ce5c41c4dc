//! pytest: where a session begins and ends. Its captured output can hold whole sessions.

mod line;
mod session;

use super::{Reader, Recorder, parse, run};
use line::Summary;
use run::Counts;
use session::Session;

#[derive(Default)]
pub struct Pytest {
    /// Kept after its end, in case a test printed that summary.
    session: Session,
    /// Sessions that a test has started and that have not ended.
    nested: u64,
    /// The last summary that was taken for a nested session's.
    nested_summary: Option<Summary>,
    may_resume: bool,
    /// The last line, if it was progress with no percentage, as `-s` and `-x` leave it.
    bare_marks: Option<Counts>,
}

impl Reader for Pytest {
    fn read(&mut self, text: &str, recorder: &mut Recorder) {
        let bare_marks = self.bare_marks;
        if line::is_header(text) {
            self.read_header(text, recorder);
        } else if let Some(summary) = line::summary(text) {
            self.read_summary(summary, recorder);
        } else if recorder.is_open() {
            if self.nested == 0 {
                self.session.read(text, bare_marks);
            }
        } else if line::quiet_progress(text).is_some() {
            self.begin(None, recorder);
            self.session.read(text, None);
        } else if line::is_report_heading(text) {
            self.resume_or_begin(recorder);
            self.session.read(text, bare_marks);
        } else if text.starts_with("ImportError while loading conftest ") {
            recorder.load_failed();
        }
        self.bare_marks = line::marks(text);
    }

    fn finish(&mut self, recorder: &mut Recorder) {
        if !recorder.is_open() {
            return;
        }
        match &self.nested_summary {
            // A nested session crashed, and was given its parent's summary.
            Some(summary) if self.session.could_end_with(summary) => {
                recorder.end(self.session.counts(summary), self.session.failing());
            }
            _ => self.end_without_summary(recorder),
        }
    }
}

impl Pytest {
    fn begin(&mut self, header_width: Option<usize>, recorder: &mut Recorder) {
        *self = Self {
            session: Session::new(header_width),
            ..Self::default()
        };
        recorder.begin();
    }

    fn resume_or_begin(&mut self, recorder: &mut Recorder) {
        if self.may_resume {
            recorder.reopen();
        } else {
            self.begin(None, recorder);
        }
    }

    fn read_header(&mut self, text: &str, recorder: &mut Recorder) {
        if recorder.is_open() && self.session.is_between_reports() {
            self.end_without_summary(recorder);
        }
        if recorder.is_open() {
            self.nested += 1;
        } else {
            self.begin(Some(text.len()), recorder);
        }
    }

    fn read_summary(&mut self, summary: Summary, recorder: &mut Recorder) {
        if self.nested > 0 {
            self.nested -= 1;
            self.nested_summary = Some(summary);
            return;
        }
        let after_marks = self.bare_marks.is_some();
        if !recorder.is_open() {
            // A quiet session that finds no test prints its summary and nothing else.
            self.may_resume &= !summary.is_empty() && self.session.could_end_with(&summary);
            self.resume_or_begin(recorder);
        } else if !self.session.could_end_with(&summary) {
            return;
        }
        recorder.end(self.session.counts(&summary), self.session.failing());
        self.may_resume = !after_marks && self.session.test_may_be_printing();
    }

    /// `-qq` prints progress and no summary.
    fn end_without_summary(&mut self, recorder: &mut Recorder) {
        if let Some(counts) = self.session.counts_from_progress() {
            // With no last line, other runners' runs are more likely after this one than inside it.
            recorder.begin();
            recorder.end(counts, self.session.failing());
        }
    }
}
