//! A project's config comes with a clone, and an agent can edit it, so it may say less than the user's.

use super::file::{Fields, File};
use anyhow::{Result, ensure};
use std::path::{Component, Path, PathBuf};

const USER_ONLY: &[&str] = &[
    "thresholds",
    "timeout_ms",
    "projects",
    "notify",
    "allowed_providers",
];

/// The nearest `.jev/config.json` up to the worktree's root.
pub fn find(cwd: &Path, worktree: Option<&Path>) -> Option<PathBuf> {
    let inside = cwd
        .ancestors()
        .take_while(|folder| folder.starts_with(worktree.unwrap_or(cwd)));
    inside
        .map(|folder| folder.join(".jev/config.json"))
        .find(|path| path.exists())
}

pub fn restrict(fields: &Fields, file: &File) -> Result<()> {
    for key in fields.keys() {
        let user_only = USER_ONLY.contains(&key.as_str())
            || key.ends_with("_url")
            || key.ends_with("endpoint_path");
        ensure!(
            !user_only,
            "a project's config cannot set {key}; move it to the user's config"
        );
    }
    let stays_inside = |path: &PathBuf| {
        path.components().all(|part| {
            matches!(part, Component::Normal(_) | Component::CurDir) && part.as_os_str() != ".git"
        })
    };
    ensure!(
        file.replay_cases
            .as_ref()
            .is_none_or(|path| stays_inside(path)
                && path.extension().is_some_and(|ending| ending == "jsonl")),
        "replay_cases must be a .jsonl file inside the project; JEV_REPLAY_CASES may name any"
    );
    ensure!(
        file.database_path.as_ref().is_none_or(stays_inside),
        "databasePath must be inside the project; the user's config may name any"
    );
    for name in file
        .providers
        .values()
        .filter_map(|names| names.endpoint_env.as_deref())
    {
        ensure!(
            name.contains("ENDPOINT") || name.contains("URL"),
            "endpoint_env {name} must contain ENDPOINT or URL"
        );
    }
    Ok(())
}
