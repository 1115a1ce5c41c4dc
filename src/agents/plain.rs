//! What an agent's plain command prints, rebuilt from its stream.

use super::json::{Json, Loose};

/// An event that no reader knows still carries one of these.
const MARKS_OF_AN_EVENT: &[&str] = &["session_id", "sessionID", "sessionId", "timestamp"];

#[derive(Default)]
pub struct Printout {
    /// What is to be printed now. The reader's owner takes both.
    pub stdout: String,
    pub stderr: String,
    /// The plain command's exit status, where the stream's differs.
    pub status: Option<u8>,
    /// For stdout and stderr once the stream has ended, unless something later replaces them.
    pub(super) answer: String,
    pub(super) error: String,
    /// A message that may turn out to be the answer.
    pub(super) latest_message: String,
    /// The same, until it is known to be progress. It goes to stderr then.
    pub(super) untold_message: String,
    /// Only the model's words are printed.
    pub(super) is_silent: bool,
    /// By id, with what is printed when they end.
    pub(super) open_calls: Vec<(String, String)>,
    is_mid_line: bool,
}

/// The text, ending in a newline unless it is empty.
pub(super) fn as_lines(text: &str) -> String {
    match text.is_empty() || text.ends_with('\n') {
        true => text.into(),
        false => format!("{text}\n"),
    }
}

/// As opposed to a line that a wrapper or a plugin has printed. `has_begun` is whether a known event came before.
pub(super) fn is_an_event(line: &Json, has_begun: bool) -> bool {
    let is_marked = MARKS_OF_AN_EVENT.iter().any(|key| line.has(key));
    line.get("type").is_string() && (has_begun || is_marked)
}

impl Printout {
    pub(super) fn print(&mut self, text: &str) {
        if !text.is_empty() {
            self.stdout += text;
            self.is_mid_line = !text.ends_with('\n');
        }
    }

    pub(super) fn end_line(&mut self) {
        if self.is_mid_line {
            self.print("\n");
        }
    }

    pub(super) fn progress(&mut self, text: &str) {
        self.stderr += &as_lines(text);
    }

    pub fn finish(&mut self) {
        self.end_line();
        self.stdout += &std::mem::take(&mut self.answer);
        for text in [&mut self.untold_message, &mut self.error] {
            self.stderr += &as_lines(&std::mem::take(text));
        }
    }
}
