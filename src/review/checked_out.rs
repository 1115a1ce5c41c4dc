//! What a switch of branch or a pull has brought in. It was written by others, so it is nobody's finding.

use crate::worktree::changes::{Version, VersionsByPath};
use crate::worktree::diff::Unread;
use crate::worktree::{blobs, git, reflog};
use anyhow::Result;
use std::path::Path;

/// Makes each file that came with a commit since that point of the reflog count from that commit.
pub fn count_from_arrival(root: &Path, since: u64, versions: &mut VersionsByPath) -> Result<()> {
    let Some((from, to)) = reflog::arrival(root, since) else {
        return Ok(());
    };
    let raw = git::run(root, &["diff-tree", "-r", "-z", "--no-renames", &from, &to])?;
    let arrived: Vec<_> = git::raw_changes(&raw).collect();
    let ids: Vec<&str> = arrived.iter().map(|(_, _, new)| new.id).collect();
    let mut paths = arrived.iter().map(|(path, _, _)| *path);
    blobs::each(root, &ids, |blob| {
        let path = paths.next().expect("there is a blob for each id");
        let name = path.to_string_lossy();
        let Some(pair) = versions.get_mut(&*name) else {
            return;
        };
        let checked_out = Version::of_blob(blob);
        let is_kept = pair.new != Version::Unread(Unread::NotKept);
        if checked_out == pair.new || (!is_kept && checked_out == Version::read(&root.join(path))) {
            versions.remove(&*name);
        } else if is_kept {
            pair.old = checked_out;
        }
    })
}
