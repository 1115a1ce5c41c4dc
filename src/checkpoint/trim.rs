//! Keeping the stores within their cap. Files are deleted before any is written, so it works on a full disk.

use super::borrow::lender_of;
use super::catalog::{Checkpoint, SessionTag, Why};
use super::manifest::BlobId;
use super::objects::{from_hex, id_lines};
use super::store::{Store, Stores, children, is_named};
use crate::system::Millis;
use anyhow::Result;
use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// What the store's own files take, as last measured plus what was added since.
const COUNTED_BYTES: &str = "bytes";
/// How the name starts of a pack that we made.
const OWN_PACK: &str = "own";
const REPACK_TIMEOUT: Duration = Duration::from_secs(300);
/// Each round drops this share of the checkpoints that may go, and measures again.
const DROP_ONE_IN: usize = 4;
/// In one worktree. Its catalog is read for every checkpoint.
const MAX_CHECKPOINTS: usize = 2000;

/// Whether a session is live or held.
pub type IsLive<'a> = &'a dyn Fn(&SessionTag) -> bool;

#[derive(Default)]
pub struct Pruned {
    pub dropped: usize,
    /// Old enough, but a live or held session needs them.
    pub kept: usize,
    /// Of the stores that were passed over.
    pub faults: Vec<anyhow::Error>,
}

fn on_disk(metadata: &fs::Metadata) -> u64 {
    metadata.blocks() * 512
}

/// Those that the user's repository does not have too, with their indexes.
fn unshared_packs(store: &Path) -> Vec<PathBuf> {
    let lender = lender_of(store);
    let is_shared = |pack: &PathBuf| {
        lender
            .as_ref()
            .zip(pack.file_name())
            .is_some_and(|(lender, name)| lender.join("pack").join(name).exists())
    };
    let mut packs = children(&store.join("objects/pack"));
    packs.retain(|pack| !is_shared(pack));
    packs
}

fn pack_bytes(store: &Path) -> u64 {
    unshared_packs(store)
        .iter()
        .filter_map(|pack| pack.metadata().ok())
        .map(|metadata| on_disk(&metadata))
        .sum()
}

fn counted_bytes(store: &Path) -> u64 {
    let text = fs::read_to_string(store.join(COUNTED_BYTES)).unwrap_or_default();
    text.trim().parse().unwrap_or(0)
}

fn loose_objects(store: &Path) -> Vec<PathBuf> {
    let folders = children(&store.join("objects"));
    folders
        .iter()
        .filter(|folder| !folder.ends_with("pack"))
        .flat_map(|folder| children(folder))
        .collect()
}

/// Apart from packs. An object that is linked from the user's repository costs nothing.
fn measured_bytes(store: &Path) -> u64 {
    let files = [
        loose_objects(store),
        children(&store.join("states")),
        children(store),
    ]
    .concat();
    let sizes = files.iter().filter_map(|file| file.metadata().ok());
    sizes
        .filter(|metadata| metadata.nlink() == 1)
        .map(|metadata| on_disk(&metadata))
        .sum()
}

impl Stores {
    pub fn bytes(&self) -> u64 {
        self.folders()
            .iter()
            .map(|store| measured_bytes(store) + pack_bytes(store))
            .sum()
    }

    pub fn count(&self) -> usize {
        self.folders().len()
    }

    /// Drops the oldest checkpoints until the stores fit. `newest` is one that stays, whatever its session.
    pub fn fit(&self, max_bytes: u64, newest: Option<&str>, is_live: IsLive) -> Result<()> {
        let folders = self.folders();
        let total = || {
            folders
                .iter()
                .map(|store| counted_bytes(store) + pack_bytes(store))
                .sum::<u64>()
        };
        if total() <= max_bytes {
            return Ok(());
        }
        let mut expendable = Vec::new();
        for folder in &folders {
            // One that is busy or damaged is left for another time.
            let Ok(store) = Store::lock(folder, Duration::ZERO) else {
                continue;
            };
            let ids = store
                .expendable(is_live)
                .filter(|checkpoint| Some(&*checkpoint.id) != newest);
            expendable.extend(ids.map(|checkpoint| (checkpoint.at, checkpoint.id.clone(), folder)));
            if store.catalog.checkpoints.is_empty() || store.holds_the_users_history() {
                store.remove_unused()?;
            } else {
                store.measure();
            }
        }
        expendable.sort();
        // Some way below the cap, so that the next checkpoint does not start this again.
        while total() > max_bytes - max_bytes / 10 && !expendable.is_empty() {
            let oldest: Vec<_> = expendable
                .drain(..expendable.len().div_ceil(DROP_ONE_IN))
                .collect();
            let ids = oldest.iter().map(|(_, id, _)| id.clone()).collect();
            for folder in oldest
                .iter()
                .map(|(_, _, folder)| folder)
                .collect::<BTreeSet<_>>()
            {
                if let Ok(store) = Store::lock(folder, Duration::ZERO) {
                    store.drop_checkpoints(&ids)?;
                }
            }
        }
        Ok(())
    }

    pub fn prune(&self, before: Millis, is_live: IsLive) -> Pruned {
        let mut pruned = Pruned::default();
        for folder in self.folders() {
            let outcome = Store::lock(&folder, Self::PATIENCE).and_then(|store| {
                let is_old = |checkpoint: &&Checkpoint| checkpoint.at < before;
                let old = store.expendable(is_live).filter(is_old);
                let ids: HashSet<String> = old.map(|checkpoint| checkpoint.id.clone()).collect();
                pruned.dropped += ids.len();
                pruned.kept += store.catalog.checkpoints.iter().filter(is_old).count() - ids.len();
                store.drop_checkpoints(&ids)
            });
            pruned.faults.extend(outcome.err());
        }
        pruned
    }
}

