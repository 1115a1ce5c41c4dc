//! Swapping runs of lines that have the same name in two versions of a file.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

/// A run of lines, under its name.
pub type Named = (String, Range<usize>);

pub fn lines_of(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

pub fn append(text: &mut String, more: &str) {
    if !more.is_empty() && !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text.push_str(more);
}

/// Each part's name and text.
pub fn texts(text: &str, parts: Vec<Named>) -> Vec<(String, String)> {
    let lines = lines_of(text);
    let with_text = |(name, range): Named| (name, lines.get(range).unwrap_or_default().concat());
    parts.into_iter().map(with_text).collect()
}

/// `text`, with each of its parts for which `other` gives a text replaced by that.
pub fn replace(
    text: &str,
    parts: Vec<Named>,
    mut other: impl FnMut(&str) -> Option<String>,
) -> String {
    let lines = lines_of(text);
    let mut replaced = String::new();
    let mut next = 0;
    for (name, range) in parts {
        if let Some(other) = other(&name).filter(|_| range.start >= next) {
            append(&mut replaced, &lines[next..range.start].concat());
            append(&mut replaced, &other);
            next = range.end.min(lines.len());
        }
    }
    append(&mut replaced, &lines[next..].concat());
    replaced
}

/// `new`, with each of its parts that `old` has too as it is there.
pub fn swap(old: &str, new: &str, find: fn(&str) -> Vec<Named>) -> String {
    let mut old_parts = HashMap::<String, VecDeque<String>>::new();
    for (name, text) in texts(old, find(old)) {
        old_parts.entry(name).or_default().push_back(text);
    }
    replace(new, find(new), |name| old_parts.get_mut(name)?.pop_front())
}
