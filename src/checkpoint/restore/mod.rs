//! Putting a checkpoint's files back. Only what another checkpoint holds is ever deleted or overwritten.

mod apply;
mod plan;

pub use plan::Plan;

use super::manifest::{Manifest, Name};
use super::{Checkpoint, Request, Scan, SessionTag, Store, Why};
use crate::worktree::{git, own_files::OwnFiles};
use anyhow::{Result, anyhow};
use std::time::SystemTime;

/// A restore as it was worked out.
pub struct Restore {
    pub plan: Plan,
    /// The worktree before it. `None` for a dry run.
    pub undo: Option<Checkpoint>,
    /// The undo of an earlier restore that did not finish.
    pub interrupted: Option<String>,
    /// The commit that HEAD is at now.
    pub head: Option<String>,
    /// It was at another when the target was taken.
    pub has_head_moved: bool,
    /// A file that was written after this may be in no checkpoint.
    saved_at: SystemTime,
}

pub struct Order<'a> {
    pub target: &'a Checkpoint,
    /// Only these files and folders; all if there are none.
    pub paths: &'a [Name],
    pub own: &'a OwnFiles,
    pub is_a_dry_run: bool,
}

impl Store {
    pub fn restore(&mut self, order: &Order) -> Result<Restore> {
        let restore = self.plan_restore(order)?;
        if order.is_a_dry_run {
            return Ok(restore);
        }
        // Without an undo the disk is full, and nothing will be overwritten.
        if let Some(undo) = &restore.undo {
            self.catalog
                .unfinished_restore
                .get_or_insert(undo.id.clone());
            self.save_catalog()?;
        }
        self.apply(&restore)
            .map_err(|error| match &self.catalog.unfinished_restore {
                Some(id) => anyhow!("{error:#}; the worktree as it was is checkpoint {id}"),
                None => error,
            })?;
        self.catalog.unfinished_restore = None;
        // At worst, the next restore mentions this one.
        let _ = self.save_catalog();
        Ok(restore)
    }

    fn plan_restore(&mut self, order: &Order) -> Result<Restore> {
        let target = self.manifest(order.target)?;
        let session = self.catalog.session(None)?.clone();
        let saved_at = SystemTime::now();
        let request = Request {
            why: Why::Restore,
            session: &session,
            launch: None,
            is_baseline: false,
            is_always_listed: true,
            max_bytes: u64::MAX,
            own: order.own,
            head_start: None,
        };
        let taken = (!order.is_a_dry_run).then(|| self.take_for(request, Some(&target)));
        let (now, undo, failure) = match taken {
            Some(Ok(taken)) => (taken.manifest, Some(taken.checkpoint), None),
            unsaved => (
                self.look_beside(&session, &target, order.own)?,
                None,
                unsaved.and_then(Result::err),
            ),
        };
        let plan = Plan::between(&now, &target, order.paths, &self.root)?;
        let only_adds = plan.removals.is_empty()
            && plan
                .writes
                .iter()
                .all(|write| now.get(&write.name).is_none());
        if let Some(failure) = failure.filter(|_| !only_adds) {
            return Err(
                failure.context("nothing was restored, since the worktree cannot be saved first")
            );
        }
        let head = self.ask_for_head().and_then(git::line_of);
        Ok(Restore {
            has_head_moved: head != order.target.head,
            head,
            interrupted: self.catalog.unfinished_restore.clone(),
            plan,
            undo,
            saved_at,
        })
    }

    /// The worktree now, as it compares with `target`.
    pub fn look_beside(
        &self,
        session: &SessionTag,
        target: &Manifest,
        own: &OwnFiles,
    ) -> Result<Manifest> {
        self.look(Scan {
            own,
            head_start: None,
            kept_out: &self.kept_out(session, Some(target)),
            also: Some(target),
        })
    }
}
