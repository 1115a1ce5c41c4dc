//! One receipt per decision, and one for each thing that followed from it.

use super::{DecisionRecord, Tables, variant};
use crate::policy::{Decision, name_of};
use crate::system::{self, Millis};
use crate::text::{Clean, CleanJson};
use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Row, ToSql, params, types::FromSqlError};
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Launch,
    Router,
    /// A launch by `jev run`.
    Run,
    /// A finding during or after a launch.
    Watch,
    Execution,
    Hook,
    Route,
    Supervision,
    /// What a host did after the decision layer's advice.
    Outcome,
    Check,
    Approval,
    /// A hold ended without an approval.
    Release,
    /// A person's `jev stop`.
    Stop,
}

impl Kind {
    /// Whether its body is a [`DecisionRecord`].
    pub fn is_decision(self) -> bool {
        matches!(
            self,
            Self::Launch | Self::Router | Self::Run | Self::Watch | Self::Hook
        )
    }
}

pub fn short_id(id: &str) -> &str {
    id.get(..8).unwrap_or(id)
}

/// A row to add. The gate's are made from typed records.
#[derive(Default)]
pub struct NewReceipt {
    pub id: String,
    /// The decision that this one follows from.
    pub parent: Option<String>,
    pub kind: Kind,
    pub session: Option<i64>,
    pub choice: String,
    pub reason: String,
    pub held: bool,
    pub summary: Clean,
    pub provider: Option<String>,
    pub model_ms: Option<f64>,
    pub model_failed: bool,
    pub cost_usd: Option<f64>,
    pub body: CleanJson,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    /// Unique, and rising in the order of writing, whatever the clock does.
    #[serde(skip)]
    pub place: i64,
    #[serde(rename = "time", serialize_with = "as_iso_time")]
    pub at: Millis,
    pub id: String,
    pub correlation_id: String,
    pub kind: Kind,
    #[serde(skip)]
    pub session_id: Option<i64>,
    pub session: Option<String>,
    /// What people know the session by.
    #[serde(skip)]
    pub title: Option<String>,
    pub worktree: Option<String>,
    pub choice: String,
    pub reason: String,
    pub held: bool,
    pub summary: String,
    pub provider: Option<String>,
    pub model_ms: Option<f64>,
    pub cost_usd: Option<f64>,
    /// As it is stored, since most readers only pass it on or parse it into a type.
    pub body: Box<RawValue>,
}

impl Receipt {
    pub fn details(&self) -> Value {
        self.body.get().parse().unwrap_or_default()
    }

    /// `None` for a receipt of another kind.
    pub fn decision(&self) -> Result<Option<DecisionRecord>> {
        if !self.kind.is_decision() {
            return Ok(None);
        }
        let record = serde_json::from_str(self.body.get());
        Ok(Some(record.with_context(|| {
            format!("cannot read receipt {}", self.id)
        })?))
    }
}

fn as_iso_time<S: serde::Serializer>(at: &i64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&system::iso_time(*at))
}

#[derive(Clone, Default)]
pub struct Filter {
    /// Receipts whose `place` is greater.
    pub after: i64,
    pub since: Option<Millis>,
    pub until: Option<Millis>,
    pub session: Option<String>,
    pub worktree: Option<String>,
    pub choice: Option<String>,
}

const SELECT: &str = "SELECT r.*, s.name, ifnull(s.title, s.name) AS title, s.worktree FROM receipts r LEFT JOIN sessions s ON s.id = r.session";

fn from_row(row: &Row) -> rusqlite::Result<Receipt> {
    let id: String = row.get("id")?;
    let place: i64 = row.get("at")?;
    Ok(Receipt {
        place,
        at: (place - row.get::<_, i64>("clock_behind")?) / 1000,
        correlation_id: row
            .get::<_, Option<String>>("parent")?
            .unwrap_or_else(|| id.clone()),
        id,
        kind: variant(row, "kind")?,
        session_id: row.get("session")?,
        session: row.get("name")?,
        title: row.get("title")?,
        worktree: row.get("worktree")?,
        choice: row.get("choice")?,
        reason: row.get("reason")?,
        held: row.get("held")?,
        summary: row.get("summary")?,
        provider: row.get("provider")?,
        model_ms: row.get("model_ms")?,
        cost_usd: row.get("cost_usd")?,
        body: RawValue::from_string(row.get("body")?)
            .map_err(|error| FromSqlError::Other(error.into()))?,
    })
}

