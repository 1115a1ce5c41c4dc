//! The clients that `jev add` can give the MCP server to: every agent, and a few that jev does not watch.

use crate::agents::settings::{JsonDialect, JsonEntry, McpForm, McpSettings};
use crate::agents::{self, AGENTS, Agent};
use anyhow::{Context, Result};
use serde_json::json;
use std::path::Path;

/// The fields mean what they do in [`Agent`].
#[derive(Clone, Copy)]
pub struct Harness {
    pub name: &'static str,
    aliases: &'static [&'static str],
    settings_folders: &'static [&'static str],
    pub json_dialect: JsonDialect,
    pub mcp: &'static McpSettings,
}

const STARTED_IN_THE_PROJECT: McpForm = McpForm::Json(JsonEntry {
    fields: |command| json!({ "type": "stdio", "command": command, "args": ["mcp"], "cwd": "." }),
    ..JsonEntry::COMMON
});

const MCP_ONLY: &[Harness] = &[
    Harness {
        name: "generic",
        aliases: &["mcp"],
        settings_folders: &[],
        json_dialect: JsonDialect::STRICT,
        mcp: &McpSettings {
            file: ".jev/adapters/generic.json",
            form: STARTED_IN_THE_PROJECT,
            next_step: Some("copy the entry into your harness's MCP settings"),
        },
    },
    Harness {
        name: "omp",
        aliases: &[],
        settings_folders: &[".omp"],
        json_dialect: JsonDialect::STRICT,
        mcp: &McpSettings {
            file: ".omp/mcp.json",
            form: STARTED_IN_THE_PROJECT,
            next_step: None,
        },
    },
    Harness {
        name: "hermes",
        aliases: &[],
        settings_folders: &[],
        json_dialect: JsonDialect::STRICT,
        mcp: &McpSettings {
            file: ".jev/adapters/hermes.yaml",
            form: McpForm::Yaml {
                section: "mcp_servers",
            },
            next_step: Some("merge the entry into Hermes's config.yaml"),
        },
    },
];

impl Harness {
    fn of(agent: &'static Agent) -> Self {
        Self {
            name: agent.name,
            aliases: agent.programs,
            settings_folders: agent.settings_folders,
            json_dialect: agent.json_dialect,
            mcp: &agent.mcp,
        }
    }

    /// Whether the entry goes in a file of ours, for the person to copy from.
    pub fn is_snippet(&self) -> bool {
        self.mcp.file.starts_with(".jev/")
    }
}

fn all() -> impl Iterator<Item = Harness> {
    let agents = AGENTS.iter().copied().map(Harness::of);
    agents.chain(MCP_ONLY.iter().copied())
}

pub fn named(name: &str) -> Result<Harness> {
    all()
        .find(|harness| harness.name == name || harness.aliases.contains(&name))
        .with_context(|| format!("unknown harness {name:?}; use {}", choices()))
}

/// The names that `jev add` takes, for its help and its errors.
pub fn choices() -> String {
    let others: Vec<_> = MCP_ONLY.iter().map(|harness| harness.name).collect();
    format!(
        "{}; for the MCP entry also {}",
        agents::names().join(", "),
        others.join(", ")
    )
}

pub fn is_settings_folder(folder: &Path) -> bool {
    all()
        .flat_map(|harness| harness.settings_folders)
        .any(|name| folder.ends_with(name))
}
