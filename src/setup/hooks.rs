//! Our entries in an agent's hook settings, and the verify command in the user's config.

use super::change::Change;
use super::json_file::{self, JsonFile};
use crate::agents::{Agent, hook::Layout};
use crate::config::{Env, Settings};
use crate::policy::{Mode, name_of};
use anyhow::{Context, Result, ensure};
use jsonc_parser::cst::CstNode;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

const EVENT_TIMEOUT_S: u64 = 30;
/// The agent waits this much longer than the verify command may take, so that the timeout is ours to report.
const STOP_MARGIN_S: u64 = 60;
const PLUGIN_COMMAND: &str = "const COMMAND = ";
const PLUGIN_MARK: &str = "jev add opencode";

pub fn settings_file(agent: &Agent, settings: &Settings, for_user: bool) -> Result<PathBuf> {
    let (variable, folder, file) = agent.hooks.user_file;
    match for_user {
        true => Ok(settings
            .env
            .xdg(variable, folder)
            .context("HOME is not set")?
            .join(file)),
        false => Ok(settings.root()?.join(agent.hooks.project_file)),
    }
}

fn is_named_as_ours(program: &str) -> bool {
    Path::new(program)
        .file_name()
        .is_some_and(|name| name.to_string_lossy().contains("jev"))
}

/// The words of a command line, if it is our hook.
fn our_words(command: &str) -> Option<Vec<String>> {
    let words = shlex::split(command.trim_end_matches(" || true"))?;
    let is_plain = words
        .iter()
        .all(|word| !["&&", "||", "|", ";"].contains(&&**word));
    (is_plain && is_named_as_ours(words.first()?) && words.get(1)? == "hook").then_some(words)
}

fn words_of(entry: &CstNode) -> Option<Vec<String>> {
    our_words(entry.to_serde_value()?["command"].as_str()?)
}

/// Our entries in one event's list, each with the group that holds it, if any.
fn our_entries(file: &JsonFile, event: &str) -> Vec<(CstNode, Option<CstNode>)> {
    let list = file
        .object
        .object_value("hooks")
        .and_then(|hooks| hooks.array_value(event));
    let entries =
        list.into_iter()
            .flat_map(|list| list.elements())
            .flat_map(|element| {
                match element
                    .as_object()
                    .and_then(|group| group.array_value("hooks"))
                {
                    Some(inner) => inner
                        .elements()
                        .into_iter()
                        .map(|entry| (entry, Some(element.clone())))
                        .collect(),
                    None => vec![(element, None)],
                }
            });
    entries
        .filter(|(entry, _)| words_of(entry).is_some())
        .collect()
}

/// What an installed hook runs.
pub struct Installed {
    pub words: Vec<String>,
    pub missing_events: Vec<&'static str>,
}

impl Installed {
    pub fn mode(&self) -> Option<Mode> {
        self.words
            .iter()
            .skip_while(|word| *word != "--mode")
            .nth(1)?
            .parse()
            .ok()
    }
}

pub fn installed(agent: &Agent, path: &Path) -> Result<Option<Installed>> {
    if let Layout::Plugin(_) = agent.hooks.layout {
        let source = Change::of(path)?.before.unwrap_or_default();
        let words = source.lines().find_map(|line| {
            serde_json::from_str(line.strip_prefix(PLUGIN_COMMAND)?.trim_end_matches(';')).ok()
        });
        return Ok(words.map(|words| Installed {
            words,
            missing_events: Vec::new(),
        }));
    }
    let file = JsonFile::open(path)?;
    let words = |event: &&str| {
        our_entries(&file, event)
            .first()
            .and_then(|(entry, _)| words_of(entry))
    };
    let missing_events = agent
        .hooks
        .events
        .iter()
        .filter(|event| words(event).is_none())
        .copied()
        .collect();
    Ok(agent
        .hooks
        .events
        .iter()
        .find_map(words)
        .map(|words| Installed {
            words,
            missing_events,
        }))
}

