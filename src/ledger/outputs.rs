//! The files of each worktree that hold jev's own output, and so are no agent's work in any session.

use super::Tables;
use crate::{system, text};
use anyhow::Result;
use std::collections::HashSet;
use std::path::Path;

fn key_of(worktree: &Path) -> i64 {
    text::hash(worktree.as_os_str().as_encoded_bytes()).cast_signed()
}

impl Tables<'_> {
    /// Hashes of their paths within the worktree.
    pub fn outputs(&self, worktree: &Path) -> Result<HashSet<u64>> {
        let mut statement = self
            .0
            .prepare_cached("SELECT path FROM outputs WHERE worktree = ?")?;
        let paths =
            statement.query_map([key_of(worktree)], |row| row.get(0).map(i64::cast_unsigned))?;
        Ok(paths.collect::<Result<_, _>>()?)
    }

    pub fn add_output(&self, worktree: &Path, path_hash: u64) -> Result<()> {
        let values = [key_of(worktree), path_hash.cast_signed(), system::now()];
        self.0
            .prepare_cached("INSERT OR REPLACE INTO outputs VALUES (?, ?, ?)")?
            .execute(values)?;
        Ok(())
    }
}
