//! Making an agent's or a user's text safe to print.

use std::borrow::Cow;

/// Length of the escape sequence that starts `bytes`, whose first byte is ESC.
pub(super) fn escape_length(bytes: &[u8]) -> usize {
    let through = |last: fn(&u8) -> bool| {
        bytes[2..]
            .iter()
            .position(last)
            .map_or(bytes.len(), |at| at + 3)
    };
    match bytes.get(1) {
        Some(b'[') => {
            let end = 2 + bytes[2..]
                .iter()
                .take_while(|byte| (0x20..0x40).contains(*byte))
                .count();
            end + usize::from(bytes.get(end).is_some_and(u8::is_ascii_graphic))
        }
        Some(b']' | b'P' | b'_' | b'^') => through(|byte| matches!(byte, 7 | b'\\' | b'\n')),
        Some(next) if next.is_ascii_graphic() => 2,
        _ => 1,
    }
}

pub fn without_escapes(text: &str) -> Cow<'_, str> {
    if !text.contains('\x1b') {
        return text.into();
    }
    let (mut plain, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(at) = rest.find('\x1b') {
        plain.push_str(&rest[..at]);
        rest = &rest[at + escape_length(&rest.as_bytes()[at..])..];
    }
    (plain + rest).into()
}

/// Drops escape sequences, control characters and direction overrides; keeps newlines and tabs.
pub fn printable(text: &str) -> String {
    let hidden =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    without_escapes(text)
        .chars()
        .filter(|&c| matches!(c, '\n' | '\t') || !hidden(c))
        .collect()
}

/// Whole, with each line break spelt out, so that a file's name cannot pass for a line of ours.
pub fn single_line(text: &str) -> String {
    text.replace('\n', "\\n")
}

/// Printable, on one line, and cut to `units`.
pub fn one_line(text: &str, units: usize) -> String {
    let start = printable(super::clip::head(
        text.trim_start(),
        units.saturating_mul(8),
    ));
    super::clip::cut(
        &start.split_whitespace().collect::<Vec<_>>().join(" "),
        units,
    )
    .into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn control_sequences_are_removed() {
        for (text, expected) in [
            ("\x1b[31mred\x1b[0m", "red"),
            ("a\x1b]0;title\x07b", "ab"),
            ("a\rb\u{9b}c\u{202e}d\n", "abcd\n"),
            ("\x1b[語", "語"),
            ("end\x1b", "end"),
        ] {
            assert_eq!(super::printable(text), expected);
        }
    }
}
