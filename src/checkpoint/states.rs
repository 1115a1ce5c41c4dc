//! Manifests on disk. Most are stored as their difference from a whole one, their base.

use super::manifest::{BlobId, Entry, FileState, Ignored, Manifest};
use super::store::{Store, children};
use crate::text::hash;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::fs;

/// A manifest is stored whole once this share of it differs from the base.
const REBASE_AT_ONE_IN: usize = 8;

/// The hash of the stored bytes.
pub type StateId = u64;

#[derive(Serialize, Deserialize)]
struct State<'a> {
    /// First, so that it can be read alone.
    ignored: Ignored,
    base: Option<StateId>,
    /// Sorted by name. `None` is a path that only the base has.
    #[serde(borrow)]
    changes: Vec<(&'a [u8], Option<FileState>)>,
}

/// A manifest, and what it takes to store the next one as a difference.
#[derive(Default)]
pub(super) struct Loaded {
    pub manifest: Manifest,
    base: Option<StateId>,
    /// The paths at which it differs from the base.
    changed: Vec<Box<[u8]>>,
}

fn file_name(id: StateId) -> String {
    format!("states/{id:016x}")
}

impl Store {
    fn read_state(&self, id: StateId) -> Result<Vec<u8>> {
        let path = self.folder.join(file_name(id));
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(hash(&bytes) == id, "{} is damaged", path.display());
        Ok(bytes)
    }

    pub fn manifest(&self, checkpoint: &super::Checkpoint) -> Result<Manifest> {
        Ok(self.load(checkpoint.state)?.manifest)
    }

    pub(super) fn ignored(&self, id: StateId) -> Result<Ignored> {
        let bytes = self.read_state(id)?;
        Ok(postcard::take_from_bytes(&bytes)?.0)
    }

    pub(super) fn load(&self, id: StateId) -> Result<Loaded> {
        let bytes = self.read_state(id)?;
        let state: State = postcard::from_bytes(&bytes)?;
        let base_bytes = state.base.map(|base| self.read_state(base)).transpose()?;
        let mut changed = Vec::new();
        let mut all = state.changes;
        if let Some(base_bytes) = &base_bytes {
            changed = all.iter().map(|(name, _)| Box::from(*name)).collect();
            // The sort is stable, so a change stays ahead of the base's entry, which then goes.
            let changes =
                std::mem::replace(&mut all, postcard::from_bytes::<State>(base_bytes)?.changes);
            all.splice(..0, changes);
            all.sort_by_key(|(name, _)| *name);
            all.dedup_by_key(|(name, _)| *name);
        }
        let entries = all.into_iter().filter_map(|(name, state)| {
            Some(Entry {
                name: name.into(),
                state: state?,
            })
        });
        Ok(Loaded {
            manifest: Manifest {
                entries: entries.collect(),
                ignored: state.ignored,
            },
            base: state.base.or(Some(id)),
            changed,
        })
    }

    /// Returns its id, and how many bytes it took.
    pub(super) fn save_state(
        &self,
        manifest: &Manifest,
        previous: &Loaded,
    ) -> Result<(StateId, u64)> {
        let newly_changed = previous
            .manifest
            .pairs(manifest)
            .filter(|pair| pair.old != pair.new);
        let mut changed: Vec<&[u8]> = newly_changed.map(|pair| pair.name).collect();
        changed.extend(previous.changed.iter().map(|name| &**name));
        changed.sort();
        changed.dedup();
        let base = previous
            .base
            .filter(|_| changed.len() * REBASE_AT_ONE_IN < manifest.entries.len());
        let changes = match base {
            Some(_) => changed
                .into_iter()
                .map(|name| (name, manifest.get(name).copied()))
                .collect(),
            None => manifest
                .entries
                .iter()
                .map(|entry| (&*entry.name, Some(entry.state)))
                .collect(),
        };
        let ignored = manifest.ignored.clone();
        let bytes = postcard::to_stdvec(&State {
            base,
            changes,
            ignored,
        })?;
        let id = hash(&bytes);
        self.write(file_name(id), &bytes)?;
        Ok((id, bytes.len() as u64))
    }

    /// On a full disk, files are deleted before the catalog can say so.
    pub(super) fn forget_checkpoints_without_a_state(&mut self) {
        let folder = &self.folder;
        let stored: HashSet<_> = children(&folder.join("states")).into_iter().collect();
        let is_stored = |id| stored.contains(&folder.join(file_name(id)));
        self.catalog
            .checkpoints
            .retain(|checkpoint| checkpoint.states().all(is_stored));
    }

    /// Deletes the states that no checkpoint needs, and returns the blobs that any does.
    pub(super) fn sweep_states(&self) -> Result<HashSet<BlobId>> {
        /// How many states lean on a base, and how many of those replace each of its paths.
        #[derive(Default)]
        struct BaseUse {
            states: usize,
            replaced: HashMap<Box<[u8]>, usize>,
        }
        let mut needed: HashSet<StateId> = self
            .catalog
            .checkpoints
            .iter()
            .flat_map(super::Checkpoint::states)
            .collect();
        let mut blobs = HashSet::new();
        let mut bases = HashMap::<StateId, BaseUse>::new();
        for &id in &needed {
            let bytes = self.read_state(id)?;
            let state: State = postcard::from_bytes(&bytes)?;
            blobs.extend(
                state
                    .changes
                    .iter()
                    .filter_map(|(_, state)| state.as_ref()?.blob()),
            );
            if let Some(base) = state.base {
                let used = bases.entry(base).or_default();
                used.states += 1;
                for (name, _) in state.changes {
                    *used.replaced.entry(name.into()).or_default() += 1;
                }
            }
        }
        for (id, used) in bases {
            needed.insert(id);
            let bytes = self.read_state(id)?;
            for (name, state) in postcard::from_bytes::<State>(&bytes)?.changes {
                if used.replaced.get(name) != Some(&used.states) {
                    blobs.extend(state.and_then(|state| state.blob()));
                }
            }
        }
        let needed: HashSet<_> = needed
            .into_iter()
            .map(|id| self.folder.join(file_name(id)))
            .collect();
        for path in children(&self.folder.join("states")) {
            if !needed.contains(&path) {
                fs::remove_file(path)?;
            }
        }
        Ok(blobs)
    }
}
