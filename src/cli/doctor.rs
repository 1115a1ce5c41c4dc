use super::ExitCode;
use crate::config::Settings;
use crate::policy::name_of;
use crate::setup::doctor::{self, Status};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// The project [default: the working directory]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let settings = Settings::load_leniently(arguments.project.as_deref(), None)?;
    let checks = doctor::examine(&settings, &super::ledger());
    let is_ok = checks.iter().all(|check| check.status != Status::Error);
    if arguments.json {
        let folder = std::env::current_exe()?
            .parent()
            .map(|folder| folder.display().to_string());
        let project = settings.cwd.as_ref().map(|folder| folder.to_string_lossy());
        super::print_json(
            &serde_json::json!({ "ok": is_ok, "project": project, "package_root": folder, "checks": checks }),
        )?;
    } else {
        checks.iter().try_for_each(|check| {
            super::print(format!(
                "{:<8} {:<16} {}",
                name_of(check.status),
                check.name,
                check.detail
            ))
        })?;
    }
    Ok((!is_ok).into())
}
