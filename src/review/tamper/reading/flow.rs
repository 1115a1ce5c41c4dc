//! Branches, loops and handlers: which code runs, and whose failures count.

use super::scope::Value;
use super::tables::MAX_ROWS;
use super::{Flow, Reader};
use crate::review::tamper::assertion::Dead;
use crate::review::tamper::condition;
use crate::review::tamper::model::Scope;
use crate::review::tamper::syntax::{Kind, Node, Shape};
use std::ops::Range;

/// How much of a handler is read.
const MAX_SKIMMED_TOKENS: usize = 200;
/// Methods that call a closure with each item.
const ITERATING: &[&str] = &["forEach", "each", "for_each", "map"];
const PASSING_ON: &[&str] = &["throw", "raise", "reject", "error", "err", "e"];
const ONLY_TELLING: &[&str] = &[
    "console", "print", "println", "logging", "log", "void", "puts",
];

impl Flow {
    pub(super) fn kill(&mut self, why: Dead) {
        let is_graver = match (self.dead, why) {
            (None, _) => true,
            (Some(Dead::AfterReturn(before)), Dead::AfterReturn(now)) => now > before,
            (Some(Dead::AfterReturn(before)), _) => before < Scope::Always,
            _ => false,
        };
        if is_graver {
            self.dead = Some(why);
        }
    }
}

impl<'a> Reader<'a> {
    pub(super) fn branch(&mut self, inner: usize, node: &'a Node) {
        // Go may put a statement before the condition, and Ruby the body.
        let is_a_modifier = node.body.start < node.condition.start && !node.body.is_empty();
        let head = if is_a_modifier {
            node.condition.start
        } else {
            node.tokens.start + 1
        };
        self.walk(head..node.condition.end, inner);
        let condition = self.expression(node.condition.clone());
        let runs_if = node.shape == Shape::If;
        let is_an_only_branch = node.otherwise.is_empty()
            && !matches!(self.source().code(node.tokens.start), "elif" | "elsif")
            && self.source().before(node.tokens.start, 1) != "else";
        for (tokens, taken_if) in [(&node.body, runs_if), (&node.otherwise, !runs_if)] {
            if tokens.is_empty() {
                continue;
            }
            let reach = condition::scope(&condition, condition.all(), taken_if);
            let guard = condition::scope(&condition, condition.all(), !taken_if)
                .filter(|_| is_an_only_branch);
            self.walk_apart(tokens.clone(), inner, |flow| {
                flow.condition = Some((node.condition.clone(), !taken_if));
                flow.is_in_a_handler = false;
                flow.is_uncertain |= reach != Some(Scope::Always);
                flow.guard = flow.guard.max(guard);
                flow.reach = reach.into_iter().chain(flow.reach).min();
                if reach.is_none() {
                    flow.kill(Dead::NeverRun);
                }
            });
            if let Some(scope) = reach.filter(|_| self.only_leaves(tokens.clone(), inner)) {
                self.flow.kill(Dead::AfterReturn(scope));
            }
        }
    }

    /// A branch that fails the test, or skips it, before it returns is no way around the rest.
    fn only_leaves(&self, branch: Range<usize>, inner: usize) -> bool {
        let source = self.source();
        let first = branch.start + usize::from(source.code(branch.start) == "{");
        let Some(leave) = self.tree.nodes.get(self.tree.first_node_at(first, inner)) else {
            return false;
        };
        let value = leave.tokens.start + 1..leave.tokens.end;
        let returns_nothing = source
            .top_level(value.clone())
            .filter(|&at| source.code(at) != ";")
            .count()
            <= 1
            || source.mentions(value, &["Ok", "end", "done"]);
        leave.shape == Shape::Leave && leave.tokens.start == first && returns_nothing
    }

    pub(super) fn can_return_in(&mut self, node: &Node) -> bool {
        let skimmed =
            node.tokens.start..node.tokens.end.min(node.tokens.start + MAX_SKIMMED_TOKENS);
        if !self.source().mentions(skimmed, &["return"]) {
            return false;
        }
        let condition = self.expression(node.condition.clone());
        condition.len() == 0 || condition::constant(&condition, condition.all()).is_none()
    }

