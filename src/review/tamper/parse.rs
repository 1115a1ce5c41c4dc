//! One pass over the tokens, which finds units, markers and assertions, and knows which code cannot fail a test.

use super::assertion::{Assertion, Dead, Span};
use super::condition;
use super::language::{
    self,
    rules::{Declaration, Place, Rules},
};
use super::lex::{Kind, MAX_HEADER_TOKENS, Source};
use super::markers;
use super::model::{Marker, Off, Role, Scope};
use super::unit::{Unit, WordsOnLine};
use super::words::{Words, hash_of, hash_of_tokens};
use crate::review::paths::Language;
use std::ops::Range;

/// Deeper code is read as part of the block around it, which keeps the work linear.
const MAX_DEPTH: usize = 40;
const MAX_ASSERTION_TOKENS: usize = 4000;
/// How much of a handler, or of a logging call's arguments, is read.
const MAX_SKIMMED_TOKENS: usize = 200;
/// How far before `.should` and the like the subject may start.
const MAX_SUBJECT_TOKENS: usize = 60;
const MAX_INHERITED_MARKERS: usize = 8;
const ASSERTING_PREFIXES: &[&str] = &[
    "assert", "Assert", "expect", "Expect", "verify", "check", "Check", "ensure",
];
const REPEATING: &[&str] = &[
    "parametrize",
    "each",
    "forEach",
    "for",
    "subTest",
    "ParameterizedTest",
    "test_case",
    "case",
    "expand",
];

#[derive(Clone)]
struct Frame {
    end: usize,
    unit: usize,
    /// From which token on its code is dead, and why.
    dead: Option<(usize, Dead)>,
    /// For the block of an `if`, or of a handler: when it runs.
    condition: Option<Range<usize>>,
}

struct Parser<'a> {
    source: &'a Source<'a>,
    language: Language,
    rules: &'static Rules,
    units: Vec<Unit>,
    frames: Vec<Frame>,
    attributes: Range<usize>,
    /// The assertion under way ends here, so the rest of its chain starts no other.
    chain: Vec<usize>,
    /// A frame that starts at a later token.
    upcoming: Vec<(usize, Frame)>,
}

/// The first unit is the loose one. `is_test_code` says whether the top level is.
pub fn parse(
    source: &Source,
    language: Language,
    is_test_code: bool,
    off: Option<Marker>,
) -> Vec<Unit> {
    let frames = vec![Frame {
        end: usize::MAX,
        unit: 0,
        dead: None,
        condition: None,
    }];
    let mut parser = Parser {
        source,
        language,
        rules: language::rules_of(language),
        units: Vec::new(),
        frames,
        attributes: 0..0,
        chain: Vec::new(),
        upcoming: Vec::new(),
    };
    parser.add_unit(
        "",
        Role::Loose,
        0,
        0..source.len(),
        off.into_iter()
            .chain(markers::build_constraint(source))
            .collect(),
    );
    parser.units[0].is_test_code = is_test_code;
    let mut at = 0;
    while at < source.len() {
        while parser.frames.pop_if(|frame| frame.end <= at).is_some() {}
        if let Some(index) = parser.upcoming.iter().position(|(start, _)| *start <= at) {
            let (_, frame) = parser.upcoming.swap_remove(index);
            parser.enter(frame);
            continue;
        }
        at = parser.step(at);
    }
    parser.finish()
}

