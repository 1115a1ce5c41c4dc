//! A change to one file, worked out in full before anything is written.

use super::harness::is_settings_folder;
use crate::system::files;
use crate::text::input::{self, MB};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::{fs, io};

const MAX_SETTINGS_BYTES: u64 = 64 * MB;

pub struct Change {
    pub path: PathBuf,
    /// `None` is an absent file.
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Change {
    /// No change yet.
    pub fn of(path: &Path) -> Result<Self> {
        let before = input::read_if_present(path, MAX_SETTINGS_BYTES)?;
        let is_lossy = before
            .as_ref()
            .is_some_and(|text| text.contains(char::REPLACEMENT_CHARACTER));
        ensure!(
            !is_lossy,
            "{} is not UTF-8, and was left untouched; save it as UTF-8",
            path.display()
        );
        Ok(Self {
            path: path.into(),
            after: before.clone(),
            before,
        })
    }

    pub fn writing(path: &Path, text: String) -> Result<Self> {
        Ok(Self {
            after: Some(text),
            ..Self::of(path)?
        })
    }

    pub fn is_needed(&self) -> bool {
        self.before != self.after
    }

    pub fn apply(&self) -> Result<()> {
        if !self.is_needed() {
            return Ok(());
        }
        let written = match &self.after {
            Some(text) => write(&self.path, text),
            // A link into someone's dotfiles is emptied, not removed.
            None if self.path.is_symlink() => write(&self.path, "{}\n"),
            None => remove(&self.path),
        };
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn write(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
    files::replace(path, text.as_bytes(), 0o644)
}

/// A settings folder goes with its last file.
fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path)?;
    for folder in path.ancestors().skip(1) {
        if !is_settings_folder(folder) || fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}
