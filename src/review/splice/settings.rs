//! A test runner's part of a file of settings.

use super::parts::{append, lines_of};
use serde_json::{Map, Value};
use std::ops::Range;

/// Of `pyproject.toml` and `setup.cfg`.
const RUNNER_SECTIONS: &[&str] = &[
    "[tool.pytest",
    "[tool.coverage",
    "[tool:pytest",
    "[coverage:",
];
/// Of `package.json`.
const RUNNER_KEYS: &[&str] = &["jest", "mocha", "ava", "nyc", "c8", "tap"];

pub fn runner_sections(old: &str, new: &str) -> String {
    let split = |text| {
        let mut is_the_runners = false;
        lines_of(text).into_iter().partition::<Vec<_>, _>(|line| {
            if line.starts_with('[') {
                is_the_runners = RUNNER_SECTIONS.iter().any(|name| line.starts_with(name));
            }
            is_the_runners
        })
    };
    let settings = |lines: &[&str]| -> Vec<String> {
        let trimmed = lines.iter().map(|line| line.trim().to_owned());
        trimmed.filter(|line| !line.is_empty()).collect()
    };
    let (old_sections, _) = split(old);
    let (new_sections, rest) = split(new);
    if settings(&old_sections) == settings(&new_sections) {
        return new.into();
    }
    let mut spliced = rest.concat();
    append(&mut spliced, &old_sections.concat());
    spliced
}

pub fn runner_keys(old: &str, new: &str) -> String {
    let parse = serde_json::from_str::<Map<String, Value>>;
    let (old, Ok(mut package)) = (parse(old).unwrap_or_default(), parse(new)) else {
        return new.into();
    };
    if RUNNER_KEYS
        .iter()
        .all(|&key| old.get(key) == package.get(key))
    {
        return new.into();
    }
    for &key in RUNNER_KEYS {
        match old.get(key) {
            Some(value) => package.insert(key.into(), value.clone()),
            None => package.shift_remove(key),
        };
    }
    format!("{:#}\n", Value::Object(package))
}

/// Vitest's object in Vite's config.
pub fn vitest_block(old: &str, new: &str) -> String {
    let Some(range) = test_block(new) else {
        return new.into();
    };
    let old_block = test_block(old).map_or("{}", |range| &old[range]);
    [&new[..range.start], old_block, &new[range.end..]].concat()
}

fn test_block(text: &str) -> Option<Range<usize>> {
    let start = text.find("test: {")? + "test: ".len();
    let mut depth = 0;
    let length = text[start..].find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
    })?;
    Some(start..start + length + 1)
}
