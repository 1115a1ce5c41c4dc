//! pytest and unittest.

use super::rules::When::{Always, If};
use super::rules::{Definition, Language, Rules, USUAL, ends_with_any, is_method_of};
use crate::review::paths::file_name;
use crate::review::tamper::model::{Off, Role};
use crate::review::tamper::syntax::{Grammar, Shape, Source};

pub static PYTHON: Language = Language {
    endings: &["py"],
    grammar: Grammar::new(|| tree_sitter_python::LANGUAGE.into(), KINDS),
    collects,
    rules: &RULES,
};

const MAX_TOKENS_SEARCHED_FOR_A_SUBCLASS: usize = 20_000;

const KINDS: &[(Shape, &str)] = &[
    (Shape::Function, "function_definition"),
    (Shape::Class, "class_definition"),
    (Shape::Closure, "lambda"),
    (Shape::If, "if_statement elif_clause"),
    (Shape::Case, "case_clause"),
    (Shape::For, "for_statement"),
    (Shape::While, "while_statement"),
    (Shape::Try, "try_statement"),
    (Shape::Handler, "except_clause"),
    (Shape::With, "with_statement"),
    (
        Shape::Leave,
        "return_statement continue_statement break_statement",
    ),
    (Shape::Yield, "yield"),
    (Shape::Bind, "assignment named_expression"),
    (Shape::Update, "augmented_assignment"),
    (Shape::Delete, "delete_statement"),
    (Shape::Assert, "assert_statement"),
    (Shape::Attribute, "decorator"),
    (Shape::Import, "import_statement import_from_statement"),
    (Shape::Comment, "comment"),
    (Shape::Text, "string"),
    (Shape::Number, "integer float"),
    (Shape::Omitted, "type line_continuation"),
];

static RULES: Rules = Rules {
    classify,
    markers: &[
        ("skip", Off::Skipped, Always),
        ("skipif", Off::Skipped, If),
        ("skipIf", Off::Skipped, If),
        ("skipUnless", Off::Skipped, If),
        ("xfail", Off::ExpectedToFail, If),
        ("expectedFailure", Off::ExpectedToFail, Always),
        ("nottest", Off::Unregistered, Always),
    ],
    skipping_calls: &[
        ("skip", &["pytest", "test"], Off::Skipped, Always),
        ("xfail", &["pytest", "test"], Off::ExpectedToFail, Always),
        ("Exception", &["skip"], Off::Skipped, Always),
        ("skipTest", &[], Off::Skipped, Always),
        ("SkipTest", &[], Off::Skipped, Always),
        ("importorskip", &[], Off::Skipped, If),
    ],
    catches_assertions: &[
        "AssertionError",
        "Exception",
        "BaseException",
        "failureException",
    ],
    swallowing_calls: &["suppress", "raises", "assertRaises"],
    loggers: &["print", "debug", "info", "warn", "warning", "error", "log"],
    asserts,
    only_fails: |source, at| matches!(source.code(at), "fail" | "AssertionError"),
    set_ups: &[
        "setUp",
        "asyncSetUp",
        "setUpClass",
        "setup",
        "setup_method",
        "setup_class",
        "setup_function",
        "setup_module",
        "setUpModule",
        "autouse",
    ],
    rebinds_tests: true,
    skips_are_unusual: true,
    ..USUAL
};

fn collects(path: &str) -> bool {
    let name = file_name(path);
    let is_passed_over = |folder: &str| {
        matches!(folder, "build" | "dist") || (folder.starts_with('.') && folder.len() > 2)
    };
    (name.starts_with("test") || ends_with_any(name, &["_test.py", "_tests.py"]))
        && !path.split('/').any(is_passed_over)
}

fn classify(definition: &Definition) -> (Role, Option<Off>) {
    let Definition {
        source, node, name, ..
    } = definition;
    let role = definition.role(name.starts_with("test") && !definition.is_marked(&["fixture"]));
    let after_name = node.name.end;
    let has_a_base =
        source.code(after_name) == "(" && !matches!(source.code(after_name + 1), ")" | "object");
    let is_a_mixin = || {
        let mut later = (node.tokens.end..source.len()).take(MAX_TOKENS_SEARCHED_FOR_A_SUBCLASS);
        later.any(|at| {
            source.code(at) == "class"
                && source.code(at + 2) == "("
                && source.mentions(source.inside(at + 2), &[name])
        })
    };
    let is_passed_over =
        role == Role::Suite && !name.starts_with("Test") && !has_a_base && !is_a_mixin();
    (role, is_passed_over.then_some(Off::Unregistered))
}

fn asserts(source: &Source, at: usize) -> bool {
    match source.code(at) {
        "raises" | "warns" | "deprecated_call" => source.code(at + 1) == "(",
        "fail" => is_method_of(source, at, &["self", "pytest"]),
        "AssertionError" => source.before(at, 1) == "raise",
        _ => false,
    }
}
