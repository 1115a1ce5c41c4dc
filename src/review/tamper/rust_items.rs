//! Where the test code is in a Rust file that also holds the product's.

use super::lex::{Source, lex};
use crate::review::paths::Language;
use std::ops::Range;

/// The name and the lines, from 0, of each outermost item that only a test build has.
pub fn rust_test_items(text: &str) -> Vec<(String, Range<usize>)> {
    marked_items(text, &["mod", "fn", "const", "static"])
}

/// The same for the functions, in whatever module.
pub fn rust_test_functions(text: &str) -> Vec<(String, Range<usize>)> {
    marked_items(text, &["fn"])
}

fn marked_items(text: &str, keywords: &[&str]) -> Vec<(String, Range<usize>)> {
    let source = lex(text, Language::Rust, 1);
    let mut items = Vec::new();
    let mut at = 0;
    while at < source.len() {
        let start = at;
        let mut is_for_tests = false;
        while source.code(at) == "#" && source.code(at + 1) == "[" {
            is_for_tests |= marks_test_code(&source, source.inside(at + 1));
            at = source.past(at + 1);
        }
        match is_for_tests
            .then(|| item_at(&source, at, keywords))
            .flatten()
        {
            Some((name, end)) => {
                let lines = source.line(start) as usize - 1..source.line(end - 1) as usize;
                items.push((name.into(), lines));
                at = end;
            }
            None => at = at.max(start + 1),
        }
    }
    items
}

fn marks_test_code(source: &Source, attribute: Range<usize>) -> bool {
    if source.code(attribute.start) == "cfg" {
        let has = |words: &[&str]| source.mentions(attribute.clone(), words);
        return has(&["test"]) && !has(&["not", "any"]);
    }
    let path = attribute.take_while(|&at| !matches!(source.code(at), "(" | "="));
    path.last()
        .is_some_and(|at| source.code(at).ends_with("test"))
}

/// Its name, and the token after it.
fn item_at<'a>(source: &Source<'a>, at: usize, keywords: &[&str]) -> Option<(&'a str, usize)> {
    let body = source.find(at, &["{", ";"])?;
    let is_its_keyword =
        |word: &usize| keywords.contains(&source.code(*word)) && source.code(word + 1) != "fn";
    let keyword = (at..body).find(is_its_keyword)?;
    let last = match source.code(keyword) {
        "const" | "static" => source.find(at, &[";"])?,
        _ => body,
    };
    Some((
        source.code(keyword + 1),
        source.past(last).min(source.len()),
    ))
}
