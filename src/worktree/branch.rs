//! What a branch has done since it left another.

use super::git::{self, as_line};
use anyhow::{Result, bail};
use std::path::Path;

const FETCH_THE_HISTORY: &str = "the clone is shallow, so fetch its history with \
    `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`, \
    or set `fetch-depth: 0` on GitHub and `GIT_DEPTH: 0` on GitLab";

/// Each is an object's id, which can never be read as an option.
pub struct Branch {
    /// Where it left its base.
    pub fork: String,
    /// `None` for the worktree.
    pub tip: Option<String>,
}

pub struct Commit {
    pub id: String,
    pub message: String,
}

impl Branch {
    /// `base` is a revision, or a range `A...B`. As in `git log`, `A..B` has the same commits.
    pub fn since(root: &Path, base: &str) -> Result<Self> {
        let range = base.split_once("...").or(base.split_once(".."));
        let (base, tip) = match range {
            Some((base, tip)) => (or_head(base), Some(id_of(root, or_head(tip))?)),
            None => (base, None),
        };
        let base_id = id_of(root, base)?;
        let fork = match git::run(
            root,
            &["merge-base", &base_id, tip.as_deref().unwrap_or("HEAD")],
        ) {
            Ok(id) => as_line(&id),
            Err(_) if is_shallow(root) => {
                bail!("cannot tell where this branch left {base:?}: {FETCH_THE_HISTORY}")
            }
            // A tree, or a commit of another history.
            Err(_) => base_id,
        };
        Ok(Self { fork, tip })
    }

    pub fn commits(&self, root: &Path) -> Result<Vec<Commit>> {
        let range = format!("{}..{}", self.fork, self.tip.as_deref().unwrap_or("HEAD"));
        let log = git::run(
            root,
            &[
                "log",
                "-z",
                "--no-show-signature",
                "--format=%h %B",
                &range,
                "--",
            ],
        )?;
        let commit = |record: &[u8]| {
            let record = String::from_utf8_lossy(record);
            let (id, message) = record.split_once(' ')?;
            Some(Commit {
                id: id.into(),
                message: message.into(),
            })
        };
        Ok(git::records(&log).filter_map(commit).collect())
    }
}

/// A pull request's target is the remote's branch. A local one of that name may be far behind it.
pub fn remote_or_local(root: &Path, name: &str) -> String {
    let remote = format!("origin/{name}");
    match verified(root, &remote) {
        Some(_) => remote,
        None => name.into(),
    }
}

fn or_head(revision: &str) -> &str {
    if revision.is_empty() {
        "HEAD"
    } else {
        revision
    }
}

/// A CI checkout often has a branch only as the remote's.
fn id_of(root: &Path, revision: &str) -> Result<String> {
    let found = verified(root, revision).or_else(|| verified(root, &format!("origin/{revision}")));
    if let Some(id) = found {
        return Ok(id);
    }
    let problem = format!("{revision:?} is not a revision of {}", root.display());
    if is_shallow(root) {
        bail!("{problem}: {FETCH_THE_HISTORY}");
    }
    bail!(problem)
}

fn verified(root: &Path, revision: &str) -> Option<String> {
    let name = format!("{revision}^{{object}}");
    let id = git::run(root, &["rev-parse", "--verify", "--end-of-options", &name]).ok()?;
    // As `^main` is, which names no object.
    Some(as_line(&id)).filter(|id| !id.starts_with('^'))
}

fn is_shallow(root: &Path) -> bool {
    git::common_dir(root).join("shallow").exists()
}
