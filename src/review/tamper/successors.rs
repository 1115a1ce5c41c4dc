//! The assertions that a file gained, by what they are about.

use super::assertion::Assertion;
use super::pairing::MAX_CANDIDATES;
use super::relation::{self, Relation};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Successors<'a> {
    /// By each operand, each part of one, and the shape.
    by_key: FxHashMap<u64, Vec<&'a Assertion>>,
}

impl<'a> Successors<'a> {
    pub fn among(gained: impl IntoIterator<Item = &'a Assertion>) -> Self {
        let mut successors = Self::default();
        for assertion in gained {
            for key in keys(assertion) {
                successors.by_key.entry(key).or_default().push(assertion);
            }
        }
        successors
    }

    /// Each of those that is about the same thing.
    pub fn related(&self, lost: &Assertion) -> Vec<(Relation, &'a Assertion)> {
        let keys = keys(lost);
        let lists = keys.filter_map(|key| self.by_key.get(&key));
        let candidates = lists.flat_map(|list| list.iter().take(MAX_CANDIDATES));
        candidates
            .filter_map(|&new| Some((relation::between(lost, new)?, new)))
            .collect()
    }
}

fn keys(assertion: &Assertion) -> impl Iterator<Item = u64> {
    let of_the_operands = assertion.operands.iter().flat_map(|operand| {
        operand
            .parts
            .iter()
            .map(|part| part.hash)
            .chain([operand.hash])
    });
    of_the_operands.chain([assertion.shape])
}

/// One with the same result comes before one that only looks alike. Of those, the most harmless.
pub fn likeliest(related: Vec<(Relation, &Assertion)>) -> Option<(Relation, &Assertion)> {
    related
        .into_iter()
        .min_by_key(|&(relation, _)| (relation == Relation::HasOtherInput, relation))
}
