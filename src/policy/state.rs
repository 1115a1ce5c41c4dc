//! All that the gate remembers of a session in order to decide.

use super::{Cause, Failure, Hold, Reason, TestResults, idle};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::time::Duration;

/// It is stored, so a new field needs a default. Any other change needs a new [`VERSION`](Self::VERSION).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SessionState {
    pub version: u32,
    /// Oldest first, and at most one for each cause.
    #[serde(skip_serializing_if = "is_default")]
    pub holds: Vec<Hold>,
    /// A person approved a hold, and no launch has used that yet.
    #[serde(skip_serializing_if = "is_default")]
    pub approved: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub idle: idle::History,
    #[serde(skip_serializing_if = "is_default")]
    pub proof: Proof,
    #[serde(skip_serializing_if = "is_default")]
    pub run: RunState,
    #[serde(skip_serializing_if = "is_default")]
    pub turn: Turn,
    /// How often the agent was sent back in this turn.
    #[serde(skip_serializing_if = "is_default")]
    pub sent_back: u32,
    /// The findings and failures that it was sent back for.
    #[serde(skip_serializing_if = "is_default")]
    pub sent_back_for: BTreeSet<u64>,
    /// Tells a second hook's report of one stop from a new stop.
    #[serde(skip_serializing_if = "is_default")]
    pub last_stop: Option<String>,
    /// What `shadow` has logged in this launch or turn, and does not log again.
    #[serde(skip_serializing_if = "is_default")]
    pub logged: Vec<Reason>,
    /// A hook tells the run through this that a launch is to be ended.
    #[serde(skip_serializing_if = "is_default")]
    pub looping: Option<Looping>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Looping {
    pub launch: String,
    pub detail: String,
}

/// How far a hook has got with the agent's latest turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Turn {
    #[default]
    Over,
    /// Its changes count from its own prompt.
    Begun,
    /// A prompt came while the agent was at work, so its changes count from an earlier one.
    Continued,
}

/// What the verify command's verdict depends on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Proof {
    /// Whether the command passed before the agent did anything. `None` until it has run.
    pub was_green: Option<bool>,
    /// Whether the worktree has changed while an agent ran.
    pub has_worked: bool,
    /// A launch has begun, and its end has not been seen.
    #[serde(skip_serializing_if = "is_default")]
    pub is_at_work: bool,
    /// What the command's first run told of the tests.
    #[serde(skip_serializing_if = "is_default")]
    pub first_results: TestResults,
    /// A person has changed or accepted files since, so the number of tests may differ.
    #[serde(skip_serializing_if = "is_default")]
    pub is_outdated: bool,
    /// It was held for running fewer tests, which no such change excuses.
    #[serde(skip_serializing_if = "is_default")]
    pub has_lost_tests: bool,
    /// The worktree's files at that run, by [`Check::files_after`](super::Check::files_after).
    pub first_files: Option<u64>,
    /// The same for the latest runs that failed.
    #[serde(skip_serializing_if = "is_default")]
    pub failed_on: Vec<u64>,
    /// Findings that a person approved.
    pub accepted: BTreeSet<u64>,
    /// Their files, which the next launch starts from as they are.
    #[serde(skip_serializing_if = "is_default")]
    pub accepted_files: BTreeSet<u64>,
}

/// Why a launch's silence does not show that its work is done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shortfall {
    /// With the agent's own error, if it gave one.
    Failed(Option<String>),
    Denied(String),
    /// It was ended for this loop.
    Looped(String),
}

/// The latest of a run's best test results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Best {
    /// 0 is the run's start.
    pub launch: u32,
    pub has_passed: bool,
    pub tests: TestResults,
}

/// The counts of one `jev run`. Two runs of one session each have their own, so the engine keeps it in memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RunState {
    /// Launches that have ended, but for those that were waited out.
    pub launches: u32,
    /// The latest launch's, in its session.
    pub number: u32,
    pub content_at_launch: Option<u64>,
    pub head_at_launch: Option<u64>,
    pub has_committed: bool,
    /// Whether the last launch changed the worktree. `None` where that cannot be measured.
    pub has_changed: Option<bool>,
    /// Of the last launch.
    pub shortfall: Option<Shortfall>,
    pub last_message: String,
    pub failure: Option<Failure>,
    /// The launch before it failed in the same way.
    pub is_failure_repeated: bool,
    pub loops_in_a_row: u32,
    pub best: Option<Best>,
    /// Launches after which the check failed, since one last beat the best or passed.
    pub launches_without_gain: u32,
    /// The ids of the blocking findings, each with how many launches had ended when it was first seen.
    pub findings_since: Vec<(u64, u32)>,
    /// Of the verify command.
    pub last_failure: Option<u64>,
    /// Launches in a row that changed nothing and met that failure.
    pub stalled_launches: u32,
    pub waits_in_a_row: u32,
    pub waited: Duration,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Default for SessionState {
    fn default() -> Self {
        Self {
            version: Self::VERSION,
            holds: Vec::new(),
            approved: false,
            idle: idle::History::default(),
            proof: Proof::default(),
            run: RunState::default(),
            turn: Turn::default(),
            sent_back: 0,
            sent_back_for: BTreeSet::new(),
            last_stop: None,
            logged: Vec::new(),
            looping: None,
        }
    }
}

impl SessionState {
    pub const VERSION: u32 = 1;

    pub fn is_held_as_idle(&self) -> bool {
        self.holds.iter().any(|hold| hold.cause == Cause::Idle)
    }

    pub(super) fn forget_send_backs(&mut self) {
        self.sent_back = 0;
        self.sent_back_for.clear();
    }

    /// The state of a new session whose intent differs from this one's only in numbers.
    pub fn for_next_round(self) -> Self {
        Self {
            idle: self.idle,
            ..Self::default()
        }
    }
}
