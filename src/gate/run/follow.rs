//! Going where the agent works, once its stream tells of another worktree than ours.

use super::Run;
use crate::config::worktree_around;
use crate::gate::Gate;
use crate::gate::checkpoints::Occasion;
use crate::system::{Millis, files::FileId};
use crate::worktree::git;
use anyhow::{Result, anyhow};
use std::path::Path;

impl Run<'_> {
    /// Only a worktree of the same repository is followed, since the folder is the agent's word.
    pub(super) fn follow(&mut self, folder: &Path, launched_at: Millis) {
        self.knows_its_folder = true;
        let Ok(folder) = folder.canonicalize() else {
            self.knows_its_folder = false;
            return;
        };
        let Some((ours, theirs)) = self
            .gate
            .settings
            .worktree
            .as_deref()
            .zip(worktree_around(&folder))
        else {
            return;
        };
        let repository = |root| FileId::at(&git::common_dir(root));
        if ours == theirs {
            return;
        }
        let moved = match repository(ours) == repository(theirs) {
            true => self.move_to(&folder, launched_at),
            false => Err(anyhow!("it is of another repository")),
        };
        if let Err(error) = moved {
            self.knows_its_folder = false;
            let folder = folder.display();
            self.gate.tell(&format!(
                "the agent says that it works in {folder}, which is not watched: {error:#}"
            ));
        }
    }

    fn move_to(&mut self, folder: &Path, launched_at: Millis) -> Result<()> {
        self.gate.tell_faults();
        // It lives as long as the run does.
        let gate: &Gate = Box::leak(Box::new(self.gate.moved_to(folder)?));
        gate.tell(&format!(
            "the agent works in {}, so jev does too; use jev diff and jev restore there",
            folder.display()
        ));
        let name = gate.session(self.plan.session_name.as_deref(), &self.plan.intent);
        let tested = self.engine.gatherer.clean_commit();
        let mut verifier = self.engine.gatherer.verifier.take();
        if let Some(verifier) = &mut verifier {
            verifier.folder = folder.into();
        }
        self.gate = gate;
        self.launch_start = None;
        self.engine.move_to(gate, name);
        let session = self.engine.session;
        let gatherer = &mut self.engine.gatherer;
        gatherer.surveys_for_checkpoints = true;
        gatherer.verifier = verifier;
        if gatherer.verifier.is_some() {
            gatherer.begin_in_the_agents_worktree(session, launched_at, tested);
            self.engine.store_gathered();
        } else {
            self.engine.checkpoint(Occasion::BeforeLaunch);
        }
        Ok(())
    }

    /// The verify command would run in a folder where nothing was done.
    pub(super) fn has_lost_the_agent(&self) -> bool {
        self.plan.verifier.is_some() && self.plan.expects_a_worktree && !self.knows_its_folder
    }
}
