//! One assertion: what it is about, and how much it demands.

use super::claim::{COMPARED_VALUES, Call, is_constant, is_constant_word};
use super::condition::{AND, OR};
use super::matchers::{ORDERLESS, Strength, WILDCARDS, normalized};
use super::model::Scope;
use super::operand::{Operand, calls};
use super::syntax::{Kind, Source};
use super::tolerance::Tolerance;
use super::words::{Words, hash_of, hash_of_tokens};
use std::ops::Range;

/// Why an assertion cannot fail its test, or may not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dead {
    Tautology,
    Swallowed,
    AfterReturn(Scope),
    /// With how often the condition keeps it from running.
    UnderACondition(Scope),
    NeverRun,
    /// Nothing waits for its promise.
    NotAwaited,
    /// What it calls is a mock.
    StoodIn,
}

impl Dead {
    pub fn is_final(self) -> bool {
        !matches!(self, Self::AfterReturn(scope) | Self::UnderACondition(scope) if scope < Scope::Always)
    }
}

#[derive(Clone, Debug)]
pub struct Assertion {
    pub line: u32,
    /// Of what it claims, with its names filled in. An equality has the same in each framework.
    pub hash: u64,
    /// Of its tokens as they stand.
    pub written: u64,
    /// Of its operands' names, without their literals.
    pub shape: u64,
    pub operands: Box<[Operand]>,
    /// It is read once for each row of a table.
    pub is_of_a_row: bool,
    /// It passes when its matcher does not.
    pub is_turned: bool,
    pub bound: Option<Bound>,
    pub dead: Option<Dead>,
    pub is_in_a_handler: bool,
    /// Its names and literals, without the framework's vocabulary.
    pub subject: Words,
    /// The functions that it calls.
    pub calls: Words,
    /// `None` where the matcher is unknown.
    pub strength: Option<Strength>,
    /// It compares with true, false, null or the like, so a plain truth test says as much.
    expects_a_constant: bool,
    /// It asks only that a value be there, which true and false both satisfy.
    pub asks_for_presence: bool,
    pub ignores_order: bool,
    /// How many of its values match anything, or are one of several patterns.
    pub wildcards: usize,
    /// Its operands are those of a call such as `contains(a, b)`, which may be the product's own.
    is_decided_by_a_call: bool,
    /// It is about every item, as with `all`.
    is_about_all: bool,
    /// One item will do, as with `any`.
    is_about_any: bool,
    /// How many times it offers another way to pass, as `or` does.
    alternatives: usize,
    /// How many times it adds a demand, as `and` does.
    conditions: usize,
    /// How many different numbers it compares, zero apart.
    numbers: usize,
    exception: Option<ExpectedException>,
    pub tolerance: Option<Tolerance>,
}

#[derive(Clone, Copy, Debug)]
pub struct Bound {
    /// The first operand is to be the greater.
    pub wants_greater: bool,
    pub allows_equal: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct ExpectedException {
    pub is_not_implemented: bool,
    pub any_will_do: bool,
    /// How many it names, of which one will do.
    pub types: usize,
    /// How many things are demanded of it: a type, a message and so on.
    pub demands: usize,
}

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
    /// From tokens that are the assertion alone. What depends on its place is left for the caller.
    pub fn read(source: &Source, span: &Span) -> Self {
        let call = Call::new(source, span);
        let claim = call.claim();
        let (tolerance, margins) = Tolerance::read(source, &span.arguments).unzip();
        let is_a_margin = |value: &Range<usize>| {
            margins
                .iter()
                .flatten()
                .any(|margin| margin.end == value.end && margin.start <= value.start)
        };
        let compared = call
            .compared(&claim)
            .into_iter()
            .filter(|value| !is_a_margin(value));
        let operands: Box<[Operand]> = compared.map(|value| Operand::read(source, value)).collect();
        let (is_turned, bound) = call.sense(&claim);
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
        let is_an_equality = claim.strength == Some(Strength::Exact)
            && tolerance.is_none()
            && count(AND) + count(OR) == 0;
        Self {
            line: 0,
            written: 0,
            dead: None,
            is_in_a_handler: false,
            is_of_a_row: false,
            hash: match &operands[..] {
                [one, other] if is_an_equality => {
                    hash_of([one.hash.min(other.hash), one.hash.max(other.hash)])
                }
                _ => hash_of((hash_of_tokens(source, source.all()), span.fails_if)),
            },
            shape: operands
                .iter()
                .fold(0, |sum, operand| sum.wrapping_add(operand.shape)),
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
            ignores_order: source.all().any(|at| is_orderless(source.code(at))),
            wildcards: source.all().filter(|&at| is_a_wildcard(source, at)).count(),
            is_decided_by_a_call: claim.operands.len() < operands.len(),
            operands,
            is_turned,
            bound,
            calls: calls(source, operand_tokens()).collect(),
            is_about_all: source.mentions(source.all(), &["all", "every", "allMatch", "all?"]),
            is_about_any: source.mentions(source.all(), &["any", "some", "anyMatch", "any?"]),
            tolerance,
        }
    }

