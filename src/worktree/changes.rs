//! What differs between a base and the worktree, read file by file so that no diff setting or attribute has a say.
//!
//! A linked worktree inside this one is another checkout with its own changes, so it counts as absent.

pub use super::blobs::MAX_FILE_BYTES;

use super::blobs::{self, Blob};
use super::diff::{FileChange, Unread};
use super::git::{self, Entry, Git};
use crate::text::input::{self, MB};
use anyhow::Result;
use std::collections::{BTreeMap, HashSet, VecDeque};
use std::{fs, path::Path, path::PathBuf};

/// How much of a file's start decides whether it is binary. Git looks at as much.
const SNIFFED_BYTES: usize = 8000;
const MAX_CONTROL_BYTES_PERCENT: usize = 1;

/// A file at one time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Version {
    Absent,
    Text(String),
    Unread(Unread),
}

pub struct VersionPair {
    pub old: Version,
    pub new: Version,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Added,
    Edited,
    Removed,
}

impl Status {
    pub fn of(was_there: bool, is_there: bool) -> Self {
        match (was_there, is_there) {
            (false, _) => Self::Added,
            (true, true) => Self::Edited,
            (true, false) => Self::Removed,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Edited => "edited",
            Self::Removed => "removed",
        }
    }
}

impl VersionPair {
    pub fn status(&self) -> Status {
        Status::of(self.old != Version::Absent, self.new != Version::Absent)
    }
}

pub type VersionsByPath = BTreeMap<String, VersionPair>;

/// Where the new versions are read from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target<'a> {
    Tree(&'a str),
    Index,
    Worktree,
}

impl Version {
    pub fn from_bytes(bytes: &[u8]) -> Self {
        match input::read_from(bytes, MAX_FILE_BYTES) {
            Err(_) => Self::Unread(Unread::TooLarge),
            Ok(text) if is_binary(&text) => Self::Unread(Unread::Binary),
            Ok(mut text) => {
                text.shrink_to_fit();
                Self::Text(text)
            }
        }
    }

    pub fn of_blob(blob: Blob) -> Self {
        match blob {
            Blob::Content(bytes) => Self::from_bytes(bytes),
            Blob::TooLarge => Self::Unread(Unread::TooLarge),
            Blob::Missing => Self::Absent,
        }
    }

    /// As in git, the text of a symbolic link is the path that it points to.
    pub fn read(path: &Path) -> Self {
        let Ok(metadata) = fs::symlink_metadata(path) else {
            return Self::Absent;
        };
        if metadata.is_symlink() {
            return match fs::read_link(path) {
                Ok(target) => Self::Text(target.to_string_lossy().into()),
                Err(_) => Self::Absent,
            };
        }
        if metadata.is_dir() {
            let is_submodule = path.join(".git").exists() && !git::is_linked_worktree(path);
            return if is_submodule {
                Self::Unread(Unread::Submodule)
            } else {
                Self::Absent
            };
        }
        if !metadata.is_file() {
            return Self::Unread(Unread::NotARegularFile);
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Self::Unread(Unread::TooLarge);
        }
        match fs::read(path) {
            Ok(bytes) => Self::from_bytes(&bytes),
            Err(_) => Self::Unread(Unread::ReadFailed),
        }
    }

    pub fn into_text(self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text),
            Self::Absent | Self::Unread(_) => None,
        }
    }
}

/// Judged by share, so that one NUL in a comment does not turn source code into a binary file.
fn is_binary(text: &str) -> bool {
    let start = &text.as_bytes()[..text.len().min(SNIFFED_BYTES)];
    let control_bytes = start.iter().filter(|&&byte| byte < b'\t').count();
    start.contains(&0) && control_bytes * 100 > start.len() * MAX_CONTROL_BYTES_PERCENT
}

/// The files whose versions differ, and those that cannot be compared.
pub fn compare_all(versions: VersionsByPath) -> Vec<FileChange> {
    versions
        .into_iter()
        .filter_map(|(path, pair)| compare(&path, pair))
        .collect()
}

fn compare(path: &str, VersionPair { old, new }: VersionPair) -> Option<FileChange> {
    if let (Version::Unread(why), _) | (_, Version::Unread(why)) = (&old, &new) {
        let path_of = |version: &Version| (*version != Version::Absent).then(|| path.to_owned());
        return Some(FileChange {
            old_path: path_of(&old),
            new_path: path_of(&new),
            unread: Some(*why),
            ..FileChange::default()
        });
    }
    let change = FileChange::between(path, old.into_text(), new.into_text());
    let differs = !change.hunks.is_empty() || change.old_path != change.new_path;
    differs.then_some(change)
}

/// The tree of `base`, else of HEAD, else the empty one of a repository without commits.
pub fn base_tree(root: &Path, base: Option<&str>) -> Result<String> {
    if let Some(base) = base {
        return git::tree_of(root, base);
    }
    if let Ok(tree) = git::tree_of(root, "HEAD") {
        return Ok(tree);
    }
    // Outside a repository this fails, where asking for the empty tree would not.
    git::run(root, &["rev-parse", "--git-dir"])?;
    git::empty_tree(root)
}

