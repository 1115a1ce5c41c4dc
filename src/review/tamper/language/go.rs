//! The testing package, testify, and the assertion styles of gocheck and Gomega.

use super::rules::When::Always;
use super::rules::{Declaration, Place, Rules, is_method_of, role};
use crate::review::tamper::lex::{Kind, Source};
use crate::review::tamper::model::{Off, Role};

pub static RULES: Rules = Rules {
    declaration,
    markers: &[],
    skipping_calls: &[
        ("Skip", &[], Off::Skipped, Always),
        ("Skipf", &[], Off::Skipped, Always),
        ("SkipNow", &[], Off::Skipped, Always),
    ],
    asserts,
    catches_assertions: &[],
    swallowing_calls: &[],
    loggers: &["Log", "Logf", "Print", "Printf", "Println", "println"],
};

const MAX_SIGNATURE_TOKENS: usize = 50;
const SUITE_ASSERTIONS: &[&str] = &[
    "Equal",
    "NotEqual",
    "EqualValues",
    "NoError",
    "Error",
    "ErrorIs",
    "EqualError",
    "True",
    "False",
    "Nil",
    "NotNil",
    "Len",
    "Empty",
    "NotEmpty",
    "Contains",
    "NoErr",
    "Require",
];

fn declaration<'a>(
    &Place {
        source,
        at,
        is_in_function,
        ..
    }: &Place<'a>,
) -> Option<Declaration<'a>> {
    if source.code(at) == "Run"
        && source.before(at, 1) == "."
        && source.code(at + 1) == "("
        && source.is(at + 2, Kind::Text)
        && source.code(at + 4) == "func"
    {
        return Some(Declaration::new(source.text(at + 2), Role::Test, at + 1));
    }
    if source.code(at) != "func" || is_in_function || !source.starts_line(at) {
        return None;
    }
    let name_at = if source.code(at + 1) == "(" {
        source.past(at + 1)
    } else {
        at + 1
    };
    let name = source.code(name_at);
    let is_named_as_test = |prefix| {
        name.strip_prefix(prefix)
            .is_some_and(|rest: &str| !rest.starts_with(char::is_lowercase))
    };
    let opens_body = |&brace: &usize| {
        source.code(brace) == "{" && !matches!(source.before(brace, 1), "interface" | "struct")
    };
    let body = source
        .top_level(name_at + 1..source.len())
        .take(MAX_SIGNATURE_TOKENS)
        .find(opens_body)
        .filter(|_| source.is(name_at, Kind::Word))?;
    Some(Declaration::new(
        name,
        role(["Test", "Fuzz"].into_iter().any(is_named_as_test) && name != "TestMain"),
        body,
    ))
}

pub fn is_failure_call(source: &Source, at: usize) -> bool {
    let is_on_a_test = source.before(at, 1) == "."
        && !["fmt", "log", "errors", "err", "assert", "require", "http"]
            .contains(&source.before(at, 2));
    is_on_a_test
        && source.code(at + 1) == "("
        && match source.code(at) {
            "Fatal" | "Fatalf" | "Errorf" | "Fail" | "FailNow" => true,
            "Error" => source.code(at + 2) != ")",
            _ => false,
        }
}

fn asserts(source: &Source, at: usize) -> bool {
    let word = source.code(at);
    let is_from_a_library = is_method_of(source, at, &["require", "is", "must"]) && word != "New";
    let is_from_a_suite = SUITE_ASSERTIONS.contains(&word)
        && is_method_of(source, at, &["s", "suite", "a", "r"])
        && source.starts_line(at - 2);
    let is_goconvey = word == "So" && source.code(at + 1) == "(";
    is_failure_call(source, at) || is_from_a_library || is_from_a_suite || is_goconvey
}
