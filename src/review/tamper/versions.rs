//! The two sides of one changed file, as units, without those that did not change.

use super::helper_files;
use super::markers::build_constraint;
use super::model::{Marker, Off, Role, Scope};
use super::project::Project;
use super::reading::{self, Helpers, Imports, OldImport, Setting};
use super::set_ups::is_a_set_up;
use super::syntax::{Comment, Tree, completed};
use super::unit::{Unit, WordsOnLine};
use super::words::{HashCounts, Words, hash_of, identifiers};
use crate::review::paths::{Language, file_name, is_test_path};
use crate::system::parallel;
use crate::worktree::diff::{FileChange, Hunk, Side};
use std::borrow::Cow;

/// From this size on, a second thread pays for itself.
const PARALLEL_FROM_BYTES: usize = 4000;
/// Of the files that hold helpers and no tests.
const MAX_SHARED_BYTES: usize = 500_000;
const MAX_COMMENTS_PER_FRAGMENT: usize = 200;

/// The test code in one version of a file.
#[derive(Default)]
pub struct TestCode {
    /// The units that the other side lacks or has in another form.
    pub units: Vec<Unit>,
    /// The line of the first syntax error, where the whole file was read.
    pub error: Option<u32>,
    /// The words of the functions that both sides have. Kept for the new side only.
    pub unchanged: Vec<Words>,
    /// The bodies of the tests among those that run, with what they assert.
    pub unchanged_tests: HashCounts,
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

/// The helpers that other files have on each side.
#[derive(Default)]
pub struct Shared<'a> {
    old: Helpers<'a>,
    new: Helpers<'a>,
}

/// Calls `work` with the helpers of those files that no runner collects, such as `conftest.py`.
pub fn with_shared_helpers<R>(
    files: &[(usize, &FileChange)],
    project: &Project,
    work: impl FnOnce(&Shared) -> R,
) -> R {
    let unchanged = helper_files::used_by(files, project);
    let holds_helpers = |file: &&FileChange| {
        let name = file_name(file.path());
        // Go keeps its helpers in files that are named like tests.
        let is_named_for_helpers = helper_files::GO_HELPERS
            .iter()
            .any(|start| name.starts_with(start));
        let has_tests = Language::of(name)
            .is_none_or(|language| (language.collects)(name) && !is_named_for_helpers);
        !has_tests && is_test_path(file.path()) && files.len() > 1
    };
    let changed = files.iter().map(|(_, file)| *file).filter(holds_helpers);
    let mut bytes = 0;
    let has_room = |file: &&FileChange| {
        bytes += file.size();
        bytes < MAX_SHARED_BYTES
    };
    let sharing: Vec<&FileChange> = changed.chain(&unchanged).filter(has_room).collect();
    let texts = [Side::Old, Side::New].map(|side| {
        sharing
            .iter()
            .filter_map(|file| Text::of(file, side))
            .collect::<Vec<_>>()
    });
    let trees = texts.each_ref().map(|texts| {
        texts
            .iter()
            .map(|text| (text.language.rules, text.parse()))
            .collect::<Vec<_>>()
    });
    let [old, new] = trees.each_ref().map(|files| {
        let mut helpers = Helpers::default();
        for (rules, trees) in files {
            for tree in trees {
                helpers.add(tree, rules);
            }
        }
        helpers
    });
    work(&Shared { old, new })
}

impl Versions {
    pub fn of(file: usize, change: &FileChange, shared: &Shared) -> Self {
        let [old_text, new_text] = [Side::Old, Side::New].map(|side| Text::of(change, side));
        let is_long = change.size() > PARALLEL_FROM_BYTES;
        let (old_trees, new_trees) = parallel::both(
            is_long,
            || old_text.as_ref().map(Text::parse),
            || new_text.as_ref().map(Text::parse),
        );
        let old_imports = old_trees
            .iter()
            .flatten()
            .next()
            .map(|tree| names_left_to_stand_ins(tree, old_text.as_ref()));
        let old_imports = old_imports.unwrap_or_default();
        let read = |text: &Option<Text>, trees: Option<Vec<Tree>>, helpers, imports| {
            let code = text
                .as_ref()
                .zip(trees)
                .map(|(text, trees)| text.read(&trees, helpers, imports));
            code.unwrap_or_default()
        };
        let (mut old, mut new) = parallel::both(
            is_long,
            || read(&old_text, old_trees, &shared.old, &[][..]),
            || read(&new_text, new_trees, &shared.new, &old_imports),
        );
        set_aside_unchanged(&mut old, &mut new);
        Self {
            skips_are_unusual: new_text.is_some_and(|text| text.language.rules.skips_are_unusual),
            file,
            old,
            new,
        }
    }
}

