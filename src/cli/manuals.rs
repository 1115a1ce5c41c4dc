//! `jev completions` and `jev man`.

use anyhow::{Context, Result};
use clap::CommandFactory;
use std::{io::Write, path::PathBuf};

#[derive(clap::Args)]
pub struct CompletionsArguments {
    shell: clap_complete::Shell,
    #[arg(default_value = "jev", value_parser = ["jev", "jev-router", "cursor-agent-jev"])]
    program: String,
}

#[derive(clap::Args)]
pub struct ManArguments {
    /// Where to write the pages
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

fn programs() -> [clap::Command; 3] {
    [
        super::Jev::command(),
        super::router::Arguments::command(),
        super::wrap::Arguments::command(),
    ]
}

pub fn completions(CompletionsArguments { shell, program }: &CompletionsArguments) -> Result<()> {
    let mut script = Vec::new();
    for mut command in programs()
        .into_iter()
        .filter(|command| command.get_name() == program)
    {
        clap_complete::generate(*shell, &mut command, program, &mut script);
    }
    Ok(std::io::stdout().write_all(&script)?)
}

pub fn man(ManArguments { folder }: &ManArguments) -> Result<()> {
    let write = || {
        programs()
            .into_iter()
            .try_for_each(|command| clap_mangen::generate_to(command, folder))
    };
    std::fs::create_dir_all(folder)
        .and_then(|()| write())
        .with_context(|| format!("cannot write to {}", folder.display()))
}
