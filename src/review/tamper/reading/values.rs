//! Giving names their values, and filling those in.

use super::Reader;
use super::scope::{Name, Value};
use super::tables;
use crate::review::tamper::markers;
use crate::review::tamper::syntax::{Kind, Node, Shape, Source, Token};
use crate::review::tamper::words::hash_of_tokens;
use std::ops::Range;

/// A longer value stays a name in an expression, with a digest.
const MAX_FILLED_IN_TOKENS: usize = 80;
/// A longer one, even a table, is not known.
const MAX_VALUE_TOKENS: usize = 20_000;
const OBJECTS: &[&str] = &["self", "this", "cls"];
/// Filled into an expression, a value with one of these needs parentheses.
const LOOSE_OPERATORS: &[&str] = &[
    "==", "!=", "===", "!==", "in", "is", "or", "and", "||", "&&", "if", "?", ",", "<", ">", "<=",
    ">=",
];
/// The body of a function is no value to compare.
const CODE_SIGNS: &[&str] = &["function", "func", "class", "match", "require", "import"];

/// The name that starts at `at`, and the token after it.
pub(super) fn name_at<'a>(source: &Source<'a>, at: usize) -> Option<(Name<'a>, usize)> {
    let word = source.code(at);
    if !source.is(at, Kind::Word) || matches!(source.before(at, 1), "." | "::") {
        return None;
    }
    Some(if OBJECTS.contains(&word) && source.code(at + 1) == "." {
        (Name::Field(source.code(at + 2)), at + 3)
    } else if word.starts_with('@') {
        (Name::Field(word), at + 1)
    } else {
        (Name::Plain(word), at + 1)
    })
}

/// As in `f(key=1)` and `{key: 1}`.
fn is_a_key(source: &Source, at: usize) -> bool {
    let starts_an_item = matches!(source.before(at, 1), "(" | "," | "{");
    starts_an_item && matches!(source.code(at + 1), "=" | ":")
}

fn is_alone_in_braces(source: &Source, at: usize) -> bool {
    let is_an_item =
        matches!(source.before(at, 1), "{" | ",") && matches!(source.code(at + 1), "}" | ",");
    is_an_item
        && source
            .find(at, &["}", ")", "]"])
            .is_some_and(|end| source.code(end) == "}")
}

impl<'a> Reader<'a> {
    /// A function may use a constant that stands below it.
    pub(super) fn bind_the_top_level(&mut self) {
        self.bind_aliases();
        for node in &self.tree.nodes {
            if node.parent.is_none() && node.shape == Shape::Bind && node.bound().len() == 1 {
                let value = self.value_of(node.value.clone());
                self.assign(node.bound(), value);
            }
        }
    }

