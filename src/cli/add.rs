use crate::config::Settings;
use crate::policy::Mode;
use crate::setup::{change::Change, forwarded, harness, mcp_entry};
use crate::text::Clean;
use anyhow::Result;
use std::{path::PathBuf, time::Duration};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_name = "AGENT", help = harness::choices())]
    pub harness: String,
    /// Install the gate's hooks, and not the MCP entry
    #[arg(long)]
    pub hooks: bool,
    /// The MCP server's provider
    #[arg(long, conflicts_with = "hooks")]
    provider: Option<crate::config::providers::Selection>,
    /// Replace another server named jev
    #[arg(long, conflicts_with = "hooks")]
    force: bool,
    /// The hooks' mode: shadow, guard or active
    #[arg(long, requires = "hooks")]
    pub mode: Option<Mode>,
    /// When the agent stops in this project, this shell command must pass
    #[arg(long, value_name = "CMD", requires = "hooks", value_parser = super::command)]
    pub verify: Option<String>,
    /// How long the verify command may take [default: 9m]
    #[arg(long, value_name = "TIME", requires = "hooks", value_parser = super::duration)]
    pub verify_timeout: Option<Duration>,
    /// Change the user's own settings, not the project's
    #[arg(long, requires = "hooks")]
    pub user: bool,
    /// The project [default: the working directory]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// How the agent calls jev [env: JEV_COMMAND]
    #[arg(long, value_name = "CMD")]
    command: Option<String>,
    /// Show the change, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Arguments {
    pub fn program(&self, settings: &Settings) -> Result<String> {
        let given = self
            .command
            .clone()
            .or_else(|| settings.env.text("JEV_COMMAND"));
        match given {
            Some(command) => Ok(command),
            None => crate::setup::own_command(settings.env),
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let settings = Settings::load(arguments.project.as_deref())?;
    if arguments.hooks {
        return super::add_hooks::run(arguments, &settings);
    }
    let harness = harness::named(&arguments.harness)?;
    let command = arguments.program(&settings)?;
    let provider = arguments.provider.map(|provider| provider.name());
    let server = mcp_entry::Server {
        command: &command,
        provider: provider.as_deref(),
        variables: forwarded::to_the_server(&settings.layered),
        force: arguments.force,
    };
    let project = project(&settings, arguments.project.is_some())?;
    let change = mcp_entry::add(harness, project, &server)?;
    carry_out(
        std::slice::from_ref(&change),
        arguments.dry_run,
        arguments.json,
    )?;
    if arguments.json {
        return super::print_json(&serde_json::json!({
            "ok": true,
            "harness": harness.name,
            "provider": provider,
            "destination": change.path.to_string_lossy(),
            "mode": if harness.is_snippet() { "snippet" } else { "config" },
            "command": command,
        }));
    }
    if let Some(step) = harness.mcp.next_step {
        super::print(format!("Next: {step}."))?;
    }
    Ok(())
}

/// The folder that was named, else the worktree's root.
pub fn project(settings: &Settings, is_named: bool) -> Result<&std::path::Path> {
    match settings.cwd.as_deref() {
        Some(folder) if is_named => Ok(folder),
        _ => settings.root(),
    }
}

/// Applies the changes, or shows them.
pub fn carry_out(changes: &[Change], is_dry_run: bool, is_quiet: bool) -> Result<()> {
    for change in changes {
        let path = change.path.display();
        let message = if !change.is_needed() {
            format!("Nothing to change in {path}")
        } else if is_dry_run {
            format!("Would change {path}:\n{}", diff(change))
        } else {
            change.apply()?;
            match change.after {
                Some(_) => format!("Wrote {path}"),
                None => format!("Removed {path}"),
            }
        };
        if !is_quiet {
            super::print(message)?;
        }
    }
    Ok(())
}

/// Without context lines, which could show someone's key.
fn diff(change: &Change) -> Clean {
    let before = change.before.as_deref().unwrap_or("");
    let after = change.after.as_deref().unwrap_or("");
    let diff = similar::TextDiff::from_lines(before, after)
        .unified_diff()
        .context_radius(0)
        .to_string();
    Clean::new(diff.trim_end())
}
