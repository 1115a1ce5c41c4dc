//! A session's rows as the briefing needs them: the latest nearly whole, and older ones in outline.

use super::calls::Call;
use super::plans::PlanChange;
use super::row::{NO_RESULT, Role, Row};
use super::{Store, voices};
use crate::stuck::reads_as_failure;
use crate::text::{Clean, anchors, budget, clip, terminal};
use anyhow::Result;
use rustc_hash::FxHashSet;

/// What is kept of each row further back than the briefing could quote.
const OUTLINE: usize = 160;
const PROMPT: usize = 256 * 1024;

const READERS: &[&str] = &[
    "grep", "rg", "cat", "sed", "head", "tail", "nl", "find", "ls",
];

/// How a line starts that reports a failure, whatever the status of the pipe that it came through.
const FAILURE_OPENINGS: &[&str] = &[
    "FAIL",
    "--- FAIL",
    "(fail)",
    "error[E",
    "test result: FAILED",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    /// Also of a message.
    Ran,
    /// The person refused it, or broke it off.
    Refused,
    /// The person has spoken since.
    Unanswered,
    /// It may still be running.
    Pending,
}

pub struct Entry {
    pub id: i64,
    pub role: Role,
    /// The call as a person would write it. Empty for a message.
    pub call: String,
    /// The names of its tool and its parameters.
    pub vocabulary: Vec<String>,
    pub is_a_command: bool,
    pub outcome: Outcome,
    /// Its source says whether it failed. One that does not may record no results at all.
    pub has_a_status: bool,
    pub text: String,
    /// Of the whole row, in quarters of a token.
    pub size: usize,
    pub edited: Option<String>,
    /// The lines that say what went wrong.
    pub error: Option<String>,
    pub plan: Option<PlanChange>,
}

/// Without control sequences, and redacted again, since taking one out can join the halves of a token.
pub fn shown(text: &str, room: usize) -> String {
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
    if row.role != Role::Tool {
        return None;
    }
    if row.failed == Some(false) {
        let is_a_failure = |line: &&str| {
            FAILURE_OPENINGS
                .iter()
                .any(|opening| line.starts_with(opening))
        };
        let may_hide_one =
            row.input.contains('|') && reader_of(row).is_none() && !row.step().has_arguments();
        return row
            .text
            .lines()
            .filter(|_| may_hide_one)
            .find(is_a_failure)
            .map(|line| shown(line, 400));
    }
    let mut lines = row.text.trim().lines();
    let first = lines.next().unwrap_or("");
    let last = lines.next_back().unwrap_or(first).trim();
    // What a search or a listing prints is the file's text, unless the program itself complains.
    let reader = reader_of(row);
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

fn reader_of<'a>(row: &'a Row) -> Option<&'a str> {
    row.input
        .split_whitespace()
        .next()
        .filter(|program| READERS.contains(program))
}

impl Entry {
    pub fn of(id: i64, row: &Row, room: usize) -> Self {
        let step = row.step();
        let arguments: Option<serde_json::Value> = step
            .has_arguments()
            .then(|| row.input.parse().ok())
            .flatten();
        let Call {
            text: call,
            vocabulary,
        } = Call::of(row, arguments.as_ref());
        let (role, text) = voices::of(row);
        let outcome = match role {
            Role::Tool if text == NO_RESULT => Outcome::Unanswered,
            Role::Tool if voices::is_a_refusal(&text) => Outcome::Refused,
            _ => Outcome::Ran,
        };
        let has_run = outcome == Outcome::Ran;
        let has_worked = has_run && row.failed != Some(true);
        let is_kept_whole =
            role == Role::User || voices::is_a_summary(&text) || voices::passed_on(&text).is_some();
        let edited = step
            .edited_file()
            // A tool that writes and names no file writes to something else, such as a terminal.
            .filter(|path| has_worked && !(path.is_empty() && arguments.is_some()))
            .map(|path| match path {
                "" => step.label(80).to_string(),
                path => shown(path, 300),
            });
        Self {
            id,
            role,
            call: match arguments {
                Some(_) => shown(&budget::start(&call, room), room),
                None => shown(&call, room),
            },
            is_a_command: arguments.is_none() && edited.is_none(),
            text: shown(
                &text,
                if is_kept_whole {
                    room.max(PROMPT)
                } else {
                    room
                },
            ),
            size: budget::size(&row.input) + budget::size(&row.text),
            error: error_of(row).filter(|_| has_run),
            plan: arguments
                .filter(|_| has_run)
                .and_then(|arguments| PlanChange::of(row, &arguments)),
            has_a_status: row.failed.is_some(),
            vocabulary,
            outcome,
            edited,
        }
    }

    /// The person's own words, in a message or passed on in a result.
    pub fn request(&self) -> Option<&str> {
        match self.role {
            Role::User => Some(self.text.trim()),
            Role::Tool => voices::passed_on(&self.text),
            Role::System | Role::Assistant => None,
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
        // A call that was archived while it ran has a second row with its result.
        let mut answered = FxHashSet::default();
        entries.retain(|entry| {
            answered.insert(crate::text::hash(&entry.call)) || entry.outcome != Outcome::Unanswered
        });
        let since_the_last_request = entries.iter_mut().take_while(|entry| {
            entry.role != Role::User && !voices::is_an_interruption(&entry.text)
        });
        for entry in since_the_last_request.filter(|entry| entry.outcome == Outcome::Unanswered) {
            entry.outcome = Outcome::Pending;
        }
        entries.reverse();
        Ok(entries)
    }
}
