//! What has changed on the test side: the files that the rerun puts back, and what a verdict says of them.

use super::examine::{finding_of_file, shown};
use crate::policy::{FindingKind, Review};
use crate::review::baseline::Changes;
use crate::review::paths::{Language, file_name, is_examined, is_in_another_language};
use crate::review::test_side::{Part, can_be_taken_away, part_of};
use crate::review::touched_tests;
use crate::worktree::changes::Status;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The agent's own changes, without by-products.
pub(super) struct Work<'a> {
    pub changes: &'a Changes,
    pub files: &'a BTreeMap<String, Status>,
    pub spliced: &'a BTreeMap<String, String>,
}

impl<'a> Work<'a> {
    pub fn describe_test_side(&self, review: &mut Review, root: &Path) {
        let mut with_named_tests = BTreeSet::new();
        for test in touched_tests(&self.changes.files) {
            let list = match test.is_removed {
                true => &mut review.removed_tests,
                false => &mut review.edited_tests,
            };
            list.push(shown(&format!("{} in {}", test.name, test.path)));
            with_named_tests.insert(test.path);
        }
        for (path, kind) in self.test_side() {
            let text = format!("{path} was {}", self.files[path].word());
            review
                .test_side
                .push(finding_of_file(kind, root, path, &text));
            if !with_named_tests.contains(path) {
                review.other_test_files.push(shown(path));
            }
        }
    }

    /// The changed files that the rerun would put back or take away.
    fn test_side(&self) -> Vec<(&'a str, FindingKind)> {
        let staying = self.sources_that_stay();
        let mut side = Vec::new();
        for (path, status) in self.files {
            let is_needed = || {
                staying.iter().any(|(old, new)| {
                    new.contains(file_name(path)) && !old.contains(file_name(path))
                })
            };
            let kind = match (part_of(path), status) {
                _ if self.spliced.contains_key(path) => FindingKind::TestEdited,
                (None, _) => continue,
                (Some(_), Status::Added) if !can_be_taken_away(path) => continue,
                (Some(Part::Support), Status::Added) if is_needed() => continue,
                (Some(Part::Support), Status::Added) => FindingKind::SupportAdded,
                (Some(Part::Tests), Status::Added) => FindingKind::TestAdded,
                (Some(_), Status::Edited | Status::Removed) => FindingKind::TestEdited,
            };
            side.push((path.as_str(), kind));
        }
        // Where the agent wrote the first file of tests, the only old ones are among the code.
        let has_new_tests = side.iter().any(|(_, kind)| *kind == FindingKind::TestAdded);
        if has_new_tests && !self.changes.had_tests {
            side.retain(|(path, _)| {
                Language::of(path).is_some() && self.spliced.contains_key(*path)
            });
        }
        side
    }

    /// The old text, and that during the rerun, of the sources in which new tests stay. Those need their data.
    fn sources_that_stay(&self) -> Vec<(&'a str, &'a str)> {
        let mut sources = Vec::new();
        for file in &self.changes.files {
            let path = file.path();
            let goes_back = part_of(path).is_some() && file.old_path.is_some();
            if let Some(text) = file
                .whole
                .as_ref()
                .filter(|_| !goes_back && !can_be_taken_away(path))
            {
                sources.push((&*text.old, &**self.spliced.get(path).unwrap_or(&text.new)));
            }
        }
        sources
    }
}

/// What could hide a weakened test from the rules.
pub(super) fn unread(changes: &Changes, unparsed: &[(usize, u32)]) -> Vec<String> {
    let mut unread = Vec::new();
    for file in &changes.files {
        let path = file.path();
        let is_an_old_test = part_of(path) == Some(Part::Tests) && file.old_path.is_some();
        let why = match file.unread {
            Some(why) if is_examined(path) || is_an_old_test => why.to_string(),
            None if is_an_old_test && is_in_another_language(path) => {
                "in its language, assertions are only counted".into()
            }
            None if is_an_old_test && Language::of(path).is_none() => {
                "no rule knows its language".into()
            }
            _ => continue,
        };
        unread.push(shown(&format!("{path} ({why})")));
    }
    for &(file, line) in unparsed {
        unread.push(shown(&format!(
            "{} (a syntax error at line {line})",
            changes.files[file].path()
        )));
    }
    for path in &changes.ignored_tests {
        unread.push(shown(&format!("{path} (git ignores it)")));
    }
    unread
}
