//! A test or an assertion that is gone: where it may live on, and what excuses its loss.

use crate::review::tamper::assertion::Assertion;
use crate::review::tamper::assertion_changes::hashes;
use crate::review::tamper::finding::{At, Finding};
use crate::review::tamper::model::Role;
use crate::review::tamper::pairing::UnitId;
use crate::review::tamper::relation::Relation;
use crate::review::tamper::successors::likeliest;
use crate::review::tamper::unit::Unit;
use crate::review::tamper::versions::Versions;
use crate::review::tamper::words::Words;

use super::messages::title;
use super::{Comparison, Edit, NewTests, is_called};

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

impl Comparison<'_> {
    pub(super) fn judge_deletion(
        &self,
        file: usize,
        old: &Unit,
        new_tests: &NewTests,
    ) -> Option<Finding> {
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

    pub(super) fn judge_removal(&self, edit: Edit, assertion: &Assertion) -> Option<Finding> {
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
}

fn became_a_table_row(Edit { old, new, .. }: Edit, assertion: &Assertion) -> bool {
    let table_is_new_or_longer =
        new.has_unknown_rows && (!old.has_unknown_rows || new.says_more_than(old));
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
