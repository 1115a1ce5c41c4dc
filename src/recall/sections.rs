//! The sections of a briefing. Each is given its room, in quarters of a token, and keeps within it.

use super::candidates::{Action, Hint};
use super::history::{Entry, squashed};
use super::{nodes::Node, row::Role};
use crate::text::{anchors, budget, counted};
use indexmap::IndexMap;

const POINTER_ROOM: usize = 36;
const FIRM_WORDS: &[&str] = &[
    "never",
    "do not",
    "don't",
    "must not",
    "always",
    "constraint",
    "avoid",
    "important",
];

/// As many lines as fit, in order, then a count of the rest.
fn lines_within(lines: impl ExactSizeIterator<Item = String>, room: usize) -> String {
    let (mut text, mut size, total) = (String::new(), 0, lines.len());
    let more = |count: usize| format!("({count} more)\n");
    for (at, line) in lines.enumerate() {
        let note = if at + 1 < total { more(total).len() } else { 0 };
        let left = room.saturating_sub(size + note + 1);
        if budget::size(&line) > left && (at > 0 || left < 24) {
            return if size + more(total - at).len() <= room && at > 0 {
                text + &more(total - at)
            } else {
                text
            };
        }
        let line = budget::ends(&line, left);
        size += budget::size(&line) + 1;
        text.extend([&line, "\n"]);
    }
    text
}

fn prompts(history: &[Entry]) -> impl DoubleEndedIterator<Item = &Entry> {
    history.iter().filter(|entry| entry.role == Role::User)
}

fn quoted(entry: &Entry, room: usize) -> String {
    let whole = format!("[{}] {}", entry.id, entry.text.trim());
    let text = if budget::size(&whole) < room {
        whole
    } else {
        squashed(&whole)
    };
    format!("{}\n", budget::start(&text, room.saturating_sub(1)))
}

/// The first request, and the latest if there is another.
pub fn task(history: &[Entry], room: usize) -> String {
    let mut asked = prompts(history);
    let Some(first) = asked.next() else {
        return String::new();
    };
    let Some(latest) = asked.next_back() else {
        return quoted(first, room);
    };
    let latest = quoted(
        latest,
        (room / 2)
            .max(room.saturating_sub(first.size + 40))
            .saturating_sub(16),
    );
    let latest = if room < 100 {
        String::new()
    } else {
        format!("Latest request: {latest}")
    };
    quoted(first, room.saturating_sub(budget::size(&latest))) + &latest
}

/// What the person laid down that `task` does not show: prohibitions first, and the first message's before others.
pub fn constraints(history: &[Entry], task: &str, room: usize) -> String {
    let (task, mut found) = (squashed(task), IndexMap::new());
    let mut asked = prompts(history);
    let instructions = history
        .iter()
        .filter(|entry| entry.role == Role::System)
        .take(1);
    for (order, entry) in asked
        .next()
        .into_iter()
        .chain(asked.rev())
        .chain(instructions)
        .enumerate()
    {
        for (at, sentence) in anchors::sentences(&entry.text).enumerate() {
            let rank = match () {
                () if anchors::has_phrase(sentence, FIRM_WORDS) => 0,
                () if anchors::states_a_requirement(sentence) => 1,
                () if order > 0 && at == 0 && entry.role == Role::User => 2,
                () => continue,
            };
            let sentence = squashed(sentence.trim_start_matches(['-', '*']));
            if !task.contains(&sentence) {
                found
                    .entry(sentence)
                    .or_insert((rank + 3 * u8::from(entry.role == Role::System), entry.id));
            }
        }
    }
    found.sort_by_key(|_, (rank, _)| *rank);
    lines_within(
        found
            .iter()
            .map(|(sentence, (_, id))| format!("[{id}] {}", budget::start(sentence, 400))),
        room,
    )
}

pub fn changes(history: &[Entry], room: usize) -> String {
    let mut files = IndexMap::<&str, (i64, u64)>::new();
    for entry in history.iter().rev() {
        entry
            .edited
            .iter()
            .for_each(|path| files.entry(path).or_insert((entry.id, 0)).1 += 1);
    }
    lines_within(
        files
            .iter()
            .map(|(path, (id, edits))| format!("[{id}] {path}, {}", counted(*edits, "edit"))),
        room,
    )
}

