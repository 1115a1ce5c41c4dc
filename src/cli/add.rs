use crate::config::Settings;
use crate::policy::Mode;
use crate::setup::change::Change;
use anyhow::Result;
use std::{path::PathBuf, time::Duration};

#[derive(clap::Args)]
pub struct Arguments {
    /// cursor, claude, codex, gemini or opencode; for the MCP entry also generic, omp or hermes
    #[arg(value_name = "AGENT")]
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
        self.command
            .clone()
            .or_else(|| settings.env.text("JEV_COMMAND"))
            .map_or_else(|| crate::setup::own_command(settings.env), Ok)
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let settings = Settings::load(arguments.project.as_deref())?;
    if arguments.hooks {
        return super::add_hooks::run(arguments, &settings);
    }
    let (harness, command) = (
        crate::setup::mcp_entry::named(&arguments.harness)?,
        arguments.program(&settings)?,
    );
    let provider = arguments.provider.map(|provider| provider.name());
    let change = [harness.add(
        project(&settings, arguments.project.is_some())?,
        &command,
        provider.as_deref(),
        arguments.force,
    )?];
    carry_out(&change, arguments.dry_run, arguments.json)?;
    if !arguments.json {
        return harness
            .next_step
            .map_or(Ok(()), |step| super::print(format!("Next: {step}.")));
    }
    super::print_json(&serde_json::json!({
        "ok": true, "harness": harness.name, "provider": provider, "destination": change[0].path.to_string_lossy(),
        "mode": if harness.is_snippet() { "snippet" } else { "config" }, "command": command,
    }))
}

/// The folder that was named, else the worktree's root.
pub fn project(settings: &Settings, is_named: bool) -> Result<&std::path::Path> {
    settings
        .cwd
        .as_deref()
        .filter(|_| is_named)
        .map_or_else(|| settings.root(), Ok)
}

/// Applies the changes, or shows them.
pub fn carry_out(changes: &[Change], is_dry_run: bool, is_quiet: bool) -> Result<()> {
    for change in changes {
        let (path, [before, after]) = (
            change.path.display(),
            [&change.before, &change.after].map(|text| text.as_deref().unwrap_or("")),
        );
        let message = match (change.is_needed(), is_dry_run, &change.after) {
            (false, ..) => format!("Nothing to change in {path}"),
            // Without context lines, which could show someone's key.
            (true, true, _) => {
                let diff = similar::TextDiff::from_lines(before, after)
                    .unified_diff()
                    .context_radius(0)
                    .to_string();
                format!(
                    "Would change {path}:\n{}",
                    crate::text::Clean::new(diff.trim_end())
                )
            }
            (true, false, None) => change.apply().map(|()| format!("Removed {path}"))?,
            (true, false, Some(_)) => change.apply().map(|()| format!("Wrote {path}"))?,
        };
        if !is_quiet {
            super::print(message)?;
        }
    }
    Ok(())
}
