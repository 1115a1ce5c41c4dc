//! What differs between a base and the worktree, read file by file so that no diff setting or attribute has a say.

use super::diff::FileChange;
use super::git;
use crate::text::input::{self, MB};
use anyhow::Result;
use std::{collections::BTreeMap, fs, path::Path};

pub const MAX_FILE_BYTES: u64 = 8 * MB;

/// A version of a file: absent, text, or the reason why it is not read.
pub type Version = Option<Result<String, &'static str>>;

pub fn text_of(bytes: &[u8]) -> Result<String, &'static str> {
    let text = input::read_from(bytes, MAX_FILE_BYTES).map_err(|_| "it is larger than 8 MB")?;
    // Judged by share, so that one NUL in a comment does not turn source code into a binary file.
    let start = &text.as_bytes()[..text.len().min(8000)];
    let is_binary =
        start.iter().filter(|&&byte| byte < 9).count() * 100 > start.len() && start.contains(&0);
    if is_binary {
        Err("it is binary")
    } else {
        Ok(text)
    }
}

pub fn read_version(path: &Path) -> Version {
    let metadata = fs::symlink_metadata(path).ok()?;
    match metadata.file_type() {
        kind if kind.is_symlink() => Some(Ok(fs::read_link(path).ok()?.to_string_lossy().into())),
        kind if kind.is_dir() => path
            .join(".git")
            .exists()
            .then_some(Err("it is a submodule")),
        kind if !kind.is_file() => Some(Err("it is not a regular file")),
        _ if metadata.len() > MAX_FILE_BYTES => Some(Err("it is larger than 8 MB")),
        _ => Some(
            fs::read(path)
                .map_err(|_| "it cannot be read")
                .and_then(|bytes| text_of(&bytes)),
        ),
    }
}

pub fn compare(path: &str, old: Version, new: Version) -> Option<FileChange> {
    let named = |version: &Version| version.as_ref().map(|_| path.to_owned());
    let (old_path, new_path) = (named(&old), named(&new));
    match (old.transpose(), new.transpose()) {
        (Ok(old), Ok(new)) => Some(FileChange::between(path, old, new))
            .filter(|change| !change.hunks.is_empty() || change.old_path != change.new_path),
        (Err(why), _) | (_, Err(why)) => Some(FileChange {
            old_path,
            new_path,
            unread: Some(why),
            ..FileChange::default()
        }),
    }
}

/// The tree of `base`, else of HEAD, else the empty one of a repository without commits.
pub fn base_tree(root: &Path, base: Option<&str>) -> Result<String> {
    match base {
        Some(base) => git::tree_of(root, base),
        None => git::tree_of(root, "HEAD")
            .or_else(|_| git::run(root, &["rev-parse", "--git-dir"]).and(git::empty_tree(root))),
    }
}

pub fn tracked_versions(
    root: &Path,
    tree: &str,
    staged: bool,
) -> Result<BTreeMap<String, (Version, Version)>> {
    let place = if staged {
        "--cached"
    } else {
        "--ignore-submodules=none"
    };
    let raw = git::run(
        root,
        &[
            "diff-index",
            "--raw",
            "-z",
            "--no-renames",
            place,
            tree,
            "--",
        ],
    )?;
    let tracked: Vec<_> = git::raw_changes(&raw).collect();
    let has_blob = |entry: git::Entry| entry.exists() && !entry.is_submodule();
    let stored = tracked
        .iter()
        .flat_map(|&(_, old, new)| [Some(old), staged.then_some(new)])
        .flatten();
    let mut blobs = git::objects(
        root,
        &stored
            .filter(|&entry| has_blob(entry))
            .map(|entry| entry.id)
            .collect::<Vec<_>>(),
    )?
    .into_iter();
    let mut read_blob = |entry: git::Entry| {
        entry.exists().then(|| match has_blob(entry) {
            true => blobs
                .next()
                .flatten()
                .map_or(Err("git lacks its content"), |bytes| text_of(&bytes)),
            false => Err("it is a submodule"),
        })
    };
    let sides = |(path, old, new): (&Path, _, _)| {
        (
            path.to_string_lossy().into_owned(),
            (
                read_blob(old),
                if staged {
                    read_blob(new)
                } else {
                    read_version(&root.join(path))
                },
            ),
        )
    };
    Ok(tracked.into_iter().map(sides).collect())
}
