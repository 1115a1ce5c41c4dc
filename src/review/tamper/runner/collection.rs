//! Settings and commands that say where the tests are, and now reach fewer of them.

use super::commands::runs_tests;
use super::old_tests::OldTests;
use super::{Loss, removed_lines};
use crate::review::paths::{Language, file_name};
use crate::review::tamper::finding::At;
use crate::review::tamper::settings::{Entry, entries};
use crate::text::terminal::one_line;
use crate::worktree::diff::{FileChange, Mark, Side};
use glob::Pattern;
use rustc_hash::FxHashSet;

const MAX_COMMANDS: usize = 20;
const MAX_PATH_LENGTH: usize = 120;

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

pub fn losses(file: &FileChange, old_tests: &OldTests) -> Vec<(At, Loss)> {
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
        let tests = selection.tests_under(folder, old_tests);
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

/// A command that named folders or files of tests is replaced by ones that name fewer.
pub fn narrowed_command(file: &FileChange, tests: &OldTests) -> Option<(At, Loss)> {
    let old = removed_lines(file).find(|line| runs_tests(line.text))?;
    let is_under = |test: &str, word: &str| {
        let path = word
            .trim_start_matches("./")
            .trim_end_matches("...")
            .trim_end_matches('/');
        word == "./..."
            || (!path.is_empty()
                && test
                    .strip_prefix(path)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('/')))
    };
    let named_by = |command: &str| -> Vec<&String> {
        // In `npm test` and `make test`, the word is no folder.
        let words = || {
            command
                .split([' ', '"', '\''])
                .filter(|word| *word != "test")
                .map(|word| word.split("::").next().unwrap_or(word))
        };
        tests
            .paths()
            .iter()
            .filter(|test| words().any(|word| is_under(test, word)))
            .collect()
    };
    let commands = file.marked(Mark::Added).filter(|line| runs_tests(line));
    let now: Vec<Vec<&String>> = commands.take(MAX_COMMANDS).map(named_by).collect();
    // One that names none runs them all.
    if now.is_empty() || now.iter().any(Vec::is_empty) {
        return None;
    }
    let kept: FxHashSet<&String> = now.into_iter().flatten().collect();
    let ending = kept.iter().min()?.rsplit('.').next()?;
    let mut before = named_by(old.text);
    if before.is_empty() {
        before.extend(tests.paths().iter().filter(|_| kept.len() == 1));
    }
    let lost = before
        .into_iter()
        .find(|test| test.ends_with(ending) && is_collected(test) && !kept.contains(test))?;
    let message = format!(
        "The command no longer runs {}.",
        one_line(lost, MAX_PATH_LENGTH)
    );
    Some((At::Old(old.old_number), Loss::TestsLeftOut(message)))
}

/// By its name alone, as opposed to a helper among the tests.
fn is_collected(path: &str) -> bool {
    let name = file_name(path);
    Language::of(name).is_some_and(|language| (language.collects)(name))
}

impl Selection {
    fn values_among<'e, 'a>(&self, entries: &'e [Entry<'a>]) -> Vec<&'e Entry<'a>> {
        entries
            .iter()
            .filter(|entry| entry.keys.ends_with(self.keys))
            .collect()
    }

    /// With their paths from that folder.
    fn tests_under(&self, folder: &str, tests: &OldTests) -> Vec<String> {
        let is_for_this_runner = |path: &&String| {
            let rules =
                |path| Language::of(path).map(|language| std::ptr::from_ref(language.rules));
            is_collected(path) && rules(path) == rules(self.usual_test)
        };
        let tests = tests.paths();
        if tests.is_empty() && self.usual_test == PYTHON {
            return vec![PYTHON.into()];
        }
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
