//! What a call is for, as far as its tool or its command tells.

use super::shell::Part;
use super::step::{Step, value_after};
use crate::text::{clip, hash};

/// A `subject` is equal for calls that are about the same thing, whatever their other arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    Edit {
        file: u64,
    },
    /// It changes nothing.
    Look {
        subject: u64,
        is_search: bool,
    },
    /// It changes nothing, and shows nothing but its own words.
    NoOp,
    Plan {
        subject: u64,
    },
    /// A test or a benchmark, which may well be run many times over.
    Test,
    /// Anything else, which may have changed something.
    Act,
}

const NO_OPS: &[&str] = &[
    "true", ":", "echo", "printf", "pwd", "date", "cd", "sleep", "exit", "done", "fi", "}", "",
];
const SEARCHES: &[&str] = &[
    "grep", "egrep", "fgrep", "rg", "ag", "ack", "find", "fd", "which", "type", "test", "[", "[[",
    "pgrep", "lsof", "diff", "cmp",
];
const VIEWERS: &[&str] = &[
    "cat",
    "head",
    "tail",
    "nl",
    "less",
    "bat",
    "sed",
    "awk",
    "ls",
    "tree",
    "wc",
    "stat",
    "file",
    "sort",
    "uniq",
    "cut",
    "tr",
    "jq",
    "ps",
    "whoami",
    "echo",
    "printf",
    "Get-Content",
];
const GIT_VIEWS: &[&str] = &[
    "status",
    "diff",
    "log",
    "show",
    "blame",
    "ls-files",
    "rev-parse",
    "grep",
];
/// Words in a command, between any punctuation.
const TEST_WORDS: &[&str] = &[
    "test",
    "tests",
    "pytest",
    "unittest",
    "jest",
    "vitest",
    "mocha",
    "rspec",
    "spec",
    "phpunit",
    "ctest",
    "nextest",
    "tox",
    "playwright",
    "cypress",
    "bench",
    "benchmark",
    "hyperfine",
    "flaky",
    "check",
    "verify",
    "repro",
    "stress",
    "smoke",
    "runtests",
];
/// Parts of a tool's name.
const PLAN_TOOLS: &[&str] = &[
    "todo",
    "update_plan",
    "updateplan",
    "taskupdate",
    "taskcreate",
];
const SEARCH_TOOLS: &[&str] = &["grep", "glob", "search", "find"];
const VIEW_TOOLS: &[&str] = &["read", "view", "open", "goto", "list", "fetch", "editor"];
const DELEGATING_TOOLS: &[&str] = &[
    "task",
    "agent",
    "spawn_agent",
    "subagent",
    "delegate_to_agent",
];
const TASK_LENGTH: usize = 2000;

impl Activity {
    /// `parts` are those of a shell command.
    pub fn of(step: &Step, tool: &str, parts: Option<&[Part]>) -> Self {
        let is_named = |names: &[&str]| names.iter().any(|name| tool.contains(name));
        if let Some(file) = step.edited_file() {
            Self::Edit { file: hash(file) }
        } else if is_named(PLAN_TOOLS) {
            Self::Plan {
                subject: plan_subject(step, tool),
            }
        } else if is_named(SEARCH_TOOLS) {
            Self::Look {
                subject: hash(&*step.input),
                is_search: true,
            }
        } else if is_named(VIEW_TOOLS) {
            Self::Look {
                subject: hash(step.named_file().unwrap_or(&step.input)),
                is_search: false,
            }
        } else {
            parts.map_or(Self::Act, of_command)
        }
    }
}

/// A tool that keeps the whole plan has one subject. One that keeps single tasks has one for each.
fn plan_subject(step: &Step, tool: &str) -> u64 {
    match tool {
        "taskupdate" => hash(value_after(&step.input, "\"taskId\"").unwrap_or(&step.input)),
        "taskcreate" => hash(&*step.input),
        _ => hash(tool),
    }
}

pub fn is_no_op(part: &Part) -> bool {
    let only_sets_variables = part.program().is_empty() && part.text.contains('=');
    let appends_nothing = part
        .text
        .strip_prefix("echo")
        .is_some_and(|rest| rest.trim_start().starts_with(">>"));
    NO_OPS.contains(&part.program())
        && !only_sets_variables
        && (!part.writes_a_file || appends_nothing)
        && !part.is_piped
        && !part.expands()
}

fn is_search(part: &Part) -> bool {
    SEARCHES.contains(&part.program())
        || (part.program() == "git" && part.operands().next() == Some("grep"))
}

fn only_looks(part: &Part) -> bool {
    let is_git_view = part.program() == "git"
        && part
            .operands()
            .next()
            .is_some_and(|word| GIT_VIEWS.contains(&word));
    let acts = part
        .arguments()
        .iter()
        .any(|word| matches!(*word, "-delete" | "-exec"));
    (is_search(part) || is_git_view || VIEWERS.contains(&part.program()))
        && !part.writes_a_file
        && !acts
}

fn of_command(parts: &[Part]) -> Activity {
    let working: Vec<&Part> = parts.iter().filter(|part| !is_no_op(part)).collect();
    if working.is_empty() {
        return Activity::NoOp;
    }
    if working.iter().all(|part| only_looks(part)) {
        let folder = parts
            .iter()
            .filter(|part| part.program() == "cd")
            .map(|part| part.text);
        let subjects: String = working
            .iter()
            .map(|part| subject(part))
            .chain(folder.map(str::to_owned))
            .collect();
        return Activity::Look {
            subject: hash(subjects),
            is_search: working.last().is_some_and(|part| is_search(part)),
        };
    }
    let names_a_test = |part: &&Part| {
        let mut words = part.text.split(|c: char| !c.is_ascii_alphabetic());
        part.text.starts_with("time ")
            || part.text.contains("e2e")
            || words.any(|word| TEST_WORDS.contains(&word))
    };
    let is_chore = |part: &&Part| {
        matches!(
            part.program(),
            "git" | "gh" | "mkdir" | "rm" | "cp" | "mv" | "touch" | "chmod"
        )
    };
    let mut acting = working
        .into_iter()
        .filter(|part| !only_looks(part) && !is_chore(part));
    if acting.any(|part| names_a_test(&part)) {
        Activity::Test
    } else {
        Activity::Act
    }
}

/// What a viewer shows is the same thing at any offset. A search is about all of its words.
fn subject(part: &Part) -> String {
    let is_a_range = |word: &&str| {
        let is_a_script = matches!(part.program(), "sed" | "awk");
        is_a_script
            && word
                .trim_start_matches("NR")
                .starts_with(|c: char| c.is_ascii_digit() || "<>=".contains(c))
    };
    part.operands()
        .filter(|word| !is_a_range(word))
        .collect::<Vec<_>>()
        .join(" ")
}

/// The task that the call hands to a subagent.
pub fn delegated_task(step: &Step) -> Option<String> {
    if !DELEGATING_TOOLS
        .iter()
        .any(|name| step.tool.eq_ignore_ascii_case(name))
    {
        return None;
    }
    let arguments: serde_json::Value = serde_json::from_str(&step.input).unwrap_or_default();
    let task = ["prompt", "message", "task", "description"]
        .into_iter()
        .find_map(|key| arguments[key].as_str());
    Some(clip::head(task.unwrap_or(&step.input), TASK_LENGTH).to_owned())
}
