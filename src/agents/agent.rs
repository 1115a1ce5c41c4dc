//! Everything that jev knows about one agent CLI.

use super::habits::Habits;
use super::hook::Hooks;
use super::json::Json;
use super::plain::Printout;
use super::reading::Reading;
use super::settings::{JsonDialect, McpSettings};
use super::syntax::Syntax;
use super::workplace::MovingFlags;
use anyhow::{Context, Result};

const MAX_SESSION_ID_BYTES: usize = 99;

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
    /// The names of its executable, the usual one first. Our commands take these for its name too.
    pub programs: &'static [&'static str],

    /// Arguments that make it run without a person.
    pub(super) headless_words: &'static [&'static str],
    pub streaming_flag: &'static str,
    /// Arguments that show that it was asked to stream.
    pub(super) streaming_words: &'static [&'static str],
    /// The command that resumes a session, with `{}` for its id.
    pub(super) resume: &'static str,
    pub(super) resume_latest: &'static str,
    pub(super) moving_flags: MovingFlags,
    pub(super) syntax: Syntax,
    pub habits: Habits,

    pub tokens: Reported,
    pub cost: Reported,
    /// Reads a line of its stream or transcript, and says whether the line was its own.
    pub(super) read: fn(&Json, &mut Reading) -> bool,
    /// Prints what the plain command would have for a line of its stream.
    pub(super) print: fn(&Json, &mut Printout),
    /// Other agents print some lines in its format, so such a line does not prove who wrote it.
    pub(super) is_format_imitated: bool,

    /// The folders that hold its settings. `jev remove` deletes one that it leaves empty.
    pub settings_folders: &'static [&'static str],
    pub json_dialect: JsonDialect,
    pub mcp: McpSettings,
    /// `None` if jev has no hooks for it.
    pub hooks: Option<Hooks>,
}

impl Agent {
    /// The usual name of its executable.
    pub fn program(&self) -> &'static str {
        self.programs[0]
    }

    /// For a command that cannot do without them.
    pub fn required_hooks(&self) -> Result<&Hooks> {
        self.hooks.as_ref().with_context(|| {
            format!(
                "jev has no hooks for {}; watch it with `jev run -- {} {} ...`",
                self.title,
                self.program(),
                self.streaming_flag
            )
        })
    }

    pub fn resume_command(&self, session: Option<&str>) -> String {
        match session {
            Some(id) if is_safe_to_paste(id) => self.resume.replace("{}", id),
            _ => self.resume_latest.into(),
        }
    }
}

/// The id comes from the agent's output, and a person will paste it into a shell.
fn is_safe_to_paste(id: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    id.len() <= MAX_SESSION_ID_BYTES && id.chars().all(is_plain)
}
