//! The functions that a test may call or be set up by, found by name.

use crate::review::tamper::language::rules::{Definition, Rules};
use crate::review::tamper::model::Role;
use crate::review::tamper::syntax::{Kind, Node, Shape, Tree};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A longer helper is judged by itself.
const MAX_HELPER_TOKENS: usize = 1500;

#[derive(Clone)]
pub(super) struct Helper<'a> {
    pub(super) tree: &'a Tree<'a>,
    pub(super) index: usize,
    pub(super) name: &'a str,
    pub(super) header: Range<usize>,
    /// It has an assertion, or what looks like one.
    pub(super) may_assert: bool,
}

impl<'a> Helper<'a> {
    pub(super) fn node(&self) -> &'a Node {
        &self.tree.nodes[self.index]
    }

    pub(super) fn is_marked(&self, words: &[&str]) -> bool {
        self.tree.source.mentions(self.header.clone(), words)
    }

    pub(super) fn is_a_method(&self) -> bool {
        let source = &self.tree.source;
        let is_in_a_class = self.node().parent.is_some_and(|parent| {
            source.mentions(
                self.tree.nodes[parent].tokens.start..self.tree.nodes[parent].name.start,
                &["class"],
            )
        });
        // Go's receiver stands before the name.
        is_in_a_class || source.before(self.node().name.start, 1) == ")"
    }
}

/// How a file uses a helper's name, its definitions apart.
#[derive(Clone, Copy, Default)]
pub struct Uses {
    pub calls: u32,
    pub others: u32,
    pub can_be_followed: bool,
}

#[derive(Default)]
pub struct Helpers<'a> {
    pub(super) by_name: FxHashMap<&'a str, Vec<Helper<'a>>>,
    pub(super) set_ups: Vec<Helper<'a>>,
    uses: FxHashMap<&'a str, Uses>,
}

impl<'a> Helpers<'a> {
    pub fn of(tree: &'a Tree<'a>, rules: &Rules) -> Self {
        let mut helpers = Self::default();
        let names = helpers.add(tree, rules);
        let source = &tree.source;
        for at in source
            .all()
            .filter(|at| !names.is_empty() && names.binary_search(at).is_err())
        {
            if let Some(uses) = helpers.uses.get_mut(source.code(at)) {
                match source.code(at + 1) {
                    "(" => uses.calls += 1,
                    _ => uses.others += 1,
                }
            }
        }
        helpers
    }

    /// Returns where their names stand, in order.
    pub fn add(&mut self, tree: &'a Tree<'a>, rules: &Rules) -> Vec<usize> {
        let source = &tree.source;
        let mut names = Vec::new();
        let mut attributes = 0..0;
        for (index, node) in tree.nodes.iter().enumerate() {
            let start = if attributes.end == node.tokens.start {
                attributes.start
            } else {
                node.tokens.start
            };
            let binding = node
                .parent
                .map(|parent| &tree.nodes[parent])
                .filter(|parent| parent.shape == Shape::Bind && parent.value == node.tokens);
            let name_at = match (node.shape, binding) {
                (Shape::Attribute, _) => {
                    attributes = start..node.tokens.end;
                    continue;
                }
                (Shape::Function, _) => node.name.start,
                (Shape::Closure, Some(binding)) if binding.bound().len() == 1 => {
                    binding.bound().start
                }
                _ => continue,
            };
            let (name, header) = (source.text(name_at), start..name_at.max(start));
            let definition = Definition {
                source,
                node,
                name,
                header: header.clone(),
            };
            let is_a_test = node
                .parent
                .is_none_or(|parent| tree.nodes[parent].shape != Shape::Function)
                && (rules.classify)(&definition).0 == Role::Test;
            if is_a_test {
                continue;
            }
            names.push(name_at);
            let is_followed = node.body.len() <= MAX_HELPER_TOKENS
                && !node.body.clone().any(|at| {
                    source.is(at, Kind::Word) && (rules.registration)(tree, at).is_some()
                });
            self.uses.entry(name).or_default().can_be_followed = is_followed;
            if !is_followed {
                continue;
            }
            let may_assert = node.body.clone().any(|at| {
                super::spans::starts_assertion(source, at, rules) || source.code(at) == "assert"
            });
            let helper = Helper {
                tree,
                index,
                name,
                header,
                may_assert,
            };
            if rules.set_ups.contains(&name) || helper.is_marked(rules.set_ups) {
                self.set_ups.push(helper.clone());
            }
            self.by_name.entry(name).or_default().push(helper);
        }
        names.sort_unstable();
        names
    }

    pub fn uses(&self, name: &str) -> Option<Uses> {
        self.uses.get(name).copied()
    }

    pub fn defines(&self, name: &str) -> bool {
        self.uses.contains_key(name)
    }
}
