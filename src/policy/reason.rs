//! Why a decision came out as it did, and how long a hold for that reason lasts.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    // From the model, or its absence.
    Selected,
    EscalateUncertain,
    ModelUncertain,
    CannotTell,
    Unavailable,
    MissingKey,
    JudgeFailed,
    NotAsked,
    OutsideRouter,
    RouterFailed,
    Bypass,
    // From evidence.
    NoFindings,
    Unmeasured,
    Approved,
    IdleLaunches,
    Repeating,
    Stuck,
    SelfApproval,
    Silent,
    Limit,
    // From the agent's own events.
    Quota,
    Outage,
    Login,
    Question,
    Halted,
    AgentError,
    // From the verify command.
    Verified,
    CheckFailed,
    CheckStalled,
    Unchanged,
    Tampering,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lifetime {
    NextLaunch,
    UntilChanged,
    UntilApproved,
}

impl Reason {
    pub fn lifetime(self) -> Lifetime {
        match self {
            Self::IdleLaunches | Self::Stuck | Self::Silent | Self::Halted | Self::CheckStalled => {
                Lifetime::UntilChanged
            }
            Self::Tampering | Self::Limit | Self::Login | Self::Question => Lifetime::UntilApproved,
            _ => Lifetime::NextLaunch,
        }
    }

    /// The limits and the verify command of `jev run` were asked for by name, so `shadow` does not suspend them.
    pub fn applies_in_every_mode(self) -> bool {
        matches!(
            self,
            Self::Limit
                | Self::CheckFailed
                | Self::CheckStalled
                | Self::Unchanged
                | Self::Tampering
        )
    }
}
