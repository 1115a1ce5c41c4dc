//! The loops that need no statistics: cycles, one error again and again, and an edit that keeps being undone.

use super::fingerprint::{Fingerprint, Novelty};
use super::level::Level;
use super::recent::Tally;
use crate::system::Millis;
use serde::{Deserialize, Serialize};

pub const LONGEST_CYCLE: usize = 8;
/// Stuck at the fifth, so that a hook can refuse the sixth; a flaky test may run three times unremarked.
const REPEATS: Limits = Limits {
    warn_at: 4,
    stuck_at: 5,
};
/// Steps in a row that each repeat an earlier one, in any order.
const STALE_STEPS: Limits = Limits {
    warn_at: 20,
    stuck_at: 30,
};
/// How much of the longest allowed wait has passed.
const WAIT_PERCENT: Limits = Limits {
    warn_at: 75,
    stuck_at: 100,
};
const MAX_WAIT_MS: Millis = 60 * MINUTE_MS;
/// Sleeping and failing may be a wait for a server, or a retry that will never work.
const MAX_FAILING_WAIT_MS: Millis = 5 * MINUTE_MS;
const MINUTE_MS: Millis = 60 * 1000;
/// An agent is still waiting while one of this many latest steps was a wait.
const MAX_STEPS_SINCE_WAIT: u32 = 4;
/// After more steps than this without an error, the next error starts a new count.
const MAX_STEPS_BETWEEN_ERRORS: u32 = 2;
const TALLIED_ERRORS: usize = 4;
const TALLIED_EDITS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loop {
    Cycle { calls: usize, times: u32 },
    SameError { times: u32 },
    SameEdit { times: u32 },
    NothingNew { steps: u32 },
    Waiting { minutes: i64 },
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Rules {
    /// The latest call-and-result hashes, newest first.
    latest: [[u8; 8]; LONGEST_CYCLE],
    /// For each cycle length, how many steps in a row matched the one that far back.
    matches: [u32; LONGEST_CYCLE],
    errors: Tally<TALLIED_ERRORS>,
    steps_since_error: u32,
    edits: Tally<TALLIED_EDITS>,
    stale_steps: u32,
    wait: Option<Wait>,
}

/// A stretch of repeated steps with a wait among them.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Wait {
    since: Option<Millis>,
    slept_ms: Millis,
    steps_ago: u32,
}

struct Limits {
    warn_at: u32,
    stuck_at: u32,
}

fn level(count: u32, limits: Limits) -> Level {
    if count >= limits.stuck_at {
        Level::Stuck
    } else if count >= limits.warn_at {
        Level::Warning
    } else {
        Level::Ok
    }
}

impl Rules {
    /// The gravest loop that this step is part of.
    pub fn observe(
        &mut self,
        fingerprint: &Fingerprint,
        novelty: &Novelty,
        at: Option<Millis>,
    ) -> (Level, Loop) {
        let (calls, times) = self.cycle(fingerprint);
        let errors = self.same_error(fingerprint, novelty);
        let edits = self.same_edit(fingerprint, novelty);
        self.stale_steps = if novelty.is_repeat {
            self.stale_steps + 1
        } else {
            0
        };
        if let Some(waited_ms) = self.waited(fingerprint, novelty, at) {
            let limit = if fingerprint.failed {
                MAX_FAILING_WAIT_MS
            } else {
                MAX_WAIT_MS
            };
            let percent = if self.stale_steps + 1 >= REPEATS.warn_at {
                waited_ms.saturating_mul(100) / limit
            } else {
                0
            };
            return (
                level(percent.clamp(0, 100) as u32, WAIT_PERCENT),
                Loop::Waiting {
                    minutes: waited_ms / MINUTE_MS,
                },
            );
        }
        let found = [
            (
                level(self.stale_steps, STALE_STEPS),
                Loop::NothingNew {
                    steps: self.stale_steps,
                },
            ),
            (level(edits, REPEATS), Loop::SameEdit { times: edits }),
            (level(errors, REPEATS), Loop::SameError { times: errors }),
            (level(times, REPEATS), Loop::Cycle { calls, times }),
        ];
        found
            .into_iter()
            .max_by_key(|(level, _)| *level)
            .expect("the list is not empty")
    }

