//! A call, apart from its result.

use super::activity::{self, Activity};
use super::noise::{self, Side};
use super::shell::{self, Part};
use super::step::{Step, value_after};
use crate::text::hash;
use serde_json::Value;
use std::borrow::Cow;

/// Arguments that say something about a call, not what it does.
const ASIDES: &[&str] = &["description", "explanation", "toolCallId", "justification"];

pub struct Call<'a> {
    /// Equal for calls that differ only in comments, sleeps, echoed words and temporary paths.
    pub hash: u64,
    pub activity: Activity,
    /// In lower case.
    pub tool: String,
    /// Of a shell command.
    pub parts: Option<Vec<Part<'a>>>,
}

pub fn call_hash(step: &Step) -> u64 {
    Call::of(step).hash
}

impl<'a> Call<'a> {
    pub fn of(step: &'a Step) -> Self {
        let tool = step.tool.to_ascii_lowercase();
        let parts = if step.has_arguments() {
            None
        } else {
            shell::parts(&step.input)
        };
        let activity = Activity::of(step, &tool, parts.as_deref());
        let mut quiet = Vec::from(tool.as_bytes());
        match (step.input_digest, &parts) {
            (Some(digest), _) => quiet.extend_from_slice(digest.as_bytes()),
            // In an edit, every byte is content.
            _ if matches!(activity, Activity::Edit { .. }) => {
                quiet.extend_from_slice(without_asides(&step.input).as_bytes())
            }
            (None, Some(parts)) => {
                let matters = |part: &&Part| {
                    let only_trims =
                        activity == Activity::Test && matches!(part.program(), "head" | "tail");
                    activity == Activity::NoOp
                        || part.program() == "cd"
                        || !(activity::is_no_op(part) || only_trims)
                };
                for part in parts.iter().filter(matters) {
                    noise::strip(part.text, Side::Call, &mut quiet);
                    quiet.push(b'\n');
                }
            }
            (None, None) => {
                noise::strip(&without_asides(&step.input), Side::Call, &mut quiet);
            }
        }
        Self {
            hash: hash(quiet),
            activity,
            tool,
            parts,
        }
    }

    /// Where its errors may not name it.
    pub fn target(&self, step: &'a Step) -> Option<&'a str> {
        if let Some(file) = step.named_file().filter(|_| step.has_arguments()) {
            return Some(file);
        }
        // Any other failure to fetch may be the network's.
        if !step.output().contains("404") {
            return None;
        }
        if step.has_arguments() {
            return value_after(&step.input, "\"url\"");
        }
        let fetch = self
            .parts
            .iter()
            .flatten()
            .find(|part| matches!(part.program(), "curl" | "wget" | "gh"))?;
        fetch.operands().find(|word| word.contains('/'))
    }

    /// The folder and the last plain argument of a command, which a rewording keeps.
    pub fn aim(&self) -> u64 {
        let mut aim = 0;
        for part in self.parts.iter().flatten() {
            let is_a_cd = part.program() == "cd";
            if !is_a_cd && activity::is_no_op(part) {
                continue;
            }
            let is_plain = |word: &&&str| !word.starts_with('-') && !word.contains('>');
            let last = part.arguments().iter().rfind(is_plain).unwrap_or(&"");
            aim ^= hash(last.trim_start_matches("./"));
            if !is_a_cd {
                break;
            }
        }
        aim
    }

    /// The lines that the command prints only because it was told to say them.
    pub fn echoed_lines(&self) -> Vec<String> {
        let echoes =
            self.parts.iter().flatten().filter(|part| {
                matches!(part.program(), "echo" | "printf") && activity::is_no_op(part)
            });
        echoes
            .map(|part| {
                part.arguments()
                    .join(" ")
                    .trim_end_matches("\\n")
                    .to_owned()
            })
            .collect()
    }
}

fn without_asides(arguments: &str) -> Cow<'_, str> {
    if !ASIDES.iter().any(|key| arguments.contains(key)) {
        return arguments.into();
    }
    let Ok(Value::Object(mut fields)) = serde_json::from_str(arguments) else {
        return arguments.into();
    };
    // A call that is named by nothing else, such as a new task or issue, is told apart by its description.
    let does_something_else = [
        "command",
        "cmd",
        "url",
        "prompt",
        "plan",
        "query",
        "pattern",
        "path",
        "file_path",
        "target_file",
    ]
    .iter()
    .any(|key| fields.contains_key(*key));
    fields.retain(|key, _| {
        !ASIDES.contains(&key.as_str()) || (key == "description" && !does_something_else)
    });
    Value::Object(fields).to_string().into()
}
