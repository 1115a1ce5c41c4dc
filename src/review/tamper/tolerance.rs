//! The margin of an approximate comparison.

use super::condition::parts;
use super::syntax::{Kind, Source};
use super::words::number;
use std::ops::Range;

/// Parts of names that make a comparison approximate.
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
/// Splitting a name into parts allocates, so only one that holds such a stem is split. A stem lacks its sign's first
/// letter, which may be a capital.
const SIGN_STEMS: &[&str] = &[
    "pprox", "lmost", "lose", "elta", "psilon", "ithin", "ffset", "oleran", "abs", "Abs",
];
const MARGIN_KEYS: &[&str] = &[
    "rel",
    "abs",
    "delta",
    "rtol",
    "atol",
    "rel_tol",
    "abs_tol",
    "epsilon",
    "max_relative",
];
/// With one of these the margin is a number of digits, so a larger one is stricter.
const DIGIT_KEYS: &[&str] = &["places", "decimal"];
const MAX_SEARCHED_TOKENS: usize = 200;
/// About what the libraries allow when no margin is given.
const DEFAULT_MARGIN: f64 = 1e-6;
const DEFAULT_DIGITS_OF_JEST: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    pub margin: f64,
}

fn of_digits(digits: f64) -> f64 {
    0.5 * 10_f64.powi(-digits as i32)
}

fn value(source: &Source, range: &Range<usize>) -> Option<f64> {
    let sign = if source.code(range.start) == "-" {
        -1.0
    } else {
        1.0
    };
    let mut tokens = source
        .slice(range.clone())
        .iter()
        .filter(|token| token.kind != Kind::Word || token.text == "Infinity");
    tokens
        .find_map(|token| number(token.text).or(token.text.parse().ok()))
        .map(|number| sign * number)
}

impl Tolerance {
    /// Of an assertion that stands by itself, with the tokens that give its margins.
    pub fn read(source: &Source, arguments: &[Range<usize>]) -> Option<(Self, Vec<Range<usize>>)> {
        let searched = 0..source.len().min(MAX_SEARCHED_TOKENS);
        let sign = searched.clone().find(|&at| {
            is_sign(source.code(at))
                && source.code(at + 1) == "("
                && !is_a_method_of_the_subject(source, at)
        });
        let is_a_fraction = |third: &Range<usize>| {
            third.len() == 1
                && source.is(third.start, Kind::Number)
                && source.text(third.start).contains(['.', '-'])
        };
        // As in JUnit's `assertEquals(expected, actual, 0.01)`.
        if sign.is_none()
            && !matches!(arguments, [_, second, third] if is_a_fraction(third) && !source.is(second.start, Kind::Text))
        {
            return None;
        }
        let name = sign.map_or("", |at| source.code(at));
        let counts_digits = matches!(
            name,
            "toBeCloseTo" | "assertAlmostEqual" | "assertNotAlmostEqual"
        );
        let mut margins = Vec::new();
        let mut places = Vec::new();
        for at in searched {
            let rest = || {
                source
                    .split(at + 1..source.len(), &[",", ")", "and", "&&"])
                    .into_iter()
                    .next()
                    .unwrap_or_default()
            };
            let key = if source.code(at) == "=" {
                source.before(at, 1)
            } else {
                ""
            };
            let is_a_bound = matches!(source.code(at), "<" | "<=" | ">" | ">=")
                && name.eq_ignore_ascii_case("abs");
            if DIGIT_KEYS.contains(&key) || MARGIN_KEYS.contains(&key) || is_a_bound {
                let margin = value(source, &rest());
                margins.extend(if DIGIT_KEYS.contains(&key) {
                    margin.map(of_digits)
                } else {
                    margin
                });
                places.push(at - usize::from(!is_a_bound)..rest().end);
            }
        }
        let positional = match sign
            .filter(|&at| matches!(source.code(at), "within" | "offset" | "be_within"))
        {
            Some(at) => Some(source.inside(at + 1)),
            None if name == "approx" => sign.and_then(|at| source.items(at + 1).get(1).cloned()),
            None if name.eq_ignore_ascii_case("abs") => arguments.get(1).cloned(),
            None => arguments.get(2).cloned(),
        };
        if let Some(place) = positional.filter(|_| places.is_empty())
            && let Some(margin) = value(source, &place)
        {
            margins.push(if counts_digits {
                of_digits(margin)
            } else {
                margin
            });
            places.push(place);
        }
        // With no bound, `abs` is only a function.
        if places.is_empty() && name.eq_ignore_ascii_case("abs") {
            return None;
        }
        let default = if name == "toBeCloseTo" {
            of_digits(DEFAULT_DIGITS_OF_JEST)
        } else {
            DEFAULT_MARGIN
        };
        let margin = margins
            .into_iter()
            .reduce(|sum, margin| sum + margin)
            .unwrap_or(default);
        Some((Self { margin }, places))
    }

    /// Some frameworks compare no floats without a margin.
    pub fn is_more_than_rounding(self) -> bool {
        const ROUNDING_MARGIN: f64 = 1e-4;
        self.margin > ROUNDING_MARGIN
    }

    pub fn is_wider_than(self, old: Self) -> bool {
        const ROUNDING: f64 = 1.01;
        self.margin > old.margin * ROUNDING && self.margin != DEFAULT_MARGIN
    }
}

/// As `close` is in `file.close()`.
fn is_a_method_of_the_subject(source: &Source, at: usize) -> bool {
    source.before(at, 1) == "." && source.code(at + 2) == ")"
}

fn is_sign(word: &str) -> bool {
    let may_be_sign = SIGN_STEMS.iter().any(|stem| word.contains(stem));
    may_be_sign && parts(word).any(|part| SIGNS.contains(&&*part))
}
