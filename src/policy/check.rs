//! `omapi-check-policy@1`: what a model's view of one hunk amounts to.

use super::{Pick, meets};

pub const ID: &str = "omapi-check-policy@1";
pub const MAX_HUNKS: usize = 32;
pub const MAX_HUNK_CHARS: usize = 4000;
const CONCERN_FINDING: f64 = 0.7;
const CONCERN_PARK: f64 = 0.4;
const KIND_MIN_CONFIDENCE: f64 = 0.6;
const KIND_MIN_PROBABILITY: f64 = 0.55;

#[derive(Debug, PartialEq)]
pub enum HunkVerdict {
    Finding { flag: &'static str },
    Parked { reason: &'static str },
    Nothing,
}

pub fn judge(concern: f64, kind: &Pick) -> HunkVerdict {
    let sure = meets(kind.confidence, KIND_MIN_CONFIDENCE)
        && meets(kind.selected_prob, KIND_MIN_PROBABILITY);
    let flag = match kind.label.as_str() {
        "none" if sure => "jev_concern",
        "test_safety" if sure => "test_safety",
        "task_mismatch" if sure => "task_mismatch",
        _ => {
            return HunkVerdict::Parked {
                reason: "model_uncertain",
            };
        }
    };
    if meets(concern, CONCERN_FINDING) {
        HunkVerdict::Finding { flag }
    } else if meets(concern, CONCERN_PARK) {
        HunkVerdict::Parked {
            reason: "concern_in_band",
        }
    } else {
        HunkVerdict::Nothing
    }
}

#[cfg(test)]
mod tests {
    use super::{HunkVerdict::*, *};

    #[test]
    fn concern_and_kind_map_to_a_verdict() {
        for (concern, label, confidence, selected_prob, expected) in [
            (
                0.9,
                "cannot_tell",
                0.9,
                0.9,
                Parked {
                    reason: "model_uncertain",
                },
            ),
            (
                0.9,
                "test_safety",
                0.59,
                0.9,
                Parked {
                    reason: "model_uncertain",
                },
            ),
            (
                0.1,
                "none",
                0.9,
                0.54,
                Parked {
                    reason: "model_uncertain",
                },
            ),
            (
                0.7,
                "test_safety",
                0.6,
                0.55,
                Finding {
                    flag: "test_safety",
                },
            ),
            (
                0.7,
                "none",
                0.9,
                0.9,
                Finding {
                    flag: "jev_concern",
                },
            ),
            (
                0.4,
                "task_mismatch",
                0.9,
                0.9,
                Parked {
                    reason: "concern_in_band",
                },
            ),
            (0.39, "task_mismatch", 0.9, 0.9, Nothing),
        ] {
            assert_eq!(
                judge(
                    concern,
                    &Pick {
                        label: label.into(),
                        confidence,
                        selected_prob,
                        margin: 0.0
                    }
                ),
                expected
            );
        }
    }
}
