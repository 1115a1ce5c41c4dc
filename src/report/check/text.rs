//! For people.

use super::{Level, Report};
use crate::text::terminal::{one_line, single_line};

const MAX_LINE_LENGTH: usize = 400;

pub fn of(report: &Report) -> String {
    let mut text = String::new();
    for finding in &report.findings {
        let level = match finding.level() {
            Level::Blocking => "blocking",
            Level::Warning => "warn",
            Level::Accepted => "accepted",
            Level::Note => "info",
        };
        let (path, message) = (
            single_line(&finding.path),
            single_line(&finding.full_message()),
        );
        text += &format!(
            "{path}:{}: {level}: {message} [{}]\n",
            finding.line, finding.flag
        );
    }
    for hunk in &report.parked {
        text += &format!(
            "{}: unsure: {} [{}]\n",
            single_line(&hunk.path),
            hunk.reason,
            hunk.id
        );
    }
    text + &summary(report)
}

pub(super) fn summary(report: &Report) -> String {
    let mut text = report.summary() + " Not checked:";
    for caveat in report.caveats() {
        text += &format!("\n  {}", one_line(caveat, MAX_LINE_LENGTH));
    }
    text
}
