//! When an agent's hook last fired in a project, for `jev doctor`.

use crate::agents::Agent;
use crate::ledger::Tables;
use crate::policy::Mode;
use crate::system::{self, Millis};
use crate::text::hash;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// It is kept to the minute, which spares most events a write.
const STEP_MS: u64 = 60_000;

#[derive(Serialize, Deserialize)]
pub struct Firing {
    pub at: Millis,
    pub mode: Mode,
}

fn key(agent: &Agent, root: &Path) -> String {
    format!(
        "hook {} {:x}",
        agent.name,
        hash(root.as_os_str().as_encoded_bytes())
    )
}

impl Firing {
    pub fn last(tables: &Tables, agent: &Agent, root: &Path) -> Result<Option<Self>> {
        tables.note(&key(agent, root))
    }

    pub(super) fn record(tables: &Tables, agent: &Agent, root: &Path, mode: Mode) -> Result<()> {
        let at = system::now();
        let is_on_record = |last: Self| at.abs_diff(last.at) <= STEP_MS && last.mode == mode;
        if Self::last(tables, agent, root)?.is_some_and(is_on_record) {
            return Ok(());
        }
        tables.set_note(&key(agent, root), &Self { at, mode })
    }
}
