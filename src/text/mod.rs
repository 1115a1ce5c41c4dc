//! Text as it enters and leaves: decoding, redaction, clipping and terminal safety.

pub mod anchors;
pub mod budget;
pub mod clip;
pub mod ending;
pub mod figures;
pub mod input;
pub mod line_diff;
pub mod redact;
mod secrets;
pub mod shell;
pub mod terminal;

pub use redact::{Clean, CleanJson};
pub use secrets::words as words_of_a_name;

/// A hash that is the same in every release, so it may be stored.
pub fn hash(bytes: impl AsRef<[u8]>) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes.as_ref())
}

/// A count and its noun: `1 step`, `3 steps`.
pub fn counted(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count if noun.ends_with("ch") || noun.ends_with("ss") => format!("{count} {noun}es"),
        count => format!("{count} {noun}s"),
    }
}

/// The first few, and how many more there are.
pub fn some_of(items: impl ExactSizeIterator<Item = impl std::fmt::Display>) -> String {
    const NAMED: usize = 10;
    let more = items.len().saturating_sub(NAMED);
    let named: Vec<String> = items.take(NAMED).map(|item| item.to_string()).collect();
    match more {
        0 => named.join(", "),
        _ => format!("{}, and {more} more", named.join(", ")),
    }
}

/// Equal for texts that differ only in their numbers.
pub fn without_digits(text: &[u8]) -> Vec<u8> {
    text.iter()
        .copied()
        .filter(|byte| !byte.is_ascii_digit())
        .collect()
}
