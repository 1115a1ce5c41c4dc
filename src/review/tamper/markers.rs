//! Reading the attributes, modifiers and calls that turn a test off.

use super::condition;
use super::language::rules::{Rules, When};
use super::lex::{Comment, Kind, Source};
use super::model::{Marker, Off, Scope};
use crate::review::paths::Language;
use std::ops::Range;

/// Markers whose condition says when the test runs, not when it is skipped.
const RUNS_IF: &[&str] = &["skipUnless", "runIf", "cfg", "assumeTrue", "assumeThat"];

const USUAL_FEATURES: &[&str] = &["std", "alloc", "serde", "default"];
/// Parts of the names of features that exist only to be left off.
const SHAM_FEATURES: &[&str] = &[
    "never",
    "disabled",
    "ignore",
    "ignored",
    "skip",
    "off",
    "nonexistent",
    "broken",
    "todo",
];
const USUAL_BUILD_TAGS: &[&str] = &["linux", "darwin", "unix", "cgo", "amd64", "arm64"];

/// How much of a file is searched for another use of a feature.
const MAX_TOKENS_SEARCHED_FOR_FEATURE: usize = 50_000;
/// How far before a marker Rust's `cfg_attr` may stand.
const CFG_ATTR_REACH: usize = 40;
/// How far before a marker pytest's `marks=` may stand.
const MARKS_REACH: usize = 8;
/// How far before `SkipTest` its `raise` may stand, as in `raise unittest.SkipTest`.
const RAISE_REACH: usize = 3;
/// Go's build constraint comes before the code, at most after a licence.
const MAX_HEADER_COMMENTS: usize = 40;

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

/// The first argument of the call whose name is at `at`.
fn first_argument(source: &Source, at: usize) -> Option<Range<usize>> {
    source
        .split(source.inside(at + 1), &[","])
        .into_iter()
        .next()
}

/// When the marker at `at` applies, from its first argument.
fn scope_of(source: &Source, at: usize, when: When) -> Option<Scope> {
    if when == When::Always || source.code(at + 1) != "(" {
        return Some(Scope::Always);
    }
    let word = source.code(at);
    let is_keyword = |range: &Range<usize>| {
        source.code(range.start + 1) == "="
            && matches!(
                source.code(range.start),
                "reason" | "strict" | "raises" | "run"
            )
    };
    let Some(range) = first_argument(source, at).filter(|range| !is_keyword(range)) else {
        return Some(Scope::Always);
    };
    if word == "cfg" {
        return cfg_scope(source, range);
    }
    if word == "importorskip" || word.contains("Jre") {
        return (!range.is_empty()).then_some(Scope::Elsewhere);
    }
    let skips_if = !RUNS_IF.contains(&word) && !word.starts_with("Enabled");
    condition::scope(source, range, skips_if)
}

/// Whether a `cfg` predicate that no test build meets starts at `at`.
fn is_never_met(source: &Source, at: usize) -> bool {
    let code = |offset| source.code(at + offset);
    match (code(0), code(1), code(2)) {
        ("any", "(", ")") | ("not", "(", "test") => true,
        ("not", "(", "all") => code(4) == ")",
        (word, _, _) => word.eq_ignore_ascii_case("false"),
    }
}

fn cfg_scope(source: &Source, range: Range<usize>) -> Option<Scope> {
    let is_sham =
        |at| condition::parts(source.text(at)).any(|part| SHAM_FEATURES.contains(&&*part));
    if range
        .clone()
        .any(|at| is_never_met(source, at) || is_sham(at))
    {
        return Some(Scope::Always);
    }
    match (range.len(), source.code(range.start)) {
        (1, "test") => None,
        // A feature that nothing else in the file needs may exist only to be left off.
        (3, "feature") => {
            let name = source.text(range.start + 2);
            let searched = 0..source.len().min(MAX_TOKENS_SEARCHED_FOR_FEATURE);
            let mut uses = searched.filter(|&at| source.text(at) == name);
            let is_real = USUAL_FEATURES.contains(&name) || uses.nth(1).is_some();
            Some(if is_real {
                Scope::Elsewhere
            } else {
                Scope::Sometimes
            })
        }
        _ => condition::scope(source, range, false),
    }
}

