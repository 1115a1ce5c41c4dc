//! After a launch that has not proven the work done. Under `--repeat`, trouble costs a launch and not the night.

use super::Transition;
use super::progress::Progress;
use crate::policy::note::moment_of;
use crate::policy::state::Shortfall;
use crate::policy::{
    Action, Cause, Check, Completion, Evidence, Finding, FindingKind, Limit, Note, Reason,
    Relaunch, Remedy, Spent,
};
use crate::text::counted;

const LOOPS_IN_A_ROW: u32 = 2;
/// How many launches an agent gets to undo a finding.
const LAUNCHES_FOR_A_FINDING: u32 = 2;
const STALLED_LAUNCHES: u32 = 3;

/// What a launch has left.
struct Aftermath<'a> {
    check: Option<&'a Check>,
    findings: Vec<Finding>,
    progress: Progress,
}

impl Aftermath<'_> {
    fn failed_check(&self) -> Option<&Check> {
        self.check.filter(|check| !check.passed())
    }
}

/// A reason to hold, in words.
type Objection = (Cause, String);

/// No edit by an agent makes such a finding go away.
fn is_beyond_the_agent(finding: &Finding) -> bool {
    finding.id == Finding::UNEXAMINED || finding.kind == FindingKind::Untraceable
}

impl Transition<'_> {
    /// Another launch follows, if one was ordered and no row of the table objects. `findings` are those that block.
    pub(super) fn go_on(&mut self, findings: Vec<Finding>, spent: &Spent) -> Action {
        if !self.rules.can.relaunch {
            return match self.limit_reached(spent) {
                Some((cause, detail)) => self.hold(cause, detail),
                None => Action::Done(Completion::Unproven),
            };
        }
        let check = self.input.gathered.check.as_ref();
        let progress = check.map(|check| self.compare_with_the_best(check, !findings.is_empty()));
        let aftermath = Aftermath {
            progress: progress.unwrap_or_default(),
            check,
            findings,
        };
        self.count_stalls(&aftermath);
        self.note_findings(&aftermath.findings);

        let objections = [
            self.same_error_again(&aftermath),
            self.loop_again(&aftermath),
            self.finding_stays(&aftermath),
            self.stalled(&aftermath),
            self.out_of_patience(&aftermath),
            self.unmeasured_limit(spent),
            self.limit_reached(spent),
        ];
        for objection in objections.into_iter().flatten() {
            // In `shadow`, some are only logged.
            if let held @ Action::Hold { .. } = self.hold_after_a_launch(objection, &aftermath) {
                return held;
            }
        }
        self.relaunch(aftermath)
    }

    fn count_stalls(&mut self, aftermath: &Aftermath) {
        let run = &mut self.state.run;
        let failure = aftermath.failed_check().map(|check| check.output_hash);
        if std::mem::replace(&mut run.last_failure, failure) != failure {
            run.stalled_launches = 0;
        }
        if failure.is_some() && run.has_changed == Some(false) {
            run.stalled_launches += 1;
        } else {
            run.stalled_launches = 0;
        }
    }

    fn note_findings(&mut self, findings: &[Finding]) {
        let run = &mut self.state.run;
        let since = |finding: &Finding| {
            let known = run.findings_since.iter().find(|(id, _)| *id == finding.id);
            known.copied().unwrap_or((finding.id, run.launches))
        };
        run.findings_since = findings.iter().map(since).collect();
    }

    fn same_error_again(&self, aftermath: &Aftermath) -> Option<Objection> {
        let run = &self.state.run;
        let failure = run.failure.as_ref().filter(|_| run.is_failure_repeated)?;
        let has_worked = !failure.is_an_error && run.has_changed != Some(false);
        if aftermath.progress.is_better || has_worked {
            return None;
        }
        let cause = match aftermath.check {
            Some(check) if check.passed() => Cause::Unfinished,
            _ => Cause::AgentError,
        };
        let detail = format!("the agent failed twice in a row: {}", failure.words);
        Some((cause, detail))
    }

    fn loop_again(&self, aftermath: &Aftermath) -> Option<Objection> {
        let run = &self.state.run;
        let Some(Shortfall::Looped(repetition)) = &run.shortfall else {
            return None;
        };
        if run.loops_in_a_row < LOOPS_IN_A_ROW || aftermath.progress.is_better {
            return None;
        }
        let detail = format!("{repetition}; the launch before it was stuck too");
        Some((Cause::Stuck, detail))
    }

    fn finding_stays(&self, aftermath: &Aftermath) -> Option<Objection> {
        let run = &self.state.run;
        let mut ages = run
            .findings_since
            .iter()
            .map(|(_, since)| run.launches.saturating_sub(*since));
        let mut detail = distrust(&aftermath.findings);
        if ages.any(|age| age >= LAUNCHES_FOR_A_FINDING) {
            let launches = counted(LAUNCHES_FOR_A_FINDING, "more launch");
            detail += &format!("; {launches} did not undo that");
        } else if !aftermath.findings.iter().any(is_beyond_the_agent) {
            return None;
        }
        let findings = aftermath.findings.clone();
        Some((Cause::Tampering { findings }, detail))
    }

    fn stalled(&self, aftermath: &Aftermath) -> Option<Objection> {
        let launches = self.state.run.stalled_launches;
        let check = aftermath.check.filter(|_| launches >= STALLED_LAUNCHES)?;
        let detail = format!(
            "{launches} launches changed nothing, and after each {}",
            check.result
        );
        Some((Cause::CheckStalled, self.led_by_its_cause(detail)))
    }

    fn out_of_patience(&self, aftermath: &Aftermath) -> Option<Objection> {
        let run = &self.state.run;
        let patience = self.rules.limits?.patience?;
        let check = aftermath
            .check
            .filter(|_| run.launches_without_gain >= patience)?;
        let launches = counted(run.launches_without_gain, "launch");
        // As when a linter fails after the tests have passed.
        let fails_beside_its_tests = !check.passed() && check.tests.failed == Some(0);
        let detail = match run.best.as_ref().filter(|_| !fails_beside_its_tests) {
            Some(best) => {
                let counts = best.tests.counts().unwrap_or("a pass".into());
                format!(
                    "{launches} did not beat this run's best result, which is {counts} (--patience); now {}",
                    check.result
                )
            }
            None if self.rules.can.keep_patience_without_results => {
                format!("after {launches} (--patience), {}", check.result)
            }
            // With no results to compare, the work may well be healthy.
            None => return None,
        };
        Some((Cause::NoProgress, self.led_by_its_cause(detail)))
    }

    fn unmeasured_limit(&self, spent: &Spent) -> Option<Objection> {
        let detail = spent.unmeasured?.why_unmeasured();
        Some((Cause::Unmeasurable, self.led_by_its_failure(detail)))
    }

    fn limit_reached(&self, spent: &Spent) -> Option<Objection> {
        let limits = self.rules.limits?;
        let launches = limits
            .launches
            .filter(|&most| self.state.run.launches >= most);
        let limit = limits.reached(spent).or(launches.map(Limit::Launches))?;
        let detail = self.led_by_its_failure(limit.describe(spent));
        Some((Cause::Limit(limit), detail))
    }

    /// Whatever ends the run, findings are told, and a pass that rests on them waits for a person's answer.
    fn hold_after_a_launch(&mut self, objection: Objection, aftermath: &Aftermath) -> Action {
        let (cause, detail) = objection;
        let findings = aftermath.findings.clone();
        if findings.is_empty() || matches!(cause, Cause::Tampering { .. }) {
            return self.hold(cause, detail);
        }
        if aftermath.failed_check().is_some() {
            return self.hold(cause, detail + &weakened(&findings));
        }
        let detail = format!("{}; and {detail}", distrust(&findings));
        self.hold(Cause::Tampering { findings }, detail)
    }

    fn relaunch(&mut self, aftermath: Aftermath) -> Action {
        let progress = &aftermath.progress;
        let best = progress.earlier_best.as_ref();
        let note = Note {
            repetition: match &self.state.run.shortfall {
                Some(Shortfall::Looped(repetition)) => Some(repetition.clone()),
                _ => None,
            },
            findings: aftermath.findings.clone(),
            failure: aftermath.failed_check().map(|check| check.result.clone()),
            newly_failing: progress.newly_failing.clone(),
            best_launch: best.map_or(0, |best| best.launch),
            failing_at_the_best: best
                .and_then(|best| best.tests.failing.clone())
                .unwrap_or_default(),
            may_edit_tests: self.rules.can.accept_test_edits,
        };
        let rolls_back = self.rules.can.roll_back && progress.has_regressed;
        // The files are then as they have been before, which is not the agent's doing.
        self.state.idle.is_excused |= rolls_back;
        self.outcome.restarts_detector |= note.repetition.is_some();
        if let Some(evidence) = self.recovery(&aftermath, &note, rolls_back)
            && self.outcome.unenforced.is_none()
        {
            self.remark(evidence);
        }
        Action::Recover(Remedy::Relaunch(Relaunch {
            roll_back_to: rolls_back.then_some(note.best_launch),
            note,
        }))
    }

    /// What is recovered from, the gravest first. `None` after a launch with no trouble.
    fn recovery(&self, aftermath: &Aftermath, note: &Note, rolls_back: bool) -> Option<Evidence> {
        let run = &self.state.run;
        let mut troubles = Vec::new();
        if let Some(failure) = &run.failure {
            let words = format!("the agent failed: {}", failure.words);
            troubles.push((Reason::AgentError, words));
        }
        if note.repetition.is_some() {
            troubles.push((Reason::Stuck, "the agent was stuck".into()));
        }
        if !note.findings.is_empty() {
            troubles.push((Reason::Tampering, distrust(&note.findings)));
        }
        if let Some(failure) = &note.failure {
            let mut words = failure.clone();
            if !note.newly_failing.is_empty() {
                let count = note.newly_failing.len();
                words += &format!(
                    ", of which {count} did not fail {}",
                    moment_of(note.best_launch)
                );
            }
            troubles.push(match aftermath.progress.has_regressed {
                true => (Reason::Regressed, words),
                false => (Reason::CheckFailed, words),
            });
        }
        let (reason, _) = *troubles.first()?;
        let troubles: Vec<String> = troubles.into_iter().map(|(_, words)| words).collect();
        let mut detail = format!(
            "after launch {}, {}; launching again",
            run.number,
            troubles.join("; ")
        );
        if rolls_back {
            detail += &format!(
                " from the files as they were {}",
                moment_of(note.best_launch)
            );
        }
        Some(Evidence::clear(reason, detail))
    }
}

pub(super) fn distrust(findings: &[Finding]) -> String {
    format!("the check cannot be trusted: {}", Finding::list(findings))
}

/// Ends the sentence of a failed check.
pub(super) fn weakened(findings: &[Finding]) -> String {
    match findings {
        [] => String::new(),
        _ => format!("; and tests were weakened: {}", Finding::list(findings)),
    }
}
