//! The shape of a language's table, and what the tables share.

use crate::review::tamper::model::{Off, Role};
use crate::review::tamper::syntax::{Grammar, Node, Shape, Source, Tree};
use std::ops::Range;

/// When a marker takes effect.
#[derive(Clone, Copy, PartialEq)]
pub enum When {
    Always,
    /// Its arguments say when.
    If,
}

/// A test, a suite or a helper. Each range is of tokens.
#[derive(Clone)]
pub struct Declaration<'a> {
    pub name: &'a str,
    pub role: Role,
    /// Its attributes and modifiers, which may hold markers and tables.
    pub header: Range<usize>,
    pub parameters: Range<usize>,
    pub body: Range<usize>,
    pub off: Option<Off>,
}

/// A function, a class or a module.
pub struct Definition<'a, 't> {
    pub source: &'t Source<'a>,
    pub node: &'t Node,
    pub name: &'a str,
    /// From its first attribute to its name.
    pub header: Range<usize>,
}

/// A test or a suite that a call declares, and the token after that call.
pub type Registration<'a> = (Declaration<'a>, usize);

pub struct Language {
    pub endings: &'static [&'static str],
    pub grammar: Grammar,
    /// Whether the usual runners pick up a file of that path.
    pub collects: fn(&str) -> bool,
    pub rules: &'static Rules,
}

pub struct Rules {
    /// What a definition is to a runner, and whether its form turns it off.
    pub classify: fn(&Definition) -> (Role, Option<Off>),
    /// For a call that starts at this word, as `it("adds", ...)` does.
    pub registration: for<'a> fn(&Tree<'a>, usize) -> Option<Registration<'a>>,
    /// Words in an attribute or modifier that turn a test off.
    pub markers: &'static [(&'static str, Off, When)],
    /// Calls that turn the running test off, with the receivers that they need (none for any).
    pub skipping_calls: &'static [(&'static str, &'static [&'static str], Off, When)],
    /// Whether an assertion starts at this word, beyond those named `assert...`, `expect...` and the like.
    pub asserts: fn(&Source, usize) -> bool,
    /// Whether the assertion at this word fails whenever it is reached, so that the `if` around it is the check.
    pub only_fails: fn(&Source, usize) -> bool,
    /// Names that start like an assertion's, and are none.
    pub not_assertions: &'static [&'static str],
    /// Exception types whose handler also gets a failed assertion. Empty where every handler does.
    pub catches_assertions: &'static [&'static str],
    /// Calls whose arguments, or whose `with` block, cannot fail the test.
    pub swallowing_calls: &'static [&'static str],
    pub loggers: &'static [&'static str],
    /// Functions that the runner calls before each test beside them, by their name or an attribute.
    pub set_ups: &'static [&'static str],
    /// A parameter's name comes after its type.
    pub has_types_first: bool,
    /// `{ name }` gives the key `name` the value of that name.
    pub has_shorthand_keys: bool,
    /// A later definition, or any other binding of its name, takes a test away.
    pub rebinds_tests: bool,
    /// Assertions may be given the running test as their first argument.
    pub passes_the_test: bool,
    /// Tests stand in the product's own files, where markers are mostly about other things.
    pub has_tests_among_code: bool,
    /// A new test that is skipped from the start is no accepted way to keep a slow or manual one.
    pub skips_are_unusual: bool,
}

/// What a language's table starts from.
pub(super) const USUAL: Rules = Rules {
    classify: |definition| (definition.role(false), None),
    registration: |_, _| None,
    markers: &[],
    skipping_calls: &[],
    asserts: |_, _| false,
    only_fails: |source, at| source.code(at) == "fail",
    not_assertions: &[],
    catches_assertions: &[],
    swallowing_calls: &[],
    loggers: &[],
    set_ups: &[],
    has_types_first: false,
    has_shorthand_keys: false,
    rebinds_tests: false,
    passes_the_test: false,
    has_tests_among_code: false,
    skips_are_unusual: false,
};

impl Definition<'_, '_> {
    pub(super) fn role(&self, is_a_test: bool) -> Role {
        match self.node.shape {
            Shape::Class => Role::Suite,
            _ if is_a_test => Role::Test,
            _ => Role::Helper,
        }
    }

    pub(super) fn is_marked(&self, words: &[&str]) -> bool {
        self.source.mentions(self.header.clone(), words)
    }
}

/// Whether `at` is the name in `receiver.name(`, for one of those receivers.
pub(super) fn is_method_of(source: &Source, at: usize, receivers: &[&str]) -> bool {
    source.before(at, 1) == "."
        && receivers.contains(&source.before(at, 2))
        && source.code(at + 1) == "("
}

pub(super) fn ends_with_any(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| name.ends_with(ending))
}
