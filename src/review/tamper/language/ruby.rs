//! RSpec, minitest and Rails' tests.

use super::rules::When::{Always, If};
use super::rules::{Declaration, Language, Registration, Rules, USUAL, ends_with_any};
use crate::review::paths::file_name;
use crate::review::tamper::model::{Off, Role};
use crate::review::tamper::syntax::{Grammar, Kind, Shape, Source, Tree};

pub static RUBY: Language = Language {
    endings: &["rb"],
    grammar: Grammar::new(|| tree_sitter_ruby::LANGUAGE.into(), KINDS),
    collects: |path| {
        ends_with_any(path, &["_spec.rb", "_test.rb"]) || file_name(path).starts_with("test_")
    },
    rules: &RULES,
};

const KINDS: &[(Shape, &str)] = &[
    (Shape::Function, "method singleton_method"),
    (Shape::Class, "class module"),
    (Shape::Closure, "do_block block"),
    (Shape::If, "if elsif if_modifier"),
    (Shape::Unless, "unless unless_modifier"),
    (Shape::Case, "when in_clause"),
    (Shape::While, "while until"),
    (Shape::Try, "begin body_statement"),
    (Shape::Handler, "rescue"),
    (Shape::Leave, "return next"),
    (Shape::Bind, "assignment"),
    (Shape::Update, "operator_assignment"),
    (Shape::Comment, "comment"),
    (Shape::Text, "string regex simple_symbol heredoc_body"),
    (Shape::Number, "integer float"),
    (Shape::Arguments, "argument_list"),
];

static RULES: Rules = Rules {
    classify: |definition| (definition.role(definition.name.starts_with("test_")), None),
    registration,
    markers: &[
        ("xit", Off::Skipped, Always),
        ("xspecify", Off::Skipped, Always),
        ("xexample", Off::Skipped, Always),
        ("xscenario", Off::Skipped, Always),
        ("xdescribe", Off::Skipped, Always),
        ("xcontext", Off::Skipped, Always),
        ("fit", Off::Focused, Always),
        ("fdescribe", Off::Focused, Always),
        ("fcontext", Off::Focused, Always),
    ],
    skipping_calls: &[
        ("skip", &[""], Off::Skipped, Always),
        ("omit", &[""], Off::Skipped, Always),
        ("omit_if", &[""], Off::Skipped, If),
        ("pending", &[""], Off::ExpectedToFail, Always),
    ],
    asserts,
    only_fails: |source, at| source.code(at) == "flunk",
    catches_assertions: &["Exception", "Assertion", "ExpectationNotMetError"],
    loggers: &["puts", "p", "pp", "print", "warn"],
    set_ups: &["setup"],
    rebinds_tests: true,
    skips_are_unusual: true,
    ..USUAL
};

const TESTS: &[&str] = &[
    "it",
    "specify",
    "example",
    "scenario",
    "test",
    "xit",
    "xspecify",
    "xexample",
    "xscenario",
    "fit",
];
const SUITES: &[&str] = &[
    "describe",
    "context",
    "feature",
    "shared_examples",
    "xdescribe",
    "xcontext",
    "fdescribe",
    "fcontext",
];

fn registration<'a>(tree: &Tree<'a>, at: usize) -> Option<Registration<'a>> {
    let source = &tree.source;
    let role = if TESTS.contains(&source.code(at)) {
        Role::Test
    } else {
        SUITES.contains(&source.code(at)).then_some(Role::Suite)?
    };
    let has_arguments = source.code(at + 1) == "(";
    let after = if has_arguments {
        source.past(at + 1)
    } else {
        at + 1
    };
    let block = tree
        .nodes_in(after..after + 1)
        .map(|(_, node)| node)
        .find(|node| node.shape == Shape::Closure);
    let is_pending = role == Role::Test
        && source.starts_line(at)
        && source.is(at + 2, Kind::Text)
        && has_arguments;
    if (block.is_none() && !is_pending)
        || (source.before(at, 1) == "." && source.before(at, 2) != "RSpec")
    {
        return None;
    }
    // As `:skip`, `skip: true` and `skip: "why"`, after the title.
    let has_tag = |tag: &str| {
        (at + 3..after).any(|word| source.text(word) == tag && source.code(word + 2) != "false")
    };
    let off = if block.is_none() || has_tag("skip") {
        Some(Off::Skipped)
    } else if has_tag("pending") {
        Some(Off::ExpectedToFail)
    } else {
        has_tag("focus").then_some(Off::Focused)
    };
    let declaration = Declaration {
        name: source.text(if has_arguments { at + 2 } else { at }),
        role,
        header: at..at + 1,
        parameters: 0..0,
        body: block.map_or(0..0, |block| block.body.clone()),
        off,
    };
    Some((declaration, block.map_or(after, |block| block.tokens.end)))
}

fn asserts(source: &Source, at: usize) -> bool {
    match source.code(at) {
        "is_expected" | "flunk" | "should" | "should_not" => true,
        "expect" => source.code(at + 1) == "{",
        word => ["refute", "must_", "wont_"]
            .iter()
            .any(|start| word.starts_with(start)),
    }
}
