//! One assertion: what it is about, and how much it demands.

use super::condition::{self, AND, OR};
use super::lex::{Kind, Source};
use super::matchers::{
    self, FALSE_NAMES, PRESENCE, Strength, TRUTH_NAMES, normalized, strength_of_name,
};
use super::model::Scope;
use super::tolerance::Tolerance;
use super::words::{Words, hash_of, hash_of_tokens};
use std::ops::Range;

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
    /// How many times it offers another way to pass, as `or` does.
    alternatives: usize,
    /// How many times it adds a demand, as `and` does.
    conditions: usize,
    /// How many different numbers it compares, zero apart.
    numbers: usize,
    exception: Option<ExpectedException>,
    tolerance: Option<Tolerance>,
}

#[derive(Clone, Copy, Debug)]
struct ExpectedException {
    any_will_do: bool,
    /// How many things are demanded of it: a type, a message and so on.
    demands: usize,
}

const BOOLEANS: &[&str] = &["true", "True", "TRUE", "false", "False", "FALSE"];
const NULLS: &[&str] = &["None", "null", "nil", "undefined"];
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
/// As in Java's `Exception.class`.
const MAX_EXCEPTION_TYPE_TOKENS: usize = 3;
const CALLBACK_SIGNS: &[&str] = &["=>", "->", "function", "lambda"];
/// The actual value and the expected one.
const COMPARED_VALUES: usize = 2;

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

impl Assertion {
    pub fn read(source: &Source, span: &Span, dead: Option<Dead>) -> Self {
        let call = Call::new(source, span);
        let claim = call.claim();
        let operand_tokens = || claim.operands.iter().flat_map(Range::clone);
        let is_number = |&at: &usize| source.is(at, Kind::Number) && source.code(at) != "0";
        let is_subject = |&at: &usize| {
            let code = source.code(at);
            !FILLER.contains(&code) && !is_constant_word(code) && !source.text(at).is_empty()
        };
        let count = |operators: &[&str]| {
            let tokens = claim.condition.clone().unwrap_or_default();
            tokens
                .filter(|&at| operators.contains(&source.code(at)))
                .count()
        };
        Self {
            line: source.line(span.whole.start),
            hash: hash_without_callback(source, span.whole.clone()),
            dead: if call.is_tautology(&claim) {
                Some(Dead::Tautology)
            } else {
                dead
            },
            is_in_a_handler: false,
            subject: Words::of(source, operand_tokens().filter(is_subject)),
            strength: claim.strength,
            expects_a_constant: claim
                .operands
                .iter()
                .take(COMPARED_VALUES)
                .any(|operand| is_constant(source, operand)),
            asks_for_presence: call.asks_for_presence(&claim),
            // Negation swaps the meanings of `and` and `or`.
            alternatives: count(if claim.is_negated { AND } else { OR }),
            conditions: count(if claim.is_negated { OR } else { AND }),
            numbers: Words::of(source, operand_tokens().filter(is_number)).len(),
            exception: call.expected_exception(),
            tolerance: Tolerance::read(source, span.whole.clone(), &span.arguments),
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
        if let (Some(tolerance), Some(old_tolerance)) = (&self.tolerance, &old.tolerance)
            && let Some(is_wider) = tolerance.is_wider_than(old_tolerance)
        {
            return is_wider;
        }
        let shared_words = self.subject.shared(&old.subject);
        let new_words = self.subject.len() - shared_words;
        if let (Some(exception), Some(old_exception)) = (self.exception, old.exception) {
            // The one new word is the name of the broader type.
            let became_any = exception.any_will_do && !old_exception.any_will_do && new_words <= 1;
            let demands_less = exception.demands < old_exception.demands && new_words == 0;
            return became_any || demands_less;
        }
        let has_a_subject = !self.subject.is_empty() || !old.subject.is_empty();
        if has_a_subject && shared_words == 0 {
            return false;
        }
        let lost_a_condition = self.conditions < old.conditions && self.strength == old.strength;
        let demands_less = self.lost_strength(old) || lost_a_condition;
        // The one new word is the tolerance itself.
        (demands_less && new_words == 0)
            || (self.gained_a_tolerance(old) && new_words <= 1)
            || self.gained_an_alternative(old)
    }

    fn has_weaker_matcher_than(&self, old: &Self) -> bool {
        matches!((self.strength, old.strength), (Some(new), Some(old)) if new < old)
    }

    fn lost_strength(&self, old: &Self) -> bool {
        // `assert x` says as much as `assert x == True`.
        let says_the_same = old.expects_a_constant
            && self.strength == Some(Strength::Any)
            && !self.expects_a_constant
            && !self.asks_for_presence;
        self.has_weaker_matcher_than(old) && !says_the_same && self.conditions <= old.conditions
    }

    fn gained_a_tolerance(&self, old: &Self) -> bool {
        let was_exact = old.tolerance.is_none() && old.strength == Some(Strength::Exact);
        let allows_more = self.has_weaker_matcher_than(old)
            || self.numbers > old.numbers
            || self.subject.len() > old.subject.len();
        was_exact
            && self.tolerance.is_some()
            && allows_more
            && old.subject.are_all_in(&self.subject)
    }

    fn gained_an_alternative(&self, old: &Self) -> bool {
        let has_one_more_clause =
            self.alternatives + self.conditions == old.alternatives + old.conditions + 1;
        self.alternatives > old.alternatives
            && has_one_more_clause
            && old.strength.is_some()
            && self.strength <= old.strength
            && old.subject.are_all_in(&self.subject)
    }
}

/// An assertion as it is written.
struct Call<'a> {
    source: &'a Source<'a>,
    span: &'a Span,
    /// The names along its chain, normalized.
    names: Vec<String>,
    /// Without Go's `t`.
    arguments: Vec<Range<usize>>,
}

