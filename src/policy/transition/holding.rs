//! Raising and ending holds. No other file adds to or takes from a session's list of them.

use super::Transition;
use crate::policy::{
    Action, Answer, Cause, EndedHold, Event, Evidence, Finding, Hold, HoldEnd, Need, Verdict,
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

    pub(super) fn end_holds_without_findings(&mut self) -> Result<(), Need> {
        let may_end = |hold: &Hold| hold.can_end_by(HoldEnd::FindingsGone);
        if !self.state.holds.iter().any(may_end) {
            return Ok(());
        }
        let gone = self.input.gathered.gone.as_ref().ok_or(Need::Gone)?;
        let is_gone = |finding: &Finding| gone.contains(&finding.id);
        self.end_holds(HoldEnd::FindingsGone, |hold| match &hold.cause {
            // Which of the files made the difference is not known. The next proof runs the old tests again.
            Cause::TestsChanged { findings } => findings.iter().any(is_gone),
            cause => cause.findings().iter().all(is_gone),
        });
        Ok(())
    }

    /// Refuses again, if an open hold `applies`.
    pub(super) fn refuse_for(&mut self, applies: impl Fn(&Hold) -> bool) -> Option<Action> {
        let hold = self.enforced_hold(applies)?;
        hold.count = hold.count.saturating_add(1);
        let hold = hold.clone();
        let verdict = Verdict::weigh(hold.evidence(), &Answer::NOT_ASKED, self.rules);
        self.outcome.verdict = Some(verdict);
        Some(Action::Hold {
            hold,
            is_new: false,
        })
    }

    /// Findings belong to the worktree, so another intent is no way round them.
    pub(super) fn neighbour_starting(&mut self) -> Result<Action, Need> {
        self.end_holds_after_a_change()?;
        self.end_holds_without_findings()?;
        let refusal = self.refuse_for(Hold::is_about_findings);
        Ok(refusal.unwrap_or(self.proceed()))
    }

    /// An approval accepts the findings that the hold showed, and no later ones.
    pub(super) fn approved(&mut self, id: &str) -> Action {
        self.end_holds(HoldEnd::Approved, |hold| hold.id == id);
        if let Some(ended) = self.outcome.ended_holds.first() {
            let proof = &mut self.state.proof;
            for finding in ended.hold.cause.findings() {
                proof.accepted.insert(finding.id);
                proof.accepted_files.extend(finding.file);
                proof.is_outdated = true;
            }
            if ended.hold.cause == Cause::Unchanged {
                proof.failed_on.clear();
            }
            self.state.approved = true;
            self.state.forget_send_backs();
            self.state.idle.forgive();
        }
        self.proceed()
    }

    pub(super) fn rejected(&mut self, id: &str) -> Action {
        self.end_holds(HoldEnd::Rejected, |hold| hold.id == id);
        self.proceed()
    }
}
