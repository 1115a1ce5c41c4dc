//! A text without what tools wrap around it: colours, escapes, line numbers and a diff's signs.

use super::{back, run};
use crate::text::terminal::escape_length;
use std::ops::Range;

/// How much of a line may be a file's name and a line's number, as `grep -n` gives them.
const MAX_PREFIX_BYTES: usize = 160;

#[derive(Default)]
pub struct View {
    pub text: String,
    /// Where a run of bytes that are copied starts, here and in the original.
    runs: Vec<(usize, usize)>,
}

impl View {
    /// Each string of JSON gets lines of its own. `None` if there is nothing to take away.
    pub fn of(text: &str) -> Option<Self> {
        let bytes = text.as_bytes();
        let is_json = bytes.trim_ascii_start().starts_with(b"{")
            || bytes.trim_ascii_start().starts_with(b"[");
        let is_a_diff = looks_like_a_diff(text);
        let mut view = Self {
            runs: vec![(0, 0)],
            ..Self::default()
        };
        let (mut at, mut copied, mut starts_a_line) = (0, 0, true);
        while at < bytes.len() {
            let prefix = if starts_a_line {
                line_prefix(&bytes[at..], is_a_diff)
            } else {
                None
            };
            let (length, replacement) = match bytes[at] {
                _ if let Some(prefix) = prefix => prefix,
                0x1b => (escape_length(&bytes[at..]), None),
                b'\\' if is_json && let Some(escape) = json_escape(&bytes[at..]) => escape,
                b'&' | b'%' if let Some(escape) = web_escape(&bytes[at..]) => escape,
                b'"' if is_json => (1, Some('\n')),
                byte => {
                    starts_a_line = byte == b'\n';
                    at += 1;
                    continue;
                }
            };
            view.text += &text[copied..at];
            view.text.extend(replacement);
            // So that the document's own brace does not read as the end of a literal in the string.
            if bytes[at] == b'"' {
                view.text += ",\n";
            }
            starts_a_line = replacement == Some('\n');
            at = text.ceil_char_boundary(at + length.max(1));
            copied = at;
            view.runs.push((view.text.len(), at));
        }
        view.text += text.get(copied..).filter(|_| copied > 0)?;
        Some(view)
    }

    pub fn in_the_original(&self, span: Range<usize>, original: &str) -> Range<usize> {
        let place = |at: usize| {
            let (here, there) = self.runs[self.runs.partition_point(|&(here, _)| here <= at) - 1];
            there + at - here
        };
        let start = original.floor_char_boundary(place(span.start));
        start..original.ceil_char_boundary(place(span.end)).max(start)
    }
}

/// Also a part of one that only removes lines, but not a list's `- item`.
fn looks_like_a_diff(text: &str) -> bool {
    let is_changed = |line: &str| match line.as_bytes() {
        [b'+', ..] | [b'-', b' ', b' ', ..] | [b'-', b'-', b' ', ..] => true,
        [b'-', second, ..] => !matches!(second, b' ' | b'-'),
        _ => false,
    };
    text.lines().any(is_changed) || text.contains("\\n+") || text.contains("@@ -")
}

/// Its length, and what it stands for. An escaped colour is taken whole.
fn json_escape(bytes: &[u8]) -> Option<(usize, Option<char>)> {
    const UNICODE_ESCAPE_BYTES: usize = 6;
    let simple = match bytes.get(1)? {
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        &byte @ (b'"' | b'\\' | b'/') => byte.into(),
        b'u' => {
            let code = u32::from_str_radix(
                str::from_utf8(bytes.get(2..UNICODE_ESCAPE_BYTES)?).ok()?,
                16,
            )
            .ok()?;
            if code == 0x1b {
                return Some((
                    run(bytes, UNICODE_ESCAPE_BYTES, |byte| {
                        b"[;0123456789".contains(&byte)
                    }) + 1,
                    None,
                ));
            }
            return Some((
                UNICODE_ESCAPE_BYTES,
                Some(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)),
            ));
        }
        _ => return None,
    };
    Some((2, Some(simple)))
}

/// Those of HTML and URLs that can stand between a name and its value.
fn web_escape(bytes: &[u8]) -> Option<(usize, Option<char>)> {
    const ESCAPES: &[(&str, char)] = &[
        ("&quot;", '"'),
        ("&#34;", '"'),
        ("&#39;", '\''),
        ("&#x27;", '\''),
        ("%22", '"'),
        ("%26", '&'),
        ("%3A", ':'),
        ("%3D", '='),
        ("%3F", '?'),
    ];
    let &(escape, meaning) = ESCAPES
        .iter()
        .find(|(escape, _)| bytes.starts_with(escape.as_bytes()))?;
    Some((escape.len(), Some(meaning)))
}

/// Its length, and what keeps the line's indent.
fn line_prefix(line: &[u8], is_a_diff: bool) -> Option<(usize, Option<char>)> {
    if is_a_diff && matches!(line, [b'+' | b'-', ..]) {
        return Some((1, Some(' ')));
    }
    let line = &line[..line.len().min(MAX_PREFIX_BYTES)];
    let number = run(line, 0, |byte| byte == b' ');
    let number_end = run(line, number, |byte| byte.is_ascii_digit());
    let after_the_number = ["\t", "\\t", "→"]
        .iter()
        .find(|mark| line[number_end..].starts_with(mark.as_bytes()));
    if let Some(mark) = after_the_number.filter(|_| number_end > number) {
        return Some((number_end + mark.len(), None));
    }
    let word = &line[..run(line, 0, |byte| byte > b' ' && byte != b'"')];
    let ends_a_number = |at: usize| {
        let digits = at - back(word, at, at, |byte| byte.is_ascii_digit());
        matches!(word[at], b':' | b'-')
            && digits > 0
            && (digits == at || word[at - digits - 1] == word[at])
    };
    let end = (1..word.len())
        .find(|&at| ends_a_number(at))
        .filter(|&at| !word[..at].contains(&b'='))?;
    Some((end + 1, None))
}
