//! Staying beside one launch of a headless agent, and ending it when there is cause.

use super::quiet::QuietClock;
use super::saving::StepClock;
use super::stream::{Stream, StreamState};
use super::{Run, notices};
use crate::agents::Invocation;
use crate::gate::{announce, digest::Digest, engine::Applied, feed};
use crate::policy::{Action, Event, Remedy, Silence};
use crate::stuck::Assessment;
use crate::system::tree::{Exit, GRACE};
use crate::system::{self, Millis, outlet, signals};
use nix::sys::signal::Signal;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(25);
const SHORTEST_NAP: Duration = Duration::from_micros(200);
const SAVE_INTERVAL: Duration = Duration::from_millis(250);
/// An agent that the person interrupted may need a while to save its session.
const GRACE_AFTER_INTERRUPTION: Duration = Duration::from_secs(10);
/// A banner may come before a stream, so this many lines prove nothing until the agent has ended.
const BANNER_LINES: u64 = 20;
const STDIN_PATIENCE: Duration = Duration::from_secs(30);

pub enum Ending {
    /// It exited, or stayed alive after its final result.
    ByItself,
    Held(Box<Applied>),
    /// For this loop. Another launch may follow.
    Looped(String),
    Interrupted(Signal),
    OutputFailed,
}

pub(super) struct Watcher<'a, 'b> {
    run: &'a mut Run<'b>,
    stream: &'a Stream,
    started: Instant,
    launched_at: Millis,
    has_followed: bool,
    has_looked_at_stdin: bool,
    saved_at: Instant,
    saved_cost_usd: Option<f64>,
    step_clock: StepClock,
    quiet: QuietClock,
}

impl<'a, 'b> Watcher<'a, 'b> {
    pub fn new(run: &'a mut Run<'b>, stream: &'a Stream, launched_at: Millis) -> Self {
        Self {
            started: Instant::now(),
            has_followed: false,
            has_looked_at_stdin: false,
            saved_at: Instant::now(),
            saved_cost_usd: None,
            step_clock: StepClock::start(),
            quiet: QuietClock::start(),
            run,
            stream,
            launched_at,
        }
    }

    pub fn follow(&mut self) -> (Ending, Exit) {
        let mut ending = self.until_the_end();
        let tree = &mut self.run.tree;
        let exit = match (&ending, tree.exit()) {
            (Ending::ByItself, Some(exit)) => exit,
            (Ending::ByItself, None) => self.end_a_lingering_agent(),
            (Ending::Interrupted(signal), _) => tree.end(*signal, GRACE_AFTER_INTERRUPTION),
            (Ending::Held(_) | Ending::Looped(_) | Ending::OutputFailed, _) => {
                tree.end(Signal::SIGINT, GRACE)
            }
        };
        self.wait_for_the_last_output();
        self.go_where_it_works();
        if matches!(ending, Ending::ByItself) {
            // Its last steps may have come with its exit.
            let failed = self.run.outlet.error().map(|_| Ending::OutputFailed);
            ending = self.report_alarms().or(failed).unwrap_or(ending);
        }
        if let Ending::Looped(repetition) = &ending {
            let number = self.run.record.result.number;
            self.run
                .gate
                .tell(&format!("ended launch {number}: {repetition}"));
        }
        // What a failed launch has printed is most likely an error, and says nothing of its format.
        if exit == Exit::Code(0) || !self.run.plan.asks_for_the_stream {
            self.say_if_plain_text(0);
        }
        self.say_if_lines_were_unread();
        self.save_steps();
        (ending, exit)
    }

    /// Its final result stands for its status.
    fn end_a_lingering_agent(&mut self) -> Exit {
        let has_succeeded = self.stream.state().summary.succeeded == Some(true);
        self.run.gate.tell(&format!(
            "the agent has been quiet for {} since its final result, so it is ended (--linger)",
            humantime::format_duration(self.run.plan.linger)
        ));
        self.run.tree.end(Signal::SIGINT, GRACE);
        Exit::Code(u8::from(!has_succeeded))
    }

