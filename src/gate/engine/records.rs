//! What a driver keeps in its session beside the state.

use super::Engine;
use crate::checkpoint::Taken;
use crate::gate::checkpoints::Occasion;
use crate::ledger::{Execution, NewReceipt, Session, Tables, Text};
use crate::policy::SessionState;
use crate::text::Clean;
use anyhow::Result;

impl Engine<'_> {
    /// One transaction for what no decision reads back: steps, texts, a lane's counts. It begins the session if need be.
    pub fn keep<T>(&mut self, work: impl FnOnce(&Tables, Session) -> Result<T>) -> Option<T> {
        let kept = self.gate.write(|tables| {
            let found = self.locate(tables)?;
            self.enter(tables, found)?
                .map(|session| work(tables, session))
                .transpose()
        });
        kept.ok().flatten()
    }

    /// The same, in a session that has begun. Nothing is kept for one that has not.
    pub fn keep_if_live(&self, work: impl FnOnce(&Tables, i64) -> Result<()>) {
        let _ = self.gate.write(|tables| match self.locate(tables)? {
            Some(session) => work(tables, session.id),
            None => Ok(()),
        });
    }

    /// For what was gathered apart from any event.
    pub fn store_gathered(&mut self) {
        let stored = self.gate.write(|tables| {
            let session = self.locate(tables)?.map(|session| session.id);
            self.gatherer.store(tables, session)
        });
        if stored.is_ok() {
            self.gatherer.mark_as_stored();
        }
    }

    pub fn text(&self, text: Text) -> Option<Clean> {
        let read = |tables: &Tables| {
            self.locate(tables)?
                .map_or(Ok(None), |session| tables.text(session.id, text))
        };
        self.gate.read(read).ok().flatten()
    }

    pub fn checkpoint(&mut self, occasion: Occasion) -> Option<Taken> {
        self.gatherer.checkpoint(self.session, occasion)
    }

    /// As of the last event.
    pub fn state(&self) -> &SessionState {
        &self.state
    }

    /// For `jev approve` and the reports to print.
    pub fn remember_command(&self, command: &Clean) {
        self.keep_if_live(|tables, session| tables.store_text(session, Text::Command, command));
    }

    /// Returns the id of its receipt.
    pub fn record_execution(&self, execution: &Execution) -> Option<String> {
        let launch = self.launch.as_ref()?;
        let receipt = NewReceipt {
            session: self.session,
            ..NewReceipt::of_execution(execution, launch)
        };
        let _ = self.gate.write(|tables| {
            tables.add_receipt(&receipt)?;
            self.session.map_or(Ok(()), |session| {
                tables.end_launch(session, launch, execution)
            })
        });
        Some(receipt.id)
    }
}