/// The last error always, then the few before it whose call has not passed since.
pub fn errors(history: &[Entry], room: usize) -> String {
    let (mut later, mut lines) = (IndexMap::<&str, &Entry>::new(), Vec::new());
    for (back, entry) in history
        .iter()
        .rev()
        .filter(|entry| entry.role == Role::Tool)
        .enumerate()
    {
        let again = later.insert(&entry.call, entry);
        let Some(error) = entry
            .error
            .as_ref()
            .filter(|_| lines.is_empty() || again.is_none() && back < 20)
        else {
            continue;
        };
        let passed = again
            .map(|again| format!(" (passed later, [{}])", again.id))
            .unwrap_or_default();
        let room = room.saturating_sub(format!("[{}] {passed} -> (99 more)\n\n", entry.id).len());
        let call = budget::start(
            &squashed(&entry.call),
            (room / 4)
                .max(room.saturating_sub(budget::size(error)))
                .min(120),
        )
        .into_owned();
        let error = budget::start(error, (room - budget::size(&call)).max(24));
        lines.push(format!("[{}] {call}{passed} -> {error}", entry.id));
    }
    lines_within(lines.into_iter(), room)
}

/// What a model chose, best first. One that does not fit leaves its pointer.
pub fn kept(hints: &[(Hint, String)], head_chars: usize, room: usize) -> String {
    let mut text = String::new();
    for (hint, body) in hints {
        let pointer = format!("[store_id={}; candidate={}", hint.store_id, hint.id);
        let entry = match hint.action {
            Action::Keep => format!("{pointer}] {body}\n"),
            _ => format!(
                "{pointer}] {} (expand {} for the rest)\n",
                budget::start(body, head_chars),
                hint.store_id
            ),
        };
        let left = room - budget::size(&text);
        text.extend(
            [entry, format!("{pointer}; body=raw]\n")]
                .into_iter()
                .find(|entry| budget::size(entry) <= left),
        );
    }
    text
}

/// Every node gets its pointer, and an equal share of what is left.
pub fn summaries(nodes: &[Node], room: usize) -> String {
    let share = (room / nodes.len().max(1)).saturating_sub(1).max(16);
    let line = |node: &Node| {
        budget::start(
            &format!("[n{}] {}", node.id, squashed(&node.summary)),
            share,
        )
        .into_owned()
    };
    lines_within(nodes.iter().map(line), room)
}

/// One row within `room`: with its lines if they fit, else on one line.
pub fn step(entry: &Entry, room: usize) -> String {
    let (call, text) = (entry.call.trim(), entry.text.trim_end());
    let who = match (entry.role, &entry.error) {
        (Role::System, _) => "system:",
        (Role::User, _) => "user:",
        (Role::Assistant, _) => "agent:",
        (Role::Tool, None) => "ran",
        (Role::Tool, Some(_)) => "failed",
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
        if room < 800 {
            squashed(text)
        } else {
            text.replace('\n', "\n  ")
        }
    };
    let (call, text) = (laid_out(call), laid_out(text));
    let call = budget::start(
        &call,
        (room * 2 / 3).max(room.saturating_sub(budget::size(&text))),
    );
    let cut = if entry.role == Role::Tool {
        budget::ends
    } else {
        budget::start
    };
    format!(
        "{start}{call}{arrow}{}\n",
        cut(&text, room - budget::size(&call))
    )
}

/// The newest rows, each given less room than the one after it, and a pointer to those before.
pub fn latest(history: &[Entry], room: usize) -> String {
    let rows: Vec<&Entry> = history
        .iter()
        .filter(|entry| entry.role != Role::System)
        .collect();
    // The task has a section of its own.
    let rows = &rows[usize::from(rows.first().is_some_and(|entry| entry.role == Role::User))..];
    let (mut left, mut lines) = (room.saturating_sub(POINTER_ROOM), Vec::new());
    let all_fit = rows
        .iter()
        .map(|entry| entry.size + entry.size / 8 + 32)
        .sum::<usize>()
        <= left;
    for entry in rows.iter().rev() {
        // The agent's own conclusions say more than as much of a result.
        let least = if entry.role == Role::Assistant {
            260
        } else {
            150
        };
        let share = if all_fit {
            left
        } else {
            (left / 4).max(least).min(left)
        };
        if share < 50 {
            break;
        }
        let line = step(entry, share);
        left -= budget::size(&line);
        lines.push(line);
    }
    if let Some(last) = (rows.len() - lines.len()).checked_sub(1) {
        let pointer = format!("(rows {} to {} left out)\n", rows[0].id, rows[last].id);
        lines
            .extend(Some(pointer).filter(|pointer| pointer.len() <= left + POINTER_ROOM.min(room)));
    }
    lines.into_iter().rev().collect()
}
