//! Jest, Vitest, Mocha, Jasmine, node:test, tape, tap, AVA and Playwright, in JavaScript or TypeScript.

use super::rules::When::{Always, If};
use super::rules::{Declaration, Language, Registration, Rules, USUAL, is_method_of};
use crate::review::paths::file_name;
use crate::review::tamper::model::{Off, Role};
use crate::review::tamper::syntax::{Grammar, Kind, Shape, Source, Tree};
use std::ops::Range;

/// The grammar of TSX takes plain JavaScript too.
pub static JAVASCRIPT: Language = Language {
    endings: &["js", "jsx", "mjs", "cjs", "tsx"],
    grammar: Grammar::new(|| tree_sitter_typescript::LANGUAGE_TSX.into(), KINDS),
    collects,
    rules: &RULES,
};

pub static TYPESCRIPT: Language = Language {
    endings: &["ts", "mts", "cts"],
    grammar: Grammar::new(|| tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(), KINDS),
    collects,
    rules: &RULES,
};

const KINDS: &[(Shape, &str)] = &[
    (
        Shape::Function,
        "function_declaration generator_function_declaration",
    ),
    (
        Shape::Closure,
        "arrow_function function_expression generator_function method_definition",
    ),
    (Shape::If, "if_statement"),
    (Shape::Case, "switch_case switch_default"),
    (Shape::For, "for_in_statement for_statement"),
    (Shape::While, "while_statement"),
    (Shape::Try, "try_statement"),
    (Shape::Handler, "catch_clause"),
    (Shape::Leave, "return_statement continue_statement"),
    (Shape::Bind, "variable_declarator assignment_expression"),
    (
        Shape::Update,
        "augmented_assignment_expression update_expression",
    ),
    (Shape::Import, "import_statement"),
    (Shape::Comment, "comment"),
    (Shape::Text, "string template_string regex"),
    (Shape::Number, "number"),
    (
        Shape::Omitted,
        "type_arguments type_parameters type_annotation interface_declaration type_alias_declaration",
    ),
];

static RULES: Rules = Rules {
    registration,
    markers: &[
        ("skip", Off::Skipped, Always),
        ("todo", Off::Skipped, Always),
        ("fixme", Off::Skipped, Always),
        ("xit", Off::Skipped, Always),
        ("xtest", Off::Skipped, Always),
        ("xdescribe", Off::Skipped, Always),
        ("xcontext", Off::Skipped, Always),
        ("xspecify", Off::Skipped, Always),
        ("skipIf", Off::Skipped, If),
        ("runIf", Off::Skipped, If),
        ("only", Off::Focused, Always),
        ("fit", Off::Focused, Always),
        ("fdescribe", Off::Focused, Always),
        ("failing", Off::ExpectedToFail, Always),
        ("fails", Off::ExpectedToFail, Always),
    ],
    skipping_calls: &[
        (
            "skip",
            &["this", "t", "ctx", "context", "test", "it", "describe"],
            Off::Skipped,
            Always,
        ),
        ("todo", &["t"], Off::Skipped, Always),
        ("pending", &[""], Off::Skipped, Always),
    ],
    loggers: &[
        "log", "debug", "info", "warn", "error", "comment", "console",
    ],
    asserts,
    has_shorthand_keys: true,
    skips_are_unusual: true,
    ..USUAL
};

const TESTS: &[&str] = &[
    "it", "test", "specify", "xit", "xtest", "xspecify", "fit", "tape",
];
const SUITES: &[&str] = &[
    "describe",
    "suite",
    "context",
    "xdescribe",
    "xcontext",
    "fdescribe",
];
const RECEIVERS: &[&str] = &["t", "st", "s2t", "tt", "test", "q"];
const NOT_ASSERTIONS: &[&str] = &[
    "test",
    "end",
    "plan",
    "skip",
    "todo",
    "only",
    "comment",
    "log",
    "teardown",
    "timeout",
    "timeoutAfter",
    "pass",
    "before",
    "after",
    "beforeEach",
    "afterEach",
    "beforeAll",
    "afterAll",
    "each",
    "describe",
    "step",
    "use",
    "mock",
    "diagnostic",
    "failing",
    "serial",
    "concurrent",
    "fails",
    "skipIf",
    "runIf",
    "done",
];

