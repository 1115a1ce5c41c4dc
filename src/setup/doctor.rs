//! Offline checks, each with the fix for what it finds.

use super::hooks;
use crate::agents::{AGENTS, Agent};
use crate::checkpoint::Stores;
use crate::config::Settings;
use crate::gate::hook::{Firing, fault};
use crate::judge::{Judge, route};
use crate::ledger::Ledger;
use crate::policy::{Mode, name_of};
use crate::report::local_time;
use crate::system;
use crate::text::{Clean, counted, input::MB};
use anyhow::Result;
use serde::Serialize;

/// An older fault has probably been dealt with.
const FAULT_AGE_MS: i64 = 7 * 24 * 60 * 60 * 1000;
const PROBE_BYTES: usize = 16 * 1024;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    Warning,
    Error,
}

#[derive(Serialize)]
pub struct Check {
    pub name: String,
    pub status: Status,
    pub detail: Clean,
}

fn check(name: &str, status: Status, detail: impl AsRef<str>) -> Check {
    Check {
        name: name.into(),
        status,
        detail: Clean::new(detail),
    }
}

fn attempt(name: &str, result: Result<(Status, String)>) -> Check {
    let (status, detail) = result.unwrap_or_else(|error| (Status::Error, format!("{error:#}")));
    check(name, status, detail)
}

pub fn examine(settings: &Settings, ledger: &Ledger) -> Vec<Check> {
    let mut checks = vec![
        config(settings),
        attempt("gate-model", gate_model(settings)),
        attempt("ledger", ledger_state(ledger)),
        attempt("checkpoints", checkpoints_state(settings)),
    ];
    checks.extend(layer_checks(settings));
    let has_git = which::which_in("git", settings.env.os("PATH"), ".").is_ok();
    checks.extend((!has_git).then(|| {
        check(
            "git",
            Status::Warning,
            "git is not on PATH, so progress is not measured; install it",
        )
    }));
    for agent in AGENTS {
        let found = agent_state(agent, settings, ledger).transpose();
        if let Some(found) = found {
            checks.push(attempt(&format!("agent:{}", agent.name), found));
            checks.extend(gaps(agent, settings));
        }
    }
    if let Some((fault, path)) = fault::last(settings.env)
        .filter(|fault| system::now() - fault.at < FAULT_AGE_MS)
        .zip(fault::path(settings.env))
    {
        let detail = format!(
            "at {} a hook met a fault: {}; once that is mended, delete {}",
            local_time(fault.at),
            fault.message,
            path.display()
        );
        checks.push(check("hook-fault", Status::Warning, detail));
    }
    checks
}

fn config(settings: &Settings) -> Check {
    if !settings.problems.is_empty() {
        return check(
            "config",
            Status::Error,
            settings
                .problems
                .iter()
                .map(|problem| format!("{problem:#}"))
                .collect::<Vec<_>>()
                .join("; "),
        );
    }
    let files = [
        settings.project_file.clone(),
        settings.env.user_config().filter(|path| path.exists()),
    ];
    let files: Vec<String> = files
        .iter()
        .flatten()
        .map(|path| path.display().to_string())
        .collect();
    match files.is_empty() {
        true => check(
            "config",
            Status::Warning,
            "there is no config file, so the defaults apply; `jev init` writes one",
        ),
        false => check("config", Status::Ok, files.join(", ")),
    }
}

fn gate_model(settings: &Settings) -> Result<(Status, String)> {
    Ok(match Judge::for_gate(settings)? {
        Some(judge) => (
            Status::Ok,
            format!("{}; any key it needs is set", judge.names().join(", ")),
        ),
        None if settings.mode(Mode::Shadow) == Mode::Active => (
            Status::Error,
            "active mode holds every launch without a model; set TYPESAFE_API_KEY, or use guard"
                .into(),
        ),
        None => (
            Status::Ok,
            "none: the gate works from evidence alone (TYPESAFE_API_KEY is not set)".into(),
        ),
    })
}

