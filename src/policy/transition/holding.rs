//! Raising and ending holds. No other file adds to or takes from a session's list of them.

use super::Transition;
use crate::policy::{
    Action, Answer, Cause, EndedHold, Event, Evidence, Hold, HoldEnd, Need, Review, Verdict,
};

impl Transition<'_> {
    /// Holds for what evidence found, or goes on if the mode only logs it.
    pub(super) fn hold(&mut self, cause: Cause, detail: impl Into<String>) -> Action {
        let evidence = Evidence::escalate(cause.reason(), detail);
        self.weigh(evidence, Some(cause), &Answer::NOT_ASKED)
    }

    /// The same, for what comes again at every step or tick if it is only logged.
    pub(super) fn hold_or_log_once(&mut self, cause: Cause, detail: impl Into<String>) -> Action {
        let reason = cause.reason();
        if !self.rules.enforces(reason) {
            if self.state.logged.contains(&reason) {
                return self.proceed();
            }
            self.state.logged.push(reason);
        }
        self.hold(cause, detail)
    }

    /// Weighs evidence against an answer, and holds if that is the verdict. `cause` is the evidence's, if it holds.
    pub(super) fn weigh(
        &mut self,
        evidence: Evidence,
        cause: Option<Cause>,
        answer: &Answer,
    ) -> Action {
        let verdict = Verdict::weigh(evidence, answer, self.rules);
        let decision = verdict.decision;
        let detail = verdict.why.clone();
        self.outcome.verdict = Some(verdict);
        if !decision.choice.holds() {
            return self.proceed();
        }
        let cause = cause
            .filter(|cause| cause.reason() == decision.reason)
            .unwrap_or(Cause::Answer {
                choice: decision.choice,
                reason: decision.reason,
            });
        let hold = self.new_hold(cause, detail);
        if decision.blocked {
            return self.open(hold);
        }
        self.outcome.unenforced = Some(Action::Hold { hold, is_new: true });
        self.proceed()
    }

    fn new_hold(&self, cause: Cause, detail: String) -> Hold {
        let gathered = &self.input.gathered;
        let after_check = gathered
            .check
            .as_ref()
            .and_then(|check| check.content_after);
        let lane = match self.input.event {
            Event::Warned { lane, .. } | Event::Stuck { lane, .. } => lane,
            _ => None,
        };
        Hold {
            id: self.input.id.clone(),
            cause,
            detail,
            opened_at: self.input.at,
            count: 1,
            content: after_check.or(gathered.tree.as_ref().and_then(|tree| tree.content)),
            launch: self.input.launch.clone(),
            by_hook: self.rules.can.own_the_turn,
            lanes: lane.into_iter().collect(),
        }
    }

    /// A cause that has an open hold raises no second one.
    fn open(&mut self, hold: Hold) -> Action {
        let Some(open) = self
            .state
            .holds
            .iter_mut()
            .find(|open| open.cause == hold.cause)
        else {
            self.state.holds.push(hold.clone());
            return Action::Hold { hold, is_new: true };
        };
        // A hook and the stream may both see one loop, which is not a second refusal.
        if hold.launch.is_none() || hold.launch != open.launch {
            open.count = open.count.saturating_add(1);
        }
        open.launch = hold.launch.or(open.launch.take());
        open.by_hook &= hold.by_hook;
        for lane in hold.lanes {
            if !open.lanes.contains(&lane) {
                open.lanes.push(lane);
            }
        }
        Action::Hold {
            hold: open.clone(),
            is_new: false,
        }
    }

    /// The oldest open hold that `applies` and that the mode enforces.
    pub(super) fn enforced_hold(&mut self, applies: impl Fn(&Hold) -> bool) -> Option<&mut Hold> {
        let rules = self.rules;
        self.state
            .holds
            .iter_mut()
            .find(|hold| applies(hold) && rules.enforces(hold.cause.reason()))
    }

    /// A hold that was raised during the current launch, by a hook or by the run itself.
    pub(super) fn hold_of_this_launch(&mut self) -> Option<Action> {
        let launch = self.input.launch.as_ref()?;
        let hold = self.enforced_hold(|hold| hold.launch.as_ref() == Some(launch))?;
        Some(Action::Hold {
            hold: hold.clone(),
            is_new: false,
        })
    }

    /// Ends the holds that can end in this way, and for which it `has_come`.
    pub(super) fn end_holds(&mut self, end: HoldEnd, has_come: impl Fn(&Hold) -> bool) {
        let ended = self
            .state
            .holds
            .extract_if(.., |hold| hold.can_end_by(end) && has_come(hold));
        for hold in ended {
            self.outcome.restarts_detector |= !hold.lanes.is_empty();
            self.outcome.ended_holds.push(EndedHold { hold, end });
        }
    }

    pub(super) fn end_holds_after_a_change(&mut self) -> Result<(), Need> {
        if !self
            .state
            .holds
            .iter()
            .any(|hold| hold.can_end_by(HoldEnd::Changed))
        {
            return Ok(());
        }
        let Some(now) = self.tree()?.content else {
            return Ok(());
        };
        // A run that was killed may have left a hold that it had not measured yet.
        for hold in &mut self.state.holds {
            hold.content.get_or_insert(now);
        }
        let before = self.state.holds.len();
        self.end_holds(HoldEnd::Changed, |hold| hold.content != Some(now));
        if self.state.holds.len() < before {
            self.state.idle.forgive();
        }
        Ok(())
    }

    /// Only a review that looks for the same things can tell that they are gone.
    pub(super) fn end_holds_without_findings(&mut self, review: &Review) {
        let found = review.ids();
        if found.contains(&crate::policy::Finding::UNEXAMINED) {
            return;
        }
        self.end_holds(HoldEnd::FindingsGone, |hold| match &hold.cause {
            Cause::Tampering { findings, scope } => {
                let is_comparable = scope.is_none_or(|scope| scope == review.scope);
                is_comparable && findings.iter().all(|finding| !found.contains(&finding.id))
            }
            _ => false,
        });
    }

    /// An approval accepts the findings that the hold showed, and no later ones.
    pub(super) fn approved(&mut self, id: &str) -> Action {
        self.end_holds(HoldEnd::Approved, |hold| hold.id == id);
        if let Some(ended) = self.outcome.ended_holds.first() {
            let findings = ended.hold.cause.findings();
            self.state
                .proof
                .accepted
                .extend(findings.iter().map(|finding| finding.id));
            self.state.approved = true;
            self.state.sent_back = 0;
            self.state.idle.forgive();
        }
        self.proceed()
    }
}
