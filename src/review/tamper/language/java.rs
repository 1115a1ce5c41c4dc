//! JUnit 3, 4 and 5, TestNG, AssertJ, Truth, Hamcrest and Mockito.

use super::rules::When::{Always, If};
use super::rules::{Declaration, Place, Rules, body_after, role};
use crate::review::tamper::lex::{Kind, Source};
use crate::review::tamper::model::{Off, Role};

pub static RULES: Rules = Rules {
    declaration,
    markers: &[
        ("Disabled", Off::Skipped, Always),
        ("Ignore", Off::Skipped, Always),
        ("enabled", Off::Skipped, Always),
        ("DisabledOnOs", Off::Skipped, If),
        ("DisabledOnJre", Off::Skipped, If),
        ("DisabledForJreRange", Off::Skipped, If),
        ("DisabledIf", Off::Skipped, If),
        ("DisabledIfSystemProperty", Off::Skipped, If),
        ("DisabledIfEnvironmentVariable", Off::Skipped, If),
        ("EnabledOnOs", Off::Skipped, If),
        ("EnabledIf", Off::Skipped, If),
        ("EnabledIfSystemProperty", Off::Skipped, If),
        ("EnabledIfEnvironmentVariable", Off::Skipped, If),
        ("expected", Off::ExpectedToFail, Always),
        ("expectedExceptions", Off::ExpectedToFail, Always),
    ],
    skipping_calls: &[
        ("assumeTrue", &[], Off::Skipped, If),
        ("assumeFalse", &[], Off::Skipped, If),
        ("assumeThat", &[], Off::Skipped, If),
        ("abort", &["Assumptions", ""], Off::Skipped, Always),
        ("SkipException", &[], Off::Skipped, Always),
    ],
    asserts: |source, at| source.code(at) == "fail" && source.code(at + 1) == "(",
    catches_assertions: &[
        "AssertionError",
        "Throwable",
        "Error",
        "AssertionFailedError",
        "ComparisonFailure",
    ],
    swallowing_calls: &[],
    loggers: &[
        "println", "print", "printf", "debug", "info", "warn", "error", "log",
    ],
};

/// As in `public static final void`.
const MAX_MODIFIER_TOKENS: usize = 4;
/// How much of a file's start is searched for its imports.
const MAX_IMPORT_TOKENS: usize = 2000;
/// How much of a fragment's start is searched for its class's parent.
const MAX_CLASS_HEADER_TOKENS: usize = 500;
const REGISTERING: &[&str] = &[
    "Test",
    "ParameterizedTest",
    "RepeatedTest",
    "TestFactory",
    "TestTemplate",
    "Theory",
    "Property",
];

fn declaration<'a>(
    Place {
        source,
        at,
        attributes,
        is_in_function,
    }: &Place<'a>,
) -> Option<Declaration<'a>> {
    let at = *at;
    let word = source.code(at);
    if *is_in_function {
        return None;
    }
    if word == "class" && source.before(at, 1) != "." {
        return Some(Declaration::new(
            source.code(at + 1),
            Role::Suite,
            body_after(source, at + 2)?,
        ));
    }
    let follows_type_name = source.is(at.wrapping_sub(1), Kind::Word)
        && !matches!(source.before(at, 1), "new" | "else" | "return");
    let has_type = follows_type_name || matches!(source.before(at, 1), ">" | "]");
    if source.code(at + 1) != "("
        || !has_type
        || !matches!(source.code(source.past(at + 1)), "{" | "throws")
    {
        return None;
    }
    let modifiers = attributes.end.max(at.saturating_sub(MAX_MODIFIER_TOKENS))..at;
    let is_named = word.starts_with("test")
        && source.code(at + 2) == ")"
        && source.mentions(modifiers.clone(), &["public"])
        && is_junit_3(source, at);
    let is_test = source.mentions(attributes.clone(), REGISTERING) || is_named;
    let off = (is_test && source.mentions(modifiers, &["private", "static"]))
        .then_some(Off::Unregistered);
    Some(Declaration {
        off,
        ..Declaration::new(word, role(is_test), body_after(source, at + 1)?)
    })
}

/// JUnit 3 finds tests by name. It is assumed in a file that imports no later JUnit and no TestNG.
fn is_junit_3(source: &Source, at: usize) -> bool {
    if source.code(0) != "package" {
        return source.mentions(0..at.min(MAX_CLASS_HEADER_TOKENS), &["TestCase"]);
    }
    let imports_another =
        |at| matches!(source.code(at), "junit" | "testng") && source.before(at, 2) == "org";
    !(0..source.len().min(MAX_IMPORT_TOKENS)).any(imports_another)
}
