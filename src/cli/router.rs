//! `jev-router`: one verdict, or one review of a diff, as a line of JSON.

use super::{ExitCode, HELD};
use crate::config::{Env, Settings};
use crate::gate::facts::{DiffSource, Facts};
use crate::gate::{Gate, check, launch, launch::Launch, verdict_json};
use crate::ledger::Kind;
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
    let (arguments, env) = (Arguments::try_parse()?, Env);
    let given = [&arguments.intent, &arguments.positional_intent]
        .into_iter()
        .flatten()
        .find(|text| !text.is_empty());
    let intent = Clean::new(
        given
            .cloned()
            .or_else(|| env.text("JEV_INTENT"))
            .unwrap_or_default(),
    );
    let open_gate = || {
        let settings = Settings::load_leniently(
            arguments.repo.clone().or(env.path("JEV_REPO")).as_deref(),
            arguments.mode,
        );
        settings.map(|settings| Gate::new("jev-router", settings, Mode::Shadow))
    };
    if arguments.check {
        return review(&open_gate()?, &arguments, &intent);
    }
    let digest = arguments
        .step_digest
        .clone()
        .filter(|text| !text.is_empty());
    let digest = super::step_digest(digest, arguments.step_digest_file.as_deref())?;
    let launch = Launch {
        kind: Kind::Router,
        intent,
        digest,
        can_be_idle: !arguments.read_only,
        ..Launch::default()
    };
    if env.is_on("JEV_BYPASS") {
        let mode = arguments
            .mode
            .or(env.parsed("JEV_MODE").ok().flatten())
            .unwrap_or(Mode::Shadow);
        return answer(
            super::print_json(&verdict_json::bypass(mode, &launch.asked())),
            false,
        );
    }
    decide(&open_gate()?, &arguments, launch)
}

/// A reader that has gone away must not turn a hold into exit 0.
fn answer(printed: Result<()>, is_held: bool) -> Result<ExitCode> {
    if is_held {
        Ok(HELD)
    } else {
        printed.map(|()| 0)
    }
}

fn decide(gate: &Gate, arguments: &Arguments, mut launch: Launch) -> Result<ExitCode> {
    let source = arguments.diff_source(gate.settings.env);
    if !matches!(source, DiffSource::Worktree) {
        launch.facts = Some(Facts {
            diff_present: !source.read(&gate.settings)?.is_empty(),
            diff_source: source.name(),
        });
    }
    if let Some(name) = arguments
        .session
        .clone()
        .or_else(|| gate.settings.env.text("JEV_SESSION"))
    {
        launch.session = gate.session_name(Some(&name), "");
    }
    let judged = launch::judge(gate, &launch);
    let is_held = judged.verdict.decision.blocked;
    gate.settle_faults(is_held)?;
    let code = answer(
        super::print_json(&CleanJson::new(verdict_json::of(
            &judged.verdict,
            &judged.facts,
        ))),
        is_held,
    );
    if is_held {
        judged
            .verdict
            .announce_hold(gate, launch.kind, judged.session.is_some());
    }
    code
}

fn review(gate: &Gate, arguments: &Arguments, intent: &Clean) -> Result<ExitCode> {
    let as_text = arguments.format.as_deref() == Some("text");
    let files = arguments.diff_source(gate.settings.env).read(&gate.settings).inspect_err(|error| {
        if as_text {
            return;
        }
        let _ = super::print_json(&CleanJson::new(json!({
            "ok": false, "mode": gate.mode, "workflow": "check", "approval": false, "emptyFindingsAreNotApproval": true,
            "intent": intent, "error": format!("{error:#}"), "blocked": gate.mode == Mode::Active,
        })));
    })?;
    let report = check::run(gate, intent, &files, arguments.strict, arguments.offline);
    let is_held = report.is_held || arguments.strict && report.has_blocking;
    gate.settle_faults(is_held)?;
    answer(
        if as_text {
            super::print(crate::report::check::to_text(&report.json))
        } else {
            super::print_json(&report.json)
        },
        is_held,
    )
}
