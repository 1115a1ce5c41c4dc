//! Calls that differ, and still come to nothing: no-ops, plan updates, and reads of what was read.

use super::found::{Found, Loop};
use crate::stuck::activity::Activity;
use crate::stuck::fingerprint::Sameness;
use crate::stuck::level::Limits;
use crate::stuck::memory::Observation;
use crate::stuck::recent::Tally;
use serde::{Deserialize, Serialize};

const TALLIED_SUBJECTS: usize = 8;
/// The subject of every no-op.
const NO_OPS: u64 = 0;
const SPINS: Limits = Limits {
    warn_at: 15,
    stuck_at: 30,
};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Spinning {
    subjects: Tally<TALLIED_SUBJECTS>,
}

/// The kind of spin that a call could be, and what it is about.
pub fn subject_of(activity: Activity) -> Option<(Loop, u64)> {
    match activity {
        Activity::NoOp => Some((Loop::NoOps, NO_OPS)),
        Activity::Plan { subject } => Some((Loop::Plans, subject)),
        Activity::Look { subject, .. } => Some((Loop::Rereads, subject)),
        Activity::Edit { .. } | Activity::Test | Activity::Act => None,
    }
}

impl Spinning {
    pub fn observe(&mut self, seen: &Observation) -> Option<Found> {
        let step = seen.step;
        // A search with no match has shown something, and so may a read whose result we cannot see.
        let is_a_reread = seen.new_lines == 0
            && !step.lines.is_empty()
            && step.sameness != Sameness::Unknown
            && !step.failed;
        let spin =
            subject_of(step.activity).filter(|(kind, _)| *kind != Loop::Rereads || is_a_reread);
        let Some((kind, subject)) = spin else {
            self.subjects.clear();
            return None;
        };
        let count = self.subjects.count(subject, seen.attempt);
        if kind == Loop::Rereads && count == 1 && !seen.call_is_known {
            // A first look at something else is work, even if it is like what was seen.
            self.subjects.forget(NO_OPS);
        }
        Found::at(kind, count, SPINS)
    }
}
