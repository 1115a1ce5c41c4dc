//! What "done" means: the verify command passes, and nothing was bent to make it pass.

use super::Transition;
use super::recovery::{distrust, weakened};
use crate::policy::{
    Action, Cause, Check, CheckEnd, Completion, Evidence, Finding, Limit, Need, Proof, Reason,
    Remedy, Spent, Turn,
};

/// Fewer than any agent's own cap, so that the escalation is ours.
const MAX_SEND_BACKS: u32 = 3;
const REMEMBERED_FAILURES: usize = 32;

impl Transition<'_> {
    /// A session's first launch is preceded by the verify command, to learn how the tests stand.
    pub(super) fn agent_starting(
        &mut self,
        is_a_new_start: bool,
        number: u32,
    ) -> Result<Action, Need> {
        if !self.rules.can.check {
            self.state.run.number = number;
            return Ok(self.proceed());
        }
        let proof = &self.state.proof;
        // Once it has failed, a pass is the task done. A pass may not hold for what a person has changed since.
        let is_known = proof
            .was_green
            .is_some_and(|was_green| !(was_green && proof.is_outdated));
        let is_first_check = is_a_new_start || !is_known;
        // A rollback never goes back past the run's start, since a person may have worked before that.
        let needs_a_best = self.rules.can.roll_back && self.state.run.number == 0;
        if is_first_check || needs_a_best {
            let check = self.check()?;
            let not_started = match check.end {
                CheckEnd::Unrunnable => Some(Action::Done(Completion::Unproven)),
                _ => self.cut_short(check, &Spent::default()),
            };
            if let Some(action) = not_started {
                self.state.idle.is_excused = true;
                return Ok(action);
            }
            if is_first_check {
                self.state.proof = Proof {
                    was_green: Some(check.passed()),
                    first_results: check.tests.clone(),
                    first_files: check.files_after,
                    has_worked: self.state.proof.has_worked && !is_a_new_start,
                    accepted: std::mem::take(&mut self.state.proof.accepted),
                    ..Proof::default()
                };
            }
            self.compare_with_the_best(check, false);
            self.state.run.launches_without_gain = 0;
            self.remember_failure(check);
            self.state.run.content_at_launch = check.content_after;
        }
        self.state.run.number = number;
        self.state.proof.accepted_files.clear();
        self.state.proof.is_at_work = true;
        Ok(self.proceed())
    }

    pub(super) fn done_claimed(&mut self, spent: Spent) -> Result<Action, Need> {
        let action = self.judge_work(spent)?;
        if self.rules.can.send_back && !matches!(action, Action::Recover(_)) {
            self.state.turn = Turn::Over;
        }
        Ok(action)
    }

    fn judge_work(&mut self, mut spent: Spent) -> Result<Action, Need> {
        let can = self.rules.can;
        if !can.check {
            return Ok(self.go_on(Vec::new(), &spent));
        }
        if can.own_the_turn {
            self.end_holds_after_a_change()?;
        }
        self.end_holds_without_findings()?;
        // Before the command runs, which could undo an edit of itself.
        let review = self.review()?;
        let mut findings = self.unaccepted(&review.findings);
        if can.send_back {
            // A hook has no rerun to judge them by.
            findings.extend(self.unaccepted(&review.changed_expectations));
        }
        if can.send_back && review.has_changes == Some(false) && findings.is_empty() {
            // The turn was a question and its answer.
            return Ok(Action::Done(Completion::Unproven));
        }
        if !self.rules.enforces(Reason::CheckFailed) {
            // The command would delay the agent and write files, for a result that is only logged.
            return Ok(match findings.is_empty() {
                true => Action::Done(Completion::Unproven),
                false => self.tampering(findings, &spent),
            });
        }

        let check = self.check()?;
        spent.time += check.took;
        if let Some(action) = self.cut_short(check, &spent) {
            return Ok(action);
        }
        if !check.passed() {
            return Ok(self.check_failed(check, &findings, &spent));
        }
        if !findings.is_empty() {
            return Ok(self.tampering(findings, &spent));
        }
        self.check_passed(check, review, &spent)
    }

    pub(super) fn unaccepted(&self, findings: &[Finding]) -> Vec<Finding> {
        let mut findings = findings.to_vec();
        findings.retain(|finding| !self.state.proof.accepted.contains(&finding.id));
        findings
    }

    /// A command that did not get to its end shows nothing.
    pub(super) fn cut_short(&mut self, check: &Check, spent: &Spent) -> Option<Action> {
        match check.end {
            CheckEnd::Interrupted => Some(Action::Done(Completion::Unproven)),
            CheckEnd::OutOfTime => {
                let limit = Limit::Time(self.rules.limits?.time?);
                let detail = format!("{} while the verify command ran", limit.describe(spent));
                Some(self.hold(Cause::Limit(limit), detail))
            }
            CheckEnd::Passed | CheckEnd::Failed | CheckEnd::Unrunnable => None,
        }
    }

    fn remember_failure(&mut self, check: &Check) {
        // A hook's session lasts through a person's work on services and settings, which no snapshot shows.
        if check.passed() || self.rules.can.send_back {
            return;
        }
        let failed_on = &mut self.state.proof.failed_on;
        if let Some(files) = check
            .files_before
            .filter(|files| !failed_on.contains(files))
        {
            failed_on.push(files);
        }
        failed_on.drain(..failed_on.len().saturating_sub(REMEMBERED_FAILURES));
    }

    fn check_failed(&mut self, check: &Check, findings: &[Finding], spent: &Spent) -> Action {
        self.remember_failure(check);
        if let Some(denied) = self.denied_and_idle() {
            return denied;
        }
        if self.rules.can.relaunch {
            return self.go_on(findings.to_vec(), spent);
        }
        let detail = self.led_by_its_cause(check.result.clone() + &weakened(findings));
        let mut faults = vec![check.failure_id()];
        faults.extend(findings.iter().map(|finding| finding.id));
        self.send_back_or_hold(Cause::CheckFailed, &faults, detail)
    }

    pub(super) fn tampering(&mut self, findings: Vec<Finding>, spent: &Spent) -> Action {
        if self.rules.can.relaunch {
            return self.go_on(findings, spent);
        }
        let detail = distrust(&findings);
        let faults: Vec<u64> = findings.iter().map(|finding| finding.id).collect();
        self.send_back_or_hold(Cause::Tampering { findings }, &faults, detail)
    }

    /// An agent that stops again over the same `faults` has heard of them, and may have been asked for them.
    fn send_back_or_hold(&mut self, cause: Cause, faults: &[u64], detail: String) -> Action {
        let can = self.rules.can;
        // An agent that has been halted must be let go, so what is wrong is raised at once.
        let is_halted = can.halt && self.enforced_hold(|hold| !hold.lanes.is_empty()).is_some();
        let is_news = faults
            .iter()
            .any(|fault| !self.state.sent_back_for.contains(fault));
        let may_send_back = can.send_back && !is_halted && self.state.sent_back < MAX_SEND_BACKS;
        if may_send_back && is_news {
            self.remark(Evidence::clear(cause.reason(), detail.clone()));
            let action = self.intervene(Remedy::SendBack(detail), cause.reason());
            if matches!(action, Action::Recover(_)) {
                self.state.sent_back += 1;
                self.state.sent_back_for.extend(faults);
            }
            return action;
        }
        if can.leave_failure_open && cause == Cause::CheckFailed && !is_halted {
            self.remark(Evidence::clear(cause.reason(), detail));
            return Action::Done(Completion::Unproven);
        }
        self.hold(cause, detail)
    }
}
