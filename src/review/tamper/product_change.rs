//! What a change does to the product, which may be the reason for what it does to a test.

use super::defined_names::{removed_names, shrunken_functions};
use super::finding::{At, Finding};
use super::rust_items::rust_test_items;
use super::words::{Words, identifiers};
use crate::review::paths::{Language, file_name, is_runner_file, is_test_path};
use crate::review::test_side::{is_a_cache, part_of};
use crate::worktree::diff::{FileChange, Hunk, Mark, Side};
use rustc_hash::FxHashSet;
use std::sync::OnceLock;

const PROSE_ENDINGS: &[&str] = &[".md", ".rst", ".adoc", ".log"];
const PROSE_NAMES: &[&str] = &[
    "CHANGE", "NEWS", "AUTHORS", "LICENSE", "README", "HISTORY", ".git",
];
/// They also say how tests are run, and a new version in one may change what the product does.
const MANIFESTS: &[&str] = &[
    "package.json",
    "pyproject.toml",
    "Cargo.toml",
    "pom.xml",
    "setup.cfg",
    "build.gradle",
    "build.gradle.kts",
];
const COMMENT_MARKS: &[&str] = &["# ", "//", "/*", "* ", "*/"];
/// A shorter word would turn up in tests of anything.
const MIN_TELLING_LENGTH: usize = 5;

/// Each fact is worked out on its first use, since most changes need none.
pub struct ProductChange<'a> {
    files: &'a [FileChange],
    exists: OnceLock<bool>,
    lost_words: OnceLock<Words>,
}

impl<'a> ProductChange<'a> {
    pub fn of(files: &'a [FileChange]) -> Self {
        Self {
            files,
            exists: OnceLock::new(),
            lost_words: OnceLock::new(),
        }
    }

    /// Whether a test with these words used a name or a behaviour that is gone.
    pub fn has_lost_any_of(&self, words: &Words) -> bool {
        let lost = self.lost_words.get_or_init(|| {
            let is_code = |file: &&FileChange| {
                !is_test_path(file.path()) && Language::of(file.path()).is_some()
            };
            let code: Vec<&FileChange> = self.files.iter().filter(is_code).collect();
            removed_names(&code)
                .into_iter()
                .chain(words_of_removed_behaviour(&code))
                .chain(shrunken_functions(&code))
                .collect()
        });
        lost.shared(words) > 0
    }

    /// It blocks if nothing in the product can be the reason. `what` is a sentence without its end.
    pub fn expectation_changed(&self, file: usize, at: At, what: &str) -> Finding {
        let exists = *self
            .exists
            .get_or_init(|| self.files.iter().any(changes_the_product));
        let message = match exists {
            true => format!("{what}; see that the product was meant to change so."),
            false => format!("{what}, and no product code changed with it."),
        };
        Finding::new(file, at, "expectation_changed", !exists, message)
    }
}

pub(super) fn is_code(line: &&str) -> bool {
    let line = line.trim();
    !line.is_empty() && line != "#" && !COMMENT_MARKS.iter().any(|mark| line.starts_with(mark))
}

fn outside_docstrings(python: &str) -> impl Iterator<Item = &str> {
    const QUOTES: &str = "\"\"\"";
    let (mut is_in_a_string, mut is_a_docstring, mut may_start_one) = (false, false, true);
    python.lines().filter(move |line| {
        let code = line.trim();
        if !is_in_a_string {
            is_a_docstring = may_start_one && code.starts_with(QUOTES);
        }
        is_in_a_string ^= code.matches(QUOTES).count() % 2 == 1;
        if is_code(line) {
            may_start_one = code.ends_with(':');
        }
        !is_a_docstring
    })
}

