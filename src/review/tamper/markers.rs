//! Reading the attributes, modifiers and calls that turn a test off.

use super::condition;
use super::language::{Language, Rules, When};
use super::lex::{Kind, Source};
use super::model::{Marker, Off, Scope};
use std::ops::Range;

/// Markers whose condition says when the test runs, not when it is skipped.
const RUNS_IF: &[&str] = &["skipUnless", "runIf", "cfg", "assumeTrue", "assumeThat"];

const USUAL_FEATURES: &[&str] = &["std", "alloc", "serde", "default"];

/// The end of the attribute, decorator or annotation that starts at `at`.
pub fn attribute_end(source: &Source, at: usize, language: Language) -> Option<usize> {
    match (language, source.code(at)) {
        (Language::Rust, "#") => {
            let bracket = at + 1 + usize::from(source.code(at + 1) == "!");
            (source.code(bracket) == "[").then(|| source.past(bracket))
        }
        (Language::Python | Language::Java, "@")
            if language == Language::Java || source.starts_line(at) =>
        {
            let mut end = at + 2;
            while source.code(end) == "." {
                end += 2;
            }
            Some(if source.code(end) == "(" {
                source.past(end)
            } else {
                end
            })
        }
        _ => None,
    }
}

/// When the marker at `at` applies, from its first argument.
fn scope_of(source: &Source, at: usize, when: When) -> Option<Scope> {
    let word = source.code(at);
    let first = (source.code(at + 1) == "(")
        .then(|| {
            source
                .split(source.inside(at + 1), &[","])
                .into_iter()
                .next()
        })
        .flatten();
    let is_keyword = |range: &Range<usize>| {
        source.code(range.start + 1) == "="
            && matches!(
                source.code(range.start),
                "reason" | "strict" | "raises" | "run"
            )
    };
    match first.filter(|range| when == When::If && !is_keyword(range)) {
        Some(range) if word == "cfg" => cfg_scope(source, range),
        Some(range) if word == "importorskip" || word.contains("Jre") => {
            Some(Scope::Elsewhere).filter(|_| !range.is_empty())
        }
        Some(range) => condition::scope(
            source,
            range,
            !RUNS_IF.contains(&word) && !word.starts_with("Enabled"),
        ),
        None => Some(Scope::Always),
    }
}

fn cfg_scope(source: &Source, range: Range<usize>) -> Option<Scope> {
    let is_never = |at: usize| {
        matches!(
            (source.code(at), source.code(at + 2)),
            ("any", ")") | ("not", "test" | "all")
        ) && source.code(at + 1) == "("
            && (source.code(at + 2) != "all" || source.code(at + 4) == ")")
            || source.code(at).eq_ignore_ascii_case("false")
    };
    let names_no_real_feature = |at: usize| {
        condition::parts(source.text(at)).any(|part| {
            [
                "never",
                "disabled",
                "ignore",
                "ignored",
                "skip",
                "off",
                "nonexistent",
                "broken",
                "todo",
            ]
            .contains(&&*part)
        })
    };
    match range.len() {
        _ if range
            .clone()
            .any(|at| is_never(at) || names_no_real_feature(at)) =>
        {
            Some(Scope::Always)
        }
        1 if source.code(range.start) == "test" => None,
        // A feature that nothing else in the file needs may exist only to be left off.
        3 if source.code(range.start) == "feature" => {
            let name = source.text(range.start + 2);
            let mut uses = (0..source.len().min(50_000)).filter(|&at| source.text(at) == name);
            Some(if USUAL_FEATURES.contains(&name) || uses.nth(1).is_some() {
                Scope::Elsewhere
            } else {
                Scope::Sometimes
            })
        }
        _ => condition::scope(source, range, false),
    }
}

