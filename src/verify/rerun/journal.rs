//! The record from which a rerun's writes can be undone, by any process and at any point.
//!
//! It is one file, which is whole on disk before the worktree is touched, and locked by whoever works on it.

use crate::checkpoint::SavedFile;
use crate::system::{self, files::create_private_folder, signals};
use crate::text::{hash, some_of};
use crate::verify::put_back::{self, Swap};
use crate::worktree::git;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const VERSION: u32 = 1;
const LOCK_PAUSE: Duration = Duration::from_millis(5);
/// A killed process lets go of its pipes and its locks in no fixed order.
const DYING: Duration = Duration::from_secs(5);
const DRAFT_ENDING: &str = "draft";

/// The folder of all journals. It exists only while there is one, so that looking costs one system call.
pub struct Journals {
    folder: PathBuf,
    overwritten: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    root: Vec<u8>,
    swaps: Vec<Swap>,
}

pub struct Journal<'a> {
    journals: &'a Journals,
    path: PathBuf,
    record: Record,
    _lock: File,
}

fn name_start(root: &Path) -> String {
    format!("{:016x}-", hash(root.as_os_str().as_encoded_bytes()))
}

fn has_a_live_owner(path: &Path) -> bool {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let owner = name.rsplit('-').next().and_then(|pid| pid.parse().ok());
    owner.is_some_and(system::is_running)
}

impl Journals {
    /// Their folders' names in the state folder.
    pub const FOLDERS: [&str; 2] = ["reruns", "overwritten"];

    pub fn in_folder(state: &Path) -> Self {
        let [folder, overwritten] = Self::FOLDERS.map(|name| state.join(name));
        Self {
            folder,
            overwritten,
        }
    }

    fn paths(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).collect()
    }

    pub(super) fn write(&self, root: &Path, swaps: Vec<Swap>) -> Result<Journal<'_>> {
        let record = Record {
            version: VERSION,
            root: root.as_os_str().as_encoded_bytes().into(),
            swaps,
        };
        let name = format!("{}{}", name_start(root), std::process::id());
        let path = self.folder.join(name);
        let draft = path.with_extension(DRAFT_ENDING);
        let create = || create_private_folder(&self.folder).and_then(|()| File::create(&draft));
        // Another worktree's rerun may have removed the folder in between.
        let mut file = create().or_else(|_| create())?;
        let mut save = || -> Result<()> {
            file.lock()?;
            file.write_all(&postcard::to_stdvec(&record)?)?;
            file.sync_all()?;
            fs::rename(&draft, &path)?;
            Ok(File::open(&self.folder)?.sync_all()?)
        };
        save().inspect_err(|_| drop(fs::remove_file(&draft)))?;
        Ok(Journal {
            journals: self,
            _lock: file,
            record,
            path,
        })
    }

    /// Undoes each rerun whose process is gone, and says so.
    pub fn finish_abandoned(&self) {
        self.finish_with_patience(Duration::ZERO);
    }

    /// The same, for a guardian, whose jev may not be quite dead yet.
    pub fn finish_after_a_kill(&self) {
        self.finish_with_patience(DYING);
    }

    fn finish_with_patience(&self, patience: Duration) {
        for path in self.paths() {
            if let Err(error) = self.finish(&path, patience) {
                system::tell(format!("jev: {error:#}"));
            }
        }
    }

    /// Whether a rerun has that worktree's files swapped.
    pub fn has_one_for(&self, root: &Path) -> bool {
        let is_its = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with(&name_start(root)) && path.extension().is_none()
        };
        self.paths().iter().any(is_its)
    }

    /// Fails if the files cannot be put back, since an agent must not work on the wrong ones.
    pub fn wait_for(&self, root: &Path) -> Result<()> {
        while self.has_one_for(root) && signals::received().is_none() {
            std::thread::sleep(LOCK_PAUSE);
            for path in self.paths() {
                let finished = self.finish(&path, Duration::ZERO);
                if path.to_string_lossy().contains(&name_start(root)) {
                    finished?;
                }
            }
        }
        Ok(())
    }

    fn finish(&self, path: &Path, patience: Duration) -> Result<()> {
        let Ok(mut file) = File::open(path) else {
            return Ok(());
        };
        let started = Instant::now();
        while file.try_lock().is_err() {
            // With its owner gone, the lock is that of another who puts the files back.
            let patience = if has_a_live_owner(path) {
                patience
            } else {
                DYING
            };
            if started.elapsed() >= patience {
                return Ok(());
            }
            std::thread::sleep(LOCK_PAUSE);
        }
        if file.metadata()?.nlink() == 0 {
            return Ok(());
        }
        if path.extension().is_some() {
            if !has_a_live_owner(path) {
                self.remove(path);
            }
            return Ok(());
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let record = postcard::from_bytes::<Record>(&bytes).ok();
        let record = record.filter(|record| record.version == VERSION);
        let unreadable = || format!("{} is damaged, or from a newer jev", path.display());
        let journal = Journal {
            journals: self,
            record: record.with_context(unreadable)?,
            path: path.into(),
            _lock: file,
        };
        let root = journal.root().to_owned();
        if !root.exists() {
            self.remove(path);
            return Ok(());
        }
        let names = some_of(journal.record.swaps.iter().map(|swap| &swap.name));
        journal.undo()?;
        system::tell(format!(
            "jev: a rerun of the old tests was cut off in {}; the agent's files are back: {names}",
            root.display()
        ));
        Ok(())
    }

    /// Of content that is about to be overwritten, and that no checkpoint holds.
    pub fn keep_a_copy(&self, name: &str, content: &[u8]) -> Result<PathBuf> {
        let folder = format!("{:016x}", hash(content));
        let copy = self.overwritten.join(folder).join(name);
        create_private_folder(copy.parent().unwrap_or(&copy))
            .and_then(|()| fs::write(&copy, content))
            .with_context(|| format!("cannot write {}", copy.display()))?;
        Ok(copy)
    }

    fn remove(&self, path: &Path) {
        let _ = fs::remove_file(path);
        let _ = fs::remove_dir(&self.folder);
    }
}

