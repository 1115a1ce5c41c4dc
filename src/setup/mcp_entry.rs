//! The `jev` server in a harness's MCP settings.

use super::change::Change;
use super::json_file::{self, JsonFile};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::path::Path;
use toml_edit::{DocumentMut, Item, Table, value};

const NAME: &str = "jev";

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Json,
    OpenCode,
    Toml,
    Yaml,
}

pub struct Harness {
    pub name: &'static str,
    pub file: &'static str,
    format: Format,
    pub next_step: Option<&'static str>,
}

const fn harness(
    name: &'static str,
    file: &'static str,
    format: Format,
    next_step: Option<&'static str>,
) -> Harness {
    Harness {
        name,
        file,
        format,
        next_step,
    }
}

const HARNESSES: [Harness; 8] = [
    harness(
        "generic",
        ".jev/adapters/generic.json",
        Format::Json,
        Some("copy the entry into your harness's MCP settings"),
    ),
    harness(
        "hermes",
        ".jev/adapters/hermes.yaml",
        Format::Yaml,
        Some("merge the entry into Hermes's config.yaml"),
    ),
    harness("omp", ".omp/mcp.json", Format::Json, None),
    harness(
        "codex",
        ".codex/config.toml",
        Format::Toml,
        Some("trust this project in codex"),
    ),
    harness(
        "claude",
        ".mcp.json",
        Format::Json,
        Some("approve the server in claude; under -p, pass --allowedTools mcp__jev"),
    ),
    harness(
        "cursor",
        ".cursor/mcp.json",
        Format::Json,
        Some("run `cursor-agent mcp enable jev`, or pass --approve-mcps"),
    ),
    harness(
        "gemini",
        ".gemini/settings.json",
        Format::Json,
        Some("trust this folder in gemini"),
    ),
    harness("opencode", "opencode.json", Format::OpenCode, None),
];

pub fn named(name: &str) -> Result<&'static Harness> {
    let name = if name == "mcp" {
        "generic"
    } else {
        crate::agents::named(name).map_or(name, |agent| agent.name)
    };
    let found = HARNESSES.iter().find(|harness| harness.name == name);
    found.with_context(|| {
        format!(
            "unknown harness {name:?}; use {}",
            HARNESSES.map(|harness| harness.name).join(", ")
        )
    })
}

impl Harness {
    /// A file of ours, for the person to copy from.
    pub fn is_snippet(&self) -> bool {
        self.file.starts_with(".jev/")
    }

