//! What happened to one file.

use super::hunk::{Hunk, Mark, Side};
use crate::text::line_diff;
use std::fmt;

/// How far into a hunk an old line is looked for, so that many findings in a huge hunk stay cheap.
const MAX_SEARCHED_LINES: usize = 10_000;

#[derive(Debug, Default)]
pub struct FileChange {
    /// `None` for a new file.
    pub old_path: Option<String>,
    /// `None` for a deleted file.
    pub new_path: Option<String>,
    pub hunks: Vec<Hunk>,
    /// Known for a change read from the repository, and not always for one read from a diff.
    pub whole: Option<WholeFile>,
    /// The blob id of the old version, perhaps abbreviated.
    pub old_blob: Option<String>,
    pub unread: Option<Unread>,
}

/// Both versions in full. An absent one is empty.
#[derive(Debug)]
pub struct WholeFile {
    pub old: String,
    pub new: String,
}

/// Why a file's content, or part of it, was not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    Binary,
    TooLarge,
    Submodule,
    NotARegularFile,
    ReadFailed,
    MissingFromGit,
    TruncatedHunk,
    /// An "Only in" line of `diff -r`, or a deletion in `git diff -D`.
    OnlyNamed,
    /// The review has no room left for files that hold no tests.
    NotKept,
}

impl fmt::Display for Unread {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Binary => "it is binary",
            Self::TooLarge => "it is larger than 8 MB",
            Self::Submodule => "it is a submodule",
            Self::NotARegularFile => "it is not a regular file",
            Self::ReadFailed => "it cannot be read",
            Self::MissingFromGit => "git lacks its content",
            Self::TruncatedHunk => "a hunk is shorter than its header says",
            Self::OnlyNamed => {
                "the diff names it without its content; use diff -N, or git diff without -D"
            }
            Self::NotKept => "the change is too large to read more than its tests",
        })
    }
}

impl WholeFile {
    pub fn text(&self, side: Side) -> &str {
        match side {
            Side::Old => &self.old,
            Side::New => &self.new,
        }
    }
}

impl FileChange {
    /// Compares two versions of a file, where `None` is an absent one.
    pub fn between(path: &str, old: Option<String>, new: Option<String>) -> Self {
        let old_path = old.is_some().then(|| path.into());
        let new_path = new.is_some().then(|| path.into());
        let whole = WholeFile {
            old: old.unwrap_or_default(),
            new: new.unwrap_or_default(),
        };
        Self {
            old_path,
            new_path,
            hunks: hunks_between(&whole.old, &whole.new),
            whole: Some(whole),
            ..Self::default()
        }
    }

    pub fn path(&self) -> &str {
        self.new_path
            .as_deref()
            .or(self.old_path.as_deref())
            .unwrap_or("unknown")
    }

    pub fn path_on(&self, side: Side) -> Option<&str> {
        match side {
            Side::Old => self.old_path.as_deref(),
            Side::New => self.new_path.as_deref(),
        }
    }

    /// The bytes of both versions, as far as they are known.
    pub fn size(&self) -> usize {
        match &self.whole {
            Some(whole) => whole.old.len() + whole.new.len(),
            None => self.hunks.iter().map(|hunk| hunk.body.len()).sum(),
        }
    }

    pub fn is_deleted(&self) -> bool {
        self.new_path.is_none() && self.old_path.is_some()
    }

    /// The text of each line with that mark, in all hunks.
    pub fn marked(&self, mark: Mark) -> impl Iterator<Item = &str> {
        self.hunks.iter().flat_map(move |hunk| hunk.marked(mark))
    }

    /// The numbers of the lines that the change adds, in order.
    pub fn added_lines(&self) -> Vec<u32> {
        self.hunks
            .iter()
            .flat_map(Hunk::lines)
            .filter(|line| line.mark == Mark::Added)
            .map(|line| line.new_number)
            .collect()
    }

    /// The position of the last hunk that starts at or before a line, or else of the first.
    pub fn hunk_near(&self, side: Side, number: u32) -> Option<usize> {
        if self.hunks.is_empty() {
            return None;
        }
        let after = self
            .hunks
            .partition_point(|hunk| hunk.start(side) <= number);
        Some(after.saturating_sub(1))
    }

    /// Where a line of the old version is, or would be, in the new one. `None` if no hunk shows it.
    pub fn new_number_of(&self, old_number: u32) -> Option<u32> {
        if self.is_deleted() {
            return None;
        }
        let hunk = &self.hunks[self.hunk_near(Side::Old, old_number)?];
        hunk.lines()
            .take(MAX_SEARCHED_LINES)
            .find(|line| line.old_number == old_number && line.mark.is_on(Side::Old))
            .map(|line| line.new_number)
    }
}

fn hunks_between(old: &str, new: &str) -> Vec<Hunk> {
    let old_lines: Vec<_> = old.lines().collect();
    let new_lines: Vec<_> = new.lines().collect();
    let diff = line_diff::between(&old_lines, &new_lines);
    let mut hunks = Vec::new();
    for group in diff.unified_diff().iter_hunks() {
        let first = group.ops()[0];
        let mut hunk = Hunk {
            header: group.header().to_string(),
            old_start: first.old_range().start as u32 + 1,
            new_start: first.new_range().start as u32 + 1,
            body: String::new(),
        };
        for change in group.iter_changes() {
            let mark = match change.tag() {
                similar::ChangeTag::Equal => Mark::Context,
                similar::ChangeTag::Delete => Mark::Removed,
                similar::ChangeTag::Insert => Mark::Added,
            };
            hunk.push(mark, change.value());
        }
        hunk.body.shrink_to_fit();
        hunks.push(hunk);
    }
    hunks
}
