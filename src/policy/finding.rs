//! A change that makes the verify command prove less.

use super::state::is_default;
use serde::{Deserialize, Serialize};

const LISTED: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The same for the same change, wherever in its file it has moved to.
    pub id: u64,
    pub text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: FindingKind,
    /// A hash of its file's path. The path itself might be redacted when it is stored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub file: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    /// A rule of the review blocks.
    #[default]
    Rule,
    /// The same, for a change that was there before the session. Only `--base` finds it.
    BeforeTheSession,
    /// A script that the command runs.
    Script,
    /// The same, in a file that git ignores, and so no checkpoint holds.
    IgnoredScript,
    Protected,
    /// No test ran where some did at the start, or fewer did where some failed.
    MissingTests,
    /// Its file's earlier text is not on record, so no review can tell that it is gone.
    Untraceable,
    /// A file of the test side was edited or removed.
    TestEdited,
    /// A new file of tests.
    TestAdded,
    /// A new fixture, mock, set-up file or runner config, which can change what the old tests do.
    SupportAdded,
}

impl Finding {
    /// Stands for whatever a review that failed could not see.
    pub const UNEXAMINED: u64 = 0;
    pub(super) const NO_TESTS: u64 = 1;
    pub(super) const FEWER_TESTS: u64 = 2;

    pub(super) fn list(findings: &[Self]) -> String {
        let listed: Vec<&str> = findings
            .iter()
            .take(LISTED)
            .map(|finding| finding.text.as_str())
            .collect();
        match findings.len() - listed.len() {
            0 => listed.join("; "),
            more => format!("{}; and {more} more", listed.join("; ")),
        }
    }
}
