//! Which paths of one repository belong in a checkpoint.

use super::manifest::{Entry, Name};
use super::stat;
use super::store::Store;
use crate::worktree::git::{self, Git};
use anyhow::{Context, Result};
use std::{fs, path::Path, thread::JoinHandle};

/// With the store's empty index, git calls every file untracked, and reads none.
const WALK: &[&str] = &[
    "status",
    "--porcelain=v2",
    "-z",
    "--untracked-files=all",
    "--ignored=matching",
];

/// Names are from the worktree's root. A submodule or a nested repository is listed as its folder.
pub(super) struct Listing {
    /// Sorted.
    pub tracked: Vec<Entry>,
    pub untracked: Vec<Name>,
    pub ignored: Vec<Name>,
}

/// A look at a repository's tracked files, under way. Git's word that a file is clean says nothing of its permissions.
pub struct Tracked(Option<JoinHandle<Result<Vec<Entry>>>>);

/// What a survey of the worktree has just found, which spares a checkpoint most of its work.
pub struct HeadStart {
    pub status: Vec<u8>,
    pub tracked: Tracked,
}

fn name(prefix: &[u8], path: &[u8]) -> Name {
    [prefix, path.strip_suffix(b"/").unwrap_or(path)]
        .concat()
        .into()
}

impl Tracked {
    pub fn start(root: &Path) -> Self {
        Self::of_repository(root, &[])
    }

    fn of_repository(root: &Path, prefix: &[u8]) -> Self {
        let (root, prefix) = (root.to_owned(), prefix.to_owned());
        let folder = root.join(git::path(&prefix));
        let is_repository = folder.join(".git").exists();
        let look = move || {
            let listed = Git::of(git::isolated(&folder), &["ls-files", "-z"], None)?.output()?;
            stat::look_at(
                &root,
                git::records(&listed)
                    .map(|path| name(&prefix, path))
                    .collect(),
            )
        };
        Self(is_repository.then(|| std::thread::spawn(look)))
    }

    fn finish(mut self) -> Result<Vec<Entry>> {
        let thread = self.0.take().context("it is no repository")?;
        thread.join().expect("listing does not panic")
    }
}

impl Drop for Tracked {
    /// Its git must be gone before `jev run` starts to reap its children.
    fn drop(&mut self) {
        let _ = self.0.take().map(JoinHandle::join);
    }
}

impl Store {
    /// `prefix` is empty, or a nested repository and a slash.
    pub(super) fn list(&self, prefix: &[u8], head_start: Option<HeadStart>) -> Result<Listing> {
        let folder = self.root.join(git::path(prefix));
        let (status, tracked) = match head_start {
            Some(HeadStart { status, tracked }) => (status, tracked.finish()?),
            None => {
                let tracked = Tracked::of_repository(&self.root, prefix);
                // A wrecked repository costs only the files that are tracked though ignored.
                (self.walk(&folder)?, tracked.finish().unwrap_or_default())
            }
        };
        let mut listing = Listing {
            tracked,
            untracked: Vec::new(),
            ignored: Vec::new(),
        };
        for record in git::records(&status) {
            match record {
                [b'?', b' ', path @ ..] => listing.untracked.push(name(prefix, path)),
                [b'!', b' ', path @ ..] => listing.ignored.push(name(prefix, path)),
                _ => {}
            }
        }
        if !prefix.is_empty() && folder.join(".git").is_file() {
            // It is all that ties a submodule's files to its history.
            listing.untracked.push(name(prefix, b".git"));
        }
        Ok(listing)
    }

    fn walk(&self, folder: &Path) -> Result<Vec<u8>> {
        let rules = fs::read(git::common_dir(folder).join("info/exclude")).unwrap_or_default();
        let copy = self.folder.join("info/exclude");
        if fs::read(&copy).unwrap_or_default() != rules {
            fs::write(copy, rules)?;
        }
        self.git(folder, WALK, None)?.output()
    }
}
