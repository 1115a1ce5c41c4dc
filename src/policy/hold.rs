//! A hold: why it was raised, and what ends it.

use super::{Choice, Evidence, Limit, Reason};
use crate::system::Millis;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hold {
    /// The id of the receipt that raised it.
    pub id: String,
    pub cause: Cause,
    pub detail: String,
    pub opened_at: Millis,
    /// How often it has refused, the first time included.
    pub count: u32,
    /// The worktree's content when it was raised, once that is measured.
    pub content: Option<u64>,
    /// The launch during or after which it was raised.
    pub launch: Option<String>,
    pub by_hook: bool,
    /// The agents and subagents whose tool calls it refuses.
    pub lanes: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The model's or the router's answer, or in `active` the lack of one.
    Answer {
        choice: Choice,
        reason: Reason,
    },
    CheckFailed,
    Unchanged,
    Quota,
    Outage,
    AgentError,
    Idle,
    Stuck,
    Halted,
    CheckStalled,
    Silent(Limit),
    Limit(Limit),
    /// `scope` is that of the [`Review`](super::Review) that found them.
    Tampering {
        findings: Vec<Finding>,
        scope: Option<u64>,
    },
    Login,
    Question,
}

/// A change that makes the verify command prove less.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The same for the same change, wherever in its file it has moved to.
    pub id: u64,
    pub text: String,
}

impl Finding {
    /// Stands for whatever a review that failed could not see.
    pub const UNEXAMINED: u64 = 0;
}

/// The ways in which a hold can end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HoldEnd {
    Approved,
    NextLaunch,
    Changed,
    HigherLimit,
    FindingsGone,
    Prompt,
    SessionEnded,
}

impl HoldEnd {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Approved => "a person approved",
            Self::NextLaunch => "the next launch was judged afresh",
            Self::Changed => "the worktree has changed",
            Self::HigherLimit => "this run has a higher limit",
            Self::FindingsGone => "its findings are gone",
            Self::Prompt => "a person gave a new prompt",
            Self::SessionEnded => "the agent's session ended",
        }
    }
}

impl Cause {
    /// The table of holds. An approval ends any of them.
    fn ends(&self) -> &'static [HoldEnd] {
        match self {
            Self::Answer { .. }
            | Self::CheckFailed
            | Self::Unchanged
            | Self::Quota
            | Self::Outage
            | Self::AgentError => &[HoldEnd::NextLaunch],
            Self::Idle | Self::Stuck | Self::Halted | Self::CheckStalled => &[HoldEnd::Changed],
            Self::Silent(_) => &[HoldEnd::Changed, HoldEnd::HigherLimit],
            Self::Limit(_) => &[HoldEnd::HigherLimit],
            Self::Tampering { .. } => &[HoldEnd::FindingsGone],
            Self::Login | Self::Question => &[],
        }
    }

    pub fn reason(&self) -> Reason {
        match self {
            Self::Answer { reason, .. } => *reason,
            Self::CheckFailed => Reason::CheckFailed,
            Self::Unchanged => Reason::Unchanged,
            Self::Quota => Reason::Quota,
            Self::Outage => Reason::Outage,
            Self::AgentError => Reason::AgentError,
            Self::Idle => Reason::IdleLaunches,
            Self::Stuck => Reason::Stuck,
            Self::Halted => Reason::Halted,
            Self::CheckStalled => Reason::CheckStalled,
            Self::Silent(_) => Reason::Silent,
            Self::Limit(_) => Reason::Limit,
            Self::Tampering { .. } => Reason::Tampering,
            Self::Login => Reason::Login,
            Self::Question => Reason::Question,
        }
    }

    pub fn choice(&self) -> Choice {
        match self {
            Self::Answer { choice, .. } => *choice,
            _ => Choice::Escalate,
        }
    }

    pub fn limit(&self) -> Option<Limit> {
        match self {
            Self::Limit(limit) | Self::Silent(limit) => Some(*limit),
            _ => None,
        }
    }

    pub fn findings(&self) -> &[Finding] {
        match self {
            Self::Tampering { findings, .. } => findings,
            _ => &[],
        }
    }
}

impl Hold {
    pub fn can_end_by(&self, end: HoldEnd) -> bool {
        match end {
            HoldEnd::Approved => true,
            HoldEnd::Prompt => self.by_hook,
            HoldEnd::SessionEnded => self.by_hook && self.cause == Cause::Stuck,
            HoldEnd::NextLaunch
            | HoldEnd::Changed
            | HoldEnd::HigherLimit
            | HoldEnd::FindingsGone => self.cause.ends().contains(&end),
        }
    }

    pub(super) fn evidence(&self) -> Evidence {
        Evidence {
            outcome: self.cause.choice(),
            reason: self.cause.reason(),
            detail: self.detail.clone(),
        }
    }
}
