//! What an assertion's call says, of which values.

use super::assertion::{Bound, ExpectedException, Span};
use super::condition;
use super::matchers::{
    self, FALSE_NAMES, PRESENCE, Strength, TRUTH_NAMES, normalized, strength_of_name,
};
use super::syntax::{Kind, Source};
use super::words::hash_of_tokens;
use std::ops::Range;

const BOOLEANS: &[&str] = &["true", "True", "TRUE", "false", "False", "FALSE"];
const NULLS: &[&str] = &["None", "null", "nil", "undefined"];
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
pub const COMPARED_VALUES: usize = 2;

/// Chains whose last argument is a matcher, as in Hamcrest, Gomega and RSpec.
const TAKING_A_MATCHER: &[&str] = &["assertthat", "to", "notto", "tonot", "should", "shouldnot"];
/// Chai's matchers, whose second argument is a message.
const TAKING_A_MESSAGE: &[&str] = &[
    "equal", "equals", "eq", "eql", "above", "below", "least", "most",
];
/// Parts of names, and operators, that turn a claim around.
const NEGATING: &[&str] = &[
    "not", "!", "!=", "!==", "false", "falsy", "refute", "wont", "ne", "never",
];
const GREATER: &[&str] = &[">", ">=", "greater", "above", "least", "gt", "gte"];
const LESS: &[&str] = &["<", "<=", "less", "below", "most", "lt", "lte"];
const OR_EQUAL: &[&str] = &[">=", "<=", "least", "most", "gte", "lte", "equal"];

/// An assertion as it is written.
pub struct Call<'a> {
    source: &'a Source<'a>,
    span: &'a Span,
    /// The names along its chain, normalized.
    names: Vec<String>,
    /// Without Go's `t`.
    arguments: Vec<Range<usize>>,
}

/// What a call says of which values.
pub struct Claim {
    /// The strength that its matcher's name implies.
    matcher: Option<Strength>,
    /// What it tests for truth, if it has no matcher.
    pub condition: Option<Range<usize>>,
    /// It passes when the condition is false.
    pub is_negated: bool,
    pub strength: Option<Strength>,
    pub operands: Vec<Range<usize>>,
}

impl<'a> Call<'a> {
    pub fn new(source: &'a Source<'a>, span: &'a Span) -> Self {
        let is_handle = |range: &Range<usize>| {
            span.takes_a_handle && range.len() == 1 && source.code(range.start) == "t"
        };
        let names = span.names.iter().map(|&at| normalized(source.code(at)));
        // Hamcrest puts a message first.
        let has_a_message = span.arguments.len() == 3
            && matches!(span.names[..], [name] if source.code(name) == "assertThat");
        let arguments = span
            .arguments
            .iter()
            .skip(has_a_message.into())
            .filter(|range| !is_handle(range));
        let mut call = Self {
            source,
            span,
            names: names.collect(),
            arguments: arguments.cloned().collect(),
        };
        call.drop_what_only_says_how();
        call
    }

    /// The code that Python's `raises` is to call, which is the same as a `with` block, and Mockito's default count.
    fn drop_what_only_says_how(&mut self) {
        let source = self.source;
        let kept = match self.last_name() {
            "assertraises" => 1,
            "assertraisesregex" => 2,
            "raises"
                if self
                    .arguments
                    .get(1)
                    .is_some_and(|second| source.entry(second).is_none()) =>
            {
                1
            }
            _ => usize::MAX,
        };
        self.arguments.truncate(kept);
        self.arguments.retain(|range| {
            !(source.code(range.start) == "times" && source.code(range.start + 2) == "1")
        });
    }

