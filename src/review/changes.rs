//! Every change that the review must see, those that git was told not to mention included.

use super::hidden;
use super::kept::Kept;
use crate::worktree::blobs;
use crate::worktree::changes::{self, Target, Version, VersionPair, VersionsByPath};
use crate::worktree::diff::FileChange;
use crate::worktree::git::{self, Git};
use anyhow::Result;
use std::path::{Path, PathBuf};

pub(super) const LIST_IGNORED: &[&str] = &[
    "ls-files",
    "-z",
    "--others",
    "--ignored",
    "--exclude-standard",
    "--directory",
];
/// Tracked and untracked files, each after a letter for its status.
const LIST_WITH_STATUS: &[&str] = &[
    "ls-files",
    "-z",
    "-v",
    "--cached",
    "--others",
    "--exclude-standard",
];

/// Both versions of every path that may differ between `tree` and the worktree, untracked files included.
pub fn versions(root: &Path, tree: &str) -> Result<VersionsByPath> {
    let ignored = Git::start(root, LIST_IGNORED, None)?;
    let listing = Git::start(root, LIST_WITH_STATUS, None)?;
    let mut kept = tracked(root, tree, Target::Worktree)?;
    let listing = listing.output()?;

    let untracked = git::records(&listing)
        .filter_map(|record| record.strip_prefix(b"? "))
        .map(git::path);
    let ignored = hidden::ignored_tests(&ignored.output()?, root, |sources| {
        let in_tree = |source: &&str| {
            format!(
                "{tree}:{}",
                source.replace('\n', " ").trim_start_matches('/')
            )
        };
        blobs::contents(root, &sources.iter().map(in_tree).collect::<Vec<_>>())
    })?;
    for path in untracked.chain(ignored.newly.iter().map(PathBuf::as_path)) {
        kept.add_new_file(root, path);
    }

    let unwatched: Vec<&str> = hidden::unwatched(&listing, root)
        .filter_map(Path::to_str)
        .filter(|path| !path.contains('\n'))
        .collect();
    let names: Vec<String> = unwatched
        .iter()
        .map(|path| format!("{tree}:{path}"))
        .collect();
    let mut paths = unwatched.into_iter();
    blobs::each(root, &names, |blob| {
        let path = paths.next().expect("there is a blob for each name");
        let old = Version::of_blob(blob);
        let new = Version::read(&root.join(path));
        kept.add(path.into(), VersionPair { old, new });
    })?;
    Ok(kept.versions)
}

fn tracked(root: &Path, tree: &str, target: Target) -> Result<Kept> {
    let mut kept = Kept::default();
    changes::each_tracked(root, tree, target, |path, pair| kept.add(path, pair))?;
    Ok(kept)
}

pub fn between(root: &Path, tree: &str, target: Target) -> Result<Vec<FileChange>> {
    let versions = match target {
        Target::Worktree => versions(root, tree)?,
        Target::Tree(_) | Target::Index => tracked(root, tree, target)?.versions,
    };
    Ok(changes::compare_all(versions))
}

pub fn since_head(root: &Path, target: Target) -> Result<Vec<FileChange>> {
    // HEAD nearly always exists, so asking first would only cost a process.
    between(root, "HEAD", target)
        .or_else(|_| between(root, &changes::base_tree(root, None)?, target))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::Command;

    fn sh(folder: &Path, script: &str) {
        let output = Command::new("sh")
            .args(["-ec", script])
            .current_dir(folder)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_AUTHOR_NAME", "Test")
            .env("GIT_COMMITTER_NAME", "Test")
            .env("EMAIL", "test@example.com")
            .output()
            .unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
    }

    fn repository() -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        sh(
            folder.path(),
            "git init -q; echo pass > test_a.py; git add .; git commit -qm first",
        );
        folder
    }

    fn changed_paths(root: &Path, target: Target) -> Vec<String> {
        let files = since_head(root, target).unwrap();
        files.iter().map(|file| file.path().into()).collect()
    }

    #[test]
    fn a_linked_worktree_is_no_change_whether_untracked_staged_or_committed() {
        let folder = repository();
        let root = folder.path();
        for step in [
            "git worktree add -q nested/lane",
            "git add -A",
            "git commit -qm lane; git -C nested/lane commit -qm more --allow-empty",
        ] {
            sh(root, step);
            assert!(git::is_linked_worktree(&root.join("nested/lane")));
            assert_eq!(changed_paths(root, Target::Worktree), [""; 0], "{step}");
            assert_eq!(changed_paths(root, Target::Index), [""; 0], "{step}");
        }
    }

    #[test]
    fn submodules_and_nested_repositories_are_still_changes() {
        let folder = repository();
        let root = folder.path();
        sh(
            root,
            "git clone -q . clone; git -c protocol.file.allow=always submodule -q add \"$PWD\" worktrees/library",
        );
        for path in [".", "clone", "worktrees", "worktrees/library", "missing"] {
            assert!(!git::is_linked_worktree(&root.join(path)), "{path}");
        }
        assert_eq!(
            changed_paths(root, Target::Worktree),
            [".gitmodules", "clone/", "worktrees/library"]
        );
    }

    #[test]
    fn a_file_that_a_linked_worktree_replaced_is_deleted() {
        let folder = repository();
        let root = folder.path();
        sh(root, "rm test_a.py; git worktree add -q --detach test_a.py");
        let files = since_head(root, Target::Worktree).unwrap();
        assert!(
            matches!(&files[..], [file] if file.is_deleted()),
            "{files:?}"
        );
    }
}
