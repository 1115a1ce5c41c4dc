//! The table of agents, and the ways to find one in it.

use super::agent::Agent;
use super::json::Json;
use super::{claude, codex, copilot, cursor, gemini, opencode, pi, qwen};

/// A line goes to the first agent that can read it. So one that imitates another's format comes
/// before it, as Cursor and Qwen do before Claude Code.
pub static AGENTS: &[&Agent] = &[
    &cursor::AGENT,
    &qwen::AGENT,
    &claude::AGENT,
    &codex::AGENT,
    &gemini::AGENT,
    &opencode::AGENT,
    &copilot::AGENT,
    &pi::AGENT,
];

fn find(matches: impl Fn(&Agent) -> bool) -> Option<&'static Agent> {
    AGENTS.iter().copied().find(|agent| matches(agent))
}

/// Each agent's name in our commands.
pub fn names() -> Vec<&'static str> {
    AGENTS.iter().map(|agent| agent.name).collect()
}

pub fn names_with_hooks() -> Vec<&'static str> {
    let with_hooks = AGENTS.iter().filter(|agent| agent.hooks.is_some());
    with_hooks.map(|agent| agent.name).collect()
}

/// By its name in our commands, or by the name of its executable.
pub fn named(name: &str) -> Option<&'static Agent> {
    find(|agent| agent.name == name || agent.programs.contains(&name))
}

/// The agent that sent this payload to a hook that was installed for `owner`. Only Claude Code's are run by others.
pub fn sender(payload: &Json, owner: &'static Agent) -> &'static Agent {
    if owner.name != claude::AGENT.name {
        return owner;
    }
    let has_sent_it = |agent: &Agent| {
        let is_sender = agent.hooks.as_ref().and_then(|hooks| hooks.is_sender);
        is_sender.is_some_and(|is_sender| is_sender(payload))
    };
    find(has_sent_it).unwrap_or(owner)
}
