//! The only writer of a session: load its state, step, gather what is needed, then store the state and the receipt.

mod records;
mod session;
mod store;

use super::context::{Gate, LedgerFailed};
use super::gather::{Details, Gatherer};
use crate::ledger::{Asked, DecisionRecord, Kind, SessionName};
use crate::policy::{self, Action, Event, Gathered, Input, Outcome, Rules, SessionState};
use crate::system;
use crate::verify::command::CheckRun;
use std::time::Instant;

pub struct Engine<'a> {
    gate: &'a Gate,
    rules: Rules,
    /// Of the driver. What `jev run` decides after a launch is [`Kind::Watch`].
    kind: Kind,
    /// Without one, nothing is remembered.
    name: Option<SessionName>,
    pub session: Option<i64>,
    /// The session that a new one takes its idle count and its snapshot from.
    previous_round: Option<i64>,
    /// As last loaded or stepped. If the ledger fails, the gate goes on from it.
    state: SessionState,
    loaded_at: Option<Instant>,
    pub launch: Option<String>,
    pub gatherer: Gatherer<'a>,
}

/// What came of an event.
#[must_use]
pub struct Applied {
    pub outcome: Outcome,
    /// The decision, if the event led to one.
    pub record: Option<DecisionRecord>,
    pub id: String,
    pub kind: Kind,
    /// False if the ledger failed. The action stands all the same.
    pub is_stored: bool,
    pub gathered: Gathered,
    pub check: Option<CheckRun>,
    pub test_edits: Option<String>,
}

/// One event on its way through the engine.
struct Pending<'a> {
    input: Input,
    details: Details,
    asked: &'a dyn Fn() -> Asked,
    started: Instant,
}

struct Stepped {
    state: SessionState,
    outcome: Outcome,
    record: Option<DecisionRecord>,
}

impl<'a> Engine<'a> {
    pub fn new(gate: &'a Gate, kind: Kind, name: Option<SessionName>, rules: Rules) -> Self {
        Self {
            gatherer: Gatherer::new(gate, rules.can),
            session: None,
            previous_round: None,
            state: SessionState::default(),
            loaded_at: None,
            launch: None,
            gate,
            rules,
            kind,
            name,
        }
    }

    /// For the hold of a session that is known by its number.
    pub fn of_session(gate: &'a Gate, kind: Kind, session: i64, rules: Rules) -> Self {
        Self {
            session: Some(session),
            ..Self::new(gate, kind, None, rules)
        }
    }

    /// `asked` is called only for a model or a receipt. The action is never a [`Need`](policy::Need).
    pub fn apply(&mut self, event: Event, asked: &dyn Fn() -> Asked) -> Applied {
        let started = Instant::now();
        let was_loaded = self.load(&event).is_ok();
        let input = Input {
            id: system::new_id(),
            at: system::now(),
            launch: self.launch.clone(),
            event,
            gathered: Gathered::default(),
        };
        let mut pending = Pending {
            input,
            details: Details::default(),
            asked,
            started,
        };
        let (stepped, is_stored) = loop {
            // With no lock held, since gathering may take minutes.
            let mut state = self.state.clone();
            let outcome = policy::step(&mut state, &pending.input, &self.rules);
            if let Action::Need(need) = outcome.action {
                let session = self.session.or(self.previous_round);
                self.gatherer.gather(
                    need,
                    session,
                    &self.state.holds,
                    asked,
                    &mut pending.input.gathered,
                    &mut pending.details,
                );
                continue;
            }
            if !self.has_anything_to_store(&state, &outcome) {
                break (
                    Stepped {
                        state,
                        outcome,
                        record: None,
                    },
                    was_loaded,
                );
            }
            match self.gate.write(|tables| self.store(tables, &pending)) {
                // Another process moved the session on in the meantime.
                Ok(stepped) if matches!(stepped.outcome.action, Action::Need(_)) => {
                    self.state = stepped.state
                }
                Ok(stepped) => {
                    self.gatherer.mark_as_stored();
                    break (stepped, true);
                }
                Err(LedgerFailed) => break (self.step(self.state.clone(), &pending), false),
            }
        };
        self.state = stepped.state;
        Applied {
            kind: self.kind_of(&pending.input.event),
            outcome: stepped.outcome,
            record: stepped.record,
            id: pending.input.id,
            gathered: pending.input.gathered,
            check: pending.details.check,
            test_edits: pending.details.test_edits,
            is_stored,
        }
    }

    fn kind_of(&self, event: &Event) -> Kind {
        match (self.kind, event) {
            (Kind::Run, Event::LaunchRequested { .. }) => Kind::Run,
            (Kind::Run, _) => Kind::Watch,
            (kind, _) => kind,
        }
    }

    fn has_anything_to_store(&self, state: &SessionState, outcome: &Outcome) -> bool {
        let affects_the_session =
            outcome.restarts_detector || (outcome.ends_session && self.session.is_some());
        affects_the_session
            || outcome.verdict.is_some()
            || *state != self.state
            || self.gatherer.has_unstored()
    }
}

impl Applied {
    /// That of the open hold, if it only refused again.
    pub fn receipt_id(&self) -> &str {
        match &self.outcome.action {
            Action::Hold { hold, .. } => &hold.id,
            _ => &self.id,
        }
    }
}
