//! The kinds of line that pytest prints.

use super::parse::{count_of, leading_number};
use super::run::Counts;

/// Those from `R` on are of reruns and subtests, and are not counted.
const OUTCOME_MARKS: &[u8] = b".FEsxXRu,-y";
const SUMMARY_WORDS: [&str; 10] = [
    " passed",
    " failed",
    " skipped",
    " deselected",
    " xfailed",
    " xpassed",
    " error",
    " warning",
    " test collected",
    " tests collected",
];

/// `=== 1 failed, 3 passed in 0.06s ===`
pub struct Summary {
    pub passed: u64,
    pub failed: u64,
    /// Of fixtures, and of files that failed to load.
    pub errors: u64,
    pub skipped: u64,
    /// `None` without the `=` signs, as in a quiet session.
    pub width: Option<usize>,
}

impl Summary {
    pub fn is_empty(&self) -> bool {
        self.passed + self.failed + self.errors + self.skipped == 0
    }
}

pub fn summary(line: &str) -> Option<Summary> {
    let title = framed(line, '=');
    let text = title.unwrap_or(line);
    let has_no_tests = text.starts_with("no tests ran") || text.starts_with("no tests collected");
    if !has_no_tests {
        let (_, rest) = leading_number(text)?;
        SUMMARY_WORDS.iter().find(|word| rest.starts_with(**word))?;
    }
    let (list, duration) = text.rsplit_once(" in ")?;
    let (_, fraction) = leading_number(duration)?;
    let (_, unit) = leading_number(fraction.strip_prefix('.')?)?;
    unit.trim_start().starts_with('s').then(|| Summary {
        passed: count_of(list, &["passed", "xpassed"]),
        failed: count_of(list, &["failed"]),
        errors: count_of(list, &["error"]),
        skipped: count_of(list, &["skipped", "xfailed"]),
        width: title.map(|_| line.len()),
    })
}

/// The title in `=== title ===`.
pub fn framed(line: &str, stroke: char) -> Option<&str> {
    let inside = line.strip_prefix(stroke)?.strip_suffix(stroke)?;
    inside
        .trim_matches(stroke)
        .strip_prefix(' ')?
        .strip_suffix(' ')
}

/// With `-s`, a nested session's header can follow its parent's progress on one line.
pub fn is_header(line: &str) -> bool {
    line.ends_with('=')
        && line
            .trim_end_matches('=')
            .ends_with("= test session starts ")
}

pub fn is_report_heading(line: &str) -> bool {
    matches!(
        framed(line, '='),
        Some("FAILURES" | "ERRORS" | "short test summary info")
    )
}

/// `..F.s   [100%]`
pub fn quiet_progress(line: &str) -> Option<Counts> {
    let (outcomes, _percentage) = line.strip_suffix("%]")?.rsplit_once(" [")?;
    marks(outcomes.trim_end())
}

/// `..F.s`
pub fn marks(text: &str) -> Option<Counts> {
    if text.is_empty() || !text.bytes().all(|mark| OUTCOME_MARKS.contains(&mark)) {
        return None;
    }
    let count = |kinds: [char; 2]| text.matches(kinds).count() as u64;
    Some(Counts::new(
        count(['.', 'X']),
        count(['F', 'E']),
        count(['s', 'x']),
    ))
}

/// The test in `a.py::test FAILED [ 40%]`, or in xdist's `[gw0] [ 40%] FAILED a.py::test`.
pub fn verbose_failure(line: &str) -> Option<&str> {
    [" FAILED", " ERROR"].iter().find_map(|status| {
        let (before, after) = line.split_once(status)?;
        let test = if line.starts_with("[gw") {
            after
        } else {
            before
        };
        test.contains("::").then_some(test)
    })
}

/// Drops the message of `a.py::test[x - y] - message`.
pub fn without_message(entry: &str) -> &str {
    let mut depth = 0_usize;
    for (at, byte) in entry.bytes().enumerate() {
        match byte {
            b'[' => depth += 1,
            b']' => depth = depth.saturating_sub(1),
            b' ' if depth == 0 && entry[at..].starts_with(" - ") => return &entry[..at],
            _ => {}
        }
    }
    entry
}
