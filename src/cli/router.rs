//! `jev-router`: one verdict, or one review of a diff, as a line of JSON.

use super::check::{Format, Source, review};
use super::{ExitCode, HELD};
use crate::config::{Env, Variables};
use crate::gate::{check::Options, facts::Facts, launch::Launch, router};
use crate::policy::Mode;
use crate::text::Clean;
use anyhow::Result;
use clap::Parser;
use std::path::PathBuf;

const PROGRAM: &str = "jev-router";

/// Print one verdict (continue, stop or escalate), or review a diff
#[derive(Parser)]
#[command(name = PROGRAM, version, args_override_self = true)]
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
    #[arg(long, requires = "check", value_enum)]
    format: Option<Format>,
    #[command(flatten)]
    source: Source,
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
        let gate = arguments
            .source
            .open_gate(PROGRAM, arguments.mode, variables)?;
        let options = Options {
            strict: arguments.strict,
            offline: arguments.offline,
        };
        return review(
            &gate,
            &arguments.source,
            &intent,
            arguments.format.unwrap_or(Format::Json),
            options,
        );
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
    let gate = arguments
        .source
        .open_gate(PROGRAM, arguments.mode, variables)?;
    let facts = match arguments.source.named(Env) {
        None => None,
        Some(source) => Some(Facts {
            diff_present: !source.read(&gate.settings)?.files.is_empty(),
            diff_source: source.name(),
        }),
    };
    launch.session = gate.named_session(arguments.session.as_deref());
    let is_held = router::run(&gate, &launch, facts, super::print_json)?;
    Ok(if is_held { HELD } else { 0 })
}