    /// The cycle that has repeated most: its length, and how often.
    fn cycle(&mut self, fingerprint: &Fingerprint) -> (usize, u32) {
        let pair = fingerprint.pair().to_le_bytes();
        for (matches, earlier) in self.matches.iter_mut().zip(self.latest) {
            *matches = if earlier == pair {
                matches.saturating_add(1)
            } else {
                0
            };
        }
        self.latest.rotate_right(1);
        self.latest[0] = pair;
        let cycles = (1..=LONGEST_CYCLE)
            .rev()
            .map(|calls| (calls, 1 + self.matches[calls - 1] / calls as u32));
        cycles
            .max_by_key(|(_, times)| *times)
            .expect("the range is not empty")
    }

    /// A new edit is a new attempt, and so is a stretch of other work.
    fn same_error(&mut self, fingerprint: &Fingerprint, novelty: &Novelty) -> u32 {
        self.steps_since_error = if fingerprint.error.is_some() {
            0
        } else {
            self.steps_since_error.saturating_add(1)
        };
        let is_new_edit =
            fingerprint.edited_file.is_some() && !fingerprint.failed && !novelty.call_is_known;
        if is_new_edit || self.steps_since_error > MAX_STEPS_BETWEEN_ERRORS {
            self.errors.clear();
        }
        fingerprint
            .error
            .map_or(0, |error| self.errors.count(error).into())
    }

    /// The same edit can only succeed again if something undid it.
    fn same_edit(&mut self, fingerprint: &Fingerprint, novelty: &Novelty) -> u32 {
        if fingerprint.edited_file.is_none() || fingerprint.failed {
            return 0;
        }
        if !novelty.call_is_known {
            self.edits.clear();
        }
        self.edits.count(fingerprint.call).into()
    }

    /// How long the agent has been waiting for the same thing, if it is.
    fn waited(
        &mut self,
        fingerprint: &Fingerprint,
        novelty: &Novelty,
        at: Option<Millis>,
    ) -> Option<Millis> {
        if fingerprint.edited_file.is_some() || !novelty.is_repeat {
            self.wait = None;
        }
        if let Some(wait_ms) = fingerprint.wait_ms {
            let wait = self.wait.get_or_insert(Wait {
                since: at,
                ..Wait::default()
            });
            wait.slept_ms = wait.slept_ms.saturating_add(wait_ms);
            wait.steps_ago = 0;
        }
        let wait = self.wait.as_mut()?;
        wait.steps_ago = wait.steps_ago.saturating_add(1);
        let by_the_clock = at
            .zip(wait.since)
            .map_or(0, |(now, since)| now.saturating_sub(since));
        (wait.steps_ago <= MAX_STEPS_SINCE_WAIT).then_some(wait.slept_ms.max(by_the_clock))
    }
}

impl Loop {
    pub fn describe(self, call: &str) -> String {
        match self {
            Self::Cycle { calls: 1, times } => {
                format!("`{call}` ran {times} times in a row with the same result")
            }
            Self::Cycle { calls, times } => {
                format!(
                    "a cycle of {calls} calls, ending in `{call}`, ran {times} times with the same results"
                )
            }
            Self::SameError { times } => {
                format!(
                    "{times} calls hit the same error with no edit between them, the last being `{call}`"
                )
            }
            Self::SameEdit { times } => {
                format!("the same edit was made {times} times, so it keeps being undone: `{call}`")
            }
            Self::NothingNew { steps } => {
                format!("each of the last {steps} steps repeated an earlier one and its result")
            }
            Self::Waiting { minutes } => {
                format!("`{call}` has shown nothing new in {minutes} minutes of waiting")
            }
        }
    }
}
