use crate::config::{Settings, providers::Selection};
use crate::judge::Judge;
use crate::recall::Archive;
use crate::recall::compact::{Compaction, Scorer};
use crate::system;
use anyhow::{Context, Result};
use std::io::Write;
use std::{path::PathBuf, time::Duration, time::Instant};

const SCORING_TIME: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
pub struct Arguments {
    /// A stream, transcript, neutral run or message array, plain or gzipped; - is stdin
    file: PathBuf,
    /// The most to print; a token is 4 ASCII bytes or 1 other character [default: 8192]
    #[arg(long, value_name = "TOKENS")]
    budget: Option<usize>,
    /// The session to add the rows to [default: the file's own]
    #[arg(long, env = "JEV_SESSION")]
    session: Option<String>,
    /// A shell command that reads history on stdin and prints its summary
    #[arg(long, value_name = "CMD", value_parser = super::command)]
    summarizer: Option<String>,
    /// The model that ranks what to keep [default: none] [env: JEV_PROVIDER]
    #[arg(long)]
    provider: Option<Selection>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (settings, ledger, file) = (Settings::load(None)?, super::ledger(), &arguments.file);
    let archive = Archive::new(&settings)?;
    archive.checked_budget(arguments.budget)?;
    let judge = Judge::named(arguments.provider, &settings)?;
    let progress = super::progress::Progress::over(std::slice::from_ref(file));
    let name = arguments.session.as_deref().filter(|name| !name.is_empty());
    let ingested = archive.ingest(progress.open(file)?, name);
    drop(progress);
    let ingested = ingested.and_then(|ingested| ingested.context("it holds no messages"));
    let ingested = ingested.with_context(|| format!("cannot compact {}", file.display()))?;
    let warn = |warning: String| system::tell(format!("jev: {warning}"));
    if let Some(unread) = crate::agents::unread_notice(ingested.unread_lines) {
        warn(format!("{}: {unread}", file.display()));
    }
    if ingested.runs > 1 {
        warn(format!(
            "each of the {} runs is archived as a session; this is the last one's briefing",
            ingested.runs
        ));
    }
    let how = Compaction {
        budget: arguments.budget,
        scorer: judge.as_ref().map(|judge| Scorer {
            judge,
            ledger: &ledger,
            deadline: Instant::now() + SCORING_TIME,
        }),
        summarizer: arguments.summarizer.as_deref(),
        warn: &warn,
    };
    let mut output = std::io::stdout();
    archive.compact(&ingested, &how, |briefing| {
        Ok(output
            .write_all(briefing.as_bytes())
            .and_then(|()| output.flush())?)
    })
}
