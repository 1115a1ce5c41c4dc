//! Where the change to review comes from.

use crate::config::{Env, Settings};
use crate::review::{changes, whole_files::whole_files};
use crate::text::input::{self, MB};
use crate::worktree::branch::{self, Branch};
use crate::worktree::changes::Target;
use crate::worktree::diff::{self, FileChange};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

const MAX_DIFF_BYTES: u64 = 256 * MB;
/// The first that is set counts. GitLab sets its first only where the pipeline runs on a merge with the target.
const PULL_REQUEST_BASES: &[&str] = &[
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_TARGET_BRANCH_SHA",
    "CI_MERGE_REQUEST_DIFF_BASE_SHA",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
];

#[derive(Clone, Debug)]
pub enum DiffSource {
    File(PathBuf),
    Base(String),
    PullRequest {
        variable: &'static str,
        base: String,
    },
    Staged,
    Worktree,
}

pub struct Change {
    pub files: Vec<FileChange>,
    /// Where it is compared with a base.
    pub branch: Option<Branch>,
}

impl DiffSource {
    pub fn of_a_pull_request(env: Env) -> Option<Self> {
        PULL_REQUEST_BASES.iter().find_map(|&variable| {
            let base = env.text(variable)?;
            Some(Self::PullRequest { variable, base })
        })
    }

    pub fn name(&self) -> String {
        match self {
            Self::File(_) => "file".into(),
            Self::Base(base) | Self::PullRequest { base, .. } => format!("git-diff:{base}"),
            Self::Staged => "git-staged".into(),
            Self::Worktree => "git-worktree".into(),
        }
    }

    pub fn read(&self, settings: &Settings) -> Result<Change> {
        let root = || {
            let root = settings.worktree.as_deref();
            root.context("this is not a git worktree; pass --repo or --diff-file")
        };
        let files = match self {
            Self::File(path) => of_a_file(path, settings)?,
            Self::Staged => changes::since_head(root()?, Target::Index)?,
            Self::Worktree => changes::since_head(root()?, Target::Worktree)?,
            Self::Base(base) => return of_a_branch(root()?, base),
            Self::PullRequest { variable, base } => {
                return of_a_branch(root()?, &branch::remote_or_local(root()?, base))
                    .with_context(|| format!("cannot use the base that {variable} names"));
            }
        };
        Ok(Change {
            files,
            branch: None,
        })
    }
}

fn of_a_file(path: &Path, settings: &Settings) -> Result<Vec<FileChange>> {
    let mut files = diff::parse(&input::read(path, MAX_DIFF_BYTES)?)
        .with_context(|| format!("cannot use {}", path.display()))?;
    if let Ok(root) = settings.root() {
        whole_files(&mut files, root, settings.worktree.is_some());
    }
    Ok(files)
}

fn of_a_branch(root: &Path, base: &str) -> Result<Change> {
    let branch = Branch::since(root, base)?;
    let target = branch.tip.as_deref().map_or(Target::Worktree, Target::Tree);
    Ok(Change {
        files: changes::between(root, &branch.fork, target)?,
        branch: Some(branch),
    })
}
