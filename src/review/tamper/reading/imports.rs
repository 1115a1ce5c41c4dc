//! The names that a file takes from other modules.

use super::Reader;
use super::scope::{Name, Value};
use crate::review::tamper::condition::parts;
use crate::review::tamper::syntax::{Kind, Node, Shape, Source, Token, Tree};
use rustc_hash::FxHashMap;

/// Under any name, what comes from these is still a marker or a skip.
const RUNNERS: &[&str] = &["pytest", "unittest"];
/// A module with one of these in its name belongs to the tests.
const TEST_SIDE: &[&str] = &[
    "test",
    "tests",
    "testing",
    "conftest",
    "helper",
    "helpers",
    "support",
    "fixtures",
    "assertions",
    "asserts",
    "testutil",
    "testutils",
];
const KEYWORDS: &[&str] = &[
    "import", "from", "as", "type", "static", "use", "pub", "const", "self", "super", "crate",
];

#[derive(Clone, Copy)]
pub struct Import<'a> {
    /// A path as it is written, or the last part of a dotted one.
    pub module: &'a str,
    pub original: &'a str,
    pub is_from_the_tests: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct OldImport {
    pub name: String,
    pub original: String,
}

#[derive(Default)]
pub struct Imports<'a>(FxHashMap<&'a str, Import<'a>>);

impl<'a> Imports<'a> {
    pub fn of(tree: &Tree<'a>) -> Self {
        let source = &tree.source;
        let mut imports = Self::default();
        for node in &tree.nodes {
            let is_required = node.shape == Shape::Bind
                && source.mentions(
                    node.value.start..node.value.start + 2,
                    &["require", "import"],
                );
            if node.shape == Shape::Import || is_required {
                imports.add(source, node);
            }
        }
        imports
    }

    fn add(&mut self, source: &Source<'a>, node: &Node) {
        let tokens = node.tokens.clone();
        let path = tokens.clone().find(|&at| source.is(at, Kind::Text));
        // Python's `from a.b import c` has the module first.
        let names_start = tokens
            .clone()
            .find(|&at| source.code(at) == "import" && source.code(tokens.start) == "from");
        let module_at = path.or(names_start.map(|at| at - 1));
        let is_on_the_test_side =
            |at: usize| parts(source.text(at)).any(|part| TEST_SIDE.contains(&&*part));
        let is_from_the_tests = match (path, names_start) {
            (Some(path), _) => is_on_the_test_side(path) && source.text(path).starts_with('.'),
            (_, Some(end)) => {
                source.code(tokens.start + 1).starts_with('.')
                    || (tokens.start..end).any(is_on_the_test_side)
            }
            _ => tokens.clone().any(is_on_the_test_side),
        };
        let end = if node.value.is_empty() {
            tokens.end
        } else {
            node.value.start
        };
        for at in names_start.unwrap_or(tokens.start)..end {
            let is_a_name = source.is(at, Kind::Word) && !KEYWORDS.contains(&source.code(at));
            if !is_a_name || matches!(source.code(at + 1), "." | "::" | "as" | ":") {
                continue;
            }
            let original = source.code(if matches!(source.before(at, 1), "as" | ":") {
                at - 2
            } else {
                at
            });
            let module = module_at.map_or(original, |at| source.text(at));
            self.0.insert(
                source.code(at),
                Import {
                    module,
                    original,
                    is_from_the_tests,
                },
            );
        }
    }

    pub fn get(&self, name: &str) -> Option<Import<'a>> {
        self.0.get(name).copied()
    }

    pub fn original<'n>(&self, name: &'n str) -> &'n str
    where
        'a: 'n,
    {
        self.get(name).map_or(name, |import| import.original)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'a str, Import<'a>)> {
        self.0.iter().map(|(name, import)| (*name, *import))
    }

    /// Sorted.
    pub fn names_of_the_product(&self) -> Vec<OldImport> {
        let of_the_product = self.iter().filter(|(_, import)| !import.is_from_the_tests);
        let mut names: Vec<_> = of_the_product
            .map(|(name, import)| OldImport {
                name: name.into(),
                original: import.original.into(),
            })
            .collect();
        names.sort_unstable();
        names
    }
}

impl Reader<'_> {
    pub(super) fn bind_aliases(&mut self) {
        let word = |text| Token::new(text, Kind::Word, 0);
        for (name, import) in self
            .imports
            .iter()
            .filter(|(_, import)| RUNNERS.contains(&import.module))
        {
            let mut tokens = vec![word(import.module)];
            if import.original != import.module {
                tokens.extend([Token::mark("."), word(import.original)]);
            }
            if tokens.len() > 1 || name != import.module {
                self.names
                    .set(Name::Plain(name), Some(Value::of(Source::of(tokens))));
            }
        }
    }
}
