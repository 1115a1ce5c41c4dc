//! One version of a file, read as its runner would run it: each test with the helpers, fixtures and rows that it uses.

mod calls;
mod declaring;
mod fixtures;
mod flow;
mod following;
mod helpers;
mod imports;
mod scope;
mod spans;
mod stand_ins;
mod tables;
mod values;

pub use helpers::Helpers;
pub use imports::{Imports, OldImport};
pub use stand_ins::StandIn;

use super::assertion::Dead;
use super::language::rules::{Language, Rules};
use super::model::{Marker, Role, Scope};
use super::syntax::{Kind, Node, Shape, Source, Tree};
use super::unit::Unit;
use rustc_hash::{FxHashMap, FxHashSet};
use scope::Names;
use std::ops::Range;

/// Deeper code is read as plain words, which bounds the stack.
const MAX_DEPTH: usize = 60;
/// Helpers and rows are followed for this many tokens, and so many more for each that the file has.
const BASE_BUDGET: usize = 2_000_000;
const BUDGET_PER_TOKEN: usize = 8;

/// What is known of a file before it is read.
pub struct Setting<'a> {
    pub rules: &'static Rules,
    /// Whether the top level is test code.
    pub is_test_code: bool,
    /// The runner loads it, so that its top level runs.
    pub is_loaded: bool,
    pub markers: Vec<Marker>,
    /// The runner looks for tests in it.
    pub is_collected: bool,
    /// Those of other files.
    pub shared_helpers: &'a Helpers<'a>,
    /// What the old version took from the product. A definition of such a name stands in for it.
    pub old_imports: &'a [OldImport],
    /// Those that are in place before it is loaded.
    pub stand_ins: &'a [StandIn<'a>],
}

impl<'a> Setting<'a> {
    /// For a file that is read by itself, and not as one side of a change.
    pub fn of_test_code(language: &Language, shared_helpers: &'a Helpers<'a>) -> Self {
        Self {
            rules: language.rules,
            is_test_code: true,
            is_loaded: true,
            is_collected: true,
            markers: Vec::new(),
            shared_helpers,
            old_imports: &[],
            stand_ins: &[],
        }
    }
}

/// What holds for the code that is being read.
#[derive(Clone, Default)]
struct Flow {
    dead: Option<Dead>,
    /// That of the innermost `if`, and whether it is false here.
    condition: Option<(Range<usize>, bool)>,
    /// How often the branches around the code are taken. `None` outside all of them.
    reach: Option<Scope>,
    /// How often an `if` with no `else` keeps the code from running.
    guard: Option<Scope>,
    /// A branch or a loop before it has a `return`.
    may_have_returned: bool,
    is_in_a_handler: bool,
    is_in_a_closure: bool,
    is_in_a_row: bool,
    /// How many times the tables and loops around the code run it. 0 outside all of them.
    runs: usize,
    /// It may run many times, or not at all.
    is_uncertain: bool,
}

struct Reader<'a> {
    setting: &'a Setting<'a>,
    rules: &'static Rules,
    file: &'a Tree<'a>,
    /// The file's own, unless a helper from another is being read.
    tree: &'a Tree<'a>,
    /// The line of the call that led into another file.
    line_of_the_call: Option<u32>,
    helpers: Helpers<'a>,
    imports: Imports<'a>,
    names: Names<'a>,
    /// Those that the runner puts in place without a test asking for them.
    stand_ins_for_every_test: Vec<StandIn<'a>>,
    units: Vec<Unit>,
    /// By the first token of its declaration, which a loop reaches once for each row.
    unit_at: FxHashMap<usize, usize>,
    unit: usize,
    /// The nodes of the definitions that the code is in.
    outer_definitions: Vec<usize>,
    calls_under_way: Vec<&'a str>,
    followed: FxHashSet<&'a str>,
    flow: Flow,
    /// What the helper under way has returned. More than one value is as good as none.
    returned: Vec<Option<Source<'a>>>,
    /// Only a helper's value is wanted.
    is_quiet: bool,
    /// Those that wait for their declaration.
    attributes: Range<usize>,
    /// The later names along the assertion under way, which start no other.
    chain: Vec<usize>,
    /// What an assertion mentions, it does not change.
    end_of_the_assertion: usize,
    depth: usize,
    budget: usize,
}

/// The first unit is the loose one.
pub fn read<'a>(tree: &'a Tree<'a>, setting: &'a Setting<'a>) -> Vec<Unit> {
    read_through(tree, setting).finish()
}

