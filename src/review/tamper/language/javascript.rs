//! Jest, Vitest, Mocha, Jasmine, node:test, tape, tap, AVA and Playwright, in JavaScript or TypeScript.

use super::rules::When::{Always, If};
use super::rules::{Declaration, Place, Rules, body_after, is_method_of};
use crate::review::tamper::lex::{Kind, Source};
use crate::review::tamper::model::{Off, Role};

pub static RULES: Rules = Rules {
    declaration,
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
    asserts,
    catches_assertions: &[],
    swallowing_calls: &[],
    loggers: &[
        "log", "debug", "info", "warn", "error", "comment", "console",
    ],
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

fn declaration<'a>(&Place { source, at, .. }: &Place<'a>) -> Option<Declaration<'a>> {
    let word = source.code(at);
    if word == "function"
        && source.is(at + 1, Kind::Word)
        && (source.starts_statement(at) || source.before(at, 1) == "async")
    {
        return Some(Declaration::new(
            source.code(at + 1),
            Role::Helper,
            body_after(source, at + 2)?,
        ));
    }
    if word == "const" && source.code(at + 2) == "=" {
        let parameters = at + 3 + usize::from(source.code(at + 3) == "async");
        let body = source.past(parameters) + 1;
        return (source.before(body, 1) == "=>" && source.code(body) == "{")
            .then(|| Declaration::new(source.code(at + 1), Role::Helper, body));
    }
    let role = if TESTS.contains(&word) {
        Role::Test
    } else {
        SUITES.contains(&word).then_some(Role::Suite)?
    };
    // Through `.skip`, `.each(table)` and the like, to the last call.
    let mut next = at + 1;
    let mut call = None;
    loop {
        match source.code(next) {
            "." if call.is_none()
                || ["skipIf", "runIf", "each"].contains(&source.code(next + 1)) =>
            {
                next += 2
            }
            "(" => {
                call = Some(next);
                next = source.past(next);
            }
            "" if source.is(next, Kind::Text) && source.before(next, 1) == "each" => next += 1,
            _ => break,
        }
    }
    let body = call?;
    let arguments = source.split(source.inside(body), &[","]);
    let is_method = source.before(at, 1) == "."
        || (source.code(at + 1) == "." && !source.mentions(at..body, &["skip", "todo"]));
    let has_title = source.is(body + 1, Kind::Text);
    let has_callback = arguments.len() >= 2;
    let is_pending_test = has_title && !is_method;
    if (!has_callback && !is_pending_test) || source.before(at, 1) == "function" {
        return None;
    }
    let role = if source.mentions(at..body, &["describe"]) {
        Role::Suite
    } else {
        role
    };
    let option = |name| {
        let options = arguments
            .get(1)
            .filter(|options| source.code(options.start) == "{")?;
        source.top_level(source.inside(options.start)).find(|&key| {
            source.code(key) == name
                && source.code(key + 1) == ":"
                && (source.code(key + 2) == "true" || source.is(key + 2, Kind::Text))
        })
    };
    let off = if !has_callback || option("skip").or(option("todo")).is_some() {
        Some(Off::Skipped)
    } else {
        option("only").map(|_| Off::Focused)
    };
    Some(Declaration {
        name: source.text(body + 1),
        role,
        body,
        modifiers: at..body,
        off,
    })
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
