//! Sessions, and what the gate remembers of each.

use super::Tables;
use crate::system::{self, Millis};
use crate::text::{self, Clean, CleanJson};
use anyhow::Result;
use rusqlite::{OptionalExtension, params};
use serde::{Serialize, de::DeserializeOwned};
use std::path::Path;

pub(super) const QUIET_MS: Millis = 12 * 60 * 60 * 1000;

#[derive(Clone)]
pub struct SessionName {
    key: i64,
    pub worktree: Clean,
    pub name: Clean,
}

impl SessionName {
    /// A name that the user or the agent gave.
    pub fn given(worktree: &Path, name: &str) -> Self {
        Self::new(worktree, Path::new(""), name)
    }

    /// The working directory and the intent stand in for a name.
    pub fn new(worktree: &Path, folder: &Path, name: &str) -> Self {
        let parts = [
            worktree.as_os_str().as_encoded_bytes(),
            folder.as_os_str().as_encoded_bytes(),
            name.as_bytes(),
        ];
        Self {
            key: text::hash(parts.join(&0)) as i64,
            worktree: Clean::new(worktree.to_string_lossy()),
            name: Clean::new(name).one_line(200),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Session {
    pub id: i64,
    /// A person approved a hold, and no launch has used that yet.
    pub approved: bool,
}

impl Tables<'_> {
    /// The live session of that name, begun now if there is none.
    pub fn session(&self, name: &SessionName) -> Result<Session> {
        let now = system::now();
        let found = self
            .0
            .query_row(
                "SELECT id, approved, last_at FROM sessions WHERE key = ?",
                [name.key],
                |row| {
                    Ok((
                        Session {
                            id: row.get(0)?,
                            approved: row.get(1)?,
                        },
                        now - row.get::<_, Millis>(2)?,
                    ))
                },
            )
            .optional()?;
        match found {
            Some((session, quiet)) if quiet < QUIET_MS || self.hold(session.id)?.is_some() => {
                // Kept to the minute, which spares most events a write.
                if quiet > 60_000 {
                    self.0.execute(
                        "UPDATE sessions SET last_at = ? WHERE id = ?",
                        [now, session.id],
                    )?;
                }
                return Ok(session);
            }
            Some((stale, _)) => self.end_session(stale.id)?,
            None => {}
        }
        let sql = "INSERT INTO sessions (key, worktree, name, started_at, last_at) VALUES (?1, ?2, ?3, ?4, ?4)";
        self.0
            .execute(sql, params![name.key, name.worktree, name.name, now])?;
        Ok(Session {
            id: self.0.last_insert_rowid(),
            approved: false,
        })
    }

    pub fn end_session(&self, session: i64) -> Result<()> {
        self.0
            .execute("UPDATE sessions SET key = NULL WHERE id = ?", [session])?;
        self.0
            .execute("DELETE FROM memories WHERE session = ?", [session])?;
        self.close_hold(session)
    }

    pub fn set_approved(&self, session: i64, approved: bool) -> Result<()> {
        let sql = "UPDATE sessions SET approved = ?, last_at = ? WHERE id = ?";
        self.0
            .execute(sql, params![approved, system::now(), session])?;
        Ok(())
    }

    pub fn recall<T: DeserializeOwned>(&self, session: i64, topic: &str) -> Result<Option<T>> {
        // Working memory, not a record: what another release wrote in another shape starts afresh.
        Ok(self
            .recall_bytes(session, topic)?
            .and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    pub fn remember(&self, session: i64, topic: &str, value: &impl Serialize) -> Result<()> {
        self.remember_bytes(session, topic, &serde_json::to_vec(&CleanJson::of(value))?)
    }

    pub fn recall_hashes<T: DeserializeOwned>(
        &self,
        session: i64,
        topic: &str,
    ) -> Result<Option<T>> {
        Ok(self
            .recall_bytes(session, topic)?
            .and_then(|bytes| postcard::from_bytes(&bytes).ok()))
    }

    /// For state that holds no text, and so is not redacted.
    pub fn remember_hashes(&self, session: i64, topic: &str, value: &impl Serialize) -> Result<()> {
        let mut bytes = postcard::to_stdvec(value)?;
        // While a row keeps its size, SQLite writes only the pages that differ.
        bytes.resize(bytes.len().next_multiple_of(1024), 0);
        self.remember_bytes(session, topic, &bytes)
    }

    pub fn forget(&self, session: i64, topic_prefix: &str) -> Result<()> {
        self.0.execute(
            "DELETE FROM memories WHERE session = ? AND topic LIKE ? || '%'",
            params![session, topic_prefix],
        )?;
        Ok(())
    }

    fn recall_bytes(&self, session: i64, topic: &str) -> Result<Option<Vec<u8>>> {
        let mut statement = self
            .0
            .prepare_cached("SELECT value FROM memories WHERE session = ? AND topic = ?")?;
        Ok(statement
            .query_row(params![session, topic], |row| row.get(0))
            .optional()?)
    }

    fn remember_bytes(&self, session: i64, topic: &str, bytes: &[u8]) -> Result<()> {
        let sql = "INSERT INTO memories VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value";
        self.0
            .prepare_cached(sql)?
            .execute(params![session, topic, bytes])?;
        Ok(())
    }
}
