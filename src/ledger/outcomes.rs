//! What came of launches and turns. It is kept for people, and no decision reads it.

use super::{Phase, Tables};
use crate::policy::{Reason, Tested, name_of};
use crate::system::{self, Millis, identity::ProcessId};
use crate::text::CleanJson;
use anyhow::Result;
use rusqlite::params;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Running,
    Verifying,
    /// For a quota or an outage to pass, or under hooks for the next prompt.
    Waiting,
    Held,
    Verified,
    /// It ended by itself, and nothing was proven.
    Finished,
    Stopped,
    /// Its process is gone, and its end was not seen.
    Lost,
}

impl State {
    pub fn is_live(self) -> bool {
        matches!(self, Self::Running | Self::Verifying | Self::Waiting)
    }
}

/// Since the session's first checkpoint.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Changes {
    pub files: u64,
    /// The first few.
    pub paths: Vec<String>,
    /// Added and removed. `None` if there were too many files to count them.
    pub lines: Option<[u64; 2]>,
    /// `None` outside git.
    pub commits: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LaunchResult {
    /// In its session.
    pub number: u32,
    pub tested_before: Option<Tested>,
    pub tested: Option<Tested>,
    /// Why it did not end well.
    pub trouble: Option<Reason>,
    /// The launch whose files were put back after it. 0 is the run's start.
    pub rolled_back_to: Option<u32>,
    /// That left HEAD at a commit with the changes that it took away.
    pub has_commits_left: bool,
    pub wait: Option<Wait>,
    pub changes: Option<Changes>,
    /// When its check and any wait were over too.
    pub over_at: Option<Millis>,
    /// Set for the last launch of a run.
    pub run_end: Option<RunEnd>,
}

/// For a quota or an outage to pass.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wait {
    pub why: String,
    pub until: Millis,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunEnd {
    pub state: State,
    /// A sentence for a person.
    pub detail: String,
}

/// A session that only hooks see.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Turns {
    pub agent: Option<ProcessId>,
    /// The agent's name for people.
    pub client: String,
    /// As of the latest start or end of a turn, which was `at` this time.
    pub state: State,
    pub at: Millis,
    /// The claim, if the latest turn was verified.
    pub verified: Option<String>,
    /// By the latest checks, oldest first.
    pub tested: Vec<Tested>,
    pub changes: Option<Changes>,
}

/// One that cannot be read costs only its part of a report.
pub(super) fn decode<T: DeserializeOwned>(json: Option<String>) -> Option<T> {
    serde_json::from_str(&json?).ok()
}

impl Tables<'_> {
    pub fn store_result(
        &self,
        session: i64,
        receipt: &str,
        phase: Phase,
        result: &LaunchResult,
    ) -> Result<()> {
        let sql = "UPDATE launches SET phase = ?, result = ? WHERE session = ? AND receipt = ?";
        self.0.execute(
            sql,
            params![name_of(phase), *CleanJson::of(result), session, receipt],
        )?;
        self.touch(session)
    }

    /// The latest `most` that have one, oldest first.
    pub fn results(&self, session: i64, most: u32) -> Result<Vec<LaunchResult>> {
        let sql = "SELECT result FROM launches WHERE session = ? AND result NOT NULL ORDER BY started_at DESC LIMIT ?";
        let mut statement = self.0.prepare_cached(sql)?;
        let rows = statement.query_map(params![session, most], |row| row.get(0))?;
        let rows: Vec<Option<String>> = rows.collect::<Result<_, _>>()?;
        Ok(rows.into_iter().rev().filter_map(decode).collect())
    }

    pub fn change_turns(&self, session: i64, change: impl FnOnce(&mut Turns)) -> Result<()> {
        let sql = "SELECT turns FROM sessions WHERE id = ?";
        let stored = self.0.query_row(sql, [session], |row| row.get(0))?;
        let mut turns: Turns = decode(stored).unwrap_or_default();
        change(&mut turns);
        turns.at = system::now();
        let sql = "UPDATE sessions SET turns = ? WHERE id = ?";
        self.0
            .execute(sql, params![*CleanJson::of(&turns), session])?;
        Ok(())
    }
}
