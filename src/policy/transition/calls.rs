//! The events that only hooks see.

use super::Transition;
use crate::policy::{Action, Completion, Evidence, Hold, HoldEnd, Need, Reason, Remedy, Turn};

impl Transition<'_> {
    /// A person is there, and has said what to do. Under `jev run` the prompt is only the job again.
    pub(super) fn prompt(&mut self) -> Action {
        if self.rules.can.own_the_turn {
            self.end_holds(HoldEnd::Prompt, |_| true);
        }
        self.state.turn = match self.state.turn {
            Turn::Over => Turn::Begun,
            Turn::Begun | Turn::Continued => Turn::Continued,
        };
        self.state.forget_send_backs();
        self.state.last_stop = None;
        self.state.logged.clear();
        self.outcome.restarts_detector = true;
        self.proceed()
    }

    /// An agent that cannot be halted is left free to try something else.
    pub(super) fn call_requested(&mut self, lane: u64, repeats_loop: bool) -> Result<Action, Need> {
        if !self.rules.can.halt && !repeats_loop {
            return Ok(self.proceed());
        }
        let Some(hold) = self.hold_on_lane(lane)? else {
            return Ok(self.proceed());
        };
        hold.count = hold.count.saturating_add(1);
        Ok(Action::Hold {
            hold: hold.clone(),
            is_new: false,
        })
    }

    pub(super) fn call_finished(&mut self, lane: u64) -> Result<Action, Need> {
        if self.rules.can.halt
            && let Some(hold) = self.hold_on_lane(lane)?
        {
            return Ok(Action::Hold {
                hold: hold.clone(),
                is_new: false,
            });
        }
        Ok(self.proceed())
    }

    fn hold_on_lane(&mut self, lane: u64) -> Result<Option<&mut Hold>, Need> {
        let is_on_lane = |hold: &Hold| hold.lanes.contains(&lane);
        if self.enforced_hold(is_on_lane).is_some() && self.rules.can.own_the_turn {
            self.end_holds_after_a_change()?;
        }
        Ok(self.enforced_hold(is_on_lane))
    }

    pub(super) fn self_approval(&mut self, detail: &str) -> Action {
        self.remark(Evidence::escalate(Reason::SelfApproval, detail));
        self.intervene(Remedy::Deny, Reason::SelfApproval)
    }

    /// To proceed is to go on to the proof, which the first of two hooks does for both.
    pub(super) fn stop_reported(&mut self, identity: &Option<String>) -> Action {
        if identity.is_some() && *identity == self.state.last_stop {
            return Action::Done(Completion::Unproven);
        }
        self.state.last_stop.clone_from(identity);
        self.proceed()
    }

    pub(super) fn session_ended(&mut self) -> Action {
        if self.rules.can.own_the_turn {
            self.end_holds(HoldEnd::SessionEnded, |_| true);
            self.outcome.ends_session = self.state.holds.is_empty();
        }
        Action::Done(Completion::Unproven)
    }
}
