//! What a driver tells the transition function.

use super::{Answer, Check, Reason, Rerun, Review, Spent, idle::Change};
use crate::system::Millis;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// The id of the receipt, and so of the hold or the launch that may come of it.
    pub id: String,
    pub at: Millis,
    /// The launch that is under way or has just ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub launch: Option<String>,
    pub event: Event,
    pub gathered: Gathered,
}

/// A `lane` is the agent or subagent that a hook speaks for. A stream has none, since all of it is ended at once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Event {
    LaunchRequested {
        /// Equal for the launches of one job.
        job: u64,
        /// Headless, and meant to change something.
        can_be_idle: bool,
    },
    /// The launch is permitted, and the agent is about to start.
    AgentStarting {
        /// The session has no start on record for this verify command.
        is_a_new_start: bool,
        /// The launch's, in its session.
        #[serde(default)]
        number: u32,
    },
    /// A `jev run --verify` of another session is about to launch in this one's worktree.
    NeighbourStarting,
    /// Time has passed, or the agent has printed more.
    Tick {
        spent: Spent,
        /// The agent has given its final result.
        is_finished: bool,
        silence: Option<Silence>,
    },
    Warned {
        detail: String,
        lane: Option<u64>,
        /// The stop has been seen too, so a model's view would come too late.
        is_overtaken: bool,
    },
    Stuck {
        detail: String,
        lane: Option<u64>,
    },
    LaunchEnded {
        spent: Spent,
        end: LaunchEnd,
    },
    /// A launch or a turn has ended by itself.
    DoneClaimed {
        spent: Spent,
    },
    Prompt,
    CallRequested {
        lane: u64,
        repeats_loop: bool,
    },
    CallFinished {
        lane: u64,
    },
    SelfApproval {
        detail: String,
    },
    /// A hook reports the end of a turn. Two hooks may report the same one.
    StopReported {
        identity: Option<String>,
    },
    SessionEnded,
    Approved {
        hold: String,
    },
    /// The files of the hold's findings have been put back.
    Rejected {
        hold: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Silence {
    pub length: Duration,
    pub is_in_a_call: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LaunchEnd {
    /// By a hold, a signal, or output that could not be passed on.
    CutShort,
    /// It was ended for this loop, and the run goes on.
    Looped(String),
    Exited {
        /// Its exit status was not 0.
        failed: bool,
        trouble: Option<Trouble>,
        question: Option<Box<Trouble>>,
        /// The tools that its client refused to run, and what would allow them, in words.
        #[serde(default)]
        denial: Option<String>,
        #[serde(default)]
        last_message: String,
        /// Of a launch that failed, or reported an error.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        failure: Option<Failure>,
    },
}

/// Why an agent failed, as far as its output tells.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    pub words: String,
    /// Equal for errors that differ only in ids, times and sizes.
    pub identity: u64,
    /// False for a bare exit status or a cap on turns, with which healthy work ends too.
    pub is_an_error: bool,
}

/// The agent's own report that it did not finish.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Trouble {
    pub reason: Reason,
    pub message: String,
    pub last_message: String,
    pub resets_at: Option<Millis>,
}

/// The answers to each [`Need`](super::Need) so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gathered {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tree: Option<Tree>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<Answer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<Review>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rerun: Option<Rerun>,
    /// Of the findings of the open holds, those that are no longer in the worktree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gone: Option<BTreeSet<u64>>,
}

/// The work in the worktree now.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tree {
    /// Equal for equal work. `None` outside git.
    pub content: Option<u64>,
    /// A hash of the commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub head: Option<u64>,
    /// Since the session last looked.
    pub change: Change,
    /// The session's previous launch is still running.
    pub is_busy: bool,
}

impl Tree {
    /// What cannot be measured is taken for work.
    pub const UNMEASURED: Self = Self {
        content: None,
        head: None,
        change: Change::Work,
        is_busy: false,
    };
}
