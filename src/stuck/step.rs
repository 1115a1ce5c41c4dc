//! One tool call and its result. Every agent's streams, hooks and transcripts become this.

use crate::system::Millis;
use crate::text::{Clean, clip};
use std::borrow::Cow;

/// It borrows from the line it was read from, and is not redacted: what is kept of it must be.
#[derive(Clone, Debug, Default)]
pub struct Step<'a> {
    /// The agent's id for the call, where it has one.
    pub id: Option<Cow<'a, str>>,
    /// The subagent that made the call; empty for the main one.
    pub lane: Cow<'a, str>,
    /// Equal for the calls that the model made together. `None` where the source does not say.
    pub message: Option<u64>,
    pub tool: Cow<'a, str>,
    /// The command of a shell call, otherwise the arguments as JSON.
    pub input: Cow<'a, str>,
    /// `None` where the source records no results, or hides what this one was.
    pub output: Option<Cow<'a, str>>,
    /// `None` where the source does not say.
    pub failed: Option<bool>,
    pub at: Option<Millis>,
    /// Hashes of the whole input and output, where the source clipped them.
    pub input_digest: Option<&'a str>,
    pub output_digest: Option<&'a str>,
}

/// How an image starts in an output. Its hash follows, if the source has its data, and then `]`.
pub const IMAGE: &str = "[image";

const EDIT_TOOLS: &[&str] = &[
    "edit",
    "write",
    "patch",
    "replace",
    "create",
    "insert",
    "file_change",
];
const NOT_FILES: &[&str] = &["stdin", "todo", "task", "cron", "plan", "memory", "issue"];
const PATH_KEYS: &[&str] = &[
    "\"file_path\"",
    "\"filePath\"",
    "\"path\"",
    "\"absolute_path\"",
    "\"target_file\"",
    " File: ",
];
/// How much of an input is searched for the start of a patch.
const PATCH_HEADER_LENGTH: usize = 200;
/// How much of a command is searched for a write to a file.
const MAX_COMMAND_LENGTH: usize = 2000;
const MAX_EXTENSION_LENGTH: usize = 5;

impl Step<'_> {
    pub fn output(&self) -> &str {
        self.output.as_deref().unwrap_or("")
    }

    pub fn has_arguments(&self) -> bool {
        self.input.starts_with("{\"") || self.input == "{}"
    }

    /// The call in a few words, redacted.
    pub fn label(&self, units: usize) -> Clean {
        let input = Clean::new(&*self.input);
        match self.has_arguments() {
            true => Clean::new(format!(
                "{} {}",
                self.tool,
                path_in(&input).unwrap_or(clip::head(&input, units))
            ))
            .one_line(units),
            false => input.one_line(units),
        }
    }

    /// Whether the call and its result say anything at all.
    pub fn has_content(&self) -> bool {
        !matches!(self.input.trim(), "" | "{}") || !self.output().trim().is_empty()
    }

    pub(super) fn named_file(&self) -> Option<&str> {
        path_in(&self.input)
    }

    fn is_of_an_editing_tool(&self) -> bool {
        let tool = self.tool.to_ascii_lowercase();
        let is_named = |names: &[&str]| names.iter().any(|name| tool.contains(name));
        is_named(EDIT_TOOLS) && !is_named(NOT_FILES)
    }

    fn is_a_patch(&self) -> bool {
        clip::head(&self.input, PATCH_HEADER_LENGTH).contains("*** Begin Patch")
    }

    /// As opposed to a shell command that writes to a file.
    pub(super) fn uses_an_editor(&self) -> bool {
        self.is_of_an_editing_tool() || self.is_a_patch()
    }

    /// The file that the call writes to; empty if it writes to one that it does not name.
    pub fn edited_file(&self) -> Option<&str> {
        let named_in_output = || {
            self.output()
                .lines()
                .next()?
                .split_whitespace()
                .find_map(as_file_name)
        };
        if self.is_of_an_editing_tool() {
            let only_views =
                self.has_arguments() && value_after(&self.input, "\"command\"") == Some("view");
            return (!only_views)
                .then(|| path_in(&self.input).or_else(named_in_output).unwrap_or(""));
        }
        if self.has_arguments() {
            return None;
        }
        if self.is_a_patch() {
            return Some(path_in(&self.input).unwrap_or(""));
        }
        let command = clip::head(self.input.lines().next()?, MAX_COMMAND_LENGTH);
        if command.contains("sed -i") || command.contains("perl -pi") {
            return Some(
                command
                    .split("&&")
                    .find(|part| part.contains(" -"))?
                    .rsplit(' ')
                    .find_map(as_file_name)
                    .unwrap_or(""),
            );
        }
        let (writer, target) = command.split_once('>')?;
        let writes = ["cat ", "echo ", "printf "]
            .iter()
            .any(|name| writer.contains(name))
            && !writer.ends_with('2');
        as_file_name(target.trim_start_matches('>').split_whitespace().next()?).filter(|_| writes)
    }
}

pub(super) fn value_after<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let rest = text[text.find(key)? + key.len()..].trim_start_matches([':', ' ', '"']);
    rest.split(['"', '\n', '\\'])
        .next()
        .filter(|value| !value.is_empty())
}

fn path_in(input: &str) -> Option<&str> {
    PATH_KEYS.iter().find_map(|key| value_after(input, key))
}

fn as_file_name(word: &str) -> Option<&str> {
    let word = word.trim_matches(['\'', '"', ';', ',', '.']);
    let (stem, extension) = word.rsplit_once('.')?;
    (!stem.is_empty()
        && (1..=MAX_EXTENSION_LENGTH).contains(&extension.len())
        && extension.bytes().all(|byte| byte.is_ascii_alphanumeric()))
    .then_some(word)
}
