//! The loops of one agent's calls. Each is a repetition that its message can quote.

mod cycles;
mod edits;
mod errors;
mod found;
mod spinning;
mod waiting;

pub use cycles::LONGEST_CYCLE;
pub use found::{Found, Loop};
pub use spinning::subject_of;

use super::memory::Observation;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Rules {
    cycles: cycles::Cycles,
    stale: cycles::StaleSteps,
    errors: errors::SameError,
    shell: errors::DeadShell,
    edits: edits::SameEdit,
    check: edits::UnmovedCheck,
    spinning: spinning::Spinning,
    waiting: waiting::Waiting,
}

impl Rules {
    /// The loops that this step is part of, the most exact first.
    pub fn observe(&mut self, seen: &Observation) -> Vec<Found> {
        let check = self.check.observe(seen);
        // Waiting is all repetition, so it is judged by its time alone.
        if let Some(wait) = self.waiting.observe(seen) {
            self.cycles = Default::default();
            self.stale = Default::default();
            self.spinning = Default::default();
            return [wait, check].into_iter().flatten().collect();
        }
        let found = [
            self.cycles.observe(seen),
            self.errors.observe(seen),
            self.shell.observe(seen),
            self.edits.observe(seen),
            self.spinning.observe(seen),
            self.stale.observe(seen),
            check,
        ];
        found.into_iter().flatten().collect()
    }
}
