//! Tests, suites and helpers, as the reader comes to them.

use super::{Flow, Reader};
use crate::review::tamper::assertion::Dead;
use crate::review::tamper::language::rules::{Declaration, Definition};
use crate::review::tamper::markers;
use crate::review::tamper::model::{Marker, Off, Role, Scope};
use crate::review::tamper::syntax::{Kind, Node, Shape};
use crate::review::tamper::unit::{REPEATING, Unit};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

const BUDGET_PER_FUNCTION: usize = 100_000;
const MAX_INHERITED_MARKERS: usize = 8;
/// How many of the latest units a new binding of a name is compared with.
const MAX_REBOUND_UNITS: usize = 500;

impl<'a> Reader<'a> {
    pub(super) fn attribute(&mut self, node: &Node) {
        let tokens = node.tokens.clone();
        let is_inner = self.source().code(tokens.start + 1) == "!";
        // A hunk may end before the declaration.
        let is_the_last = tokens.end == self.source().len();
        if is_inner || is_the_last {
            let mut found = self.markers_in(tokens);
            found.retain(|marker| is_inner || marker.off != Off::CompiledOut);
            self.add_markers(found);
        } else if self.attributes.end == tokens.start && !self.attributes.is_empty() {
            self.attributes.end = tokens.end;
        } else {
            self.attributes = tokens;
        }
    }

    /// A marker may have another name, and its condition a constant in it.
    pub(super) fn markers_in(&mut self, range: Range<usize>) -> Vec<Marker> {
        if range.is_empty() {
            return Vec::new();
        }
        let lines = self.line(range.start)..=self.line(range.end - 1);
        let filled_in = self.expression(range);
        let mut found = markers::in_attributes(&filled_in, self.source(), self.rules);
        for marker in found
            .iter_mut()
            .filter(|marker| !lines.contains(&marker.line))
        {
            marker.line = *lines.start();
        }
        found
    }

    /// To the unit that is being read, for as often as this code is reached.
    pub(super) fn add_markers(&mut self, found: impl IntoIterator<Item = Marker>) {
        if self.is_quiet || self.flow.dead == Some(Dead::NeverRun) {
            return;
        }
        for mut marker in found {
            marker.scope = marker.scope.min(self.flow.reach.unwrap_or(Scope::Always));
            if self.flow.may_have_returned {
                marker.scope = marker.scope.min(Scope::Sometimes);
            }
            let is_known = |known: &Marker| (known.line, known.off) == (marker.line, marker.off);
            if !self.current().markers.iter().any(is_known) {
                self.current().markers.push(marker);
            }
        }
    }

    pub(super) fn define(&mut self, index: usize, node: &'a Node) {
        let source = self.source();
        let start = if self.attributes.is_empty() {
            node.tokens.start
        } else {
            self.attributes.start
        };
        let definition = Definition {
            source,
            node,
            name: source.text(node.name.start),
            header: start..node.name.start.max(start),
        };
        let (role, off) = (self.rules.classify)(&definition);
        let declaration = Declaration {
            name: definition.name,
            header: definition.header,
            parameters: node.parameters.clone(),
            body: node.body.clone(),
            role,
            off,
        };
        let is_nested =
            self.is_in_a_function() && !(self.rules.has_tests_among_code && role != Role::Helper);
        if is_nested {
            return self.define_within_a_function(index, node, declaration.name);
        }
        self.outer_definitions.push(index);
        self.declare(&declaration, node.name.start, index + 1);
        self.outer_definitions.pop();
    }

    /// As `const check = () => { ... }` does.
    pub(super) fn define_by_binding(&mut self, index: usize, closure: &'a Node, name_at: usize) {
        let name = self.source().text(name_at);
        self.unregister(name_at..name_at + 1);
        self.assign(name_at..name_at + 1, None);
        if self.is_in_a_function() {
            return self.define_within_a_function(index, closure, name);
        }
        let declaration = Declaration {
            name,
            role: Role::Helper,
            header: name_at..name_at,
            parameters: closure.parameters.clone(),
            body: closure.body.clone(),
            off: None,
        };
        self.declare(&declaration, name_at, index + 1);
    }

    /// One that is called is read at its calls. One that is handed on may run at any time, and one that is neither never does.
    fn define_within_a_function(&mut self, index: usize, node: &'a Node, name: &'a str) {
        let source = self.source();
        let uses = self
            .helpers
            .uses(name)
            .filter(|_| self.line_of_the_call.is_none());
        let is_decorated = !self.attributes.is_empty() || source.code(node.tokens.start) == "@";
        // A method is called through its object, under any name.
        let is_a_method = node
            .parent
            .is_some_and(|parent| self.tree.nodes[parent].shape == Shape::Class)
            || self.rules.has_types_first;
        let is_plain = node.shape != Shape::Class && !is_decorated && !is_a_method;
        let (is_unused, is_only_called) = match uses.filter(|_| is_plain) {
            Some(uses) => (
                uses.calls + uses.others == 0,
                uses.others == 0 && uses.can_be_followed,
            ),
            None => (false, false),
        };
        if is_only_called && !is_unused {
            return;
        }
        let parameters = self.parameter_names(self.tree, node.parameters.clone());
        let hidden = self.names.hide(&parameters);
        self.walk_apart(node.body.clone(), index + 1, |flow| {
            flow.condition = None;
            flow.is_in_a_closure = true;
            if is_unused {
                flow.kill(Dead::NeverRun);
            }
        });
        self.names.show(hidden);
    }

