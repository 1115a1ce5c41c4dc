//! The shape of a language's table, and what the tables share.

use crate::review::tamper::lex::Source;
use crate::review::tamper::model::{Off, Role};
use std::ops::Range;

/// When a marker takes effect.
#[derive(Clone, Copy, PartialEq)]
pub enum When {
    Always,
    /// Its arguments say when.
    If,
}

/// A function, class or block that was just declared.
pub struct Declaration<'a> {
    pub name: &'a str,
    pub role: Role,
    /// The bracket that opens its body.
    pub body: usize,
    /// Tokens that may hold markers, besides its attributes.
    pub modifiers: Range<usize>,
    pub off: Option<Off>,
}

/// What the parser knows around a token.
pub struct Place<'a> {
    pub source: &'a Source<'a>,
    pub at: usize,
    /// The attributes, decorators or annotations just before it.
    pub attributes: Range<usize>,
    pub is_in_function: bool,
}

pub struct Rules {
    pub declaration: for<'a> fn(&Place<'a>) -> Option<Declaration<'a>>,
    /// Words in an attribute or modifier that turn a test off.
    pub markers: &'static [(&'static str, Off, When)],
    /// Calls that turn the running test off, with the receivers that they need (none for any).
    pub skipping_calls: &'static [(&'static str, &'static [&'static str], Off, When)],
    /// Whether an assertion starts at this word, beyond those named `assert...`, `expect...` and the like.
    pub asserts: fn(&Source, usize) -> bool,
    /// Exception types whose handler also gets a failed assertion. Empty where every handler does.
    pub catches_assertions: &'static [&'static str],
    /// Calls whose arguments, or whose `with` block, cannot fail the test.
    pub swallowing_calls: &'static [&'static str],
    pub loggers: &'static [&'static str],
}

impl<'a> Declaration<'a> {
    pub(super) fn new(name: &'a str, role: Role, body: usize) -> Self {
        Self {
            name,
            role,
            body,
            modifiers: 0..0,
            off: None,
        }
    }
}

pub(super) fn role(is_test: bool) -> Role {
    if is_test { Role::Test } else { Role::Helper }
}

/// The brace that opens a body after a signature, unless the declaration has none.
pub(super) fn body_after(source: &Source, from: usize) -> Option<usize> {
    source
        .find(from, &["{", ";"])
        .filter(|&at| source.code(at) == "{")
}

/// Whether `at` is the name in `receiver.name(`, for one of those receivers.
pub(super) fn is_method_of(source: &Source, at: usize, receivers: &[&str]) -> bool {
    source.before(at, 1) == "."
        && receivers.contains(&source.before(at, 2))
        && source.code(at + 1) == "("
}
