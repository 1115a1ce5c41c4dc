//! Shortening text. Lengths are UTF-16 units, as in the JSON contracts, and never split a character.

use std::borrow::Cow;

const GAP: &str = "\n[... clipped ...]\n";

/// Bytes taken by as many of `chars` as fit in `units`.
fn bytes_within(chars: impl Iterator<Item = char>, units: usize) -> usize {
    let mut used = 0;
    let fits = |c: &char| {
        used += c.len_utf16();
        used <= units
    };
    chars.take_while(fits).map(char::len_utf8).sum()
}

pub fn head(text: &str, units: usize) -> &str {
    if text.len() <= units {
        text
    } else {
        &text[..bytes_within(text.chars(), units)]
    }
}

pub fn tail(text: &str, units: usize) -> &str {
    &text[text.len() - bytes_within(text.chars().rev(), units)..]
}

/// The start, marked with `…` if anything was left out.
pub fn cut(text: &str, units: usize) -> Cow<'_, str> {
    match head(text, units) {
        whole if whole.len() == text.len() => text.into(),
        start => format!("{start}…").into(),
    }
}

/// A quarter from the start and the rest from the end, where the latest news is; at most `units` in all.
pub fn ends(text: &str, units: usize) -> Cow<'_, str> {
    if head(text, units).len() == text.len() {
        return text.into();
    }
    match (units - units / 4).checked_sub(GAP.len()) {
        Some(end) => format!("{}{GAP}{}", head(text, units / 4), tail(text, end)).into(),
        None => tail(text, units).into(),
    }
}

/// Like [`ends`], within a number of UTF-8 bytes.
pub fn ends_in_bytes(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let last = |bytes| &text[text.ceil_char_boundary(text.len() - bytes)..];
    match (bytes - bytes / 4).checked_sub(GAP.len()) {
        Some(end) => format!(
            "{}{GAP}{}",
            &text[..text.floor_char_boundary(bytes / 4)],
            last(end)
        )
        .into(),
        None => last(bytes).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ends_never_exceed_the_limit_and_keep_the_end() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let text: String = (0..random.usize(..300))
                .map(|_| ['a', 'é', '語', '🦀'][random.usize(..4)])
                .collect();
            let limit = random.usize(30..200);
            let clipped = ends(&text, limit);
            assert!(clipped.encode_utf16().count() <= limit);
            assert_eq!(clipped.chars().last(), text.chars().last());
            assert_eq!(clipped == text, text.encode_utf16().count() <= limit);
        }
    }
}
