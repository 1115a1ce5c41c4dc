//! What the user ordered.

use crate::agents::{self, Invocation};
use crate::gate::{launch::Launch, wrap::Target};
use crate::policy::{Capabilities, Limits};
use crate::verify::command::Verifier;
use std::time::Duration;

pub struct Plan {
    pub launch: Launch,
    pub target: Target,
    /// As given, for naming the session in another worktree.
    pub session_name: Option<String>,
    pub intent: String,
    /// The agent is to make a worktree, and its stream is to tell which.
    pub expects_a_worktree: bool,
    pub is_interactive: bool,
    /// The command is the plain one, so we add the agent's stream flag, and print what it would have.
    pub asks_for_the_stream: bool,
    /// A launch's prompt is followed by the note on the last one.
    pub appends_notes: bool,
    pub rolls_back: bool,
    pub read_only: bool,
    pub allows_test_edits: bool,
    pub repeat: bool,
    pub verifier: Option<Verifier>,
    pub limits: Limits,
    /// How long an agent may stay quiet after its final result.
    pub linger: Duration,
    /// The flags of the limits that have defaults, where the user typed them.
    pub named_limits: Vec<&'static str>,
}

impl Plan {
    /// `None` for a script, or a program that we do not know.
    pub(super) fn agent(&self) -> Option<Invocation<'_>> {
        agents::invocation(&self.launch.command).filter(|found| found.is_certain(&self.target.path))
    }

    /// Whether a known agent will print its steps.
    pub(super) fn streams(&self) -> bool {
        self.asks_for_the_stream || self.agent().is_some_and(|found| found.streams())
    }

    pub(super) fn names(&self, flag: &str) -> bool {
        self.named_limits.contains(&flag)
    }

    pub(super) fn capabilities(&self) -> Capabilities {
        Capabilities {
            check: self.verifier.is_some(),
            relaunch: self.repeat,
            roll_back: self.rolls_back,
            keep_patience_without_results: self.names("--patience"),
            keep_silence_in_shadow: self.names("--max-silence") || self.names("--max-tool-silence"),
            accept_no_change: self.read_only,
            accept_test_edits: self.allows_test_edits,
            ..Capabilities::of_run()
        }
    }
}
