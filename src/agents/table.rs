//! The table of agents, and the ways to find one in it.

use super::agent::{Agent, has_any_argument};
use super::json::{Json, Loose};
use super::{claude, codex, cursor, gemini, opencode};
use std::{ffi::OsString, path::Path};

/// A line goes to the first agent that can read it. So one that imitates another's format comes
/// before it, as Cursor does before Claude Code.
pub static AGENTS: &[&Agent] = &[
    &cursor::AGENT,
    &claude::AGENT,
    &codex::AGENT,
    &gemini::AGENT,
    &opencode::AGENT,
];

/// Arguments that suggest that an agent outside the table runs without a person.
const COMMON_HEADLESS_WORDS: &[&str] = &["-p", "--print", "--json", "stream-json"];

fn find(matches: impl Fn(&Agent) -> bool) -> Option<&'static Agent> {
    AGENTS.iter().copied().find(|agent| matches(agent))
}

/// Each agent's name in our commands.
pub fn names() -> Vec<&'static str> {
    AGENTS.iter().map(|agent| agent.name).collect()
}

/// By its name in our commands, or by the name of its executable.
pub fn named(name: &str) -> Option<&'static Agent> {
    find(|agent| agent.name == name || agent.programs.contains(&name))
}

/// The agent that sent a hook's payload, if the payload shows it.
pub fn sender(payload: &Json) -> Option<&'static Agent> {
    find(|agent| agent.hooks.sender_key.is_some_and(|key| payload.has(key)))
}

/// The agent that a command line starts, if it is one that we know.
pub fn of_command(command: &[OsString]) -> Option<&'static Agent> {
    let program = Path::new(command.first()?).file_name()?.to_str()?;
    find(|agent| agent.programs.contains(&program))
}

pub fn asks_for_headless(command: &[OsString]) -> bool {
    let words = match of_command(command) {
        Some(agent) => agent.headless_words,
        None => COMMON_HEADLESS_WORDS,
    };
    has_any_argument(command, words)
}
