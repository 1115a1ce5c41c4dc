//! The existing tests that a change edits or removes, whether or not that weakens them.

use super::is_worth_reading;
use super::model::Role;
use super::unit::Unit;
use super::versions::{Shared, TestCode, Versions};
use crate::system::parallel;
use crate::worktree::diff::FileChange;
use rustc_hash::FxHashSet;

pub struct TouchedTest<'a> {
    pub name: String,
    pub path: &'a str,
    pub is_removed: bool,
}

fn changed_tests(code: &TestCode) -> impl Iterator<Item = &Unit> {
    code.units.iter().filter(|unit| unit.role == Role::Test)
}

pub fn touched_tests(files: &[FileChange]) -> Vec<TouchedTest<'_>> {
    let mut worth_reading: Vec<_> = files.iter().enumerate().collect();
    worth_reading.retain(|(_, file)| file.whole.is_some() && is_worth_reading(file));
    let versions = parallel::map_files(&worth_reading, |&(index, file)| {
        Versions::of(index, file, &Shared::default())
    });
    let new_tests = || versions.iter().flat_map(|file| changed_tests(&file.new));
    let names: FxHashSet<&str> = new_tests().map(|unit| &*unit.name).collect();
    let bodies: FxHashSet<(&str, u64)> = new_tests().map(|unit| (&*unit.name, unit.body)).collect();
    let mut touched = Vec::new();
    for file in &versions {
        let here: FxHashSet<u64> = changed_tests(&file.new).map(|unit| unit.path).collect();
        for old in changed_tests(&file.old) {
            let has_only_moved =
                !here.contains(&old.path) && bodies.contains(&(&old.name, old.body));
            if !has_only_moved {
                touched.push(TouchedTest {
                    name: old.name.clone(),
                    path: files[file.file].path(),
                    is_removed: !names.contains(&*old.name),
                });
            }
        }
    }
    touched
}
