//! Edits that lead nowhere. Any number of different edits is work, unless a check says that nothing has moved.

use super::found::{Found, Loop, REPEATS};
use crate::stuck::activity::Activity;
use crate::stuck::level::Limits;
use crate::stuck::memory::Observation;
use crate::stuck::recent::Tally;
use serde::{Deserialize, Serialize};

const TALLIED_EDITS: usize = 8;
const WATCHED_CHECKS: usize = 4;
/// Hard bugs are fixed at the sixth or the tenth try, so the stop comes late.
const SAME_FAILURES: Limits = Limits {
    warn_at: 6,
    stuck_at: 20,
};

/// An edit that succeeds again was undone, or has made a second copy.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SameEdit {
    edits: Tally<TALLIED_EDITS>,
}

impl SameEdit {
    pub fn observe(&mut self, seen: &Observation) -> Option<Found> {
        // After a switch of branch or another experiment, the same edit is other work.
        if matches!(seen.step.activity, Activity::Act | Activity::Test) && seen.new_lines > 0 {
            self.edits.clear();
        }
        if !matches!(seen.step.activity, Activity::Edit { .. }) || seen.step.failed {
            return None;
        }
        if !seen.call_is_known {
            self.edits.clear();
        }
        // A command may append, or write a scratch file again, with nothing undone.
        if !seen.step.is_an_editors {
            return None;
        }
        Found::at(
            Loop::SameEdit,
            self.edits.count(seen.step.call, seen.attempt),
            REPEATS,
        )
    }
}

/// The same failure after each of many changes.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct UnmovedCheck {
    /// The least recently run comes first.
    checks: Vec<FailingCheck>,
}

#[derive(Clone, Serialize, Deserialize)]
struct FailingCheck {
    call: [u8; 8],
    error: [u8; 8],
    count: u32,
    has_changed_since: bool,
    /// Work that moves on, from file to file or as a bisection does, may not be about this failure at all.
    has_moved_on: bool,
}

impl UnmovedCheck {
    pub fn observe(&mut self, seen: &Observation) -> Option<Found> {
        if seen.is_a_change() {
            let is_a_new_file =
                matches!(seen.step.activity, Activity::Edit { .. }) && !seen.edited_file_is_known;
            for check in &mut self.checks {
                check.has_changed_since = true;
                check.has_moved_on |= is_a_new_file || seen.call_is_known;
            }
        }
        if !seen.step.is_command || !matches!(seen.step.activity, Activity::Test | Activity::Act) {
            return None;
        }
        let call = seen.step.call.to_le_bytes();
        let earlier = self
            .checks
            .iter()
            .position(|check| check.call == call)
            .map(|at| self.checks.remove(at));
        let error = seen.error?.to_le_bytes();
        let earlier = earlier.filter(|earlier| earlier.error == error);
        let counts = earlier
            .as_ref()
            .is_none_or(|earlier| earlier.has_changed_since && !earlier.has_moved_on);
        let count = earlier
            .map_or(0, |earlier| earlier.count)
            .saturating_add(counts.into());
        if self.checks.len() >= WATCHED_CHECKS {
            self.checks.remove(0);
        }
        self.checks.push(FailingCheck {
            call,
            error,
            count,
            has_changed_since: false,
            has_moved_on: false,
        });
        Found::at(Loop::UnmovedCheck, count, SAME_FAILURES).filter(|_| counts)
    }
}
