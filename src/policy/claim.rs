//! The words of a "verified". They claim only what was checked.

use super::{Check, Proof, Review};
use crate::text::{counted, some_of};

/// What is known of the tests as they were at the start, on the new code.
#[derive(Clone, Copy)]
pub(super) enum Originals<'a> {
    Unchanged,
    Pass,
    /// Something else than a test fails with them.
    PassButNotTheCheck,
    /// Ends the sentence "the originals were not run, since".
    NotRun(&'a str),
    /// None of them fails, but the command does without the new test files.
    NeedTheNewFiles,
}

pub(super) fn verified(
    check: &Check,
    proof: &Proof,
    review: &Review,
    originals: Originals,
) -> String {
    let unknown_start = Proof::default();
    let start = if review.is_start_untested {
        &unknown_start
    } else {
        proof
    };
    let mut sentences = vec![result(check, start)];
    sentences.extend(test_changes(review, originals));
    if review.has_edits_from_another_command {
        sentences.push("Some of that was left by a run with another command, and this one may not run those tests".into());
    }
    if !review.accepted_files.is_empty() {
        let files = some_of(review.accepted_files.iter());
        sentences.push(format!("A person accepted the changes to {files}"));
    }
    sentences.push(match review.findings.len() as u64 {
        0 if review.worth_a_look.is_empty() && review.changed_expectations.is_empty() => {
            "No rule found a weakened test".into()
        }
        0 => "No rule blocks".into(),
        count => format!("A person accepted {}", counted(count, "finding")),
    });
    if let [first, others @ ..] = &review.worth_a_look[..] {
        sentences.push(match others.len() {
            0 => format!("Worth a look: {first}"),
            more => format!("Worth a look: {first}; and {more} more"),
        });
    }
    if !review.unread.is_empty() {
        sentences.push(format!("Not read: {}", some_of(review.unread.iter())));
    }
    sentences.join(". ") + "."
}

fn result(check: &Check, proof: &Proof) -> String {
    let mut sentence = check.result.clone();
    match (proof.was_green, proof.first_results.failed) {
        (Some(false), Some(failed @ 1..)) => {
            sentence += &format!(", where {failed} failed at the start");
        }
        (Some(false), _) => sentence += ", where it failed at the start",
        (Some(true), before) if check.tests.failed > Some(0) => {
            sentence += ". It passed at the start too";
            if let Some(before) = before {
                sentence += &format!(", with {before} counted as failed");
            }
        }
        (Some(true), _) => sentence += ", as it did at the start",
        (None, _) => {}
    }
    if let Some((before, now)) = proof.first_results.executed().zip(check.tests.executed())
        && now < before
    {
        sentence += &format!(". At the start, {before} ran");
    }
    if check.tests.has_executed_any().is_none() {
        sentence += ". Its output does not tell whether any test ran";
    }
    sentence
}

fn test_changes(review: &Review, originals: Originals) -> Option<String> {
    let lists = [
        (&review.edited_tests, "existing test", "edited"),
        (&review.removed_tests, "existing test", "removed or renamed"),
        (&review.other_test_files, "test file", "added or changed"),
    ];
    let mut changes = Vec::new();
    for (names, noun, what) in lists {
        if !names.is_empty() {
            let verb = if names.len() == 1 { "was" } else { "were" };
            let count = counted(names.len() as u64, noun);
            changes.push(format!("{count} {verb} {what} ({})", some_of(names.iter())));
        }
    }
    if changes.is_empty() {
        return None;
    }
    let changes = changes.join(", and ");
    Some(match originals {
        Originals::Unchanged => format!("{changes}; the originals were not run"),
        Originals::Pass => format!("{changes}; the originals pass too"),
        Originals::PassButNotTheCheck => format!(
            "{changes}; the originals pass too, though with them the command fails for another reason"
        ),
        Originals::NotRun(why) => format!("{changes}; the originals were not run, since {why}"),
        Originals::NeedTheNewFiles => format!("{changes}; the check fails without the new files"),
    })
}
