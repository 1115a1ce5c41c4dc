//! The person's side of a hold.

use super::{Gate, engine::Engine};
use crate::config::Variables;
use crate::ledger::{Asked, Identified, Kind, Tables, Text};
use crate::policy::{Capabilities, Event, Hold, name_of};
use crate::text::Clean;
use anyhow::{Context, Result, anyhow, ensure};

pub struct Approved {
    pub hold: Hold,
    /// The session's other holds.
    pub still_open: Vec<Hold>,
    /// What to type in order to go on.
    pub command: Option<Clean>,
}

pub fn refuse_inside_an_agent(variables: &Variables, command: &str) -> Result<()> {
    ensure!(
        variables.launch.is_none(),
        "`jev {command}` is for a person, and this shell is inside a gated agent; run it from your own terminal"
    );
    Ok(())
}

/// The hold that the receipt belongs to, and its session.
pub(super) fn open_hold(gate: &Gate, id_prefix: &str) -> Result<(i64, Hold)> {
    let found = gate.ledger.read(|tables| find(tables, id_prefix))?;
    found.with_context(|| format!("{id_prefix} is no open hold; `jev holds` lists them"))
}

/// Applies a person's answer to a hold. Returns the session's other holds.
pub(super) fn answer(gate: &Gate, session: i64, event: Event) -> Result<Vec<Hold>> {
    let rules = gate.rules(Capabilities::default());
    let mut engine = Engine::of_session(gate, Kind::Approval, session, rules);
    // What is wrong with the config has no bearing on an answer.
    gate.take_faults();
    let applied = engine.apply(event, &Asked::default);
    if !applied.is_stored {
        return Err(anyhow!(gate.take_faults().unwrap_or_default()));
    }
    ensure!(
        !applied.outcome.ended_holds.is_empty(),
        "that hold has just ended; `jev holds` lists the open ones"
    );
    Ok(engine.state().holds.clone())
}

/// Ends the hold, and lets that session's next launch through.
pub fn approve(gate: &Gate, id_prefix: &str) -> Result<Approved> {
    let (session, hold) = open_hold(gate, id_prefix)?;
    let event = Event::Approved {
        hold: hold.id.clone(),
    };
    let still_open = answer(gate, session, event)?;
    Ok(Approved {
        hold,
        still_open,
        command: command_of(gate, session),
    })
}

pub(super) fn command_of(gate: &Gate, session: i64) -> Option<Clean> {
    gate.read(|tables| tables.text(session, Text::Command))
        .ok()?
}

fn find(tables: &Tables, id_prefix: &str) -> Result<Option<(i64, Hold)>> {
    let receipt = match tables.identify(id_prefix)? {
        Identified::Receipt(receipt) => receipt,
        Identified::Session(mut standing) => {
            ensure!(
                standing.holds.len() < 2,
                "that session has several holds; `jev holds` lists their ids"
            );
            return Ok(standing.holds.pop().map(|hold| (standing.session, hold)));
        }
    };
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
    Ok(hold.map(|hold| (session, hold.clone())))
}
