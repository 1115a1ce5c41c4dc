//! One of the values that an assertion compares, as far as it takes to recognise it after an edit.

use super::claim::is_constant_word;
use super::matchers::{normalized, strength_of_name};
use super::syntax::{Kind, Source};
use super::words::{hash_of, hash_of_tokens, number};
use std::ops::Range;

/// They make a value of their argument, and compute nothing.
const CONSTRUCTORS: &[&str] = &[
    "list",
    "tuple",
    "dict",
    "vec",
    "Some",
    "Ok",
    "String",
    "str",
    "from",
    "to_string",
    "to_owned",
    "into",
    "unwrap",
    "clone",
    "as_str",
    "as_slice",
    "to_vec",
    "approx",
    "pytest",
    "Decimal",
    "decimal",
    "Fraction",
    "float",
    "Number",
    "asList",
    "Arrays",
    "List",
    "of",
    "await",
    "new",
    "eq",
    "eql",
    "equal",
    "be",
    "Equal",
    "equalTo",
    "is",
    "int",
    "int64",
    "int32",
    "uint",
    "uint64",
    "float64",
    "string",
    "byte",
    "Array",
    "iter",
    "collect",
    "mut",
];
/// They lose part of what they are given: its order, its case, its precision or all but its size.
const LOSING: &[&str] = &[
    "sorted",
    "sort",
    "toSorted",
    "set",
    "Set",
    "frozenset",
    "Counter",
    "HashSet",
    "to_set",
    "abs",
    "Abs",
    "round",
    "floor",
    "ceil",
    "toFixed",
    "int",
    "bool",
    "Boolean",
    "len",
    "length",
    "size",
    "type",
    "typeof",
    "lower",
    "upper",
    "casefold",
    "toLowerCase",
    "toUpperCase",
    "to_lowercase",
    "ToLower",
    "downcase",
    "strip",
    "lstrip",
    "rstrip",
    "trim",
    "TrimSpace",
    "replace",
    "replaceAll",
    "sub",
    "min",
    "max",
    "any",
    "slice",
    "keys",
    "arrayContaining",
];
/// They ask something of a value, as a matcher does.
const ASKING: &[&str] = &[
    "all",
    "every",
    "some",
    "sum",
    "repr",
    "callable",
    "hasattr",
    "getattr",
    "get",
    "has",
    "count",
    "indexOf",
    "join",
    "format",
    "toString",
    "stringify",
    "expect",
    "is_empty",
    "isEmpty",
    "items",
    "values",
    "not",
    "in",
    "and",
    "or",
    "if",
    "function",
    "lambda",
    "async",
    "func",
];
const PUNCTUATION: &[&str] = &[
    "(", ")", "[", "]", "{", "}", ",", ";", ":", "::", ".", "!", "&", "=>", "?", "@",
];
const MAX_PARTS: usize = 12;

/// A smaller expression that a value is made from.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub hash: u64,
    pub is_partly_lost: bool,
}

#[derive(Clone, Debug)]
pub struct Operand {
    /// The same with or without calls that only convert it.
    pub hash: u64,
    /// A hash of its names, without its literals.
    pub shape: u64,
    /// A hash of its literals, keys and operators, without its names and its punctuation.
    pub values: u64,
    /// It is written out, with no name or call in it.
    pub is_literal: bool,
    /// And nothing can have changed it since.
    pub is_fixed: bool,
    /// It has literals and signs, and not even a call that converts them.
    pub is_bare: bool,
    /// A hash of the last name of a type's variant or constant, such as `Err(Error::Empty)`.
    pub variant: Option<u64>,
    /// It is only a name, whose value is not known.
    pub is_a_name: bool,
    /// A hash of the name of the last call that makes it, or of the constant that it is.
    pub origin: Option<u64>,
    pub parts: Box<[Part]>,
}

