//! A test, suite or helper in one version of a file: what turns it off, and what it asserts.

use super::assertion::Assertion;
use super::model::{Marker, Off, Role, Scope};
use super::words::Words;

/// A comment or a logging call, which may be what is left of an assertion.
pub struct WordsOnLine {
    pub line: u32,
    pub words: Words,
}

pub struct Unit {
    pub name: String,
    /// A hash of the name, and of those of the units around it.
    pub path: u64,
    pub role: Role,
    pub line: u32,
    /// A hash of the body's tokens, so layout and comments do not count.
    pub body: u64,
    /// Its own, and those of the units around it.
    pub markers: Vec<Marker>,
    pub assertions: Vec<Assertion>,
    /// The names and literals in its attributes and body.
    pub words: Words,
    /// The words of each line that it logs.
    pub logs: Vec<WordsOnLine>,
    /// It runs once per row of some table.
    pub is_repeated: bool,
    /// In a Rust source file, only some units are test code.
    pub is_test_code: bool,
    pub parent: Option<usize>,
    pub has_children: bool,
    /// Its `catch` or `except` blocks.
    pub handlers: u32,
}

impl Unit {
    pub fn is_function(&self) -> bool {
        matches!(self.role, Role::Test | Role::Helper)
    }

    pub fn never_runs(&self) -> bool {
        self.markers.iter().any(|marker| {
            marker.scope == Scope::Always && matches!(marker.off, Off::Skipped | Off::CompiledOut)
        })
    }

    /// The assertions that can fail it.
    pub fn live_assertions(&self) -> impl Iterator<Item = &Assertion> {
        self.assertions
            .iter()
            .filter(|assertion| assertion.is_live())
    }

    pub fn dead_assertions(&self) -> impl Iterator<Item = &Assertion> {
        self.assertions
            .iter()
            .filter(|assertion| !assertion.is_live())
    }

    pub fn can_fail(&self) -> bool {
        self.live_assertions().next().is_some()
    }

    /// Whether it has a name or literal that `old` lacks.
    pub fn says_more_than(&self, old: &Self) -> bool {
        !self.words.are_all_in(&old.words)
    }
}
