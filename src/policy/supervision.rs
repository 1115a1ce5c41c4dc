//! From six judgments and the host's evidence to one action.

use super::meets;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Assessment {
    pub requirements_addressed: f64,
    pub verification_needed: f64,
    pub meaningful_progress: f64,
    pub worker_stuck: f64,
    pub work_off_track: f64,
    pub completion: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EvidenceState {
    Missing,
    Present,
    Contradictory,
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub threshold: f64,
    pub may_retry: bool,
}

/// The action and its reason.
pub fn decide(
    assessment: &Assessment,
    evidence: EvidenceState,
    limits: Limits,
) -> (&'static str, &'static str) {
    let is_high = |value| meets(value, limits.threshold);
    let is_astray = is_high(assessment.worker_stuck) || is_high(assessment.work_off_track);
    match evidence {
        EvidenceState::Contradictory if limits.may_retry => {
            ("verify", "the evidence shows a failure")
        }
        EvidenceState::Contradictory => (
            "escalate",
            "the evidence still shows a failure, and the retries are spent",
        ),
        _ if is_astray && limits.may_retry => ("retry", "the worker is stuck or off track"),
        _ if is_astray => (
            "escalate",
            "the worker is stuck or off track, and the retries are spent",
        ),
        _ if is_high(assessment.verification_needed) => ("verify", "the work needs a check"),
        EvidenceState::Missing if is_high(assessment.completion) => {
            ("verify", "the work looks finished, but no evidence says so")
        }
        _ if is_high(assessment.completion) && is_high(assessment.requirements_addressed) => {
            ("finish", "the work is finished, and the evidence agrees")
        }
        _ => ("continue", "work remains"),
    }
}
