//! How an agent behaves as a process, where that differs from the usual.

use super::event::Trouble;
use super::invocation::Invocation;
use super::json::Json;
use super::reading::Reading;
use std::path::Path;

pub struct Habits {
    /// Its npm packages, by which a launcher such as `npx` may name it.
    pub packages: &'static [&'static str],
    /// It runs without a person whenever its stdout is no terminal.
    pub is_headless_when_piped: bool,
    /// What lets it edit files and run commands with nobody to ask.
    pub permission_flag: Option<&'static str>,
    /// Its own cap on what a launch costs, in US dollars.
    pub budget_flag: Option<&'static str>,
    /// Arguments with which it goes on from an earlier session.
    pub resume_words: &'static [&'static str],
    /// With this flag, each launch that goes on from the latest session gets a new id.
    pub fork_flag: Option<&'static str>,
    /// With this flag it reads one prompt after another, until stdin ends.
    pub more_input_flag: Option<&'static str>,
    /// Its stream leaves out the steps and the usage of subagents.
    pub hides_subagents: bool,
    /// With this flag the work is done by a server, which goes on when the client is ended.
    pub attach_flag: Option<&'static str>,
    /// Whether the executable, with those arguments, leaves the work to a server in another way.
    pub uses_a_server: Option<fn(&Invocation, &Path) -> Option<Server>>,
    /// Anything else that `jev doctor` should say cannot work.
    pub other_gap: Option<&'static str>,
    /// Reads the end of its stderr after a failure that its stream does not explain.
    pub refusal_on_stderr: Option<fn(&str) -> Option<Trouble>>,
    /// Reads the lines that it prints in another agent's format.
    pub(super) read_borrowed: Option<fn(&Json, &mut Reading) -> bool>,
}

/// One that does the work, and goes on when the client is ended.
pub struct Server {
    /// When it is used, such as "under --attach".
    pub when: String,
    pub remedy: String,
}

impl Server {
    pub(super) fn under(flag: &str) -> Self {
        Self {
            when: format!("under {flag}"),
            remedy: format!("leave {flag} out"),
        }
    }
}

impl Habits {
    pub const USUAL: Self = Self {
        packages: &[],
        is_headless_when_piped: false,
        permission_flag: None,
        budget_flag: None,
        resume_words: &[],
        fork_flag: None,
        more_input_flag: None,
        hides_subagents: false,
        attach_flag: None,
        uses_a_server: None,
        other_gap: None,
        refusal_on_stderr: None,
        read_borrowed: None,
    };
}
