//! What was at each path of a worktree, and how two such lists differ.

use crate::text::hash;
use crate::worktree::git;
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;
use std::path::Path;

pub(super) const TYPE_BITS: u32 = 0o170_000;
pub(super) const FOLDER: u32 = 0o040_000;
pub(super) const FILE: u32 = 0o100_000;
pub(super) const LINK: u32 = 0o120_000;

/// A path from the worktree's root, as bytes.
pub type Name = Box<[u8]>;
pub type BlobId = [u8; 20];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    Folder,
    /// A file's bytes, or a link's target.
    Blob(BlobId),
    TooLarge,
    Unreadable,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub name: Name,
    pub state: FileState,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileState {
    pub content: Content,
    /// The type and the permission bits.
    pub mode: u32,
    pub size: u64,
    /// Of its inode and times.
    pub(super) stamp: u64,
    /// It was old enough that any later write gives another stamp.
    pub(super) is_settled: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Manifest {
    /// Sorted by name: files, links, and the folders that lead to them.
    pub entries: Vec<Entry>,
    pub ignored: Ignored,
}

/// The files and folders that were there and were not looked at, by the sorted hashes of their names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ignored(Vec<u64>);

/// One path in two manifests.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub name: &'a [u8],
    pub old: Option<&'a FileState>,
    pub new: Option<&'a FileState>,
}

/// The folders that lead to a path, the innermost first.
pub(super) fn parents(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    memchr::memrchr_iter(b'/', name).map(|at| &name[..at])
}

/// Among entries that are sorted by name.
pub(super) fn find<'a>(entries: &'a [Entry], name: &[u8]) -> Option<&'a FileState> {
    let at = entries.binary_search_by(|entry| (*entry.name).cmp(name));
    at.ok().map(|at| &entries[at].state)
}

pub(super) fn is_within(name: &[u8], folder: &[u8]) -> bool {
    folder.is_empty() || name == folder || parents(name).any(|parent| parent == folder)
}

impl Ignored {
    pub(super) fn of(mut hashes: Vec<u64>) -> Self {
        hashes.sort_unstable();
        hashes.dedup();
        Self(hashes)
    }

    pub(super) fn and(&self, other: &Self) -> Self {
        Self::of([&self.0[..], &other.0].concat())
    }

    /// The hash under which the path, or a folder around it, is listed.
    pub(super) fn find(&self, name: &[u8]) -> Option<u64> {
        if self.0.is_empty() {
            return None;
        }
        let mut hashes = std::iter::once(name).chain(parents(name)).map(hash);
        hashes.find(|hash| self.0.binary_search(hash).is_ok())
    }

    pub fn covers(&self, name: &[u8]) -> bool {
        self.find(name).is_some()
    }
}

impl FileState {
    pub fn blob(&self) -> Option<BlobId> {
        match self.content {
            Content::Blob(id) => Some(id),
            Content::Folder | Content::TooLarge | Content::Unreadable => None,
        }
    }

    pub fn is_folder(&self) -> bool {
        self.content == Content::Folder
    }

    pub fn is_link(&self) -> bool {
        self.mode & TYPE_BITS == LINK
    }

    /// A file that is known, but whose content no checkpoint holds.
    pub fn is_unsaved(&self) -> bool {
        matches!(self.content, Content::TooLarge | Content::Unreadable)
    }

    pub fn permissions(&self) -> u32 {
        self.mode & !TYPE_BITS
    }

    pub fn has_content_of(&self, other: &Self) -> bool {
        self.content == other.content
            && self.is_link() == other.is_link()
            && (!self.is_unsaved() || self.stamp == other.stamp)
    }
}

impl<'a> Pair<'a> {
    pub fn path(&self) -> &'a Path {
        git::path(self.name)
    }

    fn differs(&self) -> bool {
        match self.old.zip(self.new) {
            Some((old, new)) => !old.has_content_of(new) || old.mode != new.mode,
            None => true,
        }
    }

    /// With a folder taken for no file. `None` if it is a file on neither side.
    pub fn of_files(self) -> Option<Self> {
        let old = self.old.filter(|state| !state.is_folder());
        let new = self.new.filter(|state| !state.is_folder());
        old.or(new).map(|_| Self { old, new, ..self })
    }
}

impl Manifest {
    pub fn get(&self, name: &[u8]) -> Option<&FileState> {
        find(&self.entries, name)
    }

    /// Every path of either, in order.
    pub(super) fn pairs<'a>(&'a self, new: &'a Self) -> impl Iterator<Item = Pair<'a>> {
        let mut olds = self.entries.iter().peekable();
        let mut news = new.entries.iter().peekable();
        std::iter::from_fn(move || {
            let order = match (olds.peek(), news.peek()) {
                (Some(old), Some(new)) => old.name.cmp(&new.name),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            let old = olds.next_if(|_| order.is_le());
            let new = news.next_if(|_| order.is_ge());
            Some(Pair {
                name: &old.or(new)?.name,
                old: old.map(|entry| &entry.state),
                new: new.map(|entry| &entry.state),
            })
        })
    }

    pub fn differences<'a>(&'a self, new: &'a Self) -> impl Iterator<Item = Pair<'a>> {
        self.pairs(new).filter(Pair::differs)
    }

    pub fn changed_files<'a>(&'a self, new: &'a Self) -> impl Iterator<Item = Pair<'a>> {
        self.differences(new).filter_map(Pair::of_files)
    }

    pub fn unsaved(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.state.is_unsaved())
    }
}