    pub(super) fn leave(&mut self, inner: usize, node: &'a Node) {
        let source = self.source();
        let end = node.tokens.end - usize::from(source.before(node.tokens.end, 1) == ";");
        let value = node.tokens.start + 1..end;
        if !self.calls_under_way.is_empty() && !self.flow.is_in_a_closure && !value.is_empty() {
            let returned = self.value_of(value.clone());
            self.returned
                .push(returned.map(|value| value.into_source()));
        }
        self.walk(value, inner);
        // In Ruby, `x or return` is a branch.
        if node.shape == Shape::Leave
            && !matches!(
                source.before(node.tokens.start, 1),
                "or" | "and" | "||" | "&&"
            )
        {
            self.flow.kill(Dead::AfterReturn(Scope::Always));
        }
    }

    pub(super) fn repeat(&mut self, inner: usize, node: &'a Node) {
        let source = self.source();
        let mut target = node.bound();
        // Go's first name is the index.
        if source.before(node.value.start, 1) == "range" {
            target = source
                .split(target, &[","])
                .get(1)
                .cloned()
                .unwrap_or_default();
        }
        let rows = match source.before(node.value.start, 1) {
            // JavaScript's `in` gives the keys.
            "in" if source.code(node.tokens.start + 1) == "("
                && source.past(node.tokens.start + 1) == node.body.start =>
            {
                None
            }
            _ => self.rows_of(node.value.clone()),
        };
        self.walk_apart(node.tokens.start + 1..node.body.start, inner, |flow| {
            flow.is_uncertain = true
        });
        self.for_each_row(rows, target, node.body.clone(), inner);
        self.walk_apart(node.otherwise.clone(), inner, |_| {});
    }

    fn for_each_row(
        &mut self,
        rows: Option<Vec<Value<'a>>>,
        target: Range<usize>,
        body: Range<usize>,
        inner: usize,
    ) {
        let runs = self.flow.runs.max(1) * rows.as_ref().map_or(1, Vec::len);
        let is_affordable =
            |rows: &Vec<Value>| runs <= MAX_ROWS && self.budget > rows.len() * body.len();
        let Some(rows) = rows.filter(is_affordable) else {
            self.assign(target, None);
            self.current().has_unknown_rows = true;
            return self.walk_apart(body, inner, |flow| flow.is_uncertain = true);
        };
        if rows.is_empty() {
            self.walk_apart(body.clone(), inner, |flow| flow.kill(Dead::NeverRun));
        }
        for row in rows {
            self.spend(body.len());
            self.assign(target.clone(), Some(row));
            self.walk_apart(body.clone(), inner, |flow| {
                flow.is_in_a_row = true;
                flow.runs = runs;
            });
        }
    }

    pub(super) fn repeat_while(&mut self, inner: usize, node: &'a Node) {
        let condition = self.expression(node.condition.clone());
        let never_runs = self.source().code(node.tokens.start) == "while"
            && condition::constant(&condition, condition.all()) == Some(false);
        self.walk_apart(node.tokens.clone(), inner, |flow| {
            flow.is_uncertain = true;
            if never_runs {
                flow.kill(Dead::NeverRun);
            }
        });
    }

    pub(super) fn closure(&mut self, inner: usize, node: &'a Node) {
        let source = self.source();
        let method = node
            .tokens
            .start
            .saturating_sub(1 + usize::from(source.before(node.tokens.start, 1) == "("));
        let outer = self.flow.clone();
        let parameters = self.parameter_names(self.tree, node.parameters.clone());
        let hidden = self.names.hide(&parameters);
        self.flow.condition = None;
        self.flow.is_in_a_closure = true;
        if ITERATING.contains(&source.code(method)) && source.before(method, 1) == "." {
            let rows = self.rows_of(source.start_of_receiver(method)..method - 1);
            self.for_each_row(rows, first_parameter(self, node), node.body.clone(), inner);
        } else {
            let body = if node.body.is_empty() {
                &node.tokens
            } else {
                &node.body
            };
            self.walk(body.clone(), inner);
        }
        self.names.show(hidden);
        self.flow = outer;
    }

