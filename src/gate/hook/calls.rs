//! Tool events. An ordinary one is a single transaction, and never reaches the transition function.

use super::{Hook, lane, lane::Lane, self_approval};
use crate::agents::hook::{Reply, VOICE};
use crate::checkpoint::discarded::can_discard_work;
use crate::gate::checkpoints::Occasion;
use crate::gate::digest::{Digest, Trail};
use crate::gate::feed;
use crate::policy::Event;
use crate::stuck::{self, Delegations, Level, step::Step};
use crate::system;
use crate::text::{self, Clean};

/// The key of a row that is no agent's lane.
const DELEGATIONS: u64 = 0;

/// What the detector made of one hook event.
#[derive(Default)]
struct Observed {
    /// The gravest one, with a digest of the step that raised it.
    alarm: Option<(Event, Clean)>,
    session_is_held: bool,
}

impl Hook<'_> {
    pub(super) fn before_call(&mut self, call: &Step) -> Option<Reply> {
        if !call.has_arguments() && self_approval::lifts_the_gate(&call.input) {
            let detail = format!("the agent tried `{}`", call.label(80));
            return self.answer(Event::SelfApproval { detail }, &Clean::default());
        }
        let reports_every_call = self.hooks.reports_every_call;
        let mut repeats_loop = false;
        let mut observed = self.observe(|lane, session_is_held| {
            repeats_loop = session_is_held && lane.detector.would_repeat(call);
            // A call that we are about to deny is no attempt.
            if repeats_loop {
                return Vec::new();
            }
            lane.announce();
            if reports_every_call {
                return Vec::new();
            }
            lane.find_refused(call).into_iter().collect()
        })?;
        if observed.alarm.is_none() && stuck::is_delegation(call) {
            observed.alarm = self.observe_delegation(call);
        }
        self.decide(
            observed,
            Event::CallRequested {
                lane: self.lane(),
                repeats_loop,
            },
        )
    }

    pub(super) fn save_before(&mut self, call: &Step) {
        let can_discard = || {
            if call.has_arguments() {
                call.tool.to_ascii_lowercase().contains("delete")
            } else {
                can_discard_work(&call.input)
            }
        };
        if self.takes_checkpoints() && can_discard() {
            self.engine.checkpoint(Occasion::Discard);
        }
    }

    pub(super) fn after_calls(&mut self, steps: &[Step], ends_the_message: bool) -> Option<Reply> {
        let observed = self.observe(|lane, _| {
            let mut steps = lane.answer(steps, ends_the_message);
            // Our own refusals come back as results.
            steps.retain(|step| step.failed != Some(true) || !step.output().starts_with(VOICE));
            steps
        })?;
        self.decide(observed, Event::CallFinished { lane: self.lane() })
    }

    /// All the agents of a session share these counts.
    fn observe_delegation(&mut self, call: &Step) -> Option<(Event, Clean)> {
        let call = Step {
            lane: self.event.lane.into(),
            ..call.clone()
        };
        let assessment = self.keep(|tables, session| {
            let mut delegations: Delegations = lane::decode(tables.lane(session.id, DELEGATIONS)?)?;
            let assessment = delegations.observe(&call);
            tables.store_lane(session.id, DELEGATIONS, lane::encode(&delegations)?)?;
            Ok(assessment)
        });
        let assessment = assessment.flatten()?;
        let digest = Digest::default().fact("Warning", &*assessment.why).finish();
        Some((feed::alarm(&assessment, Some(self.lane()))?, digest))
    }

    /// Under `jev run`, the agents of several launches share one session.
    fn lane(&self) -> u64 {
        match self.gate.variables.run {
            Some(_) => text::hash([self.event.session, self.event.lane].join("\0")),
            None => text::hash(self.event.lane),
        }
    }

    /// Loads the lane, shows the detector the steps that `new_steps` finds, and stores the lane again.
    fn observe<'s>(
        &mut self,
        new_steps: impl FnOnce(&mut Lane, bool) -> Vec<Step<'s>>,
    ) -> Option<Observed> {
        let key = self.lane();
        let keeps_timeline = !self.gate.variables.run.is_some_and(|run| run.reads_steps);
        self.keep(|tables, session| {
            let mut lane: Lane = lane::decode(tables.lane(session.id, key)?)?;
            let mut observed = Observed {
                alarm: None,
                session_is_held: session.is_held,
            };
            for mut step in new_steps(&mut lane, session.is_held) {
                step.at = Some(system::now());
                let assessment = lane.detector.observe(&step);
                let row = feed::step_row(&step, &assessment);
                if keeps_timeline {
                    tables.add_step(session.id, &row)?;
                }
                if let Some(event) = feed::alarm(&assessment, Some(key)) {
                    let mut trail = Trail::default();
                    trail.add(&step, &row.label, &assessment);
                    let digest = Digest::default()
                        .latest(&trail)
                        .fact("Warning", &*assessment.why);
                    observed.alarm = Some((event, digest.finish()));
                }
                if assessment.level == Level::Stuck {
                    break;
                }
            }
            tables.store_lane(session.id, key, lane::encode(&lane)?)?;
            Ok(observed)
        })
    }

    /// An open hold is asked first. If it refuses the call or has ended, the alarm is of no more use.
    fn decide(&mut self, observed: Observed, call: Event) -> Option<Reply> {
        if observed.session_is_held {
            let applied = self.apply(call, &Clean::default());
            let reply = self.reply(&applied);
            if reply.is_some() || applied.outcome.restarts_detector {
                return reply;
            }
        }
        let (alarm, digest) = observed.alarm?;
        self.answer(alarm, &digest)
    }
}
