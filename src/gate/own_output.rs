//! Keeping track of the files in a worktree that jev itself writes to.

use super::Gate;
use crate::config::worktree_around;
use crate::ledger::Ledger;
use crate::system::outputs::own_output_files;
use crate::verify::rerun::Journals;
use crate::worktree::own_files::{OwnFiles, path_hash};
use crate::worktree::survey::{Author, Survey};
use anyhow::Result;
use std::path::{Path, PathBuf};

pub fn own_files(gate: &Gate, root: &Path) -> OwnFiles {
    let settings = &gate.settings;
    let state = settings
        .env
        .state_folder()
        .map(|folder| folder.canonicalize().unwrap_or(folder));
    let databases = [
        state.as_ref().map(|state| state.join("ledger.sqlite")),
        settings.recall_file().ok().flatten(),
    ];
    let mut stores: Vec<PathBuf> = settings
        .replay_file()
        .into_iter()
        .map(|(path, _)| path)
        .collect();
    for name in [["checkpoints", "ledger.reserve"], Journals::FOLDERS].concat() {
        stores.extend(state.as_ref().map(|state| state.join(name)));
    }
    for database in databases.into_iter().flatten() {
        for ending in ["", "-wal", "-shm"] {
            let mut path = database.clone();
            path.as_mut_os_string().push(ending);
            stores.push(path);
        }
    }
    OwnFiles {
        stores,
        open_outputs: own_output_files(),
        known_outputs: gate.read(|tables| tables.outputs(root)).unwrap_or_default(),
    }
}

/// For a command that only reads: `jev report > report.txt` must not look like work to a hold.
pub fn remember_redirects(ledger: &Ledger) -> Result<()> {
    let folder = std::env::current_dir()?;
    let Some(root) = worktree_around(&folder) else {
        return Ok(());
    };
    let own = OwnFiles {
        open_outputs: own_output_files(),
        ..OwnFiles::default()
    };
    if own.open_outputs.is_empty() {
        return Ok(());
    }
    let outputs = Survey::start(root)?
        .finish(None, &own, Author::Anyone)?
        .new_outputs;
    if outputs.is_empty() {
        return Ok(());
    }
    ledger.write(|tables| {
        outputs
            .iter()
            .try_for_each(|&path| tables.add_output(root, path))
    })
}

/// The same, for a file that we have written by its name.
pub fn remember_file(ledger: &Ledger, path: &Path) -> Result<()> {
    let path = path.canonicalize()?;
    let Some(root) = worktree_around(&path) else {
        return Ok(());
    };
    let within = path_hash(path.strip_prefix(root)?);
    ledger.write(|tables| tables.add_output(root, within))
}
