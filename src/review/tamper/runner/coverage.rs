//! Coverage thresholds that were lowered or dropped.

use super::{contains_any, is_comment, squeezed};
use crate::review::tamper::finding::{At, Finding};
use crate::worktree::diff::{FileChange, Hunk, Mark};

const THRESHOLDS: &[&str] = &[
    "fail_under",
    "fail-under",
    "failunder",
    "branches",
    "lines",
    "functions",
    "statements",
    "minimum",
    "minimum_coverage",
    "target",
    "minvalue",
    "total",
];
/// In a file's path or a hunk, these show that its thresholds are about coverage.
const COVERAGE_SIGNS: &[&str] = &[
    "cov",
    "Cov",
    "nyc",
    "c8",
    "jacoco",
    "fail_under",
    "threshold",
    "<limit",
    "jest.config",
    "vitest.config",
];

struct Threshold {
    key: &'static str,
    value: f64,
}

/// Each threshold that the line sets.
fn thresholds(line: &str) -> Vec<Threshold> {
    let line = squeezed(line).to_ascii_lowercase();
    let threshold = |key: &'static str| {
        let (_, rest) = line.split_once(key)?;
        let rest = rest.trim_start_matches([':', '=', '>']);
        let number = rest
            .split(|c: char| !c.is_ascii_digit() && c != '.')
            .next()?;
        let value = number.parse().ok()?;
        Some(Threshold { key, value })
    };
    THRESHOLDS.iter().copied().filter_map(threshold).collect()
}

fn added_thresholds(file: &FileChange) -> impl Iterator<Item = Threshold> {
    file.marked(Mark::Added)
        .filter(|line| !is_comment(line))
        .flat_map(thresholds)
}

fn highest(thresholds: impl Iterator<Item = f64>) -> Option<f64> {
    thresholds.reduce(f64::max)
}

pub fn examine(files: &[(usize, &FileChange)], findings: &mut Vec<Finding>) {
    let in_any_file = files.iter().flat_map(|(_, file)| added_thresholds(file));
    let highest_anywhere = highest(in_any_file.map(|added| added.value));
    for &(index, file) in files {
        let added: Vec<Threshold> = added_thresholds(file).collect();
        let is_about_coverage = |hunk: &&Hunk| {
            contains_any(file.path(), COVERAGE_SIGNS) || contains_any(&hunk.body, COVERAGE_SIGNS)
        };
        let lines = file
            .hunks
            .iter()
            .filter(is_about_coverage)
            .flat_map(Hunk::lines);
        for line in lines.filter(|line| line.mark == Mark::Removed && !is_comment(line.text)) {
            for Threshold { key, value: old } in thresholds(line.text) {
                let new = highest(
                    added
                        .iter()
                        .filter(|added| added.key == key)
                        .map(|added| added.value),
                );
                // With none of its key in this file, it may have moved to another setting.
                if new.or(highest_anywhere).unwrap_or(0.0) < old {
                    let now = new.map_or("nothing".into(), |new| new.to_string());
                    let message =
                        format!("The coverage threshold `{key}` went from {old} to {now}.");
                    findings.push(Finding::new(
                        index,
                        At::Old(line.old_number),
                        "threshold_lowered",
                        true,
                        message,
                    ));
                }
            }
        }
    }
}
