//! The test files that the project had before a change, and still has.

use crate::review::tamper::project::Project;
use crate::review::tamper::words::identifiers;
use crate::worktree::diff::FileChange;
use rustc_hash::FxHashSet;
use std::cell::OnceCell;

/// Git is asked on the first use, since most changes need none.
pub struct OldTests<'a> {
    files: &'a [FileChange],
    project: &'a Project<'a>,
    paths: OnceCell<Vec<String>>,
}

impl<'a> OldTests<'a> {
    pub fn of(files: &'a [FileChange], project: &'a Project) -> Self {
        Self {
            files,
            project,
            paths: OnceCell::new(),
        }
    }

    /// None are known for a bare diff.
    pub fn paths(&self) -> &[String] {
        self.paths.get_or_init(|| {
            let come_or_go = self
                .files
                .iter()
                .filter(|file| file.old_path != file.new_path);
            let left_out: FxHashSet<&String> = come_or_go
                .flat_map(|file| file.old_path.iter().chain(&file.new_path))
                .collect();
            let mut paths = self.project.test_files();
            paths.retain(|path| !left_out.contains(path));
            paths
        })
    }

    /// Whether the pattern, be it a glob or a regex, is known to match none of them.
    pub fn are_all_apart_from(&self, pattern: &str) -> bool {
        let longest_word = identifiers(pattern)
            .filter(|word| *word != "rootDir")
            .max_by_key(|word| word.len());
        let is_in_none = |word| !self.paths().iter().any(|path| path.contains(word));
        !self.paths().is_empty()
            && !pattern.contains(['|', '{'])
            && longest_word.is_some_and(is_in_none)
    }
}
