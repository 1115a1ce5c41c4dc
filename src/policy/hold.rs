//! A hold: why it was raised, and what ends it.

use super::{Choice, Evidence, Finding, FindingKind, Limit, Reason};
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
    /// The check passed before too, and the agent failed.
    Unfinished,
    Idle,
    Stuck,
    Halted,
    CheckStalled,
    /// `--patience` launches have not beaten the best test result.
    NoProgress,
    Silent(Limit),
    Limit(Limit),
    /// A limit that was ordered cannot be measured.
    Unmeasurable,
    Tampering {
        findings: Vec<Finding>,
    },
    /// The old tests fail on the new code. There is a finding for each file of the test side that changed.
    TestsChanged {
        findings: Vec<Finding>,
    },
    Login,
    Question,
    /// The agent was refused its tools, or its client refused to work.
    Denied,
}

/// The ways in which a hold can end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HoldEnd {
    Approved,
    Rejected,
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
            Self::Rejected => "a person had its files put back",
            Self::NextLaunch => "the next launch was judged afresh",
            Self::Changed => "the worktree has changed",
            Self::HigherLimit => "this run has a higher limit",
            Self::FindingsGone => "its findings are gone",
            Self::Prompt => "a person gave a new prompt",
            Self::SessionEnded => "the agent's session ended",
        }
    }
}

fn is_about_missing_tests(finding: &Finding) -> bool {
    finding.kind == FindingKind::MissingTests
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
            | Self::Unfinished
            | Self::Unmeasurable
            | Self::AgentError => &[HoldEnd::NextLaunch],
            Self::Idle | Self::Stuck | Self::Halted | Self::CheckStalled | Self::NoProgress => {
                &[HoldEnd::Changed]
            }
            Self::Silent(_) => &[HoldEnd::Changed, HoldEnd::HigherLimit],
            Self::Limit(_) => &[HoldEnd::HigherLimit],
            // Only another run of the command can tell whether tests run again.
            Self::Tampering { findings } | Self::TestsChanged { findings }
                if findings.iter().any(is_about_missing_tests) =>
            {
                &[HoldEnd::Changed, HoldEnd::Rejected]
            }
            Self::Tampering { .. } | Self::TestsChanged { .. } => {
                &[HoldEnd::FindingsGone, HoldEnd::Rejected]
            }
            Self::Login | Self::Question | Self::Denied => &[],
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
            Self::Unfinished => Reason::Unfinished,
            Self::Idle => Reason::IdleLaunches,
            Self::Stuck => Reason::Stuck,
            Self::Halted => Reason::Halted,
            Self::CheckStalled => Reason::CheckStalled,
            Self::NoProgress => Reason::NoProgress,
            Self::Silent(_) => Reason::Silent,
            Self::Limit(_) | Self::Unmeasurable => Reason::Limit,
            Self::Tampering { .. } => Reason::Tampering,
            Self::TestsChanged { .. } => Reason::TestsChanged,
            Self::Denied => Reason::Denied,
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
            Self::Tampering { findings } | Self::TestsChanged { findings } => findings,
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
            HoldEnd::Rejected
            | HoldEnd::NextLaunch
            | HoldEnd::Changed
            | HoldEnd::HigherLimit
            | HoldEnd::FindingsGone => self.cause.ends().contains(&end),
        }
    }

    /// Such a hold stands for every `jev run --verify` in its worktree.
    pub fn is_about_findings(&self) -> bool {
        self.can_end_by(HoldEnd::Rejected)
    }

    pub(super) fn evidence(&self) -> Evidence {
        Evidence {
            outcome: self.cause.choice(),
            reason: self.cause.reason(),
            detail: self.detail.clone(),
        }
    }
}
