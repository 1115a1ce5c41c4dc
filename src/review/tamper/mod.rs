//! Weakened tests, found offline in Python, JavaScript, TypeScript, Rust, Go and Java, and in runners' settings.

mod assertion;
mod assertion_changes;
mod compare;
mod condition;
mod finding;
mod language;
mod lex;
mod markers;
mod matchers;
mod model;
mod pairing;
mod parse;
mod removed_features;
mod runner;
mod rust_items;
mod tolerance;
mod touched;
mod unit;
mod versions;
mod words;

pub use finding::{At, Finding};
pub use rust_items::{rust_test_functions, rust_test_items};
pub use touched::{TouchedTest, touched_tests};
pub use words::identifiers;

use super::paths::{Language, is_test_path, is_vendored};
use crate::system::parallel::{self, PARALLEL_FROM_FILES};
use crate::worktree::diff::FileChange;
use removed_features::RemovedFeatures;
use versions::Versions;

/// Outside test files, only these make a file worth reading.
const SKIP_SIGNS: &[&str] = &[".skip", ".only", "xit(", "xtest(", "xdescribe(", ".xfail"];
const RUST_TEST_SIGNS: &[&str] = &["test", "assert", "ignore", "should_panic"];

pub fn is_worth_reading(file: &FileChange) -> bool {
    let mentions = |signs: &[&str]| {
        let mut texts = file
            .hunks
            .iter()
            .flat_map(|hunk| [&hunk.header, &hunk.body])
            .chain(file.whole.iter().map(|whole| &whole.old));
        texts.any(|text| signs.iter().any(|sign| text.contains(sign)))
    };
    [&file.old_path, &file.new_path]
        .into_iter()
        .flatten()
        .filter(|path| !is_vendored(path))
        .any(|path| match Language::of(path) {
            Some(_) if is_test_path(path) => true,
            Some(Language::Rust) => mentions(RUST_TEST_SIGNS),
            Some(Language::Python | Language::JavaScript) => mentions(SKIP_SIGNS),
            _ => false,
        })
}

pub fn examine(files: &[FileChange]) -> Vec<Finding> {
    let worth_reading: Vec<_> = files
        .iter()
        .enumerate()
        .filter(|(_, file)| is_worth_reading(file))
        .collect();
    let versions = parallel::map_files(&worth_reading, |&(index, file)| Versions::of(index, file));
    let mut findings = compare::findings(&versions, &RemovedFeatures::of(files));
    if versions.len() >= PARALLEL_FROM_FILES {
        // Freeing them takes a sixth of the whole, and nobody need wait for it.
        std::thread::spawn(move || drop(versions));
    }
    for (index, file) in files.iter().enumerate() {
        if is_renamed_out_of_the_run(file) {
            let message = "The file was renamed, and the runner no longer picks it up.".into();
            findings.push(Finding {
                file: index,
                at: At::New(1),
                flag: "test_unregistered",
                blocking: true,
                message,
            });
        }
    }
    runner::examine(files, &mut findings);
    // A marker on a suite or a file is found once for each test under it.
    let mut seen = rustc_hash::FxHashSet::default();
    findings.sort_by_key(|finding| !finding.blocking);
    findings.retain(|finding| seen.insert((finding.file, finding.at, finding.flag)));
    findings
}

/// Only for a file whose content is unchanged. In one with hunks, each test is found to be unregistered.
fn is_renamed_out_of_the_run(file: &FileChange) -> bool {
    let (Some(old_path), Some(new_path)) = (&file.old_path, &file.new_path) else {
        return false;
    };
    let is_collected = |path: &str| {
        is_test_path(path) && Language::of(path).is_some_and(|language| language.collects(path))
    };
    file.hunks.is_empty() && is_collected(old_path) && !is_collected(new_path)
}
