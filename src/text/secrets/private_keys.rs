//! A private key in PEM's form, also behind line numbers, in quotes or cut off. Its markers alone are no secret.

use super::run;
use super::values::is_made_of_words;
use std::ops::Range;

const HEADER: &str = "-----BEGIN ";
const FOOTER: &str = "-----END ";
/// A shorter run of base 64 may be a word, a line's number or a key's last line.
const MIN_MATERIAL_BYTES: usize = 24;
/// How far from the last one a line of the key may start. An encrypted key has settings before its first.
const MAX_GAP_BYTES: usize = 160;

pub fn at(text: &str, start: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    if !bytes[start..].starts_with(HEADER.as_bytes()) {
        return None;
    }
    let marker_end = |label| {
        run(
            bytes,
            run(bytes, label, |byte| {
                byte.is_ascii_alphanumeric() || byte == b' '
            }),
            |byte| byte == b'-',
        )
    };
    let body = marker_end(start + HEADER.len());
    if !text[start..body].contains("PRIVATE KEY") {
        return None;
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
        let end = run(bytes, at, |byte| {
            byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)
        });
        if end - at >= MIN_MATERIAL_BYTES && !is_made_of_words(&text[at..end].replace('/', " ")) {
            material_end = Some(end);
        }
        at = end.max(at + 1);
    }
    material_end.map(|end| start..end)
}
