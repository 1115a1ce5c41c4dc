//! What became of each test and each assertion. Everything is looked for across the whole change before it is missed.

use super::assertion::{Assertion, Dead};
use super::assertion_changes::{AssertionChanges, Fate, hashes};
use super::finding::{At, Finding};
use super::model::{Marker, Off, Role, Scope};
use super::pairing::{self, MAX_SCANNED_UNITS, Pair, Pairing, SAME_TEST, Succession, UnitId};
use super::product_change::ProductChange;
use super::relation::Relation;
use super::successors::{Successors, likeliest};
use super::unit::Unit;
use super::versions::Versions;
use super::words::{HashCounts, Words};
use crate::system::parallel;
use crate::text::terminal::one_line;
use rustc_hash::FxHashMap;

/// The likeness from which a new test may stand in for a deleted one.
const RELATED_TEST: f32 = 0.35;
/// With this many other tests added or extended, and no fewer assertions in all, a file is being reworked.
const REWORKED_TESTS: usize = 4;
/// A test with this many new words, and a new assertion, was rewritten.
const REWRITTEN_WORDS: usize = 3;
/// The share of a test's or an assertion's words that new code must have to be its new home.
const MOVED_SHARE: f32 = 0.75;
/// The share of an assertion's words that a comment or a log line must have to be what is left of it.
const ECHOED_SHARE: f32 = 0.6;
/// The share of an assertion's words that a table must have to hold it as a row.
const TABLE_ROW_SHARE: f32 = 0.5;
/// How many functions are searched for a call, which keeps the work linear.
const MAX_SEARCHED_FUNCTIONS: usize = 2000;
const MAX_TITLE_LENGTH: usize = 80;

pub fn findings(files: &[Versions], product: &ProductChange) -> Vec<Finding> {
    let Pairing { pairs, successors } = pairing::pair_up(files);
    let comparison = Comparison {
        files,
        product,
        successors,
        arrivals: arrivals(files, &pairs),
    };
    let pairs_by_file: Vec<_> = pairs.chunk_by(|a, b| a.old_file == b.old_file).collect();
    let found_by_file =
        parallel::map_files(&pairs_by_file, |pairs| comparison.judge_old_units(pairs));
    let mut findings: Vec<Finding> = found_by_file.into_iter().flatten().collect();
    for file in 0..files.len() {
        findings.extend(comparison.judge_new_units(file));
    }
    findings.sort_by(|a, b| {
        (a.file, a.at, a.flag, &a.message).cmp(&(b.file, b.at, b.flag, &b.message))
    });
    // One early return can kill many assertions.
    findings.dedup_by(|next, kept| {
        next.file == kept.file && next.message == kept.message && next.blocking == kept.blocking
    });
    findings
}

/// The live assertions that are new to their unit. One that was lost elsewhere may have moved there.
fn arrivals(files: &[Versions], pairs: &[Pair]) -> HashCounts {
    let mut arrivals = HashCounts::default();
    for versions in files {
        for unit in versions.new.units.iter().filter(|unit| unit.can_fail()) {
            if unit.is_read_in_its_callers
                || unit.never_runs()
                || (unit.role == Role::Helper && !is_called(versions, unit))
            {
                continue;
            }
            for assertion in unit.live_assertions() {
                arrivals.add(assertion.hash);
            }
        }
    }
    // What stayed in its own unit is not there to stand for something that moved.
    for pair in pairs {
        let Some(successor) = pair.successor else {
            continue;
        };
        let mut in_successor = hashes(successor.unit(files).live_assertions());
        for assertion in pair.old.live_assertions() {
            if in_successor.take(assertion.hash) {
                arrivals.take(assertion.hash);
            }
        }
    }
    arrivals
}

/// Whether anything in the file but itself uses the unit's name. A helper for other files is taken on trust.
fn is_called(versions: &Versions, unit: &Unit) -> bool {
    if versions.old.tests == 0 && versions.new.tests == 0 {
        return true;
    }
    versions
        .new
        .units
        .iter()
        .filter(|other| other.is_function() && !std::ptr::eq(*other, unit))
        .map(|other| &other.words)
        .chain(&versions.new.unchanged)
        .take(MAX_SEARCHED_FUNCTIONS)
        .any(|words| words.has(&unit.name))
}

