//! `jev check`, and what `jev-router --check` shares with it.

use super::{ExitCode, HELD};
use crate::config::{Env, Settings, Variables};
use crate::gate::check::{self, Options};
use crate::gate::{Gate, diff_source::DiffSource};
use crate::policy::Mode;
use crate::report::check::{Report, github, sarif, text};
use crate::review::trailers;
use crate::text::{Clean, CleanJson};
use anyhow::Result;
use clap::{Args, ValueEnum};
use serde_json::json;
use std::path::PathBuf;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    source: Source,
    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Args)]
pub struct Source {
    /// Review what this branch did since it left REV; takes A...B too [env: JEV_BASE]
    #[arg(long, value_name = "REV", allow_hyphen_values = true)]
    base: Option<String>,
    /// Review what is staged, not the worktree
    #[arg(long, conflicts_with_all = ["diff_file", "base"])]
    staged: bool,
    /// A unified diff, instead of git; - is stdin [env: JEV_DIFF_FILE]
    #[arg(long, visible_alias = "diff", value_name = "FILE")]
    diff_file: Option<PathBuf>,
    /// Where git runs [env: JEV_REPO]
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
    Github,
}

impl Source {
    /// `None` if neither a flag nor one of jev's variables names one.
    pub fn named(&self, env: Env) -> Option<DiffSource> {
        let from = |file: Option<PathBuf>, base: Option<String>| {
            file.map(DiffSource::File)
                .or(base.filter(|base| !base.is_empty()).map(DiffSource::Base))
        };
        from(self.diff_file.clone(), self.base.clone())
            .or(self.staged.then_some(DiffSource::Staged))
            .or_else(|| from(env.path("JEV_DIFF_FILE"), env.text("JEV_BASE")))
    }

    pub fn open_gate(
        &self,
        program: &'static str,
        mode: Option<Mode>,
        variables: Variables,
    ) -> Result<Gate> {
        let folder = self.repo.clone().or(Env.path("JEV_REPO"));
        let settings = Settings::load_leniently(folder.as_deref(), mode)?;
        Ok(Gate::new(program, settings, variables, Mode::Shadow))
    }
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let gate = arguments
        .source
        .open_gate("jev", None, Variables::read(Env))?;
    let format = if arguments.json {
        Format::Json
    } else {
        arguments.format
    };
    let options = Options {
        strict: true,
        offline: true,
    };
    review(&gate, &arguments.source, &Clean::default(), format, options)
}

pub fn review(
    gate: &Gate,
    source: &Source,
    intent: &Clean,
    format: Format,
    options: Options,
) -> Result<ExitCode> {
    let source = source.named(Env).or(DiffSource::of_a_pull_request(Env));
    let is_of_the_worktree = source.is_none();
    let change = source.unwrap_or(DiffSource::Worktree).read(&gate.settings);
    if let (Err(error), Format::Json) = (&change, format) {
        let _ = super::print_json(&CleanJson::new(json!({
            "ok": false,
            "mode": gate.mode,
            "workflow": "check",
            "approval": false,
            "emptyFindingsAreNotApproval": true,
            "intent": intent,
            "error": format!("{error:#}"),
            "blocked": gate.mode == Mode::Active,
        })));
    }
    let change = change?;
    if is_of_the_worktree && change.files.is_empty() && format != Format::Json {
        gate.tell(
            "nothing is uncommitted; to check a branch's commits, name its base, as in --base main",
        );
    }
    let report = check::run(gate, intent, &change, options);
    if !report.is_held {
        gate.refuse_after_faults()?;
        gate.tell_faults();
        return print(&report.json, format).map(|()| 0);
    }
    gate.tell_faults();
    // A reader that has gone away must not turn a hold into exit 0.
    let _ = print(&report.json, format);
    if report.can_be_accepted && format != Format::Json {
        let key = trailers::KEY;
        gate.tell(&format!(
            "to remove a test on purpose, put `{key}: NAME: REASON` in a commit's message"
        ));
    }
    Ok(HELD)
}

fn print(json: &CleanJson, format: Format) -> Result<()> {
    let report = (format != Format::Json).then(|| Report::of(json)).flatten();
    match (format, report) {
        (Format::Json, _) => super::print_json(json),
        (Format::Text, Some(report)) => super::print(text::of(&report)),
        (Format::Github, Some(report)) => super::print(github::of(&report)),
        (Format::Sarif, Some(report)) => super::print_json(&sarif::of(&report)),
        (_, None) => super::print(
            "held: active mode needs a model; set TYPESAFE_API_KEY, or use JEV_MODE=guard",
        ),
    }
}