/// What a call says of which values.
struct Claim {
    /// The strength that its matcher's name implies.
    matcher: Option<Strength>,
    /// What it tests for truth, if it has no matcher.
    condition: Option<Range<usize>>,
    /// It passes when the condition is false.
    is_negated: bool,
    strength: Option<Strength>,
    operands: Vec<Range<usize>>,
}

impl<'a> Call<'a> {
    fn new(source: &'a Source<'a>, span: &'a Span) -> Self {
        let is_handle = |range: &Range<usize>| {
            span.takes_a_handle && range.len() == 1 && source.code(range.start) == "t"
        };
        let names = span.names.iter().map(|&at| normalized(source.code(at)));
        let arguments = span.arguments.iter().filter(|range| !is_handle(range));
        Self {
            source,
            span,
            names: names.collect(),
            arguments: arguments.cloned().collect(),
        }
    }

    fn last_name(&self) -> &str {
        self.names.last().map_or("", String::as_str)
    }

    fn has_name(&self, wanted: &[&str]) -> bool {
        self.names.iter().any(|name| wanted.contains(&&**name))
    }

    /// A string, with or without a prefix such as Python's `f`.
    fn is_text(&self, range: &Range<usize>) -> bool {
        let is_prefixed = range.len() == 2 && self.source.is(range.start + 1, Kind::Text);
        self.source.is(range.start, Kind::Text) || is_prefixed
    }

    fn claim(&self) -> Claim {
        let matcher = self.hamcrest_strength().or(self.chain_strength());
        let is_negated = self.span.fails_if || self.has_name(FALSE_NAMES);
        let condition = self.condition(matcher);
        let (strength, operands) = match condition.clone() {
            Some(condition) => {
                let (strength, sides) =
                    matchers::read_condition(self.source, condition.clone(), is_negated);
                (
                    Some(strength),
                    sides.map_or_else(|| vec![condition], Vec::from),
                )
            }
            None => (matcher, self.values(matcher).to_vec()),
        };
        Claim {
            matcher,
            condition,
            is_negated,
            strength,
            operands,
        }
    }

    /// By the last name in the chain that is a known matcher.
    fn chain_strength(&self) -> Option<Strength> {
        let strength = self
            .names
            .iter()
            .rev()
            .filter(|name| *name != "be" && !name.starts_with("asserttrue"))
            .find_map(|name| strength_of_name(name))?;
        let is_inequality = strength == Strength::Exact && self.has_name(&["not"]);
        Some(if is_inequality {
            Strength::Any
        } else {
            strength
        })
    }

    /// Hamcrest's matcher is the last argument.
    fn hamcrest_matcher(&self) -> Option<Range<usize>> {
        match &self.arguments[..] {
            [_, .., matcher] if self.last_name() == "assertthat" => Some(matcher.clone()),
            _ => None,
        }
    }

    /// Nested matchers are as weak as the weakest.
    fn hamcrest_strength(&self) -> Option<Strength> {
        self.hamcrest_matcher()?
            .filter(|&at| self.source.code(at + 1) == "(")
            .filter_map(|at| strength_of_name(&normalized(self.source.code(at))))
            .min()
    }

    fn condition(&self, matcher: Option<Strength>) -> Option<Range<usize>> {
        let name = self.last_name();
        let has_matcher = matcher.is_some() || self.hamcrest_matcher().is_some();
        let is_named_so = TRUTH_NAMES.contains(&name) || FALSE_NAMES.contains(&name);
        let is_truth_test = self.span.fails_if || (is_named_so && !has_matcher);
        if !is_truth_test {
            return None;
        }
        // JUnit 4 puts the message first.
        self.arguments
            .iter()
            .find(|range| range.len() > 1 || !self.is_text(range))
            .or(self.arguments.first())
            .cloned()
    }

