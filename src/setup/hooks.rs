//! Our entries in an agent's hook settings, and the verify command in the user's config.

use super::change::Change;
use super::forwarded;
use super::json_file::{self, JsonFile};
use crate::agents::Agent;
use crate::agents::settings::{Environment, HookSettings, JsonDialect, Layout, TimeUnit, Timeout};
use crate::config::{Env, Settings};
use crate::policy::{Mode, name_of};
use anyhow::{Context, Result, ensure};
use jsonc_parser::cst::CstNode;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

const EVENT_TIMEOUT_S: u64 = 30;
/// The agent waits this much longer than the verify command may take, so that the timeout is ours to report.
const STOP_MARGIN_S: u64 = 60;
/// Starts the line of a plugin that holds our command's words.
const PLUGIN_COMMAND: &str = "const COMMAND = ";
const IGNORE_FAILURE: &str = " || true";

pub fn settings_file(agent: &Agent, settings: &Settings, for_user: bool) -> Result<PathBuf> {
    let hook_settings = hook_settings(agent)?;
    if !for_user {
        return Ok(settings.root()?.join(hook_settings.project_file));
    }
    let user = &hook_settings.user_file;
    let folder = match user.variable {
        Some(variable) => settings.env.xdg(variable, user.default_folder),
        None => settings.env.under_home(user.default_folder),
    };
    Ok(folder.context("HOME is not set")?.join(user.file))
}

fn hook_settings(agent: &Agent) -> Result<&HookSettings> {
    Ok(&agent.required_hooks()?.settings)
}

/// Whether the user's config has a verify command for hooks in this project.
pub fn has_verify(settings: &Settings) -> bool {
    let verify = settings.for_this_project(|entry| entry.verify.clone());
    verify.is_some()
}

fn is_named_as_ours(program: &str) -> bool {
    Path::new(program)
        .file_name()
        .is_some_and(|name| name.to_string_lossy().contains("jev"))
}

/// The words of a command line, if it is our hook.
fn our_words(command: &str) -> Option<Vec<String>> {
    let words = shlex::split(command.trim_end_matches(IGNORE_FAILURE))?;
    let is_one_command = !words
        .iter()
        .any(|word| matches!(word.as_str(), "&&" | "||" | "|" | ";"));
    let [program, subcommand, ..] = &words[..] else {
        return None;
    };
    let is_ours = is_one_command && is_named_as_ours(program) && subcommand == "hook";
    is_ours.then_some(words)
}

/// One of our hooks in a settings file.
struct Entry {
    node: CstNode,
    /// The group that holds it, in a grouped layout.
    group: Option<CstNode>,
    words: Vec<String>,
}

impl Entry {
    /// `None` for someone else's hook.
    fn of(node: CstNode, group: Option<&CstNode>) -> Option<Self> {
        let words = our_words(node.to_serde_value()?["command"].as_str()?)?;
        Some(Self {
            node,
            group: group.cloned(),
            words,
        })
    }

    fn lists_variables(&self) -> bool {
        let entry = self.node.to_serde_value().unwrap_or_default();
        let names = forwarded::to_hooks();
        names.iter().all(|name| entry["env"].get(name).is_some())
    }

    /// A group goes with its last hook.
    fn remove(self) {
        let holds_only_one = |group: Value| group["hooks"].get(1).is_none();
        match self.group {
            Some(group) if group.to_serde_value().is_some_and(holds_only_one) => group.remove(),
            _ => self.node.remove(),
        }
    }
}

fn our_entries(file: &JsonFile, event: &str) -> Vec<Entry> {
    let hooks = file.object.object_value("hooks");
    let Some(list) = hooks.and_then(|hooks| hooks.array_value(event)) else {
        return Vec::new();
    };
    let mut entries = Vec::new();
    for element in list.elements() {
        let members = element
            .as_object()
            .and_then(|group| group.array_value("hooks"));
        match members {
            Some(members) => {
                for member in members.elements() {
                    entries.extend(Entry::of(member, Some(&element)));
                }
            }
            None => entries.extend(Entry::of(element, None)),
        }
    }
    entries
}

/// What an installed hook runs.
pub struct Installed {
    pub words: Vec<String>,
    pub missing_events: Vec<&'static str>,
    /// What else an earlier release left out.
    pub outdated: Option<&'static str>,
}

impl Installed {
    pub fn mode(&self) -> Option<Mode> {
        let flag = self.words.iter().position(|word| word == "--mode")?;
        self.words.get(flag + 1)?.parse().ok()
    }
}

pub fn installed(agent: &Agent, path: &Path) -> Result<Option<Installed>> {
    if let Layout::Plugin { .. } = hook_settings(agent)?.layout {
        return installed_plugin(agent, path);
    }
    let file = JsonFile::open(path, agent.json_dialect)?;
    let mut words = None;
    let mut missing_events = Vec::new();
    let mut lists_variables = true;
    for subscription in hook_settings(agent)?.subscriptions {
        match our_entries(&file, subscription.event).into_iter().next() {
            Some(entry) => {
                lists_variables &= entry.lists_variables();
                words = words.or(Some(entry.words));
            }
            None => missing_events.push(subscription.event),
        }
    }
    let must_list = hook_settings(agent)?.environment == Environment::ListedByName;
    let outdated = (must_list && !lists_variables)
        .then_some("with GITHUB_SHA set it would get none of jev's variables");
    Ok(words.map(|words| Installed {
        words,
        missing_events,
        outdated,
    }))
}

