//! Counting launches that made no progress.

use super::{Evidence, Reason};
use serde::{Deserialize, Serialize};

pub const DEFAULT_LIMIT: u32 = 3;
const APPEND_LIMIT: u32 = 10;
const MAX_GAP_MS: i64 = 60 * 60 * 1000;
const REMEMBERED_CONTENTS: usize = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub at: i64,
    pub arguments: u64,
    /// Headless, and meant to change something.
    pub counts: bool,
}

/// The worktree as the previous launch left it.
pub struct Aftermath {
    /// `None` where nothing can be measured.
    pub content: Option<u64>,
    pub only_appended_to: Option<String>,
    pub finished: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct History {
    last: Option<Launch>,
    seen: Vec<u64>,
    idle: u32,
    appends: Option<(String, u32)>,
}

impl History {
    /// Accounts for the previous launch, given what it left and the launch that follows it.
    pub fn account(&mut self, aftermath: Aftermath, next: &Launch) {
        let is_new = aftermath.content.is_none_or(|content| self.note(content));
        let in_a_row = self.last.take().is_some_and(|last| {
            last.counts
                && next.counts
                && last.arguments == next.arguments
                && next.at - last.at < MAX_GAP_MS
        });
        match aftermath.only_appended_to {
            _ if !in_a_row => self.forgive(),
            _ if !is_new => self.idle += u32::from(aftermath.finished),
            Some(path) => {
                let before = self
                    .appends
                    .take()
                    .filter(|(earlier, _)| *earlier == path)
                    .map_or(0, |(_, count)| count);
                (self.idle, self.appends) = (0, Some((path, before + 1)));
            }
            None => self.forgive(),
        }
    }

    /// Remembers a content, and says whether it is new.
    pub fn note(&mut self, content: u64) -> bool {
        let is_new = !self.seen.contains(&content);
        if is_new {
            self.seen.push(content);
            self.seen
                .drain(..self.seen.len().saturating_sub(REMEMBERED_CONTENTS));
        }
        is_new
    }

    pub fn started(&mut self, launch: Launch) {
        self.last = Some(launch);
    }

    /// The launch was held, so the next one has nothing to account for.
    pub fn did_not_start(&mut self) {
        self.last = None;
    }

    pub fn forgive(&mut self) {
        (self.idle, self.appends) = (0, None);
    }

    /// A `limit` of 0 turns the rule off.
    pub fn evidence(&self, limit: u32) -> Option<Evidence> {
        let what = match &self.appends {
            _ if limit == 0 => return None,
            _ if self.idle == 1 && limit == 1 => {
                "the last launch changed nothing in the worktree".into()
            }
            _ if self.idle >= limit => format!(
                "the last {} launches changed nothing in the worktree",
                self.idle
            ),
            Some((path, count)) if *count >= APPEND_LIMIT.max(limit) => {
                format!("the last {count} launches only appended to {path}")
            }
            _ => return None,
        };
        Some(Evidence::escalate(
            Reason::IdleLaunches,
            format!("{what} (if that is intended, pass --read-only)"),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the fourth of four launches over one content is held, after `alter` has changed the third.
    fn held(alter: impl Fn(&mut Launch, &mut Aftermath)) -> bool {
        let mut history = History::default();
        for number in 0..4 {
            let mut launch = Launch {
                at: number * 1000,
                arguments: 1,
                counts: true,
            };
            let mut aftermath = Aftermath {
                content: Some(7),
                only_appended_to: None,
                finished: true,
            };
            if number == 2 {
                alter(&mut launch, &mut aftermath);
            }
            history.account(aftermath, &launch);
            history.started(launch);
        }
        history.evidence(DEFAULT_LIMIT).is_some()
    }

    #[test]
    fn only_an_unbroken_row_of_finished_launches_is_idle() {
        assert!(held(|_, _| {}));
        assert!(!held(|launch, _| launch.at += MAX_GAP_MS));
        assert!(!held(|launch, _| launch.arguments = 2));
        assert!(!held(|launch, _| launch.counts = false));
        assert!(!held(|_, aftermath| aftermath.finished = false));
        assert!(!held(|_, aftermath| aftermath.content = None));
        assert!(!held(|_, aftermath| aftermath.content = Some(8)));
    }
}