fn layer_checks(settings: &Settings) -> Vec<Check> {
    let selection = match crate::advice::operators_choice(settings, None) {
        Ok(selection) => selection,
        Err(error) => return vec![check("provider", Status::Error, format!("{error:#}"))],
    };
    let (file, env) = (&settings.layered, settings.env);
    let judge = Judge::new(selection, file, settings);
    let is_usable = matches!(judge, Ok(Some(_)));
    let mut checks = vec![match judge {
        Err(failure) if failure.cause != crate::judge::Cause::MissingKey => {
            check("provider", Status::Error, &*failure.message)
        }
        _ => check(
            "provider",
            Status::Ok,
            format!("the decision layer uses {}", selection.name()),
        ),
    }];
    for name in route::wanted(selection, file)
        .into_iter()
        .flat_map(|provider| crate::judge::required_variables(provider, file))
    {
        checks.push(match (env.text(name).is_some(), is_usable) {
            (true, _) => check(&format!("secret:{name}"), Status::Ok, "set"),
            (false, true) => check(
                &format!("secret:{name}"),
                Status::Warning,
                "not set, so that provider is left out",
            ),
            (false, false) => check(
                &format!("secret:{name}"),
                Status::Error,
                "not set; export it, or choose another provider",
            ),
        });
    }
    checks.extend(
        (checks.len() == 1).then(|| check("provider-secret", Status::Ok, "none is needed")),
    );
    checks.push(match env.switch("JEV_LAYER_ENABLED") {
        Ok(Some(false)) => check(
            "fail-open",
            Status::Warning,
            "JEV_LAYER_ENABLED=0 makes every answer a fallback; unset it",
        ),
        Ok(_) => check(
            "fail-open",
            Status::Ok,
            "a failure hands control back to the host",
        ),
        Err(error) => check("fail-open", Status::Error, error.to_string()),
    });
    checks
}

fn ledger_state(ledger: &Ledger) -> Result<(Status, String)> {
    // A full disk refuses only a write that really needs room, as a hook's does.
    for probe in [" ".repeat(PROBE_BYTES), String::new()] {
        ledger.write(|tables| tables.set_note("doctor", &probe))?;
    }
    let holds = ledger.read(|tables| tables.holds())?.len();
    let path = ledger.database().path()?.display();
    Ok(match holds {
        0 => (Status::Ok, format!("{path}, no open hold")),
        _ => (
            Status::Warning,
            format!(
                "{path}, {}; see `jev holds`",
                counted(holds as u64, "open hold")
            ),
        ),
    })
}

fn checkpoints_state(settings: &Settings) -> Result<(Status, String)> {
    let stores = Stores::in_folder(settings.env.state_folder())?;
    let (bytes, max_bytes) = (stores.bytes(), settings.user.checkpoints.max_bytes());
    let detail = format!(
        "{}, {:.1} MB of at most {} MB, for {}",
        stores.path().display(),
        bytes as f64 / MB as f64,
        max_bytes / MB,
        counted(stores.count() as u64, "worktree")
    );
    Ok(if max_bytes == 0 {
        (
            Status::Warning,
            format!("{detail}; checkpoints.max_mb is 0, so an agent's damage cannot be undone"),
        )
    } else if system::files::disk_space(stores.path())
        .is_ok_and(|disk| !crate::checkpoint::has_room(&disk))
    {
        (
            Status::Warning,
            format!(
                "{detail}; the disk is too full to take more, so free some, or run `jev prune`"
            ),
        )
    } else if bytes > max_bytes {
        (
            Status::Warning,
            format!("{detail}; live and held sessions keep theirs, and `jev prune` drops others"),
        )
    } else {
        (Status::Ok, detail)
    })
}

