//! Work that was committed on a branch which the agent then left, and so is not in the worktree.

use super::git;
use std::io::{Read, Seek, SeekFrom};
use std::{fs::File, path::Path, path::PathBuf};

const MAX_READ_BYTES: u64 = 1 << 20;

fn path(root: &Path) -> PathBuf {
    git::git_dir(root).join("logs/HEAD")
}

/// The size of HEAD's reflog, which only grows.
pub fn length(root: &Path) -> u64 {
    path(root).metadata().map_or(0, |metadata| metadata.len())
}

pub fn has_left_a_commit(root: &Path, since: u64) -> bool {
    let mut entries = Vec::new();
    let read = File::open(path(root)).and_then(|mut file| {
        file.seek(SeekFrom::Start(since))?;
        file.take(MAX_READ_BYTES).read_to_end(&mut entries)
    });
    let entries = String::from_utf8_lossy(&entries);
    let mut actions = entries
        .lines()
        .filter_map(|entry| Some(entry.split_once('\t')?.1));
    read.is_ok()
        && actions.any(|action| action.starts_with("commit"))
        && actions.any(|action| action.starts_with("checkout:"))
}
