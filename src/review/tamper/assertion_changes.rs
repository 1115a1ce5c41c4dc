//! Which assertion of a unit's new version each one of its old version became.

use super::assertion::{Assertion, Dead};
use super::matchers::Strength;
use super::pairing::{MAX_CANDIDATES, Scored, best_match};
use super::relation::{self, Relation};
use super::successors::{Successors, likeliest};
use super::unit::Unit;
use super::words::{HashCounts, Words};

/// The score of an assertion with the same tokens, which is above any likeness of subjects.
const IDENTICAL: f32 = 2.0;
/// A dead assertion must be this alike to be preferred to a live one.
const MIN_LIKENESS: f32 = 0.01;
/// The share of an assertion's words that another must have to have absorbed it.
const MERGED_SHARE: f32 = 0.5;

/// How many of a unit's new assertions are looked through, which keeps the work linear.
const MAX_FREE: usize = 1000;

/// A way in which an assertion stopped doing its work.
pub enum Fate<'a> {
    /// It became this one, which cannot fail.
    Killed(&'a Assertion),
    /// The first became the second, which demands less or something else.
    Became(Relation, &'a Assertion, &'a Assertion),
    /// It became this one, which expects the code to be missing.
    GivenUp(&'a Assertion),
    /// It still runs, but no longer with this row.
    RowRemoved(&'a Assertion),
    /// Nothing in the unit took this one's place.
    Removed(&'a Assertion),
}

pub struct AssertionChanges<'a> {
    old: &'a Unit,
    new: &'a Unit,
    /// Live in the old unit, and not in the new one.
    lost: Vec<&'a Assertion>,
    /// Live in the new unit, and not in the old one.
    gained: Vec<&'a Assertion>,
    /// Dead in the new unit, and not in the old one.
    killed: Vec<&'a Assertion>,
    /// The new unit expects an exception where the old one caught it.
    now_expects_the_exception: bool,
}

impl<'a> AssertionChanges<'a> {
    pub fn between(old: &'a Unit, new: &'a Unit) -> Self {
        let gained = difference(new.live_assertions(), old.live_assertions());
        let now_expects_the_exception = old.handlers > 0
            && gained
                .iter()
                .any(|assertion| assertion.expects_an_exception());
        Self {
            old,
            new,
            lost: difference(old.live_assertions(), new.live_assertions()),
            gained,
            killed: difference(new.dead_assertions(), old.dead_assertions()),
            now_expects_the_exception,
        }
    }

    /// With more new assertions than lost ones, another may say what `looser` no longer does.
    pub fn may_make_up_for(&self, lost: &Assertion, looser: &Assertion) -> bool {
        let says_more = |other: &&Assertion| {
            let has_its_subject = lost.calls.is_empty()
                || other.calls.is_empty()
                || other.calls.shared(&lost.calls) > 0;
            !std::ptr::eq(*other, looser)
                && other.strength != Some(Strength::Any)
                && has_its_subject
        };
        self.gained.len() > self.lost.len() && self.gained.iter().take(MAX_FREE).any(says_more)
    }

    /// The first assertion that always ran, and now comes after a conditional return.
    pub fn newly_guarded(&self) -> Option<&'a Assertion> {
        let unguarded = |unit: &'a Unit| {
            unit.live_assertions()
                .filter(|assertion| !assertion.is_guarded())
        };
        let no_longer_unguarded = hashes(difference(unguarded(self.old), unguarded(self.new)));
        self.new
            .live_assertions()
            .find(|assertion| assertion.is_guarded() && no_longer_unguarded.has(assertion.hash))
    }

    /// The fates of the lost assertions, without those that have a fit successor here or among `arrivals`.
    pub fn fates(&self, arrivals: &HashCounts, elsewhere: &Successors<'a>) -> Vec<Fate<'a>> {
        // Each of these can succeed only one.
        let mut free_dead = self.killed.clone();
        let mut free_live = self.gained.clone();
        let mut fates = Vec::new();
        let mut unexplained = Vec::new();
        let here = Successors::among(self.gained.iter().copied());
        let still_written: HashCounts = self
            .new
            .live_assertions()
            .map(|assertion| assertion.written)
            .collect();
        for &lost in &self.lost {
            let dead = closest(lost, &free_dead);
            let live = closest(lost, &free_live);
            let lies_dead_here = dead.is_some_and(|dead| dead.score == IDENTICAL);
            if arrivals.has(lost.hash) && !lies_dead_here {
                continue;
            }
            let is_free = |(_, new): &(Relation, &Assertion)| {
                free_live
                    .iter()
                    .take(MAX_FREE)
                    .any(|free| std::ptr::eq(*free, *new))
            };
            // What is written as before, and has other values in its names.
            let twin = free_live
                .iter()
                .take(MAX_FREE)
                .find(|new| new.written == lost.written && !lost.is_of_a_row);
            let related = match twin {
                Some(&twin) => Some((
                    relation::between(lost, twin).unwrap_or(Relation::Restated),
                    twin,
                )),
                None => likeliest(here.related(lost).into_iter().filter(is_free).collect()),
            };
            let given_up = free_live
                .iter()
                .take(MAX_FREE)
                .find(|new| new.expects_no_implementation() && !lost.expects_no_implementation());
            if let Some(dead) = dead
                && self.is_likelier(dead, live)
            {
                fates.push(Fate::Killed(free_dead.remove(dead.item)));
            } else if let Some(new) = given_up
                .filter(|_| related.is_none_or(|(relation, _)| relation != Relation::Restated))
            {
                fates.push(Fate::GivenUp(new));
            } else if let Some((relation, new)) = related
                .or_else(|| likeliest(elsewhere.related(lost)).filter(|_| free_live.is_empty()))
            {
                free_live.retain(|free| !std::ptr::eq(*free, new));
                fates.extend(
                    (relation != Relation::Restated).then_some(Fate::Became(relation, lost, new)),
                );
            } else if lost.is_of_a_row && still_written.has(lost.written) {
                fates.extend(
                    (!self.new.has_unknown_rows && free_live.is_empty())
                        .then_some(Fate::RowRemoved(lost)),
                );
            } else if here.related(lost).iter().any(|&(relation, new)| {
                relation == Relation::Restated
                    && new.hash != lost.hash
                    && lost.subject.are_all_in(&new.subject)
            }) {
                // Another has taken the same successor, which says what both did.
            } else if let Some(live) = live
                && free_live[live.item].is_looser_than(lost)
            {
                fates.push(Fate::Became(
                    Relation::Loosened,
                    lost,
                    free_live.remove(live.item),
                ));
            } else if let Some(live) = live
                && live.score > 0.0
            {
                fates.extend(self.replacement(lost, free_live.remove(live.item)));
            } else if !self.went_with_a_handler(lost) && !self.was_merged(lost) {
                unexplained.push(lost);
            }
        }
        // One that was rewritten beyond recognition still has a successor.
        let mut successors = free_live.into_iter();
        for lost in unexplained {
            match successors.next() {
                Some(new) => fates.extend(self.replacement(lost, new)),
                None => fates.push(Fate::Removed(lost)),
            }
        }
        fates
    }

    fn replacement(&self, lost: &'a Assertion, new: &'a Assertion) -> Option<Fate<'a>> {
        // What cannot be followed may call anything.
        let is_unknown =
            |assertion: &Assertion| assertion.operands.iter().any(|operand| operand.is_a_name);
        let still_called = |calls: &Words| {
            let mut assertions = self.new.live_assertions().take(MAX_FREE);
            assertions.any(|assertion| assertion.subject.shared(calls) > 0)
                || ((is_unknown(new) || new.expects_an_exception())
                    && self.new.words.shared(calls) > 0)
        };
        let relation = relation::of_a_replacement(lost, new, still_called);
        let is_of_a_handler = lost.is_in_a_handler || self.now_expects_the_exception;
        (relation != Relation::Restated && !is_of_a_handler)
            .then_some(Fate::Became(relation, lost, new))
    }

    /// Whether a lost assertion more likely became the dead one than the live one.
    fn is_likelier(&self, dead: Scored<usize>, live: Option<Scored<usize>>) -> bool {
        // A helper has branches that most of its calls leave out.
        let may_be_a_spare_branch = self
            .killed
            .iter()
            .all(|killed| killed.dead == Some(Dead::NeverRun))
            && !self.gained.is_empty();
        let is_plausible = dead.score == IDENTICAL
            || (self.gained.len() < self.lost.len() && !may_be_a_spare_branch);
        is_plausible && live.is_none_or(|live| dead.score >= live.score.max(MIN_LIKENESS))
    }

    fn went_with_a_handler(&self, lost: &Assertion) -> bool {
        // Without its handler, an exception fails the test by itself.
        let lost_its_handler = lost.is_in_a_handler && self.old.handlers > self.new.handlers;
        self.now_expects_the_exception || lost_its_handler
    }

    fn was_merged(&self, lost: &Assertion) -> bool {
        let has_absorbed_it = |merged: &&Assertion| {
            // As a check of the exception's message is by `raises(..., match=...)`.
            let is_in_its_pattern = merged.expects_an_exception()
                && lost.calls.is_empty()
                && lost.subject.shared(&merged.subject) > 0;
            is_in_its_pattern || lost.subject.share_in(&merged.subject) >= MERGED_SHARE
        };
        self.gained.iter().take(MAX_CANDIDATES).any(has_absorbed_it)
    }
}

pub fn hashes<'a>(assertions: impl IntoIterator<Item = &'a Assertion>) -> HashCounts {
    assertions
        .into_iter()
        .map(|assertion| assertion.hash)
        .collect()
}

/// Those of `these` that are left after each of `those` has cancelled one that is identical.
fn difference<'a>(
    these: impl Iterator<Item = &'a Assertion>,
    those: impl Iterator<Item = &'a Assertion>,
) -> Vec<&'a Assertion> {
    let mut cancelling = hashes(those);
    these
        .filter(|assertion| !cancelling.take(assertion.hash))
        .collect()
}

/// The index of the candidate that is most like `lost`.
fn closest(lost: &Assertion, candidates: &[&Assertion]) -> Option<Scored<usize>> {
    best_match(0..candidates.len().min(MAX_CANDIDATES), |index| {
        let candidate = candidates[index];
        if candidate.hash == lost.hash {
            IDENTICAL
        } else {
            lost.subject.likeness(&candidate.subject)
        }
    })
}
