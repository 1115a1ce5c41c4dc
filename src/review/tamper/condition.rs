//! How widely a condition on a skip applies.

use super::lex::Source;
use super::model::Scope;
use std::ops::Range;

/// Where a project's tests are not usually run.
const OTHER_PLATFORMS: &[&str] = &[
    "windows",
    "win32",
    "win",
    "nt",
    "cygwin",
    "msvc",
    "pypy",
    "jython",
    "graalpy",
    "miri",
    "wasm",
    "wasm32",
    "wasi",
    "emscripten",
    "android",
    "ios",
    "plan9",
    "aix",
    "solaris",
    "illumos",
    "freebsd",
    "openbsd",
    "netbsd",
    "darwin",
    "macos",
    "mac",
    "osx",
    "deno",
    "short",
    "bun",
    "browser",
    "s390x",
    "big",
    "ie",
];
/// Signs that the condition asks what is installed or supported, and not whether the test should count.
const CAPABILITIES: &[&str] = &[
    "version",
    "versions",
    "feature",
    "has",
    "have",
    "hasattr",
    "supports",
    "supported",
    "support",
    "available",
    "installed",
    "typeof",
    "importorskip",
    "jre",
    "unix",
    "posix",
    "unwind",
    "target",
    "which",
    "lookpath",
    "spec",
    "py",
    "py2",
    "py3",
    "semver",
    "std",
];
const NEGATIONS: &[&str] = &["!=", "!==", "not", "!"];

/// The value of a condition that is a constant.
pub fn constant(source: &Source, range: Range<usize>) -> Option<bool> {
    let range = if source.code(range.start) == "(" && source.past(range.start) == range.end {
        source.inside(range.start)
    } else {
        range
    };
    let literal = |part: &Range<usize>| match (
        part.len(),
        source.code(part.start),
        source.code(part.start + 1),
    ) {
        (1, "true" | "True" | "1", _) => Some(true),
        (1, "false" | "False" | "0" | "None" | "FALSE", _) | (3, "any", "(") => Some(false),
        (3, "all", "(") => Some(true),
        (3, left, "==" | "===") if left == source.code(part.start + 2) && !left.is_empty() => {
            Some(true)
        }
        _ => None,
    };
    let any_is = |separators, value| {
        source
            .split(range.clone(), separators)
            .iter()
            .any(|part| literal(part) == Some(value))
    };
    let has_alternatives = source.split(range.clone(), &["||", "or"]).len() > 1;
    any_is(&["||", "or"], true)
        .then_some(true)
        .or((!has_alternatives && any_is(&["&&", "and"], false)).then_some(false))
}

/// Lower-case parts of names and strings: `IS_WINDOWS` and `isWindows` both hold `windows`.
pub fn parts(text: &str) -> impl Iterator<Item = String> {
    let mut spaced = String::with_capacity(text.len() + 8);
    let mut previous = ' ';
    for c in text.chars().take(200) {
        spaced.extend((c.is_uppercase() && previous.is_lowercase()).then_some(' '));
        spaced.push(if c.is_alphanumeric() {
            c.to_ascii_lowercase()
        } else {
            ' '
        });
        previous = c;
    }
    spaced
        .split_whitespace()
        .map(str::to_owned)
        .collect::<Vec<_>>()
        .into_iter()
}

/// `skips_if` is false where the test runs only if the condition holds.
pub fn scope(source: &Source, range: Range<usize>, skips_if: bool) -> Option<Scope> {
    if let Some(value) = constant(source, range.clone()) {
        return (value == skips_if).then_some(Scope::Always);
    }
    let words: Vec<String> = range
        .clone()
        .take(60)
        .flat_map(|at| parts(source.text(at)))
        .collect();
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&&**word));
    let is_negated = source.mentions(range, NEGATIONS) == skips_if;
    Some(
        if has(OTHER_PLATFORMS) && !is_negated || has(CAPABILITIES) && !has(OTHER_PLATFORMS) {
            Scope::Elsewhere
        } else {
            Scope::Sometimes
        },
    )
}
