//! Where the secrets in a text are. No regex, since every hook runs it.

mod assignments;
mod commands;
mod expressions;
mod manifests;
mod names;
mod plain_view;
mod private_keys;
mod shape_table;
mod shapes;
#[cfg(test)]
mod tests;
mod urls;
mod values;

pub use names::words;

use super::terminal::escape_length;
use plain_view::View;
use std::ops::Range;
use values::Form;

const MAX_ESCAPE_BYTES: usize = 24;
/// A longer run of a name's characters is data.
const MAX_NAME_BYTES: usize = 80;

/// They may overlap, and are in no order. `known` are secrets wherever they stand.
pub fn spans(text: &str, known: &[String]) -> Vec<Range<usize>> {
    let Found {
        mut spans,
        may_hide_more,
    } = scan(text, known);
    let is_escaped_in_json = |value: &String| {
        value.contains(|c: char| !c.is_ascii() || c.is_control() || "\"\\".contains(c))
    };
    if (may_hide_more || known.iter().any(is_escaped_in_json))
        && let Some(view) = View::of(text)
    {
        spans.extend(
            scan(&view.text, known)
                .spans
                .into_iter()
                .map(|span| view.in_the_original(span, text)),
        );
    }
    spans
}

struct Found {
    spans: Vec<Range<usize>>,
    /// The text has a secret's name, or an escape that could cut one.
    may_hide_more: bool,
}

fn scan(text: &str, known: &[String]) -> Found {
    let bytes = text.as_bytes();
    let mut spans = Vec::new();
    for value in known.iter().filter(|value| value.len() <= text.len()) {
        spans.extend(memchr::memmem::find_iter(bytes, value).map(|at| at..at + value.len()));
    }
    let mut may_hide_more = false;
    let mut at = 0;
    // What was rejected is not searched again from inside, which keeps the pass linear.
    let (mut shapes_from, mut names_from) = (0, 0);
    while at < bytes.len() {
        at = match bytes[at] {
            0x1b => {
                may_hide_more = true;
                at + escape_length(&bytes[at..]).min(MAX_ESCAPE_BYTES)
            }
            b'\\' if bytes.get(at + 1) == Some(&b'u') => {
                may_hide_more = true;
                at + 2
            }
            b'\\' if matches!(bytes.get(at + 1), Some(b'n' | b't' | b'r')) => at + 2,
            b'-' if let Some(key) = private_keys::at(text, at) => {
                spans.push(key.clone());
                key.end
            }
            b':' if bytes[at..].starts_with(b"://") => {
                spans.extend(urls::secret_after_the_scheme(text, at + 3));
                at + 3
            }
            b'@' => {
                spans.extend(urls::password_before_an_address(text, at));
                at + 1
            }
            first if first.is_ascii_alphanumeric() => {
                if at >= shapes_from
                    && let Some(token) = shapes::at(text, at, &mut shapes_from)
                {
                    at = token.end;
                    spans.push(token);
                    continue;
                }
                let (end, has_a_stem) = names::scan_word(bytes, at);
                if has_a_stem && at >= names_from {
                    let name = name_around(bytes, at..end);
                    names_from = name.end;
                    if let Some(kind) = names::kind_in(text, &name) {
                        may_hide_more = true;
                        spans.extend(manifests::data_of_a_secret(text, &name));
                        for value in assignments::values_given_to(text, name, kind) {
                            names_from = names_from.max(value.end);
                            spans.push(value);
                        }
                    }
                }
                spans.extend(commands::password_after(text, at..end));
                spans.extend(assignments::password_in_a_call(text, at..end));
                end
            }
            _ => at + 1,
        };
    }
    Found {
        spans,
        may_hide_more,
    }
}

fn name_around(bytes: &[u8], word: Range<usize>) -> Range<usize> {
    let start = back(bytes, word.start, MAX_NAME_BYTES, is_name_byte);
    // The letter of an escape such as `\n` is no part of it.
    let follows_an_escape =
        start < word.start && bytes[..start].ends_with(b"\\") && b"ntr".contains(&bytes[start]);
    start + usize::from(follows_an_escape)..run(bytes, word.end, is_name_byte)
}

/// For a name and a value that are already apart, as in JSON.
pub fn is_given_a_secret(name: &str, value: &str) -> bool {
    name.len() < MAX_NAME_BYTES
        && names::kind_of(name)
            .is_some_and(|kind| values::is_a_secret(name, kind, value, Form::Quoted))
}

/// Whether the value is to be masked wherever it turns up, even without its name.
pub fn is_secret_variable(name: &str, value: &str) -> bool {
    names::kind_of(name).is_some_and(|kind| values::is_a_secret(name, kind, value, Form::Variable))
        && values::is_distinctive(value)
}

/// The end of the bytes from `from` on that belong.
fn run(bytes: &[u8], from: usize, belongs: impl Fn(u8) -> bool) -> usize {
    let rest = bytes.get(from..).unwrap_or_default();
    from + rest.iter().take_while(|&&byte| belongs(byte)).count()
}

/// The start of the bytes before `end` that belong, of at most `most`.
fn back(bytes: &[u8], end: usize, most: usize, belongs: impl Fn(u8) -> bool) -> usize {
    end - bytes[..end]
        .iter()
        .rev()
        .take(most)
        .take_while(|&&byte| belongs(byte))
        .count()
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// Where `part`, which is a slice of `text`, stands in it.
fn span_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