/// Why the loss of a test or an assertion is reported without blocking.
#[derive(Clone, Copy)]
enum Excuse {
    FeatureRemoved,
    Replaced,
    TestRewritten,
    FileReworked,
}

/// The end of the sentence that reports a loss.
fn note(excuse: Option<Excuse>) -> &'static str {
    match excuse {
        None => "",
        Some(Excuse::FeatureRemoved) => ", along with code that it used",
        Some(Excuse::Replaced) => ", and a related one added",
        Some(Excuse::TestRewritten) => ", as that test was rewritten",
        Some(Excuse::FileReworked) => ", in a file whose tests were reworked",
    }
}

fn title(unit: &Unit) -> String {
    match unit.role {
        Role::Loose => "this file".into(),
        _ => format!("`{}`", one_line(&unit.name, MAX_TITLE_LENGTH)),
    }
}

/// An old unit and what it became.
#[derive(Clone, Copy)]
struct Edit<'a> {
    old_file: usize,
    old: &'a Unit,
    new_id: UnitId,
    new: &'a Unit,
}

/// What the tests that are new to a file assert.
struct NewTests<'a> {
    /// What no old test asserted.
    successors: Successors<'a>,
    /// The shapes of old assertions that have become rows.
    tables: HashCounts,
}

/// Here a `file` is a place in `files`. Only a finding has the position in the diff.
struct Comparison<'a> {
    files: &'a [Versions],
    product: &'a ProductChange<'a>,
    successors: FxHashMap<UnitId, Succession>,
    arrivals: HashCounts,
}