fn collects(path: &str) -> bool {
    let is_named_so = file_name(path)
        .split(['.', '-', '_'])
        .any(|part| matches!(part, "test" | "spec" | "tests" | "cy"));
    let is_placed_so = path
        .split('/')
        .any(|folder| matches!(folder, "test" | "tests" | "__tests__" | "spec"));
    is_named_so || is_placed_so
}

fn registration<'a>(tree: &Tree<'a>, at: usize) -> Option<Registration<'a>> {
    let source = &tree.source;
    let word = source.code(at);
    let role = if TESTS.contains(&word) {
        Role::Test
    } else {
        SUITES.contains(&word).then_some(Role::Suite)?
    };
    let call = last_call(source, at)?;
    let arguments = source.items(call);
    let is_method = source.before(at, 1) == "."
        || (source.code(at + 1) == "." && !source.mentions(at..call, &["skip", "todo"]));
    let has_callback = arguments.len() >= 2;
    let is_pending_test = source.is(call + 1, Kind::Text) && !is_method;
    if (!has_callback && !is_pending_test) || source.before(at, 1) == "function" {
        return None;
    }
    let has_option = |name| {
        arguments
            .get(1)
            .is_some_and(|options| is_set(source, options, name))
    };
    let off = if !has_callback || has_option("skip") || has_option("todo") {
        Some(Off::Skipped)
    } else {
        has_option("only").then_some(Off::Focused)
    };
    let after_title = arguments[0].end..source.inside(call).end;
    let is_an_argument = |tokens: &Range<usize>| arguments.contains(tokens);
    let callback = arguments.iter().skip(1).find_map(|argument| {
        let (_, node) = tree.nodes_in(argument.clone()).next()?;
        (node.shape == Shape::Closure && is_an_argument(&node.tokens)).then_some(node)
    });
    let declaration = Declaration {
        name: source.text(call + 1),
        role: if source.mentions(at..call, &["describe"]) {
            Role::Suite
        } else {
            role
        },
        header: at..call,
        parameters: callback.map_or(0..0, |callback| callback.parameters.clone()),
        body: callback.map_or(after_title, |callback| callback.body.clone()),
        off,
    };
    Some((declaration, source.past(call)))
}

/// Through `.skip`, `.each(table)` and the like, to the bracket of the call that takes the title.
fn last_call(source: &Source, at: usize) -> Option<usize> {
    let mut next = at + 1;
    let mut call = None;
    loop {
        match source.code(next) {
            "." if call.is_none()
                || ["skipIf", "runIf", "each", "for"].contains(&source.code(next + 1)) =>
            {
                next += 2
            }
            "(" if call.is_none() || !source.starts_line(next) => {
                call = Some(next);
                next = source.past(next);
            }
            _ if source.before(next, 1) == "each" && source.code(next + 1) == "(" => next += 1,
            _ => return call,
        }
    }
}

/// As `skip` is in `{ skip: true }` and `{ skip: "why" }`.
fn is_set(source: &Source, options: &Range<usize>, name: &str) -> bool {
    let is_on = |option: &Range<usize>| {
        source.entry(option).is_some_and(|(key, value)| {
            key == name
                && (source.code(value.start) == "true" || source.is(value.start, Kind::Text))
        })
    };
    source.code(options.start) == "{" && source.items(options.start).iter().any(is_on)
}

fn asserts(source: &Source, at: usize) -> bool {
    match source.code(at) {
        "should" => source.before(at, 1) == "." || source.code(at + 1) == ".",
        "strictEqual" | "deepEqual" | "deepStrictEqual" | "equal" | "notEqual"
        | "notStrictEqual" | "ok" | "throws" | "fail"
            if source.before(at, 1) != "." =>
        {
            source.code(at + 1) == "("
        }
        method => is_method_of(source, at, RECEIVERS) && !NOT_ASSERTIONS.contains(&method),
    }
}
