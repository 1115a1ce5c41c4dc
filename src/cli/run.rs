use super::ExitCode;
use crate::agents::{self, Workplace};
use crate::config::{self, Env, Settings, Variables};
use crate::gate::launch::{Launch, command_line};
use crate::gate::{self, Gate, run::Plan, wrap::Target};
use crate::policy::{Limits, Mode};
use crate::system::{signals, tree::Exit};
use crate::text::Clean;
use crate::verify::{command::Verifier, protect::Protected};
use anyhow::{Context, Result, bail, ensure};
use clap::value_parser;
use std::time::{Duration, Instant};
use std::{ffi::OsString, io::IsTerminal, path::PathBuf};

const DEFAULT_REPEAT_TIME: Duration = Duration::from_secs(8 * 60 * 60);
const DEFAULT_SILENCE: Duration = Duration::from_mins(10);
const DEFAULT_SILENCE_IN_A_CALL: Duration = Duration::from_mins(60);
const DEFAULT_LINGER: Duration = Duration::from_secs(10);
const DEFAULT_LAUNCHES: u32 = 25;
const DEFAULT_PATIENCE: u32 = 8;

#[derive(clap::Args)]
pub struct Arguments {
    /// The task, in words [default: the command line]
    intent: Option<String>,
    /// The agent and its arguments
    #[arg(last = true, required = true, value_name = "AGENT ARGS")]
    command: Vec<OsString>,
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
    /// Run that command after a success too
    #[arg(long)]
    notify_success: bool,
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
    /// Do not ask a known agent for its stream; without one, its steps are not watched
    #[arg(long)]
    as_is: bool,
    #[command(flatten)]
    recovery: RecoveryFlags,
    #[command(flatten)]
    proof: ProofFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Recovery, under --repeat")]
struct RecoveryFlags {
    /// Hold when this many launches have not beaten the best test result [default: 8]
    #[arg(long, value_name = "N", requires_all = ["repeat", "verify"], value_parser = value_parser!(u32).range(1..))]
    patience: Option<u32>,
    /// After a launch that broke tests, put the best launch's files back; needs --verify
    #[arg(long, requires_all = ["repeat", "verify"])]
    rollback: bool,
    /// Do not append the note on the last launch to the agent's prompt
    #[arg(long)]
    no_notes: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Proof")]
struct ProofFlags {
    /// Done means that this shell command passes, and does so with the old tests too
    #[arg(long, value_name = "CMD", value_parser = super::command)]
    verify: Option<String>,
    /// How long the verify command may take
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = super::duration)]
    verify_timeout: Duration,
    /// Read test results from the JUnit XML that the command writes there (repeatable)
    #[arg(long, value_name = "GLOB", requires = "verify", value_parser = glob)]
    results: Vec<String>,
    /// Hold for any change to these paths (repeatable)
    #[arg(long, value_name = "GLOB", requires = "verify", value_parser = glob)]
    protect: Vec<String>,
    /// The task is about the tests: accept changed expectations, and do not run the old tests
    #[arg(long, requires = "verify")]
    allow_test_edits: bool,
    /// Also look for tests that were weakened before the session, since this branch left REV
    #[arg(long, value_name = "REV", requires = "verify")]
    base: Option<String>,
}

fn glob(text: &str) -> Result<String> {
    config::check_glob(text).map(|()| text.into())
}

impl ProofFlags {
    fn verifier(self, gate: &Gate, limits: &Limits) -> Option<Verifier> {
        Some(Verifier {
            command: self.verify?,
            folder: gate.settings.cwd.clone().unwrap_or_default(),
            timeout: self.verify_timeout,
            deadline: limits.time.map(|time| Instant::now() + time),
            base: self.base,
            reports: self.results,
            protected: Protected::of(&gate.settings, &self.protect),
            search_path: gate.variables.path.clone(),
        })
    }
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
    /// Hold when the agent is silent for this long [default for a stream: 10m]
    #[arg(long, value_name = "TIME", value_parser = super::duration)]
    max_silence: Option<Duration>,
    /// The same, during a tool call or a background task [default: 60m]
    #[arg(long, value_name = "TIME", value_parser = super::duration)]
    max_tool_silence: Option<Duration>,
    /// End a known agent that is quiet for this long after its final result [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = super::duration)]
    linger: Option<Duration>,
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

impl LimitFlags {
    fn named(&self) -> Vec<&'static str> {
        let flags = [
            ("--max-time", self.max_time),
            ("--max-silence", self.max_silence),
            ("--max-tool-silence", self.max_tool_silence),
            ("--linger", self.linger),
        ];
        flags
            .into_iter()
            .filter_map(|(flag, value)| value.map(|_| flag))
            .collect()
    }

