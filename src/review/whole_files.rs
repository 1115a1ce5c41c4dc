//! Whole files for a diff that was given as text, where the repository has them.

use super::paths::is_examined;
use crate::worktree::blobs;
use crate::worktree::changes::Version;
use crate::worktree::diff::{FileChange, Hunk, Mark, Side, WholeFile};
use std::path::{Component, Path};

/// From the worktree if it holds the new version, else from the blob that the diff names.
pub fn whole_files(files: &mut [FileChange], root: &Path, is_git: bool) {
    let mut missing = Vec::new();
    for file in files.iter_mut().filter(|file| needs_whole_file(file)) {
        file.whole = from_worktree(file, root);
        if is_git && file.whole.is_none() && file.old_blob.is_some() {
            missing.push(file);
        }
    }
    let names: Vec<&str> = missing
        .iter()
        .filter_map(|file| file.old_blob.as_deref())
        .collect();
    let blobs = blobs::contents(root, &names).unwrap_or_default();
    for (file, blob) in missing.into_iter().zip(blobs) {
        file.whole = blob.and_then(|bytes| from_old_blob(file, &bytes));
    }
}

fn needs_whole_file(file: &FileChange) -> bool {
    let is_partial = file.whole.is_none()
        && file.old_path.is_some()
        && file.new_path.is_some()
        && !file.hunks.is_empty();
    is_partial && is_examined(file.path())
}

fn from_worktree(file: &FileChange, root: &Path) -> Option<WholeFile> {
    let stays_inside = Path::new(file.path())
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    if !stays_inside {
        return None;
    }
    let new = Version::read(&root.join(file.path())).into_text()?;
    let old = other_version(&new, Side::New, &file.hunks)?;
    Some(WholeFile { old, new })
}

fn from_old_blob(file: &FileChange, blob: &[u8]) -> Option<WholeFile> {
    let old = Version::from_bytes(blob).into_text()?;
    let new = other_version(&old, Side::Old, &file.hunks)?;
    Some(WholeFile { old, new })
}

/// Applies the hunks to one version to get the other. `None` unless every line that they quote is there.
fn other_version(text: &str, side: Side, hunks: &[Hunk]) -> Option<String> {
    let mut lines = text.lines().zip(1..).peekable();
    let mut other = String::new();
    // A blob id vouches for the old version. Only a quoted line vouches for what is in the worktree.
    let mut is_confirmed = side == Side::Old;
    for hunk in hunks {
        while let Some((line, _)) = lines.next_if(|(_, number)| *number < hunk.start(side)) {
            other.extend([line, "\n"]);
        }
        for line in hunk.lines() {
            if line.mark.is_on(side) {
                let (actual, _) = lines.next()?;
                if actual.trim_end() != line.text.trim_end() {
                    return None;
                }
                is_confirmed = true;
            }
            if line.mark == Mark::Context || !line.mark.is_on(side) {
                other.extend([line.text, "\n"]);
            }
        }
    }
    other.extend(lines.flat_map(|(line, _)| [line, "\n"]));
    is_confirmed.then_some(other)
}
