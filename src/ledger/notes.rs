//! Small facts that outlive a process.

use super::Tables;
use crate::text::CleanJson;
use anyhow::Result;
use rusqlite::{OptionalExtension, params};
use serde::{Serialize, de::DeserializeOwned};

impl Tables<'_> {
    pub fn note<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let mut statement = self
            .0
            .prepare_cached("SELECT value FROM notes WHERE key = ?")?;
        let value = statement
            .query_row([key], |row| row.get::<_, String>(0))
            .optional()?;
        Ok(value.and_then(|value| serde_json::from_str(&value).ok()))
    }

    pub fn set_note(&self, key: &str, value: &impl Serialize) -> Result<()> {
        let mut statement = self
            .0
            .prepare_cached("INSERT OR REPLACE INTO notes VALUES (?, ?)")?;
        statement.execute(params![key, CleanJson::of(value).to_string()])?;
        Ok(())
    }
}
