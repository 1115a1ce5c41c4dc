//! What hooks keep of a session's turns, for `jev status` and the reports. Under `jev run`, the run does that.

use super::Hook;
use crate::gate::{engine::Applied, notify};
use crate::ledger::{Changes, State, Turns};
use crate::policy::{Action, Completion};
use crate::system::identity::ProcessId;

const KEPT_CHECKS: usize = 20;

impl Hook<'_> {
    pub(super) fn is_alone(&self) -> bool {
        self.gate.variables.run.is_none()
    }

    pub(super) fn record(&self, change: impl FnOnce(&mut Turns)) {
        if self.is_alone() {
            self.engine
                .keep_if_live(|tables, session| tables.change_turns(session, change));
        }
    }

    /// Of the session, or with a prompt of a turn.
    pub(super) fn record_the_start(&self, has_a_prompt: bool) {
        self.record(|turns| {
            turns.agent = ProcessId::of_ancestor(self.agent.programs);
            turns.client = self.agent.title.into();
            // An agent that cannot be looked for is at work until it says otherwise.
            turns.state = match has_a_prompt || turns.agent.is_none() {
                true => State::Running,
                false => State::Waiting,
            };
            turns.verified = None;
        });
    }

    /// `proof` is what came of the agent's claim to be done, if it was judged.
    pub(super) fn record_the_stop(&mut self, proof: Option<&Applied>) {
        if !self.is_alone() {
            return;
        }
        let action = proof.map(|proof| &proof.outcome.action);
        let claim = proof
            .filter(|_| action == Some(&Action::Done(Completion::Verified)))
            .and_then(|proof| Some((&proof.id, &proof.outcome.verdict.as_ref()?.why)));
        let is_sent_back = matches!(action, Some(Action::Recover(_)));
        let tested = proof.and_then(|proof| {
            let has_findings = !proof.gathered.review.as_ref()?.findings.is_empty();
            proof
                .gathered
                .check
                .as_ref()?
                .tested(has_findings && claim.is_none())
        });
        let changes = self.changes();
        self.record(|turns| {
            turns.state = if is_sent_back {
                State::Running
            } else {
                State::Waiting
            };
            turns.verified = claim.map(|(_, why)| why.clone());
            turns.changes = changes.or(turns.changes.take());
            turns.tested.extend(tested);
            turns
                .tested
                .drain(..turns.tested.len().saturating_sub(KEPT_CHECKS));
        });
        if let Some((receipt, why)) = claim {
            self.gate
                .tolerate(notify::send_success(self.gate, receipt, why));
        }
    }

    /// Some agents report no stop when they run headless.
    pub(super) fn record_the_end_of_the_session(&mut self) {
        let mut is_unmeasured = false;
        self.record(|turns| {
            is_unmeasured = turns.state == State::Running || turns.changes.is_none()
        });
        if let Some(changes) = is_unmeasured.then(|| self.changes()).flatten() {
            self.record(|turns| turns.changes = Some(changes));
        }
    }

    fn changes(&mut self) -> Option<Changes> {
        if !self.takes_checkpoints() {
            return None;
        }
        let session = self.keep(|_, session| Ok(session.id));
        let gatherer = &self.engine.gatherer;
        gatherer
            .checkpointer
            .changes_until_now(gatherer.root()?, session)
    }
}
