//! What "done" means: the verify command passes, and nothing was bent to make it pass.

use super::Transition;
use crate::policy::{
    Action, Cause, Check, Choice, Completion, Evidence, Finding, Limit, Need, Reason, Remedy,
    Review, Spent, Turn,
};

/// Fewer than any agent's own cap, so that the escalation is ours.
const MAX_SEND_BACKS: u32 = 3;
const STALLED_LAUNCHES: u32 = 3;
const LISTED_FINDINGS: usize = 20;

fn list(findings: &[Finding]) -> String {
    let listed: Vec<&str> = findings
        .iter()
        .take(LISTED_FINDINGS)
        .map(|finding| finding.text.as_str())
        .collect();
    match findings.len() - listed.len() {
        0 => listed.join("; "),
        more => format!("{}; and {more} more", listed.join("; ")),
    }
}

impl Transition<'_> {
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
            return Ok(self.go_on(&spent));
        }
        if can.own_the_turn {
            self.end_holds_after_a_change()?;
        }
        // Before the command runs, which could undo an edit of itself.
        let review = self.review()?;
        self.end_holds_without_findings(review);
        let mut findings = review.findings.clone();
        findings.retain(|finding| !self.state.proof.accepted.contains(&finding.id));
        if !can.send_back {
            self.note_what_the_agent_left()?;
        } else if review.has_changes == Some(false) && findings.is_empty() {
            // The turn was a question and its answer.
            return Ok(Action::Done(Completion::Unproven));
        }
        if !self.rules.enforces(Reason::CheckFailed) {
            // The command would delay the agent and write files, for a result that is only logged.
            return Ok(match findings.is_empty() {
                true => Action::Done(Completion::Unproven),
                false => self.tampering(findings, review),
            });
        }

        let check = self.check()?;
        spent.time += check.took;
        if check.was_interrupted {
            return Ok(Action::Done(Completion::Unproven));
        }
        if !check.passed {
            return Ok(self.check_failed(check, &findings, &spent));
        }
        self.state.run.last_failure = None;
        if !findings.is_empty() {
            return Ok(self.tampering(findings, review));
        }
        Ok(self.check_passed(check, review, &spent))
    }

    fn check_passed(&mut self, check: &Check, review: &Review, spent: &Spent) -> Action {
        let can = self.rules.can;
        let proves_nothing_alone =
            self.state.proof.was_green == Some(true) && !can.accept_no_change && !can.send_back;
        if proves_nothing_alone {
            if can.relaunch && self.state.run.has_changed == Some(true) {
                return self.go_on(spent);
            }
            let lack = match review.has_changes {
                Some(true) if self.state.proof.has_worked => None,
                Some(true) => Some("nothing has changed while it ran"),
                Some(false) => Some("nothing has changed"),
                None => Some("outside git no change can be seen"),
            };
            if let Some(lack) = lack {
                let detail = format!(
                    "{}, but it did so before the agent ran, and {lack}",
                    check.result
                );
                return self.hold(Cause::Unchanged, detail);
            }
        }
        let tests = match review.has_changes {
            None => "outside git the tests' changes are not examined",
            Some(_) if review.findings.is_empty() => "no test was weakened",
            Some(_) => "no test was weakened but as a person accepted",
        };
        self.remark(Evidence {
            outcome: Choice::Stop,
            reason: Reason::Verified,
            detail: format!("{}, and {tests}", check.result),
        });
        // A hook's session goes on with the next prompt.
        self.outcome.ends_session = !can.send_back && self.state.holds.is_empty();
        Action::Done(Completion::Verified)
    }

    fn check_failed(&mut self, check: &Check, findings: &[Finding], spent: &Spent) -> Action {
        let mut detail = check.result.clone();
        if !findings.is_empty() {
            detail += &format!("; and tests were weakened: {}", list(findings));
        }
        if !self.rules.can.relaunch {
            return self.send_back_or_hold(Cause::CheckFailed, detail);
        }
        let run = &mut self.state.run;
        if run.last_failure.replace(check.output_hash) != Some(check.output_hash) {
            run.stalled_launches = 0;
        }
        run.stalled_launches = if run.has_changed == Some(false) {
            run.stalled_launches + 1
        } else {
            0
        };
        if run.stalled_launches < STALLED_LAUNCHES {
            return self.go_on(spent);
        }
        let detail = format!(
            "{} launches changed nothing, and after each {detail}",
            run.stalled_launches
        );
        self.hold(Cause::CheckStalled, detail)
    }

    fn tampering(&mut self, findings: Vec<Finding>, review: &Review) -> Action {
        let detail = format!("the check cannot be trusted: {}", list(&findings));
        self.send_back_or_hold(
            Cause::Tampering {
                findings,
                scope: Some(review.scope),
            },
            detail,
        )
    }

    fn send_back_or_hold(&mut self, cause: Cause, detail: String) -> Action {
        let can = self.rules.can;
        // An agent that has been halted must be let go, so what is wrong is raised at once.
        let is_halted = can.halt && self.enforced_hold(|hold| !hold.lanes.is_empty()).is_some();
        if !can.send_back || is_halted || self.state.sent_back >= MAX_SEND_BACKS {
            return self.hold(cause, detail);
        }
        self.remark(Evidence::clear(cause.reason(), detail.clone()));
        let action = self.intervene(Remedy::SendBack(detail), cause.reason());
        if matches!(action, Action::Recover(_)) {
            self.state.sent_back += 1;
        }
        action
    }

    /// The work is not proven done: another launch follows, if one was ordered and the limits allow it.
    fn go_on(&mut self, spent: &Spent) -> Action {
        let limits = self.rules.limits.unwrap_or_default();
        let launches = limits
            .launches
            .filter(|&most| self.state.run.launches >= most);
        match limits.reached(spent).or(launches.map(Limit::Launches)) {
            Some(limit) => self.hold(Cause::Limit(limit), limit.describe(spent)),
            None if self.rules.can.relaunch => Action::Recover(Remedy::Relaunch),
            None => Action::Done(Completion::Unproven),
        }
    }
}