/// What cannot work with this agent. It is a warning only where the settings rely on it.
fn gaps(agent: &Agent, settings: &Settings) -> Option<Check> {
    let mut gaps = Vec::new();
    let mut status = Status::Ok;
    let hook_settings = agent.hooks.as_ref().map(|hooks| &hooks.settings);
    if let Some(gap) = hook_settings.and_then(|hooks| hooks.verify_gap) {
        gaps.push(gap.to_owned());
        if hooks::has_verify(settings) {
            status = Status::Warning;
        }
    }
    if let Some(user) = hook_settings.map(|hooks| &hooks.user_file)
        && user.variable.is_none()
    {
        gaps.push(format!(
            "user hooks are read from ~/{}/{}, wherever its other settings are",
            user.default_folder, user.file
        ));
    }
    if agent.habits.hides_subagents {
        gaps.push("its stream hides subagents, so the limits of `jev run` miss their steps, tokens and cost".into());
    }
    if let Some(flag) = agent.habits.attach_flag {
        gaps.push(format!(
            "with {flag} a server does the work, and `jev run` cannot end it"
        ));
    }
    gaps.extend(agent.habits.other_gap.map(String::from));
    let name = format!("gaps:{}", agent.name);
    (!gaps.is_empty()).then(|| check(&name, status, gaps.join("; ")))
}

/// `None` for an agent that is neither on PATH nor set up.
fn agent_state(
    agent: &Agent,
    settings: &Settings,
    ledger: &Ledger,
) -> Result<Option<(Status, String)>> {
    let is_on_path = |program: &str| which::which_in(program, settings.env.os("PATH"), ".").is_ok();
    let hook_settings = match agent.required_hooks() {
        Ok(hooks) => &hooks.settings,
        Err(why) => return Ok(is_on_path(agent.program()).then(|| (Status::Ok, why.to_string()))),
    };
    let add = format!("jev add {} --hooks", agent.name);
    let mut found = None;
    for path in [true, false]
        .into_iter()
        .filter_map(|for_user| hooks::settings_file(agent, settings, for_user).ok())
    {
        found = hooks::installed(agent, &path)?
            .map(|installed| (installed, path))
            .or(found);
    }
    let Some((installed, path)) = found else {
        return Ok(is_on_path(agent.program()).then(|| {
            (
                Status::Warning,
                format!("hooks are not installed; run `{add} --mode guard`"),
            )
        }));
    };
    let program = installed.words.first().map_or("", String::as_str);
    if !is_on_path(program) {
        return Ok(Some((
            Status::Error,
            format!(
                "{} calls {program}, which is not there; run `{add}` again",
                path.display()
            ),
        )));
    }
    let (mode, source) = installed.mode().map_or_else(
        || settings.mode_and_source(Mode::Shadow),
        |mode| (mode, "the hook's command"),
    );
    let firing: Option<Firing> = ledger
        .read(|tables| Firing::last(tables, agent, settings.root()?))
        .ok()
        .flatten();
    let fired = firing.as_ref().map_or("never fired here".into(), |firing| {
        format!("last fired {}", local_time(firing.at))
    });
    let mut problems = Vec::new();
    if !installed.missing_events.is_empty() {
        let events = installed.missing_events.join(", ");
        problems.push(format!("it lacks {events}: run `{add}` again"));
    }
    if let Some(flaw) = installed.outdated {
        problems.push(format!("{flaw}: run `{add}` again"));
    }
    if mode == Mode::Shadow {
        problems.push(format!(
            "nothing is stopped in shadow: run `{add} --mode guard`"
        ));
    }
    if firing.is_none() {
        let step = hook_settings.trust_step;
        problems.push(step.unwrap_or("start the agent in this project").into());
    }
    if settings.env.is_on("JEV_BYPASS") {
        problems.push("JEV_BYPASS turns the hooks off: unset it".into());
    }
    let problems: String = problems
        .iter()
        .map(|problem| format!("; {problem}"))
        .collect();
    let status = if problems.is_empty() {
        Status::Ok
    } else {
        Status::Warning
    };
    Ok(Some((
        status,
        format!(
            "hooks in {}, mode {} from {source}, {fired}{problems}",
            path.display(),
            name_of(mode)
        ),
    )))
}
