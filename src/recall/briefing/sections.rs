//! The sections of a briefing. Each is given its room, in quarters of a token, and keeps within it.

use crate::recall::candidates::{Action, Hint};
use crate::recall::history::{Entry, Outcome, squashed};
use crate::recall::{nodes::Node, row::Role, voices};
use crate::text::{budget, counted};
use indexmap::IndexMap;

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
    let commits =
        |entry: &&Entry| git_commands(entry).any(|words| words.first() == Some(&"commit"));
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
    if let Some((id, branch)) = latest_new_branch(history).filter(|_| !lines.is_empty()) {
        lines.insert(0, format!("[{id}] (made the branch {branch})"));
    }
    lines_within(lines.into_iter(), room)
}

/// The words of each git command in a call that worked, from its verb on.
fn git_commands(entry: &Entry) -> impl Iterator<Item = Vec<&str>> {
    let has_worked = entry.is_a_command && entry.outcome == Outcome::Ran && entry.error.is_none();
    let script = if has_worked { &*entry.call } else { "" };
    script.split(['&', ';', '\n']).filter_map(|command| {
        let (_, rest) = command.split_once("git ")?;
        let mut words: Vec<&str> = rest.split_whitespace().collect();
        while matches!(words[..], ["-C" | "-c", _, ..]) {
            words.drain(..2);
        }
        Some(words)
    })
}

/// Unless the agent has switched to another since.
fn latest_new_branch(history: &[Entry]) -> Option<(i64, &str)> {
    let switches = |words: &Vec<&str>| {
        matches!(words[..], ["checkout" | "switch", ..]) && !words.contains(&"--")
    };
    let (id, words) = history
        .iter()
        .rev()
        .find_map(|entry| Some((entry.id, git_commands(entry).filter(switches).last()?)))?;
    match words[1..] {
        ["-b" | "-c", branch, ..] => Some((id, branch)),
        _ => None,
    }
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
