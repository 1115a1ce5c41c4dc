//! The stuck detector's counts between hook events. They are hashes and numbers, and so are not redacted.

use super::Tables;
use anyhow::Result;
use rusqlite::{OptionalExtension, params};

/// While a row keeps its size, SQLite writes only the pages that differ.
const SIZE_STEP: usize = 1024;

impl Tables<'_> {
    /// The bytes that were stored, and then some zeros.
    pub fn lane(&self, session: i64, lane: u64) -> Result<Option<Vec<u8>>> {
        let mut statement = self
            .0
            .prepare_cached("SELECT value FROM lanes WHERE session = ? AND lane = ?")?;
        Ok(statement
            .query_row([session, lane.cast_signed()], |row| row.get(0))
            .optional()?)
    }

    pub fn store_lane(&self, session: i64, lane: u64, mut bytes: Vec<u8>) -> Result<()> {
        bytes.resize(bytes.len().next_multiple_of(SIZE_STEP), 0);
        let sql =
            "INSERT INTO lanes VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value";
        self.0
            .prepare_cached(sql)?
            .execute(params![session, lane.cast_signed(), bytes])?;
        Ok(())
    }

    pub fn clear_lanes(&self, session: i64) -> Result<()> {
        self.0
            .execute("DELETE FROM lanes WHERE session = ?", [session])?;
        Ok(())
    }
}
