//! What a restore has to do, and whether unsaved data is in its way.

use crate::checkpoint::manifest::{Entry, FileState, Manifest, Name, is_within, parents};
use crate::checkpoint::store::children;
use crate::text::some_of;
use crate::worktree::git;
use anyhow::{Result, ensure};
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

#[derive(Default)]
pub struct Plan {
    pub removals: BTreeSet<Name>,
    pub writes: Vec<Entry>,
    /// Files and folders that get their permissions back.
    pub modes: Vec<Entry>,
    /// Files that differ, and that stay as they are because one of the two sides is not saved.
    pub passed_over: Vec<Name>,
    /// Folders that the target does not have. They go if they end up empty.
    pub(super) spare_folders: Vec<Name>,
}

fn entry(name: &[u8], state: &FileState) -> Entry {
    Entry {
        name: name.into(),
        state: *state,
    }
}

impl Plan {
    pub(super) fn between(
        now: &Manifest,
        target: &Manifest,
        paths: &[Name],
        root: &Path,
    ) -> Result<Self> {
        for path in paths {
            let is_known = path.is_empty() || now.get(path).or(target.get(path)).is_some();
            ensure!(
                is_known,
                "{} is neither in that checkpoint nor among the files that checkpoints hold",
                git::path(path).display()
            );
        }
        let is_wanted =
            |name: &[u8]| paths.is_empty() || paths.iter().any(|path| is_within(name, path));
        let mut plan = Self::default();
        for pair in now.differences(target) {
            let leads_to_a_wanted_path = pair.old.is_none_or(|old| !old.is_folder())
                && pair.new.is_some_and(FileState::is_folder)
                && paths
                    .iter()
                    .any(|path| is_within(path, pair.name) && target.get(path).is_some());
            if !is_wanted(pair.name) && !leads_to_a_wanted_path {
                continue;
            }
            match (pair.old, pair.new) {
                (_, Some(new)) if new.is_unsaved() => plan.passed_over.push(pair.name.into()),
                (Some(old), Some(new)) if old.has_content_of(new) => {
                    plan.modes.push(entry(pair.name, new))
                }
                (_, Some(new)) if new.is_folder() => plan.modes.push(entry(pair.name, new)),
                (_, Some(new)) => plan.writes.push(entry(pair.name, new)),
                // It may well have been there then.
                (_, None) if target.ignored.covers(pair.name) => {}
                (Some(old), None) if old.is_folder() => plan.spare_folders.push(pair.name.into()),
                (Some(old), None) if old.is_unsaved() => plan.passed_over.push(pair.name.into()),
                (_, None) => drop(plan.removals.insert(pair.name.into())),
            }
        }
        plan.rewrite_other_spellings(target);
        plan.clear_the_way(now, root)?;
        Ok(plan)
    }

    pub fn is_empty(&self) -> bool {
        self.removals.is_empty() && self.writes.is_empty() && self.modes.is_empty()
    }

    /// Where case does not count, removing `readme.md` also removes `README.md`.
    fn rewrite_other_spellings(&mut self, target: &Manifest) {
        if self.removals.is_empty() {
            return;
        }
        let folded = |name: &Name| String::from_utf8_lossy(name).to_lowercase();
        let removed: HashSet<String> = self.removals.iter().map(folded).collect();
        let namesakes = target
            .entries
            .iter()
            .filter(|entry| entry.state.blob().is_some() && removed.contains(&folded(&entry.name)));
        self.writes.extend(namesakes.cloned());
        self.writes.sort_by(|one, other| one.name.cmp(&other.name));
        self.writes.dedup();
    }

    /// What is saved and in the way of a write is removed. Anything else in the way stops the restore.
    fn clear_the_way(&mut self, now: &Manifest, root: &Path) -> Result<()> {
        let mut unsaved = BTreeSet::new();
        for write in &self.writes {
            for obstacle in obstacles(root, &write.name) {
                if now.get(&obstacle).and_then(FileState::blob).is_none() {
                    unsaved.insert(obstacle);
                } else if obstacle != write.name {
                    self.removals.insert(obstacle);
                }
            }
        }
        ensure!(
            unsaved.is_empty(),
            "nothing was restored, since no checkpoint holds what is in the way: {}; move that elsewhere, and run this again",
            some_of(unsaved.iter().map(|name| git::path(name).display()))
        );
        Ok(())
    }
}

/// All but folders that would have to go for a file to be at `name`. No link is followed.
fn obstacles(root: &Path, name: &[u8]) -> Vec<Name> {
    let mut way: Vec<&[u8]> = parents(name).collect();
    way.reverse();
    for part in way.into_iter().chain([name]) {
        match root.join(git::path(part)).symlink_metadata() {
            Err(_) => return Vec::new(),
            Ok(metadata) if !metadata.is_dir() => return vec![part.into()],
            Ok(_) => {}
        }
    }
    let mut found = Vec::new();
    let mut pending = children(&root.join(git::path(name)));
    while let Some(path) = pending.pop() {
        if path.is_dir() && !path.is_symlink() {
            pending.extend(children(&path));
        } else if let Ok(inside) = path.strip_prefix(root) {
            found.push(inside.as_os_str().as_encoded_bytes().into());
        }
    }
    found
}
