//! Editing someone else's JSON so that its order, spacing and comments stay as they were.

use super::change::Change;
use crate::agents::settings::JsonDialect;
use anyhow::{Context, Result, anyhow};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;
use std::path::Path;

pub struct JsonFile {
    change: Change,
    root: CstRootNode,
    pub object: CstObject,
}

pub fn to_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(key, value)| (key.clone(), to_input(value)))
                .collect(),
        ),
    }
}

pub fn set(object: &CstObject, key: &str, value: &Value) {
    match object.get(key) {
        Some(field) if field.to_serde_value().as_ref() == Some(value) => {}
        Some(field) => field.set_value(to_input(value)),
        None => drop(object.append(key, to_input(value))),
    }
}

/// Removes the field if it is an empty object or array.
pub fn drop_if_empty(object: &CstObject, key: &str) {
    let is_empty = |value: Value| value == serde_json::json!({}) || value == serde_json::json!([]);
    if let Some(field) = object.get(key)
        && field.to_serde_value().is_some_and(is_empty)
    {
        field.remove();
    }
}

impl JsonFile {
    pub fn open(path: &Path, dialect: JsonDialect) -> Result<Self> {
        Self::continuing(Change::of(path)?, dialect)
    }

    pub fn continuing(change: Change, dialect: JsonDialect) -> Result<Self> {
        let name = change.path.to_string_lossy();
        let options = ParseOptions {
            allow_comments: dialect.comments,
            allow_trailing_commas: dialect.trailing_commas,
            ..crate::config::JSONC
        };
        let refusal = || format!("{name} does not parse, and was left untouched");
        let text = change
            .after
            .as_deref()
            .filter(|text| !text.trim().is_empty())
            .unwrap_or("{}\n");
        let root = CstRootNode::parse(text, &options)
            .map_err(|error| anyhow!("{error}"))
            .with_context(refusal)?;
        let object = root
            .object_value_or_create()
            .context("it is not a JSON object")
            .with_context(refusal)?;
        Ok(Self {
            change,
            root,
            object,
        })
    }

    /// The object under `key`, made if absent.
    pub fn section(&self, parent: &CstObject, key: &str) -> Result<CstObject> {
        parent
            .object_value_or_create(key)
            .with_context(|| self.misshapen(key))
    }

    pub fn misshapen(&self, key: &str) -> String {
        format!(
            "`{key}` in {} has an unexpected type; the file was left untouched",
            self.change.path.display()
        )
    }

    /// A file that the edit leaves empty is deleted.
    pub fn finish(self) -> Change {
        let text = self.root.to_string();
        let is_empty = text.chars().filter(|c| !c.is_whitespace()).eq("{}".chars());
        let is_untouched = match &self.change.after {
            Some(before) if before.trim().is_empty() => is_empty,
            Some(before) => *before == text,
            None => false,
        };
        if is_untouched {
            self.change
        } else {
            Change {
                after: (!is_empty).then_some(text),
                ..self.change
            }
        }
    }
}

/// Each as a reference that the agent expands, to nothing if it is not set. A value that is there already stays.
pub fn list_variables(environment: &CstObject, names: &[&str]) {
    for name in names {
        if environment.get(name).is_none() {
            set(environment, name, &format!("${{{name}:-}}").into());
        }
    }
}