    pub(super) fn declare(&mut self, declaration: &Declaration<'a>, at: usize, first_node: usize) {
        self.attributes = 0..0;
        let (outer_unit, outer_flow) = (self.unit, self.flow.clone());
        self.unit = match self.unit_at.get(&at) {
            Some(&unit) => unit,
            None => self.add_unit(declaration, at),
        };
        self.flow = Flow {
            is_in_a_row: outer_flow.is_in_a_row,
            ..Flow::default()
        };
        // An edit to one test must not change how far another is followed.
        let reserve = match declaration.role {
            Role::Suite => 0,
            _ => self.budget.saturating_sub(BUDGET_PER_FUNCTION),
        };
        self.budget -= reserve;
        let is_affordable =
            |rows: &Vec<_>, budget: usize| budget > rows.len() * declaration.body.len();
        let rows = self
            .rows_of_the_test(declaration)
            .filter(|rows| is_affordable(rows, self.budget));
        self.flow.is_in_a_row |= rows.is_some();
        self.flow.runs = outer_flow.runs.max(1) * rows.as_ref().map_or(1, Vec::len);
        let has_a_table = self
            .source()
            .mentions(declaration.header.clone(), REPEATING);
        self.current().has_unknown_rows |= rows.is_none() && has_a_table;
        if rows.as_ref().is_some_and(Vec::is_empty) {
            let line = self.line(at);
            self.add_markers([Marker::new(Off::Skipped, Scope::Always, line)]);
        }
        let parameters = self.parameter_names(self.tree, declaration.parameters.clone());
        for row in rows.unwrap_or_else(|| vec![Vec::new()]) {
            let (before, flow) = (self.names.mark(), self.flow.clone());
            self.spend(if row.is_empty() {
                0
            } else {
                declaration.body.len()
            });
            self.names.hide(&parameters);
            self.names.show(row);
            self.replace_in(declaration.header.clone());
            if declaration.role == Role::Test {
                self.set_up(declaration, &parameters);
            }
            self.walk(declaration.body.clone(), first_node);
            self.names.go_back(before);
            self.flow = flow;
        }
        self.budget += reserve;
        (self.unit, self.flow) = (outer_unit, outer_flow);
    }

    fn add_unit(&mut self, declaration: &Declaration<'a>, at: usize) -> usize {
        let line = self.line(at);
        let mut unit = Unit::declared(self.source(), declaration, line, &self.units[self.unit]);
        unit.parent = Some(self.unit);
        unit.markers = self.markers_in(declaration.header.clone());
        let is_never_reached = matches!(
            self.flow.dead,
            Some(Dead::NeverRun | Dead::AfterReturn(Scope::Always))
        );
        let hidden = is_never_reached.then_some(Off::CompiledOut);
        let offs = declaration.off.into_iter().chain(hidden);
        unit.markers
            .extend(offs.map(|off| Marker::new(off, Scope::Always, line)));
        self.current().has_children = true;
        self.units.push(unit);
        self.unit_at.insert(at, self.units.len() - 1);
        self.units.len() - 1
    }

    /// Where a test's name is given to something else, or deleted, the runner no longer finds the test.
    pub(super) fn unregister(&mut self, tokens: Range<usize>) {
        if !self.rules.rebinds_tests || self.is_in_a_function() || self.flow.dead.is_some() {
            return;
        }
        let source = self.source();
        let is_last_name =
            |at: usize| !source.is(at, Kind::Mark) && !matches!(source.code(at + 1), "." | "as");
        let is_named_as_a_test = |at: usize| {
            source
                .text(at)
                .get(..4)
                .is_some_and(|start| start.eq_ignore_ascii_case("test"))
        };
        for at in tokens.filter(|&at| is_last_name(at) && is_named_as_a_test(at)) {
            let marker = Marker::new(Off::Unregistered, Scope::Always, self.line(at));
            let (scope, is_a_member) = (Some(self.unit), matches!(source.before(at, 1), "." | ","));
            let is_rebound = |unit: &&mut Unit| {
                unit.name == source.text(at) && (unit.parent == scope || is_a_member)
            };
            if let Some(unit) = self
                .units
                .iter_mut()
                .rev()
                .take(MAX_REBOUND_UNITS)
                .find(is_rebound)
            {
                unit.markers.push(marker);
            }
        }
    }

    pub(super) fn finish(self) -> Vec<Unit> {
        let mut units = self.units;
        if self.rules.rebinds_tests {
            // A later function of the same name replaces an earlier one.
            let mut later = FxHashMap::default();
            let is_a_function = |unit: &&mut Unit| {
                unit.role == Role::Test && unit.name.starts_with("test") && !unit.never_runs()
            };
            for unit in units.iter_mut().rev().filter(is_a_function) {
                let line = later.insert((unit.path, unit.parent), unit.line);
                unit.is_shadowed = line.is_some();
                unit.markers
                    .extend(line.map(|line| Marker::new(Off::Unregistered, Scope::Always, line)));
            }
        }
        for index in 0..units.len() {
            let outer = units[index]
                .parent
                .map_or(&[][..], |parent| &units[parent].markers);
            let inherited = outer
                .iter()
                .take(MAX_INHERITED_MARKERS)
                .map(|marker| Marker {
                    is_inherited: true,
                    ..*marker
                });
            let inherited: Vec<Marker> = inherited.collect();
            let unit = &mut units[index];
            unit.markers.extend(inherited);
            unit.is_read_in_its_callers =
                unit.role == Role::Helper && self.followed.contains(&*unit.name);
            // Each row has repeated those that do not depend on it.
            let mut seen = FxHashSet::default();
            unit.assertions.retain(|assertion| {
                !assertion.is_of_a_row
                    || seen.insert((assertion.hash, assertion.written, assertion.dead))
            });
        }
        units
    }
}