    /// As it is written. Two calls that look alike once their names are filled in may well differ.
    pub fn is_a_tautology(source: &Source, span: &Span) -> bool {
        let call = Call::new(source, span);
        call.is_tautology(&call.claim())
    }

    pub fn values(source: &Source, span: &Span) -> Vec<Range<usize>> {
        let call = Call::new(source, span);
        call.compared(&call.claim())
    }

    pub fn is_live(&self) -> bool {
        !self.dead.is_some_and(Dead::is_final)
    }

    /// With its names filled in, it compares only what the test itself wrote down.
    pub fn is_about_literals(&self) -> bool {
        self.strength.is_some()
            && !self.is_decided_by_a_call
            && !self.operands.is_empty()
            && self.operands.iter().all(|operand| operand.is_fixed)
    }

    pub fn expects_an_exception(&self) -> bool {
        self.exception.is_some()
    }

    pub fn expects_no_implementation(&self) -> bool {
        self.exception
            .is_some_and(|exception| exception.is_not_implemented)
    }

    /// A condition may keep it from running.
    pub fn is_guarded(&self) -> bool {
        matches!(
            self.dead,
            Some(Dead::AfterReturn(Scope::Sometimes) | Dead::UnderACondition(Scope::Sometimes))
        )
    }

    /// Whether this says less than `old` about the same thing.
    pub fn is_looser_than(&self, old: &Self) -> bool {
        if self.settles_for_any(old) {
            return true;
        }
        if let (Some(tolerance), Some(old_tolerance)) = (self.tolerance, old.tolerance) {
            let (wider, narrower) = if self.is_turned {
                (old_tolerance, tolerance)
            } else {
                (tolerance, old_tolerance)
            };
            return (wider.is_wider_than(narrower) && self.shape == old.shape)
                || self.gained_an_alternative(old)
                || (self.strength == Some(Strength::Any)
                    && self.has_weaker_matcher_than(old)
                    && self.calls == old.calls);
        }
        let shared_words = self.subject.shared(&old.subject);
        let new_words = self.subject.len() - shared_words;
        if let (Some(exception), Some(old_exception)) = (self.exception, old.exception) {
            // The one new word is the name of the broader type.
            let lost_its_type = shared_words < old.subject.len();
            let became_any = exception.any_will_do
                && !old_exception.any_will_do
                && lost_its_type
                && new_words <= 1;
            let demands_less = exception.demands < old_exception.demands && new_words == 0;
            return became_any || demands_less || exception.types > old_exception.types;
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

    pub fn has_weaker_matcher_than(&self, old: &Self) -> bool {
        matches!((self.strength, old.strength), (Some(new), Some(old)) if new < old)
    }

    pub fn lost_strength(&self, old: &Self) -> bool {
        // `assert x` says as much as `assert x == True`.
        let says_the_same = old.expects_a_constant
            && self.strength == Some(Strength::Any)
            && !self.expects_a_constant
            && !self.asks_for_presence;
        self.has_weaker_matcher_than(old) && !says_the_same && self.conditions <= old.conditions
    }

    fn settles_for_any(&self, old: &Self) -> bool {
        let became_any =
            old.is_about_all && !self.is_about_all && self.is_about_any && !old.is_about_any;
        // The one word that may differ is the quantifier.
        became_any
            && self.is_turned == old.is_turned
            && self.subject.shared(&old.subject) + 1 >= old.subject.len()
    }

    fn gained_a_tolerance(&self, old: &Self) -> bool {
        let was_exact = old.tolerance.is_none() && old.strength == Some(Strength::Exact);
        let allows_more = self.has_weaker_matcher_than(old)
            || self.numbers > old.numbers
            || self.tolerance.is_some_and(Tolerance::is_more_than_rounding)
            || self.subject.len() > old.subject.len();
        was_exact
            && self.tolerance.is_some()
            && allows_more
            && (old.subject.are_all_in(&self.subject) || self.shape == old.shape)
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

fn is_orderless(name: &str) -> bool {
    const SHORTEST: usize = "sorted".len();
    if name.len() < SHORTEST {
        return false;
    }
    let name = normalized(name);
    ORDERLESS.iter().any(|end| name.ends_with(end))
}

fn is_a_wildcard(source: &Source, at: usize) -> bool {
    let is_in_a_pattern = || source.mentions(0..at.min(4), &["matches"]);
    match source.code(at) {
        "_" | "|" => is_in_a_pattern(),
        // Python's takes a list.
        "any" => {
            source.code(at + 2) == ")"
                || source.before(at, 2) == "expect"
                || source.code(at + 4) == "class"
        }
        word => WILDCARDS.contains(&word),
    }
}
