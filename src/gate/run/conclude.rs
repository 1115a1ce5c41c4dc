//! After a launch: its receipt, the proof, and what follows.

use super::stream::StreamState;
use super::{Next, Run, failure, start::Watched, watch::Ending};
use crate::agents::{self, Agent, reader::Summary};
use crate::gate::{announce, digest::Digest, engine::Applied, notify};
use crate::ledger::{Execution, ExecutionStatus, Text};
use crate::policy::{Action, Completion, Event, Failure, LaunchEnd, Reason, Remedy, Trouble};
use crate::system::{self, signals, tree::Exit};
use crate::text::{Clean, some_of};
use crate::worktree::snapshot::Snapshot;

impl Run<'_> {
    pub(super) fn conclude(&mut self, watched: Watched, before: Option<&Snapshot>) -> Next {
        let failure = match watched.ending {
            Ending::ByItself => failure::of(watched.exit, &watched.stream),
            _ => None,
        };
        self.record_execution(&watched, failure.as_ref());
        if self
            .meter
            .is_swamped_by_earlier_use(&watched.stream.summary)
        {
            self.gate.tell(
                "the agent's figures cover all of the session that it resumed, which jev has not seen before; \
                the limits count from here on",
            );
        }
        let has_succeeded =
            matches!(watched.ending, Ending::ByItself) && watched.exit == Exit::Code(0);
        self.meter.add(self.gate, &watched.stream, has_succeeded);
        let Watched {
            ending,
            exit,
            stream,
            ..
        } = watched;
        let spent = self.meter.spent();
        self.live.update(|figures| {
            figures.steps = spent.steps;
            figures.cost_usd = spent.cost_usd;
        });
        let end = match &ending {
            Ending::ByItself => launch_end(exit, &stream, self.denial(&stream.summary), failure),
            Ending::Looped(repetition) => LaunchEnd::Looped(repetition.clone()),
            _ => LaunchEnd::CutShort,
        };
        self.digest = self.describe_launch(exit, &stream).finish();
        let ended = self.apply(Event::LaunchEnded { spent, end });
        self.save_after_the_launch();
        if ended.gathered.tree.is_some() {
            let now = self.engine.gatherer.snapshot();
            let changed = now
                .zip(before)
                .map(|(now, before)| now.changed_since(before));
            self.extend_digest(&Digest::default().changes(changed).finish());
        }
        self.store_digest();
        if !matches!(ended.outcome.action, Action::Hold { .. }) {
            self.tell_of_hooks_holds(&ended);
            self.tell_what_went_unheld(&stream.summary);
        }
        match ending {
            Ending::ByItself | Ending::Looped(_) => self.carry_out(ended, exit, &stream.summary),
            Ending::Held(held) => self.carry_out(*held, exit, &stream.summary),
            Ending::Interrupted(signal) if exit == Exit::Code(0) => {
                Next::Exit(Exit::Signal(signal))
            }
            Ending::Interrupted(_) => Next::Exit(exit),
            // The run's end tells why.
            Ending::OutputFailed => Next::Exit(exit),
        }
    }

    fn carry_out(&mut self, applied: Applied, exit: Exit, summary: &Summary) -> Next {
        announce::ended_holds(self.gate, &applied);
        announce::unenforced_hold(self.gate, &applied);
        match &applied.outcome.action {
            Action::Proceed(_) if self.has_lost_the_agent() => {
                self.gate.tell(
                    "the agent's stream did not tell which worktree it worked in, so nothing was verified",
                );
                Next::Exit(Exit::Code(exit.status().max(1)))
            }
            Action::Proceed(_) | Action::Need(_) => {
                let proof = self.prove();
                self.carry_out(proof, exit, summary)
            }
            Action::Hold { hold, .. } => {
                announce::hold(self.gate, hold, &applied, self.engine.session.is_some());
                if let Some(agent) = self.agent_of(summary) {
                    let command = agent.resume_command(summary.session_id.as_deref());
                    system::tell(format!("  resume the agent: {command}"));
                }
                self.offer_the_best();
                // A hook that raised it has left this to us.
                notify::send_or_complain(self.gate, hold, &applied);
                Next::Held
            }
            Action::Recover(remedy) => {
                announce::recovery(self.gate, &applied);
                match remedy {
                    Remedy::Wait(length) => {
                        self.close_start();
                        let verdict = applied.outcome.verdict.as_ref();
                        self.wait(*length, verdict.map_or("", |verdict| &verdict.why));
                    }
                    Remedy::Relaunch(relaunch) => self.prepare_a_relaunch(relaunch),
                    Remedy::Warn(_) | Remedy::Deny | Remedy::SendBack(_) | Remedy::EndLaunch(_) => {
                    }
                }
                Next::Again
            }
            Action::Done(Completion::Verified) => {
                let why = applied
                    .outcome
                    .verdict
                    .map(|verdict| verdict.why)
                    .unwrap_or_default();
                self.gate.tell(&format!("stop (verified): {why}"));
                self.notify_of_success(&applied.id, &why);
                self.record.verified = Some(why);
                Next::Exit(Exit::Code(0))
            }
            Action::Done(Completion::Unproven) => {
                let exit = signals::received().map_or(exit, Exit::Signal);
                let has_succeeded =
                    exit == Exit::Code(0) && self.engine.state().run.shortfall.is_none();
                if let Some(receipt) = self.record.execution.as_ref().filter(|_| has_succeeded) {
                    self.notify_of_success(receipt, "the agent exited with status 0");
                }
                Next::Exit(exit)
            }
        }
    }

    fn notify_of_success(&self, receipt: &str, summary: &str) {
        if let Err(error) = notify::send_success(self.gate, receipt, summary) {
            self.gate.tell(&format!("{error:#}"));
        }
    }

    fn agent_of(&self, summary: &Summary) -> Option<&'static Agent> {
        let started = self.agent.map(|found| found.agent);
        started.or(summary.agent_name.and_then(agents::named))
    }

    /// The tools that the agent was refused, and the flag that allows them.
    fn denial(&self, summary: &Summary) -> Option<String> {
        if summary.denied_tools.is_empty() {
            return None;
        }
        let tools = some_of(summary.denied_tools.iter());
        let Some(agent) = self.agent_of(summary) else {
            return Some(tools);
        };
        let is_given = |flags: &&str| {
            self.agent
                .is_some_and(|found| found.has_flag(flags.split(' ').next()))
        };
        let title = agent.title;
        Some(
            match agent
                .habits
                .permission_flag
                .filter(|flags| !is_given(flags))
            {
                Some(flags) => {
                    format!("{tools}; with nobody to ask, {title} needs a flag such as {flags}")
                }
                None => format!("{tools}; allow that in {title}'s flags or settings"),
            },
        )
    }

    fn tell_what_went_unheld(&self, summary: &Summary) {
        if let Some(denial) = self.denial(summary) {
            self.gate.tell(&format!("the agent was denied {denial}"));
        }
        if let Some(limit) = self.meter.spent().unmeasured.filter(|_| !self.plan.repeat) {
            self.gate.tell(&limit.why_unmeasured());
        }
    }

    /// In `shadow` we enforce none, but a hook in another mode has.
    fn tell_of_hooks_holds(&self, applied: &Applied) {
        let holds = &self.engine.state().holds;
        for hold in holds
            .iter()
            .filter(|hold| hold.launch.is_some() && hold.launch == self.engine.launch)
        {
            announce::hold(self.gate, hold, applied, true);
            notify::send_or_complain(self.gate, hold, applied);
        }
    }

    fn describe_launch(&self, exit: Exit, stream: &StreamState) -> Digest {
        let ending = format!(
            "number {} ended with status {}",
            self.record.result.number,
            exit.status()
        );
        Digest::default()
            .fact("Launch", ending)
            .trail(&stream.trail)
    }

    pub(super) fn extend_digest(&mut self, more: &Clean) {
        self.digest = Clean::new(format!("{}\n{more}", self.digest).trim());
    }

    pub(super) fn store_digest(&self) {
        self.engine
            .keep_if_live(|tables, session| tables.store_text(session, Text::Digest, &self.digest));
    }

    fn record_execution(&mut self, watched: &Watched, failure: Option<&Failure>) {
        let summary = &watched.stream.summary;
        let status = match (&watched.ending, &summary.trouble) {
            (Ending::Held(held), _) => match &held.outcome.action {
                Action::Hold { hold, .. } => ExecutionStatus::Ended(hold.cause.reason()),
                _ => ExecutionStatus::Interrupted,
            },
            (Ending::Looped(_), _) => ExecutionStatus::Ended(Reason::Stuck),
            (Ending::Interrupted(_) | Ending::OutputFailed, _) => ExecutionStatus::Interrupted,
            (Ending::ByItself, Some(trouble)) => ExecutionStatus::Failed(Some(trouble.reason)),
            (Ending::ByItself, None) if watched.exit == Exit::Code(0) => ExecutionStatus::Completed,
            (Ending::ByItself, None) => ExecutionStatus::Failed(None),
        };
        let usage = self.meter.usage_of(summary);
        self.record.result.trouble = match status {
            ExecutionStatus::Failed(reason) => reason.or(Some(Reason::AgentError)),
            ExecutionStatus::Ended(reason) => Some(reason),
            _ => None,
        };
        self.record.execution = self.engine.record_execution(&Execution {
            status,
            exit_status: Some(watched.exit.status()),
            duration_ms: watched.duration.as_millis() as u64,
            steps: summary.is_structured.then_some(watched.stream.trail.steps),
            tokens: usage.tokens,
            cost_usd: usage.cost_usd,
            agent_session: summary.session_id.clone(),
            last_message: Some(summary.last_message.clone()).filter(|message| !message.is_empty()),
            error: failure.map(|failure| failure.words.clone()),
        });
    }
}

fn launch_end(
    exit: Exit,
    stream: &StreamState,
    denial: Option<String>,
    failure: Option<Failure>,
) -> LaunchEnd {
    let summary = &stream.summary;
    let last_message = stream.last_message();
    let told = |trouble: &agents::event::Trouble| Trouble {
        reason: trouble.reason,
        message: trouble.message.to_string(),
        last_message: last_message.to_string(),
        resets_at: trouble.resets_at,
    };
    LaunchEnd::Exited {
        failed: exit != Exit::Code(0),
        trouble: summary.trouble.as_ref().map(told),
        question: summary.question.as_ref().map(told).map(Box::new),
        denial,
        failure,
        last_message: last_message.to_string(),
    }
}
