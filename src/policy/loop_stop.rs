//! `omapi-loop-stop-policy@1`: what a model's answer amounts to.

use super::{Choice, Mode, Pick, Reason, Thresholds};
use serde::{Deserialize, Serialize};

pub const ID: &str = "omapi-loop-stop-policy@1";
pub const MAX_DIGEST_CHARS: usize = 4000;

/// What the model contributed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Opinion {
    Answered(Pick),
    NoModel,
    Failed,
    /// Evidence decides alone: a person approved, or a run is under way.
    NotAsked,
}

/// The model's side of a decision. `outcome` is `None` where the policy cannot tell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    pub outcome: Option<Choice>,
    pub reason: Reason,
}

pub fn read(opinion: &Opinion, mode: Mode, thresholds: &Thresholds) -> Reading {
    let (outcome, reason) = match opinion {
        Opinion::NotAsked => (Some(Choice::Continue), Reason::NotAsked),
        Opinion::NoModel => (None, Reason::MissingKey),
        Opinion::Failed => (
            (mode == Mode::Active).then_some(Choice::Escalate),
            Reason::JudgeFailed,
        ),
        Opinion::Answered(pick) => match (pick.label.as_str(), thresholds.met_by(pick)) {
            ("continue", true) => (Some(Choice::Continue), Reason::Selected),
            ("stop", true) => (Some(Choice::Stop), Reason::Selected),
            ("escalate", true) => (Some(Choice::Escalate), Reason::Selected),
            ("escalate", false) => (Some(Choice::Escalate), Reason::EscalateUncertain),
            ("continue" | "stop", false) => (None, Reason::ModelUncertain),
            _ => (None, Reason::CannotTell),
        },
    };
    Reading { outcome, reason }
}
