//! Lossless compaction: an archive of a session's history, and a briefing from it that fits a budget.

mod briefing;
mod calibration;
mod calls;
mod candidates;
pub mod compact;
pub mod history;
mod index;
pub mod ingest;
mod ladder;
pub mod metrics;
pub mod names;
pub mod nodes;
mod options;
mod plans;
pub mod recover;
pub mod row;
mod scoring;
mod store;
mod summary;
mod voices;

pub use store::Session;

use crate::config::Settings;
use crate::ledger::database::{Database, Migration, Schema};
use crate::text::Clean;
use anyhow::{Context, Result};
use options::Options;
use store::Store;

const SCHEMA: Schema = Schema {
    page_size: 4096,
    max_wal_bytes: 256 * 1024,
    keeps_a_reserve: false,
    migrations: &[Migration::Sql(include_str!("migrations/0001_archive.sql"))],
};

/// `recall.sqlite`, as seen from one worktree. Opened on first use.
pub struct Archive {
    database: Database,
    worktree: Clean,
    options: Options,
}

impl Archive {
    pub fn new(settings: &Settings) -> Result<Self> {
        Ok(Self {
            database: Database::new(settings.recall_file()?, &SCHEMA),
            worktree: Clean::new(settings.root()?.to_string_lossy()),
            options: Options::of(&settings.layered),
        })
    }

    pub fn database(&self) -> &Database {
        &self.database
    }

    fn read<T>(&self, work: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        self.database.read(|connection| work(&Store(connection)))
    }

    fn write<T>(&self, work: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        self.database.write(|connection| work(&Store(connection)))
    }

    /// The worktree's session of that name, else its latest.
    pub fn find_session(&self, name: Option<&str>) -> Result<Option<Session>> {
        if !self.database.path()?.exists() {
            return Ok(None);
        }
        self.read(|store| store.find_session(&self.worktree, name.map(Clean::new).as_deref()))
    }

    pub fn session(&self, name: Option<&str>) -> Result<Session> {
        self.find_session(name)?.with_context(|| {
            let named = name
                .map(|name| format!(" named {name}"))
                .unwrap_or_default();
            format!(
                "no session{named} is archived for {}; `jev compact FILE` archives one",
                self.worktree
            )
        })
    }

    /// Deletes every worktree's sessions that were last written before that time, and says how many.
    pub fn prune(
        &self,
        before: crate::system::Millis,
        is_held: impl Fn(&str, &str) -> bool,
    ) -> Result<usize> {
        if !self.database.path()?.exists() {
            return Ok(0);
        }
        let deleted = self
            .database
            .write_in_batches(|connection| Store(connection).prune_one(before, &is_held))?;
        self.database.shrink().map(|()| deleted)
    }
}
