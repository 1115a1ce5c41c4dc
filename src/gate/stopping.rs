//! `jev stop`: ending a run, or an agent that the wrap became.

use super::Gate;
use super::checkpoints::Occasion;
use super::gather::Gatherer;
use crate::checkpoint::{SessionTag, Stores};
use crate::ledger::{Driver, LaunchResult, NewReceipt, Phase, RunEnd, Standing, State, Tables};
use crate::policy::{Capabilities, name_of};
use crate::system::{self, identity::ProcessId, signals};
use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::Signal;
use std::time::{Duration, Instant};

/// An agent gets ten seconds to save its session, and a checkpoint follows.
const PATIENCE: Duration = Duration::from_secs(60);
const BETWEEN_LOOKS: Duration = Duration::from_millis(20);

pub struct Stopped {
    pub standing: Standing,
    /// The session's latest.
    pub checkpoint: Option<String>,
}

/// `wanted` is the start of a session's id, or its whole name or intent.
pub fn stop(gate: &Gate, wanted: &str) -> Result<Stopped> {
    let mut standing = gate.ledger.read(|tables| find(tables, wanted))?;
    loop {
        end_its_launch(gate, &standing)?;
        standing = gate
            .ledger
            .read(|tables| tables.standing(standing.session))?;
        // Two runs may share a session.
        if standing.driver != Driver::Run || standing.process.is_none() {
            return Ok(Stopped {
                checkpoint: latest_checkpoint(gate, &standing),
                standing,
            });
        }
    }
}

fn end_its_launch(gate: &Gate, standing: &Standing) -> Result<()> {
    let (id, session) = (&standing.id, standing.session);
    ensure!(
        standing.state.is_live(),
        "{id} is not running; it is {}",
        name_of(standing.state)
    );
    let (Some(process), Some(launch)) = (standing.process, &standing.launch) else {
        let place = standing
            .process
            .map(|agent| format!(", as process {}", agent.pid));
        bail!(
            "jev only has hooks in that agent, and did not start it; end it where it runs{}",
            place.unwrap_or_default()
        );
    };
    ensure!(
        process.started.is_some(),
        "process {} may be another program by now, so it is left alone",
        process.pid
    );
    let _ = gate.write(|tables| {
        tables.add_receipt(&NewReceipt {
            session: Some(session),
            ..NewReceipt::of_stop(launch)
        })
    });
    if standing.driver == Driver::Wrap {
        end(process, Signal::SIGTERM)?;
        finish_for_the_wrap(gate, standing, launch);
        return Ok(());
    }
    end(process, signals::STOP)
}

fn find(tables: &Tables, wanted: &str) -> Result<Standing> {
    let mut named = tables.standings_of_the_last_day()?;
    named.retain(|standing| {
        let is_named = wanted == standing.name || wanted == standing.title;
        let has_the_id = !wanted.is_empty() && standing.id.starts_with(wanted);
        standing.state.is_live() && (is_named || has_the_id)
    });
    ensure!(
        named.len() < 2,
        "several live sessions fit {wanted:?}; `jev status` lists their ids"
    );
    match named.pop() {
        Some(standing) => Ok(standing),
        None => tables
            .session_by_prefix(wanted)?
            .with_context(|| format!("no live session fits {wanted:?}; `jev status` lists them")),
    }
}

fn end(process: ProcessId, signal: Signal) -> Result<()> {
    let pid = process.pid;
    process
        .signal(signal)
        .with_context(|| format!("cannot signal process {pid}"))?;
    let started = Instant::now();
    while process.is_alive() {
        ensure!(
            started.elapsed() < PATIENCE,
            "process {pid} was asked to end a minute ago, and still runs; `kill -9 {pid}` ends it"
        );
        std::thread::sleep(BETWEEN_LOOKS);
    }
    Ok(())
}

/// No jev is left beside that agent to take a checkpoint, or to record its end.
fn finish_for_the_wrap(gate: &Gate, standing: &Standing, launch: &str) {
    let result = LaunchResult {
        number: standing.launches,
        over_at: Some(system::now()),
        run_end: Some(RunEnd {
            state: State::Stopped,
            detail: "by `jev stop`".into(),
        }),
        ..LaunchResult::default()
    };
    if let Some(there) = gate.tolerate(gate.moved_to(standing.worktree.as_ref())) {
        let mut gatherer = Gatherer::new(&there, Capabilities::default());
        gatherer.checkpoint(Some(standing.session), Occasion::AfterLaunch);
        there.tell_faults();
    }
    let _ = gate
        .write(|tables| tables.store_result(standing.session, launch, Phase::Unwatched, &result));
}

fn latest_checkpoint(gate: &Gate, standing: &Standing) -> Option<String> {
    let stores = Stores::in_folder(gate.settings.env.state_folder()).ok()?;
    let catalog = stores.catalog(standing.worktree.as_ref())?;
    let session = SessionTag::of(standing);
    Some(catalog.of_session(&session).next_back()?.id.clone())
}
