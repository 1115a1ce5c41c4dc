//! The names that a change takes out of the product. A test of one of them may go too.

use super::product_change::is_code;
use super::words::identifiers;
use crate::review::paths::file_name;
use crate::worktree::diff::{FileChange, Mark, Side};
use rustc_hash::{FxHashMap, FxHashSet};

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
const CONTROL_FLOW: &[&str] = &[
    "if", "for", "while", "switch", "catch", "else", "return", "match", "try",
];
const BRANCHING: &[&str] = &[
    "if", "elif", "elsif", "unless", "case", "when", "except", "catch", "rescue",
];
/// A shorter name, or one of the common ones, would turn up in tests of anything.
const MIN_NAME_LENGTH: usize = 3;
const COMMON_NAMES: &[&str] = &["main", "new", "init", "index", "tests", "__init__"];

pub fn removed_names<'a>(product: &[&'a FileChange]) -> Vec<&'a str> {
    let mut removed = FxHashSet::default();
    for file in product {
        let path = file.path();
        removed.extend(
            file.marked(Mark::Removed)
                .filter_map(|line| defined_name(line, path)),
        );
        if file.is_deleted()
            && let Some(module) = file_name(path).split('.').next()
        {
            removed.insert(module);
        }
    }
    if removed.is_empty() {
        return Vec::new();
    }
    // What is still defined somewhere was only moved or edited.
    for file in product {
        let in_hunks = file
            .hunks
            .iter()
            .flat_map(|hunk| hunk.lines_on(Side::New))
            .map(|line| line.text);
        let in_whole_file = file.whole.iter().flat_map(|whole| whole.new.lines());
        for line in in_hunks.chain(in_whole_file) {
            if let Some(name) = defined_name(line, file.path()) {
                removed.remove(name);
            }
        }
    }
    removed
        .into_iter()
        .filter(|name| is_telling(name))
        .collect()
}

/// The functions that stay, and have fewer branches than before.
pub fn shrunken_functions<'a>(product: &[&'a FileChange]) -> Vec<&'a str> {
    let mut growth: FxHashMap<&str, isize> = FxHashMap::default();
    for file in product {
        let Some(whole) = &file.whole else { continue };
        for (text, sign) in [(&whole.old, -1), (&whole.new, 1)] {
            let mut function = None;
            for line in text.lines().filter(is_code) {
                function = defined_name(line, file.path()).or(function);
                let branches = identifiers(line)
                    .filter(|word| BRANCHING.contains(word))
                    .count();
                if let Some(function) = function.filter(|_| branches > 0) {
                    *growth.entry(function).or_default() += sign * branches as isize;
                }
            }
        }
    }
    growth.retain(|name, growth| *growth < 0 && is_telling(name));
    growth.into_keys().collect()
}

fn is_telling(name: &str) -> bool {
    name.len() >= MIN_NAME_LENGTH && !COMMON_NAMES.contains(&name)
}

/// The name that a line defines, if it defines one that other files can use.
pub fn defined_name<'a>(line: &'a str, path: &str) -> Option<&'a str> {
    let code = line.trim_start();
    let first = identifiers(code)
        .next()
        .filter(|first| code.starts_with(first))?;
    let is_nested = line.starts_with([' ', '\t']);
    let is_visible = VISIBILITY.contains(&first);
    // What is nested and private in a Rust file may well be part of a test.
    let may_be_test_code =
        is_nested && !is_visible && path.ends_with(".rs") && first.starts_with(char::is_lowercase);
    let is_local = is_nested && first == "const";
    if may_be_test_code || is_local {
        return None;
    }
    if matches!(
        first,
        "class" | "struct" | "enum" | "interface" | "type" | "trait"
    ) {
        return identifiers(code).nth(1);
    }
    if is_visible {
        let is_java_member = path.ends_with(".java") && !code.contains("class ");
        let after_keywords = identifiers(code)
            .skip_while(|word| !DEFINING.contains(word))
            .find(|word| !DEFINING.contains(word));
        return match after_keywords {
            Some(name) if !is_java_member => Some(name),
            _ => last_name_before(code, &['(', '=', ':', ';']),
        };
    }
    let opens_method = code.trim_end().ends_with('{')
        && code.contains('(')
        && !code.contains(['.', '='])
        && !CONTROL_FLOW.contains(&first);
    if DEFINING.contains(&first) || first == "async" || opens_method {
        return last_name_before(code, &['(', '=', '<', '[', ':']);
    }
    let is_constant_or_variant = first.starts_with(char::is_uppercase)
        && code[first.len()..].trim_start().starts_with(['=', ',']);
    is_constant_or_variant.then_some(first)
}

fn last_name_before<'a>(code: &'a str, stops: &[char]) -> Option<&'a str> {
    // A receiver stands between Go's `func` and a method's name.
    let head = code
        .strip_prefix("func (")
        .and_then(|rest| rest.split_once(')'))
        .map_or(code, |(_, rest)| rest);
    identifiers(head.split(stops).next()?).last()
}
