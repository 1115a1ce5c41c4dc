//! The text around a name, read only so far, which keeps a long line linear.

use super::{Assignment, REACH};
use crate::text::secrets::{back, is_blank, run, span_in};
use std::ops::Range;

impl Assignment<'_> {
    pub(super) fn bytes(&self) -> &[u8] {
        self.text.as_bytes()
    }

    /// What follows, as far as it is read.
    pub(super) fn from(&self, at: usize, most: usize) -> &str {
        &self.text[at..self.text.floor_char_boundary(at + most)]
    }

    /// `part` is a slice of the text.
    pub(super) fn span_of(&self, part: &str) -> Range<usize> {
        span_in(self.text, part)
    }

    /// What stands before the name on its line, as far as that is read.
    pub(super) fn before(&self) -> &str {
        let start = back(self.bytes(), self.name.start, REACH, |byte| byte != b'\n');
        let line = &self.text[self.text.ceil_char_boundary(start)..self.name.start];
        line.rsplit("\\n").next().unwrap_or(line)
    }

    /// The word before the one that the name ends.
    pub(super) fn previous_word(&self) -> &str {
        let earlier = self
            .before()
            .trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "./:_-\"'".contains(c));
        earlier.split_whitespace().next_back().unwrap_or_default()
    }

    /// What stands before the name may be a line's number, a list's dash, a diff's sign or the rest of a dotted key.
    pub(super) fn starts_its_line(&self) -> bool {
        let before = self.before();
        let is_a_member = ["self.", "this.", "@", "$"]
            .iter()
            .any(|owner| before.ends_with(owner));
        let before_its_key =
            before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "._".contains(c));
        !is_a_member && !before_its_key.contains(char::is_alphabetic)
    }

    pub(super) fn is_a_flag(&self) -> bool {
        self.text[self.name.clone()].starts_with('-')
            && !self.before().ends_with(|c: char| c.is_alphanumeric())
    }

    /// Of an INI file, whose lines look like assignments in code.
    pub(super) fn is_in_a_section(&self) -> bool {
        const SECTION_REACH: usize = 400;
        let start = self
            .text
            .ceil_char_boundary(self.name.start.saturating_sub(SECTION_REACH));
        let mut lines = self.text[start..self.name.start].lines();
        lines.any(|line| {
            line.starts_with('[') && line.trim_end().ends_with(']') && !line.contains(',')
        })
    }

    pub(super) fn after_blanks(&self, at: usize) -> usize {
        run(self.bytes(), at, is_blank)
    }

    /// After any whitespace, line breaks included.
    pub(super) fn next_from(&self, at: usize) -> usize {
        at + run(self.from(at, REACH).as_bytes(), 0, |byte| {
            byte.is_ascii_whitespace()
        })
    }

    pub(super) fn ends_its_line(&self, at: usize) -> bool {
        let rest = &self.text[self.after_blanks(at)..];
        rest.is_empty()
            || rest.starts_with(['\n', '\r', '#'])
            || rest.starts_with("\\n")
            || rest.starts_with("\\r")
    }
}