    pub(super) fn value_of(&mut self, mut range: Range<usize>) -> Option<Value<'a>> {
        let source = self.source();
        if source.code(range.start) == "await" {
            range.start += 1;
        }
        let mut top_level = source.top_level(range.clone());
        let is_code = top_level
            .any(|at| CODE_SIGNS.contains(&source.code(at)) && source.before(at, 1) != ".");
        if range.is_empty() || range.len() > MAX_VALUE_TOKENS || is_code {
            return None;
        }
        if let Some((name, after)) = name_at(source, range.start)
            && after == range.end
            && let Some(value) = self.names.get(name)
        {
            return Some(value.clone());
        }
        Some(Value::of(self.filled_in(range, MAX_VALUE_TOKENS)))
    }

    /// The expression, with each value that is short enough in the place of its name.
    pub(super) fn expression(&mut self, range: Range<usize>) -> Source<'a> {
        self.filled_in(range, MAX_FILLED_IN_TOKENS)
    }

    fn filled_in(&mut self, range: Range<usize>, longest_value: usize) -> Source<'a> {
        let source = self.source();
        let mut tokens: Vec<Token<'a>> = Vec::with_capacity(range.len());
        let mut at = range.start;
        while at < range.end.min(source.len()) {
            let is_within = |(_, after): &(Value, usize)| *after <= range.end;
            let Some((value, after)) = self.value_at(at).filter(is_within) else {
                tokens.push(source.tokens[at]);
                at += 1;
                continue;
            };
            // JavaScript's `{ name }` is `{ name: name }`.
            let is_a_shorthand = self.rules.has_shorthand_keys && is_alone_in_braces(source, at);
            if is_a_shorthand {
                tokens.extend([source.tokens[at], Token::mark(":")]);
            }
            let (part, after) = member(&value, source, after..range.end);
            let is_spread = matches!(source.before(at, 1), "*" | "...")
                && matches!(source.before(at, 2), "(" | ",");
            let whole = &value.source;
            if part.len() > longest_value || !self.spend(part.len()) {
                tokens.extend(source.slice(at..after));
                tokens.last_mut().expect("a name has a token").digest =
                    hash_of_tokens(whole, part) as u32;
            } else if is_spread && at > range.start && whole.last_group(&part) == Some(part.start) {
                tokens.pop();
                tokens.extend(whole.slice(whole.inside(part.start)));
            } else {
                let is_all = at == range.start && after == range.end;
                let is_loose = !is_all
                    && whole
                        .top_level(part.clone())
                        .any(|at| LOOSE_OPERATORS.contains(&whole.code(at)));
                tokens.extend(is_loose.then(|| Token::mark("(")));
                tokens.extend(whole.slice(part));
                tokens.extend(is_loose.then(|| Token::mark(")")));
            }
            if let Some(last) = tokens.last_mut() {
                last.may_have_changed |= value.may_have_changed;
            }
            at = after;
        }
        Source::of(tokens)
    }

    /// That of the name or the helper's call that starts at `at`, and the token after it.
    fn value_at(&mut self, at: usize) -> Option<(Value<'a>, usize)> {
        let source = self.source();
        let (name, after) = name_at(source, at).filter(|_| !is_a_key(source, at))?;
        if source.code(after) == "("
            && let Some(value) = self.value_of_the_call(after - 1)
        {
            return Some((value, source.past(after)));
        }
        Some((self.names.get(name)?.clone(), after))
    }

    pub(super) fn bind(&mut self, inner: usize, node: &'a Node) {
        let source = self.source();
        let target = node.bound();
        let operator = source.code(node.value.start.wrapping_sub(1));
        if operator.len() > 1 && operator != ":=" && !node.value.is_empty() {
            return self.update(inner, node);
        }
        if let Some(function) = self
            .tree
            .nodes
            .get(inner)
            .filter(|next| next.tokens == node.value)
            && function.shape == Shape::Closure
            && target.len() == 1
        {
            return self.define_by_binding(inner, function, target.start);
        }
        self.mark_by_assignment(node);
        self.replace_by_assignment(node);
        // As in `test_a = mark(test_a)`, which is a decorator.
        let name = source.code(target.start);
        if !self.is_in_a_function() && source.mentions(node.value.clone(), &[name]) {
            let found = self.markers_in(node.value.clone());
            if let Some(test) = self
                .units
                .iter_mut()
                .rfind(|unit| unit.name == name)
                .filter(|_| self.rules.rebinds_tests)
            {
                test.markers.extend(found);
            }
        } else {
            self.unregister(target.clone());
        }
        let value = self.value_of(node.value.clone());
        self.walk_apart(
            target.end.max(node.value.start)..node.tokens.end,
            inner,
            |_| {},
        );
        self.assign(target, value);
    }

    pub(super) fn update(&mut self, inner: usize, node: &'a Node) {
        self.mark_by_assignment(node);
        self.walk_apart(node.tokens.clone(), inner, |_| {});
        self.change(node.tokens.start);
        // As in `++count`.
        self.change(node.tokens.start + 1);
    }

    /// Python's `pytestmark = ...` and `__test__ = False`.
    fn mark_by_assignment(&mut self, node: &Node) {
        let (source, target) = (self.source(), node.bound());
        let name = source.code(target.end.wrapping_sub(1));
        let is_read_by_pytest = self.setting.is_collected || self.unit != 0;
        if !matches!(name, "pytestmark" | "__test__") || !is_read_by_pytest {
            return;
        }
        let value = self.expression(node.value.clone());
        let found = markers::assigned(name, &value, self.rules, self.line(target.start));
        let owner = source.code(target.start);
        match self.units.iter_mut().rfind(|unit| unit.name == owner) {
            Some(unit) => unit.markers.extend(found),
            None => self.add_markers(found),
        }
    }

    /// What starts at `at` is changed in a way that is not followed.
    fn change(&mut self, at: usize) {
        if let Some((name, _)) = name_at(self.source(), at) {
            let shared = self.names.get(name).map(|value| Value {
                may_have_changed: true,
                is_shared: value.is_shared || self.flow.is_in_a_closure,
                ..value.clone()
            });
            self.names.set(name, shared);
        }
    }

    /// Code that gets hold of anything but a plain literal may change it.
    pub(super) fn note_use(&mut self, at: usize) {
        let source = self.source();
        let Some((name, _)) = name_at(source, at).filter(|_| at >= self.end_of_the_assertion)
        else {
            return;
        };
        let is_lent = matches!(source.before(at, 1), "&" | "mut");
        let can_change = |value: &Value| {
            value.source.len() > 2
                || value
                    .source
                    .tokens
                    .iter()
                    .any(|token| token.kind == Kind::Mark && token.text != "-")
        };
        if self
            .names
            .get(name)
            .is_some_and(|value| is_lent || can_change(value))
        {
            self.names.doubt(name);
        }
    }

    /// Gives the value to a name, or its parts to those of a pattern.
    pub(super) fn assign(&mut self, target: Range<usize>, value: Option<Value<'a>>) {
        let source = self.source();
        let start = target.start + usize::from(matches!(source.code(target.start), "mut" | "&"));
        let Some((name, after)) = name_at(source, start) else {
            return self.destructure(start..target.end, value);
        };
        if source
            .top_level(target.clone())
            .any(|at| source.code(at) == ",")
        {
            return self.destructure(target, value);
        }
        if after < target.end {
            return self.change(start);
        }
        let was_shared = self.names.get(name).is_some_and(|before| before.is_shared);
        let is_declared = matches!(source.before(target.start, 1), "const" | "let" | "var");
        let is_shared = !is_declared && (was_shared || self.flow.is_in_a_closure);
        let value = value.map(|value| Value {
            may_have_changed: value.may_have_changed || is_shared || self.flow.is_uncertain,
            is_shared,
            ..value
        });
        self.names.set(name, value);
    }

    fn destructure(&mut self, pattern: Range<usize>, value: Option<Value<'a>>) {
        let source = self.source();
        let is_bracketed = source.last_group(&pattern) == Some(pattern.start);
        let names = match is_bracketed {
            true => source.items(pattern.start),
            false => source.split(pattern.clone(), &[","]),
        };
        if !is_bracketed && names.len() < 2 {
            return;
        }
        let cells = value
            .as_ref()
            .and_then(tables::cells)
            .filter(|cells| cells.len() == names.len());
        for (position, name) in names.into_iter().enumerate() {
            if source.code(pattern.start) == "{" {
                let (key, target) = source
                    .entry(&name)
                    .unwrap_or((source.code(name.start), name));
                let cell = value
                    .as_ref()
                    .and_then(|value| tables::cell_named(value, key));
                self.assign(target, cell);
            } else if let Some(cells) = &cells {
                self.assign(name, Some(cells[position].clone()));
            } else {
                self.assign(
                    name,
                    value.as_ref().and_then(|value| nth_result(value, position)),
                );
            }
        }
    }
}

