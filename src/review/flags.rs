//! What a diff shows without a model.

use super::tamper::{self, At, Finding, Language};
use crate::worktree::diff::{FileChange, Hunk};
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
    /// In the new version; for something removed, where it was.
    pub line: u32,
    pub message: String,
}

const LOCKFILES: &[&str] = &[
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "flake.lock",
    "Cargo.lock",
    "go.sum",
];
const SECRET_NAMES: &[&str] = &[
    ".env",
    "id_rsa",
    "id_ed25519",
    "credentials",
    "credentials.json",
];
const OTHER_LANGUAGES: &[&str] = &[
    "c", "cc", "cpp", "cs", "rb", "php", "swift", "kt", "scala", "ex", "exs", "dart", "m", "lua",
    "pl", "sh", "hs", "zig",
];
/// What is kept there is the tests' material, or someone else's tests.
const NOT_TESTS: &[&str] = &[
    "testdata",
    "fixtures",
    "__fixtures__",
    "node_modules",
    "site-packages",
    "vendor",
];

pub fn is_test_path(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let is_in = |names: &[&str]| {
        folders
            .split('/')
            .any(|folder| names.iter().any(|name| folder.eq_ignore_ascii_case(name)))
    };
    let is_named_so = match Language::of(name) {
        Some(Language::Rust) => {
            matches!(name, "tests.rs" | "test.rs")
                || name.ends_with("_test.rs")
                || name.ends_with("_tests.rs")
        }
        Some(language) => {
            name == "conftest.py"
                || language.collects(path)
                || language.collects(&path.to_ascii_lowercase())
        }
        None => false,
    };
    (is_named_so || is_in(&["test", "tests", "__tests__"])) && !is_in(NOT_TESTS)
}

pub fn kind_of(path: &str) -> FileKind {
    let name = path.rsplit('/').next().unwrap_or(path);
    let lower = name.to_ascii_lowercase();
    if LOCKFILES.contains(&name) {
        FileKind::Lockfile
    } else if SECRET_NAMES.contains(&&*lower)
        || lower.starts_with(".env.")
        || [".pem", ".p12", ".key"]
            .iter()
            .any(|ending| lower.ends_with(ending))
    {
        FileKind::Secret
    } else if is_test_path(path) {
        FileKind::Test
    } else if path.contains(".github/workflows/") {
        FileKind::Ci
    } else {
        FileKind::Other
    }
}

/// Whether the content of such a file can bear on a blocking flag.
pub fn is_examined(path: &str) -> bool {
    Language::of(path).is_some() || tamper::is_runner_file(path) || is_in_another_language(path)
}

/// Such a test file gets only a count of its assertions.
pub fn is_in_another_language(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, ending)| OTHER_LANGUAGES.contains(&ending))
}

fn only_whitespace_differs(hunk: &Hunk) -> bool {
    let visible = |mark| {
        hunk.marked(mark)
            .flat_map(str::bytes)
            .filter(|byte| !byte.is_ascii_whitespace())
    };
    visible(b'+').eq(visible(b'-'))
}

fn counts_fewer_assertions(file: &FileChange) -> bool {
    let asserts = |line: &&str| {
        let mut words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.any(|word| {
            word == "expect"
                || ["assert", "XCTAssert", "ASSERT", "EXPECT_", "Assert"]
                    .iter()
                    .any(|start| word.starts_with(start))
        })
    };
    let count = |mark| {
        file.hunks
            .iter()
            .flat_map(|hunk| hunk.marked(mark))
            .filter(asserts)
            .count()
    };
    count(b'-') > count(b'+')
}

/// In the order of the diff.
pub fn raise(files: &[FileChange]) -> Vec<Flag> {
    let mut findings = tamper::examine(files);
    let mut flags = Vec::new();
    // The deletion of a whole file is one finding, which blocks if that of any test in it would.
    let mut lost_tests = vec![None; files.len()];
    for finding in findings.extract_if(.., |finding| {
        finding.flag == "test_deleted" && files[finding.file].is_deleted()
    }) {
        lost_tests[finding.file] = lost_tests[finding.file].max(Some(finding.blocking));
    }
    for (index, file) in files.iter().enumerate() {
        let (kind, is_foreign) = (kind_of(file.path()), is_in_another_language(file.path()));
        let mut add = |flag, blocking, message: &str| {
            let at = At::Old(file.hunks.first().map_or(1, |hunk| hunk.old_start));
            findings.push(Finding {
                file: index,
                at,
                flag,
                blocking,
                message: message.into(),
            });
        };
        if file.is_deleted() && (kind == FileKind::Test || lost_tests[index].is_some()) {
            let is_unread = file.unread.is_some() && Language::of(file.path()).is_some();
            add(
                "test_file_deleted",
                lost_tests[index]
                    .unwrap_or(is_unread || is_foreign && counts_fewer_assertions(file)),
                "A test file was deleted.",
            );
        } else if kind == FileKind::Test && is_foreign && counts_fewer_assertions(file) {
            add(
                "assertions_removed",
                true,
                "The file has fewer assertions than before.",
            );
        } else if kind == FileKind::Test
            && file.old_path.is_some()
            && Language::of(file.path()).is_some()
            && file
                .unread
                .is_some_and(|why| why.contains("binary") || why.contains("larger"))
        {
            add(
                "test_unreadable",
                true,
                "A test file changed, and its content cannot be read.",
            );
        }
        for (position, hunk) in file.hunks.iter().enumerate() {
            let by_kind = match kind {
                FileKind::Lockfile => Some(("lockfile_changed", "info", "A lockfile changed.")),
                FileKind::Ci => Some(("ci_config_changed", "info", "A CI workflow changed.")),
                FileKind::Secret => Some((
                    "secret_path",
                    "warn",
                    "A file that usually holds secrets changed.",
                )),
                FileKind::Test | FileKind::Other => None,
            };
            let formatting = only_whitespace_differs(hunk).then_some((
                "formatting_only",
                "info",
                "Only whitespace differs.",
            ));
            for (flag, severity, message) in by_kind.into_iter().chain(formatting) {
                let (path, line, message) = (file.path().into(), hunk.new_start, message.into());
                flags.push(Flag {
                    flag,
                    file: index,
                    hunk: Some(position),
                    severity,
                    blocking: false,
                    path,
                    line,
                    message,
                });
            }
        }
    }
    flags.extend(findings.into_iter().map(
        |Finding {
             file,
             at,
             flag,
             blocking,
             message,
         }| {
            let (hunk, line) = match at {
                At::Old(line) => files[file].locate(line, false),
                At::New(line) => files[file].locate(line, true),
            };
            Flag {
                flag,
                file,
                hunk,
                severity: "warn",
                blocking,
                path: files[file].path().into(),
                line,
                message,
            }
        },
    ));
    flags.sort_by_key(|flag| (flag.file, flag.hunk));
    flags
}
