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
            Self::IdleLaunches => Lifetime::UntilChanged,
            _ => Lifetime::NextLaunch,
        }
    }
}
