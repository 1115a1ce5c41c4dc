//! What a version of a test file says: its tests, what turns them off, and what they assert.

use super::assertion::Assertion;
use super::lex::{Kind, Source};
use std::hash::{Hash, Hasher};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Test,
    /// A class, module or `describe` block.
    Suite,
    Helper,
    /// The file's top level, or the part of a function that a hunk starts in.
    Loose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Off {
    Skipped,
    Focused,
    ExpectedToFail,
    CompiledOut,
    Unregistered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    /// On another platform, version or feature set than the usual one.
    Elsewhere,
    Sometimes,
    Always,
}

#[derive(Clone, Copy, Debug)]
pub struct Marker {
    pub off: Off,
    pub scope: Scope,
    pub line: u32,
    /// It stands on a unit around this one.
    pub is_inherited: bool,
}

impl Marker {
    pub fn new(off: Off, scope: Scope, line: u32) -> Self {
        Self {
            off,
            scope,
            line,
            is_inherited: false,
        }
    }
}

pub struct Unit {
    pub name: String,
    /// The name, and those of the units around it.
    pub path: u64,
    pub role: Role,
    pub line: u32,
    /// Of the body's tokens, so layout and comments do not count.
    pub body: u64,
    /// Its own, and those of the units around it.
    pub markers: Vec<Marker>,
    pub assertions: Vec<Assertion>,
    /// The names and literals in its attributes and body.
    pub words: Words,
    /// The words of each line that it logs.
    pub logs: Vec<(u32, Words)>,
    /// It runs once per row of some table.
    pub is_repeated: bool,
    /// In a Rust source file, only some units are test code.
    pub is_test_code: bool,
    pub parent: Option<usize>,
    pub has_children: bool,
    /// Its `catch` or `except` blocks.
    pub handlers: u32,
}

pub fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = rustc_hash::FxHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Punctuation that formatters add and remove does not count.
pub fn hash_of_tokens(source: &Source, range: Range<usize>) -> u64 {
    let mut hasher = rustc_hash::FxHasher::default();
    range
        .filter(|&at| !matches!(source.code(at), "," | ";" | "(" | ")"))
        .for_each(|at| source.text(at).hash(&mut hasher));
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

    /// The share of these words that `other` has too; all of none.
    pub fn share_in(&self, other: &Self) -> f32 {
        if self.0.is_empty() {
            1.0
        } else {
            self.shared(other) as f32 / self.len() as f32
        }
    }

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
