//! Tool events: the stuck detector, one event at a time.

use super::{HELD_TREE, Hook, held_message};
use crate::agents::hook::{Reply, VOICE};
use crate::gate::digest::{Digest, Trail};
use crate::gate::{consult, facts::Facts, launch, verdict::Verdict};
use crate::ledger::{Hold, Session, StepRow, Tables};
use crate::policy::loop_stop::{self, Opinion};
use crate::policy::{Evidence, Lifetime, Mode, Reason, name_of};
use crate::stuck::{self, Assessment, Detector, Level};
use crate::system;
use crate::text::{self, Clean};
use crate::{stuck::step::Step, worktree::snapshot::Snapshot};
use anyhow::Result;
use serde::{Deserialize, Serialize};

pub const LANE: &str = "lane ";
const REMEMBERED_CALLS: usize = 64;

/// One agent's or subagent's state between events. It holds hashes and counts, and no text.
#[derive(Default, Serialize, Deserialize)]
struct Lane {
    detector: Detector,
    /// The latest calls counted, as a ring: one call may be reported by several events and several hooks.
    counted: Vec<[u8; 8]>,
    next_slot: u8,
    /// The call that was last announced and has no result yet: what it was, and its id.
    announced: Option<([u8; 8], [u8; 8])>,
    was_stuck: bool,
}

/// What an event changed.
enum Turn {
    Warning(Assessment, Trail),
    Stuck(Assessment, Trail),
    Held(Hold),
}

fn identity(step: &Step) -> Option<[u8; 8]> {
    step.id
        .as_ref()
        .map(|id| (text::hash(&**id) ^ stuck::call_hash(step)).to_le_bytes())
}

impl Lane {
    fn is_first_report(&mut self, identity: Option<[u8; 8]>) -> bool {
        let Some(identity) = identity else {
            return true;
        };
        let is_first = !self.counted.contains(&identity);
        if is_first {
            self.counted.resize(REMEMBERED_CALLS, [0; 8]);
            self.counted[usize::from(self.next_slot) % REMEMBERED_CALLS] = identity;
            self.next_slot = self.next_slot.wrapping_add(1);
        }
        is_first
    }
}

