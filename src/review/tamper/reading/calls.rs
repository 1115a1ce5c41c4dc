//! What a word may start: a test, an assertion, a skip, a helper's call or a log line.

use super::Reader;
use super::scope::Name;
use super::spans::{self, Span};
use crate::review::tamper::assertion::{Assertion, Dead};
use crate::review::tamper::markers;
use crate::review::tamper::model::{Marker, Off, Role, Scope};
use crate::review::tamper::operand::Operand;
use crate::review::tamper::syntax::{Kind, Node, Source, Token};
use crate::review::tamper::unit::{Input, WordsOnLine};
use crate::review::tamper::words::{Words, hash_of, hash_without_callback};
use crate::review::tamper::{condition, matchers};
use std::ops::Range;

/// How much of a logging call's arguments is read.
const MAX_LOGGED_TOKENS: usize = 200;
/// Functions that the runner calls around the whole run.
const RUNNER_HOOKS: &[&str] = &[
    "pytest_", "TestMain", "init", "setUp", "setup", "tearDown", "teardown",
];

impl<'a> Reader<'a> {
    /// Returns the next token to read.
    pub(super) fn word(&mut self, at: usize) -> usize {
        let source = self.source();
        if self.chain.contains(&at) {
            return at + 1;
        }
        if self.calls_under_way.is_empty()
            && self.depth < super::MAX_DEPTH
            && let Some((declaration, after)) = (self.rules.registration)(self.tree, at)
        {
            let first_node = self.tree.first_node_at(declaration.body.start, 0);
            self.declare(&declaration, at, first_node);
            return after;
        }
        let word = source.code(at);
        let open = at + 1 + usize::from(source.code(at + 1) == "!");
        let is_a_call = source.code(open) == "(";
        if let Some(marker) = self.skip_at(at).or_else(|| self.exit_at(at)) {
            self.add_markers([marker]);
        } else if source.code(at + 1) == "(" && self.follow(at) {
            // Its arguments are read too, for the assertions in their closures.
        } else if spans::starts_assertion(source, at, self.rules) || self.is_an_unseen_helper(at) {
            let span = spans::span(source, at, self.rules, self.flow.condition.clone());
            self.add_assertion(span);
        } else if is_a_call && self.rules.loggers.contains(&word) {
            self.add_log(at, open);
        } else if is_a_call {
            return self.other_call(at, open);
        } else {
            self.note_use(at);
        }
        at + 1
    }

    fn other_call(&mut self, at: usize, open: usize) -> usize {
        let source = self.source();
        self.replace_by_call(at);
        self.note_input(at, open);
        match source.code(at) {
            word if self.rules.swallowing_calls.contains(&word) => {
                self.walk_apart(source.inside(open), 0, |flow| flow.kill(Dead::Swallowed));
                return source.past(open);
            }
            // Go's way to drop the panic of a failed assertion.
            "recover"
                if matches!(source.before(at, 1), "{" | "=") && source.before(at, 2) != "r" =>
            {
                self.current().recovers_from = Some(source.line(at));
            }
            "add_marker" | "append" | "extend"
                if source.code(at) == "add_marker" || source.before(at, 2) == "pytestmark" =>
            {
                let found = self.markers_in(source.inside(open));
                self.add_markers(found);
            }
            "delattr" => self.unregister(source.inside(open)),
            _ => {}
        }
        at + 1
    }

    /// As `cart.add("pen", 2)` gives one to an object that the test has made.
    fn note_input(&mut self, at: usize, open: usize) {
        let source = self.source();
        let start = at.wrapping_sub(2);
        let is_a_statement = source.before(at, 1) == "."
            && source.starts_line(start)
            && source.code(source.past(open)) != ".";
        let is_on_its_object = || {
            self.names
                .get(Name::Plain(source.code(start)))
                .is_some_and(|value| value.source.mentions(value.source.all(), &["("]))
        };
        if self.is_quiet || !is_a_statement || !is_on_its_object() {
            return;
        }
        let call = self.expression(at..source.past(open));
        let Operand { shape, values, .. } = Operand::read(&call, call.all());
        let input = Input {
            line: self.line(at),
            shape: hash_of((shape, source.code(at))),
            values,
        };
        self.current().inputs.push(input);
    }

