//! Mocks and local definitions that take the place of what a test is about.

use super::Reader;
use crate::review::tamper::syntax::{Kind, Node, Source};
use crate::review::tamper::words::identifiers;
use std::ops::Range;

/// They replace the member that their arguments name.
const PATCHING: &[&str] = &[
    "patch", "object", "setattr", "setitem", "stub", "replace", "method", "spyOn", "mocked",
];
const PATCHERS: &[&str] = &[
    "",
    "mock",
    "mocker",
    "patch",
    "monkeypatch",
    "mp",
    "m",
    "sinon",
    "sandbox",
    "jest",
    "vi",
];
/// After a spy, one of these makes it answer for the real thing.
const ANSWERING: &[&str] = &[
    "mockReturnValue",
    "mockResolvedValue",
    "mockImplementation",
    "mockReturnValueOnce",
    "mockResolvedValueOnce",
    "mockImplementationOnce",
    "returnValue",
    "callFake",
];
/// With one of these the real thing still runs.
const PASSING_THROUGH: &[&str] = &["wraps", "spy", "and_call_original"];
const KEEPING_THE_REST: &[&str] = &[
    "requireActual",
    "importActual",
    "importOriginal",
    "...",
    "spy",
];
/// How many of the latest a subject is compared with.
const MAX_STAND_INS: usize = 64;
const MAX_TARGET_TOKENS: usize = 12;

#[derive(Clone, Copy)]
pub struct StandIn<'a> {
    /// The class or the module that it is in, if that is known.
    owner: Option<&'a str>,
    /// `None` for all of a module.
    name: Option<&'a str>,
    line: u32,
}

impl<'a> StandIn<'a> {
    pub fn replaces_the_same_as(&self, other: &StandIn) -> bool {
        self.owner == other.owner && self.name == other.name
    }

    /// A word that each test which it bears on has.
    pub fn telling_name(&self) -> Option<&'a str> {
        self.name.or(self.owner)
    }
}

fn module_name(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.split('.').next().unwrap_or(name)
}

impl<'a> Reader<'a> {
    fn put_in_place(&mut self, stand_in: StandIn<'a>) {
        self.names.stand_ins.push(stand_in);
        if self.is_run_by_the_runner() && self.stand_ins_for_every_test.len() < MAX_STAND_INS {
            self.stand_ins_for_every_test.push(stand_in);
        }
    }

    /// Those of a set-up file, and the mocks of modules, which Jest and Vitest move to the top.
    pub(super) fn replace_before_the_file_runs(&mut self) {
        self.names.stand_ins.extend(self.setting.stand_ins);
        let source = self.source();
        for at in source.top_level(source.all()) {
            if source.code(at) == "mock" && matches!(source.before(at, 2), "jest" | "vi") {
                self.replace_by_call(at);
            }
        }
    }

    /// As a decorator does for its test.
    pub(super) fn replace_in(&mut self, header: Range<usize>) {
        for at in header {
            self.replace_by_call(at);
        }
    }

    pub(super) fn replace_by_call(&mut self, at: usize) {
        let source = self.source();
        if source.code(at + 1) != "(" {
            return;
        }
        let receiver = if source.before(at, 1) == "." {
            source.before(at, 2)
        } else {
            ""
        };
        let after = source.past(at + 1);
        let method = self.imports.original(source.code(at));
        let is_a_module_mock = matches!(
            (receiver, method),
            ("jest" | "vi", "mock" | "doMock" | "unstable_mockModule") | ("mock", "module")
        );
        let is_a_patch =
            (PATCHING.contains(&method) && PATCHERS.contains(&receiver)) || method == "receive";
        let is_answered = ANSWERING.contains(&method);
        if !(is_a_module_mock || is_a_patch || is_answered)
            || source.mentions(at..after + 2, PASSING_THROUGH)
        {
            return;
        }
        let line = self.line(at);
        if is_a_module_mock {
            return self.replace_module(at + 1, line);
        }
        let target = match method {
            // It only watches, until it is told to answer.
            "spyOn" | "mocked" => return,
            _ if is_answered => self.expression(source.start_of_receiver(at)..at),
            _ => self.expression(source.inside(at + 1)),
        };
        if let Some((owner, name)) = member_named(&target, is_answered) {
            let owner = owner.map(|owner| self.imports.original(owner));
            self.put_in_place(StandIn {
                owner,
                name: Some(name),
                line,
            });
        }
    }

    fn replace_module(&mut self, open: usize, line: u32) {
        let source = self.source();
        let owner = Some(module_name(source.text(open + 1)));
        let factory = self.expression(open + 2..source.past(open));
        if !factory.mentions(factory.all(), KEEPING_THE_REST) {
            return self.put_in_place(StandIn {
                owner,
                name: None,
                line,
            });
        }
        let is_a_key = |&at: &usize| {
            matches!(factory.before(at, 1), "{" | ",") && matches!(factory.code(at + 1), ":" | "(")
        };
        for at in factory.all().filter(is_a_key) {
            self.put_in_place(StandIn {
                owner,
                name: Some(factory.text(at)),
                line,
            });
        }
    }

