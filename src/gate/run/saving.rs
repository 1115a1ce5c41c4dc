//! The checkpoints around and within a launch.

use super::Run;
use super::stream::StreamState;
use crate::checkpoint::{Taken, manifest::Name};
use crate::gate::checkpoints::Occasion;
use crate::system;
use crate::text::hash;
use std::time::{Duration, Instant};

const BETWEEN_CHECKPOINTS: Duration = Duration::from_secs(30);
/// After a look that found nothing changed.
const BETWEEN_LOOKS: Duration = Duration::from_secs(2);

/// The worktree as a launch found it.
pub struct LaunchStart {
    taken: Taken,
    uncommitted: Vec<Name>,
}

/// When the next checkpoint within a launch is due.
pub struct StepClock {
    /// Since the last one was tried.
    since: Instant,
    pause: Duration,
}

impl StepClock {
    pub fn start() -> Self {
        Self {
            since: Instant::now(),
            pause: Duration::ZERO,
        }
    }

    /// Where steps cannot be seen, the agent may have edited at any time.
    pub fn is_due(&self, stream: &StreamState) -> bool {
        if stream.summary.is_structured {
            stream.has_unsaved_edits && self.since.elapsed() >= self.pause
        } else {
            self.since.elapsed() >= BETWEEN_CHECKPOINTS
        }
    }
}

impl Run<'_> {
    pub(super) fn note_launch_start(&mut self, checkpoint: Option<Taken>) {
        let mut uncommitted = self.engine.gatherer.checkpointer.uncommitted();
        uncommitted.retain(|name| !self.files_to_undo.contains(&hash(name)));
        self.launch_start = checkpoint.map(|taken| LaunchStart { taken, uncommitted });
    }

    /// It runs on the thread that reaps and ends processes, so neither can meet its git. Another passes the stream on.
    pub(super) fn save_a_step(&mut self) -> StepClock {
        let found_nothing = self
            .engine
            .checkpoint(Occasion::Step)
            .is_some_and(|taken| !taken.is_new);
        StepClock {
            since: Instant::now(),
            pause: if found_nothing {
                BETWEEN_LOOKS
            } else {
                BETWEEN_CHECKPOINTS
            },
        }
    }

    pub(super) fn save_after_the_launch(&mut self) {
        let after = self.engine.checkpoint(Occasion::AfterLaunch);
        self.after_launch = after.as_ref().map(|taken| taken.checkpoint.id.clone());
        let gatherer = &mut self.engine.gatherer;
        if let Some((root, after)) = gatherer.root().zip(after.as_ref()) {
            self.record.result.changes =
                gatherer.checkpointer.changes_until(root, &after.checkpoint);
        }
        let (Some(root), Some(start)) = (gatherer.root(), self.launch_start.take()) else {
            return;
        };
        if let Some(after) = after {
            return gatherer.checkpointer.tell_of_losses(
                root,
                &start.taken,
                &start.uncommitted,
                &after,
            );
        }
        // What was lost is not known, and it may be everything.
        let place = if root.exists() {
            ""
        } else {
            ", once you have made that folder again"
        };
        self.gate.tell_faults();
        system::tell(format!(
            "  the worktree as this launch found it{place}: jev restore {}",
            start.taken.checkpoint.id
        ));
    }
}