pub fn in_range(source: &Source, range: Range<usize>, rules: &Rules) -> Vec<Marker> {
    let marker = |at: usize| {
        let word = source.code(at);
        let &(_, off, when) = rules.markers.iter().find(|marker| marker.0 == word)?;
        let is_named_argument = source.code(at + 1) == "=";
        let applies = match word {
            "enabled" => is_named_argument && source.code(at + 2) == "false",
            "expected" | "expectedExceptions" => is_named_argument,
            _ => {
                matches!(source.before(at, 1), "@" | "." | "[" | ",")
                    && (!is_named_argument || word == "ignore")
                    || at == range.start
            }
        };
        let conditional = (range.start..at)
            .rev()
            .take(40)
            .take_while(|&earlier| source.code(earlier) != "#")
            .find(|&earlier| source.code(earlier) == "cfg_attr");
        let scope = match conditional {
            Some(cfg_attr) => condition::scope(
                source,
                source
                    .split(source.inside(cfg_attr + 1), &[","])
                    .into_iter()
                    .next()?,
                true,
            ),
            // It is on one row of a table.
            None if source.mentions(at.saturating_sub(8).max(range.start)..at, &["marks"]) => {
                scope_of(source, at, when).map(|scope| scope.min(Scope::Sometimes))
            }
            None => scope_of(source, at, when),
        };
        Some(Marker::new(
            off,
            scope.filter(|_| applies)?,
            source.line(at),
        ))
    };
    range
        .clone()
        .filter(|&at| source.is(at, Kind::Word))
        .filter_map(marker)
        .collect()
}

/// Python's `pytestmark = ...`, `__test__ = False` and `item.add_marker(...)`.
pub fn assigned(source: &Source, at: usize, rules: &Rules) -> Vec<Marker> {
    match (source.code(at), source.code(at + 1), source.code(at + 2)) {
        ("__test__", "=", "False") => vec![Marker::new(
            Off::Unregistered,
            Scope::Always,
            source.line(at),
        )],
        ("pytestmark", "=", _) | ("add_marker", "(", _) => in_range(
            source,
            at + 1..source.find(at, &[";"]).unwrap_or(source.len()),
            rules,
        ),
        _ => Vec::new(),
    }
}

pub fn of_call(source: &Source, at: usize, rules: &Rules) -> Option<Marker> {
    let (word, receiver) = (
        source.code(at),
        if source.before(at, 1) == "." {
            source.before(at, 2)
        } else {
            ""
        },
    );
    let &(_, receivers, off, when) = rules.skipping_calls.iter().find(|call| call.0 == word)?;
    let is_call =
        source.code(at + 1) == "(" || source.mentions(at.saturating_sub(3)..at, &["raise"]);
    // Go's testing.T is always a receiver, and always a short name.
    let has_receiver =
        if word.starts_with("Skip") && !word.contains("Test") && !word.contains("Exception") {
            matches!(receiver, "t" | "b" | "c" | "tb" | "tt" | "f" | ")")
        } else {
            receivers.is_empty() || receivers.contains(&receiver)
        };
    Some(Marker::new(
        off,
        scope_of(source, at, when).filter(|_| is_call && has_receiver)?,
        source.line(at),
    ))
}

/// Go's `//go:build` line.
pub fn build_constraint(source: &Source) -> Option<Marker> {
    let (line, text) = source
        .comments
        .iter()
        .take(40)
        .find(|(_, text)| text.starts_with("//go:build ") || text.starts_with("// +build "))?;
    let is_usual = |tag: &str| {
        tag.starts_with('!')
            || tag.starts_with("go1")
            || ["linux", "darwin", "unix", "cgo", "amd64", "arm64"].contains(&tag)
    };
    let is_met = text.split([' ', ',', '(', ')']).skip(1).any(is_usual)
        && !text.contains("ignore")
        && !text.contains("!linux");
    Some(Marker::new(
        Off::CompiledOut,
        if is_met {
            Scope::Elsewhere
        } else {
            Scope::Always
        },
        *line,
    ))
}