fn is_a_name(source: &Source, at: usize) -> bool {
    let word = source.code(at);
    let is_a_key = matches!(source.before(at, 1), "{" | ",") && source.code(at + 1) == ":";
    source.is(at, Kind::Word)
        && !is_a_key
        && !is_constant_word(word)
        && !CONSTRUCTORS.contains(&word)
}

impl Operand {
    pub fn read(source: &Source, range: Range<usize>) -> Self {
        let is_a_decimal = source.mentions(range.clone(), &["Decimal", "BigDecimal"]);
        let range = without_conversions(source, range);
        let as_a_decimal =
            || number(source.text(range.start)).filter(|_| is_a_decimal && range.len() == 1);
        let names = || {
            range
                .clone()
                .filter(|&at| is_a_name(source, at) && !matches!(source.code(at), "self" | "this"))
        };
        let is_literal = range.clone().all(|at| !is_a_name(source, at));
        let tokens = source.slice(range.clone());
        Self {
            origin: origin(source, &range).map(hash_of),
            hash: arithmetic(source, &range)
                .or_else(as_a_decimal)
                .map_or(hash_of_tokens(source, range.clone()), |value| {
                    hash_of(value.to_bits())
                }),
            shape: names().fold(0, |shape, at| hash_of((shape, source.code(at)))),
            values: hash_of_values(source, range.clone()),
            is_bare: is_literal
                && tokens.iter().all(|token| token.kind != Kind::Word)
                && tokens.len() > 1,
            variant: names()
                .next_back()
                .map(|at| hash_of(source.code(at)))
                .filter(|_| names().all(|at| source.code(at).starts_with(char::is_uppercase))),
            is_fixed: is_literal && !tokens.iter().any(|token| token.may_have_changed),
            is_a_name: !is_literal
                && source.is(range.start, Kind::Word)
                && tokens.iter().all(|token| {
                    token.digest == 0
                        && (token.kind != Kind::Mark
                            || matches!(token.text, "." | "::" | "[" | "]"))
                }),
            parts: parts(source, range),
            is_literal,
        }
    }

    pub fn part(&self, other: &Self) -> Option<Part> {
        self.parts
            .iter()
            .copied()
            .find(|part| part.hash == other.hash)
    }
}

fn hash_of_values(source: &Source, range: Range<usize>) -> u64 {
    let mut hash = 0;
    for (at, token) in range.clone().zip(source.slice(range)) {
        // JavaScript's `{ name: name }` is `{ name }`.
        let is_a_key = matches!(source.code(at + 1), ":") && source.code(at + 2) != token.text;
        hash = match token.kind {
            _ if token.digest != 0 => hash_of((hash, token.digest)),
            Kind::Number if let Some(value) = number(token.text) => {
                hash_of((hash, value.to_bits()))
            }
            Kind::Mark if PUNCTUATION.contains(&token.text) => hash,
            Kind::Word if !is_a_key && !is_constant_word(token.text) => hash,
            // An inline snapshot has its string in quotes of its own.
            _ => hash_of((hash, token.text.trim().trim_matches('"'))),
        };
    }
    hash
}

fn origin<'a>(source: &Source<'a>, range: &Range<usize>) -> Option<&'a str> {
    let name = source.code(range.start);
    let is_a_constant = range.len() == 1 && name.len() > 1 && !name.contains(char::is_lowercase);
    match calls(source, source.top_level(range.clone())).last() {
        Some(call) => Some(call),
        None => (is_a_constant && is_a_name(source, range.start)).then_some(name),
    }
}

/// The names that are called at these tokens, but for those that only convert or measure a value.
pub fn calls<'a>(
    source: &Source<'a>,
    tokens: impl Iterator<Item = usize>,
) -> impl Iterator<Item = &'a str> {
    tokens
        .filter(|&at| source.code(at + 1) == "(" && is_a_name(source, at))
        .map(|at| source.code(at))
        .filter(|name| {
            !LOSING.contains(name)
                && !ASKING.contains(name)
                && strength_of_name(&normalized(name)).is_none()
        })
}

