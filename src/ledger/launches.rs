//! Each start of an agent, and how far it has got.

use super::{Execution, NewReceipt, Tables, sessions::QUIET_MS};
use crate::policy::name_of;
use crate::system::{self, Millis, identity::ProcessId};
use crate::text::Clean;
use anyhow::Result;
use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// The wrap has become the agent, and its end is not seen.
    Unwatched,
    Running,
    Verifying,
    Waiting,
    Over,
}

impl Tables<'_> {
    /// `process` lives for as long as the launch does.
    pub fn add_launch(
        &self,
        session: i64,
        receipt: &str,
        process: ProcessId,
        phase: Phase,
    ) -> Result<()> {
        // It is on the wrap's path, where even a subquery takes noticeable time to compile.
        let sql = "INSERT INTO launches VALUES (?, ?, ?, ?, ?, NULL, NULL, NULL, NULL, ?, NULL)";
        self.0.execute(
            sql,
            params![
                session,
                system::now(),
                receipt,
                process.pid,
                name_of(phase),
                process.started
            ],
        )?;
        Ok(())
    }

    /// For one that was permitted, and whose agent will not start after all.
    pub fn withdraw_launch(&self, session: i64, receipt: &str) -> Result<()> {
        let sql = "DELETE FROM launches WHERE session = ? AND receipt = ?";
        self.0.execute(sql, params![session, receipt])?;
        Ok(())
    }

    fn set_phase(&self, session: i64, receipt: &str, phase: Phase) -> Result<()> {
        let sql = "UPDATE launches SET phase = ? WHERE session = ? AND receipt = ?";
        self.0
            .execute(sql, params![name_of(phase), session, receipt])?;
        Ok(())
    }

    /// Of a launch that is under way.
    pub fn set_cost(&self, session: i64, receipt: &str, cost_usd: f64) -> Result<()> {
        let sql = "UPDATE launches SET cost_usd = ? WHERE session = ? AND receipt = ?";
        self.0.execute(sql, params![cost_usd, session, receipt])?;
        Ok(())
    }

    /// The session's launch that began last before that time: its number, its receipt and when it began.
    pub fn launch_before(&self, session: i64, at: Millis) -> Result<Option<(u32, String, Millis)>> {
        let sql = "SELECT count(*), receipt, max(started_at) FROM launches WHERE session = ? AND started_at <= ?
            HAVING count(*) > 0";
        Ok(self
            .0
            .query_row(sql, [session, at], |row| row.try_into())
            .optional()?)
    }

    /// The same, for the launch that this receipt permitted.
    pub fn launch_with(
        &self,
        session: i64,
        receipt: &str,
    ) -> Result<Option<(u32, String, Millis)>> {
        let sql = "SELECT started_at FROM launches WHERE session = ? AND receipt = ?";
        let started_at = self
            .0
            .query_row(sql, params![session, receipt], |row| row.get(0));
        match started_at.optional()? {
            Some(at) => self.launch_before(session, at),
            None => Ok(None),
        }
    }

    pub fn end_launch(&self, session: i64, receipt: &str, execution: &Execution) -> Result<()> {
        let sql = "UPDATE launches SET ended_at = ?, exit_status = ?, tokens = ?, cost_usd = ifnull(?, cost_usd) WHERE session = ? AND receipt = ?";
        let tokens = execution
            .tokens
            .map(|tokens| i64::try_from(tokens).unwrap_or(i64::MAX));
        self.0.execute(
            sql,
            params![
                system::now(),
                execution.exit_status,
                tokens,
                execution.cost_usd,
                session,
                receipt
            ],
        )?;
        Ok(())
    }

    /// For a `jev run` that was killed.
    pub fn lose_launches_of(&self, pid: u32) -> Result<()> {
        let sql = "SELECT session, receipt, started_at, ended_at FROM launches
            WHERE pid = ? AND phase NOT IN ('over', 'unwatched')";
        let mut statement = self.0.prepare(sql)?;
        let rows = statement.query_map([pid], |row| row.try_into())?;
        let launches: Vec<(i64, String, Millis, Option<Millis>)> =
            rows.collect::<Result<_, _>>()?;
        for (session, receipt, started_at, ended_at) in launches {
            self.set_phase(session, &receipt, Phase::Over)?;
            if ended_at.is_some() {
                continue;
            }
            let execution = Execution::lost(system::now().abs_diff(started_at));
            self.end_launch(session, &receipt, &execution)?;
            self.add_receipt(&NewReceipt {
                session: Some(session),
                ..NewReceipt::of_execution(&execution, &receipt)
            })?;
        }
        Ok(())
    }

    /// The process of the session's latest launch.
    pub fn latest_launch_pid(&self, session: i64) -> Result<Option<u32>> {
        let sql = "SELECT pid FROM launches WHERE session = ? ORDER BY started_at DESC LIMIT 1";
        Ok(self
            .0
            .query_row(sql, [session], |row| row.get(0))
            .optional()?)
    }

    pub fn launch_count(&self, session: i64) -> Result<u32> {
        let sql = "SELECT count(*) FROM launches WHERE session = ?";
        Ok(self.0.query_row(sql, [session], |row| row.get(0))?)
    }

    /// The processes of the launches in a worktree that are not known to be over. An old number may be another's by now.
    pub fn pids_in(&self, worktree: &Path) -> Result<Vec<u32>> {
        let sql = "SELECT DISTINCT pid FROM launches JOIN sessions ON id = session
            WHERE worktree = ? AND phase != 'over' AND last_at > ?";
        let worktree = Clean::new(worktree.to_string_lossy());
        let mut statement = self.0.prepare(sql)?;
        let rows = statement.query_map(params![worktree, system::now() - QUIET_MS], |row| {
            row.get(0)
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// The processes of the runs that have not said that they are over.
    pub fn watching_pids(&self, session: i64) -> Result<Vec<u32>> {
        let sql =
            "SELECT pid FROM launches WHERE session = ? AND phase NOT IN ('over', 'unwatched')";
        Ok(self
            .0
            .prepare(sql)?
            .query_map([session], |row| row.get(0))?
            .collect::<Result<_, _>>()?)
    }
}
