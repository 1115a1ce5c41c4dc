//! Giving files the content that they had at the start, for the rerun and for `jev reject`.

use crate::checkpoint::{DRAFT, SavedFile, Store};
use crate::text::input::MB;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// Both versions of every file are in memory, and in the journal.
const MAX_BYTES: u64 = 256 * MB;

/// One path, with what is there and what is to be. `None` is no file.
#[derive(Serialize, Deserialize)]
pub struct Swap {
    /// From the worktree's root.
    pub name: String,
    pub now: Option<SavedFile>,
    pub then: Option<SavedFile>,
    /// The folders that have to be made for it, the innermost first.
    missing_folders: Vec<String>,
}

/// What a file goes back to.
#[derive(Clone, Copy)]
pub enum Old<'a> {
    Whole,
    /// Its new code, with its old tests.
    Spliced(&'a str),
}

/// Leaves out the files that would not change.
pub fn plan(store: &Store, checkpoint: &str, files: &[(&str, Old)]) -> Result<Vec<Swap>> {
    let names: Vec<&str> = files.iter().map(|(name, _)| *name).collect();
    let originals = store.original_files(checkpoint, &names)?;
    let mut swaps = Vec::new();
    let mut bytes = 0;
    for (&(name, old), original) in files.iter().zip(originals) {
        let missing_folders = missing_folders(&store.root, name)?;
        let path = store.root.join(name);
        bytes += path.symlink_metadata().map_or(0, |file| file.len());
        ensure!(
            bytes <= MAX_BYTES,
            "the changed files are over {} MB",
            MAX_BYTES / MB
        );
        let now = read(&path).with_context(|| format!("{name} cannot be read"))?;
        let then = match (old, now.as_ref().filter(|now| !now.is_link())) {
            (Old::Spliced(text), Some(now)) => Some(SavedFile {
                content: text.into(),
                mode: now.mode,
            }),
            _ => original,
        };
        if then != now {
            swaps.push(Swap {
                name: name.into(),
                missing_folders,
                now,
                then,
            });
        }
    }
    Ok(swaps)
}

/// Fails where the way leads through a link or a file, since a write there would land elsewhere.
fn missing_folders(root: &Path, name: &str) -> Result<Vec<String>> {
    let mut missing = Vec::new();
    for (end, _) in name.rmatch_indices('/') {
        let folder = &name[..end];
        match root.join(folder).symlink_metadata() {
            Ok(found) => ensure!(found.is_dir(), "{folder} is no longer a folder"),
            Err(_) => missing.push(folder.into()),
        }
    }
    Ok(missing)
}

/// `None` if nothing is there.
pub fn read(path: &Path) -> io::Result<Option<SavedFile>> {
    let metadata = match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        metadata => metadata?,
    };
    let content = if metadata.is_symlink() {
        fs::read_link(path)?.into_os_string().into_encoded_bytes()
    } else if metadata.is_file() {
        fs::read(path)?
    } else {
        return Err(io::Error::other("it is no longer a file"));
    };
    Ok(Some(SavedFile {
        content,
        mode: metadata.mode(),
    }))
}

impl Swap {
    pub fn apply(&self, root: &Path) -> Result<()> {
        self.place(root, self.then.as_ref())
    }

    /// It may be called at any point of [`apply`](Self::apply), and again after a kill.
    pub fn undo(&self, root: &Path) -> Result<()> {
        let path = root.join(&self.name);
        let _ = fs::remove_file(path.with_file_name(DRAFT));
        if !read(&path).is_ok_and(|found| found == self.now) {
            self.place(root, self.now.as_ref())?;
        }
        for folder in &self.missing_folders {
            let _ = fs::remove_dir(root.join(folder));
        }
        Ok(())
    }

    fn place(&self, root: &Path, file: Option<&SavedFile>) -> Result<()> {
        missing_folders(root, &self.name)?;
        let path = root.join(&self.name);
        let placed = match file {
            Some(file) => replace(&path, file),
            None => fs::remove_file(&path),
        };
        placed.with_context(|| format!("{} cannot be written", self.name))
    }
}

fn replace(path: &Path, file: &SavedFile) -> io::Result<()> {
    let draft: PathBuf = path.with_file_name(DRAFT);
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let _ = fs::remove_file(&draft);
    if file.is_link() {
        symlink(crate::worktree::git::path(&file.content), &draft)?;
    } else {
        let mut written = File::options()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&draft)?;
        written.write_all(&file.content)?;
        written.set_permissions(Permissions::from_mode(file.permissions()))?;
        written.set_modified(time_after(path, file))?;
        written.sync_all()?;
    }
    fs::rename(&draft, path)
}

/// Python takes a file of the same size and the same second for the one that it has compiled.
fn time_after(path: &Path, file: &SavedFile) -> SystemTime {
    let now = SystemTime::now();
    let replaced = path.symlink_metadata().ok();
    let same_size = replaced.filter(|replaced| replaced.len() == file.content.len() as u64);
    let next_second = same_size.map(|replaced| replaced.mtime().unsigned_abs() + 1);
    next_second.map_or(now, |second| {
        now.max(SystemTime::UNIX_EPOCH + Duration::from_secs(second))
    })
}