    pub(super) fn with(&mut self, inner: usize, node: &'a Node) {
        let source = self.source();
        let head = node.tokens.start + 1..node.body.start;
        let swallows = head.clone().any(|at| {
            self.rules.swallowing_calls.contains(&source.code(at))
                && source.mentions(source.inside(at + 1), self.rules.catches_assertions)
        });
        let stand_ins = self.names.stand_ins.len();
        self.walk(head.clone(), inner);
        for name in head.filter(|&at| source.before(at, 1) == "as") {
            self.assign(name..name + 1, None);
        }
        match swallows {
            true => self.walk_apart(node.body.clone(), inner, |flow| flow.kill(Dead::Swallowed)),
            false => self.walk(node.body.clone(), inner),
        }
        // A fixture's test runs inside its `with`.
        if !source.mentions(node.body.clone(), &["yield"]) {
            self.names.stand_ins.truncate(stand_ins);
        }
    }

    pub(super) fn attempt(&mut self, index: usize, node: &'a Node) {
        let inner = index + 1;
        let is_its_handler = |(_, handler): &(usize, &Node)| {
            handler.shape == Shape::Handler && handler.parent == Some(index)
        };
        let handlers: Vec<_> = self
            .tree
            .nodes_in(node.tokens.clone())
            .filter(is_its_handler)
            .collect();
        let (Some((_, first)), Some((_, last))) = (handlers.first(), handlers.last()) else {
            return self.walk(node.tokens.clone(), inner);
        };
        let swallows = handlers.iter().any(|(_, handler)| self.swallows(handler));
        self.walk_apart(node.tokens.start..first.tokens.start, inner, |flow| {
            if swallows {
                flow.kill(Dead::Swallowed);
            }
        });
        for (index, handler) in &handlers {
            self.current().handlers += 1;
            self.walk_apart(handler.tokens.clone(), index + 1, |flow| {
                flow.condition = None;
                flow.is_in_a_handler = true;
                flow.is_uncertain = true;
                // It skips when something is missing.
                flow.reach = Some(Scope::Elsewhere);
            });
        }
        self.walk_apart(last.tokens.end..node.tokens.end, inner, |_| {});
    }

    fn swallows(&mut self, handler: &Node) -> bool {
        let source = self.source();
        let first = handler.tokens.start + 1;
        let mut head = source.top_level(first..handler.tokens.end);
        let body = head
            .find(|&at| matches!(source.code(at), "{" | ":") || source.starts_line(at))
            .unwrap_or(handler.tokens.end);
        let catching = self.rules.catches_assertions;
        // Ruby's bare `rescue` lets a failed assertion through.
        let catches_all = body == first && source.code(handler.tokens.start) != "rescue";
        let catches = catches_all || catching.is_empty() || source.mentions(first..body, catching);
        let mut fails = |at: usize| {
            let passes_it_on = PASSING_ON.contains(&source.code(at))
                && !source.mentions(body..at, ONLY_TELLING)
                && source.code(at + 1) != ".";
            passes_it_on || (source.is(at, Kind::Word) && self.can_fail_at(at))
        };
        catches
            && !(body..handler.tokens.end)
                .take(MAX_SKIMMED_TOKENS)
                .any(&mut fails)
    }
}

/// Ruby spreads an item over all the parameters of a block.
fn first_parameter(reader: &Reader, closure: &Node) -> Range<usize> {
    let (source, all) = (reader.source(), &closure.parameters);
    match source.code(all.start) {
        "|" => all.start + 1..all.end - 1,
        "(" => source.items(all.start).first().cloned().unwrap_or_default(),
        _ => all.clone(),
    }
}