    /// The arguments that a matcher compares, without a message or a tolerance beside them.
    fn values(&self, matcher: Option<Strength>) -> &[Range<usize>] {
        let arguments = &self.arguments[..];
        // Go's `assert.Equal` is one call with two names.
        let is_a_chain = self.names.len() > 1 + usize::from(self.span.takes_a_handle);
        if matcher.is_none() || is_a_chain {
            return arguments;
        }
        let name = self.last_name();
        let takes_one_value =
            matcher == Some(Strength::Any) && !name.contains("equal") && !name.contains("instance");
        let count = if takes_one_value { 1 } else { COMPARED_VALUES };
        if arguments.len() <= count {
            return arguments;
        }
        let has_leading_message = self.is_text(&arguments[0])
            && !self.is_text(&arguments[count])
            && !self.span.takes_a_handle;
        if has_leading_message {
            &arguments[1..=count]
        } else {
            &arguments[..count]
        }
    }

    fn is_tautology(&self, claim: &Claim) -> bool {
        if let Some(condition) = claim.condition.clone()
            && let Some(value) = condition::constant(self.source, condition)
        {
            return value != claim.is_negated;
        }
        let has_all_operands = match claim.strength {
            None => false,
            Some(Strength::Any) => true,
            Some(Strength::Partial | Strength::Exact) => claim.operands.len() >= COMPARED_VALUES,
        };
        has_all_operands
            && !self.last_name().contains("fail")
            && is_vacuous(self.source, &claim.operands)
    }

    fn asks_for_presence(&self, claim: &Claim) -> bool {
        let is_named_so = self
            .names
            .iter()
            .any(|name| PRESENCE.iter().any(|part| name.contains(part)));
        let is_not_null = self.has_name(&["not"]) && self.last_name().contains("null");
        let is_null = |range: &Range<usize>| {
            range.len() == 1 && NULLS.contains(&self.source.code(range.start))
        };
        let differs_from_null =
            claim.matcher == Some(Strength::Any) && self.arguments.iter().any(is_null);
        is_named_so || is_not_null || differs_from_null
    }

    fn expected_exception(&self) -> Option<ExpectedException> {
        let raises = self
            .names
            .iter()
            .any(|name| name.contains("raises") || name.contains("throw") || name == "rejects");
        if !raises || self.has_name(&["not"]) {
            return None;
        }
        let is_any_exception = |range: &Range<usize>| {
            ANY_EXCEPTION.contains(&self.source.code(range.start))
                && range.len() <= MAX_EXCEPTION_TYPE_TOKENS
        };
        let is_callback =
            |range: &Range<usize>| self.source.mentions(range.clone(), CALLBACK_SIGNS);
        Some(ExpectedException {
            any_will_do: self.arguments.iter().any(is_any_exception),
            demands: self
                .arguments
                .iter()
                .filter(|range| !is_callback(range))
                .count(),
        })
    }
}

/// The assertions inside a callback speak for themselves.
fn hash_without_callback(source: &Source, whole: Range<usize>) -> u64 {
    let opens_callback =
        |&at: &usize| source.code(at) == "{" && matches!(source.before(at, 1), ")" | "=>" | "->");
    let callback = match whole.clone().find(opens_callback) {
        Some(brace) => brace..source.past(brace),
        None => whole.end..whole.end,
    };
    let before = hash_of_tokens(source, whole.start..callback.start);
    let after = hash_of_tokens(source, callback.end..whole.end);
    hash_of([before, after])
}

fn is_constant_word(word: &str) -> bool {
    BOOLEANS.contains(&word) || NULLS.contains(&word)
}

/// True, false, null, zero, an empty string or collection, or Java's `Boolean.TRUE`.
fn is_constant(source: &Source, operand: &Range<usize>) -> bool {
    let first = operand.start;
    match operand.len() {
        1 => is_constant_word(source.code(first)) || matches!(source.text(first), "0" | ""),
        2 => source.past(first) == operand.end,
        3 => source.code(first) == "Boolean",
        _ => false,
    }
}

/// A thing compared with itself, or nothing but literals.
fn is_vacuous(source: &Source, operands: &[Range<usize>]) -> bool {
    let is_literal = |at: usize| !source.is(at, Kind::Word) || is_constant_word(source.code(at));
    let hash_without_borrow = |range: &Range<usize>| {
        let start = range.start + usize::from(source.code(range.start) == "&");
        hash_of_tokens(source, start..range.end)
    };
    // The two values come first, or after one other argument.
    let leading = &operands[..operands.len().min(COMPARED_VALUES + 1)];
    let is_twice = leading
        .array_windows()
        .any(|[one, next]| hash_without_borrow(one) == hash_without_borrow(next));
    let is_all_literals =
        !operands.is_empty() && operands.iter().flat_map(Range::clone).all(is_literal);
    is_twice || is_all_literals
}