/// Of a call with several results, the first is the call itself, as Go's value beside its error is.
fn nth_result<'a>(call: &Value<'a>, position: usize) -> Option<Value<'a>> {
    const POSITIONS: &[&str] = &["1", "2", "3"];
    if call.is_a_row || call.source.len() > MAX_FILLED_IN_TOKENS {
        return None;
    }
    let mut tokens = call.source.tokens.clone();
    if position > 0 {
        tokens.extend([Token::mark("."), Token::mark(POSITIONS.get(position - 1)?)]);
    }
    Some(Value::of(Source::of(tokens)))
}

/// Follows `.key` and `[key]` in `rest` into a value that is written out. Returns the part, and where `rest` goes on.
fn member(value: &Value, source: &Source, mut rest: Range<usize>) -> (Range<usize>, usize) {
    let whole = &value.source;
    let mut part = whole.all();
    let is_written_out =
        value.is_a_row || (!value.may_have_changed && matches!(whole.code(0), "[" | "{" | "("));
    if !is_written_out {
        return (part, rest.start);
    }
    loop {
        let at = rest.start;
        let (key, after) = match source.code(at) {
            "." if source.code(at + 2) != "(" => (at + 1, at + 2),
            "[" if source.code(at + 2) == "]" && !source.is(at + 1, Kind::Word) => (at + 1, at + 3),
            _ => break,
        };
        match tables::select(whole, &part, source.text(key)).filter(|_| after <= rest.end) {
            Some(selected) => (part, rest.start) = (selected, after),
            None => break,
        }
    }
    (part, rest.start)
}
