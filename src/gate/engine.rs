//! The only writer of a session: load its state, step, gather what is needed, then store the state and the receipt.

use super::context::{Gate, LedgerFailed};
use super::gather::{Details, Gatherer};
use crate::ledger::{
    Asked, DecisionRecord, Execution, Kind, NewReceipt, Phase, RecordedStep, Session, SessionName,
    Tables, Text,
};
use crate::policy::{
    self, Action, Answer, Event, Gathered, HoldEnd, Input, Outcome, Rules, RunState, SessionState,
    loop_stop,
};
use crate::system;
use crate::text::Clean;
use crate::verify::command::CheckRun;
use anyhow::Result;
use std::time::{Duration, Instant};

/// Ticks come often, and see what a hook has stored this much later at most.
const TICK_RELOAD: Duration = Duration::from_millis(250);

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
            is_stored,
        }
    }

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
    pub fn store_gathered(&self) {
        self.keep_if_live(|tables, session| self.gatherer.store(tables, Some(session)));
    }

    pub fn text(&self, text: Text) -> Option<Clean> {
        let read = |tables: &Tables| {
            self.locate(tables)?
                .map_or(Ok(None), |session| tables.text(session.id, text))
        };
        self.gate.read(read).ok().flatten()
    }

    /// As of the last event.
    pub fn state(&self) -> &SessionState {
        &self.state
    }

    pub fn record_execution(&self, execution: &Execution) {
        let Some(launch) = &self.launch else { return };
        let _ = self.gate.write(|tables| {
            tables.add_receipt(&NewReceipt {
                session: self.session,
                ..NewReceipt::of_execution(execution, launch)
            })?;
            self.session.map_or(Ok(()), |session| {
                tables.end_launch(session, launch, execution)
            })
        });
    }

    pub fn set_phase(&self, phase: Phase) {
        if let Some((session, launch)) = self.session.zip(self.launch.as_deref()) {
            let _ = self
                .gate
                .write(|tables| tables.set_phase(session, launch, phase));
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

    fn locate(&self, tables: &Tables) -> Result<Option<Session>> {
        if let Some(id) = self.session
            && let Some(session) = tables.session_numbered(id)?
        {
            return Ok(Some(session));
        }
        self.name
            .as_ref()
            .map_or(Ok(None), |name| tables.session_named(name))
    }

    fn enter(&mut self, tables: &Tables, found: Option<Session>) -> Result<Option<Session>> {
        let session = match (found, &self.name) {
            (Some(session), _) => session,
            (None, Some(name)) => tables.begin_session(name)?,
            (None, None) => return Ok(None),
        };
        tables.note_activity(session)?;
        self.session = Some(session.id);
        Ok(Some(session))
    }

    fn stored_state(&self, tables: &Tables, session: Session) -> Result<SessionState> {
        Ok(SessionState {
            run: self.state.run.clone(),
            ..tables.state(session.id)?
        })
    }

    fn load(&mut self, event: &Event) -> Result<(), LedgerFailed> {
        let is_fresh = matches!(event, Event::Tick { .. })
            && self.loaded_at.is_some_and(|at| at.elapsed() < TICK_RELOAD);
        if is_fresh || (self.name.is_none() && self.session.is_none()) {
            return Ok(());
        }
        self.loaded_at = Some(Instant::now());
        self.gate.read(|tables| {
            if let Some(session) = self.locate(tables)? {
                self.session = Some(session.id);
                self.state = self.stored_state(tables, session)?;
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
        let state = self.stored_state(tables, previous)?;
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

    fn step(&self, before: SessionState, pending: &Pending) -> Stepped {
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
    fn store(&mut self, tables: &Tables, pending: &Pending) -> Result<Stepped> {
        let found = self.locate(tables)?;
        let before = match found {
            Some(session) => self.stored_state(tables, session)?,
            None => self.state.clone(),
        };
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
            self.store_session(tables, session, &stepped, &pending.input)?;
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

    fn store_session(
        &self,
        tables: &Tables,
        session: i64,
        stepped: &Stepped,
        input: &Input,
    ) -> Result<()> {
        let Stepped { state, outcome, .. } = stepped;
        tables.store_state(
            session,
            &SessionState {
                run: RunState::default(),
                ..state.clone()
            },
        )?;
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
            tables.add_launch(session, &input.id, std::process::id(), phase)?;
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

impl Applied {
    /// That of the open hold, if it only refused again.
    pub fn receipt_id(&self) -> &str {
        match &self.outcome.action {
            Action::Hold { hold, .. } => &hold.id,
            _ => &self.id,
        }
    }
}
