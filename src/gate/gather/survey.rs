//! Looking at the work in the worktree.

use super::Gatherer;
use crate::gate::own_output;
use crate::ledger::{Tables, TreeRole};
use crate::policy::{Tree, idle::Change};
use crate::system;
use crate::worktree::own_files::path_hash;
use crate::worktree::snapshot::Snapshot;
use crate::worktree::survey::{self, Author, Survey};
use anyhow::Result;
use std::path::Path;

impl<'a> Gatherer<'a> {
    /// Lets git work while the ledger opens.
    pub fn start_survey(&mut self) {
        let root = self.gate.settings.worktree.as_deref();
        self.early_survey = root.map(|root| self.new_survey(root, Author::Anyone));
    }

    fn new_survey(&mut self, root: &Path, author: Author) -> Result<Survey> {
        self.checkpointer.forget_survey();
        if !self.surveys_for_checkpoints {
            return Survey::start(root);
        }
        let survey = Survey::start_for_a_checkpoint(root);
        if author == Author::Anyone {
            self.checkpointer.work_beside_a_survey(root);
        }
        survey
    }

    /// A hash of the working directory, if that is below the worktree's root.
    fn subfolder(&self) -> Option<u64> {
        let settings = &self.gate.settings;
        settings
            .cwd
            .as_deref()
            .filter(|cwd| Some(*cwd) != settings.worktree.as_deref())
            .map(path_hash)
    }

    /// A folder that an enclosing repository ignores is outside git.
    pub(super) fn worktree(&self) -> Option<&'a Path> {
        let settings = &self.gate.settings;
        let root = settings.worktree.as_deref()?;
        let probe = || {
            self.subfolder().is_some() && settings.cwd.as_deref().is_some_and(survey::is_ignored)
        };
        (!*self.is_ignored.get_or_init(probe)).then_some(root)
    }

    pub(super) fn tree(&mut self, session: Option<i64>) -> Option<Tree> {
        let root = self.gate.settings.worktree.as_deref()?;
        let stored = session.and_then(|session| {
            let read = |tables: &Tables| {
                Ok((
                    tables.tree(session, TreeRole::Latest)?,
                    tables.latest_launch_pid(session)?,
                ))
            };
            self.gate.read(read).ok()
        });
        let (stored_snapshot, pid): (Option<Snapshot>, _) = stored.unwrap_or_default();
        let previous = match self.unstored.snapshot {
            true => self.snapshot.clone().or(stored_snapshot),
            false => stored_snapshot.or_else(|| self.snapshot.clone()),
        };
        if previous
            .as_ref()
            .is_some_and(|previous| previous.visible_folder == self.subfolder())
        {
            let _ = self.is_ignored.set(false);
        }
        let now = self.survey(previous.as_ref(), Author::Anyone)?;
        Some(Tree {
            content: Some(now.work()),
            head: now.head().map(crate::text::hash),
            change: previous.map_or(Change::Work, |previous| now.change_from(&previous, root)),
            is_busy: pid.is_some_and(system::is_another_live_process),
        })
    }

    pub(super) fn survey(
        &mut self,
        previous: Option<&Snapshot>,
        author: Author,
    ) -> Option<&Snapshot> {
        let early = self.early_survey.take();
        let root = self.worktree()?;
        let survey = early.unwrap_or_else(|| self.new_survey(root, author));
        let own = own_output::own_files(self.gate, root);
        let mut surveyed = self
            .gate
            .tolerate(survey.and_then(|survey| survey.finish(previous, &own, author)))?;
        surveyed.snapshot.visible_folder = self.subfolder();
        self.unstored.snapshot |= previous != Some(&surveyed.snapshot);
        self.unstored.outputs.extend(surveyed.new_outputs);
        self.has_diff = Some(surveyed.has_diff);
        if self.surveys_for_checkpoints {
            self.checkpointer.note_survey(surveyed.status);
        }
        Some(self.snapshot.insert(surveyed.snapshot))
    }
}
