use crate::config::Settings;
use crate::gate::approval;
use crate::setup::{change::Change, harness, hooks, mcp_entry};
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
    approval::refuse_inside_an_agent(&crate::config::Variables::read(settings.env), "remove")?;
    let harness = harness::named(&arguments.agent)?;
    let mut changes = Vec::new();
    if let Some(agent) = crate::agents::named(harness.name)
        && agent.hooks.is_some()
    {
        let path = hooks::settings_file(agent, &settings, arguments.user)?;
        changes.push(hooks::remove(agent, &path)?);
    }
    if !arguments.user {
        let project = super::add::project(&settings, arguments.project.is_some())?;
        let path = project.join(harness.mcp.file);
        // The hooks may be in the same file.
        let change = match changes.pop_if(|change| change.path == path) {
            Some(change) => change,
            None => Change::of(&path)?,
        };
        changes.push(mcp_entry::remove(harness, change)?);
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
