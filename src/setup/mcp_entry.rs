//! The `jev` server in a harness's MCP settings.

use super::change::Change;
use super::harness::Harness;
use super::json_file::{self, JsonFile};
use crate::agents::settings::{Environment, JsonEntry, McpForm};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::path::Path;
use toml_edit::{Array, DocumentMut, Item, Table, TableLike, value};

const NAME: &str = "jev";
const PROVIDER_VARIABLE: &str = "JEV_LAYER_PROVIDER";

/// The entry to write.
pub struct Server<'a> {
    pub command: &'a str,
    pub provider: Option<&'a str>,
    /// The names of the variables that it needs.
    pub variables: Vec<&'a str>,
    /// Replace an entry of our name that starts something else.
    pub force: bool,
}

pub fn add(harness: Harness, project: &Path, server: &Server) -> Result<Change> {
    let change = Change::of(&project.join(harness.mcp.file))?;
    let refusal = format!(
        "{} has another server named {NAME}, and was left untouched; --force replaces it",
        change.path.display()
    );
    match &harness.mcp.form {
        McpForm::Json(form) => {
            let file = JsonFile::continuing(change, harness.json_dialect)?;
            add_to_json(&file, form, server, &refusal)?;
            Ok(file.finish())
        }
        McpForm::Toml { section } => edit_toml(change, section, |servers| {
            let is_free = servers.get(NAME).is_none_or(is_ours_in_toml);
            ensure!(is_free || server.force, refusal);
            add_to_toml(servers, section, server)
        }),
        McpForm::Yaml { section } => Ok(Change {
            after: Some(yaml(section, server)),
            ..change
        }),
    }
}

/// Continues `change`, since one file may hold the hooks too.
pub fn remove(harness: Harness, change: Change) -> Result<Change> {
    let mentions_us = change
        .after
        .as_ref()
        .is_some_and(|text| text.contains(NAME));
    if !mentions_us {
        return Ok(change);
    }
    match &harness.mcp.form {
        McpForm::Json(form) => {
            let file = JsonFile::continuing(change, harness.json_dialect)?;
            if let Some(servers) = file.object.object_value(form.section)
                && let Some(entry) = servers.get(NAME)
                && entry.to_serde_value().is_some_and(is_ours_in_json)
            {
                entry.remove();
                json_file::drop_if_empty(&file.object, form.section);
            }
            Ok(file.finish())
        }
        McpForm::Toml { section } => edit_toml(change, section, |servers| {
            if servers.get(NAME).is_some_and(is_ours_in_toml) {
                servers.remove(NAME);
            }
            Ok(())
        }),
        McpForm::Yaml { .. } => Ok(Change {
            after: None,
            ..change
        }),
    }
}

fn add_to_json(file: &JsonFile, form: &JsonEntry, server: &Server, refusal: &str) -> Result<()> {
    let servers = file.section(&file.object, form.section)?;
    let entry = file.section(&servers, NAME)?;
    let is_free =
        entry.properties().is_empty() || entry.to_serde_value().is_some_and(is_ours_in_json);
    ensure!(is_free || server.force, "{refusal}");
    if let Value::Object(fields) = (form.fields)(server.command) {
        for (key, value) in &fields {
            json_file::set(&entry, key, value);
        }
    }
    if form.environment == Environment::ListedByName {
        let environment = file.section(&entry, form.environment_key)?;
        json_file::list_variables(&environment, &server.variables);
    }
    if let Some(provider) = server.provider {
        let environment = file.section(&entry, form.environment_key)?;
        json_file::set(&environment, PROVIDER_VARIABLE, &provider.into());
    }
    Ok(())
}

/// The arguments are a list of their own, or follow the program in `command`.
fn is_ours_in_json(entry: Value) -> bool {
    entry["args"][0] == "mcp" || entry["command"][1] == "mcp"
}

fn add_to_toml(servers: &mut dyn TableLike, section: &str, server: &Server) -> Result<()> {
    let entry =
        subtable(servers, NAME).with_context(|| format!("{section}.{NAME} is not a table"))?;
    entry.insert("command", value(server.command));
    entry.insert("args", value(Array::from_iter(["mcp"])));
    entry.insert("cwd", value("."));
    let listed = entry
        .entry("env_vars")
        .or_insert(value(Array::new()))
        .as_array_mut()
        .with_context(|| format!("{section}.{NAME}.env_vars is not an array"))?;
    for &name in &server.variables {
        if !listed.iter().any(|other| other.as_str() == Some(name)) {
            listed.push(name);
        }
    }
    if let Some(provider) = server.provider {
        let environment = subtable(entry, "env")
            .with_context(|| format!("{section}.{NAME}.env is not a table"))?;
        environment.insert(PROVIDER_VARIABLE, value(provider));
    }
    Ok(())
}

/// The table under `key`, made if absent.
fn subtable<'a>(parent: &'a mut dyn TableLike, key: &str) -> Option<&'a mut dyn TableLike> {
    parent
        .entry(key)
        .or_insert(Item::Table(Table::new()))
        .as_table_like_mut()
}

fn is_ours_in_toml(entry: &Item) -> bool {
    let first_argument = entry.get("args").and_then(|arguments| arguments.get(0));
    first_argument.and_then(Item::as_str) == Some("mcp")
}

fn edit_toml(
    change: Change,
    section: &str,
    edit: impl FnOnce(&mut dyn TableLike) -> Result<()>,
) -> Result<Change> {
    let refusal = || {
        format!(
            "{} does not parse, and was left untouched",
            change.path.display()
        )
    };
    let before = change.after.as_deref().unwrap_or("");
    let mut document: DocumentMut = before.parse().with_context(refusal)?;
    // An implicit table gets no header line, so it leaves no trace once it is empty.
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document
        .entry(section)
        .or_insert(Item::Table(implicit))
        .as_table_like_mut()
        .with_context(|| format!("{section} is not a table"))
        .with_context(refusal)?;
    edit(servers)?;

    let mut text = document.to_string();
    if before.contains("\r\n") {
        text = text.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    let after = if text.trim().is_empty() {
        None
    } else {
        Some(text)
    };
    Ok(Change { after, ..change })
}

fn yaml(section: &str, server: &Server) -> String {
    // A JSON string is a YAML string too.
    let command = json!(server.command);
    let mut text = format!("{section}:\n  {NAME}:\n    command: {command}\n    args: [\"mcp\"]\n");
    if let Some(provider) = server.provider {
        text += &format!("    env:\n      {PROVIDER_VARIABLE}: {provider}\n");
    }
    text
}
