//! What a verdict on "done" rests on: the review, the verify command, and its rerun with the old tests.

use super::state::is_default;
use super::{Finding, TestResults, Tested};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// The changes since the session or the turn began.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Review {
    /// `None` where the agent's work cannot be told from other changes, as outside git.
    pub has_changes: Option<bool>,
    /// Those that block.
    pub findings: Vec<Finding>,
    /// What tests now expect otherwise, with no change to the product.
    #[serde(skip_serializing_if = "is_default")]
    pub changed_expectations: Vec<Finding>,
    /// The findings that do not block.
    #[serde(skip_serializing_if = "is_default")]
    pub worth_a_look: Vec<String>,
    /// One for each file that the rerun would put back or take away.
    #[serde(skip_serializing_if = "is_default")]
    pub test_side: Vec<Finding>,
    /// The command failed before an earlier session made some of those changes.
    #[serde(skip_serializing_if = "is_default")]
    pub failed_before_them: bool,
    /// The command's first run was in another checkout, with other files.
    #[serde(skip_serializing_if = "is_default")]
    pub is_start_untested: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub has_edits_from_another_command: bool,
    /// Existing tests, each by its name and its file.
    #[serde(skip_serializing_if = "is_default")]
    pub edited_tests: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub removed_tests: Vec<String>,
    /// Files of the test side that changed, in which no existing test was seen to.
    #[serde(skip_serializing_if = "is_default")]
    pub other_test_files: Vec<String>,
    /// Files whose changes a person approved.
    #[serde(skip_serializing_if = "is_default")]
    pub accepted_files: Vec<String>,
    /// What the rules could not read, each with the reason.
    #[serde(skip_serializing_if = "is_default")]
    pub unread: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckEnd {
    Passed,
    #[default]
    Failed,
    /// The shell or a launcher could not find or start a part of it.
    Unrunnable,
    /// The run's time limit came first.
    OutOfTime,
    Interrupted,
}

/// One run of the verify command.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Check {
    pub end: CheckEnd,
    /// A sentence, with the counts. That of a failure has the failing tests, or else the end of the output.
    pub result: String,
    pub tests: TestResults,
    /// The command may keep a runner's output from us, so a lack of results shows nothing.
    pub may_hide_output: bool,
    /// JUnit reports were there already. A build tool may have taken some for up to date, and not run those tests.
    pub has_old_reports: bool,
    /// Equal for outputs that differ only in noise.
    pub output_hash: u64,
    pub took: Duration,
    /// The work in the worktree as the command left it.
    pub content_after: Option<u64>,
    /// Equal for equal files, logs too: as the command found them, and as it left them.
    pub files_before: Option<u64>,
    pub files_after: Option<u64>,
}

impl Check {
    pub fn passed(&self) -> bool {
        self.end == CheckEnd::Passed
    }

    /// `None` for a command that did not get to its end.
    pub fn tested(&self, is_blocked: bool) -> Option<Tested> {
        matches!(self.end, CheckEnd::Passed | CheckEnd::Failed).then(|| Tested {
            passed: self.passed(),
            tests: self.tests.clone(),
            is_blocked,
        })
    }

    /// Equal when the same tests fail, or where they are not named, for the same output.
    pub(super) fn failure_id(&self) -> u64 {
        match self.tests.failing.as_deref() {
            Some(names @ [_, ..]) => crate::text::hash(names.join("\n")),
            _ => self.output_hash,
        }
    }
}

/// The verify command again, with the test side as it was at the start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rerun {
    Ran(Check),
    /// With the reason.
    Impossible(String),
}
