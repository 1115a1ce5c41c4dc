//! `ledger.sqlite`: receipts, sessions and their launches.

mod activity;
pub mod database;
mod decision;
mod holds;
mod lanes;
mod launches;
mod notes;
mod outcomes;
mod outputs;
mod prune;
mod receipts;
mod records;
pub mod reserve;
mod session_migration;
mod sessions;
mod standing;
mod steps;
mod trees;

pub use activity::Activity;
pub use decision::{Asked, Call, Consultation, DecisionRecord, RecordedStep};
pub use holds::OpenHold;
pub use launches::Phase;
pub use outcomes::{Changes, LaunchResult, RunEnd, State, Turns, Wait};
pub use receipts::{Filter, Kind, NewReceipt, Receipt, short_id};
pub use records::{Execution, ExecutionStatus};
pub use sessions::{Session, SessionName, Text};
pub use standing::{Driver, Identified, Standing};
pub use steps::StepRow;
pub use trees::TreeRole;

use anyhow::Result;
use database::{Database, Migration, Schema};
use std::path::PathBuf;

const SCHEMA: Schema = Schema {
    // Every short process reads the whole write-ahead log when it opens it, so small pages open faster.
    page_size: 1024,
    max_wal_bytes: 128 * 1024,
    keeps_a_reserve: true,
    migrations: &[
        Migration::Sql(include_str!("migrations/0001_receipts.sql")),
        Migration::Sql(include_str!("migrations/0002_steps.sql")),
        Migration::Code(session_migration::run),
        Migration::Sql(include_str!("migrations/0004_outcomes.sql")),
        Migration::Sql(include_str!("migrations/0005_clock.sql")),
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

    /// Takes no write lock.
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
                    tables.newest_place()?,
                ))
            })?;
            let more_after = batch.get(BATCH as usize - 1).map(|last| last.place);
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
