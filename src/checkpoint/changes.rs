//! What a session has changed, in figures.

use super::patch::{Source, quoted};
use super::{Checkpoint, Manifest, SessionTag, Store};
use crate::ledger::Changes;
use crate::worktree::git::{self, Git};
use crate::worktree::own_files::OwnFiles;
use anyhow::{Context, Result};

const NAMED_FILES: usize = 5;
/// With more, counting lines would hold up the next launch.
const MOST_FILES_TO_READ: usize = 2000;

impl Store {
    /// From the first checkpoint of its session to this one.
    pub fn changes_until(&self, last: &Checkpoint) -> Result<Changes> {
        let first = self.first_of(&last.session)?;
        let commits = self.commits_between(first, last.head.as_deref());
        if first.state == last.state {
            return Ok(Changes {
                commits,
                ..Changes::default()
            });
        }
        let (old, new) = (self.manifest(first)?, self.manifest(last)?);
        self.count(&old, &new, Source::Store, commits)
    }

    /// From the session's first checkpoint to the worktree as it is.
    pub fn changes_until_now(&self, session: &SessionTag, own: &OwnFiles) -> Result<Changes> {
        let first = self.first_of(session)?;
        let head = self.ask_for_head();
        let old = self.manifest(first)?;
        let now = self.look_beside(session, &old, own)?;
        let commits = self.commits_between(first, head.and_then(git::line_of).as_deref());
        self.count(&old, &now, Source::Worktree, commits)
    }

    fn first_of<'a>(&'a self, session: &'a SessionTag) -> Result<&'a Checkpoint> {
        let first = self.catalog.of_session(session).next();
        first.context("the session has no checkpoint")
    }

    fn count(
        &self,
        old: &Manifest,
        new: &Manifest,
        source: Source,
        commits: Option<u64>,
    ) -> Result<Changes> {
        let names: Vec<_> = old.changed_files(new).map(|pair| pair.name).collect();
        let mut lines = None;
        if names.len() <= MOST_FILES_TO_READ {
            let [added, removed] = lines.insert([0, 0]);
            self.each_patch(old, new, source, |patch| {
                let [plus, minus] = patch.lines.unwrap_or_default();
                *added += plus as u64;
                *removed += minus as u64;
                Ok(())
            })?;
        }
        Ok(Changes {
            files: names.len() as u64,
            paths: names
                .iter()
                .take(NAMED_FILES)
                .map(|name| quoted(name))
                .collect(),
            lines,
            commits,
        })
    }

    fn commits_between(&self, first: &Checkpoint, head: Option<&str>) -> Option<u64> {
        let range = match (first.head.as_deref(), head?) {
            (Some(start), head) if start == head => return Some(0),
            (Some(start), head) => format!("{start}..{head}"),
            (None, head) => head.into(),
        };
        let arguments = ["rev-list", "--count", &range, "--"];
        let git = Git::of(git::isolated(&self.root), &arguments, None).ok()?;
        git::line_of(git)?.parse().ok()
    }
}
