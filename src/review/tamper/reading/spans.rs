//! Where an assertion starts, and where its parts are.

pub use crate::review::tamper::assertion::Span;
use crate::review::tamper::language::rules::Rules;
use crate::review::tamper::syntax::{Kind, Source};
use std::ops::Range;

const MAX_ASSERTION_TOKENS: usize = 4000;
const ASSERTING_PREFIXES: &[&str] = &[
    "assert", "Assert", "expect", "Expect", "verify", "check", "Check", "ensure",
];

pub fn starts_assertion(source: &Source, at: usize, rules: &Rules) -> bool {
    let word = source.code(at);
    let is_named_so = || {
        let continues = |rest: &str| !rest.starts_with(char::is_lowercase);
        let name = word.trim_start_matches('_');
        ASSERTING_PREFIXES
            .iter()
            .any(|prefix| name.strip_prefix(prefix).is_some_and(continues))
    };
    let is_used = match source.code(at + 1) {
        "(" => source.before(at, 1) != "new",
        "!" => source.code(at + 2) == "(",
        "." => matches!(word, "assert" | "expect") && source.code(at + 2) != "New",
        _ => false,
    };
    (is_used && is_named_so() && !rules.not_assertions.contains(&word))
        || (rules.asserts)(source, at)
}

/// `assert condition, message`, or Java's with a colon.
pub fn of_statement(source: &Source, tokens: Range<usize>) -> Span {
    let parts = source.split(tokens.start + 1..tokens.end, &[",", ":", ";"]);
    let condition = parts.into_iter().next().unwrap_or(tokens.end..tokens.end);
    Span {
        whole: tokens.start..condition.end,
        names: vec![tokens.start],
        arguments: vec![condition],
        fails_if: false,
        takes_a_handle: false,
    }
}

/// `condition` is that of the `if` around it, and whether it is false there.
pub fn span(
    source: &Source,
    at: usize,
    rules: &Rules,
    condition: Option<(Range<usize>, bool)>,
) -> Span {
    let word = source.code(at);
    let mut span = Span {
        whole: at..at,
        names: vec![at],
        arguments: Vec::new(),
        fails_if: false,
        takes_a_handle: rules.passes_the_test,
    };
    if let Some((condition, is_false)) = condition.filter(|_| (rules.only_fails)(source, at)) {
        return Span {
            whole: condition.clone(),
            names: Vec::new(),
            arguments: vec![condition],
            fails_if: !is_false,
            ..span
        };
    }
    // In `value.should.equal(1)` and `result.assert_called()`, the subject comes first.
    let start = source.start_of_receiver(at);
    let is_mock_assertion = word.starts_with("assert_") && word.contains("call");
    let follows_a_request = word == "expect" && source.before(at, 2) == ")";
    let follows_its_subject = is_mock_assertion
        || follows_a_request
        || matches!(word, "should" | "should_not" | "unwrap_err" | "expect_err")
        || word.starts_with("must_")
        || word.starts_with("wont_");
    if follows_its_subject && start < at {
        span.arguments.push(start..at - 1);
    }
    let mut next = at + 1 + usize::from(source.code(at + 1) == "!");
    while next - at < MAX_ASSERTION_TOKENS {
        match source.code(next) {
            "(" if next > at + 2 && source.starts_line(next) => break,
            "(" | "{" | "["
                if source.code(next) == "(" || matches!(source.before(next, 1), "!" | "expect") =>
            {
                let mut arguments = source.items(next);
                // As in `expect(value, "message")`.
                if source.before(next, 1) == "expect"
                    && source.code(source.past(next)) == "."
                    && source.is(source.past(next) - 2, Kind::Text)
                {
                    arguments.truncate(1);
                }
                if !matches!(
                    source.before(next, 1),
                    "as" | "describedAs" | "withFailMessage"
                ) {
                    span.arguments.extend(arguments);
                }
                next = source.past(next);
            }
            "." if source.is(next + 1, Kind::Word) => {
                span.names.push(next + 1);
                next += 2;
            }
            _ => break,
        }
    }
    span.whole.end = next.min(at + MAX_ASSERTION_TOKENS);
    for range in &mut span.arguments {
        range.end = range.end.min(span.whole.end).max(range.start);
    }
    span
}
