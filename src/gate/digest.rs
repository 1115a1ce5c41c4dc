//! The digest that writes itself: facts about a run, for a model, a person, or the agent's next launch.

use crate::stuck::Assessment;
use crate::stuck::step::Step;
use crate::text::{Clean, anchors, budget, clip, counted};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

const LATEST_STEPS: usize = 6;
const LATEST_FAILURES: usize = 3;
const NAMED_FILES: usize = 12;

/// The steps of one run, in constant space.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Trail {
    pub steps: u64,
    pub failures: u64,
    latest: VecDeque<Clean>,
    latest_failures: VecDeque<Clean>,
}

fn keep(list: &mut VecDeque<Clean>, entry: Clean, most: usize) {
    list.retain(|earlier| *earlier != entry);
    list.push_back(entry);
    list.drain(..list.len().saturating_sub(most));
}

/// The end of an output on one line. It is redacted whole, since a cut could hide what marks a secret.
pub fn last_words(output: &str, units: usize) -> Clean {
    let output = Clean::new(output);
    let end = Clean::new(clip::tail(output.trim_end(), units)).one_line(units);
    // A summary often follows the line that names the error.
    match anchors::last_error(&output).filter(|_| !anchors::names_an_error(&end)) {
        Some(error) => {
            Clean::new(format!("{} ... {end}", budget::start(error, units / 2))).one_line(2 * units)
        }
        None => end,
    }
}

impl Trail {
    pub fn add(&mut self, step: &Step, label: &Clean, assessment: &Assessment) {
        self.steps += 1;
        keep(&mut self.latest, label.clone(), LATEST_STEPS);
        if assessment.failed {
            self.failures += 1;
            let failure = Clean::new(format!("`{label}`: {}", last_words(step.output(), 200)));
            keep(&mut self.latest_failures, failure, LATEST_FAILURES);
        }
    }
}

#[derive(Default)]
pub struct Digest(Vec<String>);

impl Digest {
    pub fn fact(mut self, name: &str, value: impl AsRef<str>) -> Self {
        if !value.as_ref().is_empty() {
            self.0.push(format!("{name}: {}", value.as_ref()));
        }
        self
    }

    pub fn trail(self, trail: &Trail) -> Self {
        let steps = (trail.steps > 0)
            .then(|| format!("{}, of which {} failed", trail.steps, trail.failures));
        self.fact("Steps", steps.unwrap_or_default()).latest(trail)
    }

    pub fn latest(self, trail: &Trail) -> Self {
        let list = |entries: &VecDeque<Clean>| {
            entries
                .iter()
                .map(|entry| format!("\n- {entry}"))
                .collect::<String>()
        };
        self.fact("Latest steps", list(&trail.latest))
            .fact("Latest failures", list(&trail.latest_failures))
    }

    /// `None` where changes cannot be measured.
    pub fn changes<'a>(self, paths: Option<impl ExactSizeIterator<Item = &'a str>>) -> Self {
        let Some(paths) = paths else { return self };
        let (count, named) = (
            paths.len(),
            paths.take(NAMED_FILES).collect::<Vec<_>>().join(", "),
        );
        let more = if count > NAMED_FILES { ", ..." } else { "" };
        self.fact(
            "Changed",
            if count == 0 {
                "nothing".into()
            } else {
                format!("{} ({named}{more})", counted(count as u64, "file"))
            },
        )
    }

    pub fn finish(self) -> Clean {
        Clean::new(self.0.join("\n"))
    }
}
