//! Where the secrets in a text are. One pass and no regex, since every hook runs it.

mod assignments;
mod commands;
mod names;
mod private_keys;
mod shapes;
#[cfg(test)]
mod tests;
mod urls;
mod values;

use super::terminal::escape_length;
use std::ops::Range;
use values::Form;

const MAX_ESCAPE_BYTES: usize = 24;
/// A longer run of a name's characters is data.
const MAX_NAME_BYTES: usize = 80;

/// They may overlap, and are in no order.
pub fn spans(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut spans = Vec::new();
    let mut at = 0;
    // What was rejected is not searched again from inside, which keeps the pass linear.
    let (mut shapes_from, mut names_from) = (0, 0);
    while at < bytes.len() {
        at = match bytes[at] {
            0x1b => at + escape_length(&bytes[at..]).min(MAX_ESCAPE_BYTES),
            b'\\' if matches!(bytes.get(at + 1), Some(b'n' | b't' | b'r')) => at + 2,
            b'-' if let Some(key) = private_keys::at(text, at) => {
                spans.push(key.clone());
                key.end
            }
            b':' if bytes[at..].starts_with(b"://") => {
                spans.extend(urls::secret_after_the_scheme(text, at + 3));
                at + 3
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
                    let name = back(bytes, at, MAX_NAME_BYTES, is_name_byte)
                        ..run(bytes, end, is_name_byte);
                    names_from = name.end;
                    if name.len() < MAX_NAME_BYTES {
                        spans.extend(assignments::value_given_to(text, name));
                    }
                }
                spans.extend(commands::password_after(text, at..end));
                end
            }
            _ => at + 1,
        };
    }
    spans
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