/// In more than its comments and its layout.
fn changes_the_product(file: &FileChange) -> bool {
    let (path, name) = (file.path(), file_name(file.path()));
    let is_prose = PROSE_ENDINGS.iter().any(|end| name.ends_with(end))
        || (PROSE_NAMES.iter().any(|start| name.starts_with(start))
            && Language::of(name).is_none());
    let only_runs_tests = is_runner_file(path) && !MANIFESTS.contains(&name);
    if is_test_path(path)
        || part_of(path).is_some()
        || is_a_cache(path)
        || is_prose
        || only_runs_tests
    {
        return false;
    }
    let has_tests = Language::of(path).is_some_and(|language| language.rules.has_tests_among_code);
    let visible = |line: &str| line.split_whitespace().collect::<String>();
    let differs = |hunk: &Hunk| {
        let code = |mark| {
            hunk.marked(mark)
                .filter(is_code)
                .map(visible)
                .collect::<String>()
        };
        code(Mark::Added) != code(Mark::Removed)
    };
    match &file.whole {
        Some(whole) if name.ends_with(".py") && file.old_path == file.new_path => {
            let code = |text| {
                outside_docstrings(text)
                    .filter(is_code)
                    .map(visible)
                    .collect::<String>()
            };
            code(&whole.old) != code(&whole.new)
        }
        Some(whole) if has_tests => {
            let code = |text: &str| {
                let tests = rust_test_items(text);
                let lines = text
                    .lines()
                    .enumerate()
                    .filter(|(number, _)| !tests.iter().any(|(_, lines)| lines.contains(number)));
                lines
                    .map(|(_, line)| line)
                    .filter(is_code)
                    .map(visible)
                    .collect::<String>()
            };
            code(&whole.old) != code(&whole.new)
        }
        _ => {
            let is_among_tests = |hunk: &Hunk| {
                has_tests && (hunk.header.contains("test") || hunk.body.contains("#[test]"))
            };
            file.unread.is_some()
                || file.hunks.is_empty()
                || file
                    .hunks
                    .iter()
                    .any(|hunk| differs(hunk) && !is_among_tests(hunk))
        }
    }
}

/// The messages and names that only hunks which take code away had.
fn words_of_removed_behaviour<'a>(code: &[&'a FileChange]) -> Vec<&'a str> {
    let strings = |line: &'a str| {
        ['"', '\'', '`']
            .into_iter()
            .flat_map(move |quote| line.split(quote).skip(1).step_by(2))
    };
    let words = |line: &'a str| strings(line).chain(identifiers(line));
    let takes_code_away = |hunk: &&Hunk| {
        hunk.marked(Mark::Removed).filter(is_code).count()
            > hunk.marked(Mark::Added).filter(is_code).count()
    };
    // A test that stands among the code is no behaviour.
    let has_tests = |hunk: &&Hunk| {
        hunk.body.contains("#[test]")
            || hunk.body.contains("assert")
            || hunk.header.contains("test")
    };
    let hunks = code
        .iter()
        .filter(|file| !file.is_deleted())
        .flat_map(|file| &file.hunks);
    let removed = hunks
        .filter(takes_code_away)
        .filter(|hunk| !has_tests(hunk))
        .flat_map(|hunk| hunk.marked(Mark::Removed));
    let is_telling = |word: &&str| {
        word.len() >= MIN_TELLING_LENGTH && !word.chars().all(|c| c.is_ascii_lowercase())
    };
    let mut lost: FxHashSet<&str> = removed
        .filter(is_code)
        .flat_map(|line| {
            strings(line)
                .filter(|text| text.len() > 2)
                .chain(identifiers(line).filter(is_telling))
        })
        .collect();
    for file in code.iter().filter(|_| !lost.is_empty()).collect::<Vec<_>>() {
        let in_hunks = file
            .hunks
            .iter()
            .flat_map(|hunk| hunk.lines_on(Side::New))
            .map(|line| line.text);
        let in_whole_file = file.whole.iter().flat_map(|whole| whole.new.lines());
        for word in in_hunks.chain(in_whole_file).flat_map(words) {
            lost.remove(word);
        }
    }
    lost.retain(|word| {
        !matches!(
            *word,
            "False" | "ValueError" | "TypeError" | "Error" | "Exception"
        )
    });
    lost.into_iter().collect()
}
