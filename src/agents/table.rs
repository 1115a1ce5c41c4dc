//! The table of agents, and the ways to find one in it.

use super::agent::Agent;
use super::json::{Json, Loose};
use super::{claude, codex, cursor, gemini, opencode};

/// A line goes to the first agent that can read it. So one that imitates another's format comes
/// before it, as Cursor does before Claude Code.
pub static AGENTS: &[&Agent] = &[
    &cursor::AGENT,
    &claude::AGENT,
    &codex::AGENT,
    &gemini::AGENT,
    &opencode::AGENT,
];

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
