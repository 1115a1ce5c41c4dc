//! The worktree without the agents' changes, which a review and the rerun of old tests start from.
//!
//! It is a checkpoint's own files at first. What a person changes between two runs is then worked in.

use super::catalog::{Originals, Why};
use super::manifest::{Content, Entry, FILE, FileState, LINK, Manifest, Name, TYPE_BITS};
use super::merge::with_later_changes;
use super::states::StateId;
use super::{Checkpoint, Scan, Store};
use crate::worktree::{git, own_files::OwnFiles};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A file's bytes, or a link's target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedFile {
    pub content: Vec<u8>,
    /// The type and the permission bits.
    pub mode: u32,
}

impl SavedFile {
    pub fn is_link(&self) -> bool {
        self.mode & TYPE_BITS == LINK
    }

    pub fn permissions(&self) -> u32 {
        self.mode & !TYPE_BITS
    }
}

/// `None` takes the path out.
type Replacements = BTreeMap<Name, Option<FileState>>;

fn state_of_originals(checkpoint: &Checkpoint) -> StateId {
    checkpoint
        .originals
        .map_or(checkpoint.state, |originals| originals.state)
}

fn is_same(one: Option<&FileState>, other: Option<&FileState>) -> bool {
    match (one, other) {
        (Some(one), Some(other)) => one.has_content_of(other),
        (one, other) => one.is_none() && other.is_none(),
    }
}

impl Store {
    pub fn originals(&self, id: &str) -> Result<Manifest> {
        let checkpoint = self.catalog.find(id, None)?;
        Ok(self.load(state_of_originals(checkpoint))?.manifest)
    }

    /// Records the worktree as a run leaves it, so that the next one can tell what a person has changed.
    pub fn note_left(&mut self, id: &str, own: &OwnFiles, max_bytes: u64) -> Result<()> {
        let checkpoint = self.catalog.find(id, None)?.clone();
        let scan = Scan {
            own,
            head_start: None,
            kept_out: &self.kept_out(&checkpoint.session, None),
            also: None,
        };
        let scanned = self.scan(scan, Some(&self.room(Why::Launch, max_bytes)?))?;
        let (left, bytes) = self.save_state(&scanned.manifest, &scanned.previous)?;
        self.count_bytes(scanned.added_bytes + bytes)?;
        self.catalog.find_mut(id)?.originals = Some(Originals {
            state: state_of_originals(&checkpoint),
            left: Some(left),
        });
        self.save_catalog()
    }

    /// Of these files, those that are not as a run left them.
    pub fn edited_since_left<'a>(
        &self,
        id: &str,
        files: &[(&'a str, Option<&SavedFile>)],
    ) -> Result<Vec<&'a str>> {
        let originals = self.catalog.find(id, None)?.originals;
        let Some(left) = originals.and_then(|originals| originals.left) else {
            return Ok(Vec::new());
        };
        let left = self.load(left)?.manifest;
        let is_edited = |(name, now): &&(&str, Option<&SavedFile>)| {
            let then = left.get(name.as_bytes()).and_then(FileState::blob);
            then.zip(*now)
                .is_some_and(|(then, now)| then != git::blob_id(&now.content))
        };
        Ok(files
            .iter()
            .filter(is_edited)
            .map(|(name, _)| *name)
            .collect())
    }

    /// Gives checkpoint `to` the originals of `from`, with what has changed since a run left those.
    /// A file that `is_accepted` is taken as it is now. Returns those files.
    pub fn carry_originals(
        &mut self,
        from: &str,
        to: &str,
        is_accepted: impl Fn(&[u8]) -> bool,
    ) -> Result<Vec<Name>> {
        let earlier = self.catalog.find(from, None)?;
        let originals = self.originals(from)?;
        let now = self.manifest(self.catalog.find(to, None)?)?;
        let left = match earlier.originals.and_then(|originals| originals.left) {
            Some(left) => self.load(left)?.manifest,
            None => now.clone(),
        };
        let mut replacements = Replacements::new();
        let mut accepted = Vec::new();
        for pair in originals.changed_files(&now) {
            let at_leaving = left.get(pair.name).filter(|state| !state.is_folder());
            if is_accepted(pair.name) {
                accepted.push(pair.name.into());
            } else if is_same(at_leaving, pair.new) {
                replacements.insert(pair.name.into(), pair.old.copied());
            } else if !is_same(pair.old, at_leaving)
                && let (Some(old), Some(left), Some(new)) = (pair.old, at_leaving, pair.new)
                && let Some(merged) = self.merge([old, left, new])?
            {
                replacements.insert(pair.name.into(), Some(merged));
            }
        }
        self.set_originals(to, replacements)?;
        Ok(accepted)
    }