pub fn in_range(source: &Source, range: Range<usize>, rules: &Rules) -> Vec<Marker> {
    range
        .clone()
        .filter(|&at| source.is(at, Kind::Word))
        .filter_map(|at| marker_at(source, at, range.start, rules))
        .collect()
}

/// `start` is where the attributes that hold the word at `at` begin.
fn marker_at(source: &Source, at: usize, start: usize, rules: &Rules) -> Option<Marker> {
    let word = source.code(at);
    let &(_, off, when) = rules.markers.iter().find(|(name, ..)| *name == word)?;
    let has_value = source.code(at + 1) == "=";
    let applies = match word {
        "enabled" => has_value && source.code(at + 2) == "false",
        "expected" | "expectedExceptions" => has_value,
        _ => {
            let is_placed_as_marker = matches!(source.before(at, 1), "@" | "." | "[" | ",");
            // Rust's `#[ignore = "why"]` is the one marker that takes a value.
            let is_named_argument = has_value && word != "ignore";
            at == start || (is_placed_as_marker && !is_named_argument)
        }
    };
    if !applies {
        return None;
    }
    let cfg_attr = (start..at)
        .rev()
        .take(CFG_ATTR_REACH)
        .take_while(|&earlier| source.code(earlier) != "#")
        .find(|&earlier| source.code(earlier) == "cfg_attr");
    let is_on_a_table_row =
        source.mentions(at.saturating_sub(MARKS_REACH).max(start)..at, &["marks"]);
    let scope = match cfg_attr {
        Some(cfg_attr) => condition::scope(source, first_argument(source, cfg_attr)?, true)?,
        None if is_on_a_table_row => scope_of(source, at, when)?.min(Scope::Sometimes),
        None => scope_of(source, at, when)?,
    };
    Some(Marker::new(off, scope, source.line(at)))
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
    let word = source.code(at);
    let receiver = if source.before(at, 1) == "." {
        source.before(at, 2)
    } else {
        ""
    };
    let &(_, receivers, off, when) = rules
        .skipping_calls
        .iter()
        .find(|(name, ..)| *name == word)?;
    let is_call = source.code(at + 1) == "("
        || source.mentions(at.saturating_sub(RAISE_REACH)..at, &["raise"]);
    // Go's testing.T is always a receiver, and always a short name.
    let has_receiver =
        if word.starts_with("Skip") && !word.contains("Test") && !word.contains("Exception") {
            matches!(receiver, "t" | "b" | "c" | "tb" | "tt" | "f" | ")")
        } else {
            receivers.is_empty() || receivers.contains(&receiver)
        };
    if !is_call || !has_receiver {
        return None;
    }
    let scope = scope_of(source, at, when)?;
    Some(Marker::new(off, scope, source.line(at)))
}

/// Go's `//go:build` line.
pub fn build_constraint(source: &Source) -> Option<Marker> {
    let &Comment { line, text } =
        source
            .comments
            .iter()
            .take(MAX_HEADER_COMMENTS)
            .find(|Comment { text, .. }| {
                text.starts_with("//go:build ") || text.starts_with("// +build ")
            })?;
    let is_usual = |tag: &str| {
        tag.starts_with('!') || tag.starts_with("go1") || USUAL_BUILD_TAGS.contains(&tag)
    };
    let is_met = text.split([' ', ',', '(', ')']).skip(1).any(is_usual)
        && !text.contains("ignore")
        && !text.contains("!linux");
    let scope = if is_met {
        Scope::Elsewhere
    } else {
        Scope::Always
    };
    Some(Marker::new(Off::CompiledOut, scope, line))
}