    /// As `mock.assert_called_with(a, b)` and supertest's `request.expect(200)` do.
    fn follows_its_subject(&self) -> bool {
        self.span
            .arguments
            .first()
            .zip(self.span.names.first())
            .is_some_and(|(subject, &name)| subject.start < name)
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

    /// Python may name any argument.
    fn without_key(&self, argument: &Range<usize>) -> Range<usize> {
        let entry = self
            .source
            .entry(argument)
            .filter(|_| self.source.code(argument.start + 1) == "=");
        entry.map_or(argument.clone(), |(_, value)| value)
    }

    pub fn claim(&self) -> Claim {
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

    /// The one or two values that it is about, without a matcher around the second.
    pub fn compared(&self, claim: &Claim) -> Vec<Range<usize>> {
        let source = self.source;

        let mut values: Vec<_> = claim
            .operands
            .iter()
            .map(|value| self.without_key(value))
            .collect();
        // As in `math.isclose(a, b)`, `a.equals(b)` and `reflect.DeepEqual(a, b)`.
        if let ([whole], Some(_)) = (&values[..], &claim.condition)
            && let Some(open) = source.last_group(whole)
            && strength_of_name(&normalized(source.before(open, 1))) > Some(Strength::Any)
        {
            let start = whole.start + usize::from(matches!(source.code(whole.start), "!" | "not"));
            values = source.items(open);
            if values.len() == 1 && source.before(open, 2) == "." {
                values.insert(0, start..open - 2);
            }
        }
        if let (Some(matcher), [.., last]) = (self.hamcrest_matcher(), &mut values[..])
            && let Some(open) = source.last_group(&matcher)
        {
            *last = source.inside(open);
        }
        // As in `abs(a - b) < margin`.
        if let Some(open) = values.first().and_then(|first| source.last_group(first))
            && source.before(open, 1).eq_ignore_ascii_case("abs")
            && let sides @ [_, _] = &source.split(source.inside(open), &["-"])[..]
        {
            values = sides.to_vec();
        }
        values.retain(|value| !value.is_empty());
        // All of `toHaveBeenCalledWith(a, b)` is what is expected.
        if values.len() > COMPARED_VALUES
            && (self.names.len() > 1 || self.follows_its_subject())
            && !self.names.iter().any(|name| name.contains("close"))
            && !TAKING_A_MESSAGE.contains(&self.last_name())
        {
            values[1].end = values[values.len() - 1].end;
        }
        values.truncate(COMPARED_VALUES);
        values
    }

    /// Whether it is turned around, and the bound that it sets.
    pub fn sense(&self, claim: &Claim) -> (bool, Option<Bound>) {
        let source = self.source;
        let names = self
            .span
            .names
            .iter()
            .flat_map(|&at| condition::parts(source.code(at)));
        let condition = source.without_parentheses(claim.condition.clone().unwrap_or_default());
        let operators = source
            .top_level(condition)
            .map(|at| source.code(at))
            .filter(|&code| code != "false");
        let words: Vec<String> = names.chain(operators.map(String::from)).collect();
        let count = |wanted: &[&str]| {
            words
                .iter()
                .filter(|word| wanted.contains(&word.as_str()))
                .count()
        };
        let is_never = self
            .arguments
            .iter()
            .any(|range| range.len() == 3 && source.code(range.start) == "never");
        let is_turned = (count(NEGATING) + usize::from(self.span.fails_if || is_never)) % 2 == 1;
        let bound = |names_greater: bool| Bound {
            wants_greater: names_greater != is_turned,
            allows_equal: (count(OR_EQUAL) > 0) != is_turned,
        };
        match (count(GREATER), count(LESS)) {
            (1, 0) => (false, Some(bound(true))),
            (0, 1) => (false, Some(bound(false))),
            _ => (is_turned, None),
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
        // With its value, `have.property(key, value)` is an equality.
        if self.last_name().ends_with("property")
            && self.arguments.len() > COMPARED_VALUES
            && !self.has_name(&["not"])
        {
            return Some(Strength::Exact);
        }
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
            [_, .., matcher] if TAKING_A_MATCHER.contains(&self.last_name()) => {
                Some(matcher.clone())
            }
            _ => None,
        }
    }

    /// Nested matchers are as weak as the weakest.
    fn hamcrest_strength(&self) -> Option<Strength> {
        self.hamcrest_matcher()?
            .filter(|&at| {
                self.source.code(at + 1) == "(" || self.source.code(at).starts_with("be_")
            })
            .filter_map(|at| strength_of_name(&normalized(self.source.code(at))))
            .min()
    }

    fn condition(&self, matcher: Option<Strength>) -> Option<Range<usize>> {
        let name = self.last_name();
        let has_matcher = matcher.is_some() || self.hamcrest_matcher().is_some();
        let is_named_so = TRUTH_NAMES.contains(&name) || FALSE_NAMES.contains(&name);
        // With no name, it is the condition of an `if` around a failure.
        let is_truth_test = self.names.is_empty()
            || (is_named_so && !has_matcher && !(name == "expect" && self.follows_its_subject()));
        if !is_truth_test {
            return None;
        }
        // JUnit 4 puts the message first.
        self.arguments
            .iter()
            .find(|range| range.len() > 1 || !self.is_text(range))
            .or(self.arguments.first())
            .map(|argument| self.without_key(argument))
    }

    /// The arguments that a matcher compares, without a message or a tolerance beside them.
    fn values(&self, matcher: Option<Strength>) -> &[Range<usize>] {
        let arguments = &self.arguments[..];
        // Go's `assert.Equal` is one call with two names.
        let is_a_chain = self.names.len() > 1 + usize::from(self.span.takes_a_handle);
        if matcher.is_none() || is_a_chain || self.follows_its_subject() {
            return arguments;
        }
        let name = self.last_name();
        let compares_two = ["equal", "instance", "same"]
            .iter()
            .any(|part| name.contains(part))
            || name.ends_with("isnot");
        let takes_one_value = matcher == Some(Strength::Any) && !compares_two;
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

    pub fn is_tautology(&self, claim: &Claim) -> bool {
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

    pub fn asks_for_presence(&self, claim: &Claim) -> bool {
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

    pub fn expected_exception(&self) -> Option<ExpectedException> {
        let raises = self
            .names
            .iter()
            .any(|name| name.contains("raise") || name.contains("throw") || name == "rejects");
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
            is_not_implemented: self.source.all().any(|at| {
                let text = normalized(self.source.text(at)).replace(' ', "");
                ["notimplemented", "unimplemented", "notyetimplemented"]
                    .iter()
                    .any(|words| text.contains(words))
            }),
            types: self
                .arguments
                .first()
                .filter(|first| {
                    self.source.code(first.start) == "(" && self.last_name().contains("raises")
                })
                .map_or(1, |tuple| self.source.items(tuple.start).len()),
            any_will_do: self.arguments.iter().any(is_any_exception),
            demands: self
                .arguments
                .iter()
                .filter(|range| !is_callback(range))
                .count(),
        })
    }
}

pub fn is_constant_word(word: &str) -> bool {
    BOOLEANS.contains(&word) || NULLS.contains(&word)
}

/// True, false, null, zero, an empty string or collection, or Java's `Boolean.TRUE`.
pub fn is_constant(source: &Source, operand: &Range<usize>) -> bool {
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
