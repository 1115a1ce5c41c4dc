//! What the rules did not look at.

use crate::review::flags::{Raised, is_in_another_language};
use crate::text::{counted, some_of};
use crate::worktree::diff::{FileChange, Unread};

const CAVEATS: [&str; 4] = [
    "An empty list of findings is no approval of the change.",
    "No test was run.",
    "The strength of new tests is not judged, unless they cannot fail at all.",
    "Whether the change is correct is unknown.",
];

pub fn of(files: &[FileChange], raised: &Raised) -> Vec<String> {
    let mut lines: Vec<String> = CAVEATS.map(String::from).into();
    if files.is_empty() {
        lines.push("There is no git diff to check.".into());
    }
    let mut not_kept = Vec::new();
    for file in files {
        match file.unread {
            Some(Unread::NotKept) => not_kept.push(file.path()),
            Some(why) => lines.push(format!("{}: not examined, since {why}.", file.path())),
            None => {}
        }
    }
    if !not_kept.is_empty() {
        lines.push(format!(
            "Not examined, since {} {}.",
            Unread::NotKept,
            listed(&not_kept)
        ));
    }
    for &(file, line) in &raised.unparsed {
        let path = files[file].path();
        lines.push(format!(
            "{path}: does not parse at line {line}, so a finding near it may be missed."
        ));
    }
    let paths = files.iter().map(FileChange::path);
    let foreign: Vec<&str> = paths.filter(|path| is_in_another_language(path)).collect();
    if !foreign.is_empty() {
        lines.push(format!(
            "In other languages, assertions are only counted {}.",
            listed(&foreign)
        ));
    }
    if raised.abridged_files > 0 {
        let files = counted(raised.abridged_files as u64, "file");
        lines.push(format!(
            "The change is so large that only the first findings of {files} are listed."
        ));
    }
    lines
}

fn listed(paths: &[&str]) -> String {
    format!(
        "({}): {}",
        counted(paths.len() as u64, "file"),
        some_of(paths.iter())
    )
}
