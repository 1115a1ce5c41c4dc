//! Finding the session, and loading its state.

use super::Engine;
use crate::gate::{Gate, context::LedgerFailed, gather::Gatherer};
use crate::ledger::{Session, SessionName, Tables};
use crate::policy::{Event, SessionState};
use anyhow::Result;
use std::time::{Duration, Instant};

/// Ticks come often, and see what a hook has stored this much later at most.
const TICK_RELOAD: Duration = Duration::from_millis(250);

impl<'a> Engine<'a> {
    pub(super) fn locate(&self, tables: &Tables) -> Result<Option<Session>> {
        if let Some(id) = self.session
            && let Some(session) = tables.session_numbered(id)?
        {
            return Ok(Some(session));
        }
        self.name
            .as_ref()
            .map_or(Ok(None), |name| tables.session_named(name))
    }

    pub(super) fn enter(
        &mut self,
        tables: &Tables,
        found: Option<Session>,
    ) -> Result<Option<Session>> {
        let session = match (found, &self.name) {
            (Some(session), _) => session,
            (None, Some(name)) => tables.begin_session(name)?,
            (None, None) => return Ok(None),
        };
        tables.note_activity(&session)?;
        self.session = Some(session.id);
        Ok(Some(session))
    }

    /// The session goes where its agent has gone, and keeps its number, by which the agent's hooks know it.
    pub fn move_to(&mut self, gate: &'a Gate, name: Option<SessionName>) {
        if let Some((session, name)) = self.session.zip(name.as_ref()) {
            let _ = gate.write(|tables| tables.move_session(session, name));
        }
        self.gate = gate;
        self.name = name;
        self.gatherer = Gatherer::new(gate, self.rules.can);
    }

    pub(super) fn stored_state(&self, session: &Session) -> Result<SessionState> {
        Ok(SessionState {
            run: self.state.run.clone(),
            ..session.state()?
        })
    }

    pub(super) fn load(&mut self, event: &Event) -> Result<(), LedgerFailed> {
        let is_fresh = matches!(event, Event::Tick { .. })
            && self.loaded_at.is_some_and(|at| at.elapsed() < TICK_RELOAD);
        if is_fresh || (self.name.is_none() && self.session.is_none()) {
            return Ok(());
        }
        self.loaded_at = Some(Instant::now());
        self.gate.read(|tables| {
            if let Some(session) = self.locate(tables)? {
                self.session = Some(session.id);
                self.state = self.stored_state(&session)?;
            } else if matches!(
                event,
                Event::LaunchRequested {
                    can_be_idle: true,
                    ..
                }
            ) {
                self.continue_previous_round(tables)?;
            }
            Ok(())
        })
    }

    /// A loop that numbers its intents gets a session for each round, but is one job, and meets one idle hold.
    fn continue_previous_round(&mut self, tables: &Tables) -> Result<()> {
        let Some(name) = &self.name else {
            return Ok(());
        };
        let Some(previous) = tables.previous_round(name)? else {
            return Ok(());
        };
        let state = self.stored_state(&previous)?;
        if state.is_held_as_idle() {
            self.session = Some(previous.id);
            self.state = state;
        } else {
            self.previous_round = Some(previous.id);
            self.gatherer.store_snapshot_anyway();
            self.state = state.for_next_round();
        }
        Ok(())
    }
}
