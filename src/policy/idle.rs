//! Counting launches that made no progress.

use crate::system::Millis;
use serde::{Deserialize, Serialize};

pub const DEFAULT_LIMIT: u32 = 3;
/// More files than this are not "a few notes".
pub const MAX_NOTES: usize = 4;
const NOTES_ONLY_LIMIT: u32 = 10;
const MAX_GAP_MS: u64 = 60 * 60 * 1000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The worktree is as it was before, at some time.
    #[default]
    Nothing,
    Notes(Vec<Note>),
    Work,
}

/// A file of notes, or a log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    /// Equal for as long as it is the same note.
    pub id: u64,
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Launch {
    pub at: Millis,
    pub job: u64,
    pub can_be_idle: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct History {
    /// The launch that is still to be counted.
    pub last: Option<Launch>,
    /// It met a quota or an outage, so having done nothing is not held against it.
    pub is_excused: bool,
    pub change_since_last: Change,
    /// Launches in a row that changed nothing.
    pub idle_launches: u32,
    /// Launches in a row that changed nothing but `notes`.
    pub notes_launches: u32,
    pub notes: Vec<Note>,
}

/// Both lists together, if they are still a few.
fn together(earlier: &[Note], later: &[Note]) -> Option<Vec<Note>> {
    let is_kept = |note: &&Note| later.iter().all(|other| other.id != note.id);
    let all: Vec<Note> = earlier
        .iter()
        .filter(is_kept)
        .chain(later)
        .cloned()
        .collect();
    (all.len() <= MAX_NOTES).then_some(all)
}

impl History {
    pub(super) fn observe(&mut self, change: &Change) {
        self.change_since_last = match (&self.change_since_last, change) {
            (Change::Work, _) | (_, Change::Work) => Change::Work,
            (only, Change::Nothing) | (Change::Nothing, only) => only.clone(),
            (Change::Notes(earlier), Change::Notes(later)) => {
                together(earlier, later).map_or(Change::Work, Change::Notes)
            }
        };
    }

    /// Counts the previous launch, now that `next` is asked for.
    pub(super) fn count_last_launch(&mut self, next: &Launch, is_still_running: bool) {
        let is_in_a_row = self.last.take().is_some_and(|last| {
            let is_same_job = last.can_be_idle && next.can_be_idle && last.job == next.job;
            is_same_job && next.at.abs_diff(last.at) < MAX_GAP_MS
        });
        let is_excused = std::mem::take(&mut self.is_excused) || is_still_running;
        match std::mem::take(&mut self.change_since_last) {
            _ if !is_in_a_row => self.forgive(),
            Change::Work => self.forgive(),
            Change::Nothing if is_excused => {}
            Change::Nothing => {
                self.idle_launches += 1;
                self.notes_launches += 1;
            }
            Change::Notes(notes) => {
                self.idle_launches = 0;
                match together(&self.notes, &notes) {
                    Some(all) => {
                        self.notes = all;
                        self.notes_launches += 1;
                    }
                    None => {
                        self.notes = notes;
                        self.notes_launches = 1;
                    }
                }
            }
        }
    }

    pub(super) fn forgive(&mut self) {
        self.idle_launches = 0;
        self.notes_launches = 0;
        self.notes.clear();
    }

    /// Why the next launch is held, if it is. A `limit` of 0 turns the rule off.
    pub(super) fn complaint(&self, limit: u32) -> Option<String> {
        if limit == 0 {
            return None;
        }
        let what = if self.idle_launches >= limit {
            match self.idle_launches {
                1 => "the last launch changed nothing in the worktree".into(),
                count => format!("the last {count} launches changed nothing in the worktree"),
            }
        } else if self.notes_launches >= NOTES_ONLY_LIMIT.max(limit) {
            let paths: Vec<&str> = self.notes.iter().map(|note| note.path.as_str()).collect();
            format!(
                "the last {} launches changed nothing but {}",
                self.notes_launches,
                paths.join(", ")
            )
        } else {
            return None;
        };
        Some(format!("{what} (if that is intended, pass --read-only)"))
    }
}
