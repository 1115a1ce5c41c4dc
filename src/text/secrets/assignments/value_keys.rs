//! A name whose value stands under a key such as `value`, beside the name or inside it.

use super::{Assignment, REACH, Value};
use crate::text::secrets::values::Form;

/// Where the name is itself a value, its own follows under one of these, as in Kubernetes and .NET.
const VALUE_KEYS: &[&str] = &["value", "Value", "default", "<string"];

impl Assignment<'_> {
    pub(super) fn under_a_value_key(&self, name_end: usize) -> Option<Value> {
        let in_its_name = |c: char| c.is_ascii_alphanumeric() || "./".contains(c);
        let is_punctuation = |c: char| c.is_whitespace() || "\"'\\,:=>".contains(c);
        let before = self.before();
        let without_its_path = if before.ends_with(['.', '/']) {
            before.trim_end_matches(in_its_name)
        } else {
            before
        };
        let key = without_its_path.trim_end_matches(is_punctuation);
        if !["name", "Name", "key", "Key", "variable"]
            .iter()
            .any(|word| key.ends_with(word))
        {
            return None;
        }
        let rest = self.from(name_end, REACH);
        let (at, key) = VALUE_KEYS
            .iter()
            .filter_map(|key| Some((rest.find(key)?, key)))
            .min()?;
        let is_of_another = rest[..at].contains(['}', ')', ';'])
            || rest[..at].contains("- ")
            || rest[..at].contains("/>");
        let after = rest[at + key.len()..]
            .trim_start_matches(['"', '\\', ' '])
            .strip_prefix([':', '=', '>'])
            .filter(|_| !is_of_another)?;
        let start = self.after_blanks(name_end + rest.len() - after.len());
        if self.text[..start].ends_with('>') {
            return self.element(start);
        }
        self.quoted(start)
            .or_else(|| Some((start..self.word_end(start), Form::Variable)))
    }

    /// As in `"password": {"sensitive": true, "value": "…"}`, where `start` is at the brace.
    pub(super) fn value_of_an_object(&self, start: usize) -> Option<Value> {
        let fields = self
            .from(start, REACH)
            .strip_prefix('{')?
            .split(['{', '}'])
            .next()?;
        let (_, after) = ["value", "default"]
            .iter()
            .find_map(|key| fields.split_once(key))?;
        let after = after
            .trim_start_matches(['"', '\\', ' '])
            .strip_prefix([':', '='])?;
        self.quoted(self.after_blanks(self.span_of(after).start))
    }

    /// As in a list's item that has `value: …` on one line and `name: NAME` on the next.
    pub(super) fn value_before_the_name(&self) -> Option<Value> {
        let before = self.before();
        if before.trim_start() != "name: " {
            return None;
        }
        let line_start = self.name.start - before.len();
        let earlier = &self.text[self
            .text
            .ceil_char_boundary(line_start.saturating_sub(REACH))
            ..line_start];
        let value = earlier
            .lines()
            .next_back()?
            .trim_start()
            .strip_prefix("- value: ")?;
        self.alone_on_its_line(self.span_of(value).start, Form::Variable)
    }
}
