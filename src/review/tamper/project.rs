//! What the rules may know of a project beyond the change.

use crate::review::paths::{Language, is_test_path};
use crate::worktree::changes::Version;
use crate::worktree::git;
use std::path::{Component, Path};

/// How many files one search opens.
const MAX_FILES: usize = 50;

#[derive(Default)]
pub struct Project<'a> {
    /// The worktree, for the files that the change leaves alone.
    pub root: Option<&'a Path>,
    /// The linters and type checkers that the verify command runs.
    pub checkers: &'a [String],
}

impl Project<'_> {
    /// A path from a diff may lead anywhere, and only one inside the worktree is read.
    pub(super) fn read(&self, path: &str) -> Option<String> {
        let is_plain = |part| matches!(part, Component::Normal(_));
        let root = self
            .root
            .filter(|_| Path::new(path).components().all(is_plain))?;
        Version::read(&root.join(path)).into_text()
    }

    /// The paths of the tracked test files that have one of these words.
    pub(super) fn tests_that_mention(&self, words: &[&str]) -> Vec<String> {
        let mut arguments = vec!["grep", "-lzIwF", "--no-color"];
        arguments.extend(words.iter().flat_map(|word| ["-e", word]));
        let mut tests = self.tests_listed_by(arguments);
        tests.truncate(MAX_FILES);
        tests
    }

    /// The paths of all that are tracked.
    pub(super) fn test_files(&self) -> Vec<String> {
        self.tests_listed_by(vec!["ls-files", "-z"])
    }

    fn tests_listed_by(&self, mut arguments: Vec<&str>) -> Vec<String> {
        arguments.extend(["--", ":(icase)*test*", ":(icase)*spec*"]);
        // Git's search fails when it finds nothing.
        let listing = self
            .root
            .and_then(|root| git::run(root, &arguments).ok())
            .unwrap_or_default();
        let paths = git::records(&listing).map(|path| String::from_utf8_lossy(path).into_owned());
        paths
            .filter(|path| is_test_path(path) && Language::of(path).is_some())
            .collect()
    }
}
