//! The margin of an approximate comparison.

use super::condition::parts;
use super::lex::{Kind, Source};
use super::words::hash_of;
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
/// With one of these the margin is a number of digits, so a larger one is stricter.
const PRECISION_WORDS: &[&str] = &["places", "toBeCloseTo", "decimal"];
const MAX_SEARCHED_TOKENS: usize = 200;
/// With no number in the assertion, only its matcher's name can be a sign, and that comes early.
const MAX_SEARCHED_TOKENS_WITHOUT_NUMBERS: usize = 12;

#[derive(Clone, Debug)]
pub struct Tolerance {
    /// A hash of the assertion without its numbers.
    shape: u64,
    /// All the assertion's numbers. The last is taken to be the margin.
    numbers: Vec<f64>,
    larger_is_stricter: bool,
}

impl Tolerance {
    pub fn read(source: &Source, tokens: Range<usize>, arguments: &[Range<usize>]) -> Option<Self> {
        if !has_margin_argument(source, arguments) && !has_sign(source, tokens.clone()) {
            return None;
        }
        let mut numbers = Vec::new();
        let mut rest = Vec::new();
        for at in tokens.clone() {
            let text = source.text(at);
            if source.is(at, Kind::Number) {
                let digits = text.trim_end_matches(['f', 'd', 'F', 'D']);
                numbers.push(digits.parse().unwrap_or(0.0));
            } else {
                rest.push(text);
            }
        }
        Some(Self {
            shape: hash_of(rest),
            numbers,
            larger_is_stricter: source.mentions(tokens, PRECISION_WORDS),
        })
    }

    /// `None` unless the two assertions differ in exactly one number.
    pub fn is_wider_than(&self, old: &Self) -> Option<bool> {
        if self.shape != old.shape {
            return None;
        }
        let compared = self.numbers.len().min(old.numbers.len());
        let changed: Vec<usize> = (0..compared)
            .filter(|&at| self.numbers[at] != old.numbers[at])
            .collect();
        let [at] = changed[..] else {
            return None;
        };
        let is_the_margin = at + 1 == self.numbers.len();
        let grew = self.numbers[at] > old.numbers[at];
        Some(is_the_margin && grew != self.larger_is_stricter)
    }
}

/// As in JUnit's `assertEquals(expected, actual, 0.01)`.
fn has_margin_argument(source: &Source, arguments: &[Range<usize>]) -> bool {
    let [_, _, third] = arguments else {
        return false;
    };
    source.is(third.start, Kind::Number) && source.text(third.start).contains(['.', '-'])
}

fn has_sign(source: &Source, tokens: Range<usize>) -> bool {
    let has_numbers = tokens.clone().any(|at| source.is(at, Kind::Number));
    let limit = if has_numbers {
        MAX_SEARCHED_TOKENS
    } else {
        MAX_SEARCHED_TOKENS_WITHOUT_NUMBERS
    };
    tokens.take(limit).any(|at| is_sign(source.code(at)))
}

fn is_sign(word: &str) -> bool {
    let may_be_sign = SIGN_STEMS.iter().any(|stem| word.contains(stem));
    may_be_sign && parts(word).any(|part| SIGNS.contains(&&*part))
}
