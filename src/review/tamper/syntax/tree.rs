//! A syntax tree, cut down to its leaves and to the nodes that bear on whether a test can fail.

use super::source::{Kind, Source, Token};
use std::ops::Range;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// Recovering from errors can take far longer than parsing.
const MAX_PARSING_TIME: Duration = Duration::from_secs(10);
const MAX_NESTED_MACROS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Function,
    /// Or a module.
    Class,
    Closure,
    If,
    Unless,
    /// One branch of a `switch` or a `match`.
    Case,
    For,
    While,
    Try,
    Handler,
    With,
    /// `return`, and whatever else leaves the rest of its block out.
    Leave,
    Yield,
    Bind,
    /// As `+=`.
    Update,
    Delete,
    Assert,
    Attribute,
    Import,
    // The rest become no node.
    Comment,
    Text,
    Number,
    /// Types, which say nothing of what a test proves.
    Omitted,
    /// Its parts are those of the node around it.
    Clause,
    /// Those of a call, which get parentheses if they have none.
    Arguments,
    /// The text that a macro is given, which may hold whole tests.
    MacroInput,
}

#[derive(Clone, Copy)]
enum Part {
    Name,
    Parameters,
    Body,
    Condition,
    Otherwise,
    Target,
    Value,
}

/// The grammars agree on these names.
const PARTS: &[(Part, &[&str])] = &[
    (Part::Name, &["name"]),
    (Part::Parameters, &["parameters", "parameter"]),
    (Part::Body, &["body", "consequence"]),
    (Part::Condition, &["condition"]),
    (Part::Otherwise, &["alternative"]),
    (Part::Target, &["left", "pattern"]),
    (Part::Value, &["right", "value"]),
];

/// Each range is of tokens, and is empty for a part that the node lacks.
#[derive(Clone)]
pub struct Node {
    pub shape: Shape,
    pub tokens: Range<usize>,
    pub parent: Option<usize>,
    pub name: Range<usize>,
    pub parameters: Range<usize>,
    pub body: Range<usize>,
    pub condition: Range<usize>,
    pub otherwise: Range<usize>,
    pub target: Range<usize>,
    pub value: Range<usize>,
}

impl Node {
    fn new(shape: Shape, start: usize, parent: Option<usize>) -> Self {
        Self {
            shape,
            parent,
            tokens: start..start,
            name: 0..0,
            parameters: 0..0,
            body: 0..0,
            condition: 0..0,
            otherwise: 0..0,
            target: 0..0,
            value: 0..0,
        }
    }

    /// What a binding or a loop gives a value to.
    pub fn bound(&self) -> Range<usize> {
        match self.target.is_empty() {
            true => self.name.clone(),
            false => self.target.clone(),
        }
    }

    fn extend(&mut self, part: Part, tokens: Range<usize>) {
        let range = match part {
            Part::Name => &mut self.name,
            Part::Parameters => &mut self.parameters,
            Part::Body => &mut self.body,
            Part::Condition => &mut self.condition,
            Part::Otherwise => &mut self.otherwise,
            Part::Target => &mut self.target,
            Part::Value => &mut self.value,
        };
        if range.start == range.end {
            range.start = tokens.start;
        }
        range.end = tokens.end;
    }
}

pub struct Comment<'a> {
    pub line: u32,
    pub text: &'a str,
}

/// Nothing of it is touched before its first use.
pub struct Grammar {
    load: fn() -> tree_sitter::Language,
    /// The kinds of each shape, with spaces between them.
    kinds: &'static [(Shape, &'static str)],
    tables: OnceLock<Tables>,
}

/// By the grammar's own numbers.
struct Tables {
    shapes: Vec<Option<Shape>>,
    parts: Vec<Option<Part>>,
}

