//! The verify command again, with the test side as it was at the start.
//!
//! It runs in place, since installs and build folders work only there. The agent's files go into a journal first.
//! We put them back; if we are killed, a guardian process does; if that is killed too, the next jev command does.

mod guardian;
mod journal;

pub use guardian::COMMAND as GUARDIAN_COMMAND;
pub use journal::Journals;

use super::command::{CheckRun, Verifier};
use super::put_back::Swap;
use anyhow::{Context, Result};
use guardian::Guardian;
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
    let prepare = || -> Result<_> {
        let guardian = Guardian::start().context("its guardian process did not start")?;
        let journal = journals.write(root, swaps);
        Ok((
            guardian,
            journal.context("the agent's files could not be saved")?,
        ))
    };
    let (mut guardian, journal) = match prepare() {
        Ok(prepared) => prepared,
        Err(error) => return Ok(Err(error)),
    };
    let run = journal
        .apply()
        .map(|()| verifier.run(|group| guardian.watch(group)));
    guardian.forget_the_command();
    journal.undo().map_err(NotPutBack)?;
    Ok(run)
}
