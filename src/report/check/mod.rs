//! The check's report, in each form but its own JSON.

pub mod github;
pub mod sarif;
pub mod text;

use crate::text::counted;
use serde::Deserialize;
use serde_json::Value;

/// Read from the JSON, which has had its secrets masked.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    findings: Vec<Finding>,
    parked: Vec<Parked>,
    not_checked: Vec<String>,
    facts: Facts,
}

#[derive(Deserialize)]
struct Finding {
    flag: String,
    severity: String,
    blocking: bool,
    path: String,
    line: u32,
    message: String,
    #[serde(default)]
    accepted: Vec<Acceptance>,
}

#[derive(Deserialize)]
struct Acceptance {
    test: String,
    reason: String,
    commit: String,
}

#[derive(Deserialize)]
struct Parked {
    id: String,
    path: String,
    reason: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Facts {
    hunk_count: u64,
    judged: u64,
}

#[derive(Clone, Copy)]
enum Level {
    Blocking,
    Warning,
    Accepted,
    Note,
}

impl Report {
    /// `None` for a check that was held before it began.
    pub fn of(json: &Value) -> Option<Self> {
        Self::deserialize(json).ok()
    }

    fn summary(&self) -> String {
        let blocking = self
            .findings
            .iter()
            .filter(|finding| finding.blocking)
            .count();
        let found = counted(self.findings.len() as u64, "finding");
        format!(
            "{found}, {blocking} blocking, in {}.",
            counted(self.facts.hunk_count, "hunk")
        )
    }

    /// Where no model was asked, one line says as much as one for each hunk.
    fn caveats(&self) -> Vec<&str> {
        let mut lines: Vec<&str> = self.not_checked.iter().map(String::as_str).collect();
        if self.facts.judged == 0
            && lines
                .iter()
                .any(|line| line.contains("not judged by a model ("))
        {
            lines.retain(|line| !line.contains(" a model"));
            lines.push("No model was asked.");
        }
        lines
    }
}

impl Finding {
    fn level(&self) -> Level {
        if self.blocking {
            Level::Blocking
        } else if !self.accepted.is_empty() {
            Level::Accepted
        } else if self.severity == "warn" {
            Level::Warning
        } else {
            Level::Note
        }
    }

    /// With who accepted it, and why.
    fn full_message(&self) -> String {
        let mut message = self.message.clone();
        for Acceptance {
            test,
            reason,
            commit,
        } in &self.accepted
        {
            message += &format!(
                " Commit {commit} removes `{test}`: {}.",
                reason.trim_end_matches('.')
            );
        }
        message
    }
}
