//! Code as hashes and sets of words, which can be compared whatever its layout.

use super::lex::{Kind, Source};
use rustc_hash::FxHashMap;
use std::hash::{Hash, Hasher};
use std::ops::Range;

/// The runs of letters, digits and underscores in text that was not lexed.
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

pub fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = rustc_hash::FxHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Punctuation that formatters add and remove does not count.
pub fn hash_of_tokens(source: &Source, range: Range<usize>) -> u64 {
    let mut hasher = rustc_hash::FxHasher::default();
    for at in range {
        if !matches!(source.code(at), "," | ";" | "(" | ")") {
            source.text(at).hash(&mut hasher);
        }
    }
    hasher.finish()
}

/// A sorted set of hashed words.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Words(Vec<u32>);

impl Words {
    pub fn of(source: &Source, tokens: impl Iterator<Item = usize>) -> Self {
        tokens
            .filter(|&at| !source.is(at, Kind::Mark))
            .map(|at| source.text(at))
            .collect()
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
