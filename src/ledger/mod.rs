//! `ledger.sqlite`: receipts, sessions and holds.

mod activity;
pub mod database;
mod holds;
mod notes;
mod prune;
mod receipts;
mod sessions;
mod steps;

pub use activity::Activity;
pub use holds::Hold;
pub use receipts::{Filter, Kind, NewReceipt, Receipt};
pub use sessions::{Session, SessionName};

pub use steps::StepRow;

use anyhow::Result;
use database::{Database, Schema};
use std::path::PathBuf;

const SCHEMA: Schema = Schema {
    // Every short process reads the whole write-ahead log when it opens it, so small pages open faster.
    page_size: 1024,
    max_wal_bytes: 128 * 1024,
    migrations: &[
        include_str!("migrations/0001_receipts.sql"),
        include_str!("migrations/0002_steps.sql"),
    ],
};

/// Opened on first use.
pub struct Ledger(Database);

/// The ledger's tables, inside a transaction.
pub struct Tables<'a>(&'a rusqlite::Connection);

impl Ledger {
    pub fn in_folder(folder: Option<PathBuf>) -> Self {
        Self(Database::new(
            folder.map(|folder| folder.join("ledger.sqlite")),
            &SCHEMA,
        ))
    }

    pub fn database(&self) -> &Database {
        &self.0
    }

    pub fn read<T>(&self, work: impl FnOnce(&Tables) -> Result<T>) -> Result<T> {
        self.0.read(|connection| work(&Tables(connection)))
    }

    /// Visits every match, oldest first, and moves the filter past it. No lock is held while `visit` runs.
    pub fn each_receipt(
        &self,
        filter: &mut Filter,
        mut visit: impl FnMut(Receipt) -> Result<()>,
    ) -> Result<()> {
        const BATCH: u32 = 500;
        loop {
            let (batch, newest) = self.read(|tables| {
                Ok((
                    tables.earliest_receipts(filter, BATCH)?,
                    tables.newest_at()?,
                ))
            })?;
            let more_after = batch.get(BATCH as usize - 1).map(|last| last.at);
            filter.after = more_after.unwrap_or(newest.max(filter.after));
            batch.into_iter().try_for_each(&mut visit)?;
            if more_after.is_none() {
                return Ok(());
            }
        }
    }

    pub fn write<T>(&self, work: impl FnOnce(&Tables) -> Result<T>) -> Result<T> {
        self.0.write(|connection| work(&Tables(connection)))
    }
}

/// A column that holds the JSON name of a unit variant.
fn variant<T: serde::de::DeserializeOwned>(
    row: &rusqlite::Row,
    column: &str,
) -> rusqlite::Result<T> {
    crate::policy::named(&row.get::<_, String>(column)?)
        .map_err(|error| rusqlite::types::FromSqlError::Other(error.into()).into())
}
