//! Whole files for a diff that was given as text, where the repository has them.

use super::tamper;
use crate::worktree::diff::{FileChange, Hunk};
use crate::worktree::{changes, git};
use std::path::{Component, Path};

/// Applies the hunks to one version to get the other. `None` unless every line that they quote is there.
fn patch(text: &str, hunks: &[Hunk], is_new: bool) -> Option<String> {
    let (own, mut lines, mut result, mut quoted) = (
        if is_new { b'+' } else { b'-' },
        text.lines().zip(1..).peekable(),
        String::new(),
        0,
    );
    for hunk in hunks {
        let start = if is_new {
            hunk.new_start
        } else {
            hunk.old_start
        };
        while let Some((line, _)) = lines.next_if(|(_, number)| *number < start) {
            result.extend([line, "\n"]);
        }
        for (mark, line) in hunk.lines() {
            if mark == own || mark == b' ' {
                lines
                    .next()
                    .filter(|(actual, _)| actual.trim_end() == line.trim_end())?;
                quoted += 1;
            }
            result.extend([line, "\n"].into_iter().filter(|_| mark != own));
        }
    }
    result.extend(lines.flat_map(|(line, _)| [line, "\n"]));
    (quoted > 0 || !is_new).then_some(result)
}

/// From the worktree if it holds the new version, else from the blob that the diff names.
pub fn whole_files(files: &mut [FileChange], root: &Path, is_git: bool) {
    let is_partial = |file: &&mut FileChange| {
        file.whole.is_none()
            && file.old_path.is_some()
            && file.new_path.is_some()
            && !file.hunks.is_empty()
    };
    let is_wanted =
        |file: &&mut FileChange| file.path().ends_with(".rs") || tamper::is_worth_reading(file);
    let mut missing = Vec::new();
    for file in files.iter_mut().filter(is_partial).filter(is_wanted) {
        let stays_inside = Path::new(file.path())
            .components()
            .all(|part| matches!(part, Component::Normal(_)));
        let new = stays_inside
            .then(|| changes::read_version(&root.join(file.path()))?.ok())
            .flatten();
        file.whole = new.and_then(|new| Some((patch(&new, &file.hunks, true)?, new)));
        missing.extend((file.whole.is_none() && file.old_blob.is_some() && is_git).then_some(file));
    }
    let names: Vec<&str> = missing
        .iter()
        .filter_map(|file| file.old_blob.as_deref())
        .collect();
    let blobs = git::objects(root, &names).unwrap_or_default();
    for (file, old) in missing.into_iter().zip(blobs) {
        let old = old.and_then(|bytes| changes::text_of(&bytes).ok());
        file.whole = old.and_then(|old| patch(&old, &file.hunks, false).map(|new| (old, new)));
    }
}
