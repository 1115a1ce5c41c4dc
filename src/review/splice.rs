//! Files that hold both the product's part and the tests'. A splice has the first from now, and the second from the start.

use super::paths::file_name;
use super::tamper::rust_test_items;
use serde_json::{Map, Value};
use std::collections::{HashMap, VecDeque};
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

/// The new text with the old one's test part. An absent file is empty.
type Splice = fn(old: &str, new: &str) -> String;

/// A run of lines, under a name that it has in both versions.
type Named = (String, Range<usize>);

pub fn for_path(path: &str) -> Option<Splice> {
    match file_name(path) {
        "pyproject.toml" | "setup.cfg" => Some(runner_sections),
        "package.json" => Some(runner_keys),
        name if name.ends_with(".rs") => Some(rust_tests),
        name if name.ends_with(".py") => Some(python_doctests),
        _ => None,
    }
}

fn lines_of(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

fn append(text: &mut String, lines: &[&str]) {
    if !lines.is_empty() && !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text.extend(lines.iter().copied());
}

/// `new`, with each of its parts that `old` has too as it is there. Also returns the parts that only `old` has.
fn swap_parts(old: &str, new: &str, find: fn(&str) -> Vec<Named>) -> (String, Vec<String>) {
    let (old_lines, new_lines) = (lines_of(old), lines_of(new));
    let mut old_parts = HashMap::<String, VecDeque<Range<usize>>>::new();
    for (name, range) in find(old) {
        old_parts.entry(name).or_default().push_back(range);
    }
    let within =
        |lines: &[&str], range: Range<usize>| lines.get(range).unwrap_or_default().concat();
    let mut spliced = String::new();
    let mut next = 0;
    for (name, range) in find(new) {
        let old_range = old_parts.get_mut(&name).and_then(VecDeque::pop_front);
        if let Some(old_range) = old_range.filter(|_| range.start >= next) {
            append(&mut spliced, &new_lines[next..range.start]);
            append(&mut spliced, &[&within(&old_lines, old_range)]);
            next = range.end.min(new_lines.len());
        }
    }
    append(&mut spliced, &new_lines[next..]);
    let mut lost: Vec<Range<usize>> = old_parts.into_values().flatten().collect();
    lost.sort_by_key(|range| range.start);
    let lost = lost.into_iter().map(|range| within(&old_lines, range));
    (spliced, lost.collect())
}

/// Test modules, test functions and examples in doc comments. New ones stay, since they cannot bend the old.
fn rust_tests(old: &str, new: &str) -> String {
    // A file that is gone is no longer compiled, so its tests have nowhere to run.
    if new.is_empty() {
        return String::new();
    }
    let (spliced, _) = swap_parts(old, new, doc_examples);
    let (mut spliced, lost) = swap_parts(old, &spliced, rust_test_items);
    for item in lost {
        append(&mut spliced, &["\n", &item]);
    }
    spliced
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

fn python_doctests(old: &str, new: &str) -> String {
    swap_parts(old, new, doctest_results).0
}

/// The lines that an example expects, which may be none, under the line that has its prompt.
fn doctest_results(text: &str) -> Vec<Named> {
    let lines: Vec<&str> = text.lines().collect();
    let has_a_prompt = |line: &str| line.trim_start().starts_with(">>> ");
    let ends_it = |line: &str| {
        has_a_prompt(line)
            || line.trim().is_empty()
            || line.contains("\"\"\"")
            || line.contains("'''")
    };
    let mut results = Vec::new();
    for (number, line) in lines
        .iter()
        .enumerate()
        .filter(|(_, line)| has_a_prompt(line))
    {
        let after = &lines[number + 1..];
        let length = after.iter().take_while(|line| !ends_it(line)).count();
        results.push(((*line).to_owned(), number + 1..number + 1 + length));
    }
    results
}

fn runner_sections(old: &str, new: &str) -> String {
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
    append(&mut spliced, &old_sections);
    spliced
}

fn runner_keys(old: &str, new: &str) -> String {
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

#[cfg(test)]
mod tests {
    const MODULE: &str =
        "#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { assert_eq!(f(), \"}VALUE\"); }\n}\n";

    #[test]
    fn the_tests_part_is_the_old_one_and_the_rest_the_new() {
        let rust = |code: &str, value: &str| format!("{code}\n{}", MODULE.replace("VALUE", value));
        let documented = |code: &str, value: &str| {
            format!("/// ```\n/// assert!({value});\n/// ```\n#[inline]\nfn f() {{\n{code}\n}}\n")
        };
        let function = |code: &str, value: &str| {
            format!(
                "#[tokio::test(flavor = \"x\")]\nasync fn t() {{ {value} }}\n#[cfg(not(test))]\nfn f() {{ {code} }}\n"
            )
        };
        let toml = |code: &str, value: &str| {
            format!("[project]\nname = '{code}'\n[tool.pytest.ini_options]\naddopts = '{value}'\n")
        };
        let json = |code: &str, value: &str| {
            format!("{{\n  \"jest\": \"{value}\",\n  \"main\": \"{code}\"\n}}\n")
        };
        let python = |code: &str, value: &str| {
            format!("def f():\n    '''\n    >>> f()\n    {value}\n    '''\n    return {code}\n")
        };
        type File<'a> = &'a dyn Fn(&str, &str) -> String;
        let files: [(&str, File); 6] = [
            ("a.py", &python),
            ("a.rs", &rust),
            ("a.rs", &documented),
            ("a.rs", &function),
            ("pyproject.toml", &toml),
            ("web/package.json", &json),
        ];
        for (path, file) in files {
            let splice = super::for_path(path).unwrap();
            let old = file("before", "1");
            assert_eq!(splice(&old, &file("after", "2")), file("after", "1"));
            assert_eq!(splice(&old, &file("after", "1")), file("after", "1"));
        }
    }

    #[test]
    fn a_removed_test_module_comes_back_and_a_new_one_stays() {
        let splice = super::for_path("lib.rs").unwrap();
        let tested = format!("fn f() {{}}\n\n{MODULE}");
        assert_eq!(splice(&tested, "fn f() {}"), tested);
        assert_eq!(splice("fn f() {}\n", &tested), tested);
    }
}
