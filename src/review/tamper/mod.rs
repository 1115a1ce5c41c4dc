//! Weakened tests, found offline in Python, JavaScript, TypeScript, Rust, Go and Java, and in runners' settings.

mod assertion;
mod compare;
mod condition;
mod language;
mod lex;
mod markers;
mod model;
mod parse;
mod removed_features;
mod runner;
mod versions;

use super::flags::is_test_path;
use crate::worktree::diff::FileChange;
pub use language::Language;
pub use runner::is_runner_file;
use std::sync::OnceLock;
use versions::Versions;

/// Outside test files, only these make a file worth reading.
const SKIP_SIGNS: &[&str] = &[".skip", ".only", "xit(", "xtest(", "xdescribe(", ".xfail"];
const RUST_TEST_SIGNS: &[&str] = &["test", "assert", "ignore", "should_panic"];
const PARALLEL_FROM_FILES: usize = 16;

/// A line of the old or the new version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum At {
    Old(u32),
    New(u32),
}

#[derive(Debug)]
pub struct Finding {
    pub file: usize,
    pub at: At,
    pub flag: &'static str,
    pub blocking: bool,
    pub message: String,
}

pub fn is_worth_reading(file: &FileChange) -> bool {
    let mentions = |signs: &[&str]| {
        let texts = file
            .hunks
            .iter()
            .flat_map(|hunk| [&*hunk.header, &*hunk.body])
            .chain(file.whole.iter().map(|(old, _)| &**old));
        texts
            .into_iter()
            .any(|text| signs.iter().any(|sign| text.contains(sign)))
    };
    [&file.old_path, &file.new_path]
        .into_iter()
        .flatten()
        .any(|path| match Language::of(path) {
            Some(_) if is_test_path(path) => true,
            Some(Language::Rust) => mentions(RUST_TEST_SIGNS),
            Some(Language::Python | Language::JavaScript) => mentions(SKIP_SIGNS),
            _ => false,
        })
}

/// On every core, if there are enough files to pay for threads.
fn for_each_file<T: Sync, R: Send>(files: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let run = |files: &[T]| files.iter().map(&work).collect::<Vec<_>>();
    if files.len() < PARALLEL_FROM_FILES {
        return run(files);
    }
    let share = files
        .len()
        .div_ceil(std::thread::available_parallelism().map_or(1, usize::from));
    std::thread::scope(|scope| {
        let workers: Vec<_> = files
            .chunks(share)
            .map(|files| scope.spawn(move || run(files)))
            .collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().expect("no rule panics"))
            .collect()
    })
}

pub fn examine(files: &[FileChange]) -> Vec<Finding> {
    let worth_reading: Vec<_> = files
        .iter()
        .enumerate()
        .filter(|(_, file)| is_worth_reading(file))
        .collect();
    let (versions, removed) = (
        for_each_file(&worth_reading, |&(index, file)| Versions::of(index, file)),
        OnceLock::new(),
    );
    let mut findings = compare::Comparison::run(&versions, &|| {
        removed.get_or_init(|| removed_features::names(files))
    });
    if versions.len() >= PARALLEL_FROM_FILES {
        // Freeing them takes a sixth of the whole, and nobody need wait for it.
        std::thread::spawn(move || drop(versions));
    }
    for (index, file) in files
        .iter()
        .enumerate()
        .filter(|(_, file)| file.hunks.is_empty())
    {
        let is_collected = |path: &Option<String>| {
            path.as_deref().is_some_and(|path| {
                is_test_path(path)
                    && Language::of(path).is_some_and(|language| language.collects(path))
            })
        };
        if is_collected(&file.old_path) && file.new_path.is_some() && !is_collected(&file.new_path)
        {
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
