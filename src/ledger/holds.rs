//! Open holds: at most one per session.

use super::{Tables, variant};
use crate::policy::{Choice, Reason, name_of};
use crate::system::Millis;
use crate::text::Clean;
use anyhow::Result;
use rusqlite::{OptionalExtension, Row, params};

#[derive(Clone, Debug)]
pub struct Hold {
    pub session: i64,
    /// The id of the receipt that raised it.
    pub id: String,
    pub choice: Choice,
    pub reason: Reason,
    pub detail: Clean,
    /// The worktree's content when it was raised.
    pub content: Option<u64>,
    pub opened_at: Millis,
    /// How often it has refused a launch, the first time included.
    pub count: u32,
}

fn from_row(row: &Row) -> rusqlite::Result<Hold> {
    Ok(Hold {
        session: row.get("session")?,
        id: row.get("id")?,
        choice: variant(row, "choice")?,
        reason: variant(row, "reason")?,
        detail: row.get("detail")?,
        content: row
            .get::<_, Option<i64>>("content")?
            .map(i64::cast_unsigned),
        opened_at: row.get("opened_at")?,
        count: row.get("count")?,
    })
}

impl Tables<'_> {
    pub fn hold(&self, session: i64) -> Result<Option<Hold>> {
        Ok(self
            .0
            .query_row("SELECT * FROM holds WHERE session = ?", [session], from_row)
            .optional()?)
    }

    /// Every open hold, oldest first, with its session's name and worktree.
    pub fn holds(&self) -> Result<Vec<(Hold, String, String)>> {
        let sql = "SELECT h.*, s.name, s.worktree FROM holds h JOIN sessions s ON s.id = h.session ORDER BY opened_at";
        let mut statement = self.0.prepare(sql)?;
        let rows = statement.query_map([], |row| {
            Ok((from_row(row)?, row.get("name")?, row.get("worktree")?))
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    pub fn open_hold(&self, hold: &Hold) -> Result<()> {
        let (choice, reason, content) = (
            name_of(hold.choice),
            name_of(hold.reason),
            hold.content.map(u64::cast_signed),
        );
        let values = params![
            hold.session,
            hold.id,
            choice,
            reason,
            hold.detail,
            content,
            hold.opened_at,
            hold.count
        ];
        self.0.execute(
            "INSERT OR REPLACE INTO holds VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            values,
        )?;
        Ok(())
    }

    pub fn count_refusal(&self, session: i64) -> Result<()> {
        self.0.execute(
            "UPDATE holds SET count = count + 1 WHERE session = ?",
            [session],
        )?;
        Ok(())
    }

    pub fn close_hold(&self, session: i64) -> Result<()> {
        self.0
            .execute("DELETE FROM holds WHERE session = ?", [session])?;
        Ok(())
    }
}
