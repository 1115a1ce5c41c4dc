//! Sessions: finding one by its name, and its state.

use super::Tables;
use crate::policy::{Hold, SessionState};
use crate::system::{self, Millis};
use crate::text::{self, Clean, CleanJson};
use anyhow::{Context, Result, ensure};
use rusqlite::{OptionalExtension, Row, params};
use std::path::Path;

/// A session with no hold ends after this long without an event.
pub(super) const QUIET_MS: Millis = 12 * 60 * 60 * 1000;
/// Activity is kept to the minute, which spares most events a write.
const ACTIVITY_STEP_MS: u64 = 60_000;
/// How many of the latest sessions are searched for a job's previous round.
const RECENT_SESSIONS: u32 = 200;

#[derive(Clone)]
pub struct SessionName {
    key: i64,
    /// Equal for names that differ only in numbers. `None` for a name that was given, or has none.
    job: Option<i64>,
    pub worktree: Clean,
    pub name: Clean,
    /// The task in words, where the name is something else.
    title: Option<Clean>,
}

const TITLE_UNITS: usize = 200;

fn key_of(worktree: &Path, folder: &Path, name: &[u8]) -> i64 {
    let parts = [
        worktree.as_os_str().as_encoded_bytes(),
        folder.as_os_str().as_encoded_bytes(),
        name,
    ];
    text::hash(parts.join(&0)).cast_signed()
}

/// The digits in a word, such as `oauth2`, are part of a name.
fn without_counters(intent: &str) -> String {
    let pieces = intent.split_inclusive(|c: char| !c.is_alphanumeric());
    pieces
        .map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_digit()))
        .collect()
}

impl SessionName {
    /// A name that the user or the agent gave.
    pub fn given(worktree: &Path, name: &str) -> Self {
        Self {
            job: None,
            ..Self::of_intent(worktree, Path::new(""), name)
        }
    }

    /// The working directory and the intent stand in for a name.
    pub fn of_intent(worktree: &Path, folder: &Path, intent: &str) -> Self {
        let key = key_of(worktree, folder, intent.as_bytes());
        let job = key_of(worktree, folder, without_counters(intent).as_bytes());
        Self {
            key,
            job: (job != key).then_some(job),
            worktree: Clean::new(worktree.to_string_lossy()),
            name: Clean::new(intent).one_line(TITLE_UNITS),
            title: None,
        }
    }

    pub fn with_title(self, title: &str) -> Self {
        let title = Some(Clean::new(title).one_line(TITLE_UNITS)).filter(|title| !title.is_empty());
        Self { title, ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Session {
    pub id: i64,
    pub is_held: bool,
    last_at: Millis,
    /// Decoded only when it is needed, which for an ordinary tool event it is not.
    state: Option<String>,
}

/// The texts that a session keeps for its receipts and for the model.
#[derive(Clone, Copy)]
pub enum Text {
    /// A person's latest, as a hook saw it.
    Prompt,
    /// Of the latest launch.
    Digest,
    /// What a person types to go on.
    Command,
}

impl Text {
    fn column(self) -> &'static str {
        match self {
            Self::Prompt => "prompt",
            Self::Digest => "digest",
            Self::Command => "command",
        }
    }
}

fn from_row(row: &Row) -> rusqlite::Result<Session> {
    Ok(Session {
        id: row.get(0)?,
        is_held: row.get(1)?,
        last_at: row.get(2)?,
        state: row.get(3)?,
    })
}

impl Session {
    pub fn state(&self) -> Result<SessionState> {
        match &self.state {
            Some(json) => decode_state(self.id, json),
            None => Ok(SessionState::default()),
        }
    }

    fn is_live(&self) -> bool {
        self.is_held || system::now() - self.last_at < QUIET_MS
    }
}

pub(super) fn decode_state(session: i64, json: &str) -> Result<SessionState> {
    let state: SessionState = serde_json::from_str(json)
        .with_context(|| format!("the state of session {session} is damaged"))?;
    ensure!(
        state.version <= SessionState::VERSION,
        "a newer jev wrote the state of session {session}; upgrade jev"
    );
    Ok(state)
}

impl Tables<'_> {
    fn find_session(&self, sql: &str, value: i64) -> Result<Option<Session>> {
        Ok(self
            .0
            .prepare_cached(sql)?
            .query_row([value], from_row)
            .optional()?)
    }

    fn session_with_key(&self, name: &SessionName) -> Result<Option<Session>> {
        self.find_session(
            "SELECT id, held, last_at, state FROM sessions WHERE key = ?",
            name.key,
        )
    }

    pub fn session_named(&self, name: &SessionName) -> Result<Option<Session>> {
        Ok(self.session_with_key(name)?.filter(Session::is_live))
    }

    /// However long it has been quiet, unless it has ended.
    pub fn session_numbered(&self, id: i64) -> Result<Option<Session>> {
        self.find_session(
            "SELECT id, held, last_at, state FROM sessions WHERE id = ? AND (key NOT NULL OR held)",
            id,
        )
    }

    /// The latest session whose intent differs from this one only in numbers.
    pub fn previous_round(&self, name: &SessionName) -> Result<Option<Session>> {
        let Some(job) = name.job else { return Ok(None) };
        let sql = format!(
            "SELECT id, held, last_at, state FROM sessions
            WHERE id > (SELECT max(id) FROM sessions) - {RECENT_SESSIONS} AND job = ? AND key NOT NULL ORDER BY id DESC LIMIT 1"
        );
        Ok(self.find_session(&sql, job)?.filter(Session::is_live))
    }

    /// The live ones in which a `jev run --verify` has left its work unproven, the latest first.
    pub fn sessions_with_a_start(&self, worktree: &Path) -> Result<Vec<Session>> {
        let sql = "SELECT id, held, last_at, state FROM trees CROSS JOIN sessions ON id = session
            WHERE role = 'session_start' AND worktree = ? ORDER BY last_at DESC, id DESC";
        let mut statement = self.0.prepare(sql)?;
        let rows = statement.query_map([Clean::new(worktree.to_string_lossy())], from_row)?;
        let mut sessions: Vec<Session> = rows.collect::<Result<_, _>>()?;
        sessions.retain(Session::is_live);
        Ok(sessions)
    }

    /// One that had the new name loses it, and keeps its holds.
    pub fn move_session(&self, session: i64, name: &SessionName) -> Result<()> {
        self.0
            .execute("UPDATE sessions SET key = NULL WHERE key = ?", [name.key])?;
        let sql = "UPDATE sessions SET key = ?, job = ?, worktree = ? WHERE id = ?";
        self.0
            .execute(sql, params![name.key, name.job, name.worktree, session])?;
        Ok(())
    }

    pub fn worktree_of(&self, session: i64) -> Result<String> {
        let sql = "SELECT worktree FROM sessions WHERE id = ?";
        Ok(self.0.query_row(sql, [session], |row| row.get(0))?)
    }

    /// Ends the one that had the name, if that has gone quiet.
    pub fn begin_session(&self, name: &SessionName) -> Result<Session> {
        if let Some(quiet) = self.session_with_key(name)? {
            self.end_session(quiet.id)?;
        }
        let now = system::now();
        let sql = "INSERT INTO sessions (key, job, worktree, name, started_at, last_at, title)
            VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6)";
        self.0.execute(
            sql,
            params![
                name.key,
                name.job,
                name.worktree,
                name.name,
                now,
                name.title
            ],
        )?;
        Ok(Session {
            id: self.0.last_insert_rowid(),
            is_held: false,
            last_at: now,
            state: None,
        })
    }