/// Visits both versions of every tracked path that may differ between `tree` and the target.
pub fn each_tracked(
    root: &Path,
    tree: &str,
    target: Target,
    mut visit: impl FnMut(String, VersionPair),
) -> Result<()> {
    let command = match target {
        Target::Tree(newer) => ["diff-tree", "-r", tree, newer].to_vec(),
        Target::Index => ["diff-index", "--cached", tree].to_vec(),
        Target::Worktree => ["diff-index", "--ignore-submodules=none", tree].to_vec(),
    };
    let raw = git::run(
        root,
        &[&command[..], &["--raw", "-z", "--no-renames", "--"]].concat(),
    )?;
    let tracked: Vec<_> = git::raw_changes(&raw).collect();
    let filters = ask_for_filters(root, tracked.iter().map(|(path, _, _)| *path));
    let filters = filters.map_or(Ok(Vec::new()), |asked| asked?.output())?;
    let filtered = filtered_paths(&filters);

    let pair_of = |path: &Path, old: Entry, new: Entry, blobs: &mut VecDeque<Version>| {
        let on_disk = root.join(path);
        let mut stored = |entry: Entry| match stored_version(entry, &on_disk, blobs) {
            // What git keeps of such a file may be unreadable, as under git-crypt.
            Version::Text(_) | Version::Unread(Unread::Binary) if filtered.contains(path) => {
                let content = git::filtered(root, path, entry.id);
                content.map_or(Version::Unread(Unread::ReadFailed), |bytes| {
                    Version::from_bytes(&bytes)
                })
            }
            version => version,
        };
        let old = stored(old);
        let new = match target {
            Target::Tree(_) | Target::Index => stored(new),
            Target::Worktree => Version::read(&on_disk),
        };
        VersionPair { old, new }
    };

    // One git process reads all the blobs, and each file is visited as soon as its own have come.
    let ids: Vec<&str> = tracked
        .iter()
        .flat_map(|&(_, old, new)| blob_ids(old, new, target))
        .collect();
    let mut waiting = tracked.iter().peekable();
    let mut arrived = VecDeque::new();
    let mut visit_the_complete = |arrived: &mut VecDeque<Version>| {
        while let Some(&(path, old, new)) =
            waiting.next_if(|&&(_, old, new)| blob_ids(old, new, target).count() <= arrived.len())
        {
            visit(
                path.to_string_lossy().into(),
                pair_of(path, old, new, arrived),
            );
        }
    };
    visit_the_complete(&mut arrived);
    blobs::each(root, &ids, |blob| {
        arrived.push_back(Version::of_blob(blob));
        visit_the_complete(&mut arrived);
    })
}

/// Of the versions that are read from git.
fn blob_ids<'a>(
    old: Entry<'a>,
    new: Entry<'a>,
    target: Target,
) -> impl Iterator<Item = &'a str> + use<'a> {
    let stored_new = (target != Target::Worktree).then_some(new);
    let entries = std::iter::once(old).chain(stored_new);
    entries
        .filter(|entry| entry.exists() && !entry.is_submodule())
        .map(|entry| entry.id)
}

/// `None` where no folder on the way to these files has attributes, which spares most checks a process.
fn ask_for_filters<'a>(
    root: &Path,
    paths: impl Iterator<Item = &'a Path> + Clone,
) -> Option<Result<Git>> {
    let folders: HashSet<&Path> = paths
        .clone()
        .flat_map(|path| path.ancestors().skip(1))
        .collect();
    let mut sources: Vec<_> = folders
        .iter()
        .map(|folder| root.join(folder).join(".gitattributes"))
        .collect();
    sources.push(git::common_dir(root).join("info/attributes"));
    let names_a_filter =
        |source: &PathBuf| input::read(source, MB).is_ok_and(|text| text.contains("filter="));
    sources.iter().any(names_a_filter).then(|| {
        let names: Vec<&[u8]> = paths
            .map(|path| path.as_os_str().as_encoded_bytes())
            .collect();
        Git::start(
            root,
            &["check-attr", "-z", "--stdin", "filter"],
            Some(names.join(&0)),
        )
    })
}

/// But for those of Git LFS, whose filter would download them.
fn filtered_paths(attributes: &[u8]) -> HashSet<&Path> {
    let fields: Vec<&[u8]> = attributes.split(|&byte| byte == 0).collect();
    let (records, _) = fields.as_chunks();
    let filtered = records
        .iter()
        .filter(|[_, _, filter]| !matches!(*filter, b"unspecified" | b"unset" | b"lfs"));
    filtered.map(|[path, _, _]| git::path(path)).collect()
}

/// Takes the next of `blobs` if the entry has one.
fn stored_version(entry: Entry, on_disk: &Path, blobs: &mut VecDeque<Version>) -> Version {
    if !entry.exists() {
        return Version::Absent;
    }
    if entry.is_submodule() {
        // `git add` records a linked worktree as it does a submodule.
        if git::is_linked_worktree(on_disk) {
            return Version::Absent;
        }
        return Version::Unread(Unread::Submodule);
    }
    match blobs.pop_front() {
        None | Some(Version::Absent) => Version::Unread(Unread::MissingFromGit),
        Some(version) => version,
    }
}
