//! While the agent is at work: limits, silence, and what the stuck detector finds.

use super::Transition;
use crate::policy::loop_stop::Opinion;
use crate::policy::state::Looping;
use crate::policy::{Action, Answer, Cause, Evidence, Limit, Need, Reason, Remedy, Silence, Spent};

impl Transition<'_> {
    pub(super) fn tick(
        &mut self,
        spent: &Spent,
        is_finished: bool,
        silence: Option<Silence>,
    ) -> Action {
        if let Some(held) = self.hold_of_this_launch() {
            return held;
        }
        if let Some(repetition) = self.loop_of_this_launch() {
            return Action::Recover(Remedy::EndLaunch(repetition));
        }
        let Some(limits) = self.rules.limits else {
            return self.proceed();
        };
        // What is reported with the final result is weighed after the launch, when the work may prove done.
        let only_time = Spent {
            time: spent.time,
            ..Spent::default()
        };
        if let Some(limit) = limits.reached(if is_finished { &only_time } else { spent }) {
            return self.hold(Cause::Limit(limit), limit.describe(spent));
        }
        if let Some(limit) = spent.unmeasured.filter(|_| !is_finished) {
            return self.hold(Cause::Unmeasurable, limit.why_unmeasured());
        }
        let limit = match silence {
            Some(Silence {
                length,
                is_in_a_call: true,
            }) if length >= limits.silence_in_a_call => {
                Limit::SilenceInACall(limits.silence_in_a_call)
            }
            Some(Silence {
                length,
                is_in_a_call: false,
            }) if length >= limits.silence => Limit::Silence(limits.silence),
            _ => return self.proceed(),
        };
        self.hold_or_log_once(Cause::Silent(limit), limit.describe(spent))
    }

    /// The one moment after a launch at which the model is asked.
    pub(super) fn warned(&mut self, detail: &str, is_overtaken: bool) -> Result<Action, Need> {
        self.state.logged.retain(|reason| *reason != Reason::Stuck);
        let mut answer = &Answer::NOT_ASKED;
        if self.rules.asks_model() && !is_overtaken {
            answer = self.answer()?;
        }
        // The launch was let through without a model, so the lack of one is no news.
        if matches!(
            answer,
            Answer::Model {
                opinion: Opinion::NoModel,
                ..
            }
        ) {
            answer = &Answer::NOT_ASKED;
        }
        Ok(
            match self.weigh(Evidence::clear(Reason::Repeating, detail), None, answer) {
                held @ Action::Hold { .. } => held,
                _ => self.intervene(Remedy::Warn(detail.into()), Reason::Repeating),
            },
        )
    }

    pub(super) fn stuck(&mut self, detail: &str) -> Result<Action, Need> {
        let is_relaunched = self.rules.can.relaunch || self.rules.can.leave_failure_open;
        if let Some(launch) = &self.input.launch
            && is_relaunched
            && self.rules.enforces(Reason::Stuck)
        {
            return Ok(self.end_the_launch(launch, detail));
        }
        // `jev run` measures the worktree once the agent has ended.
        if self.rules.can.own_the_turn && self.rules.enforces(Reason::Stuck) {
            self.tree()?;
            self.end_holds_after_a_change()?;
            self.outcome.restarts_detector = false;
        }
        Ok(self.hold_or_log_once(Cause::Stuck, detail))
    }

    /// A hook and the stream may both see one loop, and only the first leaves a receipt.
    fn end_the_launch(&mut self, launch: &str, detail: &str) -> Action {
        if self.loop_of_this_launch().is_none() {
            self.remark(Evidence::clear(
                Reason::Stuck,
                format!("the launch is ended: {detail}"),
            ));
            self.state.looping = Some(Looping {
                launch: launch.into(),
                detail: detail.into(),
            });
        }
        Action::Recover(Remedy::EndLaunch(detail.into()))
    }

    pub(super) fn loop_of_this_launch(&self) -> Option<String> {
        let looping = self.state.looping.as_ref()?;
        (self.input.launch.as_ref() == Some(&looping.launch)).then(|| looping.detail.clone())
    }
}