    pub fn note_activity(&self, session: &Session) -> Result<()> {
        if system::now().abs_diff(session.last_at) > ACTIVITY_STEP_MS {
            self.touch(session.id)?;
        }
        Ok(())
    }

    pub(super) fn touch(&self, session: i64) -> Result<()> {
        let sql = "UPDATE sessions SET last_at = ? WHERE id = ?";
        self.0.execute(sql, [system::now(), session])?;
        Ok(())
    }

    /// Only the first one stays.
    pub fn offer_title(&self, session: i64, prompt: &Clean) -> Result<()> {
        let sql = "UPDATE sessions SET title = nullif(?, '') WHERE id = ? AND title IS NULL";
        self.0
            .execute(sql, params![prompt.one_line(TITLE_UNITS), session])?;
        Ok(())
    }

    /// Its receipts, steps and launches stay.
    pub fn end_session(&self, session: i64) -> Result<()> {
        let sql = "UPDATE sessions SET key = NULL, state = NULL, prompt = NULL, digest = NULL WHERE id = ?";
        self.0.execute(sql, [session])?;
        self.0
            .execute("DELETE FROM trees WHERE session = ?", [session])?;
        self.clear_lanes(session)
    }

    /// Its name and when it began.
    pub fn origin(&self, session: i64) -> Result<(String, Millis)> {
        let sql = "SELECT name, started_at FROM sessions WHERE id = ?";
        Ok(self.0.query_row(sql, [session], |row| row.try_into())?)
    }

    /// Those that are held, at work, or not yet quiet for long, each with when it began.
    pub fn live_sessions(&self) -> Result<Vec<(i64, Millis)>> {
        let sql =
            "SELECT id, started_at FROM sessions WHERE held OR (key NOT NULL AND last_at > ?)";
        let mut statement = self.0.prepare(sql)?;
        let rows = statement.query_map([system::now() - QUIET_MS], |row| row.try_into())?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// Of any session, live or not.
    pub fn holds_of(&self, session: i64) -> Result<Vec<Hold>> {
        self.session_numbered(session)?
            .map_or(Ok(Vec::new()), |session| Ok(session.state()?.holds))
    }

    pub fn store_state(&self, session: i64, state: &SessionState) -> Result<()> {
        let mut statement = self
            .0
            .prepare_cached("UPDATE sessions SET state = ?, held = ? WHERE id = ?")?;
        statement.execute(params![
            *CleanJson::of(state),
            !state.holds.is_empty(),
            session
        ])?;
        Ok(())
    }

    pub fn text(&self, session: i64, text: Text) -> Result<Option<Clean>> {
        let sql = format!("SELECT {} FROM sessions WHERE id = ?", text.column());
        Ok(self.0.query_row(&sql, [session], |row| row.get(0))?)
    }

    pub fn store_text(&self, session: i64, text: Text, value: &Clean) -> Result<()> {
        let sql = format!("UPDATE sessions SET {} = ? WHERE id = ?", text.column());
        self.0.execute(&sql, params![value, session])?;
        Ok(())
    }
}
