//! `cursor-agent-jev INTENT -- ARGS`. Parsed by hand: an intent may look like a flag, and ARGS need not be UTF-8.

use super::{ExitCode, HELD};
use crate::config::{Env, Settings, Variables};
use crate::gate::{self, Gate, launch::Launch, wrap::Target};
use crate::policy::Mode;
use crate::text::Clean;
use anyhow::{Context, Result, anyhow, ensure};
use std::{ffi::OsString, io::IsTerminal, path::PathBuf};

/// Decide whether the agent may run, then become it, or exit 2
#[derive(Default, clap::Parser)]
#[command(name = "cursor-agent-jev", version)]
#[command(after_help = "JEV_BYPASS=1 skips the gate. Exit 2 means held: see `jev holds`.")]
pub(super) struct Arguments {
    /// The task, in words. With the working directory, it names the session
    #[arg(required = true)]
    intent: Option<String>,
    /// Progress so far [env: JEV_STEP_DIGEST]
    #[arg(long = "step-digest", visible_alias = "digest", value_name = "TEXT")]
    digest: Option<String>,
    /// The same, from a file
    #[arg(long = "step-digest-file", value_name = "FILE")]
    digest_file: Option<PathBuf>,
    /// Name the session [env: JEV_SESSION]
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// shadow (default), guard or active [env: JEV_MODE]
    #[arg(long)]
    mode: Option<String>,
    /// Run this for each new hold [env: JEV_NOTIFY]
    #[arg(long, value_name = "CMD")]
    notify: Option<String>,
    /// The job is not meant to change anything, so it is never idle
    #[arg(long)]
    read_only: bool,
    /// Passed to the agent unchanged
    #[arg(last = true, value_name = "ARGS")]
    rest: Vec<OsString>,
}

fn parse(mut words: impl Iterator<Item = OsString>) -> Result<Arguments> {
    let mut parsed = Arguments::default();
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        let (flag, attached) = text
            .split_once('=')
            .map_or((&*text, None), |(flag, value)| (flag, Some(value)));
        let mut value = || {
            attached
                .map(OsString::from)
                .or_else(|| words.next())
                .with_context(|| format!("{flag} needs a value"))
        };
        let mut text_value = || value().map(|value| Some(value.to_string_lossy().into_owned()));
        match flag {
            "--" if attached.is_none() => break,
            "--step-digest" | "--digest" => parsed.digest = text_value()?,
            "--session" => parsed.session = text_value()?,
            "--notify" => parsed.notify = text_value()?,
            "--mode" => parsed.mode = text_value()?,
            "--step-digest-file" => parsed.digest_file = Some(value()?.into()),
            "--read-only" if attached.is_none() => parsed.read_only = true,
            _ if parsed.intent.is_none() => parsed.intent = Some(text),
            _ => {
                parsed.rest.push(word);
                break;
            }
        }
    }
    parsed.rest.extend(words);
    Ok(parsed)
}

pub fn run() -> Result<ExitCode> {
    let name = super::called_as();
    let variables = Variables::read(Env);
    let agent = name.strip_suffix("-jev").unwrap_or("cursor-agent");
    let words: Vec<OsString> = std::env::args_os().skip(1).collect();
    match &words[..] {
        [only] if only == "--help" || only == "-h" => {
            let help = <Arguments as clap::CommandFactory>::command()
                .bin_name(&name)
                .render_help();
            return super::print(help.to_string().trim_end()).map(|()| 0);
        }
        [only] if only == "--version" || only == "-V" => {
            return super::print(format!("{name} {}", env!("CARGO_PKG_VERSION"))).map(|()| 0);
        }
        _ => {}
    }
    let has_arguments = !words.is_empty();
    let arguments = parse(words.into_iter())?;
    let command = [&[agent.into()], &arguments.rest[..]].concat();
    let target = Target::find(&command, &variables)?;
    if variables.bypass {
        return Err(target.exec_ungated());
    }
    // Another copy of the wrap that passed for the agent has run out of arguments to take as its intent.
    ensure!(
        has_arguments || variables.depth > 0,
        "usage: {name} INTENT -- ARGS (see --help)"
    );
    let reads_stdin = arguments
        .digest_file
        .as_ref()
        .is_some_and(|file| file.as_os_str() == "-");
    ensure!(
        !reads_stdin,
        "stdin belongs to the agent; give --step-digest-file a file"
    );

    let mode = arguments
        .mode
        .map(|mode| mode.parse::<Mode>())
        .transpose()
        .map_err(|error| anyhow!(error))?;
    let mut settings = Settings::load_leniently(None, mode)?;
    settings.notify = arguments.notify.or(settings.notify);
    let intent = arguments
        .intent
        .or(variables.intent.clone())
        .unwrap_or_default();
    let digest = super::step_digest(
        arguments.digest,
        arguments.digest_file.as_deref(),
        &variables,
    )?;
    let gate = Gate::new(&name, settings, variables, Mode::Shadow);
    let is_headless = !std::io::stdin().is_terminal()
        || crate::agents::asks_for_headless(&command, !std::io::stdout().is_terminal());
    let launch = Launch {
        session: gate
            .session(arguments.session.as_deref(), &intent)
            .map(|name| name.with_title(&intent)),
        intent: Clean::new(intent),
        can_be_idle: is_headless && !arguments.read_only,
        digest,
        command,
    };
    gate::wrap::run(&gate, &launch, &target).map(|()| HELD)
}