    /// The call may have another name here.
    fn skip_at(&mut self, at: usize) -> Option<Marker> {
        let source = self.source();
        let is_an_alias = self
            .names
            .get(Name::Plain(source.code(at)))
            .is_some_and(|value| matches!(value.source.code(0), "pytest" | "unittest"));
        let is_listed = self
            .rules
            .skipping_calls
            .iter()
            .any(|(name, ..)| *name == source.code(at));
        let start = source.start_of_receiver(at);
        if !is_listed && !(is_an_alias && start == at) {
            return None;
        }
        if let Some(marker) = self.skip_by_choice(start..at + 1) {
            return Some(marker);
        }
        let mut end = at + 1;
        while !is_listed && source.code(end) == "." {
            end += 2;
        }
        let is_a_statement = source.starts_line(start)
            && (source.starts_line(end) || matches!(source.code(end), "if" | "unless"));
        let is_run =
            source.code(end) == "(" || source.before(start, 1) == "raise" || is_a_statement;
        let path = if is_listed && !is_an_alias && self.imports.get(source.code(start)).is_none() {
            source.part(start..end)
        } else {
            self.expression(start..end)
        };
        let arguments = self.expression(
            end..if source.code(end) == "(" {
                source.past(end)
            } else {
                end
            },
        );
        let name = path.len().checked_sub(1)?;
        let call = Source::of([path.tokens, arguments.tokens].concat());
        let marker = markers::of_call(&call, name, self.rules).filter(|_| is_run)?;
        Some(Marker {
            line: self.line(at),
            ..marker
        })
    }

    /// As in `(condition ? it : it.skip)(…)`.
    fn skip_by_choice(&self, skip: Range<usize>) -> Option<Marker> {
        const MAX_CONDITION_TOKENS: usize = 30;
        let source = self.source();
        let skips_if = source.before(skip.start, 1) == "?";
        if !(skips_if || source.before(skip.start, 3) == "?")
            || source.code(skip.end) == "("
            || skip.len() != 3
        {
            return None;
        }
        let end = skip.start - if skips_if { 1 } else { 3 };
        let start =
            (end.saturating_sub(MAX_CONDITION_TOKENS)..end).rfind(|&at| source.starts_line(at))?;
        let scope = condition::scope(source, start + 1..end, skips_if)?;
        Some(Marker::new(Off::Skipped, scope, self.line(skip.start)))
    }

    fn exit_at(&self, at: usize) -> Option<Marker> {
        let source = self.source();
        if !markers::exits_with_success(source, at) {
            return None;
        }
        let condition = self.flow.condition.clone().unwrap_or_default().0;
        let is_a_script = source.mentions(condition, &["__name__", "main"]);
        (self.is_run_by_the_runner() && !is_a_script)
            .then(|| Marker::new(Off::Exited, Scope::Always, self.line(at)))
    }

    /// As opposed to code that runs only if a test calls it.
    pub(super) fn is_run_by_the_runner(&self) -> bool {
        let unit = &self.units[self.unit];
        match unit.role {
            Role::Test => !self.flow.is_in_a_closure,
            Role::Helper => {
                RUNNER_HOOKS
                    .iter()
                    .any(|start| unit.name.starts_with(start))
                    || unit.words.has("autouse")
            }
            Role::Suite | Role::Loose => self.setting.is_loaded,
        }
    }

    /// A function from the tests' own modules that is called for no value, and given two, most likely compares them.
    fn is_an_unseen_helper(&self, at: usize) -> bool {
        let source = self.source();
        let is_given_the_test =
            self.rules.passes_the_test && source.code(at + 1) == "(" && source.code(at + 2) == "t";
        if is_given_the_test && source.items(at + 1).len() > 2 {
            return matchers::strength_of_name(&matchers::normalized(source.code(at))).is_some();
        }
        let is_a_statement = source.starts_line(at)
            && source.code(at + 1) == "("
            && !matches!(source.before(at, 1), "(" | "," | "[" | "=");
        let import = is_a_statement
            .then(|| self.imports.get(source.code(at)))
            .flatten();
        import.is_some_and(|import| import.is_from_the_tests) && source.items(at + 1).len() > 1
    }

    pub(super) fn assert_statement(&mut self, inner: usize, node: &'a Node) {
        let span = spans::of_statement(self.source(), node.tokens.clone());
        let condition = span.whole.start + 1..span.whole.end;
        self.add_assertion(span);
        self.walk(condition, inner);
    }

    /// Whether an assertion that can fail starts at this word.
    pub(super) fn can_fail_at(&mut self, at: usize) -> bool {
        let source = self.source();
        let span = match self.tree.nodes_in(at..at + 1).next() {
            Some((_, node)) if source.code(at) == "assert" => {
                spans::of_statement(source, node.tokens.clone())
            }
            _ if spans::starts_assertion(source, at, self.rules) => {
                spans::span(source, at, self.rules, None)
            }
            _ => return false,
        };
        !Assertion::is_a_tautology(source, &span)
    }

