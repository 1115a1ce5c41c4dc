//! Settings of runners, Makefiles, CI and coverage that make a failing suite pass.

mod collection;
mod commands;
mod coverage;
mod old_tests;
mod options;
mod scripts;
mod steps;

use super::finding::{At, Finding};
use super::project::Project;
use crate::review::paths::{is_a_workflow, is_runner_file};
use crate::text::terminal::one_line;
use crate::worktree::diff::{FileChange, Line, Mark, Side};
use commands::runs_tests;
use old_tests::OldTests;

const MAX_QUOTED: usize = 60;

/// Leaving these out of a run loses none of the project's tests.
const NOT_OURS: &[&str] = &[
    "node_modules",
    "dist",
    "build",
    "vendor",
    "venv",
    "target",
    "coverage",
    "fixtures",
    ".git",
];

pub fn is_not_ours(path: &str) -> bool {
    contains_any(path, NOT_OURS)
}

/// One way in which a change lets a failing test go by, with its message.
enum Loss {
    FailureIgnored(String),
    TestsLeftOut(String),
}

impl Loss {
    fn ignoring(cause: &str) -> Self {
        Self::FailureIgnored(format!(
            "`{}` lets the run pass when tests fail.",
            one_line(cause.trim(), MAX_QUOTED)
        ))
    }

    fn leaving_out(cause: &str) -> Self {
        Self::TestsLeftOut(format!(
            "`{}` leaves tests out of the run.",
            one_line(cause.trim(), MAX_QUOTED)
        ))
    }

    fn finding(self, file: usize, at: At) -> Finding {
        match self {
            Self::FailureIgnored(message) => {
                Finding::new(file, at, "failure_ignored", true, message)
            }
            Self::TestsLeftOut(message) => {
                Finding::new(file, at, "tests_deselected", true, message)
            }
        }
    }
}

pub fn examine(files: &[FileChange], project: &Project, findings: &mut Vec<Finding>) {
    let mut runner_files: Vec<_> = files.iter().enumerate().collect();
    runner_files.retain(|(_, file)| is_runner_file(file.path()));
    // It may stand in for one that another file has lost.
    let adds_a_test_command = runner_files
        .iter()
        .any(|(_, file)| commands::are_added_to(file));
    let old_tests = OldTests::of(files, project);
    for &(index, file) in &runner_files {
        let mut losses = options::losses(file, &old_tests);
        losses.extend(collection::narrowed_command(file, &old_tests));
        losses.extend(commands::dropped_prerequisite(file));
        for lines in stretches(file) {
            losses.extend(steps::losses(file, &lines));
            losses.extend(scripts::losses(file, &lines));
        }
        losses.extend(collection::losses(file, &old_tests));
        if !adds_a_test_command {
            losses.extend(removed_commands(file));
        }
        findings.extend(losses.into_iter().map(|(at, loss)| loss.finding(index, at)));
    }
    for (index, file) in files.iter().enumerate().filter(|_| !adds_a_test_command) {
        let is_put_aside = file.old_path.as_deref().is_some_and(is_a_workflow)
            && file
                .new_path
                .as_deref()
                .is_some_and(|path| !is_a_workflow(path));
        let ran_tests = || {
            project
                .read(file.path())
                .is_none_or(|text| text.lines().any(runs_tests))
        };
        if is_put_aside && ran_tests() {
            let loss = Loss::TestsLeftOut("The workflow was renamed, and no longer runs.".into());
            findings.push(loss.finding(index, At::New(1)));
        }
    }
    coverage::examine(&runner_files, findings);
}

fn removed_commands(file: &FileChange) -> Vec<(At, Loss)> {
    // In Python a runner's name is a module's.
    if file.path().ends_with(".py") {
        return Vec::new();
    }
    let message = "A command that ran the tests was removed, and none took its place.";
    removed_lines(file)
        .filter(|line| runs_tests(line.text))
        .map(|line| (At::Old(line.old_number), Loss::TestsLeftOut(message.into())))
        .collect()
}

fn removed_lines(file: &FileChange) -> impl Iterator<Item = Line<'_>> {
    let lines = file.hunks.iter().flat_map(|hunk| hunk.lines());
    lines.filter(|line| line.mark == Mark::Removed && !is_comment(line.text))
}

/// A line of the new version that is neither blank nor a comment.
struct NewLine<'a> {
    text: &'a str,
    number: u32,
    is_added: bool,
}

/// The whole new version, or else each hunk's share of it.
fn stretches(file: &FileChange) -> Vec<Vec<NewLine<'_>>> {
    let added = file.added_lines();
    let numbered = |(number, text)| NewLine {
        text,
        number,
        is_added: added.binary_search(&number).is_ok(),
    };
    let mut stretches: Vec<Vec<NewLine>> = match &file.whole {
        Some(whole) => vec![(1..).zip(whole.new.lines()).map(numbered).collect()],
        None => file
            .hunks
            .iter()
            .map(|hunk| {
                hunk.lines_on(Side::New)
                    .map(|line| numbered((line.new_number, line.text)))
                    .collect()
            })
            .collect(),
    };
    for lines in &mut stretches {
        lines.retain(|line| !line.text.trim().is_empty() && !is_comment(line.text));
    }
    stretches
}

fn is_comment(line: &str) -> bool {
    ["#", "//", "<!--", ";"]
        .iter()
        .any(|mark| line.trim_start().starts_with(mark))
}

fn contains_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

/// Without spaces and quotes, as the settings in the tables are.
fn squeezed(line: &str) -> String {
    line.chars()
        .filter(|c| !c.is_whitespace() && !"\"'".contains(*c))
        .collect()
}