    fn until_the_end(&mut self) -> Ending {
        loop {
            self.run.tree.stop_if_asked();
            if let Some(signal) = signals::received() {
                return Ending::Interrupted(signal);
            }
            if self.run.outlet.error().is_some() {
                return Ending::OutputFailed;
            }
            if self.run.tree.exit().is_some() {
                return Ending::ByItself;
            }
            self.go_where_it_works();
            self.listen();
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

    fn listen(&mut self) {
        let state = self.stream.state();
        self.quiet.look(state.chunks, state.blocked_writes > 0);
        let patience = STDIN_PATIENCE.min(self.run.plan.limits.silence / 2);
        let is_late =
            state.chunks == 0 && self.quiet.length >= patience && !self.run.said_plain_text;
        drop(state);
        if is_late
            && !std::mem::replace(&mut self.has_looked_at_stdin, true)
            && system::is_stdin_left_open()
        {
            self.run.gate.tell(
                "the agent has printed nothing yet, and may be waiting for the end of stdin, which is open; \
                if it needs none, add </dev/null",
            );
        }
    }

    fn wait_for_the_last_output(&self) {
        self.stream.agent_has_exited.store(true, Ordering::Release);
        let exited_at = Instant::now();
        while !self.stream.state().has_ended || !self.stream.state().has_stderr_ended {
            std::thread::sleep((exited_at.elapsed() / 10).clamp(SHORTEST_NAP, TICK));
        }
        self.run
            .outlet
            .flush(|| exited_at.elapsed() >= outlet::PATIENCE);
    }

    fn ending_of(&self, applied: Applied) -> Option<Ending> {
        announce::unenforced_hold(self.run.gate, &applied);
        match &applied.outcome.action {
            Action::Hold { .. } => Some(Ending::Held(Box::new(applied))),
            Action::Recover(Remedy::EndLaunch(repetition)) => {
                Some(Ending::Looped(repetition.clone()))
            }
            _ => None,
        }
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
            let spent = self.run.meter.spent_with(&state);
            self.run.live.update(|figures| {
                figures.steps = spent.steps;
                figures.cost_usd = spent.cost_usd;
                figures.latest_call.clone_from(&state.latest_call);
            });
            Event::Tick {
                spent,
                is_finished: state.summary.is_finished() || state.has_ended,
                silence: self.silence(&state),
            }
        };
        let applied = self.run.apply(event);
        self.ending_of(applied)
    }

    /// `None` where silence means nothing: in plain text, unless the user has asked, and after the final result.
    fn silence(&self, state: &StreamState) -> Option<Silence> {
        let summary = &state.summary;
        let is_yet_to_stream =
            self.run.agent.is_some() && !self.run.said_plain_text && state.lines == 0;
        let is_streaming = (summary.is_structured || is_yet_to_stream) && !summary.is_finished();
        (is_streaming || self.run.plan.names("--max-silence") && !self.can_linger(state)).then_some(
            Silence {
                length: self.quiet.length,
                is_in_a_call: summary.is_in_a_call || !summary.open_tasks.is_empty(),
            },
        )
    }

    /// A script may have more to do after its agent, and an agent that takes prompts from stdin may get another.
    fn can_linger(&self, state: &StreamState) -> bool {
        let awaits_input = |found: Invocation| {
            found.has_flag(found.agent.habits.more_input_flag) && system::is_stdin_left_open()
        };
        state.summary.is_finished() && self.run.agent.is_some_and(|found| !awaits_input(found))
    }

    fn has_lingered(&self) -> bool {
        self.can_linger(&self.stream.state()) && self.quiet.length >= self.run.plan.linger
    }

    fn save_steps(&mut self) {
        let (steps, cost_usd) = {
            let mut state = self.stream.state();
            let usage = self.run.meter.usage_of(&state.summary);
            (std::mem::take(&mut state.unsaved_steps), usage.cost_usd)
        };
        if !steps.is_empty() || cost_usd != self.saved_cost_usd {
            self.saved_cost_usd = cost_usd;
            let engine = &self.run.engine;
            engine.keep_if_live(|tables, session| {
                if let Some((launch, cost_usd)) = engine.launch.as_ref().zip(cost_usd) {
                    tables.set_cost(session, launch, cost_usd)?;
                }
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
            self.run.gate.tell(&notices::plain_text(self.run.plan));
        }
    }
}