impl Store {
    /// Written in place, since a replaced file would be flushed to disk. A torn count only delays a trim.
    fn set_bytes(&self, bytes: u64) -> std::io::Result<()> {
        let mut file = fs::File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.folder.join(COUNTED_BYTES))?;
        std::io::Write::write_all(&mut file, format!("{bytes:20}").as_bytes())
    }

    pub(super) fn count_bytes(&self, added: u64) -> Result<()> {
        Ok(self.set_bytes(counted_bytes(&self.folder) + added)?)
    }

    fn measure(&self) {
        let _ = self.set_bytes(measured_bytes(&self.folder));
    }

    /// Lets go of the store, after dropping its oldest checkpoints if it has very many.
    pub fn close(self, is_live: IsLive) -> Result<()> {
        if self.catalog.checkpoints.len() <= MAX_CHECKPOINTS {
            return Ok(());
        }
        let oldest = self.expendable(is_live).take(MAX_CHECKPOINTS / DROP_ONE_IN);
        let ids = oldest.map(|checkpoint| checkpoint.id.clone()).collect();
        self.drop_checkpoints(&ids)
    }

    /// After a checkpoint that failed, since what it had written may be what fills the disk.
    pub fn remove_unused(self) -> Result<()> {
        self.drop_checkpoints(&HashSet::new())
    }

    /// All but a live session's start, its best and last checkpoints, and those that its reviews count from.
    fn expendable(&self, is_live: IsLive) -> impl Iterator<Item = &Checkpoint> {
        let all = &self.catalog.checkpoints;
        let sessions: HashSet<&SessionTag> =
            all.iter().map(|checkpoint| &checkpoint.session).collect();
        let mut kept = HashSet::new();
        for session in sessions.into_iter().filter(|session| is_live(session)) {
            let own = || self.catalog.of_session(session);
            let needed = [
                own().find(|checkpoint| checkpoint.why == Why::Start),
                own().next_back(),
                self.catalog.best(session),
                own().rfind(|checkpoint| checkpoint.originals.is_some()),
                own().find(|checkpoint| checkpoint.is_baseline),
                own().rfind(|checkpoint| checkpoint.is_baseline),
            ];
            kept.extend(
                needed
                    .into_iter()
                    .flatten()
                    .map(|checkpoint| &checkpoint.id),
            );
        }
        all.iter()
            .filter(move |checkpoint| !kept.contains(&checkpoint.id))
    }

    /// A pack that the user's repository has let go of holds its whole history, at our cost.
    fn holds_the_users_history(&self) -> bool {
        unshared_packs(&self.folder)
            .iter()
            .any(|pack| !is_named(pack, OWN_PACK))
    }

    fn drop_checkpoints(mut self, ids: &HashSet<String>) -> Result<()> {
        let count = self.catalog.checkpoints.len();
        self.catalog
            .checkpoints
            .retain(|checkpoint| !ids.contains(&checkpoint.id));
        if self.catalog.checkpoints.is_empty() {
            return self.remove();
        }
        let has_dropped = self.catalog.checkpoints.len() < count;
        // On a full disk this succeeds only the second time.
        let is_saved = !has_dropped || self.save_catalog().is_ok();
        let mut packed = self.sweep_states()?;
        for object in loose_objects(&self.folder) {
            let hex = object.iter().rev().take(2).fold(Vec::new(), |hex, part| {
                [part.as_encoded_bytes(), &hex].concat()
            });
            if !from_hex(&hex).is_some_and(|id| packed.remove(&id)) {
                fs::remove_file(object)?;
            }
        }
        if has_dropped || self.holds_the_users_history() {
            // Without room for a new pack, the old ones stay.
            let _ = self.repack(&packed);
        }
        self.measure();
        if is_saved {
            Ok(())
        } else {
            self.save_catalog()
        }
    }

    /// Replaces the unshared packs by one that has only what is needed, and is not in a shared pack.
    fn repack(&self, needed: &HashSet<BlobId>) -> Result<()> {
        let old = unshared_packs(&self.folder);
        if old.is_empty() {
            return Ok(());
        }
        if let Some(lender) = lender_of(&self.folder) {
            self.link_packs(&lender);
        }
        let mut arguments = vec!["pack-objects".to_owned(), "-q".into(), "--window=0".into()];
        for pack in children(&self.packs()) {
            if pack.extension() == Some("pack".as_ref()) && !old.contains(&pack) {
                arguments.extend(
                    pack.file_name()
                        .map(|name| format!("--keep-pack={}", name.display())),
                );
            }
        }
        arguments.push(format!("tmp/{OWN_PACK}"));
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
        let packing = self.git(&self.folder, &arguments, Some(id_lines(needed)))?;
        let made = packing
            .output_within(REPACK_TIMEOUT)
            .inspect_err(|_| self.remove_leftovers())?;
        let mut new = Vec::new();
        for name in String::from_utf8_lossy(&made).lines() {
            for extension in ["pack", "idx"] {
                let name = format!("{OWN_PACK}-{name}.{extension}");
                let path = self.packs().join(&name);
                fs::File::open(self.drafts().join(&name))?.sync_all()?;
                fs::rename(self.drafts().join(&name), &path)?;
                new.push(path);
            }
        }
        self.remove_leftovers();
        Ok(old
            .iter()
            .filter(|pack| !new.contains(pack))
            .try_for_each(fs::remove_file)?)
    }
}
