//! One table of rules per language.

mod go;
mod java;
mod javascript;
mod python;
mod rust;

pub use go::is_failure_call as is_go_failure;

use super::lex::Source;
use super::model::{Off, Role};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    /// TypeScript too.
    JavaScript,
    Rust,
    Go,
    Java,
}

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
    /// Whether the usual runners pick up a file of that path.
    pub collects: fn(path: &str, name: &str) -> bool,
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

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1 {
            "py" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Self::JavaScript,
            "rs" => Self::Rust,
            "go" => Self::Go,
            "java" => Self::Java,
            _ => return None,
        })
    }

    pub fn rules(self) -> &'static Rules {
        match self {
            Self::Python => &python::RULES,
            Self::JavaScript => &javascript::RULES,
            Self::Rust => &rust::RULES,
            Self::Go => &go::RULES,
            Self::Java => &java::RULES,
        }
    }

    pub fn collects(self, path: &str) -> bool {
        (self.rules().collects)(path, path.rsplit('/').next().unwrap_or(path))
    }
}

impl<'a> Declaration<'a> {
    fn new(name: &'a str, role: Role, body: usize) -> Self {
        Self {
            name,
            role,
            body,
            modifiers: 0..0,
            off: None,
        }
    }
}

fn role(is_test: bool) -> Role {
    if is_test { Role::Test } else { Role::Helper }
}

/// The brace that opens a body after a signature, unless the declaration has none.
fn body_after(source: &Source, from: usize) -> Option<usize> {
    source
        .find(from, &["{", ";"])
        .filter(|&at| source.code(at) == "{")
}

/// Whether `at` is the name in `receiver.name(`, for one of those receivers.
fn is_method_of(source: &Source, at: usize, receivers: &[&str]) -> bool {
    source.before(at, 1) == "."
        && receivers.contains(&source.before(at, 2))
        && source.code(at + 1) == "("
}
