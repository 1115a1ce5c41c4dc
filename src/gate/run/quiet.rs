//! How long the agent has printed nothing, leaving out the time in which we could not have heard it.

use std::time::{Duration, Instant};

/// Looks come far more often than this, unless we were stopped or the machine slept.
const LONGEST_USUAL_GAP: Duration = Duration::from_millis(250);

pub struct QuietClock {
    looked_at: Instant,
    /// How much it had printed by then.
    chunks: u64,
    pub length: Duration,
}

impl QuietClock {
    pub fn start() -> Self {
        Self {
            looked_at: Instant::now(),
            chunks: 0,
            length: Duration::ZERO,
        }
    }

    /// `is_held_up` is whether a slow reader of ours keeps it from printing.
    pub fn look(&mut self, chunks: u64, is_held_up: bool) {
        let last_look = std::mem::replace(&mut self.looked_at, Instant::now());
        let gap = self.looked_at - last_look;
        if chunks != self.chunks || is_held_up {
            self.length = Duration::ZERO;
        } else if gap <= LONGEST_USUAL_GAP {
            self.length += gap;
        }
        self.chunks = chunks;
    }
}
