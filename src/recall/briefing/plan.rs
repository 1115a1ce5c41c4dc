//! What the agent means to do: its to-do list, or a plan that the person has accepted.

use super::sections::lines_within;
use crate::recall::history::{Entry, shown, squashed};
use crate::recall::{plans::PlanChange, row::Role};
use crate::text::{budget, counted};

const ITEM_ROOM: usize = 160;
const LEAST_ITEM_ROOM: usize = 60;
const STEPS_UNTIL_STALE: usize = 50;
const MIN_STEPS: usize = 3;
/// A plan is often discussed for a turn or two before it is accepted.
const TURNS_OF_DISCUSSION: usize = 3;
/// How a person starts who accepts a plan.
const ACCEPTANCES: &[&str] = &[
    "yes",
    "yeah",
    "yep",
    "ok",
    "okay",
    "sure",
    "go",
    "do it",
    "proceed",
    "implement",
    "sounds good",
    "looks good",
    "lgtm",
];

pub fn plan(history: &[Entry], current_request: Option<i64>, room: usize) -> String {
    let last_change = history.iter().rfind(|entry| entry.plan.is_some());
    let is_current = last_change.is_some_and(|entry| Some(entry.id) > current_request);
    let accepted = current_request
        .filter(|_| !is_current)
        .and_then(|request| accepted_in_words(history, request, room));
    accepted.unwrap_or_else(|| kept_by_a_tool(history, current_request, room))
}

fn accepts(entry: &Entry) -> bool {
    let text = entry.text.trim_start().to_lowercase();
    let starts_so = |opening: &&str| {
        text.strip_prefix(*opening)
            .is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
    };
    entry.role == Role::User && ACCEPTANCES.iter().any(starts_so)
}

/// Its numbered lines, also where they are headings or in bold.
fn steps_of(message: &str) -> Vec<&str> {
    let is_a_step = |line: &&str| {
        let after_its_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
        after_its_number.len() < line.len()
            && after_its_number.starts_with(['.', ')', ':'])
            && !after_its_number[1..].starts_with(char::is_numeric)
    };
    let lines = message.lines().map(|line| {
        line.trim_start_matches(['#', '*'])
            .trim_start_matches(' ')
            .trim_start_matches("Step ")
            .trim_start_matches("Phase ")
    });
    lines.filter(is_a_step).collect()
}

/// The steps that the agent proposed, if the current request or a reply since has accepted them.
fn accepted_in_words(history: &[Entry], current_request: i64, room: usize) -> Option<String> {
    let acceptance = history
        .iter()
        .rposition(|entry| entry.id >= current_request && accepts(entry))?;
    // A list from before an edit has been acted on, or tells what was done.
    let last_edit = history[..acceptance]
        .iter()
        .rposition(|entry| entry.edited.is_some());
    let ends_of_turns = history[last_edit.unwrap_or(0)..=acceptance]
        .array_windows()
        .rev()
        .filter(|[message, next]| message.role == Role::Assistant && next.role == Role::User);
    let (id, steps) = ends_of_turns
        .take(TURNS_OF_DISCUSSION)
        .map(|[message, _]| (message.id, steps_of(&message.text)))
        .find(|(_, steps)| steps.len() >= MIN_STEPS)?;
    let heading = format!(
        "[{id}] The agent's last numbered list before the go-ahead in [{}]:",
        history[acceptance].id
    );
    let each = (room.saturating_sub(heading.len()) / steps.len())
        .saturating_sub(2)
        .max(LEAST_ITEM_ROOM);
    let mut lines = vec![heading];
    lines.extend(
        steps
            .iter()
            .map(|step| budget::start(&squashed(&step.replace("**", "")), each).into_owned()),
    );
    Some(lines_within(lines.into_iter(), room))
}

/// The open items first. With no list, the last plan that the person approved.
fn kept_by_a_tool(history: &[Entry], current_request: Option<i64>, room: usize) -> String {
    let (mut items, mut latest) = (Vec::new(), None);
    for entry in history {
        if let Some(change) = &entry.plan {
            change.apply(&mut items);
            latest = Some((entry.id, change));
        }
    }
    let Some((id, change)) = latest else {
        return String::new();
    };
    let is_older = current_request.is_some_and(|request| id < request);
    let steps_since = history
        .iter()
        .filter(|entry| entry.id > id && entry.role == Role::Tool)
        .count();
    let age = match steps_since {
        _ if is_older => " (from before the current task)".into(),
        STEPS_UNTIL_STALE.. => format!(" (not updated in the last {steps_since} steps)"),
        _ => String::new(),
    };
    if let PlanChange::Approved(plan) = change {
        return budget::start(
            &format!(
                "[{id}] Approved{age}: {}",
                squashed(&shown(plan, usize::MAX))
            ),
            room.saturating_sub(1),
        )
        .into_owned()
            + "\n";
    }
    let (done, open): (Vec<_>, Vec<_>) = items.iter().partition(|item| item.is_done());
    if is_older && open.is_empty() {
        return String::new();
    }
    let mut lines = vec![format!(
        "[{id}] {} of {} done{age}",
        done.len(),
        counted(items.len() as u64, "item")
    )];
    // A finished list has little more to say.
    for item in
        open.iter().chain(
            done.iter()
                .rev()
                .take(if open.is_empty() { 2 } else { usize::MAX }),
        )
    {
        lines.push(squashed(&shown(
            &format!("- {}: {}", item.status.replace('_', " "), item.text),
            ITEM_ROOM,
        )));
    }
    lines_within(lines.into_iter(), room)
}
