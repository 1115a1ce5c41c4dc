//! What one run of the verify command tells of its tests.

use serde::{Deserialize, Serialize};
use std::cmp::Reverse;

/// `None` is what the output does not tell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestResults {
    pub passed: Option<u32>,
    pub failed: Option<u32>,
    pub skipped: Option<u32>,
    /// Sorted, and spelt as the runner spells them. At most [`MAX_NAMES`](Self::MAX_NAMES).
    pub failing: Option<Vec<String>>,
    /// Whether a real test passed, failed or was skipped. Node counts a file with no test as a pass.
    pub ran: Option<bool>,
}

/// What the verify command made of the files at one moment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tested {
    pub passed: bool,
    pub tests: TestResults,
    /// A finding stands against them.
    pub is_blocked: bool,
}

impl Tested {
    /// In a few words, such as `2 failing`.
    pub fn brief(&self) -> String {
        match (self.passed, self.tests.failed, self.tests.passed) {
            (false, Some(failed @ 1..), _) => format!("{failed} failing"),
            (false, _, _) => "failing".into(),
            (true, _, _) if self.is_blocked => "weakened".into(),
            (true, _, Some(passed @ 1..)) => format!("{passed} passing"),
            (true, _, _) => "passing".into(),
        }
    }
}

impl TestResults {
    pub const MAX_NAMES: usize = 200;

    /// Whether a test passed or failed. One that was skipped proves nothing.
    pub fn has_executed_any(&self) -> Option<bool> {
        if self.ran == Some(false) {
            return Some(false);
        }
        match (self.passed, self.failed) {
            (Some(0), Some(0)) => Some(false),
            (Some(1..), _) | (_, Some(1..)) => Some(true),
            _ => self.ran,
        }
    }

    /// How many passed or failed, if that is known and not 0.
    pub fn executed(&self) -> Option<u32> {
        let sum = self.passed?.saturating_add(self.failed?);
        (self.has_executed_any() == Some(true)).then_some(sum)
    }

    /// Higher is better. Where the output does not count passes, fewer failures are.
    /// `None` for a command that failed and told nothing of its tests.
    pub fn rank(&self, has_passed: bool) -> Option<impl Ord + use<>> {
        let executed_any = self.has_executed_any();
        let has_run_tests = executed_any == Some(true);
        let passes = self.passed.filter(|_| has_run_tests);
        let fewer_failures = Reverse(self.failed.filter(|_| passes.is_none()));
        let tells_anything = has_passed || executed_any.is_some();
        tells_anything.then_some((passes, has_passed, has_run_tests, fewer_failures))
    }

    /// Such as `2 failed, 39 passed`. `None` if no count above 0 is known.
    pub fn counts(&self) -> Option<String> {
        let counts = [
            (self.failed, "failed"),
            (self.passed, "passed"),
            (self.skipped, "skipped"),
        ];
        let mut told = Vec::new();
        for (count, word) in counts {
            if let Some(count @ 1..) = count {
                told.push(format!("{count} {word}"));
            }
        }
        (!told.is_empty()).then(|| told.join(", "))
    }
}
