//! `jev add AGENT --hooks`.

use super::add::Arguments;
use crate::agents::{self, Agent};
use crate::config::Settings;
use crate::gate::hook::DEFAULT_VERIFY_TIMEOUT_S;
use crate::policy::{Mode, name_of};
use crate::setup::hooks;
use crate::system::tell;
use anyhow::{Context, Result};
use serde_json::json;

fn agent(name: &str) -> Result<&'static Agent> {
    agents::named(name).with_context(|| {
        let with_hooks = agents::AGENTS.iter().filter(|agent| agent.hooks.is_some());
        let names: Vec<_> = with_hooks.map(|agent| agent.name).collect();
        format!("{name} has no hooks; use {}", names.join(", "))
    })
}

pub fn run(arguments: &Arguments, settings: &Settings) -> Result<()> {
    let agent = agent(&arguments.harness)?;
    let hook_settings = &agent.required_hooks()?.settings;
    let project = settings.root()?;
    let path = hooks::settings_file(agent, settings, arguments.user)?;
    let mode = arguments
        .mode
        .or(hooks::installed(agent, &path)?.and_then(|installed| installed.mode()));
    let given_timeout = arguments
        .verify_timeout
        .map(|time| time.as_secs().max(1) as u32);
    // The user's hooks serve every project, so they must outwait the slowest.
    let known = settings
        .user
        .projects
        .iter()
        .filter(|(path, _)| arguments.user || *path == project);
    let timeout = known
        .filter_map(|(_, entry)| entry.verify_timeout_s)
        .chain(given_timeout)
        .fold(DEFAULT_VERIFY_TIMEOUT_S, u32::max);
    let mut changes = vec![hooks::add(
        agent,
        &path,
        &arguments.program(settings)?,
        mode,
        timeout,
    )?];
    let mut fields = Vec::new();
    if let Some(command) = &arguments.verify {
        fields.push(("verify", json!(command)));
    }
    if let Some(seconds) = given_timeout {
        fields.push(("verify_timeout_s", json!(seconds)));
    }
    if !fields.is_empty() {
        changes.push(hooks::keep_verify(settings.env, project, &fields)?);
    }
    super::add::carry_out(&changes, arguments.dry_run, arguments.json)?;
    let mode = mode.unwrap_or(settings.mode(Mode::Shadow));
    let trust_step = hook_settings.trust_step;
    let has_verify = arguments.verify.is_some() || hooks::has_verify(settings);
    let verify_gap = hook_settings.verify_gap.filter(|_| has_verify);
    if let Some(gap) = verify_gap {
        tell(format!("jev: {gap}"));
    }
    if arguments.json {
        return super::print_json(&json!({
            "ok": true,
            "agent": agent.name,
            "destination": path.to_string_lossy(),
            "mode": mode,
            "dryRun": arguments.dry_run,
            "changed": changes.iter().any(|change| change.is_needed()),
            "trustStep": trust_step,
        }));
    }
    if let Some(step) = trust_step {
        super::print(format!("Next: {step}."))?;
    }
    if mode == Mode::Shadow {
        return super::print(
            "The mode is shadow: the hooks only record, and nothing will be stopped yet. \
             Add --mode guard to enforce.",
        );
    }
    let mode = name_of(mode);
    super::print(format!(
        "The mode is {mode}. `jev doctor` shows when a hook last fired."
    ))
}
