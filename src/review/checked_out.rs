//! What a switch of branch or a pull has brought in. It was written by others, so it is nobody's finding.

use crate::worktree::changes::{Version, VersionsByPath};
use crate::worktree::{git, reflog};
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
    for ((path, _, _), content) in arrived.iter().zip(git::objects(root, &ids)?) {
        let path = path.to_string_lossy();
        let Some(pair) = versions.get_mut(&*path) else {
            continue;
        };
        pair.old = content.map_or(Version::Absent, |content| Version::from_bytes(&content));
        if pair.old == pair.new {
            versions.remove(&*path);
        }
    }
    Ok(())
}
