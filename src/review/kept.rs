//! The changed files that a review holds in memory: all of the tests and their settings, and a share of the rest.

use super::paths::{Language, is_examined, is_runner_file, is_test_path, is_vendored};
use super::tamper::is_a_checkers_config;
use super::test_side::is_a_snapshot;
use crate::text::input::MB;
use crate::worktree::changes::{Version, VersionPair, VersionsByPath};
use crate::worktree::diff::Unread;
use std::path::Path;

/// Code has a share of its own, since it can be the reason for a change to a test.
const MAX_CODE_BYTES: u64 = 16 * MB;
const MAX_DATA_BYTES: u64 = 8 * MB;

#[derive(Default)]
pub struct Kept {
    pub versions: VersionsByPath,
    code_bytes: u64,
    data_bytes: u64,
}

enum Content {
    /// A blocking finding may be in it.
    Tests,
    Code,
    Data,
}

impl Content {
    fn of(path: &str, is_new: bool) -> Self {
        let may_hold_tests =
            Language::of(path).is_some_and(|language| language.rules.has_tests_among_code);
        let may_be_weakened = !is_new && (may_hold_tests || is_a_snapshot(path));
        let is_a_test = is_test_path(path) && is_examined(path) && !is_a_snapshot(path);
        if is_vendored(path) {
            Self::Data
        } else if is_a_test || may_be_weakened || is_runner_file(path) || is_a_checkers_config(path)
        {
            Self::Tests
        } else if Language::of(path).is_some() {
            Self::Code
        } else {
            Self::Data
        }
    }
}

impl Kept {
    pub fn add(&mut self, path: String, mut pair: VersionPair) {
        let content = Content::of(&path, pair.old == Version::Absent);
        let bytes = length(&pair.old) + length(&pair.new);
        match content {
            _ if !self.has_room_for(&content) => pair = without_text(pair),
            Content::Tests => {}
            Content::Code => self.code_bytes += bytes,
            Content::Data => self.data_bytes += bytes,
        }
        self.versions.insert(path, pair);
    }

    /// Unless it is there already. One that would not be kept is not read.
    pub fn add_new_file(&mut self, root: &Path, path: &Path) {
        let name = path.to_string_lossy().into_owned();
        if self.versions.contains_key(&name) {
            return;
        }
        let on_disk = root.join(path);
        let new = if !self.has_room_for(&Content::of(&name, true)) && on_disk.is_file() {
            Version::Unread(Unread::NotKept)
        } else {
            Version::read(&on_disk)
        };
        self.add(
            name,
            VersionPair {
                old: Version::Absent,
                new,
            },
        );
    }

    fn has_room_for(&self, content: &Content) -> bool {
        match content {
            Content::Tests => true,
            Content::Code => self.code_bytes < MAX_CODE_BYTES,
            Content::Data => self.data_bytes < MAX_DATA_BYTES,
        }
    }
}

fn length(version: &Version) -> u64 {
    match version {
        Version::Text(text) => text.len() as u64,
        Version::Absent | Version::Unread(_) => 0,
    }
}

/// It still tells whether the versions differ.
fn without_text(VersionPair { old, new }: VersionPair) -> VersionPair {
    let are_equal = old == new;
    let emptied = |version| match version {
        Version::Text(_) if are_equal => Version::Text(String::new()),
        Version::Text(_) => Version::Unread(Unread::NotKept),
        other => other,
    };
    VersionPair {
        old: emptied(old),
        new: emptied(new),
    }
}