/// What a version imports from the product, and does not define itself.
fn names_left_to_stand_ins(tree: &Tree, text: Option<&Text>) -> Vec<OldImport> {
    let mut names = Imports::of(tree).names_of_the_product();
    if let Some(text) = text.filter(|_| !names.is_empty()) {
        let helpers = Helpers::of(tree, text.language.rules);
        names.retain(|import| !helpers.defines(&import.name));
    }
    names
}

/// A whole version of a file, or one hunk's share of it.
struct Fragment<'a> {
    text: Cow<'a, str>,
    first_line: u32,
    /// A hunk's header, which may name the function or module that it is in.
    header: &'a str,
}

/// One version of a file, as far as the change shows it.
struct Text<'a> {
    change: &'a FileChange,
    side: Side,
    path: &'a str,
    language: &'static Language,
    fragments: Vec<Fragment<'a>>,
}

impl<'a> Text<'a> {
    fn of(change: &'a FileChange, side: Side) -> Option<Self> {
        let path = change.path_on(side)?;
        let language = Language::of(path)?;
        let of_a_hunk = |hunk: &'a Hunk| {
            let text = hunk
                .lines_on(side)
                .flat_map(|line| [line.text, "\n"])
                .collect();
            Fragment {
                text: completed(text, &language.grammar).into(),
                first_line: hunk.start(side),
                header: &hunk.header,
            }
        };
        let fragments = match &change.whole {
            Some(whole) => vec![Fragment {
                text: whole.text(side).into(),
                first_line: 1,
                header: "",
            }],
            None => change.hunks.iter().map(of_a_hunk).collect(),
        };
        Some(Self {
            change,
            side,
            path,
            language,
            fragments,
        })
    }

    fn parse(&self) -> Vec<Tree<'_>> {
        let fragments = self.fragments.iter();
        fragments
            .map(|fragment| {
                Tree::parse(&fragment.text, &self.language.grammar, fragment.first_line)
            })
            .collect()
    }

    fn read(
        &self,
        trees: &[Tree],
        shared_helpers: &Helpers,
        old_imports: &[OldImport],
    ) -> TestCode {
        let rules = self.language.rules;
        let added_lines = match self.side {
            Side::Old => Vec::new(),
            Side::New => self.change.added_lines(),
        };
        let is_collected = (self.language.collects)(self.path);
        let unregistered =
            (!is_collected).then_some(Marker::new(Off::Unregistered, Scope::Always, 1));
        let mut units = Vec::new();
        let mut comments = Vec::new();
        for (index, (fragment, tree)) in self.fragments.iter().zip(trees).enumerate() {
            let is_among_tests = rules.has_tests_among_code && fragment.header.contains("test");
            let setting = Setting {
                is_test_code: is_test_path(self.path) || is_among_tests,
                is_loaded: is_a_set_up(self.path) || (self.language.collects)(file_name(self.path)),
                markers: unregistered
                    .into_iter()
                    .chain(build_constraint(&tree.comments))
                    .collect(),
                rules,
                shared_helpers,
                old_imports,
                is_collected,
                stand_ins: &[],
            };
            let mut read = reading::read(tree, &setting);
            // Each fragment has a loose unit, and they must not be taken for one another.
            read[0].path ^= index as u64;
            units.extend(read);
            comments.extend(commented_out_code(&tree.comments, &added_lines));
        }
        keep_test_code(&mut units, !rules.has_tests_among_code);
        let is_whole = self.change.whole.is_some() || self.change.old_path.is_none();
        let own_assertions = units
            .iter()
            .filter(|unit| !unit.is_read_in_its_callers)
            .flat_map(Unit::live_assertions);
        TestCode {
            error: trees
                .first()
                .and_then(|tree| tree.error)
                .filter(|_| is_whole),
            unchanged: Vec::new(),
            unchanged_tests: HashCounts::default(),
            live_assertions: own_assertions.count(),
            tests: units.iter().filter(|unit| unit.role == Role::Test).count(),
            comments,
            units,
        }
    }
}

fn commented_out_code(comments: &[Comment], added_lines: &[u32]) -> Vec<WordsOnLine> {
    let looks_like_code = |text: &str| text.contains(['(', '=', '.']) || text.contains("assert");
    comments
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
fn keep_test_code(units: &mut Vec<Unit>, markers_count: bool) {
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
    hash_of((unit.path, unit.role, markers, &unit.words, unit.content()))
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
        if unit.role == Role::Test && unit.markers.is_empty() {
            new.unchanged_tests.add(unit.content());
        }
        if unit.is_function() {
            new.unchanged.push(unit.words);
        }
    }
    old.units.retain(|unit| !in_both.take(identity(unit)));
    old.units.shrink_to_fit();
}
