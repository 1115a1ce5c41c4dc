use crate::agents;
use crate::config::Env;
use crate::system::files::FileId;
use anyhow::{Context, Result, bail, ensure};
use nix::unistd::{AccessFlags, access};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    action: Action,
    /// The agent's command, such as claude or codex
    agent: String,
    /// Where the link goes [default: beside jev, or ~/.local/bin if that is read-only]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Action {
    Add,
    Remove,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let agent = match agents::named(&arguments.agent) {
        Some(known) if known.name == arguments.agent => known.program(),
        _ => &arguments.agent,
    };
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    ensure!(
        !agent.is_empty() && agent.chars().all(is_plain),
        "{agent:?} is not a command's name"
    );
    let wrap = std::env::current_exe()?
        .canonicalize()?
        .with_file_name("cursor-agent-jev");
    ensure!(
        wrap.exists(),
        "{} is missing; install all three binaries",
        wrap.display()
    );
    let folder = match &arguments.dir {
        Some(folder) => folder.clone(),
        None => default_folder(&wrap)?,
    };
    let link = std::path::absolute(folder.join(format!("{agent}-jev")))?;
    let is_ours = link
        .read_link()
        .is_ok_and(|target| target.file_name() == wrap.file_name());
    let message = match arguments.action {
        Action::Add if FileId::at(&link) == FileId::at(&wrap) => "is there already",
        Action::Remove if link.symlink_metadata().is_err() => "is not there",
        _ if link.symlink_metadata().is_ok() && !is_ours => {
            bail!(
                "{} is not a link to the wrap, and was left alone",
                link.display()
            )
        }
        Action::Remove => {
            std::fs::remove_file(&link)?;
            "was removed"
        }
        Action::Add => {
            // One of ours that points at an older install.
            let _ = std::fs::remove_file(&link);
            std::fs::create_dir_all(&folder)
                .and_then(|()| std::os::unix::fs::symlink(&wrap, &link))
                .with_context(|| format!("cannot create {}", link.display()))?;
            "was added"
        }
    };
    let is_on_path = Env.os("PATH").is_some_and(|path| {
        std::env::split_paths(&path).any(|entry| FileId::at(&entry) == FileId::at(&folder))
    });
    if arguments.json {
        return super::print_json(
            &serde_json::json!({ "ok": true, "link": link, "onPath": is_on_path }),
        );
    }
    let advice = if is_on_path || arguments.action == Action::Remove {
        ""
    } else {
        " Add its folder to PATH."
    };
    super::print(format!("{} {message}.{advice}", link.display()))
}

fn default_folder(wrap: &Path) -> Result<PathBuf> {
    if let Some(beside) = wrap.parent()
        && access(beside, AccessFlags::W_OK).is_ok()
    {
        return Ok(beside.to_owned());
    }
    let home = Env.path("HOME").context("HOME is not set; pass --dir")?;
    Ok(home.join(".local/bin"))
}
