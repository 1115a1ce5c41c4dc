use crate::config::Settings;
use crate::gate::approval;
use crate::setup::{change::Change, hooks, mcp_entry};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// The name that `jev add` was given
    agent: String,
    /// Change the user's own settings, not the project's
    #[arg(long)]
    user: bool,
    /// The project [default: the working directory]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Show the change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let settings = Settings::load_leniently(arguments.project.as_deref(), None)?;
    approval::refuse_inside_an_agent(settings.env, "remove")?;
    let (harness, mut changes) = (mcp_entry::named(&arguments.agent)?, Vec::new());
    if let Some(agent) = crate::agents::named(harness.name) {
        changes.push(hooks::remove(
            agent,
            &hooks::settings_file(agent, &settings, arguments.user)?,
        )?);
    }
    if !arguments.user {
        let path = super::add::project(&settings, arguments.project.is_some())?.join(harness.file);
        let change = changes
            .pop_if(|change| change.path == path)
            .map_or_else(|| Change::of(&path), Ok)?;
        changes.push(harness.remove(change)?);
    }
    super::add::carry_out(&changes, arguments.dry_run, arguments.json)?;
    let changed: Vec<_> = changes
        .iter()
        .filter(|change| change.is_needed())
        .map(|change| change.path.to_string_lossy())
        .collect();
    if arguments.json {
        super::print_json(&serde_json::json!({ "ok": true, "changed": changed }))
    } else {
        Ok(())
    }
}
