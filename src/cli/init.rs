use crate::config::providers::Selection;
use crate::setup::change::Change;
use anyhow::{Context, Result};
use serde_json::json;
use std::path::PathBuf;

const VARIABLES: &str =
    "# Keys come from the environment only. Export the ones you need; never commit their values.
# TYPESAFE_API_KEY=
# OPENROUTER_API_KEY=
# CLOUDFLARE_API_TOKEN=
# CLOUDFLARE_ACCOUNT_ID=
# LAYA_API_KEY=
";

#[derive(clap::Args)]
pub struct Arguments {
    /// The project [default: the working directory]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// The decision layer's provider
    #[arg(long)]
    provider: Option<Selection>,
    /// Replace the files if they exist
    #[arg(long)]
    force: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let project = std::path::absolute(arguments.project.as_deref().unwrap_or(".".as_ref()))
        .context("the working directory no longer exists")?;
    let mut config = json!({
        "schema_version": 1, "replay_cases": crate::config::DEFAULT_REPLAY_FILE,
        "features": { "browser_fast_path": false, "supervision": false, "context_filter": null },
    });
    arguments
        .provider
        .into_iter()
        .for_each(|provider| config["provider"] = provider.name().into());
    let (config_path, example_path) = (
        project.join(".jev/config.json"),
        project.join(".jev/providers.env.example"),
    );
    let wanted = [
        (&config_path, format!("{config:#}\n")),
        (&example_path, VARIABLES.into()),
    ];
    let change = |(path, text): (&PathBuf, _)| {
        if arguments.force || !path.exists() {
            Change::writing(path, text)
        } else {
            Change::of(path)
        }
    };
    let changes: Vec<Change> = wanted.into_iter().map(change).collect::<Result<_>>()?;
    super::add::carry_out(&changes, false, arguments.json)?;
    let (created, [project, config, example]) = (
        arguments.force || changes.iter().any(Change::is_needed),
        [&project, &config_path, &example_path].map(|path| path.to_string_lossy()),
    );
    let report = json!({ "ok": true, "project": project, "created": created, "config": config, "env_example": example });
    if arguments.json {
        super::print_json(&report)
    } else {
        Ok(())
    }
}
