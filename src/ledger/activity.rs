//! Receipts without their bodies, for reports over many of them.

use super::{Kind, Tables, variant};
use crate::system::Millis;
use anyhow::Result;

pub struct Activity {
    pub at: Millis,
    pub id: String,
    pub kind: Kind,
    pub session: Option<i64>,
    pub choice: String,
    pub reason: String,
    pub held: bool,
    pub summary: String,
    pub provider: Option<String>,
    pub model_ms: Option<f64>,
    pub model_cost_usd: Option<f64>,
    pub model_failed: bool,
    /// Of an agent's launch that has ended.
    pub duration_ms: Option<Millis>,
    pub agent_cost_usd: Option<f64>,
}

impl Tables<'_> {
    /// Oldest first.
    pub fn each_activity(&self, since: Millis, mut visit: impl FnMut(Activity)) -> Result<()> {
        let sql = "SELECT (at - clock_behind) / 1000, id, kind, session, choice, reason, held, summary,
            provider, model_ms, cost_usd, model_failed,
            iif(kind = 'execution', body ->> 'durationMs', NULL), iif(kind = 'execution', body ->> 'costUsd', NULL)
            FROM receipts WHERE at >= ?1 * 1000 AND at - clock_behind >= ?1 * 1000";
        let mut statement = self.0.prepare(sql)?;
        let mut rows = statement.query([since])?;
        while let Some(row) = rows.next()? {
            visit(Activity {
                at: row.get(0)?,
                id: row.get(1)?,
                kind: variant(row, "kind")?,
                session: row.get(3)?,
                choice: row.get(4)?,
                reason: row.get(5)?,
                held: row.get(6)?,
                summary: row.get(7)?,
                provider: row.get(8)?,
                model_ms: row.get(9)?,
                model_cost_usd: row.get(10)?,
                model_failed: row.get(11)?,
                duration_ms: row.get(12)?,
                agent_cost_usd: row.get(13)?,
            });
        }
        Ok(())
    }
}
