//! A helper's body counts as its caller's, whatever the helper is called.

use super::Reader;
use super::helpers::Helper;
use super::scope::{Name, Value};
use super::tables::Row;
use super::values::name_at;
use crate::review::tamper::model::Role;
use crate::review::tamper::syntax::{Kind, Shape, Source, Tree};
use std::ops::Range;

const MAX_NESTED_CALLS: usize = 4;
/// Of a longer one, the value is the call itself.
const MAX_TOKENS_FOR_A_VALUE: usize = 200;
const MAX_NAMESAKES: usize = 32;

impl<'a> Reader<'a> {
    /// The nearest of that name: in a definition that the code is in, at the top of the file, or in another file.
    pub(super) fn helper_named(
        &self,
        name: &str,
        fits: impl Fn(&Helper) -> bool,
    ) -> Option<Helper<'a>> {
        if self.calls_under_way.contains(&name) || self.calls_under_way.len() >= MAX_NESTED_CALLS {
            return None;
        }
        let own = self.helpers.by_name.get(name);
        let shared = || {
            self.setting
                .shared_helpers
                .by_name
                .get(self.imports.original(name))
        };
        let namesakes = own.or_else(shared)?;
        let here = self
            .outer_definitions
            .last()
            .map_or(0, |&index| self.file.nodes[index].tokens.start);
        let nearest = namesakes.partition_point(|helper| helper.node().tokens.start < here);
        let candidates = namesakes
            .iter()
            .skip(nearest.saturating_sub(MAX_NAMESAKES))
            .take(2 * MAX_NAMESAKES);
        let closeness = |helper: &&Helper| match helper.node().parent {
            Some(parent) => self
                .outer_definitions
                .iter()
                .position(|&outer| outer == parent)
                .map_or(0, |depth| depth + 2),
            None => 1,
        };
        candidates
            .filter(|helper| fits(helper))
            .max_by_key(closeness)
            .cloned()
    }

    /// The one that the call whose name is at `at` leads to.
    fn called_at(&self, at: usize) -> Option<Helper<'a>> {
        let source = self.source();
        let mut name = source.code(at);
        let has_a_receiver = matches!(source.before(at, 1), "." | "::");
        // As when a fixture returns a function.
        if let Some(alias) = self
            .names
            .get(Name::Plain(name))
            .filter(|value| value.source.len() == 1 && !has_a_receiver)
        {
            name = alias.source.code(0);
        }
        if self.stands_in_by_definition(name) {
            return None;
        }
        let receiver = source.before(at, 2);
        let is_on_itself = matches!(receiver, "self" | "this" | "cls" | "Self" | "super");
        let arguments = source.items(at + 1).len();
        self.helper_named(name, |helper| {
            let is_shared = !std::ptr::eq(helper.tree, self.file);
            let is_reached = match (has_a_receiver, helper.is_a_method()) {
                (false, is_a_method) => {
                    !is_a_method
                        || self.rules.has_types_first
                        || !self.rules.rebinds_tests
                        || helper.tree.source.code(helper.node().parameters.start + 1) != "self"
                }
                (true, true) => is_on_itself || helper.may_assert,
                (true, false) => is_shared && helper.may_assert,
            };
            // Java's overloads differ in their parameters.
            let takes_them = !self.rules.has_types_first
                || helper
                    .tree
                    .source
                    .items(helper.node().parameters.start)
                    .len()
                    == arguments;
            is_reached
                && takes_them
                && !helper.is_marked(&["fixture"])
                && !self.is_the_products(helper)
        })
    }

    /// In a file that holds both code and tests.
    fn is_the_products(&self, helper: &Helper) -> bool {
        let is_beside_the_test = helper
            .node()
            .parent
            .is_some_and(|parent| self.outer_definitions.contains(&parent));
        let is_for_tests =
            self.setting.is_test_code || is_beside_the_test || helper.is_marked(&["test"]);
        self.rules.has_tests_among_code && !is_for_tests
    }

    /// Whether the call whose name is at `at` was one to a helper, whose body has now been read.
    pub(super) fn follow(&mut self, at: usize) -> bool {
        let Some(helper) = self.called_at(at) else {
            return false;
        };
        if !self.spend(helper.node().body.len()) {
            return false;
        }
        if self.units[self.unit].role != Role::Helper && !self.is_quiet {
            self.followed.insert(helper.name);
        }
        let arguments = self.arguments_for(&helper, at + 1);
        self.run(&helper, arguments, at);
        true
    }

    pub(super) fn value_of_the_call(&mut self, at: usize) -> Option<Value<'a>> {
        let is_short = |helper: &Helper| helper.node().body.len() <= MAX_TOKENS_FOR_A_VALUE;
        let helper = self.called_at(at).filter(is_short)?;
        if !self.spend(helper.node().body.len()) {
            return None;
        }
        let arguments = self.arguments_for(&helper, at + 1);
        let (was_quiet, before) = (
            std::mem::replace(&mut self.is_quiet, true),
            self.names.mark(),
        );
        let value = self.run(&helper, arguments, at);
        self.names.go_back(before);
        self.is_quiet = was_quiet;
        value
    }

    fn arguments_for(&mut self, helper: &Helper<'a>, open: usize) -> Row<'a> {
        let source = self.source();
        let (mut positional, mut named) = (Vec::new(), Vec::new());
        for argument in source.items(open) {
            match source.entry(&argument).filter(|_| {
                source.is(argument.start, Kind::Word) && source.code(argument.start + 1) != "=>"
            }) {
                Some((key, value)) => named.push((key, self.value_of(value))),
                None if matches!(source.code(argument.start), "*" | "...") => {
                    let list = self.value_of(argument.start + 1..argument.end);
                    let Some(cells) = list.as_ref().and_then(super::tables::cells) else {
                        break;
                    };
                    positional.extend(cells.into_iter().map(Some));
                }
                None => positional.push(self.value_of(argument)),
            }
        }
        let own = &helper.tree.source;
        let mut positional = positional.into_iter();
        let mut row = Row::new();
        for parameter in parameters(own, helper.node().parameters.clone()) {
            let names = self.names_in(own, parameter.clone());
            let default = || {
                let sign = own
                    .top_level(parameter.clone())
                    .find(|&at| own.code(at) == "=")?;
                Some(Some(Value::of(own.part(sign + 1..parameter.end))))
            };
            let by_name = || {
                named
                    .iter()
                    .find(|(key, _)| names.first() == Some(key))
                    .map(|(_, value)| value.clone())
            };
            let value = positional
                .next()
                .or_else(by_name)
                .or_else(default)
                .flatten();
            let is_whole = names.len() == 1
                && !own.mentions(
                    parameter.start..parameter.start + 1,
                    &["{", "[", "*", "**", "..."],
                );
            for name in names {
                let cell = || super::tables::cell_named(value.as_ref()?, name);
                row.push((
                    Name::Plain(name),
                    if is_whole { value.clone() } else { cell() },
                ));
            }
        }
        row
    }

    /// Reads its body as part of the current unit, and returns its value.
    pub(super) fn run(
        &mut self,
        helper: &Helper<'a>,
        arguments: Row<'a>,
        at: usize,
    ) -> Option<Value<'a>> {
        let body = helper.node().body.clone();
        let before = self.names.mark();
        self.names.show(arguments);
        let is_elsewhere = !std::ptr::eq(helper.tree, self.file);
        let line = (is_elsewhere || self.line_of_the_call.is_some()).then(|| self.line(at));
        let outer_line = std::mem::replace(&mut self.line_of_the_call, line);
        let outer_tree = std::mem::replace(&mut self.tree, helper.tree);
        let outer_chain = (
            std::mem::take(&mut self.chain),
            std::mem::take(&mut self.end_of_the_assertion),
        );
        let outer_returned = std::mem::take(&mut self.returned);
        self.calls_under_way.push(helper.name);
        self.walk_apart(body.clone(), helper.index + 1, |flow| {
            flow.condition = None;
            flow.is_in_a_closure = false;
        });
        if let Some(expression) = last_expression(helper).filter(|_| self.returned.is_empty()) {
            let value = self.value_of(expression);
            self.returned.push(value.map(Value::into_source));
        }
        self.calls_under_way.pop();
        let returned = std::mem::replace(&mut self.returned, outer_returned);
        (self.chain, self.end_of_the_assertion) = outer_chain;
        (self.tree, self.line_of_the_call) = (outer_tree, outer_line);
        self.names.drop_locals(before);
        let [value] = <[_; 1]>::try_from(returned).ok()?;
        value.map(Value::of)
    }

    pub(super) fn parameter_names(&self, tree: &'a Tree<'a>, list: Range<usize>) -> Vec<&'a str> {
        let each = parameters(&tree.source, list).into_iter();
        each.flat_map(|parameter| self.names_in(&tree.source, parameter))
            .collect()
    }

    /// One name, or those of a pattern.
    fn names_in(&self, source: &Source<'a>, parameter: Range<usize>) -> Vec<&'a str> {
        let is_a_name = |&at: &usize| {
            name_at(source, at).is_some() && !matches!(source.code(at), "mut" | "ref")
        };
        if matches!(source.code(parameter.start), "{" | "[" | "(") {
            return source
                .inside(parameter.start)
                .filter(is_a_name)
                .map(|at| source.code(at))
                .collect();
        }
        let mut names = source.top_level(parameter).filter(is_a_name);
        let name = if self.rules.has_types_first {
            names.last()
        } else {
            names.next()
        };
        name.map(|at| source.code(at)).into_iter().collect()
    }
}

/// Without the object that a method is called on.
fn parameters(source: &Source, list: Range<usize>) -> Vec<Range<usize>> {
    let is_enclosed = matches!(source.code(list.start), "(" | "|") && list.len() > 1;
    let inside = if is_enclosed {
        list.start + 1..list.end - 1
    } else {
        list
    };
    let mut each = source.split(inside, &[","]);
    each.retain(|parameter| {
        !matches!(
            source.code(parameter.end.wrapping_sub(1)),
            "self" | "cls" | "*" | "/"
        )
    });
    each
}

/// The value of a helper with no `return`: a lambda's body, or a block that is one expression on one line.
fn last_expression(helper: &Helper) -> Option<Range<usize>> {
    let (source, node) = (&helper.tree.source, helper.node());
    if source.code(node.body.start) != "{" {
        return (node.shape == Shape::Closure).then(|| node.body.clone());
    }
    let inside = source.inside(node.body.start);
    let is_one_expression = source
        .top_level(inside.clone())
        .all(|at| source.code(at) != ";");
    (is_one_expression && source.before(node.name.start, 1) == "fn").then_some(inside)
}
