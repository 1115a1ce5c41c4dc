//! `jev add AGENT --hooks`.

use super::add::Arguments;
use crate::agents::{self, Agent};
use crate::config::Settings;
use crate::gate::hook::DEFAULT_VERIFY_TIMEOUT_S;
use crate::policy::{Mode, name_of};
use crate::setup::hooks;
use anyhow::{Context, Result};
use serde_json::json;

fn agent(name: &str) -> Result<&'static Agent> {
    agents::named(name).with_context(|| {
        format!("{name} has no hooks; use cursor, claude, codex, gemini or opencode")
    })
}

pub fn run(arguments: &Arguments, settings: &Settings) -> Result<()> {
    let (agent, project) = (agent(&arguments.harness)?, settings.root()?);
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
    let fields = [
        ("verify", json!(arguments.verify)),
        ("verify_timeout_s", json!(given_timeout)),
    ];
    let fields: Vec<_> = fields
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .collect();
    if !fields.is_empty() {
        changes.push(hooks::keep_verify(settings.env, project, &fields)?);
    }
    super::add::carry_out(&changes, arguments.dry_run, arguments.json)?;
    let mode = mode.unwrap_or(settings.mode(Mode::Shadow));
    if arguments.json {
        return super::print_json(&json!({
            "ok": true, "agent": agent.name, "destination": path.to_string_lossy(), "mode": mode, "dryRun": arguments.dry_run,
            "changed": changes.iter().any(|change| change.is_needed()), "trustStep": agent.hooks.trust_step,
        }));
    }
    agent
        .hooks
        .trust_step
        .map_or(Ok(()), |step| super::print(format!("Next: {step}.")))?;
    super::print(match mode {
        Mode::Shadow => {
            "The mode is shadow: the hooks only record, and nothing will be stopped yet. Add --mode guard to enforce."
                .into()
        }
        mode => format!("The mode is {}. `jev doctor` shows when a hook last fired.", name_of(mode)),
    })
}
