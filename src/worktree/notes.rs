//! Telling notes, logs and reports from work, mostly by their names.

use crate::policy::idle::Note;
use crate::text::{self, input};
use std::collections::BTreeSet;
use std::path::Path;

const LOG_ENDINGS: &[&str] = &["log", "out", "err"];
const PROSE_ENDINGS: &[&str] = &["md", "txt", "markdown", "rst", "org"];
const DATA_ENDINGS: &[&str] = &["", "json", "jsonl", "ndjson", "csv", "tsv", "yaml", "yml"];
/// The last word of a name such as `STATUS.md`, `claude-progress.txt` or `IMPLEMENTATION_PLAN.md`.
const NOTE_WORDS: &[&str] = &[
    "status",
    "progress",
    "note",
    "notes",
    "log",
    "worklog",
    "journal",
    "diary",
    "todo",
    "todos",
    "plan",
    "scratch",
    "scratchpad",
    "handoff",
    "handover",
    "memory",
    "state",
    "attempts",
    "heartbeat",
    "blockers",
    "learnings",
];
/// Text that a build reads.
const BUILD_WORDS: &[&str] = &["requirements", "constraints", "cmakelists", "version"];
const MANUAL_FOLDERS: &[&str] = &["doc", "docs"];

const BY_PRODUCT_ENDINGS: &[&str] = &[
    "pyc",
    "lcov",
    "profraw",
    "gcda",
    "tap",
    "trx",
    "tsbuildinfo",
];
const BINARY_ENDINGS: &[&str] = &[
    "o", "a", "so", "class", "jar", "bin", "db", "sqlite", "sqlite3", "png", "tmp", "pid",
];
const REPORT_ENDINGS: &[&str] = &["txt", "xml", "html", "info", "dat"];
const REPORT_WORDS: &[&str] = &[
    "report",
    "reports",
    "coverage",
    "cov",
    "htmlcov",
    "junit",
    "result",
    "results",
    "out",
    "output",
    "log",
    "logs",
    "cache",
    "stamp",
    "timestamp",
    "last",
];

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphabetic())
        .filter(|word| !word.is_empty())
}

/// A file's name without its ending, and that ending. A leading dot starts no ending.
fn stem_and_ending(path: &str) -> (&str, &str) {
    let name = path
        .rsplit('/')
        .next()
        .unwrap_or(path)
        .trim_start_matches('.');
    name.rsplit_once('.').unwrap_or((name, ""))
}

fn is_named_as_a_note(path: &str) -> bool {
    let (stem, ending) = stem_and_ending(path);
    let is_text = PROSE_ENDINGS.contains(&ending) || DATA_ENDINGS.contains(&ending);
    let has_a_notes_name = words(stem)
        .next_back()
        .is_some_and(|word| NOTE_WORDS.contains(&word));
    let is_in_the_manual = path
        .split('/')
        .any(|folder| MANUAL_FOLDERS.contains(&folder));
    LOG_ENDINGS.contains(&ending) || (is_text && has_a_notes_name && !is_in_the_manual)
}

/// Text of any other name may be the work itself, so it is the same note only while nothing but its numbers change.
pub(super) fn as_note(root: &Path, path: &str, has_grown: bool) -> Option<Note> {
    let lower = path.to_ascii_lowercase();
    let name_hash = text::hash(text::without_digits(path.as_bytes()));
    if is_named_as_a_note(&lower) {
        return Some(Note {
            id: name_hash,
            path: path.into(),
        });
    }
    let (stem, ending) = stem_and_ending(&lower);
    if stem.ends_with("file") || words(stem).any(|word| BUILD_WORDS.contains(&word)) {
        return None;
    }
    let is_prose = PROSE_ENDINGS.contains(&ending);
    let may_be_a_log = ending.is_empty() && has_grown;
    let full_path = root.join(path);
    if !(is_prose || may_be_a_log) || !full_path.is_file() {
        return None;
    }
    let content = input::read(&full_path, input::MB).ok()?;
    if !has_grown && !content.contains(char::is_alphabetic) {
        return None;
    }
    let lines: BTreeSet<Vec<u8>> = content
        .lines()
        .map(|line| text::without_digits(line.as_bytes()))
        .collect();
    let id = lines
        .iter()
        .map(text::hash)
        .fold(text::hash(path), u64::wrapping_add);
    Some(Note {
        id,
        path: path.into(),
    })
}

pub(super) fn is_log(path: &str) -> bool {
    LOG_ENDINGS.contains(&stem_and_ending(path).1)
}

/// Source code is work whoever wrote it first, so only other files are ever left out for good.
pub(super) fn may_be_generated(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let (_, ending) = stem_and_ending(&path);
    let kinds = [
        LOG_ENDINGS,
        PROSE_ENDINGS,
        DATA_ENDINGS,
        REPORT_ENDINGS,
        BY_PRODUCT_ENDINGS,
        BINARY_ENDINGS,
    ];
    // As in `run.log.1`, or a name that ends in a date.
    kinds.iter().any(|endings| endings.contains(&ending))
        || ending.starts_with(|c: char| c.is_ascii_digit())
}

/// Whether a file that the verify command changed is its report, and not source that it has formatted.
pub(super) fn is_named_as_a_report(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let (_, ending) = stem_and_ending(&path);
    let is_data = REPORT_ENDINGS.contains(&ending) || DATA_ENDINGS.contains(&ending);
    let has_a_reports_name = words(&path).any(|word| REPORT_WORDS.contains(&word));
    LOG_ENDINGS.contains(&ending)
        || BY_PRODUCT_ENDINGS.contains(&ending)
        || (is_data && has_a_reports_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_and_reports_are_told_from_work() {
        for (path, is_note, is_report) in [
            ("status.md", true, false),
            ("claude-progress.txt", true, false),
            (".ralph/fix_plan.md", true, false),
            (".agent-state.json", true, false),
            ("logs/round-7.log", true, true),
            ("docs/audit-log.md", false, false),
            ("src/status.rs", false, false),
            ("readme.md", false, false),
            ("package.json", false, false),
            ("coverage.xml", false, true),
            (".coverage", false, true),
            ("test-results/unit.json", false, true),
            ("src/report/page.rs", false, false),
        ] {
            assert_eq!(
                (is_named_as_a_note(path), is_named_as_a_report(path)),
                (is_note, is_report),
                "{path}"
            );
        }
    }
}