impl Grammar {
    pub const fn new(
        load: fn() -> tree_sitter::Language,
        kinds: &'static [(Shape, &'static str)],
    ) -> Self {
        Self {
            load,
            kinds,
            tables: OnceLock::new(),
        }
    }

    fn tables(&self) -> &Tables {
        self.tables.get_or_init(|| {
            let language = (self.load)();
            let mut shapes = vec![None; language.node_kind_count()];
            for (shape, kinds) in self.kinds {
                for kind in kinds.split(' ') {
                    shapes[usize::from(language.id_for_node_kind(kind, true))] = Some(*shape);
                }
            }
            let mut parts = vec![None; language.field_count() + 1];
            for (part, names) in PARTS {
                for id in names
                    .iter()
                    .filter_map(|name| language.field_id_for_name(name))
                {
                    parts[usize::from(id.get())] = Some(*part);
                }
            }
            Tables { shapes, parts }
        })
    }

    #[cfg(test)]
    pub fn unknown_kinds(&self) -> Vec<&'static str> {
        let language = (self.load)();
        let kinds = self.kinds.iter().flat_map(|(_, kinds)| kinds.split(' '));
        kinds
            .filter(|kind| language.id_for_node_kind(kind, true) == 0)
            .collect()
    }

    fn parse(&self, text: &str) -> Option<tree_sitter::Tree> {
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&(self.load)()).ok()?;
        let started = Instant::now();
        let mut keep_time = |_: &tree_sitter::ParseState| match started.elapsed() < MAX_PARSING_TIME
        {
            true => std::ops::ControlFlow::Continue(()),
            false => std::ops::ControlFlow::Break(()),
        };
        let options = tree_sitter::ParseOptions::new().progress_callback(&mut keep_time);
        let mut rest = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
        parser.parse_with_options(&mut rest, None, Some(options))
    }
}

#[derive(Default)]
pub struct Tree<'a> {
    pub source: Source<'a>,
    /// Each before those inside it, and before those after it.
    pub nodes: Vec<Node>,
    pub comments: Vec<Comment<'a>>,
    /// The line of the first syntax error. The rest was read as well as it could be.
    pub error: Option<u32>,
}

impl<'a> Tree<'a> {
    pub fn parse(text: &'a str, grammar: &Grammar, first_line: u32) -> Self {
        let mut builder = Builder {
            grammar,
            tree: Self::default(),
            open_node: None,
        };
        builder.tree.error = builder.add(text, first_line, 0);
        let mut tree = builder.tree;
        tree.source = Source::of(tree.source.tokens);
        tree
    }

    /// The first node from `from` on that starts at that token or later.
    pub fn first_node_at(&self, token: usize, from: usize) -> usize {
        let later = self.nodes.get(from..).unwrap_or_default();
        from + later.partition_point(|node| node.tokens.start < token)
    }

    /// With their indices.
    pub fn nodes_in(&self, range: Range<usize>) -> impl Iterator<Item = (usize, &Node)> {
        let first = self.first_node_at(range.start, 0);
        let nodes = (first..).zip(&self.nodes[first..]);
        nodes.take_while(move |(_, node)| node.tokens.start < range.end)
    }
}

struct Builder<'a, 'g> {
    grammar: &'g Grammar,
    tree: Tree<'a>,
    open_node: Option<usize>,
}

/// One of tree-sitter's nodes, whose children are being read.
struct Opened {
    first_token: usize,
    part: Option<Part>,
    /// The node that its children's parts belong to.
    owner: Option<usize>,
    is_a_node: bool,
    needs_a_parenthesis: bool,
}

