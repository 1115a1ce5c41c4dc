//! A change to one file, worked out in full before anything is written.

use crate::system::files;
use crate::text::input::{self, MB};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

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
        let written = match &self.after {
            _ if !self.is_needed() => Ok(()),
            // A link into someone's dotfiles is emptied, not removed.
            None if self.path.is_symlink() => files::replace(&self.path, b"{}\n", 0o644),
            None => std::fs::remove_file(&self.path).map(|()| {
                let _ = self
                    .path
                    .ancestors()
                    .skip(1)
                    .take(2)
                    .filter(|folder| is_agent_folder(folder))
                    .try_for_each(std::fs::remove_dir);
            }),
            Some(text) => {
                let folder = self.path.parent().unwrap_or(Path::new("."));
                std::fs::create_dir_all(folder)
                    .and_then(|()| files::replace(&self.path, text.as_bytes(), 0o644))
            }
        };
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// Such a folder is removed with its last file.
fn is_agent_folder(folder: &Path) -> bool {
    let names = [
        ".claude",
        ".codex",
        ".cursor",
        ".gemini",
        ".omp",
        ".opencode",
        ".opencode/plugins",
    ];
    names.iter().any(|name| folder.ends_with(name))
}
