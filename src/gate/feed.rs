//! From an agent's events to the stuck detector, and from the detector to the transition function.

use crate::agents::{self, hook::VOICE};
use crate::ledger::StepRow;
use crate::policy::{Event, name_of};
use crate::stuck::{Assessment, Lanes, Level, step::Step};
use crate::system::{self, Millis};

const LABEL_UNITS: usize = 120;

/// The detector over one stream, live or recorded.
#[derive(Default)]
pub struct Feed(Lanes);

/// What we say to an agent comes back as a prompt too.
pub fn is_from_a_person(prompt: &str) -> bool {
    !prompt.trim_start().starts_with(VOICE)
}

impl Feed {
    /// `now` is the time of a step that states none. A recording has no such time.
    pub fn read(
        &mut self,
        event: &agents::event::Event,
        now: Option<Millis>,
    ) -> Option<Assessment> {
        match event {
            agents::event::Event::Step(step) if step.at.is_none() && now.is_some() => {
                Some(self.0.observe(&Step {
                    at: now,
                    ..Step::clone(step)
                }))
            }
            agents::event::Event::Step(step) => Some(self.0.observe(step)),
            agents::event::Event::Prompt(prompt) if is_from_a_person(prompt) => {
                *self = Self::default();
                None
            }
            _ => None,
        }
    }
}

/// The event that an assessment amounts to, if any.
pub fn alarm(assessment: &Assessment, lane: Option<u64>) -> Option<Event> {
    let detail = || assessment.why.to_string();
    match assessment.level {
        Level::Stuck => Some(Event::Stuck {
            detail: detail(),
            lane,
        }),
        Level::Warning if assessment.is_first_warning => Some(Event::Warned {
            detail: detail(),
            lane,
            is_overtaken: false,
        }),
        Level::Warning | Level::Ok => None,
    }
}

/// A step as the timeline keeps it.
pub fn step_row(step: &Step, assessment: &Assessment) -> StepRow {
    StepRow {
        at: system::now(),
        label: step.label(LABEL_UNITS),
        failed: assessment.failed,
        level: name_of(assessment.level),
    }
}
