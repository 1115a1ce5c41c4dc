//! YAML's ways to write a value other than as one word after the colon.

use super::{Assignment, MAX_VALUE_BYTES, MAX_WORD_BYTES, Value};
use crate::text::secrets::values::{self, Form};
use crate::text::secrets::{indent_of, names::Kind};
use std::ops::Range;

impl Assignment<'_> {
    /// `start` is after the colon.
    pub(super) fn in_yaml(&self, start: usize) -> Option<Value> {
        if let Some(value) = self.block(start) {
            return Some(value);
        }
        let is_in_a_comment = self.before().contains(['#', '/', '*']);
        if !self.starts_its_line() || is_in_a_comment {
            return None;
        }
        if self.text[start..].starts_with(['\r', '\n']) {
            return self.below(start);
        }
        if self.text[start..].starts_with(['&', '!']) {
            let after_the_tag = self.after_blanks(self.word_end(start));
            return self.alone_on_its_line(after_the_tag, Form::Setting);
        }
        let line = self.from(start, MAX_WORD_BYTES).lines().next()?;
        let words = line.split(" #").next()?.trim_end();
        let is_a_passphrase =
            self.kind == Kind::Password && words.contains(' ') && values::is_a_passphrase(words);
        is_a_passphrase.then(|| (self.span_of(words), Form::Quoted))
    }

    /// On the next line, by itself or as a list's first item.
    fn below(&self, line_end: usize) -> Option<Value> {
        let start = self.next_from(line_end);
        if self.text[start..].starts_with("- ") {
            return self.item(self.after_blanks(start + 1));
        }
        let indent = self.text[line_end..start].rsplit('\n').next()?.len();
        self.alone_on_its_line(start, Form::Setting)
            .filter(|_| indent > self.before().len())
    }

    /// Plain words in a list are mostly the names of secrets, or rules for them.
    pub(super) fn item(&self, start: usize) -> Option<Value> {
        self.alone_on_its_line(start, Form::Variable)
            .filter(|(value, _)| !values::is_made_of_words(&self.text[value.clone()]))
    }

    /// In a map of several, as `secrets:` may start, whose keys say nothing.
    pub(super) fn random_values_below(&self) -> Vec<Range<usize>> {
        let rest = self.from(self.name.end, MAX_VALUE_BYTES);
        let starts_a_map = rest.starts_with(":\n") || rest.starts_with(":\r\n");
        if !starts_a_map || !self.text[self.name.clone()].ends_with('s') || !self.starts_its_line()
        {
            return Vec::new();
        }
        let lines = rest
            .lines()
            .skip(1)
            .take_while(|line| indent_of(line) > self.before().len());
        lines
            .filter_map(|line| Some(line.split_once(": ")?.1.trim().trim_matches(['"', '\''])))
            .filter(|value| values::looks_generated(value) && values::has_a_random_part(value))
            .map(|value| self.span_of(value))
            .collect()
    }

    pub(super) fn alone_on_its_line(&self, start: usize, form: Form) -> Option<Value> {
        let end = self.word_end(start);
        let is_a_key = self.text[..end].ends_with(':');
        let word =
            (end > start && !is_a_key && self.ends_its_line(end)).then_some((start..end, form));
        let string = self
            .quoted(start)
            .filter(|(value, _)| self.ends_its_line(self.after_the_quotes(value.end)));
        string.or(word)
    }

    /// YAML's `|` or `>`, and the lines that are indented under it.
    fn block(&self, start: usize) -> Option<Value> {
        let rest =
            Some(self.from(start, MAX_VALUE_BYTES)).filter(|rest| rest.starts_with(['|', '>']))?;
        let (marker, lines) = rest.split_once('\n')?;
        if !matches!(marker.trim_end(), "|" | ">" | "|-" | ">-" | "|+") {
            return None;
        }
        let inside = lines
            .split_inclusive('\n')
            .take_while(|line| indent_of(line) > self.before().len());
        let block = &lines[..inside.map(str::len).sum()];
        Some((self.span_of(block.trim()), Form::Quoted))
    }
}
