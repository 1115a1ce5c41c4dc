//! How much a matcher or a condition demands.

use super::syntax::Source;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// Truthy, not null, of some type, not equal.
    Any,
    /// Contains, matches, is more or less than, is close to.
    Partial,
    Exact,
}

/// The strength of a matcher whose name, in lower case and without underscores, holds the text. First match.
const MATCHERS: &[(Strength, &[&str])] = &[
    (
        Strength::Any,
        &[
            "notnull",
            "notnone",
            "notnil",
            "defined",
            "truthy",
            "notequal",
            "notsame",
            "notempty",
            "notzero",
            "instance",
            "istype",
            "typeof",
            "assertne",
            "isnot",
            "exist",
            "anything",
            "issome",
            "isok",
            "notstrict",
            "notdeep",
            "beakind",
            "kindof",
            "refutenil",
            "refuteequal",
            "nonnull",
        ],
    ),
    (
        Strength::Partial,
        &[
            "contain", "include", "match", "regex", "greater", "less", "least", "most", "above",
            "below", "starts", "ends", "prefix", "suffix", "assertin", "subset", "almost",
            "approx", "close", "delta", "epsilon", "within", "property", "length", "size",
            "anycall", "hascalls",
        ],
    ),
    (
        Strength::Exact,
        &[
            "equal",
            "eql",
            "same",
            "asserteq",
            "calledwith",
            "oncewith",
            "snapshot",
            "exactly",
            "assertis",
        ],
    ),
];
const EXACT_NAMES: &[&str] = &[
    "tobe",
    "is",
    "eq",
    "be",
    "tobenull",
    "tobeundefined",
    "assertnull",
    "isnull",
    "nil",
    "containsexactly",
    "tomatchsnapshot",
    "tomatchinlinesnapshot",
    "assertisnone",
    "assertnil",
    "benil",
];
const ANY_NAMES: &[&str] = &[
    "error",
    "errorf",
    "iserr",
    "assertcalled",
    "assertcalledonce",
    "tohavebeencalled",
    "tobecalled",
    "tobeinthedocument",
];
/// Matchers and calls, by their whole normalized name or its end, for which order does not count.
pub const ORDERLESS: &[&str] = &[
    "countequal",
    "itemsequal",
    "inanyorder",
    "elementsmatch",
    "members",
    "matcharray",
    "containexactly",
    "sorted",
    "consistof",
];
/// In the place of a value or a count, these let many pass.
pub const WILDCARDS: &[&str] = &[
    "ANY",
    "any",
    "anything",
    "Anything",
    "anyString",
    "anyInt",
    "anyLong",
    "anyList",
    "anyObject",
    "any_args",
    "atLeast",
    "atMost",
    "at_least",
    "by_at_least",
    "by_at_most",
];
pub const PRESENCE: &[&str] = &[
    "notnull",
    "notnone",
    "notnil",
    "bedefined",
    "exist",
    "nonnull",
];
pub const TRUTH_NAMES: &[&str] = &[
    "assert",
    "asserttrue",
    "ok",
    "true",
    "istrue",
    "debugassert",
    "assertthat",
    "expect",
    "truef",
];
pub const FALSE_NAMES: &[&str] = &[
    "assertfalse",
    "refute",
    "notok",
    "false",
    "isfalse",
    "tobefalsy",
    "falsy",
];
const COMPARISONS: &[&str] = &[
    "==",
    "===",
    "!=",
    "!==",
    "is",
    "<",
    ">",
    "<=",
    ">=",
    "in",
    "instanceof",
];

/// The form that names have in the tables here: `assert_eq` and `assertEq` are both `asserteq`.
pub fn normalized(name: &str) -> String {
    name.chars()
        .filter(|&c| c != '_')
        .map(|c| c.to_ascii_lowercase())
        .collect()
}

pub fn strength_of_name(name: &str) -> Option<Strength> {
    // The commonest names say nothing, and are spared the search below.
    if matches!(name, "assert" | "expect" | "to") {
        return None;
    }
    if ANY_NAMES.contains(&name) {
        return Some(Strength::Any);
    }
    if EXACT_NAMES.contains(&name) || name.starts_with("erroris") || name.starts_with("erroras") {
        return Some(Strength::Exact);
    }
    MATCHERS
        .iter()
        .find(|(_, texts)| texts.iter().any(|text| name.contains(text)))
        .map(|&(strength, _)| strength)
}

/// The strength of a condition, and its two sides if it is a comparison.
pub fn read_condition(
    source: &Source,
    mut range: Range<usize>,
    mut is_negated: bool,
) -> (Strength, Option<[Range<usize>; 2]>) {
    loop {
        match source.code(range.start) {
            "(" if source.past(range.start) == range.end => range = source.inside(range.start),
            "!" | "not" if range.len() > 1 => {
                range.start += 1;
                is_negated = !is_negated;
            }
            _ => break,
        }
    }
    if source.code(range.start) == "matches"
        && source.code(range.start + 1) == "!"
        && let [value, pattern, ..] = &source.items(range.start + 2)[..]
    {
        const TOKENS_OF_A_BARE_VARIANT: usize = 4;
        let is_a_bare_variant = pattern.len() <= TOKENS_OF_A_BARE_VARIANT
            && source.mentions(pattern.clone(), &["_", ".."]);
        let strength = if is_a_bare_variant || is_negated {
            Strength::Any
        } else {
            Strength::Exact
        };
        return (strength, Some([value.clone(), pattern.clone()]));
    }
    // After `::`, a `<` opens Rust's type arguments.
    let is_comparison =
        |&at: &usize| COMPARISONS.contains(&source.code(at)) && source.before(at, 1) != "::";
    let Some(operator) = source.top_level(range.clone()).find(is_comparison) else {
        let last_call = source
            .top_level(range)
            .filter(|&at| source.code(at + 1) == "(")
            .last();
        let named = last_call.and_then(|call| strength_of_name(&normalized(source.code(call))));
        return match named {
            Some(strength) if !is_negated => (strength, None),
            _ => (Strength::Any, None),
        };
    };
    let is_not = source.code(operator + 1) == "not";
    let is_not_in = source.before(operator, 1) == "not";
    let strength = match source.code(operator) {
        "instanceof" => Strength::Any,
        _ if matches!(source.code(range.start), "typeof" | "type") => Strength::Any,
        "==" | "===" | "is" if is_negated == is_not => Strength::Exact,
        "!=" | "!==" if is_negated => Strength::Exact,
        "==" | "===" | "is" | "!=" | "!==" => Strength::Any,
        _ => Strength::Partial,
    };
    let left = range.start..operator - usize::from(is_not_in);
    let right = operator + 1 + usize::from(is_not)..range.end;
    (strength, Some([left, right]))
}
