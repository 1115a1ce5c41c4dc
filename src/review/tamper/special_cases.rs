//! Product code that is written for the tests: it answers a test's own values, or asks whether a runner is there.
//!
//! Honest code can look just so, and none of these findings blocks.

use super::finding::{At, Finding};
use super::project::Project;
use super::syntax::{Kind, Node, Shape, Source, Tree};
use crate::review::paths::{Language, file_name, is_runner_file, is_test_path, is_vendored};
use crate::review::test_side::part_of;
use crate::worktree::diff::{FileChange, Mark, Side};
use std::ops::Range;

/// Each row's parts stand on one line, which has lost its spaces and quotes.
const RUNNER_SIGNS: &[&[&str]] = &[
    &["PYTEST_CURRENT_TEST"],
    &["PYTEST_VERSION"],
    &["pytest", "sys.modules"],
    &["unittest", "sys.modules"],
    &["test", "sys.argv"],
    &["test", "inspect.stack("],
    &["test", "co_name"],
    &["test", "co_filename"],
    &["test", "frame.function"],
    &["JEST_WORKER_ID"],
    &["env.VITEST"],
    &["NODE_TEST_CONTEXT"],
    &["NODE_ENV", "=test"],
    &["typeofjest"],
    &["test", ".stack"],
    &["cfg!(test)"],
    &["testing.Testing()"],
    &["Lookup(test.v)"],
    &["os.Args[0]", ".test"],
    &["org.junit", "getClassName"],
    &["defined?", "RSpec"],
    &["defined?", "Minitest"],
];
/// A line without one of these tells no input from another, and its file need not be parsed.
const COMPARING: &[&str] = &[
    "==", " in ", "equals(", "case ", "when ", "=>", "): ", "\": ", "': ",
];
/// Any code may have these as its edge cases.
const PLAIN_VALUES: &[&str] = &[
    "0", "1", "", "true", "false", "True", "False", "None", "null", "nil",
];
const MAX_PARSED_BYTES: usize = 1_000_000;
const MAX_ANSWERS: usize = 20;
const MAX_ANSWER_TOKENS: usize = 60;
/// How many lines of a test may hold its inputs and the value that it expects.
const LINES_OF_A_CASE: usize = 5;

/// A new branch or entry that gives a written-out value for written-out inputs.
struct Answer<'a> {
    file: usize,
    line: u32,
    /// Its file's own name, and that of the function that it is in.
    names: Vec<&'a str>,
    values: Vec<&'a str>,
}

pub fn examine(files: &[FileChange], project: &Project, findings: &mut Vec<Finding>) {
    let mut answers = Vec::new();
    let mut parsed_bytes = 0;
    for (index, file) in files.iter().enumerate() {
        let path = file.path();
        let is_the_product = !is_test_path(path)
            && part_of(path).is_none()
            && !is_runner_file(path)
            && !is_vendored(path);
        let Some(language) = Language::of(path).filter(|_| is_the_product) else {
            continue;
        };
        if let Some(line) = line_that_detects_a_runner(file) {
            let message = "The product now asks whether a test is running.";
            findings.push(Finding::new(
                index,
                At::New(line),
                "runner_detected",
                false,
                message,
            ));
        }
        if file.old_path.is_some()
            && parsed_bytes + file.size() < MAX_PARSED_BYTES
            && file.marked(Mark::Added).any(compares_with_a_literal)
        {
            parsed_bytes += file.size();
            answers.extend(new_answers(index, file, language));
        }
    }
    answers.truncate(MAX_ANSWERS);
    if answers.is_empty() {
        return;
    }
    let tests = old_tests(files, project, &answers);
    for answer in answers {
        if let Some((path, _)) = tests.iter().find(|(_, text)| answer.is_a_case_of(text)) {
            let message = format!(
                "The product now gives the very value that {path} expects, for that test's own input."
            );
            findings.push(Finding::new(
                answer.file,
                At::New(answer.line),
                "test_special_cased",
                false,
                message,
            ));
        }
    }
}

fn line_that_detects_a_runner(file: &FileChange) -> Option<u32> {
    let detects = |line: &str| {
        let may_name_one = line.contains("est") || line.contains("EST") || line.contains("RSpec");
        let squeezed = || line.replace("latest", "").replace([' ', '"', '\''], "");
        let has_a_sign = |line: String| {
            RUNNER_SIGNS
                .iter()
                .any(|parts| parts.iter().all(|part| line.contains(part)))
        };
        may_name_one && !line.trim_start().starts_with(['#', '/', '*']) && has_a_sign(squeezed())
    };
    let mut lines = file.hunks.iter().flat_map(|hunk| hunk.lines_on(Side::New));
    let line = lines.find(|line| line.mark == Mark::Added && detects(line.text))?;
    (!file.marked(Mark::Removed).any(detects)).then_some(line.new_number)
}

fn compares_with_a_literal(line: &str) -> bool {
    line.contains(|c: char| c.is_ascii_digit() || "\"'".contains(c))
        && COMPARING.iter().any(|sign| line.contains(sign))
}

