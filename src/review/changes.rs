//! Every change that the review must see, those that git was told not to mention included.

use super::hidden;
use crate::worktree::changes::{
    Version, base_tree, compare, read_version, text_of, tracked_versions,
};
use crate::worktree::diff::FileChange;
use crate::worktree::git::{self, Git};
use anyhow::Result;
use std::{collections::BTreeMap, path::Path};

/// Both versions of every path that may differ between `tree` and the worktree, untracked files included.
pub fn versions(root: &Path, tree: &str) -> Result<BTreeMap<String, (Version, Version)>> {
    let ignored = Git::start(
        root,
        &[
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ],
        None,
    )?;
    let listed = Git::start(
        root,
        &[
            "ls-files",
            "-z",
            "-v",
            "--cached",
            "--others",
            "--exclude-standard",
        ],
        None,
    )?;
    let mut versions = tracked_versions(root, tree, false)?;
    let listed = listed.output()?;
    let untracked = git::records(&listed).filter_map(|record| record.strip_prefix(b"? "));
    let newly_ignored = hidden::newly_ignored(&ignored.output()?, root, tree)?;
    for path in untracked
        .map(git::path)
        .chain(newly_ignored.iter().map(|path| &**path))
    {
        versions
            .entry(path.to_string_lossy().into_owned())
            .or_insert_with(|| (None, read_version(&root.join(path))));
    }
    let unwatched: Vec<_> = hidden::unwatched(&listed, root)
        .filter_map(Path::to_str)
        .filter(|path| !path.contains('\n'))
        .collect();
    let names: Vec<String> = unwatched
        .iter()
        .map(|path| format!("{tree}:{path}"))
        .collect();
    for (path, old) in unwatched.into_iter().zip(git::objects(
        root,
        &names.iter().map(String::as_str).collect::<Vec<_>>(),
    )?) {
        versions.insert(
            path.into(),
            (
                old.map(|bytes| text_of(&bytes)),
                read_version(&root.join(path)),
            ),
        );
    }
    Ok(versions)
}

/// Between `base`, or HEAD, and the worktree; or the index, if `staged`.
pub fn since(root: &Path, base: Option<&str>, staged: bool) -> Result<Vec<FileChange>> {
    let from = |tree: &str| {
        if staged {
            tracked_versions(root, tree, true)
        } else {
            versions(root, tree)
        }
    };
    // HEAD nearly always exists, so asking first would only cost a process.
    let versions = base
        .is_none()
        .then(|| from("HEAD").ok())
        .flatten()
        .map_or_else(|| from(&base_tree(root, base)?), Ok);
    Ok(versions?
        .into_iter()
        .filter_map(|(path, (old, new))| compare(&path, old, new))
        .collect())
}
