//! The person's side of a hold.

use super::{Gate, engine::Engine};
use crate::config::Variables;
use crate::ledger::{Asked, Kind, Tables};
use crate::policy::{Capabilities, Event, Hold, name_of};
use anyhow::{Context, Result, anyhow, ensure};

pub struct Approved {
    pub hold: Hold,
    /// The session's other holds.
    pub still_open: Vec<Hold>,
}

pub fn refuse_inside_an_agent(variables: &Variables, command: &str) -> Result<()> {
    ensure!(
        variables.launch.is_none(),
        "`jev {command}` is for a person, and this shell is inside a gated agent; run it from your own terminal"
    );
    Ok(())
}

/// Ends the hold that the receipt belongs to, and lets that session's next launch through.
pub fn approve(gate: &Gate, id_prefix: &str) -> Result<Approved> {
    let no_hold = || format!("{id_prefix} is no open hold; `jev holds` lists them");
    let (session, hold) = gate
        .ledger
        .read(|tables| find(tables, id_prefix))?
        .with_context(no_hold)?;
    let mut engine = Engine::new(
        gate,
        Kind::Approval,
        None,
        gate.rules(Capabilities::default()),
    );
    engine.session = Some(session);
    // What is wrong with the config has no bearing on an approval.
    gate.take_faults();
    let applied = engine.apply(Event::Approved { hold }, &Asked::default);
    if !applied.is_stored {
        return Err(anyhow!(gate.take_faults().unwrap_or_default()));
    }
    let ended = applied
        .outcome
        .ended_holds
        .into_iter()
        .next()
        .with_context(no_hold)?;
    Ok(Approved {
        hold: ended.hold,
        still_open: engine.state().holds.clone(),
    })
}

fn find(tables: &Tables, id_prefix: &str) -> Result<Option<(i64, String)>> {
    let receipt = tables.receipt_by_prefix(id_prefix)?;
    let Some(session) = receipt.session_id else {
        return Ok(None);
    };
    let holds = tables.holds_of(session)?;
    // A model that is asked again leaves a later receipt for the same hold.
    let repeats = |hold: &&Hold| {
        receipt.held
            && receipt.at >= hold.opened_at
            && receipt.reason == name_of(hold.cause.reason())
    };
    let raised = holds.iter().find(|hold| hold.id == receipt.id);
    let hold = raised.or_else(|| {
        holds
            .iter()
            .filter(|_| receipt.provider.is_some())
            .find(repeats)
    });
    Ok(hold.map(|hold| (session, hold.id.clone())))
}
