//! Before and after a launch.

use super::Transition;
use crate::policy::idle::{self, Change};
use crate::policy::state::Shortfall;
use crate::policy::{
    Action, Answer, Cause, Completion, Evidence, Hold, HoldEnd, LaunchEnd, Limit, Need, Reason,
    Remedy, RunState, Spent, Tree, Trouble, name_of,
};
use humantime::format_duration;
use std::time::Duration;

const LONGEST_BACKOFF: Duration = Duration::from_secs(15 * 60);
const PAST_THE_RESET: Duration = Duration::from_secs(1);

/// Unless it is shorter than one.
fn in_whole_seconds(length: Duration) -> Duration {
    match length.as_secs() {
        0 => length,
        seconds => Duration::from_secs(seconds),
    }
}

fn shortfall(end: &LaunchEnd) -> Option<Shortfall> {
    match end {
        LaunchEnd::CutShort => None,
        LaunchEnd::Looped(repetition) => Some(Shortfall::Looped(repetition.clone())),
        LaunchEnd::Exited {
            failed,
            trouble,
            failure,
            ..
        } if *failed || trouble.is_some() => {
            let error = failure.as_ref().map(|failure| failure.words.clone());
            Some(Shortfall::Failed(error))
        }
        LaunchEnd::Exited { denial, .. } => denial.clone().map(Shortfall::Denied),
    }
}

