//! The two sides of one changed file, as units, without those that did not change.

use super::language::Language;
use super::lex::lex;
use super::model::{Marker, Off, Role, Scope, Unit, Words, hash_of};
use super::parse::parse;
use crate::review::flags::is_test_path;
use crate::worktree::diff::FileChange;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Side {
    /// The units that the other side lacks or has in another form.
    pub units: Vec<Unit>,
    /// The names of all helpers that assert something.
    pub asserting_helpers: Vec<String>,
    /// The words of the functions that both sides have.
    pub unchanged: Vec<Words>,
    pub comments: Vec<(u32, Words)>,
    pub live_assertions: usize,
    pub tests: usize,
}

pub struct Versions {
    pub file: usize,
    /// Where a new test that is skipped from the start is no accepted way to keep a slow or manual one.
    pub skips_are_unusual: bool,
    pub old: Side,
    pub new: Side,
}

/// The whole text, or each hunk's share of it with its first line's number and its heading.
fn fragments(change: &FileChange, is_new: bool) -> Vec<(std::borrow::Cow<'_, str>, u32, &str)> {
    if let Some((old, new)) = &change.whole {
        return vec![(if is_new { new } else { old }.into(), 1, "")];
    }
    let other = if is_new { b'-' } else { b'+' };
    let text = |hunk: &crate::worktree::diff::Hunk| {
        hunk.lines()
            .filter(|line| line.0 != other)
            .flat_map(|line| [line.1, "\n"])
            .collect::<String>()
    };
    change
        .hunks
        .iter()
        .map(|hunk| {
            (
                text(hunk).into(),
                if is_new {
                    hunk.new_start
                } else {
                    hunk.old_start
                },
                &*hunk.header,
            )
        })
        .collect()
}

fn read_side(change: &FileChange, is_new: bool) -> Side {
    let mut side = Side::default();
    let Some((path, language)) = if is_new {
        &change.new_path
    } else {
        &change.old_path
    }
    .as_deref()
    .and_then(|path| Some((path, Language::of(path)?))) else {
        return side;
    };
    let added = if is_new {
        change.added_lines()
    } else {
        Vec::new()
    };
    let unregistered =
        (!language.collects(path)).then_some(Marker::new(Off::Unregistered, Scope::Always, 1));
    for (index, (text, first_line, heading)) in fragments(change, is_new).iter().enumerate() {
        let source = lex(text, language, *first_line);
        let is_test_code =
            is_test_path(path) || language == Language::Rust && heading.contains("test");
        let mut units = parse(&source, language, is_test_code, unregistered);
        units[0].path ^= index as u64;
        side.units.extend(units);
        let looks_like_code = |comment: &&(u32, &str)| {
            comment.1.contains(['(', '=', '.']) || comment.1.contains("assert")
        };
        let words = |&(line, text): &(u32, &str)| {
            (
                line,
                text.split(|c: char| !c.is_alphanumeric() && c != '_')
                    .filter(|word| !word.is_empty())
                    .collect(),
            )
        };
        let was_added = |comment: &&(u32, &str)| added.binary_search(&comment.0).is_ok();
        side.comments.extend(
            source
                .comments
                .iter()
                .filter(looks_like_code)
                .filter(was_added)
                .take(200)
                .map(words),
        );
    }
    side.units
        .retain(|unit| unit.is_test_code || !unit.markers.is_empty() && language != Language::Rust);
    side.units
        .iter_mut()
        .for_each(|unit| unit.assertions.shrink_to_fit());
    side.units
        .iter_mut()
        .filter(|unit| !unit.is_test_code)
        .for_each(|unit| unit.assertions.clear());
    let helpers = side.units.iter().filter(|unit| {
        unit.role == Role::Helper && unit.assertions.iter().any(|assertion| assertion.is_live())
    });
    side.asserting_helpers = helpers.map(|unit| unit.name.clone()).collect();
    side.live_assertions = side
        .units
        .iter()
        .flat_map(|unit| &unit.assertions)
        .filter(|assertion| assertion.is_live())
        .count();
    side.tests = side
        .units
        .iter()
        .filter(|unit| unit.role == Role::Test)
        .count();
    side
}

fn identity(unit: &Unit) -> u64 {
    let markers: Vec<_> = unit
        .markers
        .iter()
        .map(|marker| (marker.off, marker.scope))
        .collect();
    hash_of((unit.path, unit.role, unit.body, markers))
}

impl Versions {
    pub fn of(file: usize, change: &FileChange) -> Self {
        let (mut old, mut new) = (read_side(change, false), read_side(change, true));
        let mut unpaired = FxHashMap::<u64, (usize, usize)>::default();
        old.units
            .iter()
            .for_each(|unit| unpaired.entry(identity(unit)).or_default().0 += 1);
        let (same, changed): (Vec<_>, Vec<_>) = new.units.into_iter().partition(|unit| {
            let (in_old, paired) = unpaired.entry(identity(unit)).or_default();
            let is_paired = *paired < *in_old;
            *paired += usize::from(is_paired);
            is_paired
        });
        old.units.retain(|unit| {
            let paired = &mut unpaired.entry(identity(unit)).or_default().1;
            paired.checked_sub(1).map(|left| *paired = left).is_none()
        });
        new.units = changed;
        new.unchanged = same
            .into_iter()
            .filter(|unit| matches!(unit.role, Role::Test | Role::Helper))
            .map(|unit| unit.words)
            .collect();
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
