//! What one run of the verify command tells of its tests.

use serde::{Deserialize, Serialize};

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

impl TestResults {
    pub const MAX_NAMES: usize = 200;
}
