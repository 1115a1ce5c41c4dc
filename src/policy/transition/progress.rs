//! How a launch's test results compare with the run's best.

use super::Transition;
use crate::policy::state::Best;
use crate::policy::{Check, TestResults};

#[derive(Default)]
pub(super) struct Progress {
    pub is_better: bool,
    /// Tests that passed at the best fail, and nothing makes up for that.
    pub has_regressed: bool,
    pub newly_failing: Vec<String>,
    /// What it was compared with.
    pub earlier_best: Option<Best>,
}

impl Transition<'_> {
    /// A result that a finding `is_blocked` by never becomes the best.
    pub(super) fn compare_with_the_best(&mut self, check: &Check, is_blocked: bool) -> Progress {
        let run = &mut self.state.run;
        let earlier_best = run.best.clone();
        let best_rank = earlier_best
            .as_ref()
            .and_then(|best| best.tests.rank(best.has_passed));
        let rank = check.tests.rank(check.passed());
        let is_better = !is_blocked && rank > best_rank;
        if !is_blocked && rank.is_some() && rank >= best_rank {
            run.best = Some(Best {
                launch: run.number,
                has_passed: check.passed(),
                tests: check.tests.clone(),
            });
        }
        if is_better || (check.passed() && !is_blocked) {
            run.launches_without_gain = 0;
        } else {
            run.launches_without_gain += 1;
        }

        let Some(best) = earlier_best.as_ref().filter(|_| !check.passed()) else {
            return Progress {
                is_better,
                earlier_best,
                ..Progress::default()
            };
        };
        // A runner that stops at the first failure reaches new tests as it gets further.
        let has_got_further = is_better && check.tests.executed() != best.tests.executed();
        let newly_failing = newly_failing(best, &check.tests).filter(|_| !has_got_further);
        // With no new failure, fewer tests pass only because some are gone.
        let has_only_fewer_tests =
            newly_failing.as_ref().is_some_and(Vec::is_empty) && check.tests.failed > Some(0);
        // As when a test is written before its code.
        let has_only_more_tests = best.tests.passed.is_some()
            && check.tests.passed >= best.tests.passed
            && check.tests.failed > Some(0);
        Progress {
            is_better,
            has_regressed: rank < best_rank && !has_only_fewer_tests && !has_only_more_tests,
            newly_failing: newly_failing.unwrap_or_default(),
            earlier_best,
        }
    }
}

/// `None` where the names are not all known.
fn newly_failing(best: &Best, now: &TestResults) -> Option<Vec<String>> {
    let before = match &best.tests.failing {
        _ if best.has_passed => &[][..],
        Some(names) if names.len() < TestResults::MAX_NAMES => names,
        _ => return None,
    };
    let mut names = now.failing.clone()?;
    names.retain(|name| !before.contains(name));
    Some(names)
}
