//! Carrying out what the policy orders between two launches.

use super::Run;
use crate::checkpoint::patch::quoted;
use crate::ledger::{Phase, Wait};
use crate::policy::{Relaunch, Rollback};
use crate::system::{self, Millis, signals};
use crate::text::{Clean, some_of, terminal::printable};
use anyhow::{Context, Result, bail, ensure};
use std::time::{Duration, Instant};

const LONGEST_NAP: Duration = Duration::from_millis(50);

impl Run<'_> {
    pub(super) fn prepare_a_relaunch(&mut self, relaunch: &Relaunch) {
        let rollback = relaunch.roll_back_to.and_then(|launch| {
            let complain = |error: &anyhow::Error| {
                self.gate
                    .tell(&format!("the files were not put back: {error:#}"));
            };
            self.roll_back(launch).inspect_err(complain).ok()
        });
        self.record.result.rolled_back_to = rollback.and(relaunch.roll_back_to);
        self.record.result.has_commits_left = rollback.is_some_and(|done| done.leaves_commits);
        let findings = relaunch.note.findings.iter();
        self.files_to_undo = findings.filter_map(|finding| finding.file).collect();
        let note = relaunch.note.text(rollback);
        self.note = note.map(|note| Clean::new(printable(&note)).to_string());
    }

    fn roll_back(&mut self, launch: u32) -> Result<Rollback> {
        let gatherer = &mut self.engine.gatherer;
        let root = gatherer.root().context("the worktree is gone")?;
        let mut known = self.tested_checkpoints.iter();
        let Some((_, checkpoint)) = known.rfind(|(number, _)| *number == launch) else {
            bail!("no checkpoint holds them, or the worktree was edited during a wait since then");
        };
        let is_shared = self.gate.agent_running_in(root).is_some();
        ensure!(!is_shared, "another agent is running in this worktree");
        let restore = gatherer.checkpointer.restore(root, checkpoint)?;
        if let Some(undo) = &restore.undo {
            let written = restore.plan.writes.iter().map(|write| &write.name);
            let names: Vec<_> = written.chain(&restore.plan.removals).collect();
            system::tell(format!(
                "  put back: {}; what that launch left is kept: jev diff {checkpoint} {}",
                some_of(names.iter().map(|name| quoted(name))),
                undo.id
            ));
        }
        if restore.has_head_moved {
            system::tell("  the commits since then stay, so their undoing is uncommitted");
        }
        Ok(Rollback {
            leaves_commits: restore.has_head_moved,
        })
    }

    /// Sleeps, unless a signal comes first.
    pub(super) fn wait(&mut self, length: Duration, why: &str) {
        let until = system::now().saturating_add(length.as_millis() as Millis);
        self.record.result.wait = Some(Wait {
            why: why.into(),
            until,
        });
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
