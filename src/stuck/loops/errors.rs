//! Different calls that meet one wall.

use super::found::{Found, Loop, REPEATS};
use crate::stuck::activity::Activity;
use crate::stuck::level::Limits;
use crate::stuck::memory::Observation;
use crate::stuck::recent::Tally;
use serde::{Deserialize, Serialize};

/// After more steps than this without an error, the next error starts a new count.
const MAX_STEPS_BETWEEN_ERRORS: u8 = 2;
const TALLIED_ERRORS: usize = 4;
/// A failure that comes with this many new lines, as after `--verbose`, is being looked into.
const INFORMATIVE_LINES: usize = 3;
/// An agent may try one target after another to see that each is refused.
const ON_OTHER_TARGETS: Limits = Limits {
    warn_at: 9,
    stuck_at: 12,
};
const SILENT_FAILURES: Limits = Limits {
    warn_at: 5,
    stuck_at: 8,
};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SameError {
    errors: Tally<TALLIED_ERRORS>,
    on_one_target: Tally<TALLIED_ERRORS>,
    steps_since_error: u8,
}

impl SameError {
    pub fn observe(&mut self, seen: &Observation) -> Option<Found> {
        let Some(error) = seen.error.filter(|_| seen.step.failed) else {
            self.steps_since_error = self.steps_since_error.saturating_add(1);
            if seen.is_a_change() || self.steps_since_error > MAX_STEPS_BETWEEN_ERRORS {
                *self = Self::default();
            }
            return None;
        };
        self.steps_since_error = 0;
        let aimed = error.rotate_left(1) ^ seen.step.aim;
        if seen.new_lines >= INFORMATIVE_LINES {
            self.errors.forget(error);
            self.on_one_target.forget(aimed);
        }
        let counts = [
            (self.errors.count(error, seen.attempt), ON_OTHER_TARGETS),
            (self.on_one_target.count(aimed, seen.attempt), REPEATS),
        ];
        let found = counts.map(|(count, limits)| Found::at(Loop::SameError, count, limits));
        found.into_iter().flatten().max_by_key(|found| found.level)
    }
}

/// Many commands fail in silence to say "no". When `echo` does, the shell is broken.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct DeadShell {
    silent_failures: Tally<1>,
    has_failed_a_no_op: bool,
}

impl DeadShell {
    pub fn observe(&mut self, seen: &Observation) -> Option<Found> {
        if !seen.step.is_command {
            return None;
        }
        if !seen.step.failed || !seen.step.error_lines.is_empty() {
            *self = Self::default();
            return None;
        }
        self.has_failed_a_no_op |= seen.step.activity == Activity::NoOp;
        let count = self.silent_failures.count(0, seen.attempt);
        Found::at(Loop::DeadShell, count, SILENT_FAILURES).filter(|_| self.has_failed_a_no_op)
    }
}
