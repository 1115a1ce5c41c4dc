//! A private key in PEM's form, also behind line numbers, in quotes or cut off. Its markers alone are no secret.

use super::values::is_made_of_words;
use super::{back, run};
use std::ops::Range;

const HEADER: &str = "-----BEGIN ";
const FOOTER: &str = "-----END ";
/// A shorter run of base 64 may be a word, a line's number or a key's last line.
const MIN_MATERIAL_BYTES: usize = 24;
/// How far from the last one a line of the key may start. An encrypted key has settings before its first.
const MAX_GAP_BYTES: usize = 160;

pub fn at(text: &str, start: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let marker_end = |label| {
        run(
            bytes,
            run(bytes, label, |byte| {
                byte.is_ascii_alphanumeric() || byte == b' '
            }),
            |byte| byte == b'-',
        )
    };
    let marker = [HEADER, FOOTER]
        .into_iter()
        .find(|marker| bytes[start..].starts_with(marker.as_bytes()))?;
    let body = marker_end(start + marker.len());
    if !text[start..body].contains("PRIVATE KEY") {
        return None;
    }
    if marker == FOOTER {
        return start_of_the_material(text, start).map(|first| first..body);
    }
    let (mut material_end, mut at) = (None, body);
    while at
        < bytes
            .len()
            .min(material_end.unwrap_or(body) + MAX_GAP_BYTES)
    {
        if bytes[at..].starts_with(FOOTER.as_bytes()) {
            return material_end.map(|_| start..marker_end(at + FOOTER.len()));
        }
        let end = run(bytes, at, is_base_64);
        if at < end && is_material(&text[at..end]) {
            material_end = Some(end);
        }
        at = end.max(at + 1);
    }
    material_end.map(|end| start..end)
}

/// Of a key whose start is cut off, as in a hunk's context.
fn start_of_the_material(text: &str, footer: usize) -> Option<usize> {
    const MAX_KEY_BYTES: usize = 8000;
    let (mut first, mut at) = (None, footer);
    while at > first.unwrap_or(footer).saturating_sub(MAX_GAP_BYTES) && footer - at < MAX_KEY_BYTES
    {
        let start = back(text.as_bytes(), at, MAX_KEY_BYTES, is_base_64);
        if start < at && is_material(&text[start..at]) {
            first = Some(start);
        }
        at = start.min(at - 1);
    }
    first
}

fn is_base_64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)
}

fn is_material(run: &str) -> bool {
    run.len() >= MIN_MATERIAL_BYTES && !is_made_of_words(&run.replace('/', " "))
}
