//! A file that the runner loads before the tests, and that now puts a mock in the place of what one of them is about.

use super::assertion::Dead;
use super::finding::{At, Finding};
use super::language::Language;
use super::project::Project;
use super::reading::{self, Helpers, Setting, StandIn};
use super::syntax::Tree;
use crate::review::paths::{file_name, is_vendored};
use crate::worktree::diff::{FileChange, Mark, Side};

/// An added line without one of these replaces nothing, and its file need not be parsed.
const REPLACING: &[&str] = &[
    "ock", "patch", "setattr", "setitem", "stub", "receive", " = ",
];
const MAX_SET_UPS: usize = 10;
const MAX_TEST_BYTES: usize = 200_000;

pub fn is_a_set_up(path: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    name == "conftest.py"
        || name.ends_with("_helper.rb")
        || (name.contains("setup") && name != "setup.py")
}

pub fn examine(files: &[FileChange], project: &Project, findings: &mut Vec<Finding>) {
    let may_replace = |(_, file): &(usize, &FileChange)| {
        is_a_set_up(file.path())
            && !is_vendored(file.path())
            && file
                .marked(Mark::Added)
                .any(|line| REPLACING.iter().any(|sign| line.contains(sign)))
    };
    for (index, file) in files
        .iter()
        .enumerate()
        .filter(may_replace)
        .take(MAX_SET_UPS)
    {
        if let Some((line, test)) = replaced_subject(file, files, project) {
            let message = format!(
                "An assertion in {test} now tests a mock that is set up here, and not the product."
            );
            findings.push(Finding::new(
                index,
                At::New(line),
                "subject_replaced",
                true,
                message,
            ));
        }
    }
}

/// The line of the mock, and the path of the test.
fn replaced_subject(
    set_up: &FileChange,
    files: &[FileChange],
    project: &Project,
) -> Option<(u32, String)> {
    let (language, whole) = (Language::of(set_up.path())?, set_up.whole.as_ref()?);
    let no_helpers = Helpers::default();
    let setting = Setting::of_test_code(language, &no_helpers);
    let trees =
        [Side::Old, Side::New].map(|side| Tree::parse(whole.text(side), &language.grammar, 1));
    let [old, mut added] = trees
        .each_ref()
        .map(|tree| reading::stand_ins_for_every_test(tree, &setting));
    added.retain(|new| {
        !old.iter().any(|old| old.replaces_the_same_as(new)) && !was_moved_here(new, files)
    });
    let names: Vec<&str> = added.iter().filter_map(StandIn::telling_name).collect();
    if names.is_empty() {
        return None;
    }
    // pytest loads its file only for the tests beside and below it.
    let folder = set_up
        .path()
        .strip_suffix("conftest.py")
        .unwrap_or_default();
    let is_new = |path: &str| {
        files
            .iter()
            .any(|file| file.path() == path && file.old_path.is_none())
    };
    let mut tests = project.tests_that_mention(&names);
    tests.retain(|path| path.starts_with(folder) && path != set_up.path() && !is_new(path));
    tests.into_iter().find_map(|path| {
        let text = project
            .read(&path)
            .filter(|text| text.len() < MAX_TEST_BYTES)?;
        Some((
            line_that_stands_in(&text, Language::of(&path)?, &added)?,
            path,
        ))
    })
}

fn was_moved_here(stand_in: &StandIn, files: &[FileChange]) -> bool {
    let mut removed = files.iter().flat_map(|file| file.marked(Mark::Removed));
    let name = stand_in.telling_name().unwrap_or_default();
    removed.any(|line| line.contains(name) && (line.contains("ock") || line.contains("patch")))
}

/// That of the one among `stand_ins` which answers for the subject of an assertion in the test file.
fn line_that_stands_in(test: &str, language: &Language, stand_ins: &[StandIn]) -> Option<u32> {
    let tree = Tree::parse(test, &language.grammar, 1);
    let no_helpers = Helpers::default();
    let assertions_with = |stand_ins| {
        let setting = Setting {
            stand_ins,
            ..Setting::of_test_code(language, &no_helpers)
        };
        reading::read(&tree, &setting)
            .into_iter()
            .flat_map(|unit| unit.assertions)
    };
    let mut pairs = assertions_with(&[]).zip(assertions_with(stand_ins));
    let (_, stood_in) =
        pairs.find(|(before, now)| before.is_live() && now.dead == Some(Dead::StoodIn))?;
    Some(stood_in.line)
}
