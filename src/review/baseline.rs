//! The worktree as a session found it, so that only the agent's changes are judged, and all of them.

use super::changes::versions;
use super::paths::{self, FileKind};
use crate::text::{Clean, hash};
use crate::worktree::changes::{self, Version, VersionPair};
use crate::worktree::diff::FileChange;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, path::Path};

/// How much uncommitted text is stored before further files are only hashed.
const MAX_KEPT_BYTES: usize = 16 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Baseline {
    tree: String,
    /// The files that differed from `tree` already.
    uncommitted: BTreeMap<String, Earlier>,
}

#[derive(Clone, Serialize, Deserialize)]
enum Earlier {
    Absent,
    Text(Clean),
    /// A file that the check would not read anyway, or one too many.
    Hashed(u64),
}

fn hash_of(version: &Version) -> u64 {
    match version {
        Version::Absent => 0,
        Version::Text(text) => hash(text),
        Version::Unread(_) => hash(""),
    }
}

fn may_be_stored(path: &str) -> bool {
    paths::kind_of(path) != FileKind::Secret && paths::is_examined(path)
}

fn redacted(version: Version) -> Version {
    match version {
        Version::Text(text) => Version::Text(Clean::new(text).to_string()),
        Version::Absent | Version::Unread(_) => version,
    }
}

impl Baseline {
    pub fn at_revision(root: &Path, revision: Option<&str>) -> Result<Self> {
        Ok(Self {
            tree: changes::base_tree(root, revision)?,
            uncommitted: BTreeMap::new(),
        })
    }

    pub fn now(root: &Path) -> Result<Self> {
        let tree = changes::base_tree(root, None)?;
        let mut kept_bytes = 0;
        let mut uncommitted = BTreeMap::new();
        for (path, pair) in versions(root, &tree)? {
            if pair.old == pair.new {
                continue;
            }
            let earlier = match &pair.new {
                Version::Absent => Earlier::Absent,
                Version::Text(text) if may_be_stored(&path) && kept_bytes < MAX_KEPT_BYTES => {
                    kept_bytes += text.len();
                    Earlier::Text(Clean::new(text))
                }
                Version::Text(_) | Version::Unread(_) => Earlier::Hashed(hash_of(&pair.new)),
            };
            uncommitted.insert(path, earlier);
        }
        Ok(Self { tree, uncommitted })
    }

    /// What has changed since, whether it was committed or not.
    pub fn changes(&self, root: &Path) -> Result<Vec<FileChange>> {
        let mut versions = versions(root, &self.tree)?;
        for (path, earlier) in &self.uncommitted {
            // A file that git does not list is back to what `tree` has.
            let mut pair = versions.remove(path).unwrap_or_else(|| {
                let new = Version::read(&root.join(path));
                let old = new.clone();
                VersionPair { old, new }
            });
            match earlier {
                Earlier::Absent => pair.old = Version::Absent,
                Earlier::Text(text) => {
                    pair.old = Version::Text(text.to_string());
                    // What was stored is redacted, so the other side must be too.
                    pair.new = redacted(pair.new);
                }
                Earlier::Hashed(hash) if *hash == hash_of(&pair.new) => continue,
                // The earlier text was not stored, so the committed one stands in for it.
                Earlier::Hashed(_) => {}
            }
            versions.insert(path.clone(), pair);
        }
        Ok(changes::compare_all(versions))
    }
}
