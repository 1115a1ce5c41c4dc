//! Code as hashes and sets of words, which can be compared whatever its layout.

use super::syntax::{Kind, Source};
use rustc_hash::FxHashMap;
use std::hash::{Hash, Hasher};
use std::ops::Range;

/// The runs of letters, digits and underscores in text that was not parsed.
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

pub fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = rustc_hash::FxHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Words that say how a value is got at, and not which it is.
const IGNORED_WORDS: &[&str] = &["await", "mut", "self", "this"];

fn mix(hash: u64, bytes: impl Iterator<Item = u8>) -> u64 {
    const FNV_PRIME: u64 = 0x100_0000_01b3;
    bytes.fold(hash, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(FNV_PRIME)
    })
}

pub fn number(text: &str) -> Option<f64> {
    let digits = text.replace('_', "");
    let suffix = digits.find(['u', 'i', 'L', 'l', 'n', 'f', 'F', 'd', 'D']);
    digits[..suffix.unwrap_or(digits.len())].parse().ok()
}

/// Layout, escapes, the spelling of numbers and the punctuation that formatters add do not count.
pub fn hash_of_tokens(source: &Source, range: Range<usize>) -> u64 {
    let mut hash = 1;
    for token in source.slice(range) {
        let text = token.text;
        hash = match token.kind {
            Kind::Mark if matches!(text, "," | ";" | "(" | ")" | "&" | ".") => continue,
            Kind::Word if IGNORED_WORDS.contains(&text) => continue,
            Kind::Text if text.contains('\n') => mix(
                hash,
                text.bytes().filter(|byte| !b" \t\r\n\\".contains(byte)),
            ),
            // With no end mark, so that a string is the same in one piece or in several.
            Kind::Text if !text.is_empty() => mix(hash, text.bytes().filter(|&byte| byte != b'\\')),
            Kind::Number if let Some(number) = number(text) => {
                mix(hash, number.to_le_bytes().into_iter())
            }
            _ => mix(hash, text.bytes().chain([0])),
        };
        if token.digest != 0 {
            hash = mix(hash, token.digest.to_le_bytes().into_iter());
        }
    }
    hash
}

/// The assertions inside a callback speak for themselves.
pub fn hash_without_callback(source: &Source, whole: Range<usize>) -> u64 {
    let opens_callback =
        |&at: &usize| source.code(at) == "{" && matches!(source.before(at, 1), ")" | "=>" | "->");
    let callback = match whole.clone().find(opens_callback) {
        Some(brace) => brace..source.past(brace),
        None => whole.end..whole.end,
    };
    let before = hash_of_tokens(source, whole.start..callback.start);
    let after = hash_of_tokens(source, callback.end..whole.end);
    hash_of([before, after])
}

/// A sorted set of hashed words.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Words(Vec<u32>);

impl Words {
    pub fn of(source: &Source, tokens: impl Iterator<Item = usize>) -> Self {
        tokens
            .filter(|&at| !source.is(at, Kind::Mark))
            .map(|at| source.text(at))
            .collect()
    }

    pub fn add(&mut self, source: &Source) {
        self.0.extend(Self::of(source, source.all()).0);
        self.0.sort();
        self.0.dedup();
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, word: &str) -> bool {
        self.0.binary_search(&(hash_of(word) as u32)).is_ok()
    }

    pub fn shared(&self, other: &Self) -> usize {
        let (few, many) = if self.len() < other.len() {
            (self, other)
        } else {
            (other, self)
        };
        few.0
            .iter()
            .filter(|word| many.0.binary_search(word).is_ok())
            .count()
    }

    pub fn are_all_in(&self, other: &Self) -> bool {
        self.shared(other) == self.len()
    }

    /// The share of these words that `other` has too; 1 if there are none.
    pub fn share_in(&self, other: &Self) -> f32 {
        if self.0.is_empty() {
            1.0
        } else {
            self.shared(other) as f32 / self.len() as f32
        }
    }

    /// From 0 for no word in common to 1 for the same words.
    pub fn likeness(&self, other: &Self) -> f32 {
        2.0 * self.shared(other) as f32 / (self.len() + other.len()).max(1) as f32
    }
}

impl<'a> FromIterator<&'a str> for Words {
    fn from_iter<T: IntoIterator<Item = &'a str>>(words: T) -> Self {
        let mut hashes: Vec<u32> = words.into_iter().map(|word| hash_of(word) as u32).collect();
        hashes.sort_unstable();
        hashes.dedup();
        hashes.shrink_to_fit();
        Self(hashes)
    }
}

/// How many times each hash occurs.
#[derive(Default)]
pub struct HashCounts(FxHashMap<u64, u32>);

impl HashCounts {
    pub fn add(&mut self, hash: u64) {
        *self.0.entry(hash).or_default() += 1;
    }

    pub fn has(&self, hash: u64) -> bool {
        self.0.get(&hash).is_some_and(|&count| count > 0)
    }

    /// Uses up one occurrence, and says whether one was left.
    pub fn take(&mut self, hash: u64) -> bool {
        match self.0.get_mut(&hash) {
            Some(count) if *count > 0 => {
                *count -= 1;
                true
            }
            _ => false,
        }
    }
}

impl FromIterator<u64> for HashCounts {
    fn from_iter<T: IntoIterator<Item = u64>>(hashes: T) -> Self {
        let mut counts = Self::default();
        for hash in hashes {
            counts.add(hash);
        }
        counts
    }
}