fn without_conversions(source: &Source, mut range: Range<usize>) -> Range<usize> {
    loop {
        range = source.without_parentheses(range);
        range.start +=
            usize::from(range.len() > 1 && matches!(source.code(range.start), "await" | "&" | "*"));
        let Some(open) = source.last_group(&range).filter(|&open| open > range.start) else {
            return range;
        };
        let converts = source.code(open) == "("
            && CONSTRUCTORS.contains(&source.before(open, 1))
            && source.before(open, 1) != "int";
        let is_a_function = (range.start..open).all(|at| {
            !is_a_name(source, at) && !source.is(at, Kind::Text) && source.code(at) != "("
        });
        let arguments = source.items(open);
        range = match &arguments[..] {
            [] if converts && source.before(open, 2) == "." && open > range.start + 2 => {
                range.start..open - 2
            }
            [first, rest @ ..]
                if converts
                    && is_a_function
                    && (rest.is_empty() || source.before(open, 1) == "approx") =>
            {
                source
                    .entry(first)
                    .filter(|(key, _)| *key == "expected")
                    .map_or(first.clone(), |(_, value)| value)
            }
            _ => return range,
        };
    }
}

/// The value of a number, or of sums and products of numbers.
fn arithmetic(source: &Source, range: &Range<usize>) -> Option<f64> {
    let (mut sum, mut term, mut operator) = (0.0, 0.0, "+");
    for token in source.slice(range.clone()) {
        if token.kind == Kind::Mark {
            operator = if operator.is_empty() || token.text == "-" {
                token.text
            } else {
                return None;
            };
            continue;
        }
        let value = number(token.text).filter(|_| token.kind == Kind::Number)?;
        match std::mem::take(&mut operator) {
            "+" => (sum, term) = (sum + term, value),
            "-" => (sum, term) = (sum + term, -value),
            "*" => term *= value,
            "/" => term /= value,
            _ => return None,
        }
    }
    operator.is_empty().then_some(sum + term)
}

/// From the outside in: the sides of an operator, the arguments of a call, and what a member is taken from.
fn parts(source: &Source, whole: Range<usize>) -> Box<[Part]> {
    const OPERATORS: &[&str] = &[
        "or", "||", "??", "if", "?", "+", "-", "*", "/", "%", "//", "for", "in",
    ];
    let mut waiting = vec![(whole, false)];
    let mut parts = Vec::new();
    while let Some((range, was_lost)) = waiting.pop().filter(|_| parts.len() < MAX_PARTS) {
        let mut inner = source.split(range.clone(), OPERATORS);
        let mut loses = inner.len() > 1
            && source
                .top_level(range.clone())
                .any(|at| matches!(source.code(at), "or" | "||" | "??"));
        if inner.len() < 2 {
            let open = source.last_group(&range);
            let name = open.unwrap_or(range.end).wrapping_sub(1);
            let is_a_slice = open.is_some_and(|open| {
                source.code(open) == "["
                    && source
                        .top_level(source.inside(open))
                        .any(|at| source.code(at) == ":")
            });
            let has_a_default = open.is_some_and(|open| {
                source.before(open, 1) == "get" && source.items(open).len() == 2
            });
            loses = is_a_slice
                || has_a_default
                || (range.contains(&name) && LOSING.contains(&source.code(name)));
            inner = open.map_or(Vec::new(), |open| source.items(open));
            match open {
                Some(open) if source.code(open) == "[" => inner.push(range.start..open),
                _ if range.contains(&name) && source.before(name, 1) == "." => {
                    inner.push(range.start..name - 1)
                }
                _ => {}
            }
        }
        for mut part in inner {
            part.start += usize::from(source.code(part.start) == "...");
            let part = without_conversions(source, part);
            if part.len() < range.len() && part.clone().any(|at| is_a_name(source, at)) {
                let is_partly_lost = was_lost || loses;
                parts.push(Part {
                    hash: hash_of_tokens(source, part.clone()),
                    is_partly_lost,
                });
                waiting.push((part, is_partly_lost));
            }
        }
    }
    parts.into()
}
