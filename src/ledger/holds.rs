//! The open holds of all sessions.

use super::{Tables, sessions::decode_state};
use crate::policy::Hold;
use anyhow::Result;

pub struct OpenHold {
    pub hold: Hold,
    pub session_id: i64,
    pub session: String,
    pub title: String,
    pub worktree: String,
}

impl Tables<'_> {
    /// Oldest first.
    pub fn holds(&self) -> Result<Vec<OpenHold>> {
        let mut statement = self
            .0
            .prepare("SELECT id, name, ifnull(title, name) AS title, worktree, state FROM sessions WHERE held = 1")?;
        let mut rows = statement.query([])?;
        let mut holds = Vec::new();
        while let Some(row) = rows.next()? {
            let session_id = row.get("id")?;
            for hold in decode_state(session_id, &row.get::<_, String>("state")?)?.holds {
                holds.push(OpenHold {
                    hold,
                    session_id,
                    session: row.get("name")?,
                    title: row.get("title")?,
                    worktree: row.get("worktree")?,
                });
            }
        }
        holds.sort_by_key(|open| open.hold.opened_at);
        Ok(holds)
    }
}
