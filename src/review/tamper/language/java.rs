//! JUnit 3, 4 and 5, TestNG, AssertJ, Truth, Hamcrest and Mockito.

use super::rules::When::{Always, If};
use super::rules::{Definition, Language, Rules, USUAL, ends_with_any};
use crate::review::paths::file_name;
use crate::review::tamper::model::{Off, Role};
use crate::review::tamper::syntax::{Grammar, Shape, Source};

pub static JAVA: Language = Language {
    endings: &["java"],
    grammar: Grammar::new(|| tree_sitter_java::LANGUAGE.into(), KINDS),
    collects,
    rules: &RULES,
};

const KINDS: &[(Shape, &str)] = &[
    (Shape::Function, "method_declaration"),
    (Shape::Class, "class_declaration"),
    (Shape::Closure, "lambda_expression constructor_declaration"),
    (Shape::If, "if_statement"),
    (Shape::Case, "switch_block_statement_group switch_rule"),
    (Shape::For, "enhanced_for_statement for_statement"),
    (Shape::While, "while_statement do_statement"),
    (Shape::Try, "try_statement try_with_resources_statement"),
    (Shape::Handler, "catch_clause"),
    (Shape::Leave, "return_statement continue_statement"),
    (Shape::Bind, "variable_declarator assignment_expression"),
    (Shape::Update, "update_expression"),
    (Shape::Assert, "assert_statement"),
    (Shape::Import, "import_declaration"),
    (Shape::Comment, "line_comment block_comment"),
    (Shape::Text, "string_literal character_literal"),
    (
        Shape::Number,
        "decimal_integer_literal hex_integer_literal decimal_floating_point_literal",
    ),
    (Shape::Omitted, "type_arguments type_parameters"),
];

static RULES: Rules = Rules {
    classify,
    markers: &[
        ("Disabled", Off::Skipped, Always),
        ("Ignore", Off::Skipped, Always),
        ("enabled", Off::Skipped, Always),
        ("DisabledOnOs", Off::Skipped, If),
        ("DisabledOnJre", Off::Skipped, If),
        ("DisabledForJreRange", Off::Skipped, If),
        ("DisabledIf", Off::Skipped, If),
        ("DisabledIfSystemProperty", Off::Skipped, If),
        ("DisabledIfEnvironmentVariable", Off::Skipped, If),
        ("EnabledOnOs", Off::Skipped, If),
        ("EnabledIf", Off::Skipped, If),
        ("EnabledIfSystemProperty", Off::Skipped, If),
        ("EnabledIfEnvironmentVariable", Off::Skipped, If),
        ("expected", Off::ExpectedToFail, Always),
        ("expectedExceptions", Off::ExpectedToFail, Always),
    ],
    skipping_calls: &[
        ("assumeTrue", &[], Off::Skipped, If),
        ("assumeFalse", &[], Off::Skipped, If),
        ("assumeThat", &[], Off::Skipped, If),
        ("abort", &["Assumptions", ""], Off::Skipped, Always),
        ("SkipException", &[], Off::Skipped, Always),
    ],
    asserts: |source, at| source.code(at) == "fail" && source.code(at + 1) == "(",
    catches_assertions: &[
        "AssertionError",
        "Throwable",
        "Error",
        "AssertionFailedError",
        "ComparisonFailure",
    ],
    loggers: &[
        "println", "print", "printf", "debug", "info", "warn", "error", "log",
    ],
    set_ups: &["setUp", "Before", "BeforeEach", "BeforeAll", "BeforeMethod"],
    has_types_first: true,
    ..USUAL
};

/// How much of a file's start is searched for its imports.
const MAX_IMPORT_TOKENS: usize = 2000;
/// How much of a fragment's start is searched for its class's parent.
const MAX_CLASS_HEADER_TOKENS: usize = 500;
const REGISTERING: &[&str] = &[
    "Test",
    "ParameterizedTest",
    "RepeatedTest",
    "TestFactory",
    "TestTemplate",
    "Theory",
    "Property",
];

fn collects(path: &str) -> bool {
    let name = file_name(path);
    name.starts_with("Test")
        || ends_with_any(
            name,
            &["Test.java", "Tests.java", "TestCase.java", "IT.java"],
        )
}

fn classify(definition: &Definition) -> (Role, Option<Off>) {
    let Definition {
        source, node, name, ..
    } = definition;
    let is_named_so = name.starts_with("test")
        && node.parameters.len() == 2
        && definition.is_marked(&["public"])
        && is_junit_3(source, node.name.start);
    let role = definition.role(definition.is_marked(REGISTERING) || is_named_so);
    let is_hidden = role == Role::Test && definition.is_marked(&["private", "static"]);
    (role, is_hidden.then_some(Off::Unregistered))
}

/// JUnit 3 finds tests by name. It is assumed in a file that imports no later JUnit and no TestNG.
fn is_junit_3(source: &Source, at: usize) -> bool {
    if source.code(0) != "package" {
        return source.mentions(0..at.min(MAX_CLASS_HEADER_TOKENS), &["TestCase"]);
    }
    let imports_another =
        |at| matches!(source.code(at), "junit" | "testng") && source.before(at, 2) == "org";
    !(0..source.len().min(MAX_IMPORT_TOKENS)).any(imports_another)
}
