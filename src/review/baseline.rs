//! The worktree as a session found it, so that only the agent's changes are judged, and all of them.

use super::changes::{LIST_IGNORED, versions};
use super::kept::Kept;
use super::paths::is_vendored;
use super::test_side::{Part, part_of};
use super::{checked_out, hidden};
use crate::checkpoint::manifest::{Content, FileState, Manifest};
use crate::checkpoint::{Scan, Store, Stores, patch::Source};
use crate::text::{Clean, hash};
use crate::worktree::changes::{self, Status, Version, VersionPair, VersionsByPath};
use crate::worktree::diff::{FileChange, Unread};
use crate::worktree::git::{self, Git};
use crate::worktree::own_files::OwnFiles;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Baseline {
    /// By its id.
    Checkpoint(String),
    /// For `--base`, and where no checkpoint could be taken.
    Revision {
        tree: String,
        /// A hash of each file that differed from `tree` already. One that has changed since is compared with `tree`.
        uncommitted: BTreeMap<String, u64>,
    },
}

/// Where a review looks.
pub struct Site<'a> {
    pub root: &'a Path,
    pub stores: Option<Stores>,
    pub own: OwnFiles,
    pub is_in_git: bool,
}

#[derive(Default)]
pub struct Changes {
    /// Every file that differs in any way.
    pub paths: BTreeMap<String, Status>,
    /// Those of them whose lines differ, or cannot be compared.
    pub files: Vec<FileChange>,
    /// Whether there was a file of tests before.
    pub had_tests: bool,
    /// Tests and runner settings that git has ignored all along.
    pub ignored_tests: Vec<String>,
}

fn hash_of(version: &Version) -> u64 {
    match version {
        Version::Absent => 0,
        Version::Text(text) => hash(&*Clean::new(text)),
        Version::Unread(_) => hash(""),
    }
}

impl Baseline {
    pub fn at_revision(root: &Path, revision: Option<&str>) -> Result<Self> {
        Ok(Self::Revision {
            tree: changes::base_tree(root, revision)?,
            uncommitted: BTreeMap::new(),
        })
    }

    pub fn without_a_checkpoint(root: &Path) -> Result<Self> {
        let tree = changes::base_tree(root, None)?;
        let dirty = versions(root, &tree)?
            .into_iter()
            .filter(|(_, pair)| pair.old != pair.new);
        let uncommitted = dirty
            .map(|(path, pair)| (path, hash_of(&pair.new)))
            .collect();
        Ok(Self::Revision { tree, uncommitted })
    }

    /// Only a checkpoint can give a file back as it was.
    pub fn checkpoint(&self) -> Option<&str> {
        match self {
            Self::Checkpoint(id) => Some(id),
            Self::Revision { .. } => None,
        }
    }

    /// Makes a review from that checkpoint find the changes since this baseline, but for a person's.
    /// `accepted` has hashes of paths. Returns those of them that had changed.
    pub fn carry_to(
        &self,
        checkpoint: &str,
        site: &Site,
        accepted: &BTreeSet<u64>,
    ) -> Result<Vec<String>> {
        let as_path = |name: &[u8]| String::from_utf8_lossy(name).into_owned();
        let is_accepted = |name: &[u8]| accepted.contains(&hash(as_path(name)));
        let from = match self {
            Self::Checkpoint(id) => id,
            Self::Revision { tree, .. } => {
                let changed = self.changes(site, None)?.paths;
                let is_changed = |name: &[u8]| changed.contains_key(&as_path(name));
                site.store()?
                    .take_originals_from_commit(checkpoint, tree, is_changed)?;
                checkpoint
            }
        };
        let names = site
            .store()?
            .carry_originals(from, checkpoint, is_accepted)?;
        Ok(names.iter().map(|name| as_path(name)).collect())
    }