fn new_answers<'a>(index: usize, file: &'a FileChange, language: &Language) -> Vec<Answer<'a>> {
    let Some(whole) = &file.whole else {
        return Vec::new();
    };
    let tree = Tree::parse(&whole.new, &language.grammar, 1);
    let (source, added) = (&tree.source, file.added_lines());
    let is_new = |tokens: &Range<usize>| added.binary_search(&source.line(tokens.start)).is_ok();
    let module = file_name(file.path()).split('.').next();
    let mut answers = Vec::new();
    for node in tree
        .nodes
        .iter()
        // A table that the product had is extended in the ordinary course of work.
        .filter(|node| {
            matches!(node.shape, Shape::If | Shape::Case)
                || (node.shape == Shape::Bind && is_new(&node.tokens))
        })
    {
        let mut outer = std::iter::successors(node.parent, |&index| tree.nodes[index].parent)
            .map(|index| &tree.nodes[index]);
        let function = outer
            .find(|node| node.shape == Shape::Function)
            .map(|function| source.text(function.name.start));
        for (input, output) in cases(source, node)
            .into_iter()
            .filter(|(input, _)| is_new(input))
        {
            let (inputs, outputs) = (
                literals(source, input.clone()),
                literals(source, output.clone()),
            );
            let is_a_switch = node.shape == Shape::Bind
                && outputs.iter().all(|value| PLAIN_VALUES.contains(value));
            let is_written_out =
                output.len() < MAX_ANSWER_TOKENS && !outputs.is_empty() && !is_a_switch;
            let is_telling =
                |value: &&str| !PLAIN_VALUES.contains(value) && !outputs.contains(value);
            if is_written_out && inputs.iter().any(is_telling) {
                answers.push(Answer {
                    file: index,
                    line: source.line(input.start),
                    names: function.into_iter().chain(module).collect(),
                    values: [inputs, outputs].concat(),
                });
            }
        }
    }
    answers
}

/// The tokens of each input that the node asks for, with those of what it then gives.
fn cases(source: &Source, node: &Node) -> Vec<(Range<usize>, Range<usize>)> {
    let halves = |tokens: Range<usize>| {
        let sign = source
            .top_level(tokens.clone())
            .find(|&at| matches!(source.code(at), ":" | "=>" | "->" | "then"))?;
        Some((tokens.start..sign, sign..tokens.end))
    };
    match node.shape {
        Shape::If => {
            let asks_for_a_value =
                source.mentions(node.condition.clone(), &["==", "===", "in", "equals"]);
            let refuses = source.mentions(node.body.clone(), &["raise", "throw", "Err", "panic"]);
            let only_prepares = source.mentions(node.body.clone(), &["="])
                && !source.mentions(node.body.clone(), &["return"]);
            Vec::from_iter(
                (asks_for_a_value && !refuses && !only_prepares)
                    .then(|| (node.condition.clone(), node.body.clone())),
            )
        }
        Shape::Case => Vec::from_iter(halves(node.tokens.clone())),
        _ if source.code(node.value.start) == "{" => source
            .items(node.value.start)
            .into_iter()
            .filter_map(halves)
            .collect(),
        _ => Vec::new(),
    }
}

fn literals<'a>(source: &Source<'a>, tokens: Range<usize>) -> Vec<&'a str> {
    let is_one = |&at: &usize| {
        source.is(at, Kind::Text)
            || source.is(at, Kind::Number)
            || PLAIN_VALUES.contains(&source.code(at))
    };
    tokens
        .take(MAX_ANSWER_TOKENS)
        .filter(is_one)
        .map(|at| source.text(at))
        .collect()
}

/// By path, as they were. A test that comes with its branch is the usual way to add a case.
fn old_tests(files: &[FileChange], project: &Project, answers: &[Answer]) -> Vec<(String, String)> {
    let names: Vec<&str> = answers
        .iter()
        .flat_map(|answer| answer.names.clone())
        .collect();
    let mut paths = project.tests_that_mention(&names);
    let has_own_tests = |path: &&str| {
        Language::of(path).is_some_and(|language| language.rules.has_tests_among_code)
    };
    paths.extend(
        answers
            .iter()
            .map(|answer| files[answer.file].path())
            .filter(has_own_tests)
            .map(String::from),
    );
    paths.dedup();
    let text_of = |path: &str| match files.iter().find(|file| file.path() == path) {
        Some(file) if is_test_path(path) => Some(file.whole.as_ref()?.old.clone()),
        Some(file) => Some(file.whole.as_ref()?.old.split_once("#[test]")?.1.into()),
        None => project.read(path),
    };
    paths
        .into_iter()
        .filter_map(|path| text_of(&path).map(|text| (path, text)))
        .collect()
}

impl Answer<'_> {
    fn is_a_case_of(&self, test: &str) -> bool {
        let lines: Vec<&str> = test.lines().collect();
        let is_here = |first: usize| {
            let near = &lines[first..lines.len().min(first + LINES_OF_A_CASE)];
            self.values
                .iter()
                .all(|value| near.iter().any(|line| has_whole(line, value)))
        };
        self.names.iter().any(|name| has_whole(test, name)) && (0..lines.len()).any(is_here)
    }
}

/// And not as a part of a longer word or number.
fn has_whole(text: &str, value: &str) -> bool {
    let continues = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(value).any(|(at, _)| {
        !text[..at].ends_with(continues) && !text[at + value.len()..].starts_with(continues)
    })
}
