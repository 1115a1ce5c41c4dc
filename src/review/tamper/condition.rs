//! How widely a condition on a skip applies.

use super::model::Scope;
use super::syntax::{Kind, Source};
use super::words::number;
use std::cmp::Ordering;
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
    "geteuid",
    "getuid",
    "root",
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

/// The value of a condition that is the same wherever the tests run.
pub fn constant(source: &Source, range: Range<usize>) -> Option<bool> {
    if range.len() > MAX_CONDITION_TOKENS {
        return None;
    }
    let range = source.without_parentheses(range);
    for (operators, decisive) in [(OR, true), (AND, false)] {
        let clauses = source.split(range.clone(), operators);
        if clauses.len() > 1 {
            let values: Vec<_> = clauses
                .into_iter()
                .map(|clause| constant(source, clause))
                .collect();
            let are_all_known = values.iter().all(Option::is_some);
            return if values.contains(&Some(decisive)) {
                Some(decisive)
            } else {
                are_all_known.then_some(!decisive)
            };
        }
    }
    if matches!(source.code(range.start), "not" | "!") && range.len() > 1 {
        return constant(source, range.start + 1..range.end).map(|value| !value);
    }
    let may_have_changed = source
        .slice(range.clone())
        .iter()
        .any(|token| token.may_have_changed);
    literal(source, &range)
        .or_else(|| comparison(source, &range))
        .filter(|_| !may_have_changed)
}

/// The value of `true`, `0`, Rust's `any()`, a tuple and the like.
fn literal(source: &Source, range: &Range<usize>) -> Option<bool> {
    let code = |offset| source.code(range.start + offset);
    match (range.len(), code(0), code(1)) {
        (1, "true" | "True" | "1", _) | (3, "all", "(") => Some(true),
        (1, "false" | "False" | "0" | "None" | "FALSE" | "nil" | "null", _) | (3, "any", "(") => {
            Some(false)
        }
        _ => source
            .top_level(range.clone())
            .any(|at| source.code(at) == ",")
            .then_some(true),
    }
}

/// Of two literals, or of Python's version with one that no test runs under.
fn comparison(source: &Source, range: &Range<usize>) -> Option<bool> {
    const OLDEST_PYTHON: (f64, f64) = (3.0, 10.0);
    let is_an_operator = |&at: &usize| {
        matches!(
            source.code(at),
            "==" | "===" | "!=" | "!==" | "<" | "<=" | ">" | ">="
        )
    };
    let operator = source.top_level(range.clone()).find(is_an_operator)?;
    let (left, right) = (range.start..operator, operator + 1..range.end);
    let mut numbers = right
        .clone()
        .filter(|&at| source.is(at, Kind::Number))
        .filter_map(|at| number(source.code(at)));
    let order = match (source.slice(left.clone()), source.slice(right.clone())) {
        ([one], [other]) if one.kind == Kind::Number && other.kind == Kind::Number => {
            number(one.text)?.partial_cmp(&number(other.text)?)?
        }
        ([one], [other])
            if one.text == other.text || (one.kind == Kind::Text && other.kind == Kind::Text) =>
        {
            one.text.cmp(other.text)
        }
        _ if source.code(left.start) == "sys" && source.code(left.start + 2) == "version_info" => {
            let (major, minor) = (numbers.next()?, numbers.next());
            let is_major_alone = minor.is_none() && source.code(right.start) != "(";
            match (major, minor.unwrap_or(0.0)) {
                (3.0, _) if is_major_alone => Ordering::Equal,
                version if version < OLDEST_PYTHON => Ordering::Greater,
                (4.0.., _) if left.len() == 3 => Ordering::Less,
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(match source.code(operator) {
        "==" | "===" => order.is_eq(),
        "!=" | "!==" => order.is_ne(),
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        ">" => order.is_gt(),
        _ => order.is_ge(),
    })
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
    // Where all the clauses must agree, the rarest decides.
    let clauses = source.split(
        source.without_parentheses(range.clone()),
        if skips_if { AND } else { OR },
    );
    if clauses.len() > 1 && range.len() <= MAX_CONDITION_TOKENS {
        return clauses
            .into_iter()
            .map(|clause| scope(source, clause, skips_if))
            .min()?;
    }
    let words: Vec<String> = range
        .clone()
        .take(MAX_CONDITION_TOKENS)
        .flat_map(|at| parts(source.text(at)))
        .collect();
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&&**word));
    let names_a_python = words.iter().any(|word| word.starts_with("py3"));
    let is_negated = source.mentions(range, NEGATIONS) == skips_if;
    let skips_only_elsewhere = if has(OTHER_PLATFORMS) {
        !is_negated
    } else {
        has(CAPABILITIES) || names_a_python
    };
    Some(if skips_only_elsewhere {
        Scope::Elsewhere
    } else {
        Scope::Sometimes
    })
}
