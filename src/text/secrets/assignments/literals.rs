//! Where a string or a bare word ends.

use super::{Assignment, MAX_VALUE_BYTES, MAX_WORD_BYTES, Value};
use crate::text::secrets::values::Form;
use crate::text::secrets::{back, is_name_byte, run};

/// What may stand between a sign and its string, and changes only the string's type.
const WRAPPERS: &[&str] = &[
    "[]byte(",
    "String::from(",
    "Some(",
    "SecretStr(",
    "Secret::new(",
    "SecretString::from(",
    "aws.String(",
    "Buffer.from(",
    "Field(default=",
    "!!str ",
    "\"Bearer \" + ",
    "'Bearer ' + ",
    "(",
    "{",
    "[",
];

impl Assignment<'_> {
    /// A string that may be on the next line, or inside calls such as `Some(String::from(…))`.
    pub(super) fn wrapped(&self, mut at: usize) -> Option<Value> {
        const MAX_WRAPPERS: usize = 3;
        for _ in 0..MAX_WRAPPERS {
            at = self.next_from(at);
            let Some(wrapper) = WRAPPERS
                .iter()
                .find(|wrapper| self.text[at..].starts_with(**wrapper))
            else {
                break;
            };
            at += wrapper.len();
        }
        let (value, form) = self.quoted(at)?;
        let is_compared = self.text[self.name.end..at].contains("==");
        let is_a_key = !is_compared
            && self
                .from(value.end, 4)
                .trim_start_matches(['"', '\'', '\\'])
                .starts_with(':');
        let is_a_docstring =
            self.text[self.name.end..at].contains('\n') && self.text[at..].starts_with("\"\"\"");
        (!is_a_key && !is_a_docstring).then_some((value, form))
    }

    /// Between the quotes that start at `at`, also where those are escaped in a string of their own.
    pub(super) fn quoted(&self, at: usize) -> Option<Value> {
        const MAX_PREFIX_BYTES: usize = 3;
        let prefix_end = run(self.from(at, MAX_PREFIX_BYTES).as_bytes(), 0, |byte| {
            b"brufRL@$#".contains(&byte)
        });
        let quote_at = run(self.bytes(), at + prefix_end, |byte| byte == b'\\');
        let quote = *self
            .bytes()
            .get(quote_at)
            .filter(|byte| b"\"'`".contains(byte))?;
        let is_tripled = self.bytes()[quote_at..].starts_with(&[quote; 3]);
        let start = quote_at + if is_tripled { 3 } else { 1 };
        let closing = match self.text[at..].starts_with("r#\"") {
            true => "\"#",
            false => &self.text[at + prefix_end..start],
        };
        let rest = self.from(start, MAX_VALUE_BYTES);
        let is_its_end = |&(end, _): &(usize, &str)| {
            (end - back(rest.as_bytes(), end, end, |byte| byte == b'\\')).is_multiple_of(2)
        };
        let line_end = rest
            .find('\n')
            .filter(|_| !is_tripled)
            .unwrap_or(rest.len());
        let end = match rest[..line_end].match_indices(closing).find(is_its_end) {
            Some((end, _)) => end,
            // The text was cut, or the quote closes a string that the name is in.
            None if rest[..line_end].contains([' ', ')', ',']) => return None,
            None => line_end,
        };
        // YAML and SQL double a quote inside a string.
        let doubled = rest[end..line_end]
            .strip_prefix("''")
            .filter(|_| closing == "'" && end > 0);
        let end = end
            + doubled
                .and_then(|after| after.find('\''))
                .map_or(0, |more| more + 2);
        // As between the strings of `"password: " + value + "!"`.
        let is_between_strings = rest.starts_with([' ', ',', ')', '+', ';'])
            && [self.before(), &self.text[self.name.end..at]]
                .iter()
                .map(|part| part.matches(char::from(quote)).count())
                .sum::<usize>()
                % 2
                == 1;
        (!is_between_strings).then_some((start..start + end, Form::Quoted))
    }

    /// The lines between `<<EOT` and `EOT`, in HCL and Ruby.
    pub(super) fn here_document(&self, start: usize) -> Option<Value> {
        self.text[start..].strip_prefix("<<")?;
        let (opening, lines) = self.from(start, MAX_VALUE_BYTES).split_once('\n')?;
        let marker = opening.trim_matches(['<', '-', '~', '\'', '"', '\r']);
        let is_a_marker = !marker.is_empty() && marker.bytes().all(is_name_byte);
        let inside = lines
            .split_inclusive('\n')
            .take_while(|line| line.trim() != marker);
        let document = &lines[..inside.map(str::len).sum()];
        is_a_marker.then(|| (self.span_of(document.trim()), Form::Quoted))
    }

    /// The end of the word at `start`, without the punctuation of what it stands in.
    pub(super) fn word_end(&self, start: usize) -> usize {
        const ENDS: &[&str] = &[
            "\\n", "\\r", "\\\"", "\",", "',", "\"]", "\"}", "\")", "')", "</",
        ];
        let rest = self.from(start, MAX_WORD_BYTES);
        let word = &rest[..run(rest.as_bytes(), 0, |byte| byte > b' ')];
        let end = ENDS
            .iter()
            .filter_map(|end| word.find(end))
            .min()
            .unwrap_or(word.len());
        let mut word = word[..end].trim_end_matches(['"', '\'', '`', '\\', ',', ';']);
        while let Some(shorter) = word
            .strip_suffix([')', ']', '}'])
            .filter(|_| !word.contains(['(', '[', '{']))
        {
            word = shorter.trim_end_matches(['"', '\'']);
        }
        start + word.len()
    }
}