    fn section(&self) -> &'static str {
        if self.format == Format::OpenCode {
            "mcp"
        } else {
            "mcpServers"
        }
    }

    /// An entry of that name that starts something else is replaced only if `force`.
    pub fn add(
        &self,
        project: &Path,
        command: &str,
        provider: Option<&str>,
        force: bool,
    ) -> Result<Change> {
        let change = Change::of(&project.join(self.file))?;
        let refusal = format!(
            "{} has another server named {NAME}, and was left untouched; --force replaces it",
            change.path.display()
        );
        match self.format {
            Format::Yaml => {
                let environment = provider
                    .map(|provider| format!("    env:\n      JEV_LAYER_PROVIDER: {provider}\n"))
                    .unwrap_or_default();
                Ok(Change {
                    after: Some(format!(
                        "mcp_servers:\n  {NAME}:\n    command: {}\n    args: [\"mcp\"]\n{environment}",
                        json!(command)
                    )),
                    ..change
                })
            }
            Format::Toml => edit_toml(change, |servers| {
                ensure!(
                    force || servers.get(NAME).is_none_or(is_ours_in_toml),
                    refusal
                );
                let entry = servers
                    .entry(NAME)
                    .or_insert(Item::Table(Table::new()))
                    .as_table_like_mut()
                    .context("mcp_servers.jev is not a table")?;
                for (key, wanted) in [
                    ("command", value(command)),
                    ("args", value(toml_edit::Array::from_iter(["mcp"]))),
                    ("cwd", value(".")),
                ] {
                    entry.insert(key, wanted);
                }
                if let Some(provider) = provider {
                    let environment = entry.entry("env").or_insert(Item::Table(Table::new()));
                    environment
                        .as_table_like_mut()
                        .context("mcp_servers.jev.env is not a table")?
                        .insert("JEV_LAYER_PROVIDER", value(provider));
                }
                Ok(())
            }),
            Format::Json | Format::OpenCode => {
                let file = JsonFile::continuing(change)?;
                let entry = file.section(&file.section(&file.object, self.section())?, NAME)?;
                ensure!(
                    force
                        || entry.properties().is_empty()
                        || entry.to_serde_value().is_some_and(|entry| is_ours(&entry)),
                    refusal
                );
                let (fields, environment) = match (self.format, self.name) {
                    (Format::OpenCode, _) => (
                        json!({ "type": "local", "command": [command, "mcp"] }),
                        "environment",
                    ),
                    (_, "generic" | "omp") => (
                        json!({ "type": "stdio", "command": command, "args": ["mcp"], "cwd": "." }),
                        "env",
                    ),
                    _ => (
                        json!({ "type": "stdio", "command": command, "args": ["mcp"] }),
                        "env",
                    ),
                };
                fields
                    .as_object()
                    .into_iter()
                    .flatten()
                    .for_each(|(key, value)| json_file::set(&entry, key, value));
                if let Some(provider) = provider {
                    json_file::set(
                        &file.section(&entry, environment)?,
                        "JEV_LAYER_PROVIDER",
                        &provider.into(),
                    );
                }
                Ok(file.finish())
            }
        }
    }

    /// Continues `change`, since one file may hold the hooks too.
    pub fn remove(&self, change: Change) -> Result<Change> {
        match self.format {
            _ if change
                .after
                .as_ref()
                .is_none_or(|text| !text.contains(NAME)) =>
            {
                Ok(change)
            }
            Format::Yaml => Ok(Change {
                after: None,
                ..change
            }),
            Format::Toml => edit_toml(change, |servers| {
                servers
                    .get(NAME)
                    .is_some_and(is_ours_in_toml)
                    .then(|| servers.remove(NAME));
                Ok(())
            }),
            Format::Json | Format::OpenCode => {
                let file = JsonFile::continuing(change)?;
                let entry = file
                    .object
                    .object_value(self.section())
                    .and_then(|servers| servers.get(NAME));
                if let Some(entry) = entry
                    .filter(|entry| entry.to_serde_value().is_some_and(|entry| is_ours(&entry)))
                {
                    entry.remove();
                    json_file::drop_if_empty(&file.object, self.section());
                }
                Ok(file.finish())
            }
        }
    }
}

fn is_ours(entry: &Value) -> bool {
    entry["args"][0] == "mcp" || entry["command"][1] == "mcp"
}

fn is_ours_in_toml(entry: &Item) -> bool {
    entry
        .get("args")
        .and_then(|arguments| arguments.get(0))
        .and_then(Item::as_str)
        == Some("mcp")
}

fn edit_toml(
    change: Change,
    edit: impl FnOnce(&mut dyn toml_edit::TableLike) -> Result<()>,
) -> Result<Change> {
    let refusal = || {
        format!(
            "{} does not parse, and was left untouched",
            change.path.display()
        )
    };
    let mut document: DocumentMut = change
        .after
        .as_deref()
        .unwrap_or("")
        .parse()
        .with_context(refusal)?;
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    edit(
        document
            .entry("mcp_servers")
            .or_insert(Item::Table(implicit))
            .as_table_like_mut()
            .context("mcp_servers is not a table")
            .with_context(refusal)?,
    )?;
    let uses_crlf = change
        .after
        .as_ref()
        .is_some_and(|text| text.contains("\r\n"));
    let text = if uses_crlf {
        document
            .to_string()
            .replace("\r\n", "\n")
            .replace('\n', "\r\n")
    } else {
        document.to_string()
    };
    Ok(Change {
        after: Some(text).filter(|text| !text.trim().is_empty()),
        ..change
    })
}