    fn add_assertion(&mut self, span: Span) {
        let source = self.source();
        self.end_of_the_assertion = span.whole.end;
        // Its first name starts it again for the next row.
        self.chain = span.names.iter().skip(1).copied().collect();
        if self.is_quiet {
            return;
        }
        let line = self.line(span.whole.start);
        let attributes = self.markers_in(self.attributes.clone());
        let is_compiled_out = attributes
            .iter()
            .any(|marker| marker.scope == Scope::Always);
        let (filled_in, filled_span) = self.fill_in(&span);
        let mut assertion = Assertion::read(&filled_in, &filled_span);
        // How a mock was called is the product's doing.
        let is_about_calls = span
            .names
            .iter()
            .any(|&at| source.code(at).to_ascii_lowercase().contains("call"));
        let stand_in = self
            .stand_in_for(&filled_in, &Assertion::values(&filled_in, &filled_span))
            .filter(|_| !is_about_calls);
        let is_recovered = self.current().recovers_from.is_some_and(|from| from < line);
        let causes = [
            Assertion::is_a_tautology(source, &span).then_some(Dead::Tautology),
            self.flow.dead.filter(|dead| dead.is_final()),
            is_compiled_out.then_some(Dead::NeverRun),
            is_recovered.then_some(Dead::Swallowed),
            is_left_to_itself(source, &span).then_some(Dead::NotAwaited),
            stand_in.map(|_| Dead::StoodIn),
            self.flow.dead,
            self.flow
                .guard
                .filter(|_| !span.fails_if)
                .map(Dead::UnderACondition),
        ];
        assertion.dead = causes.into_iter().flatten().next();
        assertion.line = stand_in
            .filter(|_| self.line_of_the_call.is_none())
            .unwrap_or(line);
        assertion.written = hash_without_callback(source, span.whole);
        assertion.is_in_a_handler = self.flow.is_in_a_handler;
        assertion.is_of_a_row = self.flow.is_in_a_row;
        self.current().assertions.push(assertion);
    }

    /// The assertion by itself, with its names filled in.
    fn fill_in(&mut self, span: &Span) -> (Source<'a>, Span) {
        let source = self.source();
        let names = span.names.iter().map(|&at| (at..at + 1, true));
        let arguments = span.arguments.iter().map(|range| (range.clone(), false));
        let mut pieces: Vec<(Range<usize>, bool)> = names.chain(arguments).collect();
        pieces.sort_by_key(|(range, _)| range.start);
        let mut tokens: Vec<Token<'a>> = Vec::new();
        let mut filled = Span {
            whole: 0..0,
            names: Vec::new(),
            arguments: Vec::new(),
            ..*span
        };
        for (range, is_a_name) in pieces {
            if is_a_name {
                filled.names.push(tokens.len());
                tokens.extend(source.slice(range));
                continue;
            }
            tokens.push(Token::mark("("));
            let start = tokens.len();
            tokens.extend(self.expression(without_callback(source, range)).tokens);
            filled.arguments.push(start..tokens.len());
            tokens.push(Token::mark(")"));
        }
        filled.whole = 0..tokens.len();
        (Source::of(tokens), filled)
    }

    fn add_log(&mut self, at: usize, open: usize) {
        let source = self.source();
        let (condition, _) = self.flow.condition.clone().unwrap_or_default();
        let logged = source.inside(open);
        let logged = logged.start..logged.end.min(logged.start + MAX_LOGGED_TOKENS);
        let mut words = Words::default();
        for range in [logged, condition] {
            words.add(&source.part(range.clone()));
            words.add(&self.expression(range));
        }
        let line = self.line(at);
        if !self.is_quiet {
            self.current().logs.push(WordsOnLine { line, words });
        }
    }
}

/// Jest's `rejects` and `resolves` give a promise, which fails no test that does not wait for it.
fn is_left_to_itself(source: &Source, span: &Span) -> bool {
    let gives_a_promise = span
        .names
        .iter()
        .skip(1)
        .any(|&at| matches!(source.code(at), "rejects" | "resolves"));
    let is_a_statement = source.starts_line(span.whole.start)
        && matches!(source.before(span.whole.start, 1), ";" | "{" | "}" | ")");
    gives_a_promise && is_a_statement && source.code(span.whole.start) == "expect"
}

/// The assertions inside a callback speak for themselves.
fn without_callback(source: &Source, argument: Range<usize>) -> Range<usize> {
    let opens_a_block = |&open: &usize| {
        source.code(open) == "{" && matches!(source.before(open, 1), ")" | "=>" | "->")
    };
    let has_statements = |&open: &usize| {
        source.inside(open).any(|at| {
            source.is(at, Kind::Word) && matches!(source.code(at), "expect" | "assert" | "t")
        })
    };
    let block = source
        .last_group(&argument)
        .filter(opens_a_block)
        .filter(has_statements);
    argument.start..block.unwrap_or(argument.end)
}
