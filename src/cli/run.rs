use super::ExitCode;
use crate::config::{Env, Settings};
use crate::gate::run::limits::{DEFAULT_LAUNCHES, DEFAULT_REPEAT_TIME, Limits};
use crate::gate::{self, Gate, launch::Launch, run::Plan, verify::Verifier, wrap::Target};
use crate::ledger::Kind;
use crate::policy::Mode;
use crate::system::{signals, tree::Exit};
use crate::text::Clean;
use anyhow::{Context, Result};
use clap::value_parser;
use std::{ffi::OsString, io::IsTerminal, path::PathBuf, time::Duration};

#[derive(clap::Args)]
pub struct Arguments {
    /// The task, in words [default: the command line]
    intent: Option<String>,
    /// The agent and its arguments
    #[arg(last = true, required = true, value_name = "AGENT ARGS")]
    command: Vec<OsString>,
    /// Done means that this shell command passes and no test was weakened
    #[arg(long, value_name = "CMD", value_parser = super::command)]
    verify: Option<String>,
    /// How long the verify command may take
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = super::duration)]
    verify_timeout: Duration,
    /// Look for weakened tests since this revision, not since the session began
    #[arg(long, value_name = "REV", requires = "verify")]
    base: Option<String>,
    /// Launch again until the work is verified or held
    #[arg(long)]
    repeat: bool,
    /// shadow, guard (default) or active [env: JEV_MODE]
    #[arg(long)]
    mode: Option<Mode>,
    /// Name the session [env: JEV_SESSION]
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// Run this shell command for each new hold, with the receipt on stdin [env: JEV_NOTIFY]
    #[arg(long, value_name = "CMD", value_parser = super::command)]
    notify: Option<String>,
    /// Added to the digest that jev writes [env: JEV_STEP_DIGEST]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    step_digest: Option<String>,
    /// The same, from a file
    #[arg(long, value_name = "FILE")]
    step_digest_file: Option<PathBuf>,
    /// The job is not meant to change anything
    #[arg(long)]
    read_only: bool,
    /// Watch the agent even though it was started from a terminal without a print flag
    #[arg(long)]
    headless: bool,
    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits (TIME is like 90s, 10m or 8h)")]
struct LimitFlags {
    /// Hold after this long [default with --repeat: 8h]
    #[arg(long, value_name = "TIME", value_parser = super::duration)]
    max_time: Option<Duration>,
    /// Hold after this many tool calls
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    max_steps: Option<u64>,
    /// Hold after this many tokens, cached ones included
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    max_tokens: Option<u64>,
    /// Hold after this many US dollars
    #[arg(long, value_name = "USD", value_parser = dollars)]
    max_cost: Option<f64>,
    /// With --repeat, hold after this many launches
    #[arg(long, value_name = "N", requires = "repeat", default_value_t = DEFAULT_LAUNCHES, value_parser = value_parser!(u32).range(1..))]
    max_launches: u32,
    /// Hold when the stream is silent for this long
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = super::duration)]
    max_silence: Duration,
    /// The same, during a tool call
    #[arg(long, value_name = "TIME", default_value = "60m", value_parser = super::duration)]
    max_tool_silence: Duration,
    /// End an agent that is quiet for this long after its final result
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = super::duration)]
    linger: Duration,
    /// With --repeat, the first wait after a spent quota or an outage; it doubles up to 15m
    #[arg(long, value_name = "TIME", default_value = "1m", value_parser = super::duration)]
    retry_wait: Duration,
    /// With --repeat, the most time spent in such waits
    #[arg(long, value_name = "TIME", default_value = "6h", value_parser = super::duration)]
    max_wait: Duration,
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse().ok();
    amount
        .filter(|amount: &f64| amount.is_finite() && *amount > 0.0)
        .ok_or("use an amount above 0, such as 2.50")
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments {
        command,
        limits,
        repeat,
        read_only,
        ..
    } = arguments;
    let target = Target::find(&command, Env)?;
    if Env.is_on("JEV_BYPASS") {
        return Err(target.exec_ungated());
    }
    let mut settings = Settings::load_leniently(None, arguments.mode)?;
    settings.notify = arguments.notify.or(settings.notify);
    if let Some(revision) = &arguments.base {
        crate::worktree::git::tree_of(
            settings
                .worktree
                .as_deref()
                .context("--base needs a git worktree")?,
            revision,
        )?;
    }
    let gate = Gate::new("jev", settings, Mode::Guard);
    let command_line = || {
        command
            .iter()
            .map(|word| word.to_string_lossy())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let intent = arguments
        .intent
        .or_else(|| Env.text("JEV_INTENT"))
        .unwrap_or_else(command_line);
    let is_interactive = std::io::stdin().is_terminal()
        && !arguments.headless
        && !crate::agents::asks_for_headless(&command);
    let launch = Launch {
        kind: Kind::Run,
        session: gate.session_name(arguments.session.as_deref(), &intent),
        intent: Clean::new(intent),
        digest: super::step_digest(arguments.step_digest, arguments.step_digest_file.as_deref())?,
        can_be_idle: !is_interactive && !read_only,
        pid: Some(std::process::id()),
        outside_router: Env.path("JEV_ROUTER"),
        command,
        facts: None,
    };
    let limits = Limits {
        time: limits.max_time.or(repeat.then_some(DEFAULT_REPEAT_TIME)),
        steps: limits.max_steps,
        tokens: limits.max_tokens,
        cost_usd: limits.max_cost,
        launches: limits.max_launches,
        silence: limits.max_silence,
        silence_in_a_call: limits.max_tool_silence,
        linger: limits.linger,
        first_wait: limits.retry_wait,
        total_wait: limits.max_wait,
    };
    let verifier = arguments.verify.map(|command| Verifier {
        command,
        folder: gate.settings.cwd.clone().unwrap_or_default(),
        timeout: arguments.verify_timeout,
        base: arguments.base,
    });
    let exit = gate::run::run(
        &gate,
        &Plan {
            launch,
            target,
            is_interactive,
            read_only,
            repeat,
            verifier,
            limits,
        },
    )?;
    if let Exit::Signal(signal) = exit {
        signals::die_by(signal);
    }
    Ok(exit.status())
}
