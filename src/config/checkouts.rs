//! How the checkouts of one project share its settings.

use super::file::File;
use crate::system::files::FileId;
use crate::text::input::{self, MB};
use std::path::{Path, PathBuf};

pub fn worktree_around(folder: &Path) -> Option<&Path> {
    // Codex's sandbox leaves an empty `.git` in folders that it may write to, such as /tmp.
    let is_a_repository = |git: PathBuf| {
        git.metadata()
            .is_ok_and(|found| found.is_file() || git.join("HEAD").exists())
    };
    folder
        .ancestors()
        .find(|folder| is_a_repository(folder.join(".git")))
}

/// Where the folder's `.git` points, if that is a file.
pub fn linked_git_dir(folder: &Path) -> Option<PathBuf> {
    let link = folder.join(".git");
    if !link.is_file() {
        return None;
    }
    let text = input::read(&link, MB).ok()?;
    let target = text
        .strip_prefix("gitdir: ")?
        .trim_end_matches(['\n', '\r']);
    Some(folder.join(target))
}

/// The checkout that `git worktree add` made this one from.
pub fn main_checkout(worktree: &Path) -> Option<PathBuf> {
    let git_dir = linked_git_dir(worktree)?.canonicalize().ok()?;
    let repository = git_dir
        .parent()
        .filter(|folder| folder.ends_with("worktrees"))?
        .parent()?;
    let checkout = repository
        .parent()
        .filter(|_| repository.ends_with(".git"))?;
    Some(checkout.into())
}

/// The worktree that has this one as a submodule.
pub(super) fn superproject(worktree: &Path) -> Option<&Path> {
    let is_linked = linked_git_dir(worktree)?.join("commondir").is_file();
    worktree_around(worktree.parent().filter(|_| !is_linked)?)
}

/// Lists each project of the main checkout under the linked worktree too, unless that has an entry of its own.
pub(super) fn share_projects(user: &mut File, main: &Path, linked: &Path) {
    for (path, entry) in user.projects.clone() {
        let real = path.canonicalize().unwrap_or(path);
        let is_of_main = worktree_around(&real) == Some(main);
        if let Some(within) = real.strip_prefix(main).ok().filter(|_| is_of_main) {
            let path = linked.join(within).components().collect();
            user.projects.entry(path).or_insert(entry);
        }
    }
}

/// A project may be listed by a path with a link in it, such as `/tmp/app` on macOS, while `cwd` has none.
pub(super) fn follow_linked_projects(user: &mut File, cwd: &Path) {
    if user.projects.is_empty()
        || cwd
            .ancestors()
            .any(|folder| user.projects.contains_key(folder))
    {
        return;
    }
    let around: Vec<_> = cwd
        .ancestors()
        .filter_map(|folder| Some((FileId::at(folder)?, folder)))
        .collect();
    for (path, entry) in user.projects.clone() {
        let id = FileId::at(&path);
        if let Some((_, folder)) = around.iter().find(|(other, _)| Some(*other) == id) {
            user.projects.insert(folder.into(), entry);
        }
    }
}
