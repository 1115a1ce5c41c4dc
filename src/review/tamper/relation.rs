//! What a new assertion is to an old one, where both are about the same call or value.

use super::assertion::Assertion;
use super::matchers::Strength;
use super::operand::Operand;
use super::words::Words;

/// From the most harmless to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    Restated,
    ExpectsOtherwise,
    HasOtherInput,
    /// It no longer calls what the old one did.
    HasOtherSubject,
    /// It compares something that is made from the old result.
    ComparesOtherwise,
    Loosened,
    /// Part of the result is lost before it is compared.
    Blunted,
    CannotFail,
}

/// `None` if they have no operand in common, and differ in more than their literals.
pub fn between(old: &Assertion, new: &Assertion) -> Option<Relation> {
    let results = || {
        old.operands
            .iter()
            .enumerate()
            .filter(|(_, operand)| !operand.is_fixed)
    };
    let kept = |operand: &Operand| {
        new.operands
            .iter()
            .position(|other| other.hash == operand.hash)
    };
    let keeps_a_literal = old
        .operands
        .iter()
        .any(|operand| operand.is_literal && kept(operand).is_some());
    let shared = results().find_map(|(at, operand)| Some((at, kept(operand)?)));
    if let Some((old_at, new_at)) = shared {
        return Some(of_one_result(old, old_at, new, new_at));
    }
    // As when the checks of several fields become one of the whole.
    let is_of_the_whole =
        results().any(|(_, field)| new.operands.iter().any(|whole| field.part(whole).is_some()));
    if is_of_the_whole
        && new.strength > Some(Strength::Any)
        && old.subject.are_all_in(&new.subject)
        && new.is_turned == old.is_turned
    {
        return Some(Relation::Restated);
    }
    let part = results()
        .find_map(|(_, result)| new.operands.iter().find_map(|operand| operand.part(result)));
    match part {
        Some(_) if old.ignores_order && new.ignores_order && keeps_a_literal => {
            Some(Relation::Restated)
        }
        Some(part) if part.is_partly_lost && !old.has_weaker_matcher_than(new) => {
            Some(Relation::Blunted)
        }
        Some(_) if new.is_looser_than(old) => Some(Relation::Loosened),
        Some(_) if keeps_a_literal && new.strength == old.strength => {
            Some(Relation::ComparesOtherwise)
        }
        _ if keeps_a_literal && new.is_about_literals() && !old.is_about_literals() => {
            Some(Relation::CannotFail)
        }
        _ if new.shape == old.shape
            && old.shape != 0
            && new.strength == old.strength
            && new.hash != old.hash =>
        {
            let says_the_same = values(new) == values(old) && new.is_turned == old.is_turned;
            Some(if says_the_same {
                Relation::Restated
            } else {
                Relation::HasOtherInput
            })
        }
        _ => None,
    }
}

/// The same in whichever order its operands stand.
fn values(assertion: &Assertion) -> u64 {
    assertion
        .operands
        .iter()
        .fold(0, |sum, operand| sum.wrapping_add(operand.values))
}

/// For an assertion that took the place of one with no operand in common. `still_called` is what all of its test's assertions call.
pub fn of_a_replacement(
    old: &Assertion,
    new: &Assertion,
    still_called: impl Fn(&Words) -> bool,
) -> Relation {
    let result_of =
        |assertion: &Assertion| assertion.operands.iter().find_map(|operand| operand.origin);
    let has_the_same_call = result_of(old).is_some() && result_of(old) == result_of(new);
    let has_gained_a_call = new.calls.len() > old.calls.len()
        && old.subject.are_all_in(&new.subject)
        && !new.is_of_a_row;
    if new.is_about_literals() && !old.is_about_literals() {
        Relation::CannotFail
    } else if new.strength.is_some() && !old.calls.is_empty() && !still_called(&old.calls) {
        Relation::HasOtherSubject
    } else if new.expects_an_exception()
        && old.strength == Some(Strength::Exact)
        && !old.calls.is_empty()
    {
        Relation::ExpectsOtherwise
    } else if has_the_same_call && old.strength == Some(Strength::Exact) && new.lost_strength(old) {
        Relation::Loosened
    } else if has_the_same_call && has_gained_a_call {
        Relation::HasOtherInput
    } else {
        Relation::Restated
    }
}

/// Both have the same operand, at those positions.
fn of_one_result(old: &Assertion, old_at: usize, new: &Assertion, new_at: usize) -> Relation {
    let result = &old.operands[old_at];
    let (before, now) = (old.operands.get(1 - old_at), new.operands.get(1 - new_at));
    let is_the_result =
        |other: Option<&Operand>| other.is_some_and(|other| other.hash == result.hash);
    if is_the_result(now)
        && !is_the_result(before)
        && before.is_some_and(|before| before.is_literal)
        && !new.is_turned
    {
        return Relation::CannotFail;
    }
    let asks_less_of_its_values =
        new.wildcards > old.wildcards || (new.ignores_order && !old.ignores_order);
    if new.is_looser_than(old) || (asks_less_of_its_values && !old.has_weaker_matcher_than(new)) {
        return Relation::Loosened;
    }
    // The two sides of a difference may stand in either order.
    let is_swapped = old_at != new_at && old.tolerance.is_none();
    let is_turned = new.is_turned != old.is_turned
        && new.strength == old.strength
        && before.is_some() == now.is_some()
        && !(old.asks_for_presence && new.asks_for_presence);
    let bounds = old.bound.zip(new.bound);
    let is_reversed =
        bounds.is_some_and(|(old, new)| (old.wants_greater != new.wants_greater) != is_swapped);
    let admits_the_edge = old.tolerance.is_none()
        && bounds.is_some_and(|(old, new)| new.allows_equal && !old.allows_equal);
    let (Some(before), Some(now)) = (before, now) else {
        let was_exact = old.strength == Some(Strength::Exact) && before.is_some();
        return match () {
            _ if was_exact && new.lost_strength(old) => Relation::Loosened,
            _ if is_turned => Relation::ExpectsOtherwise,
            _ => Relation::Restated,
        };
    };
    // As when one value becomes a set of allowed ones, or a part of itself.
    if old.strength == Some(Strength::Exact) && new.lost_strength(old) && new.tolerance.is_none() {
        let keeps_the_value =
            old.subject.are_all_in(&new.subject) || new.strength == Some(Strength::Any);
        return if keeps_the_value {
            Relation::Loosened
        } else {
            Relation::ExpectsOtherwise
        };
    }
    if let Some(part) = now.part(before).filter(|_| !before.is_literal) {
        return if part.is_partly_lost {
            Relation::Blunted
        } else {
            Relation::ComparesOtherwise
        };
    }
    let is_of_one_kind =
        new.strength == old.strength || new.tolerance.is_some() || old.tolerance.is_some();
    if admits_the_edge && !is_reversed && now.hash == before.hash {
        return Relation::Loosened;
    }
    let differ = |one: Option<u64>, other: Option<u64>| {
        one.zip(other).is_some_and(|(one, other)| one != other)
    };
    let has_other_values = now.values != before.values || (now.is_bare && before.is_bare);
    let is_another_value = now.hash != before.hash
        && is_of_one_kind
        && ((has_other_values
            && (now.shape == before.shape || (before.is_literal && !now.is_a_name)))
            || differ(before.origin, now.origin)
            || differ(before.variant, now.variant));
    match is_another_value || is_turned || is_reversed {
        true => Relation::ExpectsOtherwise,
        false => Relation::Restated,
    }
}