fn installed_plugin(agent: &Agent, path: &Path) -> Result<Option<Installed>> {
    let source = Change::of(path)?.before.unwrap_or_default();
    let words = source
        .lines()
        .filter_map(|line| line.strip_prefix(PLUGIN_COMMAND))
        .find_map(|array| serde_json::from_str(array.trim_end_matches(';')).ok());
    // A plugin that an earlier release wrote does not name the events added since.
    let subscriptions = hook_settings(agent)?.subscriptions.iter();
    let missing_events = subscriptions
        .map(|subscription| subscription.event)
        .filter(|event| !source.contains(event))
        .collect();
    let outdated = (!source.contains("export default")).then_some("OpenCode 2 would not load it");
    Ok(words.map(|words| Installed {
        words,
        missing_events,
        outdated,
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
    if let Some(mode) = mode {
        words.extend(["--mode".into(), name_of(mode)]);
    }
    match hook_settings(agent)?.layout {
        Layout::Plugin { source, mark } => add_plugin(source, mark, path, &words),
        Layout::Grouped(unit) => add_commands(agent, path, &words, unit, verify_timeout_s),
        Layout::Flat => add_commands(agent, path, &words, TimeUnit::Seconds, verify_timeout_s),
    }
}

fn add_commands(
    agent: &Agent,
    path: &Path,
    words: &[String],
    unit: TimeUnit,
    verify_timeout_s: u32,
) -> Result<Change> {
    let settings = hook_settings(agent)?;
    let is_flat = settings.layout == Layout::Flat;
    let mut command = shlex::try_join(words.iter().map(String::as_str))?;
    if settings.must_exit_zero {
        command += IGNORE_FAILURE;
    }
    let file = JsonFile::open(path, agent.json_dialect)?;
    if is_flat && file.object.get("version").is_none() {
        json_file::set(&file.object, "version", &json!(1));
    }
    let hooks = file.section(&file.object, "hooks")?;
    for subscription in settings.subscriptions {
        let event = subscription.event;
        let timeout = timeout_in(unit, subscription.timeout, verify_timeout_s);
        if our_entries(&file, event).is_empty() {
            let entry = if is_flat {
                json!({ "command": command })
            } else {
                json!({ "hooks": [{ "type": "command", "command": command }] })
            };
            hooks
                .array_value_or_create(event)
                .with_context(|| file.misshapen(event))?
                .append(json_file::to_input(&entry));
        }
        let entry = our_entries(&file, event)
            .first()
            .and_then(|entry| entry.node.as_object())
            .with_context(|| file.misshapen(event))?;
        json_file::set(&entry, "command", &json!(command));
        json_file::set(&entry, "timeout", &json!(timeout));
        if settings.environment == Environment::ListedByName {
            json_file::list_variables(&file.section(&entry, "env")?, &forwarded::to_hooks());
        }
    }
    Ok(file.finish())
}

fn timeout_in(unit: TimeUnit, timeout: Timeout, verify_timeout_s: u32) -> u64 {
    let seconds = match timeout {
        Timeout::Usual => EVENT_TIMEOUT_S,
        Timeout::OutlastsVerify => u64::from(verify_timeout_s) + STOP_MARGIN_S,
        Timeout::Seconds(seconds) => seconds,
    };
    match unit {
        TimeUnit::Seconds => seconds,
        TimeUnit::Milliseconds => seconds * 1000,
    }
}

fn add_plugin(source: &str, mark: &str, path: &Path, words: &[String]) -> Result<Change> {
    let with_our_command = |line: &str| {
        if line.starts_with(PLUGIN_COMMAND) {
            format!("{PLUGIN_COMMAND}{};\n", json!(words))
        } else {
            format!("{line}\n")
        }
    };
    let change = Change::writing(path, source.lines().map(with_our_command).collect())?;
    let is_free = change
        .before
        .as_ref()
        .is_none_or(|text| text.contains(mark));
    ensure!(
        is_free,
        "{} is not ours, and was left untouched",
        path.display()
    );
    Ok(change)
}

pub fn remove(agent: &Agent, path: &Path) -> Result<Change> {
    let layout = hook_settings(agent)?.layout;
    if let Layout::Plugin { mark, .. } = layout {
        let mut change = Change::of(path)?;
        if change
            .before
            .as_ref()
            .is_some_and(|text| text.contains(mark))
        {
            change.after = None;
        }
        return Ok(change);
    }
    let file = JsonFile::open(path, agent.json_dialect)?;
    let Some(hooks) = file.object.object_value("hooks") else {
        return Ok(file.finish());
    };
    let mut removed_any = false;
    for event in hooks
        .properties()
        .iter()
        .filter_map(|field| field.decoded_name())
    {
        for entry in our_entries(&file, &event) {
            entry.remove();
            json_file::drop_if_empty(&hooks, &event);
            removed_any = true;
        }
    }
    if removed_any {
        json_file::drop_if_empty(&file.object, "hooks");
        if layout == Layout::Flat
            && let [only] = &file.object.properties()[..]
            && only.decoded_name().as_deref() == Some("version")
        {
            only.clone().remove();
        }
    }
    Ok(file.finish())
}

/// The command is kept where a clone does not bring it and an agent working in the project does not edit it.
pub fn keep_verify(env: Env, project: &Path, fields: &[(&str, Value)]) -> Result<Change> {
    let path = env.user_config().context("HOME is not set")?;
    let file = JsonFile::open(
        &path,
        JsonDialect {
            comments: true,
            trailing_commas: true,
        },
    )?;
    let project = project
        .to_str()
        .context("the project's path is not UTF-8")?;
    let projects = file.section(&file.object, "projects")?;
    let entry = file.section(&projects, project)?;
    for (key, value) in fields {
        json_file::set(&entry, key, value);
    }
    Ok(file.finish())
}
