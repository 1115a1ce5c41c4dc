//! Starting one launch of the agent, with its input and output.

use super::Run;
use super::stream::{Stream, StreamState};
use super::watch::{Ending, Watcher};
use crate::agents::{self, event::Trouble, reader::Reader, reader::Source};
use crate::policy::{Action, Event};
use crate::system::tree::{Exit, GRACE};
use crate::system::{program::NotRunnable, pump, signals};
use anyhow::Result;
use nix::sys::signal::Signal;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

const BETWEEN_LOOKS: Duration = Duration::from_millis(25);

pub struct Watched {
    pub ending: Ending,
    pub exit: Exit,
    pub duration: Duration,
    pub stream: StreamState,
}

impl Run<'_> {
    pub(super) fn start_and_watch(&mut self, command: Command) -> Result<Watched> {
        let started = Instant::now();
        self.knows_its_folder = false;
        let (ending, exit, stream) = if self.plan.is_interactive {
            self.spawn(command)?;
            let (ending, exit) = self.wait_for_an_interactive_agent();
            (ending, exit, StreamState::default())
        } else {
            self.watch_a_headless_agent(command)?
        };
        Ok(Watched {
            duration: started.elapsed(),
            ending,
            exit,
            stream,
        })
    }

    fn spawn(&mut self, mut command: Command) -> Result<Child, NotRunnable> {
        let spawned = self.tree.spawn(&mut command, !self.plan.is_interactive);
        spawned.map_err(|error| NotRunnable::from_start(&self.plan.target.path, &error))
    }

    fn watch_a_headless_agent(
        &mut self,
        mut command: Command,
    ) -> Result<(Ending, Exit, StreamState)> {
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let rebuilds = self.plan.asks_for_the_stream;
        let mut reader = Reader::of(match self.agent {
            Some(found) if rebuilds || found.prints_json() => Source::Agent(found.agent),
            Some(_) => Source::Prose,
            None => Source::Unknown,
        });
        reader.printout = self
            .agent
            .filter(|_| rebuilds)
            .map(|found| found.printout());

        let _watch = signals::SuspensionWatch::start();
        let stream = Arc::new(Stream::default());
        stream.state().shows_calls = self.live.is_shown();
        let launched_at = crate::system::now();
        let mut child = self.spawn(command)?;
        if let Some(stdout) = child.stdout.take() {
            let (stream, outlet) = (stream.clone(), self.outlet.clone());
            std::thread::spawn(move || stream.relay(stdout, reader, &outlet));
        }
        let stderr_relay = child.stderr.take().map(|stderr| {
            let stream = stream.clone();
            std::thread::spawn(move || stream.relay_stderr(stderr))
        });
        let (ending, mut exit) = Watcher::new(self, &stream, launched_at).follow();

        let left_open = stderr_relay.and_then(|relay| relay.join().ok()?);
        if let Some(pipe) = left_open {
            pump::leave_to_stderr(pipe);
        }
        let mut state = std::mem::take(&mut *stream.state());
        if let (Exit::Code(_), Some(status)) = (exit, state.plain_status) {
            exit = Exit::Code(status);
        }
        // Even where its name leaves a doubt, since this only explains a failure.
        let named = agents::invocation(&self.plan.launch.command);
        let read_refusal = named.and_then(|found| found.agent.habits.refusal_on_stderr);
        if let Some(read) = read_refusal.filter(|_| exit != Exit::Code(0)) {
            explain_by_stderr(&mut state, read);
        }
        Ok((ending, exit, state))
    }

    /// It shares our terminal, which sends it Ctrl-C itself. Only a time limit that the user typed ends it.
    fn wait_for_an_interactive_agent(&mut self) -> (Ending, Exit) {
        let mut ending = Ending::ByItself;
        loop {
            match (signals::take_received(), self.tree.exit()) {
                (_, Some(exit @ Exit::Signal(signal))) => {
                    return (Ending::Interrupted(signal), exit);
                }
                (_, Some(exit)) => return (ending, exit),
                (Some(signal @ (Signal::SIGTERM | Signal::SIGHUP)), None) => {
                    self.tree.signal_child(signal);
                    ending = Ending::Interrupted(signal);
                }
                _ => std::thread::sleep(BETWEEN_LOOKS),
            }
            if !self.plan.names("--max-time") {
                continue;
            }
            let applied = self.apply(Event::Tick {
                spent: self.meter.spent(),
                is_finished: true,
                silence: None,
            });
            if matches!(applied.outcome.action, Action::Hold { .. }) {
                return (
                    Ending::Held(Box::new(applied)),
                    self.tree.end(Signal::SIGTERM, GRACE),
                );
            }
        }
    }
}

fn explain_by_stderr(state: &mut StreamState, read: fn(&str) -> Option<Trouble>) {
    let summary = &mut state.summary;
    if summary.succeeded.is_none() && summary.trouble.is_none() {
        summary.trouble = read(&state.stderr.end());
    }
}
