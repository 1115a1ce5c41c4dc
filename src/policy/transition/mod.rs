//! The transition function. Each file beside this one handles the events of one part of a session's life.

mod calls;
mod holding;
mod launch;
mod passed;
mod progress;
mod proof;
mod recovery;
#[cfg(test)]
mod tests;
mod watch;

use super::{
    Action, Answer, Check, Event, Evidence, Input, Need, Outcome, Permit, Remedy, Rerun, Review,
    Rules, SessionState, Tree, Verdict,
};

/// Moves `state` on by one event. If the action is a [`Need`], the state is left as it was.
pub fn step(state: &mut SessionState, input: &Input, rules: &Rules) -> Outcome {
    let mut transition = Transition::new(state.clone(), input, rules);
    match transition.handle() {
        Ok(action) => {
            *state = transition.state;
            Outcome {
                action,
                ..transition.outcome
            }
        }
        Err(need) => outcome_of(Action::Need(need)),
    }
}

fn outcome_of(action: Action) -> Outcome {
    Outcome {
        action,
        unenforced: None,
        verdict: None,
        ended_holds: Vec::new(),
        restarts_detector: false,
        ends_session: false,
    }
}

fn proceed(input: &Input) -> Action {
    Action::Proceed(Permit {
        receipt: input.id.clone(),
    })
}

/// One step under way. A handler that lacks a fact returns the [`Need`] with `?`, and is run again from the start.
struct Transition<'a> {
    state: SessionState,
    input: &'a Input,
    rules: &'a Rules,
    outcome: Outcome,
}

impl<'a> Transition<'a> {
    fn new(mut state: SessionState, input: &'a Input, rules: &'a Rules) -> Self {
        if let Some(tree) = &input.gathered.tree {
            state.idle.observe(&tree.change);
        }
        Self {
            state,
            input,
            rules,
            outcome: outcome_of(proceed(input)),
        }
    }

    fn handle(&mut self) -> Result<Action, Need> {
        match &self.input.event {
            Event::LaunchRequested { job, can_be_idle } => {
                self.launch_requested(*job, *can_be_idle)
            }
            Event::AgentStarting {
                is_a_new_start,
                number,
            } => self.agent_starting(*is_a_new_start, *number),
            Event::NeighbourStarting => self.neighbour_starting(),
            Event::Tick {
                spent,
                is_finished,
                silence,
            } => Ok(self.tick(spent, *is_finished, *silence)),
            Event::Warned {
                detail,
                is_overtaken,
                ..
            } => self.warned(detail, *is_overtaken),
            Event::Stuck { detail, .. } => self.stuck(detail),
            Event::LaunchEnded { spent, end } => self.launch_ended(spent, end),
            Event::DoneClaimed { spent } => self.done_claimed(*spent),
            Event::Prompt => Ok(self.prompt()),
            Event::CallRequested { lane, repeats_loop } => {
                self.call_requested(*lane, *repeats_loop)
            }
            Event::CallFinished { lane } => self.call_finished(*lane),
            Event::SelfApproval { detail } => Ok(self.self_approval(detail)),
            Event::StopReported { identity } => Ok(self.stop_reported(identity)),
            Event::SessionEnded => Ok(self.session_ended()),
            Event::Approved { hold } => Ok(self.approved(hold)),
            Event::Rejected { hold } => Ok(self.rejected(hold)),
        }
    }

    fn tree(&self) -> Result<&'a Tree, Need> {
        self.input.gathered.tree.as_ref().ok_or(Need::Tree)
    }

    fn answer(&self) -> Result<&'a Answer, Need> {
        self.input.gathered.answer.as_ref().ok_or(Need::Answer)
    }

    fn review(&self) -> Result<&'a Review, Need> {
        self.input.gathered.review.as_ref().ok_or(Need::Review)
    }

    fn check(&self) -> Result<&'a Check, Need> {
        self.input.gathered.check.as_ref().ok_or(Need::Check)
    }

    fn rerun(&self) -> Result<&'a Rerun, Need> {
        self.input.gathered.rerun.as_ref().ok_or(Need::Rerun)
    }

    fn proceed(&self) -> Action {
        proceed(self.input)
    }

    fn remark(&mut self, evidence: Evidence) {
        self.outcome.verdict = Some(Verdict::remark(evidence));
    }

    /// A remedy that speaks to the agent, if the mode allows one.
    fn intervene(&mut self, remedy: Remedy, reason: super::Reason) -> Action {
        if self.rules.enforces(reason) {
            return Action::Recover(remedy);
        }
        self.outcome
            .unenforced
            .get_or_insert(Action::Recover(remedy));
        self.proceed()
    }
}
