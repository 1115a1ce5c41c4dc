//! A test that stays: the markers that it gained, and what became of its assertions.

use crate::review::tamper::assertion::Assertion;
use crate::review::tamper::assertion_changes::{AssertionChanges, Fate};
use crate::review::tamper::finding::{At, Finding};
use crate::review::tamper::model::{Marker, Off, Role, Scope};
use crate::review::tamper::pairing::SAME_TEST;
use crate::review::tamper::relation::Relation;
use crate::review::tamper::unit::Unit;

use super::messages::title;
use super::{Comparison, Edit, NewTests, is_called};
use crate::review::tamper::words::HashCounts;

impl Comparison<'_> {
    pub(super) fn judge_edit(&self, edit: Edit, new_tests: &NewTests) -> Vec<Finding> {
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
        if expects_any_failure(edit) {
            findings.push(self.relation_finding(file, new, Relation::Loosened, new.line));
        }
        if let Some(line) = changed_input(edit).filter(|_| findings.is_empty()) {
            findings.push(self.relation_finding(file, new, Relation::HasOtherInput, line));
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
                let is_of_the_file = marker.is_inherited && marker.line == 1;
                (is_of_the_file && new.is_for_subclasses)
                    || new.role != Role::Test
                    || is_called(&self.files[edit.new_id.file], new)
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
                // What a helper works with is no test's input.
                Fate::Became(Relation::HasOtherInput, ..) if edit.new.role == Role::Helper => {}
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

/// Its attribute expected one failure, as `should_panic(expected = …)` does, and now takes any.
fn expects_any_failure(Edit { old, new, .. }: Edit) -> bool {
    let expects_one = |unit: &Unit| {
        unit.markers
            .iter()
            .any(|marker| marker.off == Off::ExpectedToFail && !marker.is_inherited)
    };
    let is_gained = |word: &&str| new.words.has(word) && !old.words.has(word);
    let takes_any = !new.words.has("expected") || ["Exception", "Throwable"].iter().any(is_gained);
    expects_one(old) && expects_one(new) && old.words.has("expected") && takes_any
}

/// The line of a call that has other literals, where the test makes the same calls and asserts the same.
fn changed_input(Edit { old, new, .. }: Edit) -> Option<u32> {
    let has_the_same_calls = old
        .inputs
        .iter()
        .map(|input| input.shape)
        .eq(new.inputs.iter().map(|input| input.shape));
    let asserts_the_same = old
        .assertions
        .iter()
        .map(|assertion| assertion.hash)
        .eq(new.assertions.iter().map(|assertion| assertion.hash));
    if old.role != Role::Test || !old.can_fail() || !has_the_same_calls || !asserts_the_same {
        return None;
    }
    let mut had: HashCounts = old.inputs.iter().map(|input| input.values).collect();
    Some(
        new.inputs
            .iter()
            .find(|input| !had.take(input.values))?
            .line,
    )
}
