//! Where the test code is in a Rust file that also holds the product's.

use super::Language;
use super::syntax::{Shape, Source, Tree};
use std::ops::Range;

/// The name and the lines, from 0, of each outermost item that only a test build has.
pub fn rust_test_items(text: &str) -> Vec<(String, Range<usize>)> {
    marked_items(text, &[Shape::Class, Shape::Function, Shape::Bind])
}

/// The same for the functions, in whatever module.
pub fn rust_test_functions(text: &str) -> Vec<(String, Range<usize>)> {
    marked_items(text, &[Shape::Function])
}

fn marked_items(text: &str, shapes: &[Shape]) -> Vec<(String, Range<usize>)> {
    let Some(rust) = Language::of(".rs").filter(|_| text.contains("test")) else {
        return Vec::new();
    };
    let tree = Tree::parse(text, &rust.grammar, 1);
    let source = &tree.source;
    let mut items = Vec::new();
    let mut attributes = 0..0;
    let mut is_for_tests = false;
    let mut end_of_the_last = 0;
    for node in &tree.nodes {
        let tokens = &node.tokens;
        if tokens.start < end_of_the_last {
            continue;
        }
        if attributes.end != tokens.start {
            (attributes.start, is_for_tests) = (tokens.start, false);
        }
        if node.shape == Shape::Attribute && source.code(tokens.start + 1) == "[" {
            attributes.end = tokens.end;
            is_for_tests |= marks_test_code(source, source.inside(tokens.start + 1));
        } else if is_for_tests && shapes.contains(&node.shape) {
            let lines =
                source.line(attributes.start) as usize - 1..source.line(tokens.end - 1) as usize;
            items.push((source.code(node.name.start).into(), lines));
            end_of_the_last = tokens.end;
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
