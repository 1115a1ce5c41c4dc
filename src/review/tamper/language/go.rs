//! The testing package, testify, and the assertion styles of gocheck and Gomega.

use super::rules::When::Always;
use super::rules::{Declaration, Definition, Language, Registration, Rules, USUAL, is_method_of};
use crate::review::paths::file_name;
use crate::review::tamper::model::{Off, Role};
use crate::review::tamper::syntax::{Grammar, Kind, Shape, Source, Tree};

pub static GO: Language = Language {
    endings: &["go"],
    grammar: Grammar::new(|| tree_sitter_go::LANGUAGE.into(), KINDS),
    collects: |path| path.ends_with("_test.go") && !file_name(path).starts_with(['_', '.']),
    rules: &RULES,
};

const KINDS: &[(Shape, &str)] = &[
    (Shape::Function, "function_declaration method_declaration"),
    (Shape::Closure, "func_literal"),
    (Shape::If, "if_statement"),
    (
        Shape::Case,
        "expression_case default_case type_case communication_case",
    ),
    (Shape::For, "for_statement"),
    (Shape::Leave, "return_statement continue_statement"),
    (
        Shape::Bind,
        "short_var_declaration assignment_statement var_spec const_spec",
    ),
    (Shape::Update, "inc_statement dec_statement"),
    (Shape::Import, "import_declaration"),
    (Shape::Comment, "comment"),
    (
        Shape::Text,
        "interpreted_string_literal raw_string_literal rune_literal",
    ),
    (Shape::Number, "int_literal float_literal"),
    (Shape::Clause, "range_clause"),
];

static RULES: Rules = Rules {
    classify,
    registration,
    skipping_calls: &[
        ("Skip", TESTS, Off::Skipped, Always),
        ("Skipf", TESTS, Off::Skipped, Always),
        ("SkipNow", TESTS, Off::Skipped, Always),
    ],
    asserts,
    only_fails: is_failure_call,
    loggers: &["Log", "Logf", "Print", "Printf", "Println", "println"],
    passes_the_test: true,
    ..USUAL
};

/// What a `testing.T` is called, or the end of a call that returns one.
const TESTS: &[&str] = &["t", "b", "c", "tb", "tt", "f", ")"];
const SUITE_ASSERTIONS: &[&str] = &[
    "Equal",
    "NotEqual",
    "EqualValues",
    "NoError",
    "Error",
    "ErrorIs",
    "EqualError",
    "True",
    "False",
    "Nil",
    "NotNil",
    "Len",
    "Empty",
    "NotEmpty",
    "Contains",
    "NoErr",
    "Require",
];

fn classify(definition: &Definition) -> (Role, Option<Off>) {
    let name = definition.name;
    let is_named_as_test = |prefix| {
        name.strip_prefix(prefix)
            .is_some_and(|rest: &str| !rest.starts_with(char::is_lowercase))
    };
    let is_a_test = ["Test", "Fuzz"].into_iter().any(is_named_as_test) && name != "TestMain";
    (definition.role(is_a_test), None)
}

/// `t.Run("name", func(t *testing.T) { ... })`.
fn registration<'a>(tree: &Tree<'a>, at: usize) -> Option<Registration<'a>> {
    let source = &tree.source;
    let is_a_subtest = source.code(at) == "Run"
        && source.before(at, 1) == "."
        && source.is(at + 2, Kind::Text)
        && source.code(at + 4) == "func";
    let (_, callback) = is_a_subtest.then(|| tree.nodes_in(at + 4..at + 5).next())??;
    let declaration = Declaration {
        name: source.text(at + 2),
        role: Role::Test,
        header: at..at,
        parameters: callback.parameters.clone(),
        body: callback.body.clone(),
        off: None,
    };
    Some((declaration, source.past(at + 1)))
}

fn is_failure_call(source: &Source, at: usize) -> bool {
    let is_on_a_test = source.before(at, 1) == "."
        && !["fmt", "log", "errors", "err", "assert", "require", "http"]
            .contains(&source.before(at, 2));
    is_on_a_test
        && source.code(at + 1) == "("
        && match source.code(at) {
            "Fatal" | "Fatalf" | "Errorf" | "Fail" | "FailNow" => true,
            "Error" => source.code(at + 2) != ")",
            _ => false,
        }
}

fn asserts(source: &Source, at: usize) -> bool {
    let word = source.code(at);
    let is_from_a_library = is_method_of(source, at, &["require", "is", "must"]) && word != "New";
    let is_from_a_suite = SUITE_ASSERTIONS.contains(&word)
        && is_method_of(source, at, &["s", "suite", "a", "r"])
        && source.starts_line(at - 2);
    let is_goconvey = word == "So" && source.code(at + 1) == "(";
    is_failure_call(source, at) || is_from_a_library || is_from_a_suite || is_goconvey
}