    /// As `billing.total = lambda: 15` does.
    pub(super) fn replace_by_assignment(&mut self, binding: &Node) {
        let (source, target) = (self.source(), binding.bound());
        let is_a_member = target.len() >= 3 && source.before(target.end - 1, 1) == ".";
        // pytest hands a fixture the module of the test.
        let is_of_a_module = self.imports.get(source.code(target.start)).is_some()
            || (source.code(target.start), source.code(target.start + 2)) == ("request", "module");
        let is_a_function = matches!(
            source.code(binding.value.start),
            "lambda" | "Mock" | "MagicMock" | "jest" | "vi"
        );
        if is_a_member
            && !is_of_a_module
            && is_a_function
            && !source.mentions(target.clone(), &["self", "this"])
        {
            let (name, line) = (Some(source.code(target.end - 1)), self.line(target.start));
            self.put_in_place(StandIn {
                owner: None,
                name,
                line,
            });
        } else if is_a_member && is_of_a_module {
            self.put_in_place(StandIn {
                owner: Some(self.imports.original(source.before(target.end - 1, 2))),
                name: Some(source.code(target.end - 1)),
                line: self.line(target.start),
            });
        }
    }

    /// The name was the product's, and is now defined here or given to something else.
    pub(super) fn stands_in_by_definition(&self, name: &str) -> bool {
        let old_imports = self.setting.old_imports;
        let Ok(position) = old_imports.binary_search_by(|old| old.name.as_str().cmp(name)) else {
            return false;
        };
        let original = self.imports.original(name);
        let is_an_alias = original != name && original != old_imports[position].original;
        self.helpers.defines(name) || is_an_alias
    }

    /// The line of what answers for a function that the assertion calls.
    pub(super) fn stand_in_for(
        &self,
        assertion: &Source<'a>,
        values: &[Range<usize>],
    ) -> Option<u32> {
        // Ruby needs no parentheses.
        let is_a_call = |&at: &usize| {
            let ends_a_value =
                assertion.before(at, 1) == "." && values.iter().any(|value| value.end == at + 1);
            assertion.is(at, Kind::Word) && (assertion.code(at + 1) == "(" || ends_a_value)
        };
        // What is called for an argument is not what the test is about.
        let mut calls = values
            .iter()
            .flat_map(|value| assertion.top_level(assertion.without_parentheses(value.clone())))
            .filter(is_a_call);
        calls.find_map(|at| {
            let name = assertion.code(at);
            let first = assertion.code(assertion.start_of_receiver(at));
            let is_bare = assertion.before(at, 1) != ".";
            if is_bare && self.stands_in_by_definition(name) {
                return Some(assertion.line(at));
            }
            let import = self.imports.get(first);
            let module = import.map(|import| module_name(import.module));
            let is_in = |owner: &str| {
                module == Some(owner)
                    || self.imports.original(first) == owner
                    || assertion.before(at, 2) == owner
            };
            let answers = |stand_in: &&StandIn| match (stand_in.owner, stand_in.name) {
                (Some(owner), None) => {
                    module == Some(owner)
                        && import.is_some_and(|import| import.module.contains('/'))
                }
                (owner, replaced) => {
                    replaced == Some(self.imports.original(name))
                        && (is_bare || owner.is_none_or(is_in))
                }
            };
            let stand_in = self
                .names
                .stand_ins
                .iter()
                .rev()
                .take(MAX_STAND_INS)
                .find(answers)?;
            Some(stand_in.line)
        })
    }
}

/// From `"shop.cart.total"`, `cart, "total"`, `spyOn(cart, "total")` or `mocked(total)`.
fn member_named<'a>(
    target: &Source<'a>,
    may_be_a_word: bool,
) -> Option<(Option<&'a str>, &'a str)> {
    // A string with code in it is a word, and of strings that are joined the last has the name.
    let is_its_name = |&at: &usize| {
        let is_a_string = target.is(at, Kind::Text) || target.code(at).ends_with(['"', '\'', '`']);
        is_a_string && target.code(at + 1) != "+"
    };
    let Some(text) = target.all().take(MAX_TARGET_TOKENS).find(is_its_name) else {
        let name = target
            .all()
            .rfind(|&at| target.is(at, Kind::Word) && target.code(at) != "and");
        return name
            .filter(|_| may_be_a_word)
            .map(|at| (None, target.code(at)));
    };
    let path: Vec<&str> = identifiers(target.text(text)).collect();
    let before = (target.before(text, 1) == ",").then_some(target.before(text, 2));
    match path[..] {
        [.., name] if !target.is(text, Kind::Text) => Some((None, name)),
        [.., owner, name] => Some((Some(owner), name)),
        [name] => Some((before, name)),
        [] => None,
    }
}