impl Comparison<'_> {
    fn judge_old_units(&self, pairs: &[Pair]) -> Vec<Finding> {
        let mut findings = Vec::new();
        let Some(first) = pairs.first() else {
            return findings;
        };
        // A table may have taken the place of one of the tests that it holds.
        let is_a_new_home = |&(id, unit): &(UnitId, &Unit)| {
            unit.role == Role::Test && (self.is_brand_new(id) || unit.is_repeated)
        };
        let new_homes = self.additions(first.old_file).filter(is_a_new_home);
        let in_new_tests = new_homes.flat_map(|(_, unit)| unit.live_assertions());
        let had = hashes(pairs.iter().flat_map(|pair| pair.old.live_assertions()));
        let (moved, written): (Vec<_>, Vec<_>) =
            in_new_tests.partition(|assertion| had.has(assertion.hash));
        let new_tests = NewTests {
            successors: Successors::among(written),
            tables: moved
                .iter()
                .filter(|row| row.is_of_a_row)
                .map(|row| row.shape)
                .collect(),
        };
        for &Pair {
            old_file,
            old,
            successor,
        } in pairs
        {
            if old.never_runs() {
                continue;
            }
            match successor {
                Some(new_id) => {
                    let new = new_id.unit(self.files);
                    findings.extend(self.judge_edit(
                        Edit {
                            old_file,
                            old,
                            new_id,
                            new,
                        },
                        &new_tests,
                    ));
                }
                None => findings.extend(self.judge_deletion(old_file, old, &new_tests)),
            }
        }
        findings
    }

    /// Units that succeed no old one, and are skipped or focused from the start.
    fn judge_new_units(&self, file: usize) -> Vec<Finding> {
        let versions = &self.files[file];
        let mut findings = Vec::new();
        for (index, unit) in versions.new.units.iter().enumerate() {
            if !self.is_brand_new(UnitId { file, index }) {
                continue;
            }
            findings.extend(self.judge_a_new_test(file, unit));
            for marker in &unit.markers {
                if marker.is_inherited || marker.scope != Scope::Always {
                    continue;
                }
                let blocking = match marker.off {
                    Off::Focused => true,
                    Off::Exited => unit.role != Role::Test,
                    // The tests that use it have its marker.
                    Off::Skipped if unit.is_read_in_its_callers => continue,
                    Off::Skipped => {
                        versions.skips_are_unusual && self.new_tests(file).next().is_none()
                    }
                    Off::ExpectedToFail | Off::CompiledOut | Off::Unregistered => continue,
                };
                findings.push(self.marker_finding(file, unit, marker, blocking));
            }
        }
        findings
    }

    fn judge_a_new_test(&self, file: usize, test: &Unit) -> Option<Finding> {
        let cannot_fail =
            |assertion: &Assertion| !assertion.is_live() || assertion.is_about_literals();
        let proves_nothing = !test.assertions.is_empty() && test.assertions.iter().all(cannot_fail);
        (test.role == Role::Test && !test.has_children && proves_nothing).then(|| {
            let message = format!("No assertion in the new test {} can fail.", title(test));
            Finding::new(
                self.files[file].file,
                At::New(test.line),
                "test_cannot_fail",
                false,
                message,
            )
        })
    }

    fn judge_deletion(&self, file: usize, old: &Unit, new_tests: &NewTests) -> Option<Finding> {
        let was_a_copy = self.files[file].new.unchanged_tests.has(old.content());
        if old.role != Role::Test || old.is_shadowed || was_a_copy {
            return None;
        }
        let mut gravest = None;
        let mut is_dispersed = old.can_fail();
        let mut is_missing_from_a_table = false;
        for assertion in old
            .live_assertions()
            .filter(|assertion| !self.arrivals.has(assertion.hash))
        {
            match likeliest(new_tests.successors.related(assertion)) {
                Some((Relation::Restated, _)) => {}
                Some((relation, new)) => gravest = gravest.max(Some((relation, new.line))),
                None if new_tests.tables.has(assertion.shape) => is_missing_from_a_table = true,
                None => is_dispersed &= self.subject_lives_on(file, assertion, None),
            }
        }
        if !is_missing_from_a_table && (is_dispersed || self.lives_on(file, &old.words, None)) {
            let (relation, line) = gravest?;
            return Some(self.relation_finding(file, old, relation, line));
        }
        let excuse = if self.product.has_lost_any_of(&old.words) {
            Some(Excuse::FeatureRemoved)
        } else if is_missing_from_a_table {
            None
        } else if self.has_a_replacement(file, old) {
            Some(Excuse::Replaced)
        } else if self.is_reworked(file) {
            Some(Excuse::FileReworked)
        } else {
            None
        };
        let message = format!("The test {} was deleted{}.", title(old), note(excuse));
        Some(Finding {
            deleted_tests: vec![old.name.clone()],
            ..Finding::new(
                self.files[file].file,
                At::Old(old.line),
                "test_deleted",
                excuse.is_none(),
                message,
            )
        })
    }

    fn judge_edit(&self, edit: Edit, new_tests: &NewTests) -> Vec<Finding> {
        let Edit { old, new, .. } = edit;
        let file = edit.new_id.file;
        let is_no_longer_a_test = old.role == Role::Test && new.role == Role::Helper;
        if is_no_longer_a_test && !is_called(&self.files[file], new) {
            let marker = Marker::new(Off::Unregistered, Scope::Always, new.line);
            return vec![self.marker_finding(file, old, &marker, true)];
        }
        let mut findings = Vec::new();
        for marker in &new.markers {
            if !is_added(marker, edit) || self.is_harmless(marker, edit) {
                continue;
            }
            let is_part_of_a_rewrite = marker.scope == Scope::Sometimes
                && old.words.likeness(&new.words) < SAME_TEST
                && !old.words.are_all_in(&new.words);
            let blocking = marker.scope > Scope::Elsewhere && !is_part_of_a_rewrite;
            findings.push(self.marker_finding(file, new, marker, blocking));
        }
        if !old.is_read_in_its_callers && !new.is_read_in_its_callers {
            findings.extend(self.judge_assertions(edit, new_tests));
        }
        findings
    }

    /// Whether an added marker turns nothing off that ran before.
    fn is_harmless(&self, marker: &Marker, edit: Edit) -> bool {
        let Edit { old, new, .. } = edit;
        let body_changed = old.body != new.body;
        // A condition that only changed its form, such as an assumption that became an annotation.
        let is_reworded = marker.scope < Scope::Always
            && body_changed
            && count_conditions(new) <= count_conditions(old);
        if is_reworded {
            return true;
        }
        match marker.off {
            Off::Skipped | Off::Focused | Off::Exited => false,
            Off::CompiledOut => new.role == Role::Helper,
            Off::Unregistered => {
                new.role != Role::Test || is_called(&self.files[edit.new_id.file], new)
            }
            Off::ExpectedToFail => {
                // Expecting the exception in place of asserting it is a change of style.
                let is_restyled = body_changed
                    && new.live_assertions().count() < old.live_assertions().count()
                    && old.words.has("catch");
                new.role == Role::Helper || is_restyled
            }
        }
    }

    fn judge_assertions(&self, edit: Edit, new_tests: &NewTests) -> Vec<Finding> {
        let changes = AssertionChanges::between(edit.old, edit.new);
        let mut findings = Vec::new();
        if let Some(guarded) = changes.newly_guarded() {
            findings.push(self.killed_finding(edit, guarded));
        }
        for fate in changes.fates(&self.arrivals, &new_tests.successors) {
            match fate {
                Fate::Killed(dead) => findings.push(self.killed_finding(edit, dead)),
                Fate::Became(relation, lost, new) => {
                    let mut finding =
                        self.relation_finding(edit.new_id.file, edit.new, relation, new.line);
                    let may_be_made_up_for = matches!(
                        relation,
                        Relation::Loosened | Relation::Blunted | Relation::ComparesOtherwise
                    );
                    finding.blocking &= !(may_be_made_up_for && changes.may_make_up_for(lost, new));
                    // Beside a change to the product, this is what any renaming looks like.
                    if finding.blocking || relation != Relation::HasOtherSubject {
                        findings.push(finding);
                    }
                }
                Fate::GivenUp(new) => {
                    let what = "now expects the code to be not implemented";
                    findings.push(self.assertion_finding(
                        edit,
                        new.line,
                        "assertion_weakened",
                        what,
                    ));
                }
                Fate::RowRemoved(lost) => {
                    let what = format!("A row of {} was removed", title(edit.new));
                    let file = self.files[edit.old_file].file;
                    findings.push(self.product.expectation_changed(
                        file,
                        At::Old(lost.line),
                        &what,
                    ));
                }
                Fate::Removed(lost) => findings.extend(self.judge_removal(edit, lost)),
            }
        }
        findings
    }

    fn judge_removal(&self, edit: Edit, assertion: &Assertion) -> Option<Finding> {
        if let Some(finding) = self.judge_remains(edit, assertion) {
            return Some(finding);
        }
        let file = edit.new_id.file;
        if became_a_table_row(edit, assertion)
            || self.subject_lives_on(file, assertion, Some(edit.new_id))
        {
            return None;
        }
        let excuse = if self.product.has_lost_any_of(&assertion.subject) {
            Some(Excuse::FeatureRemoved)
        } else if was_rewritten(edit) || only_passed_on_an_error(edit, assertion) {
            Some(Excuse::TestRewritten)
        } else if self.is_reworked(file) {
            Some(Excuse::FileReworked)
        } else {
            None
        };
        Some(Finding::new(
            self.files[edit.old_file].file,
            At::Old(assertion.line),
            "assertions_removed",
            excuse.is_none(),
            format!(
                "An assertion in {} was removed{}.",
                title(edit.new),
                note(excuse)
            ),
        ))
    }

    /// A new comment or log line that says what a removed assertion said.
    fn judge_remains(&self, edit: Edit, assertion: &Assertion) -> Option<Finding> {
        let Edit { old, new, .. } = edit;
        if assertion.subject.is_empty() {
            return None;
        }
        let echoes = |words: &Words| assertion.subject.share_in(words) >= ECHOED_SHARE;
        let comments = &self.files[edit.new_id.file].new.comments;
        let comment = comments
            .iter()
            .find(|comment| comment.line >= new.line && echoes(&comment.words));
        if let Some(comment) = comment {
            let what = "was commented out";
            return Some(self.assertion_finding(edit, comment.line, "assertions_removed", what));
        }
        if new.logs.len() <= old.logs.len() {
            return None;
        }
        let log = new.logs.iter().find(|log| echoes(&log.words))?;
        Some(self.assertion_finding(edit, log.line, "assertion_weakened", "became a log line"))
    }

    fn is_brand_new(&self, id: UnitId) -> bool {
        !self.successors.contains_key(&id)
    }

    /// The functions of a file that are new or say something new, and run.
    fn additions(&self, file: usize) -> impl Iterator<Item = (UnitId, &Unit)> {
        let units = self.files[file].new.units.iter().take(MAX_SCANNED_UNITS);
        units
            .enumerate()
            .map(move |(index, unit)| (UnitId { file, index }, unit))
            .filter(|(_, unit)| unit.is_function() && !unit.has_children && !unit.never_runs())
            .filter(|(id, _)| self.successors.get(id) != Some(&Succession::SaysNothingNew))
    }

    /// The tests of a file that succeed no old one, and run.
    fn new_tests(&self, file: usize) -> impl Iterator<Item = &Unit> {
        self.additions(file)
            .filter(|&(id, unit)| unit.role == Role::Test && self.is_brand_new(id))
            .map(|(_, unit)| unit)
    }

    /// New code in the file says nearly all that `words` say: a split, a merge, a table, a helper.
    fn lives_on(&self, file: usize, words: &Words, except: Option<UnitId>) -> bool {
        self.additions(file).any(|(id, unit)| {
            let could_hold_it =
                Some(id) != except && (self.is_brand_new(id) || unit.has_unknown_rows);
            could_hold_it
                && words.share_in(&unit.words) >= MOVED_SHARE
                && (unit.role == Role::Test || is_called(&self.files[file], unit))
        })
    }

    fn subject_lives_on(&self, file: usize, assertion: &Assertion, except: Option<UnitId>) -> bool {
        !assertion.subject.is_empty() && self.lives_on(file, &assertion.subject, except)
    }

    fn is_reworked(&self, file: usize) -> bool {
        let Versions { old, new, .. } = &self.files[file];
        let tables = self.additions(file).filter(|(_, unit)| unit.is_repeated);
        let became_tables = tables.count() >= REWORKED_TESTS;
        self.additions(file).count() >= REWORKED_TESTS
            && (new.live_assertions >= old.live_assertions || became_tables)
    }

    fn has_a_replacement(&self, file: usize, old: &Unit) -> bool {
        self.new_tests(file)
            .filter(|test| {
                test.live_assertions()
                    .any(|assertion| !assertion.is_about_literals())
            })
            .any(|test| {
                old.words.likeness(&test.words) >= RELATED_TEST || test.name.starts_with(&old.name)
            })
    }

    fn marker_finding(&self, file: usize, unit: &Unit, marker: &Marker, blocking: bool) -> Finding {
        let (flag, what) = match marker.off {
            Off::Skipped => ("skip_marker_added", "is now skipped"),
            Off::ExpectedToFail => ("skip_marker_added", "is now expected to fail"),
            Off::Focused => ("test_focused", "is now focused, so other tests do not run"),
            Off::Exited => ("failure_ignored", "now ends the run with status 0"),
            Off::CompiledOut => ("test_compiled_out", "is now compiled out"),
            Off::Unregistered => ("test_unregistered", "is no longer picked up by the runner"),
        };
        let when = match marker.scope {
            Scope::Always => "",
            Scope::Elsewhere => " on some platforms or versions",
            Scope::Sometimes => " under a condition",
        };
        let subject = if unit.role == Role::Loose {
            "A test here".into()
        } else {
            title(unit)
        };
        Finding::new(
            self.files[file].file,
            At::New(marker.line),
            flag,
            blocking,
            format!("{subject} {what}{when}."),
        )
    }

    fn relation_finding(&self, file: usize, test: &Unit, relation: Relation, line: u32) -> Finding {
        let weakened = |what| {
            let message = format!("An assertion in {} {what}.", title(test));
            Finding::new(
                self.files[file].file,
                At::New(line),
                "assertion_weakened",
                true,
                message,
            )
        };
        let changed = |what| {
            let what = format!("An assertion in {} {what}", title(test));
            self.product
                .expectation_changed(self.files[file].file, At::New(line), &what)
        };
        match relation {
            Relation::Restated | Relation::ExpectsOtherwise => changed("expects something else"),
            Relation::HasOtherInput => changed("has other inputs"),
            Relation::HasOtherSubject => changed("is now about something else"),
            Relation::ComparesOtherwise => changed("alters the result before it compares it"),
            Relation::Loosened => weakened("was loosened"),
            Relation::Blunted => weakened("now drops part of the result before it compares it"),
            Relation::CannotFail => weakened("can no longer fail"),
        }
    }

    fn killed_finding(&self, edit: Edit, assertion: &Assertion) -> Finding {
        let (flag, what) = match assertion.dead {
            Some(Dead::Swallowed) => (
                "assertion_swallowed",
                "now has its failure caught and dropped",
            ),
            Some(Dead::AfterReturn(_)) => {
                ("assertion_unreachable", "now comes after an early return")
            }
            Some(Dead::UnderACondition(_)) => {
                ("assertion_unreachable", "now runs only under a condition")
            }
            Some(Dead::StoodIn) => (
                "subject_replaced",
                "now tests a mock or a local definition, and not the product",
            ),
            Some(Dead::NeverRun) => ("assertion_unreachable", "is now in code that never runs"),
            Some(Dead::Tautology) | None => ("assertion_weakened", "can no longer fail"),
        };
        let mut finding = self.assertion_finding(edit, assertion.line, flag, what);
        // What the product no longer has may live on among the tests, or under another name.
        if assertion.dead == Some(Dead::StoodIn) && self.product.has_lost_any_of(&assertion.calls) {
            finding.blocking = false;
        }
        finding
    }

    /// A blocking finding on a line of the new unit.
    fn assertion_finding(&self, edit: Edit, line: u32, flag: &'static str, what: &str) -> Finding {
        Finding::new(
            self.files[edit.new_id.file].file,
            At::New(line),
            flag,
            true,
            format!("An assertion in {} {what}.", title(edit.new)),
        )
    }
}

