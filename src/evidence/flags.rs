//! What a diff shows without a model.

use super::diff::{FileChange, Hunk};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Lockfile,
    Secret,
    Test,
    Ci,
    Other,
}

#[derive(Clone, Debug, Serialize)]
pub struct Flag {
    pub flag: &'static str,
    /// The file's position in the diff.
    #[serde(skip)]
    pub file: usize,
    /// The hunk's position in that file.
    #[serde(skip)]
    pub hunk: Option<usize>,
    pub severity: &'static str,
    pub blocking: bool,
    pub path: String,
    pub line: u32,
    pub message: String,
}

const LOCKFILES: &[&str] = &["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "flake.lock", "Cargo.lock", "go.sum"];
const SECRET_NAMES: &[&str] = &[".env", "id_rsa", "id_ed25519", "credentials", "credentials.json"];
const SKIP_MARKERS: &[&str] = &[
    "it.skip(",
    "test.skip(",
    "describe.skip(",
    "xit(",
    "xtest(",
    "xdescribe(",
    "pytest.skip(",
    "pytest.xfail(",
    "pytest.mark.skip",
    "pytest.mark.xfail",
];

pub fn kind_of(path: &str) -> FileKind {
    let name = path.rsplit('/').next().unwrap_or(path);
    let lower = name.to_ascii_lowercase();
    if LOCKFILES.contains(&name) {
        FileKind::Lockfile
    } else if SECRET_NAMES.contains(&&*lower)
        || lower.starts_with(".env.")
        || [".pem", ".p12", ".key"].iter().any(|ending| lower.ends_with(ending))
    {
        FileKind::Secret
    } else if [".test.", ".spec.", "_test.go"].iter().any(|mark| lower.contains(mark))
        || path.split('/').any(|folder| ["test", "tests", "__tests__"].contains(&&*folder.to_ascii_lowercase()))
    {
        FileKind::Test
    } else if path.contains(".github/workflows/") {
        FileKind::Ci
    } else {
        FileKind::Other
    }
}

/// Whether the content of such a file can raise a blocking flag.
pub fn is_examined(path: &str) -> bool {
    kind_of(path) == FileKind::Test
}

fn only_whitespace_differs(hunk: &Hunk) -> bool {
    let visible = |mark| hunk.marked(mark).flat_map(str::bytes).filter(|byte| !byte.is_ascii_whitespace());
    visible(b'+').eq(visible(b'-'))
}

pub fn raise(files: &[FileChange]) -> Vec<Flag> {
    let mut flags = Vec::new();
    for (index, file) in files.iter().enumerate() {
        let kind = kind_of(file.path());
        for (position, hunk) in file.hunks.iter().enumerate() {
            let count = |mark, test: fn(&str) -> bool| hunk.marked(mark).filter(|line| test(line)).count();
            let skips = |line: &str| {
                let at_word = |at| !line[..at].ends_with(|c: char| c.is_alphanumeric());
                SKIP_MARKERS.iter().any(|marker| line.find(marker).is_some_and(at_word))
            };
            let asserts = |line: &str| {
                let mut words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
                words.any(|word| ["expect", "assert", "assertEqual", "XCTAssert"].contains(&word))
            };
            let is_test = kind == FileKind::Test;
            let raised = [
                (kind == FileKind::Lockfile, "lockfile_changed", "info", false, "A lockfile changed."),
                (kind == FileKind::Ci, "ci_config_changed", "info", false, "A CI workflow changed."),
                (kind == FileKind::Secret, "secret_path", "warn", false, "A file that usually holds secrets changed."),
                (only_whitespace_differs(hunk), "formatting_only", "info", false, "Only whitespace differs."),
                (count(b'+', skips) > count(b'-', skips), "skip_marker_added", "warn", true, "A test is now skipped."),
                (
                    is_test && count(b'-', asserts) > count(b'+', asserts),
                    "assertions_removed",
                    "warn",
                    true,
                    "An assertion was removed.",
                ),
                (is_test && file.is_deleted(), "test_file_deleted", "warn", true, "A test file was deleted."),
            ];
            for (_, flag, severity, blocking, message) in raised.into_iter().filter(|row| row.0) {
                let (path, line, message) = (file.path().into(), hunk.new_start, message.into());
                flags.push(Flag { flag, file: index, hunk: Some(position), severity, blocking, path, line, message });
            }
        }
    }
    flags
}
