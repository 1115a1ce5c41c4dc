//! The front ends: parse, call one function, print.

mod add;
mod add_hooks;
mod after_a_kill;
mod approve;
mod check;
mod checkpoints;
mod compact;
mod diff;
mod doctor;
mod export;
mod filter;
mod holds;
mod hook;
mod init;
mod layer;
mod log;
mod manuals;
mod progress;
mod providers;
mod prune;
mod recover;
mod reject;
mod remove;
mod replay;
mod replay_gate;
mod report;
mod restore;
pub mod router;
mod run;
mod scan;
mod shim;
mod show;
mod status;
mod stop;
pub mod wrap;

use crate::config::{Env, Settings, Variables};
use crate::gate::{Gate, own_output};
use crate::policy::Mode;
use crate::system::{self, program::NotRunnable};
use crate::text::input::{self, MB};
use crate::text::{Clean, terminal};
use crate::verify::rerun::Journals;
use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use std::{io, io::Write, path::Path};

pub type ExitCode = u8;
pub const HELD: ExitCode = 2;

/// A C `main`. Rust's own would lose the inherited SIGPIPE disposition, which the agent is owed.
#[macro_export]
macro_rules! entry_point {
    ($run:path) => {
        #[unsafe(no_mangle)]
        extern "C" fn main() -> std::ffi::c_int {
            $crate::cli::start($run).into()
        }
    };
}

pub fn start(run: fn() -> Result<ExitCode>) -> ExitCode {
    system::signals::take_over();
    // A guardian ends the verify command first.
    if let Some(journals) =
        journals().filter(|_| !Variables::is_bypassed(Env) && !is_called_by_a_guardian())
    {
        journals.finish_abandoned();
    }
    let result = run().and_then(|code| Ok(io::stdout().flush().map(|()| code)?));
    result.unwrap_or_else(|error| {
        if let Some(usage) = error.downcast_ref::<clap::Error>() {
            // clap would exit 2, which here means "held".
            match usage.use_stderr() {
                true => system::tell(usage.to_string().trim_end()),
                false => drop(usage.print()),
            }
            return usage.use_stderr().into();
        }
        if is_closed_pipe(&error) {
            return 0;
        }
        system::tell(format!("{}: {error:#}", called_as()));
        error
            .downcast_ref::<NotRunnable>()
            .map_or(1, |error| error.exit_code)
    })
}

