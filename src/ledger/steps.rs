//! The steps that the gate saw, for the timeline.

use super::Tables;
use crate::system::Millis;
use crate::text::Clean;
use anyhow::Result;
use rusqlite::params;
use std::ops::RangeInclusive;

#[derive(Clone, Debug, serde::Serialize)]
pub struct StepRow {
    pub at: Millis,
    pub label: Clean,
    pub failed: bool,
    /// `ok`, `warning` or `stuck`.
    pub level: String,
}

impl Tables<'_> {
    /// Oldest first, each with its session.
    pub fn each_step(&self, since: Millis, mut visit: impl FnMut(i64, StepRow)) -> Result<()> {
        let mut statement = self.0.prepare(
            "SELECT (at - clock_behind) / 1000, session, label, failed, level FROM steps
            WHERE at >= ?1 * 1000 AND at - clock_behind >= ?1 * 1000",
        )?;
        let mut rows = statement.query([since])?;
        while let Some(row) = rows.next()? {
            visit(
                row.get(1)?,
                StepRow {
                    at: row.get(0)?,
                    label: row.get(2)?,
                    failed: row.get(3)?,
                    level: row.get(4)?,
                },
            );
        }
        Ok(())
    }

    /// Oldest first.
    pub fn latest_steps(
        &self,
        session: i64,
        time: RangeInclusive<Millis>,
        most: u32,
    ) -> Result<Vec<StepRow>> {
        let sql = "SELECT (at - clock_behind) / 1000 AS time, label, failed, level FROM steps
            WHERE session = ? AND time BETWEEN ? AND ? ORDER BY at DESC LIMIT ?";
        let mut statement = self.0.prepare_cached(sql)?;
        let rows =
            statement.query_map(params![session, time.start(), time.end(), most], |row| {
                Ok(StepRow {
                    at: row.get(0)?,
                    label: row.get(1)?,
                    failed: row.get(2)?,
                    level: row.get(3)?,
                })
            })?;
        let mut steps: Vec<StepRow> = rows.collect::<Result<_, _>>()?;
        steps.reverse();
        Ok(steps)
    }

    pub fn step_count(&self, session: i64) -> Result<u64> {
        let sql = "SELECT count(*) FROM steps WHERE session = ?";
        let count: i64 = self
            .0
            .prepare_cached(sql)?
            .query_row([session], |row| row.get(0))?;
        Ok(count.cast_unsigned())
    }

    pub fn add_step(&self, session: i64, step: &StepRow) -> Result<()> {
        let sql = "INSERT INTO steps SELECT max(?1, ifnull(max(at), 0) + 1), ?2, ?3, ?4, ?5, max(0, ifnull(max(at), 0) + 1 - ?1) FROM steps";
        self.0.prepare_cached(sql)?.execute(params![
            step.at * 1000,
            session,
            step.label,
            step.failed,
            step.level
        ])?;
        Ok(())
    }
}
