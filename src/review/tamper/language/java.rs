//! JUnit 3, 4 and 5, TestNG, AssertJ, Truth, Hamcrest and Mockito.

use super::When::{Always, If};
use super::{Declaration, Off, Place, Role, Rules, body_after, role};
use crate::review::tamper::lex::Kind;

pub static RULES: Rules = Rules {
    collects: |_, name| {
        name.starts_with("Test")
            || ["Test.java", "Tests.java", "TestCase.java", "IT.java"]
                .iter()
                .any(|end| name.ends_with(end))
    },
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
    let (at, word) = (*at, source.code(*at));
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
    let has_type = source.is(at.wrapping_sub(1), Kind::Word)
        && !matches!(source.before(at, 1), "new" | "else" | "return")
        || matches!(source.before(at, 1), ">" | "]");
    if source.code(at + 1) != "("
        || !has_type
        || !matches!(source.code(source.past(at + 1)), "{" | "throws")
    {
        return None;
    }
    let modifiers = attributes.end.max(at.saturating_sub(4))..at;
    // JUnit 3 goes by name, in a file that imports no later JUnit.
    let is_junit_3 = || {
        let mut imports = (0..source.len().min(2000))
            .filter(|&at| source.code(at) == "junit" || source.code(at) == "testng");
        source.code(0) == "package" && !imports.any(|at| source.before(at, 2) == "org")
            || source.code(0) != "package" && source.mentions(0..at.min(500), &["TestCase"])
    };
    let is_named = word.starts_with("test")
        && source.code(at + 2) == ")"
        && source.mentions(modifiers.clone(), &["public"])
        && is_junit_3();
    let is_test = source.mentions(attributes.clone(), REGISTERING) || is_named;
    let off = (is_test && source.mentions(modifiers, &["private", "static"]))
        .then_some(Off::Unregistered);
    Some(Declaration {
        off,
        ..Declaration::new(word, role(is_test), body_after(source, at + 1)?)
    })
}