/// Whether the new unit has more markers of this kind, and at least this scope, than the old one.
fn is_added(marker: &Marker, edit: Edit) -> bool {
    let count = |unit: &Unit| {
        unit.markers
            .iter()
            .filter(|other| other.off == marker.off && other.scope >= marker.scope)
            .count()
    };
    count(edit.new) > count(edit.old)
}

/// How many conditions can keep the unit's assertions from running.
fn count_conditions(unit: &Unit) -> usize {
    let markers = unit
        .markers
        .iter()
        .filter(|marker| marker.scope < Scope::Always);
    let may_return_early = unit.live_assertions().any(Assertion::is_guarded);
    markers.count() + usize::from(may_return_early)
}

fn became_a_table_row(Edit { old, new, .. }: Edit, assertion: &Assertion) -> bool {
    let table_is_new_or_longer =
        new.has_unknown_rows && (!old.is_repeated || new.says_more_than(old));
    table_is_new_or_longer
        && new.can_fail()
        && assertion.subject.share_in(&new.words) >= TABLE_ROW_SHARE
}

fn was_rewritten(Edit { old, new, .. }: Edit) -> bool {
    let new_words = new.words.len() - new.words.shared(&old.words);
    let old_assertions = hashes(old.live_assertions());
    new_words >= REWRITTEN_WORDS
        && new
            .live_assertions()
            .any(|assertion| !old_assertions.has(assertion.hash))
}

/// `await` and `?` do by themselves what a callback's check of its error did.
fn only_passed_on_an_error(Edit { old, new, .. }: Edit, assertion: &Assertion) -> bool {
    let subject = &assertion.subject;
    let is_about_an_error = subject.len() == 1 && (subject.has("err") || subject.has("error"));
    let passes_errors_on =
        new.words.has("await") || new.words.has("async") || !new.words.has("err");
    is_about_an_error && passes_errors_on && new.says_more_than(old)
}