impl Hook<'_> {
    pub(super) fn before_call(&self, call: &Step) -> Option<Reply> {
        if !call.has_arguments() && super::self_approval::lifts_the_gate(&call.input) {
            let why = format!("the agent tried `{}`", call.label(80));
            let mut verdict = Verdict::of_evidence(
                self.gate,
                self.asked(Clean::default()),
                Evidence::escalate(Reason::SelfApproval, why),
            );
            verdict.decision.blocked = false;
            self.record(&mut verdict);
            return Some(Reply::Deny(format!(
                "{VOICE}only a person may approve a hold or change jev's hooks; ask them."
            )));
        }
        let mut would_repeat = false;
        let turn = self.in_lane(|lane, observe| {
            let (what, id) = (stuck::call_hash(call).to_le_bytes(), identity(call));
            // Some agents report nothing after a call that they refused. Its coming again is the only sign.
            let unanswered = lane.announced.replace((what, id.unwrap_or_default()));
            if let Some((_, earlier)) =
                unanswered.filter(|&(same, earlier)| same == what && Some(earlier) != id)
                && lane.is_first_report(id.map(|_| earlier))
            {
                observe(
                    lane,
                    &Step {
                        output: Some("(refused: no result)".into()),
                        failed: Some(true),
                        ..call.clone()
                    },
                )?;
            }
            would_repeat = lane.detector.would_repeat(call);
            Ok(())
        })?;
        if let Turn::Held(hold) = &turn {
            if !would_repeat && !self.agent.hooks.can_halt || self.lifts_by_change(hold) {
                return None;
            }
            self.gate.write(|tables| tables.count_refusal(hold.session));
        }
        self.answer(turn, Some(Reply::Deny))
    }

    pub(super) fn after_calls(&self, steps: &[Step]) -> Option<Reply> {
        let turn = self.in_lane(|lane, observe| {
            for step in steps {
                lane.announced = None;
                // Our own refusals come back as results.
                let is_ours = step.failed == Some(true) && step.output().starts_with(VOICE);
                if !is_ours && lane.is_first_report(identity(step)) {
                    observe(lane, step)?;
                }
            }
            Ok(())
        })?;
        self.answer(turn, None)
    }

    /// Loads the lane, lets `work` observe steps, and saves it, all in one transaction.
    fn in_lane(
        &self,
        work: impl FnOnce(&mut Lane, &mut dyn FnMut(&mut Lane, &Step) -> Result<()>) -> Result<()>,
    ) -> Option<Turn> {
        let (topic, is_shadow) = (
            format!("{LANE}{:x}", text::hash(self.event.lane)),
            self.gate.mode == Mode::Shadow,
        );
        let turn = self.write(|tables, session| {
            let mut lane: Lane = tables
                .recall_hashes(session.id, &topic)?
                .unwrap_or_default();
            let hold = if lane.was_stuck && !is_shadow {
                tables.hold(self.hold_session(session))?
            } else {
                None
            };
            if lane.was_stuck
                && !is_shadow
                && hold.is_none()
                && self.has_been_held(tables, session)?
            {
                lane = Lane {
                    counted: lane.counted,
                    next_slot: lane.next_slot,
                    ..Lane::default()
                };
            }
            let mut turn = hold.map(Turn::Held);
            work(&mut lane, &mut |lane, step| {
                if !matches!(turn, Some(Turn::Held(_) | Turn::Stuck(..))) {
                    turn = self.observe(tables, session, lane, step)?.or(turn.take());
                }
                Ok(())
            })?;
            tables.remember_hashes(session.id, &topic, &lane)?;
            Ok(turn)
        });
        turn.flatten()
    }

    /// False in the moment between a lane's getting stuck and its hold's being opened.
    fn has_been_held(&self, tables: &Tables, session: Session) -> Result<bool> {
        Ok(tables
            .recall::<Option<Snapshot>>(session.id, HELD_TREE)?
            .is_some())
    }

    fn observe(
        &self,
        tables: &Tables,
        session: Session,
        lane: &mut Lane,
        step: &Step,
    ) -> Result<Option<Turn>> {
        let at = system::now();
        let (assessment, label) = (
            lane.detector.observe(&Step {
                at: Some(at),
                ..step.clone()
            }),
            step.label(120),
        );
        let mut trail = Trail::default();
        if assessment.level > Level::Ok {
            trail.add(step, &label, &assessment);
        }
        if self.gate.settings.env.text("JEV_RUN_READS_STEPS").is_none() {
            tables.add_step(
                session.id,
                &StepRow {
                    at,
                    label,
                    failed: assessment.failed,
                    level: name_of(assessment.level),
                },
            )?;
        }
        // Shadow records a stall once; the other modes meet it again only if no hold stands for it.
        let is_news = !lane.was_stuck || self.gate.mode != Mode::Shadow;
        lane.was_stuck =
            assessment.level == Level::Stuck || lane.was_stuck && !assessment.is_first_warning;
        Ok(match assessment.level {
            Level::Stuck if is_news => Some(Turn::Stuck(assessment, trail)),
            Level::Warning if assessment.is_first_warning => Some(Turn::Warning(assessment, trail)),
            _ => None,
        })
    }

    /// A stuck hold ends when the worktree's content differs from when it was raised.
    fn lifts_by_change(&self, hold: &Hold) -> bool {
        let Some(content) = hold.content.filter(|_| {
            hold.reason.lifetime() == Lifetime::UntilChanged && self.run_session.is_none()
        }) else {
            return false;
        };
        let then = self
            .gate
            .write(|tables| tables.recall::<Snapshot>(hold.session, HELD_TREE))
            .flatten();
        let has_changed = then
            .and_then(|then| launch::survey(self.gate, Some(&then)))
            .is_some_and(|now| now.content() != content);
        has_changed
            && self
                .gate
                .write(|tables| tables.close_hold(hold.session))
                .is_some()
    }

    /// `deny` is given where there is a call to deny.
    fn answer(&self, turn: Turn, deny: Option<fn(String) -> Reply>) -> Option<Reply> {
        let digest = |assessment: &Assessment, trail: &Trail| {
            Digest::default()
                .latest(trail)
                .fact("Warning", &*assessment.why)
                .finish()
        };
        let mut verdict = match turn {
            Turn::Held(hold) => return self.refusal(held_message(&hold.detail, &hold.id), deny),
            Turn::Stuck(stuck, trail) => Verdict::of_evidence(
                self.gate,
                self.asked(digest(&stuck, &trail)),
                Evidence::escalate(Reason::Stuck, &*stuck.why),
            ),
            Turn::Warning(warning, trail) => self.weigh_warning(&warning, digest(&warning, &trail)),
        };
        self.record(&mut verdict);
        if !verdict.decision.blocked {
            let advice = "Doing it again will not help. Try another approach, or stop and say what blocks you; more of the same ends this run.";
            return Some(Reply::Context(format!(
                "{VOICE}{}. {advice}",
                verdict.evidence.detail
            )));
        }
        if verdict.decision.reason != Reason::Stuck {
            self.in_lane(|lane, _| {
                lane.was_stuck = true;
                Ok(())
            });
        }
        self.refusal(held_message(&verdict.why(), &verdict.id), deny)
    }

    fn refusal(&self, message: String, deny: Option<fn(String) -> Reply>) -> Option<Reply> {
        if self.agent.hooks.can_halt {
            Some(Reply::Halt(message))
        } else {
            deny.map(|deny| deny(message))
        }
    }

    /// The one tool event that may wait for a model, unless `jev run` is asking it already.
    fn weigh_warning(&self, warning: &Assessment, digest: Clean) -> Verdict {
        let (gate, asked, started) = (self.gate, self.asked(digest), std::time::Instant::now());
        let evidence = Evidence::clear(Reason::Repeating, &*warning.why);
        let may_ask =
            gate.mode != Mode::Shadow && gate.settings.env.text("JEV_RUN_READS_STEPS").is_none();
        let model = may_ask.then(|| {
            consult::ask(
                gate,
                &asked.intent,
                &asked.step_digest,
                &Facts::of_worktree(None),
            )
        });
        let Some(model) = model.filter(|model| model.opinion != Opinion::NoModel) else {
            return Verdict::of_evidence(gate, asked, evidence);
        };
        // A model that is down or unsure does not block tool calls, even in `active`.
        let verdict = Verdict {
            mode: Mode::Guard,
            ..Verdict::new(gate, asked, evidence, model, started)
        };
        Verdict {
            decision: loop_stop::decide(
                &verdict.evidence,
                &verdict.model.opinion,
                Mode::Guard,
                &verdict.thresholds,
            ),
            ..verdict
        }
    }
}
