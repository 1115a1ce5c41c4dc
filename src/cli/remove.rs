use crate::config::Settings;
use crate::gate::approval;
use crate::setup::hooks;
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
    let agent = super::add_hooks::agent(&arguments.agent)?;
    let changes = [hooks::remove(agent, &hooks::settings_file(agent, &settings, arguments.user)?)?];
    super::add::carry_out(&changes, arguments.dry_run, arguments.json)?;
    let changed: Vec<_> =
        changes.iter().filter(|change| change.is_needed()).map(|change| change.path.to_string_lossy()).collect();
    if arguments.json { super::print_json(&serde_json::json!({ "ok": true, "changed": changed })) } else { Ok(()) }
}
