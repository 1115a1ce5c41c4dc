//! The digest that writes itself: facts about a run, for a model, a person, or the agent's next launch.

use crate::policy::CheckEnd;
use crate::stuck::Assessment;
use crate::stuck::step::Step;
use crate::text::{Clean, counted, ending::last_words, terminal::single_line};
use crate::verify::command::CheckRun;
use std::collections::{BTreeSet, VecDeque};

const LATEST_STEPS: usize = 6;
const LATEST_FAILURES: usize = 3;
const NAMED_FILES: usize = 12;

/// The steps of one run, in constant space.
#[derive(Clone, Default)]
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

    pub fn list(
        self,
        name: &str,
        entries: impl IntoIterator<Item = impl std::fmt::Display>,
    ) -> Self {
        let lines: String = entries
            .into_iter()
            .map(|entry| format!("\n- {entry}"))
            .collect();
        self.fact(name, lines)
    }

    pub fn trail(mut self, trail: &Trail) -> Self {
        if trail.steps > 0 {
            self = self.fact(
                "Steps",
                format!("{}, of which {} failed", trail.steps, trail.failures),
            );
        }
        self.latest(trail)
    }

    pub fn latest(self, trail: &Trail) -> Self {
        self.list("Latest steps", &trail.latest)
            .list("Latest failures", &trail.latest_failures)
    }

    /// `None` where changes cannot be measured.
    pub fn changes(self, paths: Option<BTreeSet<&str>>) -> Self {
        let Some(paths) = paths else { return self };
        if paths.is_empty() {
            return self.fact("Changed", "nothing");
        }
        let mut named: Vec<String> = paths
            .iter()
            .take(NAMED_FILES)
            .map(|path| single_line(path))
            .collect();
        if paths.len() > NAMED_FILES {
            named.push("...".into());
        }
        self.fact(
            "Changed",
            format!(
                "{} ({})",
                counted(paths.len() as u64, "file"),
                named.join(", ")
            ),
        )
    }

    pub fn finish(self) -> Clean {
        Clean::new(self.0.join("\n"))
    }
}

pub fn of_check(check: &CheckRun) -> Clean {
    let output = if check.end == CheckEnd::Passed {
        ""
    } else {
        &check.output
    };
    Digest::default()
        .fact("Check", &*check.result)
        .fact("Its output ends", output)
        .finish()
}
