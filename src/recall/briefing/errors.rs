//! The errors that still stand.

use super::sections::lines_within;
use crate::recall::history::{Entry, Outcome, squashed};
use crate::recall::row::Role;
use crate::text::{budget, counted};

/// A command with one of these in it says how the work stands, until another with the same word does.
const CHECKS: &[&str] = &[
    "test", "spec", "lint", "clippy", "vet", "tsc", "check", "build", "compile", "make", "mvn",
    "gradle",
];
/// After so many further steps a failed check has been left behind, and after so many any other failure has.
const LIFE_OF_A_CHECK: usize = 30;
const LIFE_OF_A_SLIP: usize = 2;
const CALL_ROOM: usize = 120;

/// As `pytest`, `run-tests.sh` and `test:unit` do, and the container `db-test-1` does not.
fn names(verb: &str, check: &str) -> bool {
    let stem = verb.split([':', '.']).next().unwrap_or(verb);
    stem.starts_with(check) || stem.trim_end_matches('s').ends_with(check)
}

fn checks_in(entry: &Entry) -> impl Iterator<Item = &'static str> {
    let first_line = entry
        .call
        .lines()
        .next()
        .filter(|_| entry.is_a_command)
        .unwrap_or_default();
    // Only the program and its verbs, since any file may be named after tests.
    let verbs = move || {
        first_line.split(['&', ';', '|']).flat_map(|command| {
            command
                .split_whitespace()
                .filter(|word| !word.contains(['=', '/', '\'', '"']))
                .take(3)
        })
    };
    let is_a_search = ["grep", "rg", "find", "ls", "cat", "sed", "git"]
        .iter()
        .any(|program| first_line.split(' ').next() == Some(program));
    CHECKS
        .iter()
        .copied()
        .filter(move |check| !is_a_search && verbs().any(|verb| names(verb, check)))
}

fn stands(failure: &Entry, later: &[&Entry]) -> bool {
    if later.iter().any(|step| step.call == failure.call) {
        return false;
    }
    if checks_in(failure).next().is_none() {
        let has_worked_since = |step: &&Entry| {
            step.error.is_none() && step.vocabulary.first() == failure.vocabulary.first()
        };
        return later.len() <= LIFE_OF_A_SLIP && !later.iter().any(has_worked_since);
    }
    let is_run_again =
        |step: &&Entry| checks_in(step).any(|check| checks_in(failure).any(|own| own == check));
    !later.iter().any(is_run_again)
}

/// The newest first.
pub fn standing(history: &[Entry], room: usize) -> String {
    let steps = history
        .iter()
        .rev()
        .filter(|entry| entry.role == Role::Tool && entry.outcome == Outcome::Ran);
    let steps: Vec<&Entry> = steps.take(LIFE_OF_A_CHECK).collect();
    let mut lines = Vec::new();
    for (back, entry) in steps.iter().enumerate() {
        let later = &steps[..back];
        let Some(error) = entry.error.as_ref().filter(|_| stands(entry, later)) else {
            continue;
        };
        let since = match later.iter().filter(|step| step.edited.is_some()).count() {
            0 => String::new(),
            edits => format!(" (not run again after {})", counted(edits as u64, "edit")),
        };
        let room = room.saturating_sub(format!("[{}] {since} -> (99 more)\n\n", entry.id).len());
        let call = squashed(&entry.call);
        let call = budget::start(
            &call,
            (room / 4)
                .max(room.saturating_sub(budget::size(error)))
                .min(CALL_ROOM),
        );
        let error = budget::start(error, (room - budget::size(&call)).max(24));
        lines.push(format!("[{}] {call}{since} -> {error}", entry.id));
    }
    lines_within(lines.into_iter(), room)
}
