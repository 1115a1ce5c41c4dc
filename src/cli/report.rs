use crate::checkpoint::Stores;
use crate::config::{Env, Settings};
use crate::report::overview::{Overview, Scope};
use crate::report::{local_time, models, page, place::Place};
use crate::system::Millis;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// From this long ago, or from this date or time
    #[arg(long, value_name = "WHEN", default_value = "24h", value_parser = super::filter::moment)]
    since: Millis,
    /// Only the worktree around this folder
    #[arg(long, value_name = "DIR")]
    worktree: Option<PathBuf>,
    /// Write one self-contained page, with a timeline per session
    #[arg(long, value_name = "FILE", conflicts_with = "json")]
    html: Option<PathBuf>,
    /// Report on model routing instead, from this replay file [default: the configured one]
    #[arg(long, value_name = "FILE", num_args = 0..=1, conflicts_with_all = ["since", "html", "worktree"])]
    models: Option<Option<PathBuf>>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    if let Some(path) = &arguments.models {
        let report = models::of_file(&super::replay::cases_file(
            path.as_deref(),
            &Settings::load(None)?,
        )?)?;
        return if arguments.json {
            super::print_json(&report)
        } else {
            super::print(models::to_text(&report))
        };
    }
    let scope = Scope {
        since: arguments.since,
        worktree: arguments
            .worktree
            .as_deref()
            .map(super::filter::worktree)
            .transpose()?,
        stores: Stores::in_folder(Env.state_folder()).ok(),
    };
    let overview = super::ledger().read(|tables| Overview::gather(tables, &scope))?;
    let place = Place::here(Env);
    match &arguments.html {
        Some(path) => {
            super::write_report(
                path,
                &page::render(&overview, scope.since, &place.elsewhere()),
            )?;
            super::print(format!("Wrote {}.", path.display()))
        }
        None if arguments.json => super::print_json(&overview),
        None => super::print(overview.to_text(&local_time(scope.since), &place)),
    }
}
