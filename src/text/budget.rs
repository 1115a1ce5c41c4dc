//! Fitting text and JSON to a size.

use super::clip;
use serde_json::Value;
use std::borrow::Cow;

/// In quarters of a token: an ASCII byte is one, and any other character, such as a CJK one, is four.
pub fn size(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.chars().map(size_of).sum()
    }
}

fn size_of(c: char) -> usize {
    if c.is_ascii() { 1 } else { 4 }
}

pub fn tokens(text: &str) -> usize {
    size(text).div_ceil(4)
}

fn bytes_within(chars: impl Iterator<Item = char>, mut room: usize) -> usize {
    chars
        .map_while(|c| {
            room.checked_sub(size_of(c))
                .map(|left| (room = left, c.len_utf8()).1)
        })
        .sum()
}

/// Half a name would pass for another name, so a cut inside a word moves to the word's edge, if that is near.
fn at_word_edge(text: &str, cut: usize, moves_back: bool) -> usize {
    let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let (before, after) = text.as_bytes().split_at(cut);
    let [back, on] = [
        before.iter().rev().take(31).take_while(in_word).count(),
        after.iter().take(31).take_while(in_word).count(),
    ];
    match moves_back {
        true if on > 0 && back <= 30 => cut - back,
        false if back > 0 && on <= 30 => cut + on,
        _ => cut,
    }
}

fn head(text: &str, room: usize) -> &str {
    text[..at_word_edge(text, bytes_within(text.chars(), room), true)].trim_end()
}

/// The start of the text within `room`, marked if it is not all of it.
pub fn start(text: &str, room: usize) -> Cow<'_, str> {
    if bytes_within(text.chars(), room) == text.len() {
        return text.into();
    }
    // Bare dots would read as part of a path, such as Go's `./...`.
    const CUT: &str = "[...]";
    room.checked_sub(CUT.len()).map_or("".into(), |room| {
        format!("{}{CUT}", head(text, room)).into()
    })
}

/// A third from the start and the rest from the end, within `room`.
pub fn ends(text: &str, room: usize) -> Cow<'_, str> {
    if room < 40 || bytes_within(text.chars(), room) == text.len() {
        return start(text, room);
    }
    let head = head(text, room / 3);
    let tail = at_word_edge(
        text,
        text.len() - bytes_within(text.chars().rev(), room - size(head) - 5),
        false,
    );
    format!("{head} ... {}", text[tail..].trim_start()).into()
}

/// The size of compact JSON, in bytes.
pub fn json_bytes(value: &impl serde::Serialize) -> usize {
    struct Count(usize);
    impl std::io::Write for Count {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut count = Count(0);
    serde_json::to_writer(&mut count, value).map_or(0, |()| count.0)
}

/// Shortens strings, and keeps the latest items of arrays, until the JSON fits. Says whether it had to.
pub fn fit_json(value: &mut Value, bytes: usize) -> bool {
    let (mut longest, mut is_trimmed) = (bytes.max(16), false);
    while json_bytes(value) > bytes && longest > 0 {
        trim(value, longest);
        (longest, is_trimmed) = (longest * 2 / 3, true);
    }
    is_trimmed
}

fn trim(value: &mut Value, longest: usize) {
    match value {
        Value::String(text) if text.len() > longest.max(24) => {
            *text = clip::ends_in_bytes(text, longest.max(24)).into_owned()
        }
        Value::Array(items) => {
            items.drain(..items.len().saturating_sub(longest.div_ceil(8)));
            items.iter_mut().for_each(|item| trim(item, longest));
        }
        Value::Object(fields) => {
            let mut kept = 0..longest - 1;
            fields.retain(|_, _| kept.next().is_some());
            fields.values_mut().for_each(|field| trim(field, longest));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_is_fitted_fits() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let text: String = (0..random.usize(..400))
                .map(|_| ['a', ' ', '語', '"'][random.usize(..4)])
                .collect();
            let room = random.usize(..500);
            assert!(size(&start(&text, room)) <= room && size(&ends(&text, room)) <= room);
            let mut value =
                serde_json::json!({ "task": text, "events": vec![&text; random.usize(..40)] });
            fit_json(&mut value, room + 200);
            assert!(json_bytes(&value) <= room + 200 && value["task"].is_string());
        }
    }
}
