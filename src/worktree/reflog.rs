//! How HEAD has moved, by its reflog.

use super::git;
use crate::system::Millis;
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

struct Entry {
    from: String,
    to: String,
    /// In seconds since 1970.
    at: i64,
    action: String,
}

fn entries(root: &Path, since: u64) -> Vec<Entry> {
    let mut bytes = Vec::new();
    let _ = File::open(path(root)).and_then(|mut file| {
        file.seek(SeekFrom::Start(since))?;
        file.take(MAX_READ_BYTES).read_to_end(&mut bytes)
    });
    let is_an_id = |word: &&str| word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let parse = |line: &str| {
        let (head, action) = line.split_once('\t').unwrap_or((line, ""));
        let mut words = head.split(' ');
        Some(Entry {
            from: words.next().filter(is_an_id)?.into(),
            to: words.next().filter(is_an_id)?.into(),
            at: words.nth_back(1)?.parse().ok()?,
            action: action.into(),
        })
    };
    let text = String::from_utf8_lossy(&bytes);
    text.lines().filter_map(parse).collect()
}

/// Whether work was committed on a branch which was then left, and so is not in the worktree.
pub fn has_left_a_commit(root: &Path, since: u64) -> bool {
    let mut actions = entries(root, since).into_iter().map(|entry| entry.action);
    actions.any(|action| action.starts_with("commit"))
        && actions.any(|action| action.starts_with("checkout:"))
}

/// Where HEAD was, and the latest commit of others that it has been brought to since.
pub fn arrival(root: &Path, since: u64) -> Option<(String, String)> {
    let moves = entries(root, since);
    let mut own_commits = Vec::new();
    let mut arrived = None;
    for Entry { to, action, .. } in &moves {
        let is_a_pull = action.starts_with("pull");
        let starts_a_rebase =
            (is_a_pull || action.starts_with("rebase")) && action.contains("(start)");
        if action.starts_with("commit") {
            own_commits.push(to);
        } else if is_a_pull && action.contains("Merge made") && !own_commits.is_empty() {
            arrived = Some(format!("{to}^2"));
        } else if own_commits.is_empty() || (starts_a_rebase && !own_commits.contains(&to)) {
            arrived = Some(to.clone());
        }
    }
    let from = &moves.first()?.from;
    Some((from.clone(), arrived.filter(|to| to != from)?))
}

/// Where HEAD was at that time, or the commit that the worktree was made from if that came later.
pub fn head_at(root: &Path, time: Millis) -> Option<String> {
    let all = entries(root, 0);
    let earlier = all.iter().rfind(|entry| entry.at < time / 1000);
    earlier.or(all.first()).map(|entry| entry.to.clone())
}
