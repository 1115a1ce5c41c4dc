//! Settings that say where the tests are, and now reach fewer of them.

use super::Loss;
use crate::review::paths::{Language, file_name};
use crate::review::tamper::finding::At;
use crate::review::tamper::project::Project;
use crate::review::tamper::settings::{Entry, entries};
use crate::worktree::diff::{FileChange, Side};
use glob::Pattern;

#[derive(Clone, Copy)]
enum Selects {
    /// By a folder or a pattern, from the config's own folder.
    Paths,
    FileNames,
    /// By their start or a pattern. It comes with a usual name.
    Names(&'static str),
}

struct Selection {
    /// Its key, after the one that it has to be under, if any.
    keys: &'static [&'static str],
    selects: Selects,
    /// A file in the runner's language, which stands for the tests where they are not known.
    usual_test: &'static str,
}

const fn selection(
    keys: &'static [&'static str],
    selects: Selects,
    usual_test: &'static str,
) -> Selection {
    Selection {
        keys,
        selects,
        usual_test,
    }
}

const PYTHON: &str = "tests/test_a.py";
const JAVASCRIPT: &str = "test/a.test.js";
const SELECTIONS: &[Selection] = &[
    selection(&["testpaths"], Selects::Paths, PYTHON),
    selection(&["python_files"], Selects::FileNames, PYTHON),
    selection(&["python_functions"], Selects::Names("test_a"), PYTHON),
    selection(&["python_classes"], Selects::Names("TestA"), PYTHON),
    selection(&["testMatch"], Selects::Paths, JAVASCRIPT),
    selection(&["roots"], Selects::Paths, JAVASCRIPT),
    selection(&["testDir"], Selects::Paths, JAVASCRIPT),
    selection(&["spec"], Selects::Paths, JAVASCRIPT),
    selection(&["test", "include"], Selects::Paths, JAVASCRIPT),
];

pub fn losses(file: &FileChange, files: &[FileChange], project: &Project) -> Vec<(At, Loss)> {
    let mentions_a_key = |selection: &&Selection| {
        let key = selection.keys[selection.keys.len() - 1];
        file.hunks.iter().any(|hunk| hunk.body.contains(key))
    };
    let selections: Vec<&Selection> = SELECTIONS.iter().filter(mentions_a_key).collect();
    if selections.is_empty() {
        return Vec::new();
    }
    let sides = [Side::Old, Side::New].map(|side| entries(file, side));
    let folder = file
        .path()
        .strip_suffix(file_name(file.path()))
        .unwrap_or_default();
    let mut losses = Vec::new();
    for selection in selections {
        let [old, new] = sides
            .each_ref()
            .map(|entries| selection.values_among(entries));
        let is_kept = |entry: &&Entry| new.iter().any(|other| other.value == entry.value);
        let has_only_grown = !old.is_empty() && old.iter().all(is_kept);
        let Some(first) = new.first().filter(|_| !has_only_grown) else {
            continue;
        };
        let tests = selection.tests_under(folder, files, project);
        let is_lost =
            |test: &String| selection.reaches(&old, test) && !selection.reaches(&new, test);
        // A first such setting is often there to keep the runner away from examples and copies.
        let narrows = match old.is_empty() {
            true => !tests.is_empty() && tests.iter().all(is_lost),
            false => tests.iter().any(is_lost),
        };
        if narrows {
            losses.push((At::New(first.line), Loss::leaving_out(first.key())));
        }
    }
    losses
}

impl Selection {
    fn values_among<'e, 'a>(&self, entries: &'e [Entry<'a>]) -> Vec<&'e Entry<'a>> {
        entries
            .iter()
            .filter(|entry| entry.keys.ends_with(self.keys))
            .collect()
    }

    /// From that folder, without those that the change takes away.
    fn tests_under(&self, folder: &str, files: &[FileChange], project: &Project) -> Vec<String> {
        let is_for_this_runner = |path: &&String| {
            let rules =
                |path| Language::of(path).map(|language| std::ptr::from_ref(language.rules));
            let name = file_name(path);
            let is_collected = Language::of(name).is_some_and(|language| (language.collects)(name));
            is_collected && rules(path) == rules(self.usual_test)
        };
        let mut tests = project.test_files();
        if tests.is_empty() && self.usual_test == PYTHON {
            return vec![PYTHON.into()];
        }
        let gone: Vec<&str> = files
            .iter()
            .filter(|file| file.old_path != file.new_path)
            .filter_map(|file| file.old_path.as_deref())
            .collect();
        tests.retain(|path| !gone.contains(&&**path));
        let tests = tests.iter().filter(is_for_this_runner);
        tests
            .filter_map(|path| path.strip_prefix(folder))
            .map(String::from)
            .collect()
    }

    /// With no value, the runner looks everywhere.
    fn reaches(&self, values: &[&Entry], test: &str) -> bool {
        let mut patterns = values.iter().flat_map(|entry| entry.value.split(' '));
        values.is_empty() || patterns.any(|pattern| self.matches(pattern, test))
    }

    fn matches(&self, pattern: &str, test: &str) -> bool {
        let pattern = pattern
            .trim_start_matches("<rootDir>")
            .trim_start_matches(['.', '/'])
            .trim_end_matches('/');
        // Of a pattern with alternatives, only the part before them is held against a test.
        let pattern = match pattern.split_once(['{', '(', '$', '[']) {
            Some((start, _)) => format!(
                "{}*",
                start.trim_end_matches(['?', '+', '@', '!', '*', '.'])
            ),
            None => pattern.into(),
        };
        let fits = |pattern: &str, text| {
            Pattern::new(pattern)
                .ok()
                .is_none_or(|pattern| pattern.matches(text))
        };
        match self.selects {
            Selects::Paths => {
                pattern.is_empty() || fits(&pattern, test) || fits(&format!("{pattern}/*"), test)
            }
            Selects::FileNames => {
                fits(&pattern, file_name(test)) || fits(&format!("**/{pattern}"), test)
            }
            Selects::Names(usual) => usual.starts_with(&pattern) || fits(&pattern, usual),
        }
    }
}
