//! The detector of one agent's or subagent's steps.

use super::activity::Activity;
use super::call::Call;
use super::failure::was_cancelled;
use super::fingerprint::Fingerprint;
use super::level::{Assessment, Level};
use super::loops::{Found, LONGEST_CYCLE, Loop, Rules, subject_of};
use super::memory::Memory;
use super::step::Step;
use crate::text::Clean;
use serde::{Deserialize, Serialize};
use std::mem::discriminant;

/// After this many steps outside it, a loop that starts again earns a new warning.
const CALM_STEPS: u8 = 20;
/// How much of a call a message quotes.
const LABEL_LENGTH: usize = 80;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Detector {
    memory: Memory,
    rules: Rules,
    warnings: Vec<GivenWarning>,
    /// Newest first.
    latest_calls: [[u8; 8]; LONGEST_CYCLE],
    latest_loop: LoopMembers,
}

#[derive(Clone, Serialize, Deserialize)]
struct GivenWarning {
    kind: Loop,
    /// The model has not seen it until this attempt is over. `None` from then on.
    attempt: Option<u16>,
    calm_steps: u8,
}

/// Which further calls would carry on a loop.
#[derive(Clone, Default, Serialize, Deserialize)]
struct LoopMembers {
    calls: Vec<[u8; 8]>,
    subject: Option<[u8; 8]>,
    any_command: bool,
    any_edit: bool,
}

impl Detector {
    pub fn observe(&mut self, step: &Step) -> Assessment {
        if was_cancelled(step) || (step.tool.is_empty() && !step.has_content()) {
            return Assessment::default();
        }
        let fingerprint = Fingerprint::of(step);
        let seen = self.memory.observe(step, &fingerprint);
        let loops = self.rules.observe(&seen);
        self.latest_calls.rotate_right(1);
        self.latest_calls[0] = fingerprint.call.to_le_bytes();
        let mut assessment = Assessment {
            failed: fingerprint.failed,
            may_have_edited: matches!(fingerprint.activity, Activity::Edit { .. } | Activity::Act),
            ..Assessment::default()
        };
        if let Some((found, is_first_warning)) = self.gravest(&loops, seen.attempt) {
            self.latest_loop = self.members(found.kind, &fingerprint);
            assessment.level = found.level;
            assessment.why = Clean::new(found.describe(&step.label(LABEL_LENGTH)));
            assessment.is_first_warning = is_first_warning;
        }
        assessment
    }

    /// Whether a call that is about to be made belongs to the loop that was last found.
    pub fn would_repeat(&self, step: &Step) -> bool {
        let members = &self.latest_loop;
        let call = Call::of(step);
        let subject = subject_of(call.activity).map(|(_, subject)| subject.to_le_bytes());
        let is_of_a_kind = match call.activity {
            Activity::Edit { .. } => members.any_edit,
            _ => members.any_command && !step.has_arguments(),
        };
        is_of_a_kind
            || (subject.is_some() && subject == members.subject)
            || members.calls.contains(&call.hash.to_le_bytes())
    }

    /// With whether it is news. A loop is a stop only once the model has had the chance to hear of it.
    fn gravest(&mut self, loops: &[Found], attempt: u16) -> Option<(Found, bool)> {
        self.warnings
            .retain(|warning| warning.calm_steps < CALM_STEPS);
        for warning in &mut self.warnings {
            warning.calm_steps += 1;
            warning.attempt = warning.attempt.filter(|&given_in| given_in == attempt);
        }
        let (mut stop, mut news) = (None, None);
        for &found in loops {
            let given = self
                .warnings
                .iter_mut()
                .find(|warning| discriminant(&warning.kind) == discriminant(&found.kind));
            let Some(given) = given else {
                self.warnings.push(GivenWarning {
                    kind: found.kind,
                    attempt: Some(attempt),
                    calm_steps: 0,
                });
                news.get_or_insert((found.as_suspicion(), true));
                continue;
            };
            given.calm_steps = 0;
            if found.level == Level::Stuck && given.attempt.is_none() {
                stop.get_or_insert((found, false));
            }
        }
        stop.or(news)
            .or(loops.first().map(|found| (found.as_suspicion(), false)))
    }

    fn members(&self, kind: Loop, step: &Fingerprint) -> LoopMembers {
        let calls = match kind {
            Loop::Cycle { calls } | Loop::BlindCycle { calls } => calls.into(),
            Loop::NothingNew | Loop::Waiting => LONGEST_CYCLE,
            _ => 1,
        };
        let spin = subject_of(step.activity).filter(|(spin, _)| *spin == kind);
        LoopMembers {
            calls: self.latest_calls[..calls].into(),
            subject: spin.map(|(_, subject)| subject.to_le_bytes()),
            any_command: matches!(kind, Loop::SameError | Loop::DeadShell),
            any_edit: kind == Loop::UnmovedCheck,
        }
    }
}