    fn limits(&self, repeats: bool, patience: Option<u32>) -> Limits {
        Limits {
            time: self.max_time.or(repeats.then_some(DEFAULT_REPEAT_TIME)),
            steps: self.max_steps,
            tokens: self.max_tokens,
            cost_usd: self.max_cost,
            launches: repeats.then_some(self.max_launches),
            silence: self.max_silence.unwrap_or(DEFAULT_SILENCE),
            silence_in_a_call: self.max_tool_silence.unwrap_or(DEFAULT_SILENCE_IN_A_CALL),
            first_wait: self.retry_wait,
            total_wait: self.max_wait,
            patience: repeats.then_some(patience.unwrap_or(DEFAULT_PATIENCE)),
        }
    }
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let command = arguments.command;
    let variables = Variables::read(Env);
    let target = Target::find(&command, &variables)?;
    if variables.bypass {
        return Err(target.exec_ungated());
    }
    let workplace = agents::workplace(&command);
    let folder = folder_of(&workplace);
    let mut settings = Settings::load_leniently(folder.as_deref(), arguments.mode)?;
    settings.notify = arguments.notify.or(settings.notify);
    settings.notify_success |= arguments.notify_success;
    ensure!(
        !arguments.notify_success || settings.notify.is_some(),
        "--notify-success needs a command to run; give --notify CMD"
    );
    ensure!(
        !arguments.recovery.rollback || settings.user.checkpoints.max_bytes() > 0,
        "--rollback needs checkpoints, and checkpoints.max_mb is 0"
    );
    if let Some(revision) = &arguments.proof.base {
        let root = settings
            .worktree
            .as_deref()
            .context("--base needs a git worktree")?;
        crate::worktree::branch::Branch::since(root, revision)?;
    }
    let agent = agents::invocation(&command).filter(|found| found.is_certain(&target.path));
    let stated_intent = arguments.intent.or(variables.intent.clone());
    let is_named = arguments.session.is_some() || variables.session.is_some();
    let prompt = agent.filter(|_| !is_named).and_then(|found| found.prompt());
    let title = stated_intent.clone().or(prompt).unwrap_or_default();
    let intent = stated_intent.unwrap_or_else(|| command_line(&command));
    let digest = super::step_digest(
        arguments.step_digest,
        arguments.step_digest_file.as_deref(),
        &variables,
    )?;
    let gate = Gate::new("jev", settings, variables, Mode::Guard);
    let is_interactive = std::io::stdin().is_terminal()
        && !arguments.headless
        && !agents::asks_for_headless(&command, !std::io::stdout().is_terminal());
    let asks_for_the_stream =
        !arguments.as_is && !is_interactive && agent.is_some_and(|found| found.is_plain());
    if let Some(verify) = &arguments.proof.verify {
        refuse_an_untold_worktree(&workplace, is_interactive, asks_for_the_stream)?;
        refuse_a_way_back(&workplace, verify)?;
    }
    let limits = arguments
        .limits
        .limits(arguments.repeat, arguments.recovery.patience);
    let mut named_limits = arguments.limits.named();
    named_limits.extend(arguments.recovery.patience.map(|_| "--patience"));
    let plan = Plan {
        launch: Launch {
            session: gate
                .session(arguments.session.as_deref(), &intent)
                .map(|name| name.with_title(&title)),
            intent: Clean::new(&intent),
            can_be_idle: !is_interactive && !arguments.read_only,
            digest,
            command,
        },
        session_name: arguments.session,
        intent,
        expects_a_worktree: workplace.worktree.is_some(),
        allows_test_edits: arguments.proof.allow_test_edits,
        verifier: arguments.proof.verifier(&gate, &limits),
        limits,
        linger: arguments.limits.linger.unwrap_or(DEFAULT_LINGER),
        named_limits,
        asks_for_the_stream,
        appends_notes: !arguments.recovery.no_notes,
        rolls_back: arguments.recovery.rollback,
        read_only: arguments.read_only,
        repeat: arguments.repeat,
        is_interactive,
        target,
    };
    let exit = gate::run::run(&gate, &plan)?;
    if let Exit::Signal(signal) = exit {
        signals::die_by(signal);
    }
    Ok(exit.status())
}

/// Where the agent is going to work, if that is known and is there already.
fn folder_of(workplace: &Workplace) -> Option<PathBuf> {
    let named_worktree = || {
        let path = workplace.worktree.as_ref()?.path.as_ref()?;
        let cwd = std::env::current_dir().ok()?;
        let root = config::worktree_around(&cwd)?;
        let worktree = config::main_checkout(root)
            .as_deref()
            .unwrap_or(root)
            .join(path);
        worktree.join(".git").exists().then_some(worktree)
    };
    named_worktree().or(workplace.folder.clone())
}

fn refuse_an_untold_worktree(
    workplace: &Workplace,
    is_interactive: bool,
    asks_for_the_stream: bool,
) -> Result<()> {
    let Some(worktree) = &workplace.worktree else {
        return Ok(());
    };
    let (title, flag) = (worktree.agent.title, worktree.flag);
    let own_worktree = "make the worktree with `git worktree add`, and start jev in it";
    match worktree.is_streamed {
        Some(is_streamed) if (is_streamed || asks_for_the_stream) && !is_interactive => Ok(()),
        Some(_) => bail!(
            "under {flag}, only its stream tells where {title} works, so --verify would check the wrong folder; \
            run it headless with {}, or {own_worktree}",
            worktree.agent.streaming_flag
        ),
        None => bail!(
            "under {flag}, {title} does not tell where it works, so --verify would check the wrong folder; {own_worktree}"
        ),
    }
}

fn refuse_a_way_back(workplace: &Workplace, verify: &str) -> Result<()> {
    let cwd = std::env::current_dir().unwrap_or_default();
    if let Some((worktree, root)) = workplace
        .worktree
        .as_ref()
        .zip(config::worktree_around(&cwd))
    {
        ensure!(
            !verify
                .replace(['"', '\''], "")
                .contains(&format!("cd {}", root.display())),
            "the verify command goes to {}, where an agent under {} does not work; use a relative path",
            root.display(),
            worktree.flag
        );
    }
    Ok(())
}
