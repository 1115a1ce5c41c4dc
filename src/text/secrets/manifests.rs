//! A Kubernetes `Secret`, all of whose data is secret, whatever its keys are called.

use super::values::{Form, is_a_placeholder};
use super::{indent_of, span_in};
use std::ops::Range;

/// How far before and after its `kind` a manifest is read.
const MAX_MANIFEST_BYTES: usize = 32_768;

/// `name` is the `Secret` of `kind: Secret`.
pub fn data_of_a_secret(text: &str, name: &Range<usize>) -> Vec<Range<usize>> {
    let Some(before) = text[..name.end].strip_suffix("kind: Secret") else {
        return Vec::new();
    };
    let line_start = before.trim_end_matches([' ', '-']).len();
    let indent = before.len() - line_start;
    if line_start > 0 && !before[..line_start].ends_with('\n') {
        return Vec::new();
    }
    // `kubectl` prints the keys in alphabetical order, so `data` may come first.
    let earlier =
        &text[text.ceil_char_boundary(line_start.saturating_sub(MAX_MANIFEST_BYTES))..line_start];
    let later = &text[name.end..text.floor_char_boundary(name.end + MAX_MANIFEST_BYTES)];
    let is_inside = |line: &&str| {
        let is_of_another = line.starts_with("---") || line.trim_start().starts_with("kind: ");
        !is_of_another && (indent_of(line) >= indent || line.trim().is_empty())
    };
    let start = line_start
        - earlier
            .split_inclusive('\n')
            .rev()
            .take_while(is_inside)
            .map(str::len)
            .sum::<usize>();
    let end = name.end
        + later
            .split_inclusive('\n')
            .take_while(is_inside)
            .map(str::len)
            .sum::<usize>();
    values_under_data(text, start..end, indent)
}

fn values_under_data(text: &str, manifest: Range<usize>, indent: usize) -> Vec<Range<usize>> {
    let mut values = Vec::new();
    let mut is_in_the_data = false;
    let mut indent_of_keys = None;
    for line in text[manifest].lines() {
        let content = line.trim();
        if content.is_empty() || content.starts_with('#') {
            continue;
        }
        if indent_of(line) <= indent {
            is_in_the_data = matches!(content, "data:" | "stringData:");
            indent_of_keys = None;
        } else if is_in_the_data {
            let has_a_key = indent_of(line) <= *indent_of_keys.get_or_insert(indent_of(line));
            let value = match content.split_once(": ") {
                Some((_, value)) if has_a_key => value.trim_start(),
                None if has_a_key => continue,
                _ => content,
            };
            let is_a_template = value.contains("{{") || value.starts_with(['|', '>']);
            if !is_a_template && !is_a_placeholder(value.trim_matches(['"', '\'']), Form::Quoted) {
                values.push(span_in(text, value));
            }
        }
    }
    values
}
