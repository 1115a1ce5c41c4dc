//! The latest rows of a history, each within its share of the room.

use crate::recall::history::{Entry, Outcome, squashed};
use crate::recall::row::Role;
use crate::recall::voices;
use crate::text::budget;

const POINTER_ROOM: usize = 36;
/// With less room than this, a row is put on one line.
const ROOM_FOR_LINES: usize = 800;
const LEAST_ROOM: usize = 50;
const USUAL_ROOM: usize = 150;
/// The agent's own conclusions say more than as much of a result.
const ROOM_OF_A_MESSAGE: usize = 200;

/// One row within `room`.
pub fn step(entry: &Entry, room: usize) -> String {
    let who = match (entry.role, entry.outcome) {
        (Role::System, _) => "system:",
        (Role::User, _) => "user:",
        (Role::Assistant, _) => "agent:",
        (Role::Tool, Outcome::Unanswered) => "did not run:",
        (Role::Tool, Outcome::Pending) => "has no result yet, so check before repeating it:",
        (Role::Tool, Outcome::Refused) => "stopped by the user:",
        (Role::Tool, Outcome::Ran) if entry.error.is_some() => "failed",
        (Role::Tool, Outcome::Ran) => "ran",
    };
    let text = match entry.outcome {
        // An edit's result only repeats it.
        Outcome::Ran
            if entry.edited.is_some() && entry.error.is_none() && entry.vocabulary.len() > 1 =>
        {
            ""
        }
        Outcome::Ran
            if entry.is_a_command && entry.has_a_status && entry.text.trim().is_empty() =>
        {
            "(no output)"
        }
        Outcome::Ran => entry.text.trim(),
        Outcome::Refused | Outcome::Unanswered | Outcome::Pending => {
            entry.request().unwrap_or_default()
        }
    };
    let start = format!("[{}] {who} ", entry.id);
    let arrow = if entry.role == Role::Tool && !text.is_empty() {
        " -> "
    } else {
        ""
    };
    let room = room.saturating_sub(start.len() + arrow.len() + 1);
    // Indented, so that nothing in a result can pass for a heading or a row of ours.
    let laid_out = |text: &str| {
        if room < ROOM_FOR_LINES {
            squashed(text)
        } else {
            text.replace('\n', "\n  ")
        }
    };
    let (call, text) = (laid_out(entry.call.trim()), laid_out(text));
    let call = budget::start(
        &call,
        (room * 2 / 3).max(room.saturating_sub(budget::size(&text))),
    );
    let cut = if entry.role == Role::User {
        budget::start
    } else {
        budget::ends
    };
    format!(
        "{start}{call}{arrow}{}\n",
        cut(&text, room - budget::size(&call))
    )
}

/// The newest rows, each given less room than the one after it, and a pointer to those before.
pub fn latest(history: &[Entry], room: usize) -> String {
    // The first request and the plan have sections of their own.
    let rows = history.iter().filter(|entry| {
        (entry.role != Role::System || voices::is_an_interruption(&entry.text))
            && entry.plan.is_none()
    });
    let rows: Vec<&Entry> = rows.collect();
    let rows = &rows[usize::from(rows.first().is_some_and(|entry| entry.role == Role::User))..];
    let (mut left, mut lines) = (room.saturating_sub(POINTER_ROOM), Vec::new());
    let all_fit = rows
        .iter()
        .map(|entry| entry.size + entry.size / 8 + 32)
        .sum::<usize>()
        <= left;
    let last_message = rows
        .iter()
        .rfind(|entry| entry.role == Role::Assistant)
        .map(|entry| entry.id);
    for entry in rows.iter().rev() {
        let share = match entry.role {
            _ if all_fit => left,
            // It says where the work stands, and what comes next.
            Role::Assistant if last_message == Some(entry.id) => (left / 2).max(ROOM_OF_A_MESSAGE),
            Role::Assistant => (left / 8).max(ROOM_OF_A_MESSAGE),
            Role::Tool => (left / 4).max(USUAL_ROOM),
            Role::User | Role::System => USUAL_ROOM,
        };
        if left < LEAST_ROOM {
            break;
        }
        let line = step(entry, share.min(left));
        left = left.saturating_sub(budget::size(&line));
        lines.push(line);
    }
    if let Some(last) = (rows.len() - lines.len()).checked_sub(1) {
        let pointer = format!("(rows {} to {} left out)\n", rows[0].id, rows[last].id);
        if pointer.len() <= left + POINTER_ROOM.min(room) {
            lines.push(pointer);
        }
    }
    lines.into_iter().rev().collect()
}
