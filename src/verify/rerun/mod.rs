//! The verify command again, with the test side as it was at the start.
//!
//! It runs in place, since installs and build folders work only there. The agent's files go into a journal first.
//! We put them back; if we are killed, a guardian process does; if that is killed too, the next jev command does.

mod journal;

pub use journal::Journals;

use super::command::{CheckRun, Verifier};
use super::put_back::Swap;
use crate::system::{guardian::Duty, tree::Tree};
use anyhow::{Context, Result};
use std::path::Path;

/// The worktree is not as the agent left it. The journal stays, so a later command tries again.
pub struct NotPutBack(pub anyhow::Error);

/// The inner error says why the command could not be run.
pub fn run(
    verifier: &Verifier,
    journals: &Journals,
    root: &Path,
    swaps: Vec<Swap>,
) -> Result<Result<CheckRun>, NotPutBack> {
    let mut tree = Tree::new(Duty::Check);
    let guarded = tree.guard().context("its guardian process did not start");
    let journal = guarded.and_then(|()| {
        journals
            .write(root, swaps)
            .context("the agent's files could not be saved")
    });
    let journal = match journal {
        Ok(journal) => journal,
        Err(error) => return Ok(Err(error)),
    };
    let run = journal.apply().map(|()| verifier.run(&mut tree));
    journal.undo().map_err(NotPutBack)?;
    Ok(run)
}
