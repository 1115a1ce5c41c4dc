use crate::checkpoint::Stores;
use crate::config::{Env, Settings};
use crate::gate::checkpoints::liveness;
use crate::ledger::reserve;
use crate::recall::Archive;
use crate::system::Millis;
use crate::text::counted;
use anyhow::{Result, ensure};

#[derive(clap::Args)]
pub struct Arguments {
    /// Delete checkpoints, receipts, steps and archived sessions from before this: 30d, 2026-05-01
    #[arg(long, value_name = "WHEN", value_parser = age)]
    older_than: Millis,
}

/// `3m` is three minutes, and whoever types it here may well mean months.
fn age(text: &str) -> Result<Millis> {
    ensure!(
        !text.ends_with('m'),
        "m could be minutes or months; write min or months"
    );
    super::filter::moment(text).map_err(anyhow::Error::msg)
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let ledger = super::ledger();
    let archive = Archive::new(&Settings::load_for_archive()?)?;
    let stores = Stores::in_folder(Env.state_folder())?;
    let size = || ledger.database().bytes() + archive.database().bytes() + stores.bytes();
    let before = size();
    reserve::release(ledger.database().path()?);
    // Checkpoints first, since deleting them needs no room.
    let pruned = stores.prune(arguments.older_than, &liveness(&ledger));
    let holds = ledger.read(|tables| tables.holds())?;
    let is_held = |name: &str, worktree: &str| {
        holds
            .iter()
            .any(|hold| hold.session == name && hold.worktree == worktree)
    };
    let [receipts, steps] = ledger.prune(arguments.older_than)?;
    let sessions = archive.prune(arguments.older_than, is_held)?;
    reserve::set_aside(ledger.database().path()?);
    super::print(format!(
        "Deleted {}, {}, {} and {}, freeing {:.1} MB. Kept {}.",
        counted(pruned.dropped as u64, "checkpoint"),
        counted(receipts as u64, "receipt"),
        counted(steps as u64, "step"),
        counted(sessions as u64, "archived session"),
        before.saturating_sub(size()) as f64 / 1e6,
        counted(holds.len() as u64, "open hold"),
    ))?;
    if pruned.kept > 0 {
        super::print(format!(
            "Also kept {} of sessions that are held, or were active in the last 12 hours. To lose those too, delete {}.",
            counted(pruned.kept as u64, "checkpoint"),
            stores.path().display()
        ))?;
    }
    pruned.faults.into_iter().next().map_or(Ok(()), Err)
}
