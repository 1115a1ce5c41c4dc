//! Work that is about to be thrown away, or that has been.

use super::manifest::{BlobId, Name, Pair, is_within, parents};
use super::patch::Source;
use super::{Store, Taken};
use crate::worktree::git::{self, Git};
use anyhow::Result;
use std::collections::{BTreeMap, HashSet};

/// Words of a command or a script, between any punctuation but `-`.
const DESTROYERS: &[&str] = &[
    "rm",
    "mv",
    "cp",
    "dd",
    "unlink",
    "shred",
    "truncate",
    "rsync",
    "rimraf",
    "trash",
    "rmtree",
    "rmSync",
    "unlinkSync",
    "Remove-Item",
    "-delete",
    "--delete",
    "clean",
    "distclean",
];
const VERSION_CONTROL: &[&str] = &["git", "jj", "hg", "svn"];
const DISCARDING_SUBCOMMANDS: &[&str] = &[
    "reset",
    "checkout",
    "restore",
    "stash",
    "switch",
    "revert",
    "apply",
    "read-tree",
    "checkout-index",
    "submodule",
    "worktree",
    "sparse-checkout",
    "filter-branch",
    "filter-repo",
    "abandon",
    "undo",
    "purge",
    "--abort",
    "--skip",
];

/// It errs towards yes, which only costs a checkpoint.
pub fn can_discard_work(command: &str) -> bool {
    let words = || command.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
    let has = |wanted: &[&str]| words().any(|word| wanted.contains(&word));
    let writes_an_old_version =
        || has(&["show", "cat-file"]) && command.replace("2>", "").contains('>');
    has(DESTROYERS)
        || (has(VERSION_CONTROL) && (has(DISCARDING_SUBCOMMANDS) || writes_an_old_version()))
}

fn lines(content: &[u8]) -> HashSet<&[u8]> {
    let lines = content.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    lines
        .filter(|line| {
            line.iter()
                .any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
        })
        .collect()
}

/// Whether nothing is left of what `before` had over `committed`.
fn is_gone(committed: Option<&[u8]>, before: &[u8], after: Option<&[u8]>) -> bool {
    let Some(after) = after else {
        return committed != Some(before);
    };
    let added = &lines(before) - &lines(committed.unwrap_or_default());
    Some(after) == committed || (!added.is_empty() && added.is_disjoint(&lines(after)))
}

impl Store {
    /// The files among `uncommitted`, as of `before`, whose uncommitted content `after` has nowhere.
    pub fn discarded(
        &self,
        before: &Taken,
        uncommitted: &[Name],
        after: &Taken,
    ) -> Result<Vec<Name>> {
        let changed: Vec<_> = before.manifest.changed_files(&after.manifest).collect();
        let moved: HashSet<BlobId> = changed.iter().filter_map(|pair| pair.new?.blob()).collect();
        let listed: HashSet<&[u8]> = uncommitted.iter().map(|name| &**name).collect();
        let repositories: Vec<&Name> = uncommitted
            .iter()
            .filter(|name| {
                before
                    .manifest
                    .get(name)
                    .is_some_and(|state| state.is_folder())
            })
            .collect();
        let mut suspects = changed;
        suspects.retain(|pair| {
            let was_uncommitted = listed.contains(pair.name)
                || repositories
                    .iter()
                    .any(|folder| is_within(pair.name, folder));
            let is_only_ignored = pair.new.is_none()
                && after.manifest.ignored.covers(pair.name)
                && self.root.join(pair.path()).exists();
            let has_lost_content = pair
                .old
                .and_then(|old| old.blob())
                .is_some_and(|id| !moved.contains(&id));
            was_uncommitted && has_lost_content && !is_only_ignored
        });
        let mut by_repository = BTreeMap::<&[u8], Vec<Pair>>::new();
        for pair in suspects {
            let is_a_repository =
                |folder: &&[u8]| self.root.join(git::path(folder)).join(".git").exists();
            let repository = parents(pair.name).find(is_a_repository).unwrap_or_default();
            by_repository.entry(repository).or_default().push(pair);
        }
        let mut discarded = Vec::new();
        for (repository, pairs) in by_repository {
            let head = before
                .checkpoint
                .head
                .as_deref()
                .filter(|_| repository.is_empty());
            let output = self.committed(repository, head.unwrap_or("HEAD"), &pairs);
            let mut committed = crate::worktree::blobs::in_output(&output);
            self.each_change(&pairs, Source::Store, |pair, [old, new]| {
                let committed = committed.next().flatten();
                let has_only_grown = pair.new.is_some_and(|new| new.is_unsaved());
                if !has_only_grown
                    && is_gone(
                        committed.as_deref(),
                        &old.unwrap_or_default(),
                        new.as_deref(),
                    )
                {
                    discarded.push(pair.name.into());
                }
                Ok(())
            })?;
        }
        Ok(discarded)
    }

    /// As `cat-file --batch` prints them. Without the repository, nothing is committed any more.
    fn committed(&self, repository: &[u8], head: &str, files: &[Pair]) -> Vec<u8> {
        let mut names = String::new();
        for file in files {
            let path = String::from_utf8_lossy(&file.name[repository.len()..]);
            names += &format!(
                "{head}:{}\n",
                path.trim_start_matches('/').replace('\n', " ")
            );
        }
        let command = git::isolated(&self.root.join(git::path(repository)));
        let asking = Git::of(command, &["cat-file", "--batch"], Some(names.into()));
        asking.and_then(Git::output).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_that_can_discard_work_are_known_in_any_wrapping() {
        for (command, can) in [
            ("git status && git checkout -- .", true),
            ("git -C app reset --hard origin/main", true),
            ("bash -c 'cd src; /bin/rm -rf *'", true),
            ("find . -name '*.py' -delete", true),
            ("ls | xargs rm", true),
            ("python -c \"import shutil; shutil.rmtree('src')\"", true),
            ("git rebase --abort", true),
            ("git stash", true),
            ("git show HEAD:a.py > a.py", true),
            ("git show HEAD 2>&1", false),
            ("git clean -fdx", true),
            ("git status; git diff; git commit -m done", false),
            ("npm run format && docker run --rm app", false),
            ("./reset-password", false),
        ] {
            assert_eq!(can_discard_work(command), can, "{command}");
        }
    }

    #[test]
    fn work_is_gone_when_none_of_its_lines_is_left() {
        for (committed, before, after, gone) in [
            (Some("a\n"), "a\nb\n", Some("a\n"), true),
            (Some("a\n"), "a\nb\n", Some("a\nc\n"), true),
            (Some("a\n"), "a\nb\nc\n", Some("  b\nd\n"), false),
            (Some("a\nb\n"), "a\n", Some("a\nb\n"), true),
            (Some("a\nb\n"), "a\n", Some("a\nc\n"), false),
            (None, "a\n", None, true),
            (None, "a\n", Some(""), true),
            (None, "a\n", Some("a\nb\n"), false),
        ] {
            let bytes = |text: Option<&'static str>| text.map(str::as_bytes);
            assert_eq!(
                is_gone(bytes(committed), before.as_bytes(), bytes(after)),
                gone,
                "{before:?} to {after:?}"
            );
        }
    }
}
