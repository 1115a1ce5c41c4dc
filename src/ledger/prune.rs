//! Deleting old records. A session with an open hold keeps all of its own.

use super::{Ledger, sessions::QUIET_MS};
use crate::system::{self, Millis};
use anyhow::Result;

/// Each transaction is short, so that a launch or a hook never waits long.
const BATCH: usize = 2000;
const NOT_HELD: &str = "ifnull(session, 0) NOT IN (SELECT id FROM sessions WHERE held)";
/// A log of ours that is forgotten counts as work once, so it is remembered for at least this long.
const OUTPUT_MS: Millis = 30 * 24 * 60 * 60 * 1000;

impl Ledger {
    /// Returns how many receipts and steps went.
    pub fn prune(&self, before: Millis) -> Result<[usize; 2]> {
        let deleted = [
            self.prune_rows("receipts", before)?,
            self.prune_rows("steps", before)?,
        ];
        // A session that has not ended may be counting launches, or hold an approval.
        let spent = "SELECT id FROM sessions WHERE last_at < ?1 AND (key IS NULL OR last_at < ?2)
            AND NOT held AND NOT EXISTS (SELECT 1 FROM steps WHERE session = sessions.id)
            AND NOT EXISTS (SELECT 1 FROM receipts WHERE session = sessions.id)";
        let now = system::now();
        self.0.write(|connection| {
            for (table, column) in [("trees", "session"), ("lanes", "session"), ("launches", "session"), ("sessions", "id")] {
                connection.execute(&format!("DELETE FROM {table} WHERE {column} IN ({spent})"), [before, now - QUIET_MS])?;
            }
            connection.execute(&format!("DELETE FROM launches WHERE started_at < ? AND phase IN ('over', 'unwatched') AND {NOT_HELD}"), [before])?;
            Ok(connection.execute("DELETE FROM outputs WHERE at < ?", [before.min(now - OUTPUT_MS)])?)
        })?;
        self.0.shrink()?;
        Ok(deleted)
    }

    fn prune_rows(&self, table: &str, before: Millis) -> Result<usize> {
        let is_old = "at - clock_behind < ?1 * 1000";
        // Found with no write lock, so that no batch has to search the rest of the table.
        let sql = format!(
            "SELECT max(
                (SELECT ifnull(max(at), 0) FROM {table} WHERE at < ?1 * 1000),
                (SELECT ifnull(max(at), 0) FROM {table} INDEXED BY {table}_behind_the_clock WHERE clock_behind > 0 AND {is_old}))"
        );
        let last: i64 = self
            .0
            .read(|connection| Ok(connection.query_row(&sql, [before], |row| row.get(0))?))?;
        let rows = self.0.batch_size(BATCH);
        let batch = format!(
            "SELECT at FROM {table} WHERE at <= ?2 AND {is_old} AND {NOT_HELD} LIMIT {rows}"
        );
        let sql = format!("DELETE FROM {table} WHERE at IN ({batch})");
        self.0
            .write_in_batches(|connection| Ok(connection.execute(&sql, [before, last])?))
    }
}
