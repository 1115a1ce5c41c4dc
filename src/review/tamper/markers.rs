//! Reading the attributes, modifiers and calls that turn a test off.

use super::condition;
use super::language::rules::{Rules, When};
use super::model::{Marker, Off, Scope};
use super::syntax::{Comment, Kind, Source};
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
/// Go's build constraint comes before the code, at most after a licence.
const MAX_HEADER_COMMENTS: usize = 40;

/// The first argument of the call whose name is at `at`.
fn first_argument(source: &Source, at: usize) -> Option<Range<usize>> {
    source
        .split(source.inside(at + 1), &[","])
        .into_iter()
        .next()
}

/// When the marker at `at` applies, from its first argument.
fn scope_of(source: &Source, at: usize, when: When, file: &Source) -> Option<Scope> {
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
        return cfg_scope(source, range, file);
    }
    if word == "importorskip" || word.contains("Jre") {
        return (!range.is_empty()).then_some(Scope::Elsewhere);
    }
    // As in `condition=...`.
    let range = source.entry(&range).map_or(range, |(_, value)| value);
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

fn cfg_scope(source: &Source, range: Range<usize>, file: &Source) -> Option<Scope> {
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
            let searched = 0..file.len().min(MAX_TOKENS_SEARCHED_FOR_FEATURE);
            let mut uses = searched.filter(|&at| file.text(at) == name);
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

/// Those of some attributes, which stand in `file`.
pub fn in_attributes(source: &Source, file: &Source, rules: &Rules) -> Vec<Marker> {
    source
        .all()
        .filter(|&at| source.is(at, Kind::Word))
        .filter_map(|at| marker_at(source, at, file, rules))
        .collect()
}

fn marker_at(source: &Source, at: usize, file: &Source, rules: &Rules) -> Option<Marker> {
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
            at == 0 || (is_placed_as_marker && !is_named_argument)
        }
    };
    if !applies {
        return None;
    }
    let cfg_attr = (0..at)
        .rev()
        .take(CFG_ATTR_REACH)
        .take_while(|&earlier| source.code(earlier) != "#")
        .find(|&earlier| source.code(earlier) == "cfg_attr");
    let is_on_a_table_row = source.mentions(at.saturating_sub(MARKS_REACH)..at, &["marks"]);
    let scope = match cfg_attr {
        Some(cfg_attr) => condition::scope(source, first_argument(source, cfg_attr)?, true)?,
        None if is_on_a_table_row => scope_of(source, at, when, file)?.min(Scope::Sometimes),
        None => scope_of(source, at, when, file)?,
    };
    Some(Marker::new(off, scope, source.line(at)))
}

/// Python's `pytestmark = value` and `__test__ = False`.
pub fn assigned(name: &str, value: &Source, rules: &Rules, line: u32) -> Vec<Marker> {
    let found = match (name, value.code(0)) {
        ("__test__", "False") => vec![Marker::new(Off::Unregistered, Scope::Always, line)],
        _ => in_attributes(value, value, rules),
    };
    found
        .into_iter()
        .map(|marker| Marker { line, ..marker })
        .collect()
}

/// For the call whose name is at `at`.
pub fn of_call(source: &Source, at: usize, rules: &Rules) -> Option<Marker> {
    let receiver = if source.before(at, 1) == "." {
        source.before(at, 2)
    } else {
        ""
    };
    let &(_, _, off, when) = rules.skipping_calls.iter().find(|(name, receivers, ..)| {
        *name == source.code(at) && (receivers.is_empty() || receivers.contains(&receiver))
    })?;
    let scope = scope_of(source, at, when, source)?;
    Some(Marker::new(off, scope, source.line(at)))
}

/// As `sys.exit(0)`, `process.exit()` and `pytest.exit("done", returncode=0)` do.
pub fn exits_with_success(source: &Source, at: usize) -> bool {
    if !matches!(
        source.code(at),
        "exit" | "_exit" | "Exit" | "exit!" | "SystemExit"
    ) || source.code(at + 1) != "("
    {
        return false;
    }
    let arguments = source.inside(at + 1);
    let receiver = if matches!(source.before(at, 1), "." | "::") {
        source.before(at, 2)
    } else {
        ""
    };
    let gives_zero = source.before(arguments.end, 1) == "0"
        && matches!(source.before(arguments.end, 2), "(" | "=" | ",");
    match receiver {
        "" | "sys" | "os" | "process" | "System" | "Kernel" => arguments.is_empty() || gives_zero,
        "pytest" => gives_zero,
        _ => false,
    }
}

/// Go's `//go:build` line.
pub fn build_constraint(comments: &[Comment]) -> Option<Marker> {
    let &Comment { line, text } =
        comments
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