impl Tables<'_> {
    pub fn add_receipt(&self, receipt: &NewReceipt) -> Result<()> {
        let sql = "INSERT INTO receipts VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)";
        let now = system::now() * 1000;
        let place = now.max(self.newest_place()? + 1);
        self.0.prepare_cached(sql)?.execute(params![
            place,
            receipt.id,
            receipt.parent,
            name_of(receipt.kind),
            receipt.session,
            receipt.choice,
            receipt.reason,
            receipt.held,
            receipt.summary,
            receipt.provider,
            receipt.model_ms,
            receipt.cost_usd,
            *receipt.body,
            place - now,
            receipt.model_failed,
        ])?;
        Ok(())
    }

    fn select_receipts(&self, clause: &str, values: &[&dyn ToSql]) -> Result<Vec<Receipt>> {
        let mut statement = self.0.prepare_cached(&format!("{SELECT} WHERE {clause}"))?;
        Ok(statement
            .query_map(values, from_row)?
            .collect::<Result<_, _>>()?)
    }

    pub fn receipt(&self, id: &str) -> Result<Option<Receipt>> {
        Ok(self.select_receipts("r.id = ?", &[&id])?.pop())
    }

    /// The receipt whose id starts with `prefix`, if only one does.
    pub fn receipt_by_prefix(&self, prefix: &str) -> Result<Receipt> {
        let prefix = prefix.trim().to_ascii_lowercase();
        ensure!(!prefix.is_empty(), "the id is empty; `jev log` lists ids");
        let mut found = self.select_receipts(
            "r.id >= ?1 AND r.id < ?1 || '~' ORDER BY r.id LIMIT 2",
            &[&prefix],
        )?;
        match found.as_slice() {
            [] => bail!("no receipt has an id that starts with {prefix}; `jev log` lists ids"),
            [first, second] if first.id != prefix => {
                bail!(
                    "{prefix} could be {} or {}; type more of it",
                    first.id,
                    second.id
                )
            }
            _ => Ok(found.swap_remove(0)),
        }
    }

    /// What followed from a decision, oldest first.
    pub fn receipts_after(&self, parent: &str) -> Result<Vec<Receipt>> {
        self.select_receipts("r.parent = ? ORDER BY r.at", &[&parent])
    }

    pub fn newest_place(&self) -> Result<i64> {
        Ok(self
            .0
            .query_row("SELECT ifnull(max(at), 0) FROM receipts", [], |row| {
                row.get(0)
            })?)
    }

    /// The newest `limit` matches, oldest first.
    pub fn latest_receipts(&self, filter: &Filter, limit: u32) -> Result<Vec<Receipt>> {
        let mut receipts = self.filtered(filter, "DESC", limit)?;
        receipts.reverse();
        Ok(receipts)
    }

    /// The oldest `limit` matches.
    pub fn earliest_receipts(&self, filter: &Filter, limit: u32) -> Result<Vec<Receipt>> {
        self.filtered(filter, "ASC", limit)
    }

    fn filtered(&self, filter: &Filter, order: &str, limit: u32) -> Result<Vec<Receipt>> {
        let until = filter
            .until
            .map_or(i64::MAX, |until| until.saturating_mul(1000));
        let since = filter.since.map_or(0, |since| since.saturating_mul(1000));
        // A receipt's place is never before its time, so this bound lets the search skip what is older.
        let after = filter.after.max(since - 1);
        let mut clause = String::from("r.at > ? AND r.at - r.clock_behind BETWEEN ? AND ?");
        let mut values: Vec<&dyn ToSql> = vec![&after, &since, &until];
        let is_about_allowed = filter.choice.as_deref() == Some(Decision::ALLOWED);
        let choice = filter.choice.clone().filter(|_| !is_about_allowed);
        if is_about_allowed {
            clause += " AND r.choice = 'unclassified' AND r.reason = 'missing_key'";
        }
        for (test, value) in [
            (
                "r.session IN (SELECT id FROM sessions WHERE ? IN (name, title))",
                &filter.session,
            ),
            (
                "r.session IN (SELECT id FROM sessions WHERE worktree = ?)",
                &filter.worktree,
            ),
            ("r.choice = ?", &choice),
        ] {
            if let Some(value) = value {
                clause += &format!(" AND {test}");
                values.push(value);
            }
        }
        self.select_receipts(
            &format!("{clause} ORDER BY r.at {order} LIMIT {limit}"),
            &values,
        )
    }
}
