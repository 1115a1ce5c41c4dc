//! Storing a step: the new state, its receipts, and what was gathered for it.

use super::{Engine, Pending, Stepped};
use crate::ledger::{DecisionRecord, Kind, NewReceipt, Phase, RecordedStep, Tables, TreeRole};
use crate::policy::{
    self, Action, Answer, Completion, Event, HoldEnd, Input, Outcome, RunState, SessionState,
    loop_stop,
};
use crate::system::{self, identity::ProcessId};
use anyhow::Result;

impl Engine<'_> {
    pub(super) fn step(&self, before: SessionState, pending: &Pending) -> Stepped {
        let mut state = before.clone();
        let outcome = policy::step(&mut state, &pending.input, &self.rules);
        let record = outcome.verdict.as_ref().map(|verdict| DecisionRecord {
            asked: pending.details.with_check((pending.asked)()),
            evidence: verdict.evidence.clone(),
            model: pending.details.model.clone(),
            router: match &pending.input.gathered.answer {
                Some(Answer::Router(reply)) => Some(reply.clone()),
                _ => None,
            },
            policy: loop_stop::ID.into(),
            mode: self.rules.mode,
            thresholds: self.rules.thresholds,
            decision: verdict.decision,
            latency_ms: system::elapsed_ms(pending.started),
            step: Some(RecordedStep {
                before,
                input: pending.input.clone(),
                rules: self.rules.clone(),
            }),
        });
        Stepped {
            state,
            outcome,
            record,
        }
    }

    /// Steps again under the write lock, from the state as it is now.
    pub(super) fn store(&mut self, tables: &Tables, pending: &Pending) -> Result<Stepped> {
        let found = self.locate(tables)?;
        let before = match &found {
            Some(session) => self.stored_state(session)?,
            None => self.state.clone(),
        };
        let stored = found
            .as_ref()
            .map_or_else(SessionState::default, |_| without_run(&before));
        let stepped = self.step(before, pending);
        if matches!(stepped.outcome.action, Action::Need(_)) {
            return Ok(stepped);
        }
        let session = self.enter(tables, found)?.map(|session| session.id);
        for receipt in self.receipts(&stepped, &pending.input) {
            tables.add_receipt(&NewReceipt { session, ..receipt })?;
        }
        self.gatherer.store(tables, session)?;
        if let Some(session) = session {
            let state = without_run(&stepped.state);
            if state != stored {
                tables.store_state(session, &state)?;
            }
            self.store_effects(tables, session, &stepped.outcome, &pending.input)?;
        }
        Ok(stepped)
    }

    fn receipts(&self, stepped: &Stepped, input: &Input) -> Vec<NewReceipt> {
        let Stepped {
            outcome, record, ..
        } = stepped;
        // The launch's own receipt tells of a hold that it ended.
        let ended = outcome
            .ended_holds
            .iter()
            .filter(|ended| ended.end != HoldEnd::NextLaunch);
        let mut receipts: Vec<NewReceipt> = ended.map(NewReceipt::of_ended_hold).collect();
        if let Some((record, verdict)) = record.as_ref().zip(outcome.verdict.as_ref()) {
            // A model that was asked again may have cost money, which needs a receipt even for an old hold.
            let is_old_news = matches!(outcome.action, Action::Hold { is_new: false, .. })
                && record.model.call.is_none();
            if !is_old_news {
                let receipt = record.receipt(self.kind_of(&input.event), &input.id, &verdict.why);
                receipts.push(NewReceipt {
                    parent: input.launch.clone(),
                    ..receipt
                });
            }
        }
        receipts
    }

    fn store_effects(
        &self,
        tables: &Tables,
        session: i64,
        outcome: &Outcome,
        input: &Input,
    ) -> Result<()> {
        if outcome.restarts_detector {
            tables.clear_lanes(session)?;
        }
        let phase = match (self.kind, &input.event, &outcome.action) {
            (Kind::Launch, Event::LaunchRequested { .. }, Action::Proceed(_)) => {
                Some(Phase::Unwatched)
            }
            (Kind::Run, Event::LaunchRequested { .. }, Action::Proceed(_)) => Some(Phase::Running),
            _ => None,
        };
        if let Some(phase) = phase {
            tables.add_launch(session, &input.id, ProcessId::own(), phase)?;
        }
        if self.kind == Kind::Run && outcome.action == Action::Done(Completion::Verified) {
            tables.remove_tree(session, TreeRole::SessionStart)?;
        }
        if outcome.ends_session
            && !tables
                .watching_pids(session)?
                .into_iter()
                .any(system::is_another_live_process)
        {
            tables.end_session(session)?;
        }
        Ok(())
    }
}

/// A run's counts are its own, and stay in its memory.
fn without_run(state: &SessionState) -> SessionState {
    SessionState {
        run: RunState::default(),
        ..state.clone()
    }
}
