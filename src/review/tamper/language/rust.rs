//! The built-in test harness, and attribute macros such as `tokio::test` and `rstest`.

use super::rules::When::{Always, If};
use super::rules::{Declaration, Place, Rules, body_after, role};
use crate::review::tamper::lex::{Kind, Source};
use crate::review::tamper::model::{Off, Role};

pub static RULES: Rules = Rules {
    declaration,
    markers: &[
        ("ignore", Off::Skipped, Always),
        ("should_panic", Off::ExpectedToFail, Always),
        ("cfg", Off::CompiledOut, If),
    ],
    skipping_calls: &[],
    asserts,
    catches_assertions: &[],
    swallowing_calls: &["catch_unwind"],
    loggers: &[
        "println", "eprintln", "print", "eprint", "dbg", "debug", "info", "warn", "error", "trace",
    ],
};

fn declaration<'a>(
    Place {
        source,
        at,
        attributes,
        ..
    }: &Place<'a>,
) -> Option<Declaration<'a>> {
    let keyword = source.code(*at);
    let name = source.code(at + 1);
    if !matches!(keyword, "fn" | "mod") || !source.is(at + 1, Kind::Word) {
        return None;
    }
    if keyword == "mod" {
        return Some(Declaration::new(
            name,
            Role::Suite,
            source.find(at + 2, &["{", ";"])?,
        ));
    }
    let registers = |word: usize| {
        let text = source.code(word);
        match source.before(word, 1) {
            "[" | "::" => text.ends_with("test") || matches!(text, "quickcheck" | "test_case"),
            "," => text.ends_with("test") && source.mentions(attributes.clone(), &["cfg_attr"]),
            _ => false,
        }
    };
    Some(Declaration::new(
        name,
        role(attributes.clone().any(registers)),
        body_after(source, at + 2)?,
    ))
}

fn asserts(source: &Source, at: usize) -> bool {
    match source.code(at) {
        "unwrap_err" | "expect_err" => source.before(at, 1) == ".",
        word => {
            source.code(at + 1) == "!"
                && (word.contains("assert") || matches!(word, "panic" | "unreachable"))
        }
    }
}
