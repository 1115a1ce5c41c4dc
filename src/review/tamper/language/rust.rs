//! The built-in test harness, and attribute macros such as `tokio::test` and `rstest`.

use super::rules::When::{Always, If};
use super::rules::{Definition, Language, Rules, USUAL};
use crate::review::tamper::model::{Off, Role};
use crate::review::tamper::syntax::{Grammar, Shape, Source};

pub static RUST: Language = Language {
    endings: &["rs"],
    grammar: Grammar::new(|| tree_sitter_rust::LANGUAGE.into(), KINDS),
    collects: |_| true,
    rules: &RULES,
};

const KINDS: &[(Shape, &str)] = &[
    (Shape::Function, "function_item"),
    (Shape::Class, "mod_item"),
    (Shape::Closure, "closure_expression async_block"),
    (Shape::If, "if_expression"),
    (Shape::Case, "match_arm"),
    (Shape::For, "for_expression"),
    (Shape::While, "while_expression loop_expression"),
    (Shape::Leave, "return_expression continue_expression"),
    (
        Shape::Bind,
        "let_declaration const_item static_item assignment_expression",
    ),
    (Shape::Update, "compound_assignment_expr"),
    (Shape::Attribute, "attribute_item inner_attribute_item"),
    (Shape::Import, "use_declaration"),
    (Shape::Comment, "line_comment block_comment"),
    (
        Shape::Text,
        "string_literal raw_string_literal char_literal",
    ),
    (Shape::Number, "integer_literal float_literal"),
    (Shape::Omitted, "type_parameters"),
    (Shape::MacroInput, "token_tree"),
];

static RULES: Rules = Rules {
    classify,
    markers: &[
        ("ignore", Off::Skipped, Always),
        ("should_panic", Off::ExpectedToFail, Always),
        ("cfg", Off::CompiledOut, If),
    ],
    swallowing_calls: &["catch_unwind"],
    loggers: &[
        "println", "eprintln", "print", "eprint", "dbg", "debug", "info", "warn", "error", "trace",
    ],
    asserts,
    only_fails: |source, at| source.code(at) == "panic",
    // It unwraps a value, and is not there to test it.
    not_assertions: &["expect"],
    has_shorthand_keys: true,
    has_tests_among_code: true,
    ..USUAL
};

fn classify(definition: &Definition) -> (Role, Option<Off>) {
    let source = definition.source;
    let registers = |word: usize| {
        let text = source.code(word);
        match source.before(word, 1) {
            "[" | "::" => text.ends_with("test") || matches!(text, "quickcheck" | "test_case"),
            "," => text.ends_with("test") && definition.is_marked(&["cfg_attr"]),
            _ => false,
        }
    };
    (
        definition.role(definition.header.clone().any(registers)),
        None,
    )
}

fn asserts(source: &Source, at: usize) -> bool {
    match source.code(at) {
        "unwrap_err" | "expect_err" => source.before(at, 1) == ".",
        word => {
            source.code(at + 1) == "!"
                && (word.contains("assert") || matches!(word, "panic" | "unreachable"))
        }
    }
}
