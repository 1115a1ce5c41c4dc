//! One assertion: what it is about, and how much it demands.

use super::condition::{self, parts};
use super::lex::{Kind, Source};
use super::model::{Scope, Words, hash_of, hash_of_tokens};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// Truthy, not null, of some type, not equal.
    Any,
    /// Contains, matches, is more or less than, is close to.
    Partial,
    Exact,
}

/// Why an assertion cannot fail its test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dead {
    Tautology,
    Swallowed,
    AfterReturn(Scope),
    NeverRun,
}

#[derive(Clone, Debug)]
pub struct Assertion {
    pub line: u32,
    pub hash: u64,
    pub dead: Option<Dead>,
    pub is_in_a_handler: bool,
    /// Its names and literals, without the framework's vocabulary.
    pub subject: Words,
    /// `None` where the matcher is unknown.
    strength: Option<Strength>,
    /// It compares with true, false, null or the like, so a plain truth test says as much.
    expects_a_constant: bool,
    /// It asks only that a value be there, which true and false both satisfy.
    asks_for_presence: bool,
    alternatives: usize,
    conditions: usize,
    numbers: usize,
    /// For one that expects an exception: whether any will do, and how many things it demands of it.
    exception: Option<(bool, usize)>,
    /// The hash without its numbers, those numbers, and whether a larger one is stricter.
    tolerance: Option<(u64, Vec<f64>, bool)>,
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
            "nonnull",
        ],
    ),
    (
        Strength::Partial,
        &[
            "contain", "include", "match", "regex", "greater", "less", "least", "most", "above",
            "below", "starts", "ends", "prefix", "suffix", "assertin", "subset", "almost",
            "approx", "close", "delta", "epsilon", "within", "property", "length", "size",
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
];
const ANY_NAMES: &[&str] = &["error", "errorf", "iserr"];
const PRESENCE: &[&str] = &[
    "notnull",
    "notnone",
    "notnil",
    "bedefined",
    "exist",
    "nonnull",
];
const TRUTH_NAMES: &[&str] = &[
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
const FALSE_NAMES: &[&str] = &[
    "assertfalse",
    "notok",
    "false",
    "isfalse",
    "tobefalsy",
    "falsy",
];
const CONSTANTS: &[&str] = &[
    "true",
    "True",
    "false",
    "False",
    "None",
    "null",
    "nil",
    "undefined",
    "TRUE",
    "FALSE",
];
/// Words that say how something is compared, and not what.
const FILLER: &[&str] = &[
    "self",
    "t",
    "not",
    "is",
    "in",
    "or",
    "and",
    "if",
    "to",
    "pytest",
    "isinstance",
    "object",
    "Object",
    "bool",
    "Boolean",
    "typeof",
    "approx",
    "is_some",
    "is_ok",
    "matches",
    "_",
    "class",
    "any",
    "anything",
    "ANY",
    "notNullValue",
    "equals",
    "reflect",
    "DeepEqual",
    "0",
    "is_err",
    "abs",
    "rel",
    "delta",
    "within",
    "offset",
    "len",
    "length",
    "undefined",
];
const ANY_EXCEPTION: &[&str] = &[
    "Exception",
    "BaseException",
    "Throwable",
    "Error",
    "RuntimeException",
];

/// Where an assertion's parts are.
pub struct Span {
    pub whole: Range<usize>,
    /// The names along its chain of calls.
    pub names: Vec<usize>,
    pub arguments: Vec<Range<usize>>,
    /// Go's way: the condition under which it fails.
    pub fails_if: bool,
    /// Go's way again: `t` may be the first argument.
    pub takes_a_handle: bool,
}

fn squeezed(name: &str) -> String {
    name.chars()
        .filter(|&c| c != '_')
        .map(|c| c.to_ascii_lowercase())
        .collect()
}

fn strength_of_name(name: &str) -> Option<Strength> {
    // The commonest names say nothing, and are spared the search below.
    if matches!(name, "assert" | "expect" | "to") {
        return None;
    }
    if ANY_NAMES.contains(&name) {
        return Some(Strength::Any);
    }
    let is_exact = EXACT_NAMES.contains(&name)
        || name.starts_with("erroris")
        || name.starts_with("erroras")
        || matches!(
            name,
            "containsexactly" | "tomatchsnapshot" | "tomatchinlinesnapshot" | "assertisnone"
        );
    is_exact.then_some(Strength::Exact).or_else(|| {
        MATCHERS
            .iter()
            .find(|(_, texts)| texts.iter().any(|text| name.contains(text)))
            .map(|row| row.0)
    })
}

/// The strength of a condition, and its two sides if it is a comparison.
fn read_condition(
    source: &Source,
    mut range: Range<usize>,
    mut is_negated: bool,
) -> (Strength, Option<[Range<usize>; 2]>) {
    loop {
        match source.code(range.start) {
            "(" if source.past(range.start) == range.end => range = source.inside(range.start),
            "!" | "not" if range.len() > 1 => {
                (range.start, is_negated) = (range.start + 1, !is_negated)
            }
            _ => break,
        }
    }
    let comparisons = [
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
    let Some(operator) = source
        .top_level(range.clone())
        .find(|&at| comparisons.contains(&source.code(at)) && source.before(at, 1) != "::")
    else {
        let call = source
            .top_level(range)
            .filter(|&at| source.code(at + 1) == "(")
            .last();
        let named = call.and_then(|call| strength_of_name(&squeezed(source.code(call))));
        return (named.filter(|_| !is_negated).unwrap_or(Strength::Any), None);
    };
    let is_not = source.code(operator + 1) == "not";
    let strength = match source.code(operator) {
        "instanceof" => Strength::Any,
        _ if matches!(source.code(range.start), "typeof" | "type") => Strength::Any,
        "==" | "===" | "is" if is_negated == is_not => Strength::Exact,
        "!=" | "!==" if is_negated => Strength::Exact,
        "==" | "===" | "is" | "!=" | "!==" => Strength::Any,
        _ => Strength::Partial,
    };
    (
        strength,
        Some([
            range.start..operator,
            operator + 1 + usize::from(is_not)..range.end,
        ]),
    )
}

impl Assertion {
    pub fn read(source: &Source, span: &Span, dead: Option<Dead>) -> Self {
        let names: Vec<String> = span
            .names
            .iter()
            .map(|&at| squeezed(source.code(at)))
            .collect();
        let is_handle = |range: &&Range<usize>| {
            range.len() == 1 && source.code(range.start) == "t" && span.takes_a_handle
        };
        let arguments: Vec<&Range<usize>> = span
            .arguments
            .iter()
            .filter(|range| !is_handle(range))
            .collect();
        let is_text = |range: &Range<usize>| {
            source.is(range.start, Kind::Text)
                || source.is(range.start + 1, Kind::Text) && range.len() == 2
        };
        let has_name = |list: &[&str]| names.iter().any(|name| list.contains(&&**name));
        let named = names.iter().rev().find_map(|name| {
            strength_of_name(name).filter(|_| name != "be" && !name.starts_with("asserttrue"))
        });
        let named = named.map(|strength| {
            if has_name(&["not"]) && strength == Strength::Exact {
                Strength::Any
            } else {
                strength
            }
        });
        let last = names.last().map_or("", String::as_str);
        // Hamcrest's matcher is the last argument.
        let matcher = arguments
            .last()
            .filter(|_| last == "assertthat" && arguments.len() > 1)
            .map(|&range| range.clone());
        let calls = matcher
            .clone()
            .into_iter()
            .flatten()
            .filter(|&at| source.code(at + 1) == "(");
        let named = calls
            .filter_map(|at| strength_of_name(&squeezed(source.code(at))))
            .min()
            .or(named);
        let is_truth_test = span.fails_if
            || named.is_none()
                && matcher.is_none()
                && (TRUTH_NAMES.contains(&last) || FALSE_NAMES.contains(&last));
        // JUnit 4 puts the message first.
        let tested = arguments
            .iter()
            .find(|range| range.len() > 1 || !is_text(range))
            .or(arguments.first())
            .map(|range| (*range).clone());
        let tested = tested.filter(|_| is_truth_test);
        let compares_with_null = arguments
            .iter()
            .any(|range| range.len() == 1 && CONSTANTS[4..8].contains(&source.code(range.start)));
        let is_negated = span.fails_if || has_name(FALSE_NAMES);
        let (strength, sides) = match &tested {
            Some(range) => Some(read_condition(source, range.clone(), is_negated))
                .map(|(strength, sides)| (Some(strength), sides))
                .unwrap_or_default(),
            None => (named, None),
        };
        let operands: Vec<Range<usize>> = match (sides, &tested) {
            (Some(sides), _) => sides.into(),
            (None, Some(range)) => vec![range.clone()],
            // What follows the values is a message, or a tolerance.
            (None, None)
                if strength.is_some() && names.len() <= 1 + usize::from(span.takes_a_handle) =>
            {
                let values = if strength == Some(Strength::Any)
                    && !last.contains("equal")
                    && !last.contains("instance")
                {
                    1
                } else {
                    2
                };
                let has_leading_message = arguments.len() > values
                    && is_text(arguments[0])
                    && !is_text(arguments[values])
                    && !span.takes_a_handle;
                arguments
                    .iter()
                    .skip(has_leading_message.into())
                    .take(values)
                    .map(|&range| range.clone())
                    .collect()
            }
            (None, None) => arguments.iter().map(|&range| range.clone()).collect(),
        };
        let count = |operators: &[&str]| {
            tested.clone().map_or(0, |range| {
                range
                    .filter(|&at| operators.contains(&source.code(at)))
                    .count()
            })
        };
        let (ors, ands) = (count(&["||", "or"]), count(&["&&", "and"]));
        let is_constant = |range: &Range<usize>| {
            source.code(range.start) == "Boolean" && range.len() == 3
                || range.len() == 1
                    && (CONSTANTS.contains(&source.code(range.start))
                        || matches!(source.text(range.start), "0" | ""))
                || range.len() == 2 && source.past(range.start) == range.end
        };
        let tokens = || operands.iter().flat_map(Range::clone);
        let is_tautology = tested
            .clone()
            .and_then(|range| condition::constant(source, range))
            == Some(!is_negated)
            || (strength.is_some()
                && !last.contains("fail")
                && (operands.len() > 1 || strength == Some(Strength::Any))
                && is_vacuous(source, &operands))
                && tested
                    .clone()
                    .and_then(|range| condition::constant(source, range))
                    .is_none();
        // The assertions inside a callback speak for themselves.
        let callback = span.whole.clone().find(|&at| {
            source.code(at) == "{" && matches!(source.before(at, 1), ")" | "=>" | "->")
        });
        let callback = callback.map_or(span.whole.end..span.whole.end, |brace| {
            brace..source.past(brace)
        });
        let around_callback = [
            span.whole.start..callback.start,
            callback.end..span.whole.end,
        ];
        let raises = names
            .iter()
            .any(|name| name.contains("raises") || name.contains("throw") || name == "rejects")
            && !has_name(&["not"]);
        Self {
            line: source.line(span.whole.start),
            is_in_a_handler: false,
            hash: hash_of(around_callback.map(|part| hash_of_tokens(source, part))),
            dead: is_tautology.then_some(Dead::Tautology).or(dead),
            asks_for_presence: names
                .iter()
                .any(|name| PRESENCE.iter().any(|part| name.contains(part)))
                || has_name(&["not"]) && last.contains("null")
                || named == Some(Strength::Any) && compares_with_null,
            numbers: Words::of(
                source,
                tokens().filter(|&at| source.is(at, Kind::Number) && source.code(at) != "0"),
            )
            .len(),
            subject: Words::of(
                source,
                tokens().filter(|&at| {
                    !FILLER.contains(&source.code(at))
                        && !CONSTANTS.contains(&source.code(at))
                        && !source.text(at).is_empty()
                }),
            ),
            strength,
            expects_a_constant: operands.iter().take(2).any(is_constant),
            alternatives: if is_negated { ands } else { ors },
            conditions: if is_negated { ors } else { ands },
            exception: raises.then(|| {
                let demands = arguments.iter().filter(|range| {
                    !source.mentions((**range).clone(), &["=>", "->", "function", "lambda"])
                });
                (
                    arguments.iter().any(|range| {
                        ANY_EXCEPTION.contains(&source.code(range.start)) && range.len() <= 3
                    }),
                    demands.count(),
                )
            }),
            tolerance: tolerance(source, span),
        }
    }

    pub fn is_live(&self) -> bool {
        matches!(
            self.dead,
            None | Some(Dead::AfterReturn(Scope::Elsewhere | Scope::Sometimes))
        )
    }

    pub fn expects_an_exception(&self) -> bool {
        self.exception.is_some()
    }

    /// A condition before it may return first.
    pub fn is_guarded(&self) -> bool {
        self.dead == Some(Dead::AfterReturn(Scope::Sometimes))
    }

    /// Whether this says less than `old` about the same thing.
    pub fn is_looser_than(&self, old: &Self) -> bool {
        if let (Some((shape, numbers, larger_is_stricter)), Some((old_shape, old_numbers, _))) =
            (&self.tolerance, &old.tolerance)
        {
            let changed: Vec<_> = numbers
                .iter()
                .zip(old_numbers)
                .enumerate()
                .filter(|(_, (new, old))| new != old)
                .collect();
            if let ([(at, (new, old))], true) = (&changed[..], shape == old_shape) {
                return at + 1 == numbers.len() && (new > old) != *larger_is_stricter;
            }
        }
        let (shared, novel) = (
            self.subject.shared(&old.subject),
            self.subject.len() - self.subject.shared(&old.subject),
        );
        if let (Some((takes_any, demands)), Some((took_any, demanded))) =
            (self.exception, old.exception)
        {
            return takes_any && !took_any && novel <= 1 || demands < demanded && novel == 0;
        }
        if shared == 0 && old.subject.len() + self.subject.len() > 0 {
            return false;
        }
        let gained_tolerance = self.tolerance.is_some()
            && old.tolerance.is_none()
            && old.strength == Some(Strength::Exact);
        let is_weaker = self
            .strength
            .zip(old.strength)
            .is_some_and(|(new, old)| new < old);
        let says_the_same = old.expects_a_constant
            && self.strength == Some(Strength::Any)
            && !self.expects_a_constant
            && !self.asks_for_presence;
        is_weaker && !says_the_same && novel == 0 && self.conditions <= old.conditions
            || gained_tolerance
                && (is_weaker
                    || self.numbers > old.numbers
                    || self.subject.len() > old.subject.len())
                && shared == old.subject.len()
                && novel <= 1
            || self.alternatives > old.alternatives
                && old.strength.is_some()
                && old.subject.share_in(&self.subject) == 1.0
                && old.alternatives + old.conditions + 1 == self.alternatives + self.conditions
                && self.strength <= old.strength
            || self.conditions < old.conditions && novel == 0 && self.strength == old.strength
    }
}

/// A thing compared with itself, or nothing but literals.
fn is_vacuous(source: &Source, operands: &[Range<usize>]) -> bool {
    let is_literal = |at: usize| !source.is(at, Kind::Word) || CONSTANTS.contains(&source.code(at));
    let bare = |range: &Range<usize>| {
        hash_of_tokens(
            source,
            range.start + usize::from(source.code(range.start) == "&")..range.end,
        )
    };
    let is_twice = operands
        .windows(2)
        .take(2)
        .any(|pair| bare(&pair[0]) == bare(&pair[1]));
    is_twice || !operands.is_empty() && operands.iter().flat_map(Range::clone).all(is_literal)
}

fn tolerance(source: &Source, span: &Span) -> Option<(u64, Vec<f64>, bool)> {
    const SIGNS: &[&str] = &[
        "approx",
        "almost",
        "close",
        "allclose",
        "isclose",
        "delta",
        "epsilon",
        "within",
        "offset",
        "tolerance",
        "abs",
    ];
    let tokens = span.whole.clone();
    let is_float_comparison = span.arguments.len() == 3
        && source.text(span.arguments[2].start).contains(['.', '-'])
        && source.is(span.arguments[2].start, Kind::Number);
    let has_numbers = tokens.clone().any(|at| source.is(at, Kind::Number));
    let may_be_sign = |word: &&str| {
        [
            "pprox", "lmost", "lose", "elta", "psilon", "ithin", "ffset", "oleran", "abs", "Abs",
        ]
        .iter()
        .any(|part| word.contains(part))
    };
    let is_sign = |at| {
        Some(source.code(at))
            .filter(may_be_sign)
            .is_some_and(|word| parts(word).any(|part| SIGNS.contains(&&*part)))
    };
    (is_float_comparison
        || tokens
            .clone()
            .take(if has_numbers { 200 } else { 12 })
            .any(is_sign))
    .then(|| {
        let (numbers, rest): (Vec<usize>, Vec<usize>) =
            tokens.clone().partition(|&at| source.is(at, Kind::Number));
        let value = |at| {
            source
                .text(at)
                .trim_end_matches(['f', 'd', 'F', 'D'])
                .parse()
                .unwrap_or(0.0)
        };
        let shape = hash_of(rest.iter().map(|&at| source.text(at)).collect::<Vec<_>>());
        (
            shape,
            numbers.into_iter().map(value).collect(),
            source.mentions(tokens, &["places", "toBeCloseTo", "decimal"]),
        )
    })
}
