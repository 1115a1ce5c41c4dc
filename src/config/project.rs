//! A project's config comes with a clone, and an agent can edit it, so it may say less than the user's.

use super::file::File;
use anyhow::{Result, ensure};
use std::path::{Component, Path, PathBuf};

/// The nearest `.jev/config.json` up to the worktree's root.
pub fn find(cwd: &Path, worktree: Option<&Path>) -> Option<PathBuf> {
    let inside = cwd
        .ancestors()
        .take_while(|folder| folder.starts_with(worktree.unwrap_or(cwd)));
    inside
        .map(|folder| folder.join(".jev/config.json"))
        .find(|path| path.exists())
}

/// The limits on the values of the keys that a project may set.
pub fn validate(file: &File) -> Result<()> {
    if let Some(path) = &file.replay_cases {
        let is_jsonl = path.extension().is_some_and(|ending| ending == "jsonl");
        ensure!(
            is_jsonl && stays_inside(path),
            "must be a .jsonl file inside the project; JEV_REPLAY_CASES may name any"
        );
    }
    if let Some(path) = &file.database_path {
        ensure!(
            stays_inside(path),
            "must be inside the project; the user's config may name any"
        );
    }
    for names in file.providers.values() {
        if let Some(name) = &names.endpoint_env {
            ensure!(
                name.contains("ENDPOINT") || name.contains("URL"),
                "{name} must contain ENDPOINT or URL"
            );
        }
    }
    Ok(())
}

fn stays_inside(path: &Path) -> bool {
    path.components().all(|part| match part {
        Component::Normal(name) => name != ".git",
        Component::CurDir => true,
        Component::Prefix(_) | Component::RootDir | Component::ParentDir => false,
    })
}