pub fn stand_ins_for_every_test<'a>(
    tree: &'a Tree<'a>,
    setting: &'a Setting<'a>,
) -> Vec<StandIn<'a>> {
    read_through(tree, setting).stand_ins_for_every_test
}

fn read_through<'a>(tree: &'a Tree<'a>, setting: &'a Setting<'a>) -> Reader<'a> {
    let mut reader = Reader {
        stand_ins_for_every_test: Vec::new(),
        setting,
        rules: setting.rules,
        file: tree,
        tree,
        line_of_the_call: None,
        helpers: Helpers::of(tree, setting.rules),
        imports: Imports::of(tree),
        names: Names::default(),
        units: vec![Unit::loose(
            &tree.source,
            setting.is_test_code,
            setting.markers.clone(),
        )],
        unit_at: FxHashMap::default(),
        unit: 0,
        outer_definitions: Vec::new(),
        calls_under_way: Vec::new(),
        followed: FxHashSet::default(),
        flow: Flow::default(),
        returned: Vec::new(),
        is_quiet: false,
        attributes: 0..0,
        chain: Vec::new(),
        end_of_the_assertion: 0,
        depth: 0,
        budget: BASE_BUDGET + BUDGET_PER_TOKEN * tree.source.len(),
    };
    reader.bind_the_top_level();
    reader.replace_before_the_file_runs();
    reader.walk(tree.source.all(), 0);
    reader
}

impl<'a> Reader<'a> {
    fn source(&self) -> &'a Source<'a> {
        &self.tree.source
    }

    fn line(&self, at: usize) -> u32 {
        self.line_of_the_call.unwrap_or(self.source().line(at))
    }

    fn current(&mut self) -> &mut Unit {
        &mut self.units[self.unit]
    }

    fn is_in_a_function(&self) -> bool {
        matches!(self.units[self.unit].role, Role::Test | Role::Helper)
    }

    /// Whether that many more tokens may be read again.
    fn spend(&mut self, tokens: usize) -> bool {
        self.budget = self.budget.saturating_sub(tokens);
        self.budget > 0
    }

    /// Reads the tokens, and the nodes among them from `first_node` on.
    fn walk(&mut self, range: Range<usize>, first_node: usize) {
        let tree = self.tree;
        let mut next = tree.first_node_at(range.start, first_node);
        let mut at = range.start;
        self.depth += 1;
        while at < range.end {
            if tree
                .nodes
                .get(next)
                .is_some_and(|node| node.tokens.start < at)
            {
                next = tree.first_node_at(at, next);
            }
            match tree.nodes.get(next).filter(|node| node.tokens.start == at) {
                Some(node) if node.tokens.end > range.end || self.depth > MAX_DEPTH => next += 1,
                Some(node) => {
                    self.node(next, node);
                    next += 1;
                    at = node.tokens.end;
                }
                None if tree.source.is(at, Kind::Word) => at = self.word(at).max(at + 1),
                None => {
                    if matches!(tree.source.code(at), ";" | "{" | "}") {
                        self.attributes = 0..0;
                    }
                    at += 1;
                }
            }
        }
        self.depth -= 1;
    }

    /// With the flow changed for these tokens alone.
    fn walk_apart(
        &mut self,
        range: Range<usize>,
        first_node: usize,
        change: impl FnOnce(&mut Flow),
    ) {
        let outer = self.flow.clone();
        change(&mut self.flow);
        self.walk(range, first_node);
        self.flow = outer;
    }

    fn node(&mut self, index: usize, node: &'a Node) {
        let inner = index + 1;
        match node.shape {
            Shape::Attribute => return self.attribute(node),
            Shape::Function | Shape::Class => self.define(index, node),
            Shape::Closure => self.closure(inner, node),
            Shape::If | Shape::Unless => self.branch(inner, node),
            Shape::For => self.repeat(inner, node),
            Shape::While => self.repeat_while(inner, node),
            Shape::Try => self.attempt(index, node),
            Shape::With => self.with(inner, node),
            Shape::Leave | Shape::Yield => self.leave(inner, node),
            Shape::Bind => self.bind(inner, node),
            Shape::Update => self.update(inner, node),
            Shape::Delete | Shape::Import => self.unregister(node.tokens.clone()),
            Shape::Assert => self.assert_statement(inner, node),
            _ => self.walk_apart(node.tokens.clone(), inner, |flow| flow.is_uncertain = true),
        }
        if matches!(node.shape, Shape::If | Shape::Unless | Shape::For) && self.can_return_in(node)
        {
            self.flow.may_have_returned = true;
        }
        self.attributes = 0..0;
    }
}
