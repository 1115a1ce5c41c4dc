//! The sections of a briefing. Each is given its room, in quarters of a token, and keeps within it.

use crate::recall::candidates::{Action, Hint};
use crate::recall::history::{Entry, Outcome, shown, squashed};
use crate::recall::plans::PlanChange;
use crate::recall::{nodes::Node, row::Role, voices};
use crate::text::{budget, counted};
use indexmap::IndexMap;

const ITEM_ROOM: usize = 160;
/// What a client puts after its summary.
const SUMMARY_ENDINGS: &[&str] = &[
    "If you need specific details from before compaction",
    "Please continue the conversation",
];

/// As many lines as fit, in order, then a count of the rest.
pub(super) fn lines_within(lines: impl ExactSizeIterator<Item = String>, room: usize) -> String {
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

/// The open items first. With no list, the last plan that the person approved.
pub fn plan(history: &[Entry], current_request: Option<i64>, room: usize) -> String {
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
    let age = if is_older {
        " (from before the current task)"
    } else {
        ""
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

/// The latest one. It ends with the work under way, so its middle is cut.
pub fn clients_summary(history: &[Entry], room: usize) -> String {
    let Some(entry) = history
        .iter()
        .rfind(|entry| entry.role == Role::System && voices::is_a_summary(&entry.text))
    else {
        return String::new();
    };
    let mut text = entry
        .text
        .split_once("\nSummary:")
        .or(entry.text.split_once('\n'))
        .map_or(&*entry.text, |(_, summary)| summary);
    text = text.trim_start().trim_start_matches("Analysis:");
    for ending in SUMMARY_ENDINGS {
        text = text.split(ending).next().unwrap_or(text);
    }
    budget::ends(
        &format!("[{}] {}", entry.id, squashed(text)),
        room.saturating_sub(1),
    )
    .into_owned()
        + "\n"
}

/// The latest first, with the last commit in its place among them.
pub fn changes(history: &[Entry], room: usize) -> String {
    let mut files = IndexMap::<&str, (i64, u64)>::new();
    for entry in history.iter().rev() {
        if let Some(path) = &entry.edited {
            files.entry(path).or_insert((entry.id, 0)).1 += 1;
        }
    }
    let mut lines: Vec<String> = files
        .iter()
        .map(|(path, (id, edits))| format!("[{id}] {path}, {}", counted(*edits, "edit")))
        .collect();
    let commits = |entry: &&Entry| {
        entry.is_a_command
            && entry.outcome == Outcome::Ran
            && entry.error.is_none()
            && entry.call.contains("git commit")
    };
    if let Some(commit) = history.iter().rfind(commits).filter(|_| !lines.is_empty()) {
        let later = files.values().take_while(|(id, _)| *id > commit.id).count();
        lines.insert(
            later,
            format!(
                "[{}] (the last git commit; edits below came before it)",
                commit.id
            ),
        );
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
