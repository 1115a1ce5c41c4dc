//! The steps that the gate saw, for the timeline.

use super::Tables;
use crate::system::Millis;
use crate::text::Clean;
use anyhow::Result;
use rusqlite::params;

#[derive(Clone, Debug, serde::Serialize)]
pub struct StepRow {
    pub at: Millis,
    pub label: Clean,
    pub failed: bool,
    /// `ok`, `warning` or `stuck`.
    pub level: String,
}

impl Tables<'_> {
    pub fn add_step(&self, session: i64, step: &StepRow) -> Result<()> {
        let sql = "INSERT INTO steps VALUES (max(?, ifnull((SELECT max(at) FROM steps), 0) + 1), ?, ?, ?, ?)";
        self.0.prepare_cached(sql)?.execute(params![step.at * 1000, session, step.label, step.failed, step.level])?;
        Ok(())
    }
}
