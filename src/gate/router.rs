//! `jev-router`: decide, and print the verdict for another program to act on.

use super::{Gate, engine::Engine, facts::Facts, launch::Launch, verdict_json};
use crate::ledger::Kind;
use crate::policy::{Action, Capabilities};
use crate::text::CleanJson;
use anyhow::{Context, Result};

pub use super::verdict_json::bypass;

/// Says whether the launch is held. `facts` are the worktree's unless given.
pub fn run(
    gate: &Gate,
    launch: &Launch,
    facts: Option<Facts>,
    print: impl FnOnce(&CleanJson) -> Result<()>,
) -> Result<bool> {
    let rules = gate.rules(Capabilities::of_wrap());
    let mut engine = Engine::new(gate, Kind::Router, launch.session.clone(), rules);
    engine.gatherer.given_facts = facts;
    let applied = launch.decide(&mut engine, &launch.digest);
    let record = applied
        .record
        .as_ref()
        .context("the launch has no verdict")?;
    let json = CleanJson::new(verdict_json::of(
        record,
        applied.receipt_id(),
        &engine.gatherer.facts(),
    ));
    if matches!(applied.outcome.action, Action::Proceed(_)) {
        gate.refuse_after_faults()?;
        gate.tell_faults();
        return print(&json).map(|()| false);
    }
    // A reader that has gone away must not turn a hold into exit 0.
    let _ = print(&json);
    launch.refuse(gate, &applied);
    Ok(true)
}
