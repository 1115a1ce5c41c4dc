//! `omapi-loop-stop-policy@1`, and how it combines with evidence and the mode.

use super::{Choice, Evidence, Mode, Pick, Reason, Thresholds};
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

#[must_use]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub choice: Choice,
    pub reason: Reason,
    pub blocked: bool,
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

/// The stricter of evidence and the model wins; evidence names the reason in a tie.
pub fn decide(
    evidence: &Evidence,
    opinion: &Opinion,
    mode: Mode,
    thresholds: &Thresholds,
) -> Decision {
    let reading = read(opinion, mode, thresholds);
    let unsure = if mode == Mode::Active {
        Choice::Escalate
    } else {
        Choice::Unclassified
    };
    let model_choice = reading.outcome.unwrap_or(unsure);
    let evidence_decides = *opinion == Opinion::NotAsked
        || evidence.outcome.holds() && evidence.outcome >= model_choice;
    let (choice, reason) = if evidence_decides {
        (evidence.outcome, evidence.reason)
    } else {
        (model_choice, reading.reason)
    };
    let is_enforced = mode != Mode::Shadow || reason.applies_in_every_mode();
    Decision {
        choice,
        reason,
        blocked: choice.holds() && is_enforced && reason != Reason::Verified,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_model_never_overrules_evidence_and_shadow_never_blocks() {
        let mut random = fastrand::Rng::with_seed(3);
        let idle = Evidence::escalate(Reason::IdleLaunches, "");
        for _ in 0..2000 {
            let label = ["continue", "stop", "escalate", "other"][random.usize(..4)].into();
            let pick = Pick {
                label,
                confidence: random.f64(),
                selected_prob: random.f64(),
                margin: random.f64(),
            };
            let opinion = [Opinion::Answered(pick), Opinion::NoModel, Opinion::Failed]
                [random.usize(..3)]
            .clone();
            for mode in [Mode::Shadow, Mode::Guard, Mode::Active] {
                let expected = Decision {
                    choice: Choice::Escalate,
                    reason: Reason::IdleLaunches,
                    blocked: mode != Mode::Shadow,
                };
                assert_eq!(
                    decide(&idle, &opinion, mode, &Thresholds::default()),
                    expected
                );
            }
        }
    }
}
