//! Deleting old records. A session with an open hold keeps all of its own.

use super::Ledger;
use crate::system::Millis;
use anyhow::Result;

/// Each transaction is short, so that a launch or a hook never waits long.
const BATCH: usize = 2000;
const NOT_HELD: &str = "ifnull(session, 0) NOT IN (SELECT session FROM holds)";

impl Ledger {
    /// Returns how many receipts and steps went.
    pub fn prune(&self, before: Millis) -> Result<[usize; 2]> {
        let mut deleted = [0; 2];
        for (table, deleted) in ["receipts", "steps"].into_iter().zip(&mut deleted) {
            let old =
                format!("SELECT at FROM {table} WHERE at < ? * 1000 AND {NOT_HELD} LIMIT {BATCH}");
            let sql = format!("DELETE FROM {table} WHERE at IN ({old})");
            *deleted = self
                .0
                .write_in_batches(|connection| Ok(connection.execute(&sql, [before])?))?;
        }
        // A session that has not ended may be counting launches, or hold an approval.
        let spent = "SELECT id FROM sessions WHERE last_at < ?1 AND (key IS NULL OR last_at < ?2)
            AND id NOT IN (SELECT session FROM holds) AND id NOT IN (SELECT session FROM steps)
            AND NOT EXISTS (SELECT 1 FROM receipts WHERE session = sessions.id)";
        let times = [before, crate::system::now() - super::sessions::QUIET_MS];
        self.0.write(|connection| {
            connection.execute(
                &format!("DELETE FROM memories WHERE session IN ({spent})"),
                times,
            )?;
            Ok(connection.execute(
                &format!("DELETE FROM sessions WHERE id IN ({spent})"),
                times,
            )?)
        })?;
        self.0.shrink()?;
        Ok(deleted)
    }
}