pub fn add(
    agent: &Agent,
    path: &Path,
    program: &str,
    mode: Option<Mode>,
    verify_timeout_s: u32,
) -> Result<Change> {
    ensure!(
        is_named_as_ours(program),
        "--command must have jev in its file name, or `jev remove` could not find it"
    );
    let mut words = vec![program.to_owned(), "hook".into(), agent.name.into()];
    words.extend(
        mode.into_iter()
            .flat_map(|mode| ["--mode".into(), name_of(mode)]),
    );
    let per_second = match agent.hooks.layout {
        Layout::Plugin(source) => return add_plugin(source, path, &words),
        Layout::Grouped(per_second) => per_second,
        Layout::Flat => 1,
    };
    let mut command = shlex::try_join(words.iter().map(String::as_str))?;
    if agent.name == "gemini" {
        // Gemini CLI takes the shell's "not found" for a denial, which would block every call once jev is uninstalled.
        command += " || true";
    }
    let file = JsonFile::open(path)?;
    if agent.hooks.layout == Layout::Flat && file.object.get("version").is_none() {
        json_file::set(&file.object, "version", &json!(1));
    }
    let hooks = file.section(&file.object, "hooks")?;
    for &event in agent.hooks.events {
        let seconds = if event == agent.hooks.stop_event {
            u64::from(verify_timeout_s) + STOP_MARGIN_S
        } else {
            EVENT_TIMEOUT_S
        };
        let (command, timeout) = (Value::from(&*command), Value::from(seconds * per_second));
        if let Some(entry) = our_entries(&file, event)
            .first()
            .and_then(|(entry, _)| entry.as_object())
        {
            json_file::set(&entry, "command", &command);
            json_file::set(&entry, "timeout", &timeout);
            continue;
        }
        let entry = match agent.hooks.layout {
            Layout::Flat => json!({ "command": command, "timeout": timeout }),
            _ => {
                json!({ "hooks": [{ "type": "command", "command": command, "timeout": timeout }] })
            }
        };
        hooks
            .array_value_or_create(event)
            .with_context(|| file.misshapen(event))?
            .append(json_file::to_input(&entry));
    }
    Ok(file.finish())
}

fn add_plugin(source: &str, path: &Path, words: &[String]) -> Result<Change> {
    let line = |line: &str| {
        if line.starts_with(PLUGIN_COMMAND) {
            format!("{PLUGIN_COMMAND}{};\n", json!(words))
        } else {
            format!("{line}\n")
        }
    };
    let change = Change::writing(path, source.lines().map(line).collect())?;
    ensure!(
        change
            .before
            .as_ref()
            .is_none_or(|text| text.contains(PLUGIN_MARK)),
        "{} is not ours, and was left untouched",
        path.display()
    );
    Ok(change)
}

pub fn remove(agent: &Agent, path: &Path) -> Result<Change> {
    if let Layout::Plugin(_) = agent.hooks.layout {
        let change = Change::of(path)?;
        return Ok(Change {
            after: change
                .after
                .clone()
                .filter(|text| !text.contains(PLUGIN_MARK)),
            ..change
        });
    }
    let file = JsonFile::open(path)?;
    let Some(hooks) = file.object.object_value("hooks") else {
        return Ok(file.finish());
    };
    let mut removed_any = false;
    for event in hooks
        .properties()
        .iter()
        .filter_map(|field| field.decoded_name())
    {
        for (entry, group) in our_entries(&file, &event) {
            let alone_in = group.filter(|group| {
                group
                    .to_serde_value()
                    .is_some_and(|group| group["hooks"].get(1).is_none())
            });
            alone_in.unwrap_or(entry).remove();
            json_file::drop_if_empty(&hooks, &event);
            removed_any = true;
        }
    }
    if removed_any {
        json_file::drop_if_empty(&file.object, "hooks");
        if let [version] = &file.object.properties()[..]
            && agent.hooks.layout == Layout::Flat
        {
            version.clone().remove();
        }
    }
    Ok(file.finish())
}

/// The command is kept where a clone does not bring it and an agent working in the project does not edit it.
pub fn keep_verify(env: Env, project: &Path, fields: &[(&str, Value)]) -> Result<Change> {
    let file = JsonFile::open(&env.user_config().context("HOME is not set")?)?;
    let project = project
        .to_str()
        .context("the project's path is not UTF-8")?;
    let entry = file.section(&file.section(&file.object, "projects")?, project)?;
    fields
        .iter()
        .for_each(|(key, value)| json_file::set(&entry, key, value));
    Ok(file.finish())
}
