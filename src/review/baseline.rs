//! The worktree as a session found it, so that only the agent's changes are judged, and all of them.

use super::changes::versions;
use super::flags::{self, FileKind};
use crate::text::{Clean, hash};
use crate::worktree::changes::{self, Version};
use crate::worktree::diff::FileChange;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, path::Path};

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
    version
        .as_ref()
        .map_or(0, |version| hash(version.as_deref().unwrap_or("")))
}

impl Baseline {
    pub fn at_revision(root: &Path, revision: Option<&str>) -> Result<Self> {
        Ok(Self {
            tree: changes::base_tree(root, revision)?,
            uncommitted: BTreeMap::new(),
        })
    }

    pub fn now(root: &Path) -> Result<Self> {
        let (tree, mut kept_bytes) = (changes::base_tree(root, None)?, 0);
        let mut uncommitted = BTreeMap::new();
        for (path, (_, now)) in versions(root, &tree)?
            .into_iter()
            .filter(|(_, (old, now))| old != now)
        {
            let earlier = match &now {
                None => Earlier::Absent,
                Some(Ok(text))
                    if flags::kind_of(&path) != FileKind::Secret
                        && flags::is_examined(&path)
                        && kept_bytes < MAX_KEPT_BYTES =>
                {
                    kept_bytes += text.len();
                    Earlier::Text(Clean::new(text))
                }
                Some(_) => Earlier::Hashed(hash_of(&now)),
            };
            uncommitted.insert(path, earlier);
        }
        Ok(Self { tree, uncommitted })
    }

    /// Commits included.
    pub fn changes(&self, root: &Path) -> Result<Vec<FileChange>> {
        let mut versions = versions(root, &self.tree)?;
        for (path, earlier) in &self.uncommitted {
            let (committed, now) = versions.remove(path).unwrap_or_else(|| {
                let now = changes::read_version(&root.join(path));
                (now.clone(), now)
            });
            let sides = match earlier {
                Earlier::Absent => (None, now),
                // What was stored is redacted, so the other side must be too.
                Earlier::Text(text) => (
                    Some(Ok(text.to_string())),
                    now.map(|now| now.map(|now| Clean::new(now).to_string())),
                ),
                Earlier::Hashed(hash) if *hash == hash_of(&now) => continue,
                Earlier::Hashed(_) => (committed, now),
            };
            versions.insert(path.clone(), sides);
        }
        Ok(versions
            .into_iter()
            .filter_map(|(path, (old, new))| changes::compare(&path, old, new))
            .collect())
    }
}