    /// What has changed since, whether it was committed or not.
    /// What git has checked out after `reflog_length` counts from its commit.
    pub fn changes(&self, site: &Site, reflog_length: Option<u64>) -> Result<Changes> {
        let mut changes = Changes::default();
        let mut versions = match self {
            Self::Checkpoint(id) => since_checkpoint(id, site, &mut changes)?,
            Self::Revision { tree, uncommitted } => {
                let mut versions = versions(site.root, tree)?;
                versions.retain(|path, pair| {
                    let earlier = uncommitted.get(path);
                    let may_differ = pair.old != pair.new || matches!(pair.new, Version::Unread(_));
                    may_differ && earlier.is_none_or(|earlier| *earlier != hash_of(&pair.new))
                });
                changes.had_tests = true;
                versions
            }
        };
        if let Some(length) = reflog_length {
            checked_out::count_from_arrival(site.root, length, &mut versions)?;
        }
        for (path, pair) in &versions {
            changes.paths.insert(path.clone(), pair.status());
        }
        changes.files = changes::compare_all(versions);
        Ok(changes)
    }
}

impl Site<'_> {
    /// Whether one of these files is in no checkpoint, and so in no review.
    pub fn ignores_any(&self, paths: &[String]) -> bool {
        let input = Some(paths.join("\0").into());
        let asked = Git::of(
            git::isolated(self.root),
            &["check-ignore", "-z", "--stdin"],
            input,
        );
        asked.and_then(Git::output).is_ok()
    }

    pub fn store(&self) -> Result<Store> {
        let stores = self.stores.as_ref();
        let stores = stores.context("there is no folder for checkpoints")?;
        stores.open(self.root, Stores::PATIENCE)
    }
}

fn since_checkpoint(id: &str, site: &Site, changes: &mut Changes) -> Result<VersionsByPath> {
    let list_ignored = || Git::of(git::isolated(site.root), LIST_IGNORED, None);
    let listing_ignored = site.is_in_git.then(list_ignored).transpose()?;
    let store = site.store()?;
    let then = store.originals(id)?;
    let now = store.look(Scan {
        own: &site.own,
        head_start: None,
        kept_out: &Default::default(),
        also: Some(&then),
    })?;
    let holds_tests = |name: &[u8]| part_of(&String::from_utf8_lossy(name)) == Some(Part::Tests);
    changes.had_tests = then.entries.iter().any(|entry| holds_tests(&entry.name));

    let mut changed = Vec::new();
    for pair in then.changed_files(&now) {
        let path = pair.path().to_string_lossy();
        if is_vendored(&path) {
            let status = Status::of(pair.old.is_some(), pair.new.is_some());
            changes.paths.insert(path.into(), status);
        } else {
            changed.push(pair);
        }
    }
    let mut kept = Kept::default();
    store.each_change(&changed, Source::Worktree, |pair, [old, new]| {
        let old = version(pair.old, old);
        let new = version(pair.new, new);
        kept.add(
            pair.path().to_string_lossy().into(),
            VersionPair { old, new },
        );
        Ok(())
    })?;

    let Some(listing_ignored) = listing_ignored else {
        return Ok(kept.versions);
    };
    let earlier_rules = |sources: &[&str]| rules_in(&store, &then, sources);
    let ignored = hidden::ignored_tests(&listing_ignored.output()?, site.root, earlier_rules)?;
    changes.ignored_tests = ignored.all_along;
    for path in ignored.newly {
        if then.get(path.as_os_str().as_encoded_bytes()).is_none() {
            kept.add_new_file(site.root, &path);
        }
    }
    Ok(kept.versions)
}

fn version(state: Option<&FileState>, content: Option<Vec<u8>>) -> Version {
    match (state, content) {
        (None, _) => Version::Absent,
        (Some(_), Some(content)) => Version::from_bytes(&content),
        (Some(state), None) if state.content == Content::TooLarge => {
            Version::Unread(Unread::TooLarge)
        }
        (Some(_), None) => Version::Unread(Unread::ReadFailed),
    }
}

fn rules_in(store: &Store, manifest: &Manifest, sources: &[&str]) -> Result<Vec<Option<Vec<u8>>>> {
    let files: Vec<_> = sources
        .iter()
        .map(|source| manifest.get(source.as_bytes()))
        .collect();
    let mut contents = store
        .contents(&files.iter().flatten().copied().collect::<Vec<_>>())?
        .into_iter();
    Ok(files
        .iter()
        .map(|file| file.and_then(|_| contents.next()))
        .collect())
}
