//! The archive's sessions, rows and hints. Every query names its session.

use super::nodes::STALE_MS;
use super::{candidates::Hint, index, metrics::Counters, row::Row};
use crate::policy::{name_of, named};
use crate::system::{self, Millis};
use crate::text::Clean;
use anyhow::{Result, ensure};
use rusqlite::{Connection, OptionalExtension, params};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::ops::ControlFlow;

pub struct Store<'a>(pub &'a Connection);

#[derive(Clone, Debug, Default)]
pub struct Session {
    pub id: i64,
    pub name: Clean,
}

impl Session {
    /// What to put after `--session`: the name, unless it is long or would need quotes.
    pub fn handle(&self) -> String {
        let is_plain = self
            .name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
        let fits = is_plain && (1..=40).contains(&self.name.len()) && !self.name.starts_with('-');
        if fits {
            self.name.to_string()
        } else {
            format!("@{}", self.id)
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub samples: Vec<f64>,
    /// Finished turns since candidates were last scored.
    pub turns: u32,
    /// The length and time of the transcript when a hook last archived it.
    pub transcript_mark: u64,
    pub counters: Counters,
    /// The ids of the processes that have written to it lately.
    pub writers: Vec<u32>,
}

impl Store<'_> {
    pub fn find_session(&self, worktree: &str, name: Option<&str>) -> Result<Option<Session>> {
        let sql = "SELECT id, name FROM sessions WHERE worktree = ?1 AND (?2 IS NULL OR ?2 IN (name, '@' || id))
            ORDER BY last_at DESC, id DESC LIMIT 1";
        let session = |row: &rusqlite::Row| {
            Ok(Session {
                id: row.get(0)?,
                name: row.get(1)?,
            })
        };
        Ok(self
            .0
            .query_row(sql, params![worktree, name], session)
            .optional()?)
    }

    /// Begins the session if need be, and makes it the worktree's latest.
    pub fn open_session(&self, worktree: &Clean, name: &Clean) -> Result<Session> {
        let session = match self.find_session(worktree, Some(name))? {
            Some(session) => session,
            None => {
                let sql = "INSERT INTO sessions (worktree, name, last_at) VALUES (?, ?, 0)";
                self.0.execute(sql, params![worktree, name])?;
                Session {
                    id: self.0.last_insert_rowid(),
                    name: name.clone(),
                }
            }
        };
        self.note_a_write(session.id)?;
        Ok(session)
    }

    /// From now on, no prune takes the session while this process lives.
    pub fn note_a_write(&self, session: i64) -> Result<()> {
        let sql = "UPDATE sessions SET last_at = ? WHERE id = ?";
        let found = self.0.execute(sql, [system::now(), session])?;
        ensure!(
            found > 0,
            "its session was pruned meanwhile; archive it again"
        );
        self.update_state(session, |state| {
            let own = std::process::id();
            state
                .writers
                .retain(|&writer| writer != own && system::is_running(writer));
            state.writers.push(own);
        })
    }

    fn is_being_written(&self, session: i64, last_at: Millis) -> Result<bool> {
        let is_recent = system::now() - last_at < STALE_MS;
        Ok(is_recent
            && self
                .state(session)?
                .writers
                .into_iter()
                .any(system::is_running))
    }

    pub fn state(&self, session: i64) -> Result<State> {
        let sql = "SELECT state FROM sessions WHERE id = ?";
        let state: Option<String> = self
            .0
            .query_row(sql, [session], |row| row.get(0))
            .optional()?;
        Ok(serde_json::from_str(state.as_deref().unwrap_or("{}"))?)
    }

    pub fn update_state<T>(&self, session: i64, change: impl FnOnce(&mut State) -> T) -> Result<T> {
        let mut state = self.state(session)?;
        let result = change(&mut state);
        self.0.execute(
            "UPDATE sessions SET state = ? WHERE id = ?",
            params![serde_json::to_string(&state)?, session],
        )?;
        Ok(result)
    }

    /// Row ids by identity.
    pub fn identities(&self, session: i64) -> Result<FxHashMap<i64, i64>> {
        let mut statement = self
            .0
            .prepare_cached("SELECT identity, id FROM rows WHERE session = ?")?;
        Ok(statement
            .query_map([session], |row| Ok((row.get(0)?, row.get(1)?)))?
            .collect::<Result<_, _>>()?)
    }

    /// Returns the old id if another process stored the row meanwhile.
    pub fn add_row(&self, session: i64, identity: i64, row: &Row) -> Result<i64> {
        let values = params![
            session,
            identity,
            name_of(row.role),
            &*row.tool,
            row.failed,
            &*row.input,
            &*row.text
        ];
        if self
            .0
            .prepare_cached("INSERT OR IGNORE INTO rows VALUES (NULL, ?,?,?,?,?,?,?)")?
            .execute(values)?
            == 0
        {
            let sql = "SELECT id FROM rows WHERE session = ? AND identity = ?";
            return Ok(self
                .0
                .query_row(sql, [session, identity], |row| row.get(0))?);
        }
        let (id, bits) = (
            self.0.last_insert_rowid(),
            index::signature(&row.searchable()),
        );
        self.0
            .prepare_cached("INSERT INTO signatures VALUES (?, ?, ?)")?
            .execute(params![session, id, bits])?;
        Ok(id)
    }

    pub fn row_ids(&self, session: i64) -> Result<Vec<i64>> {
        let mut ids: Vec<i64> = self.identities(session)?.into_values().collect();
        ids.sort_unstable();
        Ok(ids)
    }

    /// Lends the row and its identity. `None` if it is absent, or another session's.
    pub fn with_row<T>(
        &self,
        session: i64,
        id: i64,
        work: impl FnOnce(&Row, i64) -> T,
    ) -> Result<Option<T>> {
        let sql = "SELECT identity, role, tool, failed, input, text FROM rows WHERE id = ? AND session = ?";
        let mut statement = self.0.prepare_cached(sql)?;
        let mut found = statement.query([id, session])?;
        let Some(found) = found.next()? else {
            return Ok(None);
        };
        let text = |column| anyhow::Ok(found.get_ref(column)?.as_str()?);
        let role = named(text(1)?).map_err(anyhow::Error::msg)?;
        let row = Row {
            role,
            tool: text(2)?.into(),
            failed: found.get(3)?,
            input: text(4)?.into(),
            text: text(5)?.into(),
        };
        Ok(Some(work(&row, found.get(0)?)))
    }

    /// Visits, oldest first, the rows after `after` that may hold the phrase.
    pub fn search(
        &self,
        session: i64,
        after: i64,
        folded_phrase: &str,
        mut visit: impl FnMut(i64, &Row, i64) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut statement = self
            .0
            .prepare_cached("SELECT row, bits FROM signatures WHERE session = ? AND row > ?")?;
        let mut signatures = statement.query([session, after])?;
        while let Some(signature) = signatures.next()? {
            if index::may_hold(signature.get_ref(1)?.as_blob()?, folded_phrase) {
                let id = signature.get(0)?;
                if self
                    .with_row(session, id, |row, identity| visit(id, row, identity))?
                    .is_some_and(|flow| flow.is_break())
                {
                    break;
                }
            }
        }
        Ok(())
    }

    pub fn hints(&self, session: i64) -> Result<Vec<Hint>> {
        let mut statement = self
            .0
            .prepare_cached("SELECT hint FROM hints WHERE session = ? ORDER BY rowid")?;
        let hints = statement.query_map([session], |row| row.get::<_, String>(0))?;
        hints
            .map(|hint| Ok(serde_json::from_str(&hint?)?))
            .collect()
    }

    pub fn set_hint(&self, session: i64, hint: &Hint) -> Result<()> {
        let values = params![session, hint.id, serde_json::to_string(hint)?];
        Ok(self
            .0
            .prepare_cached("INSERT OR REPLACE INTO hints VALUES (?, ?, ?)")?
            .execute(values)
            .map(drop)?)
    }

    /// `is_held` takes a session's name and worktree.
    pub fn prune_one(&self, before: Millis, is_held: impl Fn(&str, &str) -> bool) -> Result<usize> {
        let mut statement = self
            .0
            .prepare("SELECT id, name, worktree, last_at FROM sessions WHERE last_at < ?")?;
        let mut found = None;
        for old in statement.query_map([before], |row| {
            <(i64, String, String, Millis)>::try_from(row)
        })? {
            let (session, name, worktree, last_at) = old?;
            if !is_held(&name, &worktree) && !self.is_being_written(session, last_at)? {
                found = Some(session);
                break;
            }
        }
        let Some(session) = found else {
            return Ok(0);
        };
        for table in ["edges", "sources"] {
            let sql = format!(
                "DELETE FROM {table} WHERE node IN (SELECT id FROM nodes WHERE session = ?)"
            );
            self.0.execute(&sql, [session])?;
        }
        for table in ["rows", "signatures", "nodes", "hints"] {
            self.0
                .execute(&format!("DELETE FROM {table} WHERE session = ?"), [session])?;
        }
        Ok(self
            .0
            .execute("DELETE FROM sessions WHERE id = ?", [session])?)
    }
}
