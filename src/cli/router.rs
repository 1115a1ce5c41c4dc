//! `jev-router`: one verdict, or one review of a diff, as a line of JSON.

use super::{ExitCode, HELD};
use crate::config::{Env, Settings, Variables};
use crate::gate::facts::{DiffSource, Facts};
use crate::gate::{Gate, check, launch::Launch, router};
use crate::policy::Mode;
use crate::text::{Clean, CleanJson};
use anyhow::Result;
use clap::Parser;
use serde_json::json;
use std::path::PathBuf;

/// Print one verdict (continue, stop or escalate), or review a diff
#[derive(Parser)]
#[command(name = "jev-router", version, args_override_self = true)]
pub(super) struct Arguments {
    /// The task, if --intent is not given
    #[arg(value_name = "INTENT")]
    positional_intent: Option<String>,
    /// The task, in words [env: JEV_INTENT]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    intent: Option<String>,
    /// Progress so far [env: JEV_STEP_DIGEST]
    #[arg(
        long,
        visible_alias = "digest",
        value_name = "TEXT",
        allow_hyphen_values = true
    )]
    step_digest: Option<String>,
    /// The same, from a file; - is stdin
    #[arg(long, value_name = "FILE")]
    step_digest_file: Option<PathBuf>,
    /// Decide continue, stop or escalate (the default)
    #[arg(long)]
    loop_stop: bool,
    /// Remember calls under this name, and hold idle ones [env: JEV_SESSION]
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// The job is not meant to change anything, so it is never idle
    #[arg(long)]
    read_only: bool,
    /// shadow (default), guard or active [env: JEV_MODE]
    #[arg(long)]
    mode: Option<Mode>,
    /// Review a diff
    #[arg(long)]
    check: bool,
    /// Exit 2 if any finding is blocking
    #[arg(long, requires = "check")]
    strict: bool,
    /// With --check: ask no model, even if a key is set
    #[arg(long, requires = "check")]
    offline: bool,
    /// With --check: how to print the report
    #[arg(long, requires = "check", value_parser = ["json", "text"])]
    format: Option<String>,
    /// Review what is staged, not the worktree
    #[arg(long, conflicts_with_all = ["diff_file", "base"])]
    staged: bool,
    /// A unified diff, instead of git; - is stdin [env: JEV_DIFF_FILE]
    #[arg(long, visible_alias = "diff", value_name = "FILE")]
    diff_file: Option<PathBuf>,
    /// Where git runs [env: JEV_REPO]
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// Compare the worktree with this revision, not HEAD [env: JEV_BASE]
    #[arg(long, value_name = "REV", allow_hyphen_values = true)]
    base: Option<String>,
}

impl Arguments {
    fn diff_source(&self, env: Env) -> DiffSource {
        let from = |file: Option<PathBuf>, base: Option<String>| {
            file.map(DiffSource::File)
                .or(base.filter(|base| !base.is_empty()).map(DiffSource::Base))
        };
        from(self.diff_file.clone(), self.base.clone())
            .or(self.staged.then_some(DiffSource::Staged))
            .or_else(|| from(env.path("JEV_DIFF_FILE"), env.text("JEV_BASE")))
            .unwrap_or(DiffSource::Worktree)
    }
}

pub fn run() -> Result<ExitCode> {
    let arguments = Arguments::try_parse()?;
    let variables = Variables::read(Env);
    let intents = [
        &arguments.intent,
        &arguments.positional_intent,
        &variables.intent,
    ];
    let intent = intents.into_iter().flatten().find(|text| !text.is_empty());
    let intent = intent.map(Clean::new).unwrap_or_default();
    if arguments.check {
        return review(&open_gate(&arguments, variables)?, &arguments, &intent);
    }
    let digest = arguments
        .step_digest
        .clone()
        .filter(|text| !text.is_empty());
    let mut launch = Launch {
        intent,
        digest: super::step_digest(digest, arguments.step_digest_file.as_deref(), &variables)?,
        can_be_idle: !arguments.read_only,
        ..Launch::default()
    };
    if variables.bypass {
        let mode = arguments
            .mode
            .or(Env.parsed("JEV_MODE").ok().flatten())
            .unwrap_or(Mode::Shadow);
        return super::print_json(&router::bypass(mode, &launch.asked())).map(|()| 0);
    }
    let gate = open_gate(&arguments, variables)?;
    let facts = match arguments.diff_source(Env) {
        DiffSource::Worktree => None,
        source => Some(Facts {
            diff_present: !source.read(&gate.settings)?.is_empty(),
            diff_source: source.name(),
        }),
    };
    launch.session = gate.named_session(arguments.session.as_deref());
    let is_held = router::run(&gate, &launch, facts, super::print_json)?;
    Ok(if is_held { HELD } else { 0 })
}

fn open_gate(arguments: &Arguments, variables: Variables) -> Result<Gate> {
    let folder = arguments.repo.clone().or(Env.path("JEV_REPO"));
    let settings = Settings::load_leniently(folder.as_deref(), arguments.mode)?;
    Ok(Gate::new("jev-router", settings, variables, Mode::Shadow))
}

fn review(gate: &Gate, arguments: &Arguments, intent: &Clean) -> Result<ExitCode> {
    let as_text = arguments.format.as_deref() == Some("text");
    let files = arguments.diff_source(Env).read(&gate.settings);
    if let Err(error) = &files
        && !as_text
    {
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
    let report = check::run(gate, intent, &files?, arguments.strict, arguments.offline);
    let print = || match as_text {
        true => super::print(crate::report::check::to_text(&report.json)),
        false => super::print_json(&report.json),
    };
    if report.is_held || (arguments.strict && report.has_blocking) {
        gate.tell_faults();
        // A reader that has gone away must not turn a hold into exit 0.
        let _ = print();
        return Ok(HELD);
    }
    gate.refuse_after_faults()?;
    gate.tell_faults();
    print().map(|()| 0)
}
