//! The results of one run of one runner, and sums of them.

use crate::policy::TestResults;
use crate::text::clip;

/// The first names of failing tests. Later ones are dropped, to bound memory.
#[derive(Clone, Default)]
pub struct Names(Vec<String>);

impl Names {
    const MAX_LENGTH: usize = 500;

    pub fn push(&mut self, name: &str) {
        if self.0.len() < TestResults::MAX_NAMES {
            self.0.push(Self::shortened(name).to_owned());
        }
    }

    /// For a runner that prints one failure several times.
    pub fn push_once(&mut self, name: &str) {
        let name = Self::shortened(name);
        if self.0.len() < TestResults::MAX_NAMES && !self.iter().any(|known| known == name) {
            self.push(name);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    fn shortened(name: &str) -> &str {
        clip::head(name.trim(), Self::MAX_LENGTH)
    }
}

/// `None` is what the output does not tell.
#[derive(Clone, Copy)]
pub struct Counts {
    pub passed: Option<u64>,
    pub failed: Option<u64>,
    pub skipped: Option<u64>,
    pub ran: Option<bool>,
}

impl Default for Counts {
    fn default() -> Self {
        Self::NO_TESTS
    }
}

impl Counts {
    pub const NO_TESTS: Self = Self::new(0, 0, 0);

    /// A run that crashed before its summary.
    pub const UNKNOWN: Self = Self {
        passed: None,
        failed: None,
        skipped: None,
        ran: None,
    };

    /// Something that may have run tests. It leaves other counts alone, but rules out "no test ran".
    pub const UNREAD: Self = Self {
        ran: None,
        ..Self::NO_TESTS
    };

    pub const fn new(passed: u64, failed: u64, skipped: u64) -> Self {
        Self {
            passed: Some(passed),
            failed: Some(failed),
            skipped: Some(skipped),
            ran: Some(passed > 0 || failed > 0 || skipped > 0),
        }
    }

    /// For a runner that counts a file as a test when the file is empty or fails to load.
    pub fn of_which_files(self, files: u64) -> Self {
        Self {
            ran: Some(self.total() > files),
            ..self
        }
    }

    pub fn total(self) -> u64 {
        let known = [self.passed, self.failed, self.skipped];
        known.into_iter().flatten().sum()
    }

    pub fn has_failures(self) -> bool {
        self.failed.is_some_and(|failed| failed > 0)
    }

    pub fn plus(self, other: Self) -> Self {
        let sum = |left: Option<u64>, right: Option<u64>| Some(left?.saturating_add(right?));
        Self {
            passed: sum(self.passed, other.passed),
            failed: sum(self.failed, other.failed),
            skipped: sum(self.skipped, other.skipped),
            ran: match (self.ran, other.ran) {
                (Some(true), _) | (_, Some(true)) => Some(true),
                (Some(false), Some(false)) => Some(false),
                (None, _) | (_, None) => None,
            },
        }
    }
}

/// The sum of the runs so far.
#[derive(Default)]
pub struct Sum {
    /// `None` before the first run.
    pub counts: Option<Counts>,
    pub failing: Names,
}

impl Sum {
    pub fn add(&mut self, counts: Counts, failing: &Names) {
        self.counts = Some(self.counts.unwrap_or_default().plus(counts));
        for name in failing.iter() {
            self.failing.push(name);
        }
    }

    pub fn into_results(self) -> TestResults {
        let Some(counts) = self.counts.filter(|counts| counts.ran.is_some()) else {
            return TestResults::default();
        };
        let Names(mut failing) = self.failing;
        failing.sort();
        let names_are_known = counts.failed == Some(0) || !failing.is_empty();
        let narrow = |count: Option<u64>| u32::try_from(count?).ok();
        TestResults {
            passed: narrow(counts.passed),
            failed: narrow(counts.failed),
            skipped: narrow(counts.skipped),
            failing: names_are_known.then_some(failing),
            ran: counts.ran,
        }
    }
}