impl<'a> Builder<'a, '_> {
    /// Returns the line of the first error.
    fn add(&mut self, text: &'a str, first_line: u32, depth: usize) -> Option<u32> {
        let Some(parsed) = self.grammar.parse(text) else {
            return Some(first_line);
        };
        let tables = self.grammar.tables();
        let has_errors = parsed.root_node().has_error();
        let mut error = None;
        let mut cursor = parsed.walk();
        let mut path: Vec<Opened> = Vec::new();
        loop {
            let node = cursor.node();
            let line = first_line.saturating_add(node.start_position().row as u32);
            if has_errors && (node.is_error() || node.is_missing()) {
                error.get_or_insert(line);
            }
            let shape = tables
                .shapes
                .get(usize::from(node.kind_id()))
                .copied()
                .flatten();
            let owner = path.last().and_then(|parent| parent.owner);
            let field = owner.and_then(|_| cursor.field_id());
            let mut opened = Opened {
                first_token: self.tree.source.len(),
                part: field.and_then(|id| tables.parts[usize::from(id.get())]),
                owner: owner.filter(|_| shape == Some(Shape::Clause)),
                is_a_node: false,
                needs_a_parenthesis: false,
            };
            let code = || text.get(node.byte_range()).unwrap_or_default();
            let mut goes_inside = false;
            match shape {
                Some(Shape::Omitted) => {}
                Some(Shape::Comment) => self.tree.comments.push(Comment { line, text: code() }),
                Some(Shape::Text) => self.add_text(node, code(), line),
                Some(Shape::Number) => self.push(code(), Kind::Number, line),
                Some(Shape::MacroInput) if depth < MAX_NESTED_MACROS && holds_functions(code()) => {
                    self.push("{", Kind::Mark, line);
                    self.add(&code()[1..code().len() - 1], line, depth + 1);
                    self.push(
                        "}",
                        Kind::Mark,
                        first_line.saturating_add(node.end_position().row as u32),
                    );
                }
                _ if node.child_count() == 0 => self.add_leaf(code(), line),
                Some(Shape::Arguments) if !code().starts_with('(') => {
                    self.push("(", Kind::Mark, line);
                    opened.needs_a_parenthesis = true;
                    goes_inside = true;
                }
                None | Some(Shape::Clause | Shape::Arguments | Shape::MacroInput) => {
                    goes_inside = true
                }
                Some(shape) => {
                    self.tree
                        .nodes
                        .push(Node::new(shape, opened.first_token, self.open_node));
                    self.open_node = Some(self.tree.nodes.len() - 1);
                    opened.owner = self.open_node;
                    opened.is_a_node = true;
                    goes_inside = true;
                }
            }
            path.push(opened);
            if goes_inside && cursor.goto_first_child() {
                continue;
            }
            loop {
                self.close(&mut path);
                if cursor.goto_next_sibling() {
                    break;
                }
                if !cursor.goto_parent() {
                    return error;
                }
            }
        }
    }

    fn close(&mut self, path: &mut Vec<Opened>) {
        let Some(closed) = path.pop() else { return };
        if closed.needs_a_parenthesis {
            let line = self.tree.source.line(usize::MAX);
            self.push(")", Kind::Mark, line);
        }
        let tokens = closed.first_token..self.tree.source.len();
        if let Some(index) = closed.owner.filter(|_| closed.is_a_node) {
            self.tree.nodes[index].tokens = tokens.clone();
            self.open_node = self.tree.nodes[index].parent;
        }
        if let Some((part, owner)) = closed.part.zip(path.last().and_then(|parent| parent.owner)) {
            self.tree.nodes[owner].extend(part, tokens);
        }
    }

    fn add_leaf(&mut self, code: &'a str, line: u32) {
        let is_a_word = |first: char| {
            first.is_alphabetic() || "_$".contains(first) || (first == '@' && code.len() > 1)
        };
        match code.trim().chars().next() {
            Some(first) if is_a_word(first) => self.push(code, Kind::Word, line),
            // As Ruby's `?.` or `&.`, which lead to a member all the same.
            Some(_) if matches!(code, "?." | "&.") => self.push(".", Kind::Mark, line),
            Some(_) => self.push(code, Kind::Mark, line),
            None => {}
        }
    }

    /// A string with code in it is no literal.
    fn add_text(&mut self, node: tree_sitter::Node, code: &'a str, line: u32) {
        let is_code = |child: tree_sitter::Node| {
            matches!(child.kind(), "interpolation" | "template_substitution")
        };
        let has_code = code.contains('{') && node.children(&mut node.walk()).any(is_code);
        match has_code {
            true => self.push(code, Kind::Word, line),
            false => self.push(without_quotes(code), Kind::Text, line),
        }
    }

    fn push(&mut self, text: &'a str, kind: Kind, line: u32) {
        let tokens = &mut self.tree.source.tokens;
        let mut token = Token::new(text, kind, line);
        token.starts_line = tokens.last().is_none_or(|last| last.line < line);
        tokens.push(token);
    }
}

fn holds_functions(macro_input: &str) -> bool {
    macro_input.starts_with('{') && macro_input.ends_with('}') && macro_input.contains("fn ")
}

fn without_quotes(literal: &str) -> &str {
    const MAX_PREFIX_BYTES: usize = 6;
    let quote = literal
        .find(['"', '\'', '`'])
        .filter(|&at| at < MAX_PREFIX_BYTES && !literal.starts_with('/'));
    let Some(start) = quote else {
        return literal.trim_start_matches(':').trim_matches('/');
    };
    let quoted = literal[start..].trim_end_matches('#');
    let is_tripled =
        quoted.len() >= 6 && (quoted.starts_with("\"\"\"") || quoted.starts_with("'''"));
    let width = if is_tripled { 3 } else { 1 };
    quoted
        .get(width..quoted.len().saturating_sub(width))
        .unwrap_or_default()
}
