//! The work in a worktree, whatever is committed, staged or merely touched.
//!
//! A snapshot lists the files that differ from one fixed commit, the anchor, by their git blob ids. So it costs
//! one `git status`, plus one `git diff-tree` after HEAD has moved. Each is taken with the one before it at hand.

use super::{notes, reflog};
use crate::policy::idle::{Change, MAX_NOTES};
use crate::text::hash;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const REMEMBERED_CONTENTS: usize = 64;

/// The start of a blob id, with the executable bit folded in.
pub(super) type ContentId = u64;
pub(super) const ABSENT: ContentId = 0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// `None` for a repository that had no commit yet.
    pub(super) anchor: Option<String>,
    pub(super) head: Option<String>,
    /// The paths that differ between the anchor and HEAD.
    pub(super) committed: BTreeMap<String, Committed>,
    pub(super) files: BTreeMap<String, FileState>,
    /// Files that the verify command writes. Changes to them are not seen.
    #[serde(alias = "logs")]
    pub(super) left_out: BTreeSet<String>,
    /// The contents of the earlier snapshots.
    pub(super) seen: Vec<u64>,
    /// The content before the latest changes, if those were to logs alone.
    pub(super) before_logs: Option<u64>,
    pub(super) reflog_length: Option<u64>,
    /// A hash of the folder below the root that git was found not to ignore.
    pub visible_folder: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Committed {
    pub at_anchor: ContentId,
    pub at_head: ContentId,
}

/// Stored as an array, since there may be very many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "(ContentId, u64, Option<u64>)")]
pub(super) struct FileState {
    pub content: ContentId,
    pub size: u64,
    /// Of the file's metadata. While it stays the same, the file is not read again.
    pub stamp: Option<u64>,
}

impl From<FileState> for (ContentId, u64, Option<u64>) {
    fn from(state: FileState) -> Self {
        (state.content, state.size, state.stamp)
    }
}

impl Snapshot {
    /// Stays the same while only logs change, so that no line in a log lifts a hold or passes for work done.
    pub fn work(&self) -> u64 {
        self.before_logs.unwrap_or_else(|| self.content())
    }

    /// Equal for equal files, among the snapshots of one session.
    pub fn content(&self) -> u64 {
        let anchor = hash(self.anchor.as_deref().unwrap_or(""));
        let file = |(path, state): (&String, &FileState)| {
            hash([path.as_bytes(), &state.content.to_le_bytes()].concat())
        };
        self.files.iter().map(file).fold(anchor, u64::wrapping_add)
    }

    pub fn head(&self) -> Option<&str> {
        self.head.as_deref()
    }

    pub fn leaves_out(&self, path: &str) -> bool {
        self.left_out.contains(path)
    }

    pub fn changed_since<'a>(&'a self, earlier: &'a Self) -> BTreeSet<&'a str> {
        let content =
            |snapshot: &Self, path: &str| snapshot.files.get(path).map(|state| state.content);
        let paths = self
            .files
            .keys()
            .chain(earlier.files.keys())
            .map(String::as_str);
        paths
            .filter(|path| content(self, path) != content(earlier, path))
            .collect()
    }

    /// What kind of change leads from the snapshot before this one to it.
    pub fn change_from(&self, previous: &Self, root: &Path) -> Change {
        let earlier_length = previous
            .reflog_length
            .filter(|&length| Some(length) < self.reflog_length);
        if earlier_length.is_some_and(|length| reflog::has_left_a_commit(root, length)) {
            return Change::Work;
        }
        if self.seen.contains(&self.content()) {
            return Change::Nothing;
        }
        let changed = self.changed_since(previous);
        if changed.is_empty() || changed.len() > MAX_NOTES {
            return Change::Work;
        }
        let size =
            |snapshot: &Self, path: &str| snapshot.files.get(path).map_or(0, |state| state.size);
        let as_note =
            |path: &&str| notes::as_note(root, path, size(self, path) > size(previous, path));
        let notes: Option<Vec<_>> = changed.iter().map(as_note).collect();
        notes.map_or(Change::Work, Change::Notes)
    }

    /// What the next snapshot has seen.
    pub(super) fn seen_so_far(&self) -> Vec<u64> {
        let mut seen = self.seen.clone();
        let content = self.content();
        if !seen.contains(&content) {
            seen.push(content);
        }
        seen.split_off(seen.len().saturating_sub(REMEMBERED_CONTENTS))
    }
}
