//! What a run keeps of each launch and of its own end, for `jev status` and the reports.

use super::{Next, Run};
use crate::config::typed_command;
use crate::ledger::{LaunchResult, Phase, RunEnd, State, Text};
use crate::policy::{Tested, name_of};
use crate::system::{self, signals, tree::Exit};
use anyhow::Result;

#[derive(Default)]
pub struct Record {
    /// The receipt of the latest launch that was permitted.
    launch: Option<String>,
    pub result: LaunchResult,
    /// The receipt of that launch's end.
    pub execution: Option<String>,
    /// The claim, once the work is verified.
    pub verified: Option<String>,
}

impl Run<'_> {
    pub(super) fn begin_the_record(&mut self) {
        let is_the_first = self.record.launch.is_none();
        let counted = self.engine.session.and_then(|session| {
            let command = is_the_first.then(|| typed_command(self.gate.settings.env));
            let count = self.gate.write(|tables| {
                if let Some(command) = &command {
                    tables.store_text(session, Text::Command, command)?;
                }
                tables.launch_count(session)
            });
            count.ok()
        });
        let number = counted.unwrap_or(0).max(self.record.result.number + 1);
        self.record = Record {
            launch: self.engine.launch.clone(),
            ..Record::default()
        };
        self.record.result.number = number;
        self.live.update(|figures| {
            figures.launch = number;
            figures.phase = None;
            figures.latest_call = Default::default();
        });
    }

    pub(super) fn withdraw_the_record(&mut self) {
        if let Some((session, launch)) = self.engine.session.zip(self.record.launch.take()) {
            let _ = self
                .gate
                .write(|tables| tables.withdraw_launch(session, &launch));
        }
    }

    pub(super) fn set_phase(&self, phase: Phase) {
        self.live.update(|figures| figures.phase = Some(phase));
        self.store_the_record(phase);
    }

    fn store_the_record(&self, phase: Phase) {
        if let Some((session, launch)) = self.engine.session.zip(self.record.launch.as_deref()) {
            let _ = self
                .gate
                .write(|tables| tables.store_result(session, launch, phase, &self.record.result));
        }
    }

    pub(super) fn show_tests(&self, tested: &Tested) {
        self.live
            .update(|figures| figures.tests = Some(tested.brief()));
    }

    pub(super) fn record_the_outcome(&mut self, next: &Result<Next>) {
        let end = self.end_of_the_run(next);
        if signals::is_stop_asked() {
            self.gate.tell("stopped by `jev stop`");
        }
        self.record.result.over_at.get_or_insert(system::now());
        self.record.result.run_end = end;
        self.store_the_record(Phase::Over);
    }

    fn end_of_the_run(&self, next: &Result<Next>) -> Option<RunEnd> {
        let failure = self.engine.state().run.failure.as_ref();
        let (state, detail) = match (next, &self.record.verified) {
            (Ok(Next::Again), _) => return None,
            (_, Some(claim)) => (State::Verified, claim.clone()),
            (Err(error), _) => (State::Stopped, format!("{error:#}")),
            // It is read once the hold has ended.
            (Ok(Next::Held), _) => {
                let hold = self.engine.state().holds.last();
                let reason = hold
                    .map(|hold| name_of(hold.cause.reason()))
                    .unwrap_or_default();
                (
                    State::Stopped,
                    format!("it was held ({reason}), and that hold has ended"),
                )
            }
            _ if signals::is_stop_asked() => (State::Stopped, "by `jev stop`".into()),
            _ if let Some(signal) = signals::received() => (State::Stopped, format!("by {signal}")),
            _ if self.outlet.error().is_some() => (
                State::Stopped,
                "the agent's output could not be written".into(),
            ),
            (Ok(Next::Exit(Exit::Signal(signal))), _) => {
                (State::Stopped, format!("the agent was ended by {signal}"))
            }
            _ if let Some(failure) = failure => (
                State::Finished,
                format!("the agent failed: {}", failure.words),
            ),
            (Ok(Next::Exit(exit)), _) => {
                let status = exit.status();
                (
                    State::Finished,
                    format!("the agent exited with status {status}; nothing was verified"),
                )
            }
        };
        Some(RunEnd { state, detail })
    }
}
