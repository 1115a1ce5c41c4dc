use crate::config::Settings;
use crate::report::models;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// Report on model routing, from this replay file [default: the configured one]
    #[arg(long, value_name = "FILE", num_args = 0..=1, required = true)]
    models: Option<Option<PathBuf>>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let path =
        arguments.models.clone().flatten().map_or_else(|| Ok(Settings::load(None)?.replay_file()?.0), anyhow::Ok)?;
    let report = models::of_file(&path)?;
    if arguments.json { super::print_json(&report) } else { super::print(models::to_text(&report)) }
}