impl Transition<'_> {
    pub(super) fn launch_requested(&mut self, job: u64, can_be_idle: bool) -> Result<Action, Need> {
        let tree = self.tree()?;
        self.end_holds_after_a_change()?;
        if let Some(limits) = self.rules.limits {
            self.end_holds(HoldEnd::HigherLimit, |hold| {
                hold.cause
                    .limit()
                    .is_some_and(|limit| limits.are_above(limit))
            });
        }
        self.end_holds_without_findings()?;
        let proof = &mut self.state.proof;
        if proof.was_green.is_some() && tree.change != Change::Nothing {
            // If the end of the last launch was not seen, the change may well be the agent's.
            proof.has_worked |= proof.is_at_work;
            proof.is_outdated |= !proof.is_at_work && self.state.run.launches == 0;
        }

        // The message of an idle hold offers `--read-only` as a way on, so it has to be one.
        let stands = |hold: &Hold| {
            !hold.can_end_by(HoldEnd::NextLaunch) && (can_be_idle || hold.cause != Cause::Idle)
        };
        if let Some(refusal) = self.refuse_for(stands) {
            return Ok(refusal);
        }

        let launch = idle::Launch {
            at: self.input.at,
            job,
            can_be_idle,
        };
        self.state.idle.count_last_launch(&launch, tree.is_busy);
        let is_approved = std::mem::take(&mut self.state.approved);
        if is_approved {
            self.state.idle.forgive();
        }
        let (evidence, cause) = match self.state.holds.iter().find(|hold| stands(hold)) {
            Some(hold) => (hold.evidence(), Some(hold.cause.clone())),
            None => self.launch_evidence(tree, is_approved),
        };
        let answer = if is_approved {
            &Answer::NOT_ASKED
        } else {
            self.answer()?
        };
        let action = self.weigh(evidence, cause, answer);
        if let Action::Hold { hold: raised, .. } = &action {
            self.end_holds(HoldEnd::NextLaunch, |hold| hold.id != raised.id);
        } else {
            self.end_holds(HoldEnd::NextLaunch, |_| true);
            self.begin_launch(launch, tree);
        }
        Ok(action)
    }

    fn launch_evidence(&self, tree: &Tree, is_approved: bool) -> (Evidence, Option<Cause>) {
        if let Some(complaint) = self.state.idle.complaint(self.rules.idle_launches) {
            return (
                Evidence::escalate(Reason::IdleLaunches, self.led_by_its_cause(complaint)),
                Some(Cause::Idle),
            );
        }
        let evidence = match tree.content {
            _ if is_approved => Evidence::clear(Reason::Approved, "a person approved this launch"),
            Some(_) => Evidence::clear(
                Reason::NoFindings,
                "nothing in the worktree speaks against this launch",
            ),
            None => Evidence::clear(Reason::Unmeasured, "progress is not measured without git"),
        };
        (evidence, None)
    }

    fn begin_launch(&mut self, launch: idle::Launch, tree: &Tree) {
        // Outside git there is nothing to compare the next launch with.
        if tree.content.is_some() {
            self.state.idle.last = Some(launch);
        } else {
            self.state.idle = idle::History::default();
        }
        self.state.forget_send_backs();
        self.state.logged.clear();
        self.state.looping = None;
        self.state.run.content_at_launch = tree.content;
        self.state.run.head_at_launch = tree.head;
    }

    /// To proceed is to go on to the proof.
    pub(super) fn launch_ended(&mut self, spent: &Spent, end: &LaunchEnd) -> Result<Action, Need> {
        let looped = self.loop_of(end).map(LaunchEnd::Looped);
        let end = looped.as_ref().unwrap_or(end);
        let earlier = self.state.run.clone();
        self.note_the_end(end);
        let action = match (self.hold_of_this_launch(), end) {
            (Some(held), _) => held,
            (None, LaunchEnd::CutShort) => Action::Done(Completion::Unproven),
            (None, LaunchEnd::Looped(_)) => self.proceed(),
            (
                None,
                LaunchEnd::Exited {
                    failed,
                    trouble,
                    question,
                    ..
                },
            ) => {
                // An error with no known cause needs no hold when the exit status tells of it, or a launch follows.
                let is_dealt_with = *failed || self.rules.can.relaunch;
                let is_untold =
                    |trouble: &&Trouble| trouble.reason != Reason::AgentError || !is_dealt_with;
                match trouble.as_ref().filter(is_untold).or(question.as_deref()) {
                    Some(trouble) => self.meet_trouble(trouble, spent, earlier),
                    None => self.proceed(),
                }
            }
        };
        let can = self.rules.can;
        let was_denied = matches!(self.state.run.shortfall, Some(Shortfall::Denied(_)));
        if can.relaunch || can.check || was_denied || matches!(action, Action::Hold { .. }) {
            self.measure_launch(self.tree()?);
        }
        if !matches!(action, Action::Proceed(_)) {
            return Ok(action);
        }
        self.state.run.waits_in_a_row = 0;
        // A verify command may yet show work that git does not see.
        let denied = (!can.check).then(|| self.denied_and_idle()).flatten();
        Ok(denied.unwrap_or(action))
    }

    /// The loop that a hook or the agent's own client has ended the launch for, if another may follow.
    fn loop_of(&self, end: &LaunchEnd) -> Option<String> {
        let LaunchEnd::Exited { trouble, .. } = end else {
            return None;
        };
        let by_its_client = trouble
            .as_ref()
            .filter(|trouble| trouble.reason == Reason::Stuck && self.rules.can.relaunch);
        self.loop_of_this_launch()
            .or(by_its_client.map(|trouble| trouble.message.clone()))
    }

    fn note_the_end(&mut self, end: &LaunchEnd) {
        self.state.proof.is_at_work = false;
        let run = &mut self.state.run;
        run.launches += 1;
        run.shortfall = shortfall(end);
        run.loops_in_a_row = match end {
            LaunchEnd::Looped(_) => run.loops_in_a_row + 1,
            _ => 0,
        };
        let earlier = run.failure.take();
        run.last_message.clear();
        if let LaunchEnd::Exited {
            last_message,
            failure,
            ..
        } = end
        {
            run.last_message.clone_from(last_message);
            run.failure.clone_from(failure);
        }
        run.is_failure_repeated = earlier
            .zip(run.failure.as_ref())
            .is_some_and(|(earlier, now)| earlier.identity == now.identity);
    }

    /// A hold starts with the agent's own error or loop, and `consequence` comes after.
    pub(super) fn led_by_its_failure(&self, consequence: String) -> String {
        match &self.state.run.shortfall {
            Some(Shortfall::Failed(Some(error))) => {
                format!("the agent failed: {error}; {consequence}")
            }
            Some(Shortfall::Failed(None)) => format!("the agent failed; {consequence}"),
            Some(Shortfall::Looped(repetition)) => format!("{repetition}; {consequence}"),
            Some(Shortfall::Denied(_)) | None => consequence,
        }
    }

    /// The same, or else with the last message of an agent that changed nothing, which most likely says why.
    pub(super) fn led_by_its_cause(&self, consequence: String) -> String {
        let run = &self.state.run;
        if run.shortfall.is_none() && run.has_changed == Some(false) && !run.last_message.is_empty()
        {
            return format!("the agent said \"{}\"; {consequence}", run.last_message);
        }
        if run.shortfall.is_none() && doubts_a_test(&run.last_message) {
            return format!("{consequence}; the agent said \"{}\"", run.last_message);
        }
        self.led_by_its_failure(consequence)
    }

    fn measure_launch(&mut self, tree: &Tree) {
        let run = &mut self.state.run;
        run.has_changed = run
            .content_at_launch
            .zip(tree.content)
            .map(|(before, after)| before != after);
        run.has_committed = run.head_at_launch != tree.head;
        self.state.proof.has_worked |= self.rules.can.check && run.has_changed == Some(true);
        // What an agent writes while it is being ended does not lift the hold that ends it.
        for hold in &mut self.state.holds {
            if hold.launch.is_some() && hold.launch == self.input.launch {
                hold.content = tree.content;
            }
        }
    }

    /// Such a run exits 0, and would do so every night.
    pub(super) fn denied_and_idle(&mut self) -> Option<Action> {
        let run = &self.state.run;
        let Some(Shortfall::Denied(denial)) = &run.shortfall else {
            return None;
        };
        if run.has_changed != Some(false) || run.has_committed || self.rules.can.accept_no_change {
            return None;
        }
        let detail =
            format!("the agent changed nothing, and was denied {denial}; then approve this hold");
        Some(self.hold(Cause::Denied, detail))
    }

    /// `earlier` is the run's state before the launch ended.
    fn meet_trouble(&mut self, trouble: &Trouble, spent: &Spent, earlier: RunState) -> Action {
        if let Some(length) = self.time_to_wait(trouble, spent) {
            // The launch counts for nothing.
            let run = &mut self.state.run;
            *run = earlier;
            run.waits_in_a_row += 1;
            run.waited += length;
            self.state.idle.is_excused = true;
            let why = format!(
                "{} ({}); waiting {}",
                name_of(trouble.reason),
                trouble.message,
                format_duration(in_whole_seconds(length))
            );
            self.remark(Evidence::clear(trouble.reason, why));
            return Action::Recover(Remedy::Wait(length));
        }
        let budget = self.rules.limits.and_then(|limits| limits.cost_usd);
        let is_its_own_budget = spent.cost_usd.is_some() && spent.cost_usd < budget;
        if let Some(budget) =
            budget.filter(|_| trouble.reason == Reason::Limit && !is_its_own_budget)
        {
            let limit = Limit::Cost(budget);
            return self.hold(Cause::Limit(limit), limit.describe(spent));
        }
        let (cause, what) = match trouble.reason {
            Reason::Denied => (Cause::Denied, "the agent's client refused to work"),
            Reason::Quota => (Cause::Quota, "the agent's quota is spent"),
            Reason::Outage => (Cause::Outage, "the agent's service is down"),
            Reason::Login => (Cause::Login, "the agent is not logged in"),
            Reason::Question => (
                Cause::Question,
                "the agent asked a question that nobody answered",
            ),
            Reason::Halted | Reason::Stuck => (Cause::Halted, "the agent was halted"),
            _ => (Cause::AgentError, "the agent reported an error"),
        };
        let mut detail = format!("{what}: {}", trouble.message);
        if !trouble.last_message.is_empty() && trouble.last_message != trouble.message {
            detail += &format!("; its last message: {}", trouble.last_message);
        }
        self.hold(cause, detail)
    }

    /// How long to wait for a quota or an outage to pass, if the limits allow it.
    fn time_to_wait(&self, trouble: &Trouble, spent: &Spent) -> Option<Duration> {
        let limits = self.rules.limits?;
        if !self.rules.can.relaunch || !matches!(trouble.reason, Reason::Quota | Reason::Outage) {
            return None;
        }
        let run = &self.state.run;
        let doubled = limits
            .first_wait
            .saturating_mul(2_u32.saturating_pow(run.waits_in_a_row));
        let backoff = doubled.min(LONGEST_BACKOFF.max(limits.first_wait));
        let until_reset = trouble
            .resets_at
            .and_then(|at| u64::try_from(at.saturating_sub(self.input.at)).ok());
        let wait = until_reset.map_or(backoff, |ms| Duration::from_millis(ms) + PAST_THE_RESET);
        let afterwards = Spent {
            time: spent.time.saturating_add(wait),
            ..*spent
        };
        let is_allowed = run.waited.saturating_add(wait) <= limits.total_wait
            && limits.reached(&afterwards).is_none();
        is_allowed.then_some(wait)
    }
}

/// The note asks an agent to say so if it thinks that a test is wrong.
fn doubts_a_test(message: &str) -> bool {
    let message = message.to_lowercase();
    let doubts = ["wrong", "incorrect", "mistake", "contradict", "outdated"];
    message.contains("test") && doubts.iter().any(|word| message.contains(word))
}