impl Parser<'_> {
    fn frame(&self) -> &Frame {
        self.frames.last().expect("the outermost frame never ends")
    }

    fn dead_at(&self, at: usize) -> Option<Dead> {
        self.frame()
            .dead
            .filter(|(from, _)| *from <= at)
            .map(|(_, why)| why)
    }

    fn unit(&mut self) -> &mut Unit {
        let index = self.frame().unit;
        &mut self.units[index]
    }

    fn enter(&mut self, frame: Frame) {
        if self.frames.len() < MAX_DEPTH {
            self.frames.push(frame);
        }
    }

    /// A frame for `range`, which lies ahead.
    fn plan(&mut self, range: Range<usize>, dead: Option<Dead>, condition: Option<Range<usize>>) {
        let dead = dead.map(|why| (0, why)).or(self.frame().dead);
        if self.upcoming.len() < MAX_DEPTH {
            self.upcoming.push((
                range.start,
                Frame {
                    end: range.end,
                    unit: self.frame().unit,
                    dead,
                    condition,
                },
            ));
        }
    }

    /// Reads the token at `at`, and returns the next to read.
    fn step(&mut self, at: usize) -> usize {
        let source = self.source;
        match source.code(at) {
            "@" | "#" if let Some(end) = markers::attribute_end(source, at, self.language) => {
                return self.attribute(at, end);
            }
            "{" if self.language != Language::Python || source.before(at, 1) == ":" => {
                // The block of an `if` or a unit has its frame already.
                if self.frame().end != source.inside(at).end {
                    self.enter(Frame {
                        end: source.inside(at).end,
                        condition: None,
                        ..self.frame().clone()
                    });
                }
                self.drop_attributes(at);
            }
            ";" | "}" if self.attributes.end != at || self.language != Language::Python => {
                self.drop_attributes(at)
            }
            word if source.is(at, Kind::Word) => self.word(at, word),
            _ => {}
        }
        at + 1
    }

    fn attribute(&mut self, at: usize, end: usize) -> usize {
        if self.source.code(at + 1) == "!" {
            let found = markers::in_range(self.source, at..end, self.rules);
            self.unit().markers.extend(found);
        } else {
            self.attributes = if self.attributes.is_empty() {
                at
            } else {
                self.attributes.start
            }..end;
        }
        end
    }

    /// Attributes that no declaration took: the hunk ends after them, or they are on a statement.
    fn drop_attributes(&mut self, at: usize) {
        let attributes = std::mem::replace(&mut self.attributes, 0..0);
        if !attributes.is_empty()
            && at + 1 >= self.source.len()
            && self
                .source
                .find(attributes.end, &["use", "import"])
                .is_none()
        {
            let found = markers::in_range(self.source, attributes, self.rules);
            self.unit().markers.extend(
                found
                    .into_iter()
                    .filter(|marker| marker.off != Off::CompiledOut),
            );
        }
    }

    fn word(&mut self, at: usize, word: &str) {
        let source = self.source;
        let is_in_function = self.units[self.frame().unit].is_function();
        let place = Place {
            source,
            at,
            attributes: self.attributes.clone(),
            is_in_function,
        };
        if let Some(declaration) =
            (self.rules.declaration)(&place).filter(|_| self.frames.len() < MAX_DEPTH)
        {
            return self.declare(at, &declaration);
        }
        match word {
            "if" | "elif" if source.starts_statement(at) || source.before(at, 1) == "else" => {
                self.branch(at)
            }
            "try" if source.before(at, 1) != "." => self.attempt(at),
            "return" | "continue" => self.leave(at),
            "pytestmark" | "__test__" | "marks" | "add_marker"
                if self.language == Language::Python =>
            {
                let found = markers::assigned(source, at, self.rules);
                self.unit().markers.extend(found);
            }
            "recover"
                if self.language == Language::Go
                    && matches!(source.before(at, 1), "{" | "=")
                    && source.before(at, 2) != "r" =>
            {
                self.kill_rest(1, at, Dead::Swallowed);
            }
            _ => self.call(at, word),
        }
    }

    fn declare(&mut self, at: usize, declaration: &Declaration) {
        let source = self.source;
        let attributes = std::mem::replace(&mut self.attributes, 0..0);
        let body = match source.code(declaration.body) {
            ":" => {
                declaration.body
                    ..source
                        .find(declaration.body, &[";"])
                        .unwrap_or(source.len())
            }
            ";" => declaration.body..declaration.body,
            _ => source.inside(declaration.body),
        };
        let mut found = markers::in_range(source, attributes.clone(), self.rules);
        found.extend(markers::in_range(
            source,
            declaration.modifiers.clone(),
            self.rules,
        ));
        let hidden = self
            .dead_at(at)
            .filter(|why| matches!(why, Dead::NeverRun | Dead::AfterReturn(Scope::Always)))
            .map(|_| Off::CompiledOut);
        found.extend(
            declaration
                .off
                .into_iter()
                .chain(hidden)
                .map(|off| Marker::new(off, Scope::Always, source.line(at))),
        );
        // A title is not part of what a test does.
        let content = body.start + usize::from(source.code(declaration.body) == "(")..body.end;
        let index = self.add_unit(
            declaration.name,
            declaration.role,
            at,
            content.clone(),
            found,
        );
        let unit = &mut self.units[index];
        unit.words = Words::of(
            source,
            attributes
                .clone()
                .chain(declaration.modifiers.clone())
                .chain(content),
        );
        unit.is_repeated = REPEATING.iter().any(|word| unit.words.has(word));
        unit.is_test_code |= declaration.role == Role::Test
            || declaration.name == "tests"
            || source.mentions(attributes, &["test"]);
        self.upcoming.push((
            declaration.body,
            Frame {
                end: body.end,
                unit: index,
                dead: None,
                condition: None,
            },
        ));
        self.chain = declaration.modifiers.clone().chain([at + 1]).collect();
    }

    fn add_unit(
        &mut self,
        name: &str,
        role: Role,
        at: usize,
        body: Range<usize>,
        markers: Vec<Marker>,
    ) -> usize {
        let parent = (role != Role::Loose).then(|| self.frame().unit);
        if let Some(parent) = parent {
            self.units[parent].has_children = true;
        }
        let outer = parent.map(|parent| &self.units[parent]);
        self.units.push(Unit {
            name: name.into(),
            path: hash_of((outer.map(|outer| outer.path), name)),
            is_test_code: outer.is_some_and(|outer| outer.is_test_code),
            line: self.source.line(at),
            body: hash_of_tokens(self.source, body.clone()),
            words: if role == Role::Loose {
                Words::of(self.source, body)
            } else {
                Words::default()
            },
            assertions: Vec::new(),
            logs: Vec::new(),
            is_repeated: false,
            has_children: false,
            handlers: 0,
            role,
            markers,
            parent,
        });
        self.units.len() - 1
    }

    fn statement_end(&self, from: usize) -> usize {
        let source = self.source;
        let has_semicolons = matches!(
            self.language,
            Language::Python | Language::Rust | Language::Java
        );
        let continues = |at| {
            matches!(source.code(at), "." | "&&" | "||" | "?" | ":" | "+")
                || matches!(
                    source.before(at, 1),
                    "." | "&&" | "||" | "=" | "=>" | "+" | ","
                )
        };
        let ends = |&at: &usize| {
            let starts_another =
                at > from && !has_semicolons && source.starts_line(at) && !continues(at);
            matches!(source.code(at), ";" | "}" | ")") || starts_another
        };
        source
            .top_level(from..source.len())
            .take(MAX_ASSERTION_TOKENS)
            .find(ends)
            .unwrap_or(source.len())
    }

    /// A braced block, or the one statement that stands for it.
    fn block(&self, at: usize) -> Range<usize> {
        let at = at + usize::from(self.source.code(at) == ":");
        if self.source.code(at) == "{" {
            at..self.source.inside(at).end
        } else {
            at..self.statement_end(at)
        }
    }

    fn branch(&mut self, at: usize) {
        let source = self.source;
        let opens_block = |&brace: &usize| {
            source.code(brace) == "{"
                && (source.starts_line(brace + 1)
                    || source.starts_line(source.past(brace))
                    || self.language == Language::Rust)
        };
        let end = match self.language {
            Language::Python => source
                .find(at + 1, &[":", ";"])
                .filter(|&end| source.code(end) == ":"),
            Language::JavaScript | Language::Java => Some(source.past(at + 1)),
            Language::Rust | Language::Go => source
                .top_level(at + 1..source.len())
                .take(MAX_HEADER_TOKENS)
                .find(opens_block),
        };
        let Some(end) = end else { return };
        // Go may put a statement before the condition.
        let condition = source.split(at + 1..end, &[";"]).pop().unwrap_or(end..end);
        let dead = (condition::constant(source, condition.clone()) == Some(false))
            .then_some(Dead::NeverRun);
        self.plan(self.block(end), dead, Some(condition));
    }

    fn attempt(&mut self, at: usize) {
        let source = self.source;
        let body = self.block(if source.code(at + 1) == "(" {
            source.past(at + 1)
        } else {
            at + 1
        });
        let mut next = body.end + 1;
        let mut swallows = false;
        while matches!(source.code(next), "catch" | "except") {
            let Some(opener) = source.find(next, &["{", ":"]) else {
                break;
            };
            let types = next + 1..opener;
            let handler = self.block(opener);
            let catches = types.is_empty()
                || self.rules.catches_assertions.is_empty()
                || source.mentions(types, self.rules.catches_assertions);
            let fails = |at: usize| {
                let passes_it_on = matches!(
                    source.code(at),
                    "throw" | "raise" | "reject" | "error" | "err" | "e"
                ) && !source.mentions(
                    handler.start..at,
                    &["console", "print", "println", "logging", "log", "void"],
                ) && source.code(at + 1) != ".";
                passes_it_on || (source.is(at, Kind::Word) && self.starts_assertion(at))
            };
            swallows |= catches && !handler.clone().take(MAX_SKIMMED_TOKENS).any(fails);
            self.plan(handler.clone(), None, Some(next..next));
            self.unit().handlers += 1;
            next = handler.end + 1;
        }
        self.plan(body, swallows.then_some(Dead::Swallowed), None);
    }

    /// A `return` ends its block; inside an `if`, it may end the block around that too.
    fn leave(&mut self, at: usize) {
        let source = self.source;
        let end = self.statement_end(at);
        let condition = self.frame().condition.clone();
        let is_whole_branch = condition.is_some() && matches!(source.before(at, 1), ")" | ":");
        let is_own_statement =
            source.starts_statement(at) && !matches!(source.before(at, 1), ":" | "=>");
        if !is_own_statement && !is_whole_branch {
            return;
        }
        self.kill_rest(0, end, Dead::AfterReturn(Scope::Always));
        // A branch that fails the test, or skips it, before it returns is no way around the rest.
        let only_leaves = is_whole_branch || source.before(at, 1) == "{";
        let returns_nothing = source.top_level(at + 1..end).count() <= 1
            || source.mentions(at..end, &["Ok", "end", "done"]);
        if let Some(scope) = condition
            .filter(|range| only_leaves && returns_nothing && !range.is_empty())
            .and_then(|range| condition::scope(source, range, true))
        {
            self.kill_rest(1, self.frame().end, Dead::AfterReturn(scope));
        }
    }

    /// Marks the rest of the block `levels` further out as dead.
    fn kill_rest(&mut self, levels: usize, from: usize, why: Dead) {
        let unit = self.frame().unit;
        let index = self.frames.len().checked_sub(levels + 1);
        if let Some(frame) = index
            .map(|index| &mut self.frames[index])
            .filter(|frame| frame.unit == unit)
        {
            let is_graver = matches!((frame.dead, why), (Some((_, Dead::AfterReturn(before))), Dead::AfterReturn(now)) if now > before);
            if frame.dead.is_none() || is_graver {
                frame.dead = Some((from, why));
            }
        }
    }

    fn starts_assertion(&self, at: usize) -> bool {
        let source = self.source;
        let word = source.code(at);
        let is_named_so = || {
            let continues = |rest: &str| !rest.starts_with(char::is_lowercase);
            ASSERTING_PREFIXES.iter().any(|prefix| {
                word.trim_start_matches('_')
                    .strip_prefix(prefix)
                    .is_some_and(continues)
            })
        };
        let is_used = match source.code(at + 1) {
            // Rust's `.expect("...")` unwraps a value, and is not there to test it.
            "(" => {
                !(self.language == Language::Rust && word == "expect")
                    && source.before(at, 1) != "new"
            }
            "!" => self.language == Language::Rust && word != "expect",
            "." => matches!(word, "assert" | "expect") && source.code(at + 2) != "New",
            _ => false,
        };
        self.is_assert_keyword(word)
            || (is_used && is_named_so())
            || (self.rules.asserts)(source, at)
    }

    fn is_assert_keyword(&self, word: &str) -> bool {
        word == "assert" && matches!(self.language, Language::Python | Language::Java)
    }

    fn call(&mut self, at: usize, word: &str) {
        let source = self.source;
        if self.chain.contains(&at) {
            return;
        }
        let arguments = at + 1 + usize::from(source.code(at + 1) == "!");
        let is_call = source.code(arguments) == "(";
        if is_call && self.rules.swallowing_calls.contains(&word) {
            self.swallow(at);
        }
        if let Some(marker) = (is_call || word.starts_with("Skip"))
            .then(|| markers::of_call(source, at, self.rules))
            .flatten()
        {
            let conditions = self
                .frames
                .iter()
                .filter(|frame| frame.unit == self.frame().unit)
                .filter_map(|frame| frame.condition.clone());
            // An empty condition is a handler's, which skips when something is missing.
            let scopes = conditions.map(|range| {
                if range.is_empty() {
                    Some(Scope::Elsewhere)
                } else {
                    condition::scope(source, range, true)
                }
            });
            let scope = scopes.chain([Some(marker.scope)]).min().flatten();
            self.unit()
                .markers
                .extend(scope.map(|scope| Marker { scope, ..marker }));
        } else if self.starts_assertion(at) {
            let span = self.span(at);
            let is_compiled_out = markers::in_range(source, self.attributes.clone(), self.rules)
                .iter()
                .any(|marker| marker.scope == Scope::Always);
            let mut assertion = Assertion::read(
                source,
                &span,
                self.dead_at(at)
                    .or(is_compiled_out.then_some(Dead::NeverRun)),
            );
            assertion.is_in_a_handler =
                self.frame().condition.as_ref().is_some_and(Range::is_empty);
            self.chain = span.names;
            self.unit().assertions.push(assertion);
        } else if is_call && self.rules.loggers.contains(&word) {
            let condition = self.frame().condition.clone().unwrap_or(0..0);
            let words = Words::of(
                source,
                source
                    .inside(arguments)
                    .take(MAX_SKIMMED_TOKENS)
                    .chain(condition),
            );
            let line = source.line(at);
            self.unit().logs.push(WordsOnLine { line, words });
        }
    }

    fn swallow(&mut self, at: usize) {
        let source = self.source;
        let arguments = source.inside(at + 1);
        if self.language != Language::Python {
            return self.plan(arguments, Some(Dead::Swallowed), None);
        }
        if source.mentions(arguments.clone(), self.rules.catches_assertions)
            && source.code(arguments.end + 1) == ":"
        {
            self.plan(self.block(arguments.end + 1), Some(Dead::Swallowed), None);
        }
    }

    fn span(&self, at: usize) -> Span {
        let source = self.source;
        let word = source.code(at);
        let mut span = Span {
            whole: at..at,
            names: vec![at],
            arguments: Vec::new(),
            fails_if: false,
            takes_a_handle: self.language == Language::Go,
        };
        if self.is_assert_keyword(word) {
            span.whole.end = self.statement_end(at);
            span.arguments = source.split(
                at + 1..span.whole.end,
                if self.language == Language::Java {
                    &[":"]
                } else {
                    &[","]
                },
            );
            span.arguments.truncate(1);
            span.whole.end = span
                .arguments
                .first()
                .map_or(at + 1, |condition| condition.end);
            return span;
        }
        let only_fails = matches!(word, "fail" | "panic" | "AssertionError")
            || (self.language == Language::Go && language::is_go_failure(source, at));
        if let Some(condition) = self
            .frame()
            .condition
            .clone()
            .filter(|condition| only_fails && !condition.is_empty())
        {
            return Span {
                whole: condition.clone(),
                arguments: vec![condition],
                fails_if: true,
                ..span
            };
        }
        // In `value.should.equal(1)` and `result.assert_called()`, the subject comes first.
        let mut start = at;
        while source.before(start, 1) == "." && at - start < MAX_SUBJECT_TOKENS && start >= 2 {
            start = if matches!(source.before(start, 2), ")" | "]") {
                source.opening(start - 2)
            } else {
                start - 2
            };
            start -= usize::from(
                source.code(start) == "("
                    && source.is(start.wrapping_sub(1), Kind::Word)
                    && !source.starts_line(start),
            );
        }
        let is_mock_assertion = word.starts_with("assert_") && word.contains("call");
        let follows_its_subject =
            matches!(word, "should" | "unwrap_err" | "expect_err") || is_mock_assertion;
        if follows_its_subject && start < at {
            span.arguments.push(start..at - 1);
        }
        let mut next = at + 1 + usize::from(source.code(at + 1) == "!");
        while next - at < MAX_ASSERTION_TOKENS {
            match source.code(next) {
                "(" | "{" | "[" if source.code(next) == "(" || source.before(next, 1) == "!" => {
                    span.arguments
                        .extend(source.split(source.inside(next), &[","]));
                    next = source.past(next);
                }
                "." if source.is(next + 1, Kind::Word) => {
                    span.names.push(next + 1);
                    next += 2;
                }
                _ => break,
            }
        }
        span.whole.end = next.min(at + MAX_ASSERTION_TOKENS);
        for range in &mut span.arguments {
            range.end = range.end.min(span.whole.end).max(range.start);
        }
        span
    }

    fn finish(mut self) -> Vec<Unit> {
        self.drop_attributes(self.source.len());
        if self.language == Language::Python {
            // A later function of the same name replaces an earlier one.
            let mut seen = rustc_hash::FxHashMap::default();
            for unit in self
                .units
                .iter_mut()
                .rev()
                .filter(|unit| unit.role == Role::Test)
            {
                let later = seen.insert((unit.path, unit.parent), unit.line);
                unit.markers
                    .extend(later.map(|line| Marker::new(Off::Unregistered, Scope::Always, line)));
            }
        }
        for index in 1..self.units.len() {
            let inherited = self.units[index].parent.map(|parent| {
                self.units[parent]
                    .markers
                    .iter()
                    .take(MAX_INHERITED_MARKERS)
                    .map(|marker| Marker {
                        is_inherited: true,
                        ..*marker
                    })
                    .collect::<Vec<_>>()
            });
            self.units[index]
                .markers
                .extend(inherited.unwrap_or_default());
        }
        self.units
    }
}
