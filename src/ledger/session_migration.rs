//! Format 2 to 3: a session's hold and its memories by topic become one state, and tables of their own.
//!
//! The stuck detector's counts start again; a hold that they raised stays. No source text does.

use super::{Tables, Text, TreeRole};
use crate::policy::idle::{Change, History, Launch, Note};
use crate::policy::{
    Cause, Choice, Finding, FindingKind, Hold, Limit, Reason, SessionState, named,
};
use crate::text::{Clean, hash};
use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};
use std::time::Duration;

#[derive(Deserialize)]
struct Launches {
    history: OldHistory,
    pid: Option<u32>,
    snapshot: Value,
    before_check: Option<(u64, Option<String>)>,
    is_excused: bool,
}

#[derive(Deserialize)]
struct OldHistory {
    last: Option<OldLaunch>,
    seen: Vec<u64>,
    idle: u32,
    appends: Option<(String, u32)>,
}

#[derive(Deserialize)]
struct OldLaunch {
    at: i64,
    arguments: u64,
    counts: bool,
}

#[derive(Default, Deserialize)]
struct StopAttempts {
    sent_back: u32,
    last_stop: Option<String>,
}

struct OldSession<'a> {
    connection: &'a Connection,
    id: i64,
    /// Its holds were raised by hooks, with no `jev run` around them.
    is_of_hooks: bool,
}