    /// For the files that `is_the_agents`, where it was at work before any checkpoint.
    pub fn take_originals_from_commit(
        &mut self,
        id: &str,
        commit: &str,
        is_the_agents: impl Fn(&[u8]) -> bool,
    ) -> Result<()> {
        let now = self.manifest(self.catalog.find(id, None)?)?;
        let ask =
            |arguments: &[&str]| git::Git::of(git::isolated(&self.root), arguments, None)?.output();
        let mut replacements = Replacements::new();
        for path in git::records(&ask(&["ls-files", "-z", "--others", "--exclude-standard"])?) {
            if now.get(path).is_some() {
                replacements.insert(path.into(), None);
            }
        }
        let raw = ask(&["diff-index", "--raw", "-z", "--no-renames", commit, "--"])?;
        for (path, old, _) in git::raw_changes(&raw).filter(|(_, old, _)| !old.is_submodule()) {
            let name = path.as_os_str().as_encoded_bytes();
            let mut state = None;
            if old.exists() {
                let content = git::filtered(&self.root, path, old.id)?;
                state = Some(self.save_content(&content, u32::from_str_radix(old.mode, 8)?)?);
            }
            replacements.insert(name.into(), state);
        }
        replacements.retain(|name, _| is_the_agents(name));
        self.set_originals(id, replacements)
    }

    /// In the order of `names`. `None` for one that was not there.
    pub fn original_files(&self, id: &str, names: &[&str]) -> Result<Vec<Option<SavedFile>>> {
        let originals = self.originals(id)?;
        let mut states = Vec::new();
        for name in names {
            let state = originals.get(name.as_bytes());
            let state = state.filter(|state| !state.is_folder());
            if let Some(state) = state {
                let unsaved = || format!("{name} was over 8 MB or unreadable at the start");
                state.blob().with_context(unsaved)?;
            }
            states.push(state);
        }
        let present: Vec<&FileState> = states.iter().flatten().copied().collect();
        let mut contents = self.contents(&present)?.into_iter();
        let files = states.into_iter().map(|state| {
            Some(SavedFile {
                mode: state?.mode,
                content: contents.next()?,
            })
        });
        Ok(files.collect())
    }

    /// `None` unless all three are text.
    fn merge(&self, versions: [&FileState; 3]) -> Result<Option<FileState>> {
        let is_a_saved_file =
            |state: &&FileState| state.blob().is_some() && state.mode & TYPE_BITS == FILE;
        if !versions.iter().all(is_a_saved_file) {
            return Ok(None);
        }
        let contents = self.contents(&versions)?;
        let texts: Vec<&str> = contents
            .iter()
            .filter_map(|content| str::from_utf8(content).ok())
            .collect();
        let [original, left, now] = texts[..] else {
            return Ok(None);
        };
        let merged = with_later_changes(original, left, now);
        self.save_content(merged.as_bytes(), versions[2].mode)
            .map(Some)
    }

    fn save_content(&self, content: &[u8], mode: u32) -> Result<FileState> {
        let id = git::blob_id(content);
        self.count_bytes(self.save_blob(&id, content, None)?)?;
        Ok(FileState {
            content: Content::Blob(id),
            mode,
            size: content.len() as u64,
            stamp: 0,
            is_settled: false,
        })
    }

    /// The checkpoint's own files, but for the replacements.
    fn set_originals(&mut self, id: &str, replacements: Replacements) -> Result<()> {
        let mut state = self.catalog.find(id, None)?.state;
        if !replacements.is_empty() {
            let own = self.load(state)?;
            let mut manifest = own.manifest.clone();
            let entries = &mut manifest.entries;
            entries.retain(|entry| !replacements.contains_key(&entry.name));
            for (name, state) in replacements {
                entries.extend(state.map(|state| Entry { name, state }));
            }
            entries.sort_by(|one, other| one.name.cmp(&other.name));
            let bytes;
            (state, bytes) = self.save_state(&manifest, &own)?;
            self.count_bytes(bytes)?;
        }
        self.catalog.find_mut(id)?.originals = Some(Originals { state, left: None });
        self.save_catalog()
    }
}
