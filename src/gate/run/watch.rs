//! Staying beside one launch of the agent, and ending it when there is cause.

use super::saving::StepClock;
use super::stream::{Stream, StreamState};
use super::{Run, notices};
use crate::gate::{announce, digest::Digest, engine::Applied, feed};
use crate::policy::{Action, Event, Silence};
use crate::stuck::Assessment;
use crate::system::tree::{Exit, GRACE, Tree};
use crate::system::{self, Millis, program::NotRunnable, signals};
use anyhow::Result;
use nix::sys::signal::Signal;
use std::io::IsTerminal;
use std::process::{Command, Stdio};
use std::sync::{Arc, atomic::Ordering};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(25);
const SHORTEST_NAP: Duration = Duration::from_micros(200);
const SAVE_INTERVAL: Duration = Duration::from_millis(250);
/// An agent that the person interrupted may need a while to save its session.
const GRACE_AFTER_INTERRUPTION: Duration = Duration::from_secs(10);
/// A banner may come before a stream, so this many lines prove nothing until the agent has ended.
const BANNER_LINES: u64 = 20;

pub enum Ending {
    /// It exited, or stayed alive after its final result.
    ByItself,
    Held(Box<Applied>),
    Interrupted(Signal),
    OutputFailed(nix::Error),
}

pub struct Watched {
    pub ending: Ending,
    pub exit: Exit,
    pub duration: Duration,
    pub stream: StreamState,
}

pub(super) fn watch(run: &mut Run, mut command: Command) -> Result<Watched> {
    let plan = run.plan;
    let started = Instant::now();
    let launched_at = system::now();
    run.knows_its_folder = false;
    if run.stdin.is_some() {
        command.stdin(Stdio::piped());
    }
    if !plan.is_interactive {
        command.stdout(Stdio::piped());
        if std::io::stdin().is_terminal() {
            command.stdin(Stdio::null());
        }
    }
    let mut tree = Tree::spawn(&mut command, !plan.is_interactive)
        .map_err(|error| NotRunnable::from_start(&plan.target.path, &error))?;
    if let Some((spool, stdin)) = run.stdin.as_ref().zip(tree.child.stdin.take()) {
        spool.feed(stdin);
    }
    let stream = Arc::new(Stream::default());
    let (ending, exit) = match tree.child.stdout.take() {
        Some(stdout) => {
            let relaying = stream.clone();
            std::thread::spawn(move || relaying.relay(stdout));
            Watcher {
                run,
                stream: &stream,
                started,
                launched_at,
                has_followed: false,
                saved_at: started,
                step_clock: StepClock::start(),
            }
            .follow(&mut tree)
        }
        None => wait_interactive(&mut tree),
    };
    let stream = std::mem::take(&mut *stream.state());
    Ok(Watched {
        ending,
        exit,
        duration: started.elapsed(),
        stream,
    })
}

/// An interactive agent shares our terminal, which sends it Ctrl-C itself. It is never ended.
fn wait_interactive(tree: &mut Tree) -> (Ending, Exit) {
    let mut ending = Ending::ByItself;
    loop {
        match (signals::take_received(), tree.exit()) {
            (_, Some(exit @ Exit::Signal(signal))) => return (Ending::Interrupted(signal), exit),
            (_, Some(exit)) => return (ending, exit),
            (Some(signal @ (Signal::SIGTERM | Signal::SIGHUP)), None) => {
                tree.signal_child(signal);
                ending = Ending::Interrupted(signal);
            }
            _ => std::thread::sleep(TICK),
        }
    }
}

struct Watcher<'a, 'b> {
    run: &'a mut Run<'b>,
    stream: &'a Stream,
    started: Instant,
    launched_at: Millis,
    has_followed: bool,
    saved_at: Instant,
    step_clock: StepClock,
}

impl Watcher<'_, '_> {
    fn follow(&mut self, tree: &mut Tree) -> (Ending, Exit) {
        let mut ending = self.until_the_end(tree);
        let exit = match (&ending, tree.exit()) {
            (Ending::ByItself, Some(exit)) => exit,
            (Ending::ByItself, None) => {
                // It lingered, so its final result stands for its status.
                let has_succeeded = self.stream.state().summary.succeeded == Some(true);
                tree.end(Signal::SIGINT, GRACE);
                Exit::Code(u8::from(!has_succeeded))
            }
            (Ending::Interrupted(signal), _) => tree.end(*signal, GRACE_AFTER_INTERRUPTION),
            (Ending::Held(_) | Ending::OutputFailed(_), _) => tree.end(Signal::SIGINT, GRACE),
        };
        self.wait_for_the_last_output();
        self.go_where_it_works();
        if matches!(ending, Ending::ByItself) {
            // Its last steps may have come with its exit.
            let write_error = self.stream.state().write_error;
            ending = self
                .report_alarms()
                .or(write_error.map(Ending::OutputFailed))
                .unwrap_or(ending);
        }
        self.say_if_plain_text(0);
        self.say_if_lines_were_unread();
        self.save_steps();
        (ending, exit)
    }

