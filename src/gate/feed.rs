//! From an agent's events to the stuck detector, and from the detector to the transition function.

use crate::agents::event::Event as AgentEvent;
use crate::ledger::StepRow;
use crate::policy::{Event, name_of};
use crate::stuck::{Assessment, Delegations, Lanes, Level, Prose, step::Step};
use crate::system::{self, Millis};

const LABEL_UNITS: usize = 120;

/// The detector over one stream, live or recorded.
#[derive(Default)]
pub struct Feed {
    lanes: Lanes,
    delegations: Delegations,
    /// Since the last call. `None` spares most calls the work of emptying it.
    prose: Option<Prose>,
}

impl Feed {
    /// Every step has an assessment. `now` is the time of one that states none; a recording has no such time.
    pub fn read(&mut self, event: &AgentEvent, now: Option<Millis>) -> Option<Assessment> {
        match event {
            AgentEvent::Text(text) | AgentEvent::Thinking(text) => {
                self.prose.get_or_insert_default().observe(text)
            }
            AgentEvent::Call(call) => {
                self.prose = None;
                self.delegations.observe(call)
            }
            AgentEvent::Step(step) => {
                self.prose = None;
                Some(match step.at {
                    None if now.is_some() => self.lanes.observe(&Step {
                        at: now,
                        ..Step::clone(step)
                    }),
                    _ => self.lanes.observe(step),
                })
            }
            // Each may be answered in the same words.
            AgentEvent::Notification(_) => {
                self.prose = None;
                None
            }
            AgentEvent::Prompt(_) => {
                *self = Self::default();
                None
            }
            AgentEvent::Run { .. }
            | AgentEvent::Session(_)
            | AgentEvent::Instructions(_)
            | AgentEvent::Unanswered(_)
            | AgentEvent::Unpaired(_) => None,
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
