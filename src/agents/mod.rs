//! The agent CLIs: one module each, and one row each in [`AGENTS`].

mod claude;
mod codex;
mod cursor;
pub mod event;
pub mod file;
mod gemini;
pub mod hook;
mod json;
mod messages;
mod neutral;
mod opencode;
pub mod reader;

pub use json::Json;
use reader::Reading;
use std::{ffi::OsString, path::Path};

/// When an agent's stream reports a figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reported {
    Live,
    AtTheEnd,
    Never,
}

pub struct Agent {
    /// Its name in our commands.
    pub name: &'static str,
    pub title: &'static str,
    /// The names of its executable, the usual one first.
    pub programs: &'static [&'static str],
    /// Arguments that make it run without a person.
    headless_words: &'static [&'static str],
    pub streaming_flag: &'static str,
    /// Arguments that show that it was asked to stream.
    streaming_words: &'static [&'static str],
    /// The command that resumes a session, with `{}` for its id.
    resume: &'static str,
    resume_latest: &'static str,
    pub tokens: Reported,
    pub cost: Reported,
    pub hooks: hook::Hooks,
    /// Reads a line of its stream or transcript, and says whether the line was its own.
    read: fn(&Json, &mut Reading) -> bool,
}

/// Cursor comes before Claude Code, whose line shapes it shares in part.
pub static AGENTS: [&Agent; 5] = [
    &cursor::AGENT,
    &claude::AGENT,
    &codex::AGENT,
    &gemini::AGENT,
    &opencode::AGENT,
];

pub fn named(name: &str) -> Option<&'static Agent> {
    AGENTS
        .into_iter()
        .find(|agent| agent.name == name || agent.programs.contains(&name))
}

/// Cursor also runs the hooks that were installed for Claude Code, with its own payloads.
pub fn sender(payload: &Json) -> Option<&'static Agent> {
    (!payload.get("cursor_version").is_null()).then_some(&cursor::AGENT)
}

/// The agent that a command line starts, if it is one that we know.
pub fn of_command(command: &[OsString]) -> Option<&'static Agent> {
    let program = Path::new(command.first()?).file_name()?.to_str()?;
    AGENTS
        .into_iter()
        .find(|agent| agent.programs.contains(&program))
}

fn has_any(command: &[OsString], words: &[&str]) -> bool {
    let mut arguments = command
        .iter()
        .skip(1)
        .filter_map(|argument| argument.to_str());
    arguments.any(|argument| argument.splitn(2, '=').any(|part| words.contains(&part)))
}

pub fn asks_for_headless(command: &[OsString]) -> bool {
    has_any(
        command,
        of_command(command).map_or(&["-p", "--print", "--json", "stream-json"], |agent| {
            agent.headless_words
        }),
    )
}

impl Agent {
    pub fn is_asked_to_stream(&self, command: &[OsString]) -> bool {
        has_any(command, self.streaming_words)
    }

    pub fn resume_command(&self, session: Option<&str>) -> String {
        // The id comes from the agent's output, and a person will paste this into a shell.
        let is_plain = |id: &&str| {
            id.len() < 100
                && id
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        session.filter(is_plain).map_or_else(
            || self.resume_latest.into(),
            |id| self.resume.replace("{}", id),
        )
    }
}
