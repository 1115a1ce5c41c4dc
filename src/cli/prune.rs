use crate::config::Settings;
use crate::recall::Archive;
use crate::system::Millis;
use crate::text::counted;
use anyhow::{Result, ensure};

#[derive(clap::Args)]
pub struct Arguments {
    /// Delete receipts, steps and archived sessions from before this: 30d, 2026-05-01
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
    let (ledger, archive) = (
        super::ledger(),
        Archive::new(&Settings::load_for_archive()?)?,
    );
    let size = || ledger.database().bytes() + archive.database().bytes();
    let (before, holds) = (size(), ledger.read(|tables| tables.holds())?);
    let is_held = |name: &str, worktree: &str| {
        holds
            .iter()
            .any(|hold| hold.session == name && hold.worktree == worktree)
    };
    let [receipts, steps] = ledger.prune(arguments.older_than)?;
    let sessions = archive.prune(arguments.older_than, is_held)?;
    super::print(format!(
        "Deleted {}, {} and {}, freeing {:.1} MB. Kept {}.",
        counted(receipts as u64, "receipt"),
        counted(steps as u64, "step"),
        counted(sessions as u64, "archived session"),
        before.saturating_sub(size()) as f64 / 1e6,
        counted(holds.len() as u64, "open hold"),
    ))
}
