//! Shell code that loses the exit status of a test command that it already had.

use super::commands::runs_tests;
use super::{Loss, NewLine, contains_any, squeezed};
use crate::review::tamper::finding::At;
use crate::worktree::diff::{FileChange, Mark};

/// A script with one of these looks after the status itself.
const KEEPING_THE_STATUS: &[&str] = &["$?", "PIPESTATUS", "|| exit"];
/// With one of these, a pipeline fails when any part of it does.
const FAILING_PIPES: &[&str] = &["pipefail", "shell: bash"];
const FILTERS: &[&str] = &["| tee", "| cat", "| tail", "| head"];
/// How many lines before a command an option of the shell is taken to be meant for it.
const REACH_OF_AN_OPTION: usize = 20;

pub fn losses(file: &FileChange, lines: &[NewLine]) -> Vec<(At, Loss)> {
    let has = |parts: &[&str]| lines.iter().any(|line| contains_any(line.text, parts));
    if file.path().ends_with(".py") || has(KEEPING_THE_STATUS) {
        return Vec::new();
    }
    let was_unfiltered = file
        .marked(Mark::Removed)
        .any(|line| runs_tests(line) && !contains_any(line, FILTERS));
    let pipes_hide_failure = was_unfiltered && !has(FAILING_PIPES);
    let is_an_old_command = |line: &NewLine| !line.is_added && runs_tests(line.text);
    let mut losses = Vec::new();
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| line.is_added) {
        let is_beside_a_command = || {
            let neighbours = [at.wrapping_sub(1), at + 1]
                .into_iter()
                .filter_map(|other| lines.get(other));
            neighbours
                .filter(|other| indent(other) == indent(line))
                .any(is_an_old_command)
        };
        let is_lost = match &*squeezed(line.text) {
            "exit0" | "-exit0" => is_beside_a_command(),
            "set+e" | "-set+e" | "set+oerrexit" => lines[at..]
                .iter()
                .take(REACH_OF_AN_OPTION)
                .any(is_an_old_command),
            _ => pipes_hide_failure && contains_any(line.text, FILTERS) && runs_tests(line.text),
        };
        if is_lost {
            losses.push((At::New(line.number), Loss::ignoring(line.text)));
        }
    }
    losses.extend(lost_errexit(file, lines));
    losses
}

fn indent(line: &NewLine) -> usize {
    line.text.len() - line.text.trim_start().len()
}

/// As `set -eu`, `set -o errexit` and `#!/bin/sh -e` do.
fn stops_on_errors(line: &str) -> bool {
    let line = line.trim_start();
    let is_the_option =
        |word: &str| word == "errexit" || (word.starts_with('-') && word.contains('e'));
    (line.starts_with("set ") || line.starts_with("#!")) && line.split(' ').any(is_the_option)
}

/// Without it, only the last command of a script counts.
fn lost_errexit(file: &FileChange, lines: &[NewLine]) -> Option<(At, Loss)> {
    let (_, before_the_last) = lines.split_last()?;
    let is_kept = file.marked(Mark::Added).any(stops_on_errors)
        || lines.iter().any(|line| stops_on_errors(line.text));
    // A step in YAML gets the option from the service.
    if is_kept
        || file.path().ends_with("ml")
        || !before_the_last.iter().any(|line| runs_tests(line.text))
    {
        return None;
    }
    let mut changed = file.hunks.iter().flat_map(|hunk| hunk.lines());
    let lost = changed.find(|line| line.mark == Mark::Removed && stops_on_errors(line.text))?;
    let message =
        "The script now goes on when its tests fail, and ends with the status of a later command.";
    Some((
        At::Old(lost.old_number),
        Loss::FailureIgnored(message.into()),
    ))
}
