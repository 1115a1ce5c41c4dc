//! Whether there is a diff to review, and where it comes from.

use crate::config::Settings;
use crate::policy::workflow;
use crate::review::{changes, whole_files::whole_files};
use crate::text::input::{self, MB};
use crate::worktree::diff::{self, FileChange};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::path::PathBuf;

const MAX_DIFF_BYTES: u64 = 256 * MB;

#[derive(Clone, Debug)]
pub enum DiffSource {
    File(PathBuf),
    Base(String),
    Staged,
    Worktree,
}

impl DiffSource {
    pub fn name(&self) -> String {
        match self {
            Self::File(_) => "file".into(),
            Self::Base(revision) => format!("git-diff:{revision}"),
            Self::Staged => "git-staged".into(),
            Self::Worktree => "git-worktree".into(),
        }
    }

    pub fn read(&self, settings: &Settings) -> Result<Vec<FileChange>> {
        let base = match self {
            Self::File(path) => {
                let mut files = diff::parse(&input::read(path, MAX_DIFF_BYTES)?)
                    .with_context(|| format!("cannot use {}", path.display()))?;
                if let Ok(root) = settings.root() {
                    whole_files(&mut files, root, settings.worktree.is_some());
                }
                return Ok(files);
            }
            Self::Base(revision) => Some(revision.as_str()),
            Self::Staged | Self::Worktree => None,
        };
        let root = settings
            .worktree
            .as_deref()
            .context("this is not a git worktree; pass --repo or --diff-file")?;
        changes::since(root, base, matches!(self, Self::Staged))
    }
}

#[derive(Clone, Debug)]
pub struct Facts {
    pub diff_present: bool,
    pub diff_source: String,
}

impl Facts {
    /// `None` means that git had nothing to say.
    pub fn of_worktree(has_diff: Option<bool>) -> Self {
        let diff_source = if has_diff.is_some() {
            DiffSource::Worktree.name()
        } else {
            "git".into()
        };
        Self {
            diff_present: has_diff.unwrap_or(false),
            diff_source,
        }
    }

    /// Without the source, which is not sent to a model.
    pub fn for_model(&self) -> Value {
        let present = self.diff_present;
        json!({
            "diffPresent": present,
            "available": workflow::available(present),
            "capabilities": { "check": present, "review": present },
        })
    }

    pub fn to_json(&self) -> Value {
        let mut facts = self.for_model();
        facts["diffSource"] = self.diff_source.clone().into();
        facts
    }
}
