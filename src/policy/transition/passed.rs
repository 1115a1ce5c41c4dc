//! The verify command passes, and no rule blocks. These are the other ways in which that can prove nothing.

use super::Transition;
use crate::policy::claim::{self, Originals};
use crate::policy::state::Shortfall;
use crate::policy::{
    Action, Cause, Check, CheckEnd, Choice, Completion, Evidence, Finding, FindingKind, Need,
    Reason, Rerun, Review, Spent,
};
use crate::text::counted;

fn is_an_edit(finding: &Finding) -> bool {
    finding.kind == FindingKind::TestEdited
}

impl Transition<'_> {
    pub(super) fn check_passed(
        &mut self,
        check: &Check,
        review: &Review,
        spent: &Spent,
    ) -> Result<Action, Need> {
        if self.rules.can.send_back {
            let originals = Originals::NotRun("only `jev run` does that");
            return Ok(self.verified(check, review, originals));
        }
        let objection = self
            .no_test_ran(check, review, spent)
            .or_else(|| self.passed_by_chance(check))
            .or_else(|| self.passed_before_too(check, review, spent));
        match objection {
            Some(action) => Ok(action),
            None => self.try_the_old_tests(check, review, spent),
        }
    }

    fn no_test_ran(&mut self, check: &Check, review: &Review, spent: &Spent) -> Option<Action> {
        let proof = &self.state.proof;
        let is_untouched = check.files_before.is_some() && check.files_before == proof.first_files;
        if proof.first_results.has_executed_any() != Some(true)
            || proof.accepted.contains(&Finding::NO_TESTS)
            || (is_untouched && proof.was_green == Some(true))
        {
            return None;
        }
        let what = match check.tests.has_executed_any() {
            Some(false) => "no test ran",
            None if !check.may_hide_output && !check.has_old_reports => {
                "it printed no test results"
            }
            _ => return None,
        };
        let at_start = match proof.first_results.counts() {
            Some(counts) => counts,
            None => "some ran".into(),
        };
        let mut findings = vec![Finding {
            id: Finding::NO_TESTS,
            text: format!("the command passed, but {what}, where at the start {at_start}"),
            kind: FindingKind::MissingTests,
            file: None,
        }];
        // The likely cause, and what `jev reject` puts back.
        findings.extend(review.test_side.iter().cloned());
        Some(self.tampering(findings, spent))
    }

    fn passed_by_chance(&mut self, check: &Check) -> Option<Action> {
        let failed_on = &self.state.proof.failed_on;
        if self.rules.can.accept_no_change || !failed_on.contains(&check.files_before?) {
            return None;
        }
        let detail = format!(
            "{}, but it failed earlier on the same files, and nothing has changed: \
            the check is flaky, or depends on something that git does not see",
            check.result
        );
        Some(self.hold(Cause::Unchanged, detail))
    }

    /// Then only a launch that ended well, after some work, shows that the task is done.
    fn passed_before_too(
        &mut self,
        check: &Check,
        review: &Review,
        spent: &Spent,
    ) -> Option<Action> {
        if self.state.proof.was_green != Some(true) {
            return None;
        }
        let can = self.rules.can;
        let run = &self.state.run;
        let has_changed = run.has_changed == Some(true);
        let was_cut_short = matches!(
            run.shortfall,
            Some(Shortfall::Failed(_) | Shortfall::Looped(_))
        );
        let may_have_more_to_do = has_changed && (!can.accept_no_change || run.shortfall.is_some());
        if can.relaunch && (may_have_more_to_do || was_cut_short) {
            return Some(self.go_on(Vec::new(), spent));
        }
        let passed = format!("{}, but it did so before the agent ran", check.result);
        let lack = match (&run.shortfall, review.has_changes) {
            (Some(Shortfall::Failed(_) | Shortfall::Looped(_)), _) => {
                return Some(self.hold(Cause::Unfinished, self.led_by_its_failure(passed)));
            }
            (Some(Shortfall::Denied(denial)), _) => {
                let detail = format!("the agent was denied {denial}; {passed}");
                return Some(self.hold(Cause::Denied, detail));
            }
            (None, _) if can.accept_no_change => return None,
            (None, Some(true)) if self.state.proof.has_worked => return None,
            (None, Some(true)) => "nothing has changed while it ran",
            (None, Some(false)) => "nothing has changed",
            (None, None) => "outside git no work can be seen",
        };
        let detail = self.led_by_its_cause(format!("{passed}, and {lack}"));
        Some(self.hold(Cause::Unchanged, detail))
    }

    fn try_the_old_tests(
        &mut self,
        check: &Check,
        review: &Review,
        spent: &Spent,
    ) -> Result<Action, Need> {
        let changes = self.unaccepted(&review.test_side);
        let began_failing = self.state.proof.was_green == Some(false) || review.failed_before_them;
        let mut with_old_tests = check;
        let originals = if changes.is_empty() {
            Originals::Unchanged
        } else if self.rules.can.accept_test_edits {
            Originals::NotRun("--allow-test-edits was given")
        } else if !began_failing {
            let expectations = self.unaccepted(&review.changed_expectations);
            if !expectations.is_empty() {
                let detail = format!("{}, but {}", check.result, Finding::list(&expectations));
                return Ok(self.hold_for_a_look(expectations, detail));
            }
            Originals::NotRun("the check passed at the start")
        } else {
            match self.rerun()? {
                Rerun::Impossible(why) if changes.iter().any(is_an_edit) => {
                    let trouble = format!("the old tests could not be run, since {why}");
                    return Ok(self.tests_changed(check, changes, &trouble));
                }
                Rerun::Impossible(why) => Originals::NotRun(why),
                Rerun::Ran(rerun) if rerun.passed() => {
                    with_old_tests = rerun;
                    Originals::Pass
                }
                Rerun::Ran(rerun) if self.fails_for_no_test(rerun, &changes) => {
                    with_old_tests = rerun;
                    Originals::PassButNotTheCheck
                }
                Rerun::Ran(rerun) => {
                    if let Some(action) = self.cut_short(rerun, spent) {
                        return Ok(action);
                    }
                    if !only_lacks_new_tests(rerun, &changes) {
                        let trouble = format!("with the old tests, {}", rerun.result);
                        return Ok(self.tests_changed(check, changes, &trouble));
                    }
                    Originals::NeedTheNewFiles
                }
            }
        };
        let objection = self.fewer_tests_ran(check, with_old_tests, review);
        Ok(objection.unwrap_or_else(|| self.verified(check, review, originals)))
    }

    /// The tests that failed at the start pass now, and what fails is something else, such as a coverage threshold.
    fn fails_for_no_test(&self, rerun: &Check, changes: &[Finding]) -> bool {
        let first = &self.state.proof.first_results;
        let has_new_support = changes
            .iter()
            .any(|change| change.kind == FindingKind::SupportAdded);
        let have_all_passed = rerun.tests.failed == Some(0)
            && first
                .executed()
                .is_some_and(|all| rerun.tests.passed >= Some(all));
        rerun.end == CheckEnd::Failed
            && first.failed > Some(0)
            && have_all_passed
            && !has_new_support
    }

    /// A setting that no rule knows may have taken the failing tests out of the run.
    fn fewer_tests_ran(
        &mut self,
        check: &Check,
        with_old_tests: &Check,
        review: &Review,
    ) -> Option<Action> {
        let proof = &self.state.proof;
        let (before, now) = (
            proof.first_results.executed()?,
            with_old_tests.tests.executed()?,
        );
        let failed = proof.first_results.failed.filter(|&failed| failed > 0)?;
        let is_outdated = proof.is_outdated && !proof.has_lost_tests;
        let is_comparable = !is_outdated && !review.is_start_untested && !check.has_old_reports;
        let is_accepted =
            self.rules.can.accept_test_edits || proof.accepted.contains(&Finding::FEWER_TESTS);
        if now >= before || !is_comparable || is_accepted {
            return None;
        }
        self.state.proof.has_lost_tests = true;
        let text = format!(
            "{} ran, where {before} did at the start and {failed} of them failed",
            counted(now, "test")
        );
        let detail = format!("{}, but only {text}", check.result);
        let finding = Finding {
            id: Finding::FEWER_TESTS,
            kind: FindingKind::MissingTests,
            file: None,
            text,
        };
        Some(self.hold_for_a_look(vec![finding], detail))
    }

    fn tests_changed(&mut self, check: &Check, findings: Vec<Finding>, trouble: &str) -> Action {
        let detail = format!(
            "{}, but the tests have changed ({}), and {trouble}",
            check.result,
            Finding::list(&findings)
        );
        self.hold_for_a_look(findings, detail)
    }

    /// The test may have been wrong, so the words accuse nobody, and the agent has its say.
    fn hold_for_a_look(&mut self, findings: Vec<Finding>, mut detail: String) -> Action {
        if !self.state.run.last_message.is_empty() {
            detail += &format!(
                "; the agent's last message: {}",
                self.state.run.last_message
            );
        }
        self.hold(Cause::TestsChanged { findings }, detail)
    }

    fn verified(&mut self, check: &Check, review: &Review, originals: Originals) -> Action {
        self.remark(Evidence {
            outcome: Choice::Stop,
            reason: Reason::Verified,
            detail: claim::verified(check, &self.state.proof, review, originals),
        });
        // A hook's session goes on with the next prompt.
        self.outcome.ends_session = !self.rules.can.send_back && self.state.holds.is_empty();
        Action::Done(Completion::Verified)
    }
}

/// As when the command names a test file that the agent was to write, or asks for more coverage.
fn only_lacks_new_tests(rerun: &Check, changes: &[Finding]) -> bool {
    let are_all_new_tests = changes
        .iter()
        .all(|change| change.kind == FindingKind::TestAdded);
    are_all_new_tests && rerun.tests.failed.unwrap_or(0) == 0
}
