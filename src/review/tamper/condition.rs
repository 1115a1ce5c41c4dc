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
pub const OR: &[&str] = &["||", "or"];
pub const AND: &[&str] = &["&&", "and"];
/// How much of a name or string is split into parts.
const MAX_NAME_CHARS: usize = 200;
/// How much of a condition is searched for platforms and capabilities.
const MAX_CONDITION_TOKENS: usize = 60;

/// The value of a condition that is a constant.
pub fn constant(source: &Source, range: Range<usize>) -> Option<bool> {
    let range = if source.code(range.start) == "(" && source.past(range.start) == range.end {
        source.inside(range.start)
    } else {
        range
    };
    let alternatives = source.split(range.clone(), OR);
    let any_is = |parts: &[Range<usize>], value| {
        parts
            .iter()
            .any(|part| literal(source, part) == Some(value))
    };
    if any_is(&alternatives, true) {
        Some(true)
    } else if alternatives.len() <= 1 && any_is(&source.split(range, AND), false) {
        Some(false)
    } else {
        None
    }
}

/// The value of `true`, `0`, Rust's `any()`, `x == x` and the like.
fn literal(source: &Source, range: &Range<usize>) -> Option<bool> {
    let code = |offset| source.code(range.start + offset);
    match (range.len(), code(0), code(1)) {
        (1, "true" | "True" | "1", _) | (3, "all", "(") => Some(true),
        (1, "false" | "False" | "0" | "None" | "FALSE", _) | (3, "any", "(") => Some(false),
        (3, left, "==" | "===") if left == code(2) && !left.is_empty() => Some(true),
        _ => None,
    }
}

/// Lower-case parts of names and strings: `IS_WINDOWS` and `isWindows` both hold `windows`.
pub fn parts(text: &str) -> impl Iterator<Item = String> {
    let mut spaced = String::with_capacity(text.len());
    let mut previous = ' ';
    for c in text.chars().take(MAX_NAME_CHARS) {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() {
            c.to_ascii_lowercase()
        } else {
            ' '
        });
        previous = c;
    }
    let parts: Vec<String> = spaced.split_whitespace().map(str::to_owned).collect();
    parts.into_iter()
}

/// `skips_if` is false where the test runs only if the condition holds. `None` if it is never skipped.
pub fn scope(source: &Source, range: Range<usize>, skips_if: bool) -> Option<Scope> {
    if let Some(value) = constant(source, range.clone()) {
        return (value == skips_if).then_some(Scope::Always);
    }
    let words: Vec<String> = range
        .clone()
        .take(MAX_CONDITION_TOKENS)
        .flat_map(|at| parts(source.text(at)))
        .collect();
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&&**word));
    let is_negated = source.mentions(range, NEGATIONS) == skips_if;
    let skips_only_elsewhere = if has(OTHER_PLATFORMS) {
        !is_negated
    } else {
        has(CAPABILITIES)
    };
    Some(if skips_only_elsewhere {
        Scope::Elsewhere
    } else {
        Scope::Sometimes
    })
}
