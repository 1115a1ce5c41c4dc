//! A loop that a rule has found, and its words.

use crate::stuck::level::{Level, Limits};
use serde::{Deserialize, Serialize};

/// Stuck at the fifth, so that a hook can refuse the sixth; a flaky test may run three times unremarked.
pub const REPEATS: Limits = Limits {
    warn_at: 4,
    stuck_at: 5,
};
/// For what healthy work may do a dozen times over.
pub const PLAUSIBLE_REPEATS: Limits = Limits {
    warn_at: 15,
    stuck_at: 25,
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Loop {
    Cycle {
        calls: u8,
    },
    /// A cycle whose results are hidden.
    BlindCycle {
        calls: u8,
    },
    SameError,
    DeadShell,
    SameEdit,
    UnmovedCheck,
    NoOps,
    Plans,
    Rereads,
    NothingNew,
    Waiting,
}

#[derive(Clone, Copy, Debug)]
pub struct Found {
    pub kind: Loop,
    pub level: Level,
    pub count: u32,
}

impl Found {
    /// `None` below the limits.
    pub fn at(kind: Loop, count: u32, limits: Limits) -> Option<Self> {
        let level = limits.level(count);
        (level > Level::Ok).then_some(Self { kind, level, count })
    }

    /// What is only suspicious is at most a warning.
    pub fn as_suspicion(self) -> Self {
        Self {
            level: Level::Warning,
            ..self
        }
    }

    /// `call` is the latest one.
    pub fn describe(self, call: &str) -> String {
        let count = self.count;
        match self.kind {
            Loop::Cycle { calls: 1 } => {
                format!("`{call}` ran {count} times in a row with the same result")
            }
            Loop::Cycle { calls } => format!(
                "a cycle of {calls} calls, ending in `{call}`, ran {count} times with the same results"
            ),
            Loop::BlindCycle { calls: 1 } => format!("`{call}` ran {count} times in a row"),
            Loop::BlindCycle { calls } => {
                format!("a cycle of {calls} calls, ending in `{call}`, ran {count} times")
            }
            Loop::SameError => format!(
                "{count} calls hit the same error with no edit between them, the last being `{call}`"
            ),
            Loop::DeadShell => format!(
                "{count} commands in a row failed with no output, even one that cannot fail; the last was `{call}`"
            ),
            Loop::SameEdit => {
                format!(
                    "the same edit was made {count} times, with no new edit in between: `{call}`"
                )
            }
            Loop::UnmovedCheck => {
                format!("`{call}` failed in the same way {count} times, with changes before each")
            }
            Loop::NoOps => format!(
                "{count} commands did nothing, with no work between them; the last was `{call}`"
            ),
            Loop::Plans => format!(
                "the plan was updated {count} times with no work in between, last by `{call}`"
            ),
            Loop::Rereads => {
                format!("the same thing was read {count} times with no new line, last by `{call}`")
            }
            Loop::NothingNew => format!(
                "each of the last {count} steps repeated an earlier one and its result, the last being `{call}`"
            ),
            Loop::Waiting => {
                format!("`{call}` has shown nothing new in {count} minutes of waiting")
            }
        }
    }
}
