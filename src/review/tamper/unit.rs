//! A test, suite or helper in one version of a file: what turns it off, and what it asserts.

use super::assertion::Assertion;
use super::language::rules::Declaration;
use super::model::{Marker, Off, Role, Scope};
use super::syntax::Source;
use super::words::{Words, hash_of, hash_of_tokens};

pub const REPEATING: &[&str] = &[
    "parametrize",
    "each",
    "forEach",
    "for",
    "subTest",
    "ParameterizedTest",
    "test_case",
    "case",
    "expand",
];

/// A comment or a logging call, which may be what is left of an assertion.
pub struct WordsOnLine {
    pub line: u32,
    pub words: Words,
}

/// A call that a test makes on its subject, outside an assertion.
pub struct Input {
    pub line: u32,
    /// A hash of its names.
    pub shape: u64,
    /// A hash of its literals.
    pub values: u64,
}

#[derive(Default)]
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
    pub inputs: Vec<Input>,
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
    /// It is, or is in, a class whose name says that others inherit its tests.
    pub is_for_subclasses: bool,
    /// Its `catch` or `except` blocks.
    pub handlers: u32,
    /// The line from which a panic is caught and dropped.
    pub recovers_from: Option<u32>,
    /// It has a loop or a table whose rows are not written out.
    pub has_unknown_rows: bool,
    /// A later function of the same name has replaced it.
    pub is_shadowed: bool,
    /// A helper whose assertions stand in the tests that call it.
    pub is_read_in_its_callers: bool,
}

impl Unit {
    pub fn loose(source: &Source, is_test_code: bool, markers: Vec<Marker>) -> Self {
        Self {
            line: source.line(0),
            body: hash_of_tokens(source, source.all()),
            words: Words::of(source, source.all()),
            is_test_code,
            markers,
            ..Self::default()
        }
    }

    pub fn declared(source: &Source, declaration: &Declaration, line: u32, outer: &Self) -> Self {
        let Declaration {
            name,
            role,
            header,
            body,
            ..
        } = declaration;
        let words = Words::of(source, header.clone().chain(body.clone()));
        let is_for_tests =
            *role == Role::Test || *name == "tests" || source.mentions(header.clone(), &["test"]);
        Self {
            name: (*name).into(),
            path: hash_of((outer.path, name)),
            role: *role,
            body: hash_of_tokens(source, body.clone()),
            is_repeated: REPEATING.iter().any(|word| words.has(word)),
            is_for_subclasses: outer.is_for_subclasses
                || (*role == Role::Suite && (name.contains("Mixin") || name.contains("Base"))),
            is_test_code: outer.is_test_code || is_for_tests,
            line,
            words,
            ..Self::default()
        }
    }

    /// A hash of its body and of what that asserts, which a helper, a constant or a table outside it may change.
    pub fn content(&self) -> u64 {
        let claim = |assertion: &Assertion| (assertion.hash, assertion.dead);
        hash_of((
            self.body,
            self.assertions.iter().map(claim).collect::<Vec<_>>(),
        ))
    }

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