fn is_called_by_a_guardian() -> bool {
    std::env::args_os()
        .nth(1)
        .is_some_and(|word| word == system::guardian::COMMAND)
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn called_as() -> String {
    let name = std::env::args_os().next().unwrap_or_default();
    Path::new(&name)
        .file_name()
        .map_or("jev".into(), |name| name.to_string_lossy().into())
}

/// A gate for unattended coding agents: continue, stop or escalate, with a receipt
#[derive(Parser)]
#[command(name = "jev", version)]
struct Jev {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Run any agent CLI behind the gate: end it when it is stuck, and prove "done"
    Run(Box<run::Arguments>),
    /// Look for weakened tests in a change, and exit 2 if one blocks
    Check(check::Arguments),
    /// Say where the gate would have stopped recorded runs
    Scan(scan::Arguments),
    /// Link AGENT-jev to the wrap, or remove that link
    Shim(shim::Arguments),
    /// Answer one of an agent's hook events, read from stdin
    Hook(hook::Arguments),
    /// Put jev into an agent's settings
    Add(add::Arguments),
    /// Take jev's entries out of an agent's settings
    Remove(remove::Arguments),
    /// Check the set-up, offline, and name the fix for each problem
    Doctor(doctor::Arguments),
    /// Write a project's .jev/config.json
    #[command(alias = "install")]
    Init(init::Arguments),
    /// Show the providers' order, which variables are set, and cooldowns
    Providers(providers::Arguments),
    /// The decision layer: answer each JSON line on stdin
    Cli(layer::Arguments),
    /// The decision layer: serve MCP on stdio
    Mcp(layer::McpArguments),
    /// Archive a history, and print a briefing from it that fits a budget
    Compact(compact::Arguments),
    /// Search a session's archived history
    Grep(recover::GrepArguments),
    /// Print an archived row or summary
    Expand(recover::ExpandArguments),
    /// Decide recorded cases again, and list what differs
    Replay(replay::Arguments),
    /// Show the sessions that are live, held, or ended in the last day
    Status(status::Arguments),
    /// End a run cleanly, with a checkpoint
    Stop(stop::Arguments),
    /// Tell how each session ended, and what to do next
    Report(report::Arguments),
    /// List the holds that wait for a person
    Holds(holds::Arguments),
    /// Close a hold, and let the session's next launch through
    Approve(approve::Arguments),
    /// Put back the files that a hold is about, and close it
    Reject(approve::Arguments),
    /// List the saved states of this worktree
    Checkpoints(checkpoints::Arguments),
    /// Show what has changed since a checkpoint
    Diff(diff::Arguments),
    /// Put a checkpoint's files back, after saving the worktree as it is
    Restore(restore::Arguments),
    /// List receipts, the newest last
    Log(log::Arguments),
    /// Tell one decision: evidence, the model's numbers, and what followed
    Show(show::Arguments),
    /// Write receipts as JSON Lines, or send them to an OpenTelemetry collector
    Export(export::Arguments),
    /// Delete old records and checkpoints, but never an open hold
    Prune(prune::Arguments),
    /// Print a shell's completion script
    Completions(manuals::CompletionsArguments),
    /// Write the man pages
    Man(manuals::ManArguments),
}

impl Command {
    fn reports_on_the_gate(&self) -> bool {
        matches!(
            self,
            Self::Status(_)
                | Self::Stop(_)
                | Self::Holds(_)
                | Self::Approve(_)
                | Self::Reject(_)
                | Self::Check(_)
                | Self::Checkpoints(_)
                | Self::Diff(_)
                | Self::Log(_)
                | Self::Show(_)
                | Self::Report(_)
                | Self::Export(_)
                | Self::Replay(_)
                | Self::Doctor(_)
        )
    }
}

pub fn jev() -> Result<ExitCode> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    if words.first().is_some_and(|word| word == "hook")
        && !words.iter().any(|word| word == "--help" || word == "-h")
    {
        hook::run(&words[1..]);
        return Ok(0);
    }
    if is_called_by_a_guardian() {
        return after_a_kill::run(&words[1..]).map(|()| 0);
    }
    let Some(command) = Jev::try_parse()?.command else {
        return status::run_bare().map(|()| 0);
    };
    if command.reports_on_the_gate() {
        // At worst, the file that it is redirected to counts as work.
        let _ = own_output::remember_redirects(&ledger());
    }
    match command {
        Command::Hook(_) => unreachable!("answered above"),
        Command::Init(arguments) => init::run(&arguments),
        Command::Providers(arguments) => return providers::run(&arguments),
        Command::Cli(arguments) => layer::cli(&arguments),
        Command::Mcp(arguments) => layer::mcp(&arguments),
        Command::Compact(arguments) => compact::run(&arguments),
        Command::Grep(arguments) => recover::grep(&arguments),
        Command::Expand(arguments) => recover::expand(&arguments),
        Command::Replay(arguments) => replay::run(&arguments),
        Command::Report(arguments) => report::run(&arguments),
        Command::Add(arguments) => add::run(&arguments),
        Command::Remove(arguments) => remove::run(&arguments),
        Command::Doctor(arguments) => return doctor::run(&arguments),
        Command::Run(arguments) => return run::run(*arguments),
        Command::Check(arguments) => return check::run(&arguments),
        Command::Scan(arguments) => scan::run(&arguments),
        Command::Shim(arguments) => shim::run(&arguments),
        Command::Status(arguments) => status::run(&arguments),
        Command::Stop(arguments) => stop::run(&arguments),
        Command::Holds(arguments) => holds::run(&arguments),
        Command::Approve(arguments) => approve::run(&arguments),
        Command::Reject(arguments) => reject::run(&arguments),
        Command::Checkpoints(arguments) => checkpoints::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Restore(arguments) => restore::run(&arguments),
        Command::Log(arguments) => log::run(&arguments),
        Command::Export(arguments) => export::run(&arguments),
        Command::Prune(arguments) => prune::run(&arguments),
        Command::Completions(arguments) => manuals::completions(&arguments),
        Command::Man(arguments) => manuals::man(&arguments),
        Command::Show(arguments) => show::run(&arguments),
    }?;
    Ok(0)
}

/// A bare number is seconds.
fn duration(text: &str) -> Result<std::time::Duration, &'static str> {
    let parsed =
        humantime::parse_duration(text).or_else(|_| humantime::parse_duration(&format!("{text}s")));
    parsed
        .ok()
        .filter(|time| !time.is_zero() && time.as_secs() < 1 << 32)
        .ok_or("use a time above 0, such as 90s, 10m or 8h")
}

/// An unset shell variable would otherwise become a command that always passes.
fn command(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() {
        Err("the command is empty")
    } else {
        Ok(text.into())
    }
}

/// For approving and getting files back, which neither a misspelt mode nor a mistake in a config may stop.
fn gate_for_a_person() -> Result<Gate> {
    let settings = Settings::load_leniently(None, Some(Mode::Guard))?;
    Ok(Gate::new(
        "jev",
        settings,
        Variables::read(Env),
        Mode::Guard,
    ))
}

fn journals() -> Option<Journals> {
    Env.state_folder().as_deref().map(Journals::in_folder)
}

fn ledger() -> crate::ledger::Ledger {
    crate::ledger::Ledger::in_folder(Env.state_folder())
}

/// Text for a person, with control sequences removed.
fn print(text: impl AsRef<str>) -> Result<()> {
    Ok(writeln!(
        io::stdout(),
        "{}",
        terminal::printable(text.as_ref())
    )?)
}

fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(io::stdout().write_all(&line)?)
}

/// The user's digest: from the file, else the flag, else `JEV_STEP_DIGEST`.
fn step_digest(text: Option<String>, file: Option<&Path>, variables: &Variables) -> Result<Clean> {
    let text = match file {
        Some(file) => input::read(file, 64 * MB)?,
        None => text.or(variables.step_digest.clone()).unwrap_or_default(),
    };
    Ok(Clean::new(text))
}

/// Writes a report to a file that the user named.
fn write_report(path: &Path, content: &str) -> Result<()> {
    system::files::replace(path, content.as_bytes(), 0o600)
        .with_context(|| format!("cannot write {}", path.display()))?;
    // At worst, the file counts as work.
    let _ = own_output::remember_file(&ledger(), path);
    Ok(())
}
