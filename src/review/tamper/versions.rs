//! The two sides of one changed file, as units, without those that did not change.

use super::lex::{Source, lex};
use super::model::{Marker, Off, Role, Scope};
use super::parse::parse;
use super::unit::{Unit, WordsOnLine};
use super::words::{HashCounts, Words, hash_of, identifiers};
use crate::review::paths::{Language, is_test_path};
use crate::worktree::diff::{FileChange, Hunk, Side};
use std::borrow::Cow;

const MAX_COMMENTS_PER_FRAGMENT: usize = 200;

/// The test code in one version of a file.
#[derive(Default)]
pub struct TestCode {
    /// The units that the other side lacks or has in another form.
    pub units: Vec<Unit>,
    /// The names of all helpers that assert something.
    pub asserting_helpers: Vec<String>,
    /// The words of the functions that both sides have. Kept for the new side only.
    pub unchanged: Vec<Words>,
    /// The added comments that look like code.
    pub comments: Vec<WordsOnLine>,
    pub live_assertions: usize,
    pub tests: usize,
}

pub struct Versions {
    /// The file's position in the diff.
    pub file: usize,
    /// Where a new test that is skipped from the start is no accepted way to keep a slow or manual one.
    pub skips_are_unusual: bool,
    pub old: TestCode,
    pub new: TestCode,
}

impl Versions {
    pub fn of(file: usize, change: &FileChange) -> Self {
        let mut old = read_side(change, Side::Old);
        let mut new = read_side(change, Side::New);
        set_aside_unchanged(&mut old, &mut new);
        let skips_are_unusual = matches!(
            Language::of(change.path()),
            Some(Language::Python | Language::JavaScript)
        );
        Self {
            file,
            skips_are_unusual,
            old,
            new,
        }
    }
}

/// A whole version of a file, or one hunk's share of it.
struct Fragment<'a> {
    text: Cow<'a, str>,
    first_line: u32,
    /// A hunk's header, which may name the function or module that it is in.
    header: &'a str,
}

fn fragments(change: &FileChange, side: Side) -> Vec<Fragment<'_>> {
    if let Some(whole) = &change.whole {
        return vec![Fragment {
            text: whole.text(side).into(),
            first_line: 1,
            header: "",
        }];
    }
    let text = |hunk: &Hunk| -> String {
        hunk.lines_on(side)
            .flat_map(|line| [line.text, "\n"])
            .collect()
    };
    change
        .hunks
        .iter()
        .map(|hunk| Fragment {
            text: text(hunk).into(),
            first_line: hunk.start(side),
            header: &hunk.header,
        })
        .collect()
}

fn read_side(change: &FileChange, side: Side) -> TestCode {
    let Some(path) = change.path_on(side) else {
        return TestCode::default();
    };
    let Some(language) = Language::of(path) else {
        return TestCode::default();
    };
    let added_lines = match side {
        Side::Old => Vec::new(),
        Side::New => change.added_lines(),
    };
    let unregistered =
        (!language.collects(path)).then_some(Marker::new(Off::Unregistered, Scope::Always, 1));
    let mut units = Vec::new();
    let mut comments = Vec::new();
    for (index, fragment) in fragments(change, side).iter().enumerate() {
        let source = lex(&fragment.text, language, fragment.first_line);
        let is_in_rust_tests = language == Language::Rust && fragment.header.contains("test");
        let is_test_code = is_test_path(path) || is_in_rust_tests;
        let mut parsed = parse(&source, language, is_test_code, unregistered);
        // Each fragment has a loose unit, and they must not be taken for one another.
        parsed[0].path ^= index as u64;
        units.extend(parsed);
        comments.extend(commented_out_code(&source, &added_lines));
    }
    keep_test_code(&mut units, language);
    let asserting_helpers = units
        .iter()
        .filter(|unit| unit.role == Role::Helper && unit.can_fail())
        .map(|unit| unit.name.clone())
        .collect();
    TestCode {
        asserting_helpers,
        unchanged: Vec::new(),
        comments,
        live_assertions: units.iter().flat_map(Unit::live_assertions).count(),
        tests: units.iter().filter(|unit| unit.role == Role::Test).count(),
        units,
    }
}

fn commented_out_code(source: &Source, added_lines: &[u32]) -> Vec<WordsOnLine> {
    let looks_like_code = |text: &str| text.contains(['(', '=', '.']) || text.contains("assert");
    source
        .comments
        .iter()
        .filter(|comment| looks_like_code(comment.text))
        .filter(|comment| added_lines.binary_search(&comment.line).is_ok())
        .take(MAX_COMMENTS_PER_FRAGMENT)
        .map(|comment| WordsOnLine {
            line: comment.line,
            words: identifiers(comment.text).collect(),
        })
        .collect()
}

/// Outside test code only markers count, and in Rust, where `cfg` is everywhere, not even those.
fn keep_test_code(units: &mut Vec<Unit>, language: Language) {
    let markers_count = language != Language::Rust;
    units.retain(|unit| unit.is_test_code || (markers_count && !unit.markers.is_empty()));
    for unit in units {
        if !unit.is_test_code {
            unit.assertions.clear();
        }
        unit.assertions.shrink_to_fit();
    }
}

/// Equal for a unit that the change left as it was.
fn identity(unit: &Unit) -> u64 {
    let markers: Vec<_> = unit
        .markers
        .iter()
        .map(|marker| (marker.off, marker.scope))
        .collect();
    hash_of((unit.path, unit.role, unit.body, markers))
}

/// Takes the units that both sides have out of both.
fn set_aside_unchanged(old: &mut TestCode, new: &mut TestCode) {
    let mut in_old: HashCounts = old.units.iter().map(identity).collect();
    let mut in_both = HashCounts::default();
    for unit in std::mem::take(&mut new.units) {
        let identity = identity(&unit);
        if !in_old.take(identity) {
            new.units.push(unit);
            continue;
        }
        in_both.add(identity);
        if unit.is_function() {
            new.unchanged.push(unit.words);
        }
    }
    old.units.retain(|unit| !in_both.take(identity(unit)));
}
