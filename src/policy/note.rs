//! What the next launch is told. Only short facts, since a long summary anchors an agent on what has failed.

use super::Finding;
use crate::text::{clip, some_of};

const FACT_UNITS: usize = 600;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Note {
    /// The loop for which the last launch was ended.
    pub repetition: Option<String>,
    pub findings: Vec<Finding>,
    /// The verify command's sentence, if it failed.
    pub failure: Option<String>,
    /// Tests that fail, and did not at the best.
    pub newly_failing: Vec<String>,
    pub best_launch: u32,
    pub failing_at_the_best: Vec<String>,
    pub may_edit_tests: bool,
}

/// What putting the files back came to.
#[derive(Clone, Copy)]
pub struct Rollback {
    pub leaves_commits: bool,
}

/// Such as `after launch 3`.
pub(super) fn moment_of(launch: u32) -> String {
    match launch {
        0 => "at the start".into(),
        number => format!("after launch {number}"),
    }
}

impl Note {
    /// `None` if there is nothing to tell.
    pub fn text(&self, rollback: Option<Rollback>) -> Option<String> {
        let mut facts = Vec::new();
        if let Some(repetition) = &self.repetition {
            facts.push(format!(
                "It was ended for repeating itself, so try another way: {repetition}"
            ));
        }
        facts.extend(match rollback {
            Some(rollback) => self.facts_after_a_rollback(rollback),
            None => self.facts_of_the_tests(),
        });
        if facts.is_empty() {
            return None;
        }
        let mut text = String::from("Note from jev, which watched the last attempt at this task:");
        for fact in facts {
            text += &format!("\n- {}", clip::cut(&fact, FACT_UNITS));
        }
        if self.failure.is_some() || !self.findings.is_empty() {
            text += match self.may_edit_tests {
                true => "\nIf you think that a test is wrong, say so.",
                false => "\nIf you think that a test is wrong, leave it as it is and say so.",
            };
        }
        Some(text)
    }

    fn facts_of_the_tests(&self) -> Vec<String> {
        let mut facts = Vec::new();
        if !self.findings.is_empty() {
            facts.push(format!(
                "Undo this, since no pass counts while it stands: {}",
                Finding::list(&self.findings)
            ));
        }
        facts.extend(self.failure.clone());
        if !self.newly_failing.is_empty() {
            facts.push(format!(
                "These did not fail {}: {}",
                moment_of(self.best_launch),
                some_of(self.newly_failing.iter())
            ));
        }
        facts
    }

    fn facts_after_a_rollback(&self, rollback: Rollback) -> Vec<String> {
        let damage = match &self.newly_failing[..] {
            [] => self.failure.clone().unwrap_or_default(),
            names => some_of(names.iter()),
        };
        let mut facts = vec![format!(
            "The files are back as they were {}, since the last attempt broke tests: {damage}",
            moment_of(self.best_launch)
        )];
        if rollback.leaves_commits {
            facts.push("Its commits are still there, so the undoing is not committed".into());
        }
        if !self.failing_at_the_best.is_empty() {
            let names = some_of(self.failing_at_the_best.iter());
            facts.push(format!("These still fail: {names}"));
        }
        facts
    }
}