impl Journal<'_> {
    fn root(&self) -> &Path {
        git::path(&self.record.root)
    }

    pub(super) fn apply(&self) -> Result<()> {
        let mut swaps = self.record.swaps.iter();
        swaps.try_for_each(|swap| swap.apply(self.root()))
    }

    /// One file that fails does not keep the others from coming back.
    pub(super) fn undo(self) -> Result<()> {
        let mut faults = Vec::new();
        for swap in self.record.swaps.iter().rev() {
            let undone = self
                .keep_others_edits(swap)
                .and_then(|()| swap.undo(self.root()));
            faults.extend(undone.err().map(|error| format!("{error:#}")));
        }
        ensure!(
            faults.is_empty(),
            "after a rerun of the old tests in {}, the agent's files are not all back: {}; \
            mend that, and any jev command puts them back from {}",
            self.root().display(),
            some_of(faults.iter()),
            self.path.display()
        );
        self.journals.remove(&self.path);
        Ok(())
    }

    /// A person, or the command, may have written to the file in the meantime.
    fn keep_others_edits(&self, swap: &Swap) -> Result<()> {
        let found = put_back::read(&self.root().join(&swap.name));
        let Some(found) = found.with_context(|| format!("{} cannot be read", swap.name))? else {
            return Ok(());
        };
        let is_ours = |file: &SavedFile| file.content == found.content;
        if swap.now.iter().chain(&swap.then).any(is_ours) {
            return Ok(());
        }
        let copy = self.journals.keep_a_copy(&swap.name, &found.content)?;
        system::tell(format!(
            "jev: {} was written to during the rerun of the old tests; that version is kept as {}",
            swap.name,
            copy.display()
        ));
        Ok(())
    }
}
