//! A session's rows as the briefing needs them: the latest nearly whole, and older ones in outline.

use super::Store;
use super::row::{Role, Row};
use crate::stuck::reads_as_failure;
use crate::text::{Clean, anchors, budget, clip, terminal};
use anyhow::Result;

/// What is kept of each row further back than the briefing could quote.
const OUTLINE: usize = 160;
const PROMPT: usize = 256 * 1024;

const READERS: &[&str] = &[
    "grep", "rg", "cat", "sed", "head", "tail", "nl", "find", "ls",
];

pub struct Entry {
    pub id: i64,
    pub role: Role,
    /// The call as a person would write it. Empty for a message.
    pub call: String,
    pub text: String,
    /// Of the whole row, in quarters of a token.
    pub size: usize,
    pub edited: Option<String>,
    /// The lines that say what went wrong.
    pub error: Option<String>,
}

/// Without control sequences, and redacted again, since taking one out can join the halves of a token.
fn shown(text: &str, room: usize) -> String {
    let text = budget::ends(text, room);
    let printable = terminal::printable(&text);
    if printable.len() == text.len() {
        printable
    } else {
        Clean::new(printable).to_string()
    }
}

pub fn squashed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn error_of(row: &Row) -> Option<String> {
    if row.role != Role::Tool || row.failed == Some(false) {
        return None;
    }
    let mut lines = row.text.trim().lines();
    let first = lines.next().unwrap_or("");
    let last = lines.next_back().unwrap_or(first).trim();
    // What a search or a listing prints is the file's text, unless the program itself complains.
    let reader = row
        .input
        .split_whitespace()
        .next()
        .filter(|program| READERS.contains(program));
    let tells = |line: &str| {
        reader.is_none_or(|program| {
            line.starts_with(&format!("{program}:")) || line.ends_with("not found")
        }) && reads_as_failure(&clip::head(line, 200).to_lowercase())
    };
    if row.failed.is_none() && !tells(first) && !tells(last) {
        return None;
    }
    let cause = anchors::last_error(&row.text).filter(|line| *line != last);
    let mut said = vec![
        cause
            .or(lines.rev().map(str::trim).find(|line| !line.is_empty()))
            .unwrap_or(first),
        last,
    ];
    said.dedup();
    Some(
        said.iter()
            .map(|line| shown(line, 400))
            .collect::<Vec<_>>()
            .join(" ... "),
    )
}

impl Entry {
    pub fn of(id: i64, row: &Row, room: usize) -> Self {
        let step = row.step();
        let call = match step.has_arguments() {
            true => format!("{} {}", row.tool, budget::start(&row.input, room))
                .replace("\\n", "\n")
                .replace("\\\"", "\""),
            false => budget::ends(&row.input, room).into(),
        };
        let (error, edited) = (
            error_of(row),
            step.edited_file().filter(|_| row.failed != Some(true)),
        );
        Self {
            id,
            role: row.role,
            call: shown(&call, room),
            text: shown(
                &row.text,
                if row.role == Role::User {
                    room.max(PROMPT)
                } else {
                    room
                },
            ),
            size: budget::size(&row.input) + budget::size(&row.text),
            edited: edited.map(|path| {
                if path.is_empty() {
                    step.label(80).to_string()
                } else {
                    shown(path, 300)
                }
            }),
            error,
        }
    }
}

impl Store<'_> {
    /// Rows are whole, newest first, until `detail` is spent.
    pub fn history(&self, session: i64, rows: &[i64], mut detail: usize) -> Result<Vec<Entry>> {
        let (mut entries, longest) = (Vec::with_capacity(rows.len()), detail / 16);
        for &id in rows.iter().rev() {
            let room = detail.min(longest).max(OUTLINE);
            let entry = self.with_row(session, id, |row, _| Entry::of(id, row, room))?;
            detail = detail.saturating_sub(entry.as_ref().map_or(0, |entry| entry.size.min(room)));
            entries.extend(entry);
        }
        entries.reverse();
        Ok(entries)
    }
}
