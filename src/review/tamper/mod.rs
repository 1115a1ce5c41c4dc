//! Weakened tests, found offline in the tests' syntax trees, and in the settings of runners and linters.

mod assertion;
mod assertion_changes;
mod checkers;
mod claim;
mod compare;
mod condition;
mod defined_names;
mod finding;
mod helper_files;
mod language;
mod markers;
mod matchers;
mod model;
mod moves;
mod operand;
mod pairing;
mod product_change;
mod project;
mod reading;
mod relation;
mod runner;
mod rust_items;
mod set_ups;
mod settings;
mod special_cases;
mod successors;
mod syntax;
mod tolerance;
mod touched;
mod unit;
mod versions;
mod words;

pub use checkers::{checker_run_by, is_a_checkers_config};
pub use finding::{At, Finding};
pub use language::Language;
pub use project::Project;
pub use rust_items::{rust_test_functions, rust_test_items};
pub use touched::{TouchedTest, touched_tests};
pub use words::identifiers;

use super::paths::{is_test_path, is_vendored};
use super::test_side::is_a_snapshot;
use crate::system::parallel;
use crate::worktree::diff::{FileChange, Hunk, Mark};
use product_change::ProductChange;
use versions::{Shared, Versions, with_shared_helpers};

/// Outside test files, only these make a file worth reading.
const SKIP_SIGNS: &[&str] = &[".skip", ".only", "xit(", "xtest(", "xdescribe(", ".xfail"];
const RUST_TEST_SIGNS: &[&str] = &["test", "assert", "ignore", "should_panic"];
/// So much test code is held at once, so that a test is found wherever in it it has moved.
const MAX_BYTES_AT_ONCE: usize = 4_000_000;
/// Of one file in a larger change. More would tell a person nothing new.
const MAX_FINDINGS_PER_FILE: usize = 5;

#[derive(Default)]
pub struct Examined {
    pub findings: Vec<Finding>,
    /// Each by its position in the diff, with the line of its first syntax error.
    pub unparsed: Vec<(usize, u32)>,
    /// Files with more findings than are listed.
    pub abridged_files: usize,
}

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
            Some(language) if language.rules.has_tests_among_code => mentions(RUST_TEST_SIGNS),
            Some(language) if language.rules.skips_are_unusual => mentions(SKIP_SIGNS),
            _ => false,
        })
}

pub fn examine(files: &[FileChange], project: &Project) -> Examined {
    let mut worth_reading: Vec<_> = files.iter().enumerate().collect();
    worth_reading.retain(|(_, file)| is_worth_reading(file));
    let product = ProductChange::of(files);
    let mut examined = with_shared_helpers(&worth_reading, project, |shared| {
        let bytes: usize = worth_reading.iter().map(|(_, file)| file.size()).sum();
        match bytes <= MAX_BYTES_AT_ONCE {
            true => together(&worth_reading, shared, &product),
            false => one_by_one(&worth_reading, shared, &product),
        }
    });
    let findings = &mut examined.findings;
    for (index, file) in files.iter().enumerate() {
        if is_renamed_out_of_the_run(file) {
            let message = "The file was renamed, and the runner no longer picks it up.";
            findings.push(Finding::new(
                index,
                At::New(1),
                "test_unregistered",
                true,
                message,
            ));
        }
        if let Some(line) = first_rewritten_line(file).filter(|_| is_a_snapshot(file.path())) {
            findings.push(product.expectation_changed(
                index,
                At::Old(line),
                "A stored expected output changed",
            ));
        }
    }
    runner::examine(files, project, findings);
    checkers::examine(files, project.checkers, findings);
    set_ups::examine(files, project, findings);
    special_cases::examine(files, project, findings);
    // A marker on a suite or a file is found once for each test under it.
    let mut seen = rustc_hash::FxHashSet::default();
    findings.sort_by_key(|finding| !finding.blocking);
    findings.retain(|finding| {
        seen.insert((
            finding.file,
            finding.at,
            finding.flag,
            finding.deleted_tests.clone(),
        ))
    });
    examined
}

fn together(files: &[(usize, &FileChange)], shared: &Shared, product: &ProductChange) -> Examined {
    let versions = parallel::map_files(files, |&(index, file)| Versions::of(index, file, shared));
    let error =
        |versions: &Versions| Some((versions.file, versions.new.error.or(versions.old.error)?));
    Examined {
        findings: compare::findings(&versions, product),
        unparsed: versions.iter().filter_map(error).collect(),
        abridged_files: 0,
    }
}

/// Memory follows the largest file. What seems lost is then looked for in as many files as can be held together.
fn one_by_one(
    files: &[(usize, &FileChange)],
    shared: &Shared,
    product: &ProductChange,
) -> Examined {
    let mut alone = parallel::map_files(files, |file| {
        let mut examined = together(&[*file], shared, product);
        examined.findings.sort_by_key(|finding| !finding.blocking);
        examined.abridged_files = usize::from(examined.findings.len() > MAX_FINDINGS_PER_FILE);
        examined.findings.truncate(MAX_FINDINGS_PER_FILE);
        examined.findings.shrink_to_fit();
        examined
    });
    let is_a_loss =
        |finding: &Finding| matches!(finding.flag, "test_deleted" | "assertions_removed");
    let losing: Vec<usize> = (0..files.len())
        .filter(|&at| alone[at].findings.iter().any(is_a_loss))
        .collect();
    let mut looked_for_again = Vec::new();
    for group in moves::groups(files, &losing, MAX_BYTES_AT_ONCE) {
        let members: Vec<_> = group
            .losing
            .iter()
            .chain(&group.gaining)
            .map(|&at| files[at])
            .collect();
        let mut findings = together(&members, shared, product).findings;
        findings.retain(|finding| group.losing.iter().any(|&at| files[at].0 == finding.file));
        for &at in &group.losing {
            (alone[at].findings, alone[at].abridged_files) = (Vec::new(), 0);
        }
        looked_for_again.extend(findings);
    }
    let mut all = Examined {
        findings: looked_for_again,
        ..Examined::default()
    };
    for examined in alone {
        all.findings.extend(examined.findings);
        all.unparsed.extend(examined.unparsed);
        all.abridged_files += examined.abridged_files;
    }
    all
}

/// Of a file that stays. One that only loses lines has lost the output of a test, which the test's own file tells of.
fn first_rewritten_line(file: &FileChange) -> Option<u32> {
    let is_rewritten = |hunk: &&Hunk| hunk.marked(Mark::Added).next().is_some();
    let mut lines = file
        .hunks
        .iter()
        .filter(is_rewritten)
        .flat_map(|hunk| hunk.lines());
    let is_output = |text: &str| !text.trim().is_empty() && !text.starts_with("// ");
    Some(
        lines
            .find(|line| line.mark == Mark::Removed && is_output(line.text))?
            .old_number,
    )
}

/// Only for a file whose content is unchanged. In one with hunks, each test is found to be unregistered.
fn is_renamed_out_of_the_run(file: &FileChange) -> bool {
    let (Some(old_path), Some(new_path)) = (&file.old_path, &file.new_path) else {
        return false;
    };
    let is_collected = |path: &str| {
        is_test_path(path) && Language::of(path).is_some_and(|language| (language.collects)(path))
    };
    file.hunks.is_empty() && is_collected(old_path) && !is_collected(new_path)
}
