//! The worktree as a session found it, so that only the agent's changes are judged, and all of them.

use super::changes::{LIST_IGNORED, versions};
use super::hidden;
use crate::checkpoint::manifest::{Content, FileState, Manifest};
use crate::checkpoint::{Scan, Store, Stores, patch::Source};
use crate::text::{Clean, hash};
use crate::worktree::changes::{self, Version, VersionPair, VersionsByPath};
use crate::worktree::diff::{FileChange, Unread};
use crate::worktree::git::{self, Git};
use crate::worktree::own_files::OwnFiles;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, path::Path};

#[derive(Clone, Serialize, Deserialize)]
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

    /// What has changed since, whether it was committed or not.
    pub fn changes(&self, site: &Site) -> Result<Vec<FileChange>> {
        let versions = match self {
            Self::Checkpoint(id) => since_checkpoint(id, site)?,
            Self::Revision { tree, uncommitted } => {
                let mut versions = versions(site.root, tree)?;
                versions.retain(|path, pair| {
                    uncommitted
                        .get(path)
                        .is_none_or(|earlier| *earlier != hash_of(&pair.new))
                });
                versions
            }
        };
        Ok(changes::compare_all(versions))
    }
}

fn since_checkpoint(id: &str, site: &Site) -> Result<VersionsByPath> {
    let listing_ignored = Git::of(git::isolated(site.root), LIST_IGNORED, None)?;
    let stores = site
        .stores
        .as_ref()
        .ok_or_else(|| anyhow::anyhow!("there is no folder for checkpoints"))?;
    let store = stores.open(site.root, Stores::PATIENCE)?;
    let then = store.manifest(store.catalog.find(id, None)?)?;
    let now = store.look(Scan {
        own: &site.own,
        head_start: None,
        kept_out: &Default::default(),
        also: Some(&then),
    })?;
    let mut versions = VersionsByPath::new();
    let changed: Vec<_> = then.changed_files(&now).collect();
    store.each_change(&changed, Source::Worktree, |pair, [old, new]| {
        let old = version(pair.old, old);
        let new = version(pair.new, new);
        versions.insert(
            pair.path().to_string_lossy().into(),
            VersionPair { old, new },
        );
        Ok(())
    })?;
    for path in hidden::newly_ignored(&listing_ignored.output()?, site.root, |sources| {
        rules_in(&store, &then, sources)
    })? {
        if then.get(path.as_os_str().as_encoded_bytes()).is_none() {
            let new = Version::read(&site.root.join(&path));
            versions.insert(
                path.to_string_lossy().into(),
                VersionPair {
                    old: Version::Absent,
                    new,
                },
            );
        }
    }
    Ok(versions)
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
