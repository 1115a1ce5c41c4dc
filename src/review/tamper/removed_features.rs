//! The names that a change takes out of the product. A test of one of them may go too.

use super::model::Words;
use crate::review::flags::is_test_path;
use crate::worktree::diff::FileChange;
use rustc_hash::FxHashSet;

const DEFINING: &[&str] = &[
    "def",
    "class",
    "fn",
    "func",
    "function",
    "struct",
    "enum",
    "trait",
    "interface",
    "type",
    "const",
    "static",
    "mod",
];
const VISIBILITY: &[&str] = &["pub", "public", "protected", "export", "exports"];

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

/// The name that a line defines, if it defines one that other files can use.
fn defined<'a>(line: &'a str, path: &str) -> Option<&'a str> {
    let (code, is_nested) = (line.trim_start(), line.starts_with([' ', '\t']));
    let first = words(code).next().filter(|first| code.starts_with(first))?;
    let is_visible = VISIBILITY.contains(&first);
    // A receiver stands between Go's `func` and a method's name.
    let head = code
        .strip_prefix("func (")
        .and_then(|rest| rest.split_once(')'))
        .map_or(code, |(_, rest)| rest);
    let last_before = |stops: &[char]| words(head.split(stops).next()?).last();
    let is_member = code.trim_end().ends_with('{')
        && code.contains('(')
        && ![
            "if", "for", "while", "switch", "catch", "else", "return", "match", "try",
        ]
        .contains(&first);
    match first {
        // What is nested and private in a Rust file may well be part of a test.
        _ if is_nested
            && !is_visible
            && path.ends_with(".rs")
            && first.starts_with(char::is_lowercase) =>
        {
            None
        }
        "class" | "struct" | "enum" | "interface" | "type" | "trait" => words(code).nth(1),
        "const" if is_nested => None,
        _ if is_visible => words(code)
            .skip_while(|word| !DEFINING.contains(word))
            .find(|word| !DEFINING.contains(word))
            .filter(|_| !path.ends_with(".java") || code.contains("class "))
            .or_else(|| last_before(&['(', '=', ':', ';'])),
        _ if DEFINING.contains(&first)
            || first == "async"
            || is_member && !code.contains(['.', '=']) =>
        {
            last_before(&['(', '=', '<', '[', ':'])
        }
        // A constant, or an enum's variant.
        _ if first.starts_with(char::is_uppercase)
            && code[first.len()..].trim_start().starts_with(['=', ',']) =>
        {
            Some(first)
        }
        _ => None,
    }
}

pub fn names(files: &[FileChange]) -> Words {
    let product = || {
        files
            .iter()
            .filter(|file| !is_test_path(file.path()) && super::Language::of(file.path()).is_some())
    };
    let mut removed = FxHashSet::default();
    for file in product() {
        removed.extend(
            file.hunks
                .iter()
                .flat_map(|hunk| hunk.marked(b'-'))
                .filter_map(|line| defined(line, file.path())),
        );
        removed.extend(
            file.path()
                .rsplit('/')
                .next()
                .and_then(|name| name.split('.').next())
                .filter(|_| file.is_deleted()),
        );
    }
    for file in product()
        .filter(|_| !removed.is_empty())
        .collect::<Vec<_>>()
    {
        let kept = file
            .hunks
            .iter()
            .flat_map(|hunk| hunk.lines())
            .filter(|line| line.0 != b'-')
            .map(|line| line.1);
        let whole = file.whole.iter().flat_map(|(_, new)| new.lines());
        kept.chain(whole)
            .filter_map(|line| defined(line, file.path()))
            .for_each(|name| _ = removed.remove(name));
    }
    removed
        .into_iter()
        .filter(|name| {
            name.len() > 2 && !["main", "new", "init", "index", "tests", "__init__"].contains(name)
        })
        .collect()
}