    fn until_the_end(&mut self, tree: &mut Tree) -> Ending {
        loop {
            if let Some(signal) = signals::received() {
                return Ending::Interrupted(signal);
            }
            if let Some(error) = self.stream.state().write_error {
                return Ending::OutputFailed(error);
            }
            if tree.exit().is_some() {
                return Ending::ByItself;
            }
            self.go_where_it_works();
            if let Some(held) = self.report_alarms().or_else(|| self.tick()) {
                return held;
            }
            if self.has_lingered() {
                return Ending::ByItself;
            }
            if self.saved_at.elapsed() >= SAVE_INTERVAL {
                self.save_steps();
            }
            if self.step_clock.is_due(&self.stream.state()) {
                self.stream.state().has_unsaved_edits = false;
                self.step_clock = self.run.save_a_step();
                continue;
            }
            self.say_if_plain_text(BANNER_LINES);
            // An agent that has closed its output is about to exit.
            let has_ended = self.stream.state().has_ended;
            self.stream.wait(if has_ended {
                (self.started.elapsed() / 20).min(TICK)
            } else {
                TICK
            });
        }
    }

    fn go_where_it_works(&mut self) {
        if self.has_followed {
            return;
        }
        let folder = self.stream.state().summary.folder.clone();
        if let Some(folder) = folder {
            self.has_followed = true;
            self.run.follow(folder.as_ref(), self.launched_at);
        }
    }

    /// All of the output is passed on, however slowly it is read, unless the person has asked us to stop.
    fn wait_for_the_last_output(&self) {
        self.stream.agent_has_exited.store(true, Ordering::Release);
        let exited_at = Instant::now();
        while !self.stream.state().has_ended {
            if signals::received().is_some() && exited_at.elapsed() >= GRACE {
                return;
            }
            std::thread::sleep((exited_at.elapsed() / 10).clamp(SHORTEST_NAP, TICK));
        }
    }

    /// Only a hold ends the launch.
    fn ending_of(&self, applied: Applied) -> Option<Ending> {
        announce::unenforced_hold(self.run.gate, &applied);
        matches!(applied.outcome.action, Action::Hold { .. })
            .then(|| Ending::Held(Box::new(applied)))
    }

    fn report_alarms(&mut self) -> Option<Ending> {
        let (warning, stuck) = {
            let mut state = self.stream.state();
            (state.warning.take(), state.stuck.take())
        };
        if let Some(warning) = warning {
            self.run.gate.tell(&format!("warning: {}", warning.why));
            let detail = warning.why.to_string();
            let event = Event::Warned {
                detail,
                lane: None,
                is_overtaken: stuck.is_some(),
            };
            if let Some(held) = self.report(event, &warning) {
                return Some(held);
            }
        }
        let stuck = stuck?;
        self.report(feed::alarm(&stuck, None)?, &stuck)
    }

    fn report(&mut self, event: Event, assessment: &Assessment) -> Option<Ending> {
        let launch = &self.run.plan.launch;
        let trail = self.stream.state().trail.clone();
        let asked = || {
            let digest = Digest::default()
                .fact("From the user", &*launch.digest)
                .trail(&trail);
            launch.asked_with(&digest.fact("Warning", &*assessment.why).finish())
        };
        let applied = self.run.engine.apply(event, &asked);
        self.ending_of(applied)
    }

    fn tick(&mut self) -> Option<Ending> {
        let event = {
            let state = self.stream.state();
            Event::Tick {
                spent: self.run.meter.spent_with(&state),
                is_finished: state.summary.succeeded.is_some() || state.has_ended,
                silence: self.silence(&state),
            }
        };
        let applied = self.run.apply(event);
        self.ending_of(applied)
    }

    /// `None` where silence means nothing: in plain text, after the final result, or while our own reader is slow.
    fn silence(&self, state: &StreamState) -> Option<Silence> {
        let is_yet_to_stream =
            self.run.agent.is_some() && !self.run.said_plain_text && state.lines == 0;
        let is_streaming = state.summary.is_structured || is_yet_to_stream;
        if !is_streaming || state.summary.succeeded.is_some() {
            return None;
        }
        let since = state
            .quiet_since
            .or(is_yet_to_stream.then_some(self.started))?;
        Some(Silence {
            length: since.elapsed(),
            is_in_a_call: state.summary.is_in_a_call,
        })
    }

    fn has_lingered(&self) -> bool {
        let state = self.stream.state();
        state.summary.succeeded.is_some()
            && state
                .quiet_since
                .is_some_and(|since| since.elapsed() >= self.run.plan.linger)
    }

    fn save_steps(&mut self) {
        let steps = std::mem::take(&mut self.stream.state().unsaved_steps);
        if !steps.is_empty() {
            self.run.engine.keep_if_live(|tables, session| {
                steps
                    .iter()
                    .try_for_each(|step| tables.add_step(session, step))
            });
        }
        self.saved_at = Instant::now();
    }

    fn say_if_lines_were_unread(&self) {
        let summary = &self.stream.state().summary;
        if let Some(unread) =
            crate::agents::unread_notice(summary.unread_lines).filter(|_| summary.is_structured)
        {
            self.run
                .gate
                .tell(&format!("of the agent's stream, {unread}"));
        }
    }

    fn say_if_plain_text(&mut self, after_lines: u64) {
        let state = self.stream.state();
        if !self.run.said_plain_text && !state.summary.is_structured && state.lines > after_lines {
            self.run.said_plain_text = true;
            self.run.gate.tell(&notices::plain_text(self.run.agent));
        }
    }
}
