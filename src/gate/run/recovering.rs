//! Carrying out what the policy orders between two launches.

use super::Run;
use crate::ledger::Phase;
use crate::policy::Relaunch;
use crate::system::{self, signals};
use crate::text::{Clean, terminal::printable};
use anyhow::{Context, Result, ensure};
use std::time::{Duration, Instant};

const LONGEST_NAP: Duration = Duration::from_millis(50);

impl Run<'_> {
    pub(super) fn prepare_a_relaunch(&mut self, relaunch: &Relaunch) {
        let rolled_back_to = relaunch.roll_back_to.filter(|&launch| {
            let rolled_back = self.roll_back(launch);
            let complain = |error: &anyhow::Error| {
                self.gate
                    .tell(&format!("the files were not put back: {error:#}"));
            };
            rolled_back.inspect_err(complain).is_ok()
        });
        self.record.result.rolled_back_to = rolled_back_to;
        let note = relaunch.note.text(rolled_back_to.is_some());
        self.note = note.map(|note| Clean::new(printable(&note)).to_string());
    }

    fn roll_back(&mut self, launch: u32) -> Result<()> {
        let gatherer = &mut self.engine.gatherer;
        let root = gatherer.root().context("the worktree is gone")?;
        let mut known = self.tested_checkpoints.iter();
        let (_, checkpoint) = known
            .rfind(|(number, _)| *number == launch)
            .context("no checkpoint holds them")?;
        let is_shared = self.gate.agent_running_in(root).is_some();
        ensure!(!is_shared, "another agent is running in this worktree");
        let restore = gatherer.checkpointer.restore(root, checkpoint)?;
        if let Some(undo) = restore.undo {
            system::tell(format!(
                "  what that launch left is kept: jev diff {checkpoint} {}",
                undo.id
            ));
        }
        Ok(())
    }

    /// Sleeps, unless a signal comes first.
    pub(super) fn wait(&self, length: Duration) {
        self.set_phase(Phase::Waiting);
        let started = Instant::now();
        while signals::received().is_none() && started.elapsed() < length {
            std::thread::sleep(length.saturating_sub(started.elapsed()).min(LONGEST_NAP));
        }
    }

    /// With a hold, where the night's best work is not what the worktree has.
    pub(super) fn offer_the_best(&self) {
        let gatherer = &self.engine.gatherer;
        let best = gatherer.root().and_then(|root| {
            gatherer
                .checkpointer
                .best_left_behind(root, self.engine.session)
        });
        if let Some(best) = best.filter(|best| best.launch.is_some()) {
            system::tell(format!(
                "  the best was {}: jev restore {}",
                best.moment(),
                best.id
            ));
        }
    }
}
