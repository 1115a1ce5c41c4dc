//! The search index: for each row, a bitmap of the four-byte runs in its text.
//!
//! SQLite's trigram index takes several times as long to fill, and cannot find a two-character CJK word.

const GRAM: usize = 4;

/// Lower case with every character where it was, so that an offset into it is one into the text.
pub fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let fold = |c: char| {
        c.to_lowercase()
            .next()
            .filter(|lower| lower.len_utf8() == c.len_utf8())
            .unwrap_or(c)
    };
    text.chars().map(fold).collect()
}

/// Stored signatures depend on this mixing: changing it takes a migration.
fn positions(folded: &str, bytes: usize) -> impl Iterator<Item = (usize, u8)> {
    folded.as_bytes().array_windows::<GRAM>().map(move |gram| {
        let mixed = u64::from(u32::from_le_bytes(*gram)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let bit = (mixed * (bytes as u64 * 8)) >> 32;
        ((bit / 8) as usize, 1 << (bit % 8))
    })
}

pub fn signature(text: &str) -> Vec<u8> {
    let mut bits = vec![0; (text.len() / 8).clamp(8, 1 << 16)];
    positions(&folded(text), bits.len()).for_each(|(byte, bit)| bits[byte] |= bit);
    bits
}

/// Never false for a phrase that is there.
pub fn may_hold(signature: &[u8], folded_phrase: &str) -> bool {
    positions(folded_phrase, signature.len())
        .all(|(byte, bit)| signature.get(byte).is_none_or(|bits| bits & bit != 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_substring_is_missed() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let chars: Vec<char> = (0..60)
                .map(|_| ['a', 'B', '_', '語', 'É', 'İ', '\n'][random.usize(..7)])
                .collect();
            let start = random.usize(..50);
            let (text, phrase) = (
                String::from_iter(&chars),
                String::from_iter(&chars[start..=start + random.usize(..9)]),
            );
            assert!(
                may_hold(&signature(&text), &folded(&phrase)) && folded(&text).len() == text.len()
            );
        }
        assert!(!may_hold(&signature("one two three"), "something else"));
    }
}
