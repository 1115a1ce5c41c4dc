//! pytest and unittest.

use super::rules::When::{Always, If};
use super::rules::{Declaration, Place, Rules, is_method_of, role};
use crate::review::tamper::lex::Source;
use crate::review::tamper::model::{Off, Role};

pub static RULES: Rules = Rules {
    declaration,
    markers: &[
        ("skip", Off::Skipped, Always),
        ("skipif", Off::Skipped, If),
        ("skipIf", Off::Skipped, If),
        ("skipUnless", Off::Skipped, If),
        ("xfail", Off::ExpectedToFail, If),
        ("expectedFailure", Off::ExpectedToFail, Always),
        ("nottest", Off::Unregistered, Always),
    ],
    skipping_calls: &[
        ("skip", &["pytest"], Off::Skipped, Always),
        ("xfail", &["pytest"], Off::ExpectedToFail, Always),
        ("skipTest", &[], Off::Skipped, Always),
        ("SkipTest", &[], Off::Skipped, Always),
        ("importorskip", &[], Off::Skipped, If),
    ],
    asserts,
    catches_assertions: &[
        "AssertionError",
        "Exception",
        "BaseException",
        "failureException",
    ],
    swallowing_calls: &["suppress", "raises", "assertRaises"],
    loggers: &["print", "debug", "info", "warn", "warning", "error", "log"],
};

fn declaration<'a>(
    Place {
        source,
        at,
        attributes,
        is_in_function,
    }: &Place<'a>,
) -> Option<Declaration<'a>> {
    let keyword = source.code(*at);
    let name = source.code(at + 1);
    if !matches!(keyword, "def" | "class") || *is_in_function {
        return None;
    }
    // A body on the same line has no brace, and is read to the end of its statement.
    let colon = source.find(at + 2, &[":"])?;
    let body = if source.code(colon + 1) == "{" {
        colon + 1
    } else {
        colon
    };
    if keyword == "def" {
        return Some(Declaration::new(
            name,
            role(name.starts_with("test") && !source.mentions(attributes.clone(), &["fixture"])),
            body,
        ));
    }
    let has_base = source.code(at + 2) == "(" && !matches!(source.code(at + 3), ")" | "object");
    let off = (!name.starts_with("Test") && !has_base).then_some(Off::Unregistered);
    Some(Declaration {
        off,
        ..Declaration::new(name, Role::Suite, body)
    })
}

fn asserts(source: &Source, at: usize) -> bool {
    match source.code(at) {
        "raises" | "warns" | "deprecated_call" => source.code(at + 1) == "(",
        "fail" => is_method_of(source, at, &["self", "pytest"]),
        "AssertionError" => source.before(at, 1) == "raise",
        _ => false,
    }
}