pub(super) fn run(connection: &Connection) -> Result<()> {
    connection.execute_batch(include_str!("migrations/0003_sessions.sql"))?;
    let sql = "SELECT id, approved, NOT EXISTS (SELECT 1 FROM receipts WHERE session = sessions.id AND kind IN ('run', 'launch', 'router'))
        FROM sessions WHERE key NOT NULL OR id IN (SELECT session FROM holds)";
    let sessions: Vec<(i64, bool, bool)> = connection
        .prepare(sql)?
        .query_map([], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?
        .collect::<Result<_, _>>()?;
    for (id, approved, is_of_hooks) in sessions {
        OldSession {
            connection,
            id,
            is_of_hooks,
        }
        .convert(approved)?;
    }
    Ok(connection.execute_batch(
        "DROP TABLE memories; DROP TABLE holds; ALTER TABLE sessions DROP COLUMN approved",
    )?)
}

impl OldSession<'_> {
    /// As in format 2, a memory that cannot be read is none.
    fn memory<T: DeserializeOwned>(&self, topic: &str) -> Result<Option<T>> {
        let mut statement = self
            .connection
            .prepare_cached("SELECT value FROM memories WHERE session = ? AND topic = ?")?;
        let bytes: Option<Vec<u8>> = statement
            .query_row(params![self.id, topic], |row| row.get(0))
            .optional()?;
        Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    fn convert(&self, approved: bool) -> Result<()> {
        let tables = Tables(self.connection);
        let attempts: StopAttempts = self.memory("stop attempts")?.unwrap_or_default();
        let mut state = SessionState {
            approved,
            holds: self.hold()?.into_iter().collect(),
            sent_back: attempts.sent_back,
            last_stop: attempts.last_stop,
            ..SessionState::default()
        };
        state.proof.accepted = self.memory("accepted")?.unwrap_or_default();
        if let Some(start) = self.memory::<Value>("verify")? {
            let role = if self.is_of_hooks {
                TreeRole::TurnStart
            } else {
                TreeRole::SessionStart
            };
            tables.store_tree(self.id, role, &without_source_text(&start))?;
            let uncommitted = start["baseline"]["uncommitted"].as_object();
            for hold in &mut state.holds {
                // Without a file's earlier text its findings may not be found again, so no review can clear them.
                let mut paths = uncommitted.into_iter().flat_map(Map::keys);
                if let Cause::Tampering { findings } = &mut hold.cause
                    && paths.any(|path| hold.detail.contains(path))
                {
                    for finding in findings {
                        finding.kind = FindingKind::Untraceable;
                    }
                }
            }
            if !self.is_of_hooks {
                state.proof.was_green = start["was_green"].as_bool();
                state.proof.has_worked = true;
            }
        }
        if let Some(snapshot) = self.memory::<Value>("held tree")?.filter(Value::is_object) {
            tables.store_tree(self.id, TreeRole::Latest, &snapshot)?;
        }
        if let Some(launches) = self.memory("launches")? {
            state.idle = self.convert_launches(launches)?;
        }
        for (topic, text) in [("prompt", Text::Prompt), ("digest", Text::Digest)] {
            if let Some(value) = self.memory::<Clean>(topic)? {
                tables.store_text(self.id, text, &value)?;
            }
        }
        tables.store_state(self.id, &state)
    }

    fn convert_launches(&self, launches: Launches) -> Result<History> {
        let Launches {
            history,
            pid,
            mut snapshot,
            before_check,
            is_excused,
        } = launches;
        if snapshot.is_object() {
            snapshot["seen"] = history.seen.clone().into();
            Tables(self.connection).store_tree(self.id, TreeRole::Latest, &snapshot)?;
        }
        if pid.is_some() {
            let sql = "INSERT INTO launches (session, receipt, pid, phase, started_at)
                SELECT ?1, id, ?2, 'unwatched', max(at) / 1000 FROM receipts
                WHERE session = ?1 AND kind IN ('run', 'launch') AND NOT held HAVING count(*) > 0";
            self.connection.execute(sql, params![self.id, pid])?;
        }
        let has_worked = before_check.is_some_and(|(content, _)| !history.seen.contains(&content));
        Ok(History {
            last: history.last.map(|last| Launch {
                at: last.at,
                job: last.arguments,
                can_be_idle: last.counts,
            }),
            is_excused,
            change_since_last: if has_worked {
                Change::Work
            } else {
                Change::Nothing
            },
            idle_launches: history.idle,
            notes_launches: history.appends.as_ref().map_or(0, |(_, count)| *count),
            notes: Vec::from_iter(history.appends.map(|(path, _)| Note {
                id: hash(&path),
                path,
            })),
        })
    }

    fn hold(&self) -> Result<Option<Hold>> {
        let mut statement = self
            .connection
            .prepare_cached("SELECT * FROM holds WHERE session = ?")?;
        let mut rows = statement.query([self.id])?;
        let Some(row) = rows.next()? else {
            return Ok(None);
        };
        let detail: String = row.get("detail")?;
        let choice = named(&row.get::<_, String>("choice")?)?;
        let cause = self.cause(choice, named(&row.get::<_, String>("reason")?)?, &detail)?;
        let refuses_calls = matches!(cause, Cause::Stuck | Cause::Answer { .. });
        Ok(Some(Hold {
            id: row.get("id")?,
            opened_at: row.get("opened_at")?,
            count: row.get("count")?,
            content: row
                .get::<_, Option<i64>>("content")?
                .map(i64::cast_unsigned),
            launch: None,
            by_hook: self.is_of_hooks,
            lanes: if refuses_calls {
                self.lanes()?
            } else {
                Vec::new()
            },
            cause,
            detail,
        }))
    }

    fn lanes(&self) -> Result<Vec<u64>> {
        let sql = "SELECT substr(topic, 6) FROM memories WHERE session = ? AND topic LIKE 'lane %'";
        let mut statement = self.connection.prepare_cached(sql)?;
        let names = statement.query_map([self.id], |row| row.get::<_, String>(0))?;
        names
            .map(|name| Ok(u64::from_str_radix(&name?, 16)?))
            .collect()
    }

    fn cause(&self, choice: Choice, reason: Reason, detail: &str) -> Result<Cause> {
        // A limit whose value cannot be read is one that no run is above.
        let limit = || limit_in(detail).unwrap_or(Limit::Time(Duration::MAX));
        Ok(match reason {
            Reason::CheckFailed => Cause::CheckFailed,
            Reason::Unchanged => Cause::Unchanged,
            Reason::Quota => Cause::Quota,
            Reason::Outage => Cause::Outage,
            Reason::AgentError => Cause::AgentError,
            Reason::IdleLaunches => Cause::Idle,
            Reason::Stuck => Cause::Stuck,
            Reason::Halted => Cause::Halted,
            Reason::CheckStalled => Cause::CheckStalled,
            Reason::Silent => Cause::Silent(limit()),
            Reason::Limit => Cause::Limit(limit()),
            Reason::Login => Cause::Login,
            Reason::Question => Cause::Question,
            Reason::Tampering => {
                let shown: Vec<u64> = self.memory("shown")?.unwrap_or_default();
                let findings = shown.into_iter().map(|id| Finding {
                    id,
                    ..Finding::default()
                });
                Cause::Tampering {
                    findings: findings.collect(),
                }
            }
            _ => Cause::Answer { choice, reason },
        })
    }
}

/// Format 2 kept the text of uncommitted files. A hash still tells whether one has changed.
fn without_source_text(start: &Value) -> Value {
    let baseline = &start["baseline"];
    let uncommitted = baseline["uncommitted"].as_object().into_iter().flatten();
    let hashes: Map<String, Value> = uncommitted
        .map(|(path, earlier)| {
            let hashed = earlier["Text"]
                .as_str()
                .map(hash)
                .or(earlier["Hashed"].as_u64());
            (path.clone(), hashed.unwrap_or(0).into())
        })
        .collect();
    let revision = json!({ "revision": { "tree": baseline["tree"], "uncommitted": hashes } });
    json!({ "baseline": baseline.is_object().then_some(revision), "scripts": start["scripts"] })
}

/// Format 2 kept a limit's value only in the hold's sentence.
fn limit_in(detail: &str) -> Option<Limit> {
    let time = |text| humantime::parse_duration(text).ok();
    if let Some(length) = detail.strip_prefix("the agent printed nothing for ") {
        return match length.strip_suffix(" during a tool call") {
            Some(length) => time(length).map(Limit::SilenceInACall),
            None => time(length).map(Limit::Silence),
        };
    }
    let (sentence, flag) = detail.rsplit_once(" (--max-")?;
    let (_, value) = sentence
        .split_once("limit of ")
        .or(sentence.split_once("limit is "))?;
    let number = value.split(' ').next()?.trim_start_matches('$');
    match flag {
        "time)" => time(value).map(Limit::Time),
        "steps)" => number.parse().ok().map(Limit::Steps),
        "tokens)" => number.parse().ok().map(Limit::Tokens),
        "cost)" => number.parse().ok().map(Limit::Cost),
        "launches)" => number.parse().ok().map(Limit::Launches),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_read_from_each_sentence_that_format_2_holds() {
        let minutes = |count: u64| Duration::from_secs(count * 60);
        for (detail, limit) in [
            (
                "the run reached its time limit of 1h 30m (--max-time)",
                Limit::Time(minutes(90)),
            ),
            (
                "the run reached its limit of 1 step (--max-steps)",
                Limit::Steps(1),
            ),
            (
                "the run used 5100 tokens, and its limit is 5000 (--max-tokens)",
                Limit::Tokens(5000),
            ),
            (
                "the run cost $0.0165, and its limit is $0.01 (--max-cost)",
                Limit::Cost(0.01),
            ),
            (
                "the run reached its limit of 25 launches (--max-launches)",
                Limit::Launches(25),
            ),
            (
                "the agent printed nothing for 10m",
                Limit::Silence(minutes(10)),
            ),
            (
                "the agent printed nothing for 1h during a tool call",
                Limit::SilenceInACall(minutes(60)),
            ),
        ] {
            assert_eq!(limit_in(detail), Some(limit));
        }
    }
}
