//! Waiting is healthy, for as long as a slow build or a CI run may take.

use super::found::{Found, Loop, REPEATS};
use crate::stuck::activity::Activity;
use crate::stuck::level::Limits;
use crate::stuck::memory::Observation;
use crate::system::Millis;
use serde::{Deserialize, Serialize};

const MINUTES: Limits = Limits {
    warn_at: 45,
    stuck_at: 60,
};
const MINUTE_MS: Millis = 60 * 1000;
/// A longer gap between two steps is more likely a machine asleep, or a question that waited for a person.
const LONGEST_GAP_MS: Millis = 15 * MINUTE_MS;
/// An agent is still waiting for this many steps after a wait, while it looks at how things stand.
const LOOKS_AFTER_A_WAIT: u8 = 7;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Waiting {
    /// `None` when the agent is not waiting.
    looks_since_wait: Option<u8>,
    /// Since anything last changed.
    waits: u32,
    waited_ms: Millis,
    last_at: Option<Millis>,
    is_for_hidden_work: bool,
}

impl Waiting {
    /// `Some` if the step is part of a wait, with the loop if that has lasted too long.
    pub fn observe(&mut self, seen: &Observation) -> Option<Option<Found>> {
        let step = seen.step;
        let gap = seen.at.zip(self.last_at).map_or(0, |(now, last)| {
            now.saturating_sub(last).clamp(0, LONGEST_GAP_MS)
        });
        // A poll's own arguments may differ each time, as may the words of a no-op.
        let is_news = seen.new_lines > 0 && step.activity != Activity::NoOp;
        let does_new_work = step.is_command
            && step.activity != Activity::NoOp
            && !seen.call_is_known
            && !step.failed;
        let is_a_look = matches!(step.activity, Activity::Look { .. });
        if matches!(step.activity, Activity::Edit { .. }) {
            *self = Self::default();
        } else if is_news || (does_new_work && !is_a_look) {
            self.waits = 0;
            self.waited_ms = 0;
        } else if self.looks_since_wait.is_some() && step.wait.is_none() {
            self.waited_ms += gap;
        }
        self.last_at = seen.at;
        match step.wait {
            Some(wait) => {
                let is_under_way = self.waits > 0;
                self.waited_ms = self
                    .waited_ms
                    .saturating_add(wait.length_ms.max(if is_under_way { gap } else { 0 }));
                self.waits = self.waits.saturating_add(1);
                self.is_for_hidden_work = wait.is_for_hidden_work;
                self.looks_since_wait = Some(0);
            }
            None => {
                self.looks_since_wait = self
                    .looks_since_wait
                    .map(|looks| looks + 1)
                    .filter(|&looks| looks <= LOOKS_AFTER_A_WAIT)
            }
        }
        self.looks_since_wait?;
        if step.wait.is_none() && !is_a_look && !seen.call_is_known {
            return None;
        }
        let minutes = u32::try_from(self.waited_ms / MINUTE_MS).unwrap_or(u32::MAX);
        let found =
            Found::at(Loop::Waiting, minutes, MINUTES).filter(|_| self.waits >= REPEATS.warn_at);
        Some(if self.is_for_hidden_work {
            found.map(Found::as_suspicion)
        } else {
            found
        })
    }
}
