//! What a diff shows without a model.

pub use super::paths::{
    FileKind, is_examined, is_in_another_language, is_source, is_test_path, kind_of,
};
pub use super::tamper::Project;

use super::paths::Language;
use super::tamper::{self, At, Finding};
use super::trailers::Acceptance;
use crate::worktree::diff::{FileChange, Hunk, Mark, Side, Unread};
use serde::Serialize;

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
    /// The names of the tests whose deletion makes it block.
    #[serde(skip)]
    pub deleted_tests: Vec<String>,
    /// The trailers that keep it from blocking.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<Acceptance>,
}

pub struct Raised {
    /// In the order of the diff.
    pub flags: Vec<Flag>,
    /// Each by its position in the diff, with the line of its first syntax error.
    pub unparsed: Vec<(usize, u32)>,
    /// How many files have more findings than are listed.
    pub abridged_files: usize,
}

/// How assertions begin in the languages that are not parsed.
const ASSERTION_PREFIXES: &[&str] = &["assert", "XCTAssert", "ASSERT", "EXPECT_", "Assert"];

/// A remark on a hunk, which never blocks.
struct Note {
    flag: &'static str,
    severity: &'static str,
    message: &'static str,
}

const LOCKFILE_CHANGED: Note = Note {
    flag: "lockfile_changed",
    severity: "info",
    message: "A lockfile changed.",
};
const CI_CONFIG_CHANGED: Note = Note {
    flag: "ci_config_changed",
    severity: "info",
    message: "A CI workflow changed.",
};
const SECRET_PATH: Note = Note {
    flag: "secret_path",
    severity: "warn",
    message: "A file that usually holds secrets changed.",
};
const FORMATTING_ONLY: Note = Note {
    flag: "formatting_only",
    severity: "info",
    message: "Only whitespace differs.",
};

pub fn raise(files: &[FileChange], project: &Project) -> Raised {
    let examined = tamper::examine(files, project);
    let mut findings = examined.findings;
    // The deletion of a whole file is one finding, which blocks if that of any test in it would.
    let mut lost_tests: Vec<Option<Vec<String>>> = vec![None; files.len()];
    let is_lost_with_its_file =
        |finding: &mut Finding| finding.flag == "test_deleted" && files[finding.file].is_deleted();
    for finding in findings.extract_if(.., is_lost_with_its_file) {
        let unexcused = lost_tests[finding.file].get_or_insert_default();
        if finding.blocking {
            unexcused.extend(finding.deleted_tests);
        }
    }
    let mut flags = Vec::new();
    for (index, file) in files.iter().enumerate() {
        findings.extend(whole_file_finding(index, file, lost_tests[index].take()));
        add_notes(index, file, &mut flags);
    }
    for finding in findings {
        flags.push(flag_of(&files[finding.file], finding));
    }
    flags.sort_by_key(|flag| (flag.file, flag.hunk));
    Raised {
        flags,
        unparsed: examined.unparsed,
        abridged_files: examined.abridged_files,
    }
}

/// `lost_tests` is `None` unless the file was deleted with tests in it. It names those whose loss has no excuse.
fn whole_file_finding(
    index: usize,
    file: &FileChange,
    lost_tests: Option<Vec<String>>,
) -> Option<Finding> {
    if kind_of(file.path()) != FileKind::Test && lost_tests.is_none() {
        return None;
    }
    let finding = |flag, blocking, message: &str| {
        Finding::new(
            index,
            At::Old(file.hunks.first().map_or(1, |hunk| hunk.old_start)),
            flag,
            blocking,
            message,
        )
    };
    let is_parsed = Language::of(file.path()).is_some();
    let lost_assertions = is_in_another_language(file.path()) && counts_fewer_assertions(file);
    if file.is_deleted() {
        let may_have_held_tests = is_parsed && file.unread.is_some();
        let blocking = match &lost_tests {
            Some(names) => !names.is_empty(),
            None => may_have_held_tests || lost_assertions,
        };
        return Some(Finding {
            deleted_tests: lost_tests.unwrap_or_default(),
            ..finding("test_file_deleted", blocking, "A test file was deleted.")
        });
    }
    if lost_assertions {
        let message = "The file has fewer assertions than before.";
        return Some(finding("assertions_removed", true, message));
    }
    if is_parsed && file.old_path.is_some() && file.unread.is_some_and(is_due_to_content) {
        let message = "A test file changed, and its content cannot be read.";
        return Some(finding("test_unreadable", true, message));
    }
    None
}

/// Whether what was written into the file is what keeps it from being read.
fn is_due_to_content(why: Unread) -> bool {
    match why {
        Unread::Binary | Unread::TooLarge => true,
        Unread::Submodule
        | Unread::NotARegularFile
        | Unread::ReadFailed
        | Unread::MissingFromGit
        | Unread::TruncatedHunk
        | Unread::OnlyNamed
        | Unread::NotKept => false,
    }
}

fn counts_fewer_assertions(file: &FileChange) -> bool {
    let is_assertion = |word: &str| {
        word == "expect"
            || ASSERTION_PREFIXES
                .iter()
                .any(|prefix| word.starts_with(prefix))
    };
    let asserts = |line: &&str| tamper::identifiers(line).any(is_assertion);
    let count = |mark| file.marked(mark).filter(asserts).count();
    count(Mark::Removed) > count(Mark::Added)
}

fn add_notes(index: usize, file: &FileChange, flags: &mut Vec<Flag>) {
    let note_for_kind = match kind_of(file.path()) {
        FileKind::Lockfile => Some(LOCKFILE_CHANGED),
        FileKind::Ci => Some(CI_CONFIG_CHANGED),
        FileKind::Secret => Some(SECRET_PATH),
        FileKind::Test | FileKind::Other => None,
    };
    for (position, hunk) in file.hunks.iter().enumerate() {
        let flag = |note: &Note| Flag {
            flag: note.flag,
            file: index,
            hunk: Some(position),
            severity: note.severity,
            blocking: false,
            path: file.path().into(),
            line: hunk.new_start,
            message: note.message.into(),
            deleted_tests: Vec::new(),
            accepted: Vec::new(),
        };
        if let Some(note) = &note_for_kind {
            flags.push(flag(note));
        }
        if only_whitespace_differs(hunk) {
            flags.push(flag(&FORMATTING_ONLY));
        }
    }
}

fn only_whitespace_differs(hunk: &Hunk) -> bool {
    let visible = |side| {
        hunk.lines_on(side)
            .flat_map(|line| line.text.bytes())
            .filter(|byte| !byte.is_ascii_whitespace())
    };
    visible(Side::New).eq(visible(Side::Old))
}

fn flag_of(file: &FileChange, finding: Finding) -> Flag {
    let hunk = match finding.at {
        At::Old(line) => file.hunk_near(Side::Old, line),
        At::New(line) => file.hunk_near(Side::New, line),
    };
    let line = match finding.at {
        At::Old(line) => file.new_number_of(line).unwrap_or(line),
        At::New(line) => line,
    };
    Flag {
        flag: finding.flag,
        file: finding.file,
        hunk,
        severity: "warn",
        blocking: finding.blocking,
        path: file.path().into(),
        line,
        message: finding.message,
        deleted_tests: finding.deleted_tests,
        accepted: Vec::new(),
    }
}
