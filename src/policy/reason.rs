//! Why a decision came out as it did, as receipts name it.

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
    NoProgress,
    Regressed,
    Unchanged,
    Tampering,
    TestsChanged,
    Unfinished,
    Denied,
}

impl Reason {
    /// Whether it comes from a limit or from the verify command, which the user asks for by name.
    pub fn was_ordered(self) -> bool {
        matches!(
            self,
            Self::Limit
                | Self::CheckFailed
                | Self::CheckStalled
                | Self::NoProgress
                | Self::Unchanged
                | Self::Tampering
                | Self::TestsChanged
                | Self::Unfinished
        )
    }
}
