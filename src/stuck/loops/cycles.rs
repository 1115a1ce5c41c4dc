//! The same calls with the same results, in a fixed order or in any.

use super::found::{Found, Loop, PLAUSIBLE_REPEATS, REPEATS};
use crate::stuck::fingerprint::Sameness;
use crate::stuck::level::Limits;
use crate::stuck::memory::Observation;
use serde::{Deserialize, Serialize};

pub const LONGEST_CYCLE: usize = 8;
const STALE_STEPS: Limits = Limits {
    warn_at: 20,
    stuck_at: 30,
};
/// After a compaction, an agent may read many files again in a few messages.
const STALE_ATTEMPTS: u32 = 10;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cycles {
    /// The latest call-and-result hashes, newest first.
    latest: [[u8; 8]; LONGEST_CYCLE],
    /// For each cycle length, how many steps in a row matched the one that far back.
    matches: [u32; LONGEST_CYCLE],
    /// How many of `latest` belong to the current attempt.
    in_attempt: u8,
    /// One bit for each of `latest`, the newest lowest.
    plausible: u8,
    unknown: u8,
    failing: u8,
}

impl Cycles {
    pub fn observe(&mut self, seen: &Observation) -> Option<Found> {
        let pair = seen.step.pair().to_le_bytes();
        if seen.earlier_in_attempt == 0 {
            self.in_attempt = 0;
        }
        if self
            .latest
            .iter()
            .take(self.in_attempt.into())
            .any(|earlier| *earlier == pair)
        {
            return None;
        }
        self.in_attempt += 1;
        for (matches, earlier) in self.matches.iter_mut().zip(self.latest) {
            *matches = if earlier == pair {
                matches.saturating_add(1)
            } else {
                0
            };
        }
        self.latest.rotate_right(1);
        self.latest[0] = pair;
        self.plausible = self.plausible << 1 | u8::from(seen.step.sameness == Sameness::Plausible);
        self.unknown = self.unknown << 1 | u8::from(seen.step.sameness == Sameness::Unknown);
        self.failing = self.failing << 1 | u8::from(seen.step.shows_failure);

        // The shortest of the cycles that have repeated most.
        let times = |calls: u8| 1 + self.matches[usize::from(calls) - 1] / u32::from(calls);
        let calls = (1..=LONGEST_CYCLE as u8)
            .rev()
            .max_by_key(|&calls| times(calls))?;
        let has_any = |steps: u8| steps.trailing_zeros() < calls.into();
        if has_any(self.unknown) {
            return Found::at(Loop::BlindCycle { calls }, times(calls), PLAUSIBLE_REPEATS)
                .map(Found::as_suspicion);
        }
        let is_plausible = has_any(self.plausible) && !has_any(self.failing);
        Found::at(
            Loop::Cycle { calls },
            times(calls),
            if is_plausible {
                PLAUSIBLE_REPEATS
            } else {
                REPEATS
            },
        )
    }
}

/// Steps in a row that each repeat an earlier one.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct StaleSteps {
    steps: u32,
    attempts: u32,
    /// Among them. While there are few, they may be a hunt for a flaky test.
    plausible_steps: u32,
}

impl StaleSteps {
    pub fn observe(&mut self, seen: &Observation) -> Option<Found> {
        if !seen.is_repeat || seen.step.sameness == Sameness::Unknown {
            *self = Self::default();
            return None;
        }
        self.steps = self.steps.saturating_add(1);
        self.attempts = self
            .attempts
            .saturating_add(u32::from(seen.earlier_in_attempt == 0));
        self.plausible_steps = self
            .plausible_steps
            .saturating_add(u32::from(seen.step.sameness == Sameness::Plausible));
        let is_a_fair_share = self.plausible_steps >= self.steps / LONGEST_CYCLE as u32;
        let may_be_a_hunt =
            is_a_fair_share && self.plausible_steps < 2 * PLAUSIBLE_REPEATS.stuck_at;
        if may_be_a_hunt || self.attempts < STALE_ATTEMPTS {
            return None;
        }
        Found::at(Loop::NothingNew, self.steps, STALE_STEPS)
    }
}
