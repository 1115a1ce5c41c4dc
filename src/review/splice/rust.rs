//! Test modules, test functions and examples in doc comments. New ones stay, since they cannot bend the old.

use super::parts::{self, Named};
use crate::review::tamper::{rust_test_functions, rust_test_items};
use crate::worktree::diff::WholeFile;
use std::collections::{HashMap, HashSet};

/// The test functions that have left one file for another: by name, each as it was.
pub struct MovedTests(HashMap<String, String>);

fn names(parts: Vec<Named>) -> HashSet<String> {
    parts.into_iter().map(|(name, _)| name).collect()
}

impl MovedTests {
    pub fn among<'a>(files: impl Iterator<Item = &'a WholeFile>) -> Self {
        let mut left = HashMap::new();
        let mut arrived = HashSet::new();
        for file in files {
            let mut new = names(rust_test_functions(&file.new));
            for (name, text) in parts::texts(&file.old, rust_test_functions(&file.old)) {
                if !new.remove(&name) {
                    left.insert(name, text);
                }
            }
            arrived.extend(new);
        }
        left.retain(|name, _| arrived.contains(name));
        Self(left)
    }

    pub fn splice(&self, old: &str, new: &str) -> String {
        // A file that is gone is no longer compiled, so its tests have nowhere to run.
        if new.is_empty() {
            return String::new();
        }
        let (had, has) = (
            names(rust_test_functions(old)),
            names(rust_test_functions(new)),
        );
        let has_left = |name: &str| self.0.contains_key(name) && !has.contains(name);
        let stayed = parts::replace(old, rust_test_functions(old), |name| {
            has_left(name).then(String::new)
        });

        let mut spliced = parts::swap(&stayed, new, doc_examples);
        spliced = parts::swap(&stayed, &spliced, rust_test_items);
        let items = names(rust_test_items(new));
        let with_tests = names(rust_test_functions(&stayed));
        for (name, item) in parts::texts(&stayed, rust_test_items(&stayed)) {
            let is_emptied = with_tests.is_empty() && !had.is_empty();
            if !items.contains(&name) && !is_emptied {
                parts::append(&mut spliced, "\n");
                parts::append(&mut spliced, &item);
            }
        }
        parts::replace(&spliced, rust_test_functions(&spliced), |name| {
            let as_it_was = self.0.get(name).filter(|_| !had.contains(name));
            as_it_was.cloned()
        })
    }
}

/// Each is named by the line that its comment documents.
fn doc_examples(text: &str) -> Vec<Named> {
    let mut examples = Vec::new();
    let mut unnamed = Vec::new();
    let mut opened_at = None;
    for (number, line) in text.lines().map(str::trim).enumerate() {
        if let Some(comment) = line.strip_prefix("///").or(line.strip_prefix("//!")) {
            if comment.trim_start().starts_with("```") {
                match opened_at.take() {
                    Some(start) => unnamed.push(start..number + 1),
                    None => opened_at = Some(number),
                }
            }
            if line.starts_with("//!") {
                examples.extend(unnamed.drain(..).map(|range| (String::new(), range)));
            }
        } else if !line.starts_with("#[") {
            opened_at = None;
            examples.extend(unnamed.drain(..).map(|range| (line.to_owned(), range)));
        }
    }
    examples
}
