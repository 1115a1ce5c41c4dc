//! What a session knows of its worktree.

use super::Tables;
use crate::policy::name_of;
use anyhow::{Context, Result};
use rusqlite::{OptionalExtension, params};
use serde::{Serialize, de::DeserializeOwned};

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TreeRole {
    /// The snapshot that the next one is compared with.
    Latest,
    /// What `jev run --verify` reviews the changes from.
    SessionStart,
    /// What a hook reviews the changes from.
    TurnStart,
}

impl Tables<'_> {
    pub fn tree<T: DeserializeOwned>(&self, session: i64, role: TreeRole) -> Result<Option<T>> {
        let mut statement = self
            .0
            .prepare_cached("SELECT value FROM trees WHERE session = ? AND role = ?")?;
        let bytes: Option<Vec<u8>> = statement
            .query_row(params![session, name_of(role)], |row| row.get(0))
            .optional()?;
        let tree = bytes
            .map(|bytes| serde_json::from_slice(&bytes))
            .transpose();
        tree.with_context(|| format!("the record of session {session}'s worktree is damaged"))
    }

    pub fn remove_tree(&self, session: i64, role: TreeRole) -> Result<()> {
        let sql = "DELETE FROM trees WHERE session = ? AND role = ?";
        self.0.execute(sql, params![session, name_of(role)])?;
        Ok(())
    }

    /// It holds only paths and hashes. Redacting a path would make it another file's.
    pub fn store_tree(&self, session: i64, role: TreeRole, tree: &impl Serialize) -> Result<()> {
        let sql =
            "INSERT INTO trees VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value";
        let bytes = serde_json::to_vec(tree)?;
        self.0
            .prepare_cached(sql)?
            .execute(params![session, name_of(role), bytes])?;
        Ok(())
    }
}
