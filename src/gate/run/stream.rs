//! The agent's output: read on the way, and passed on byte for byte or as its plain command would print it.

use super::failure::Stderr;
use crate::agents::event::Event;
use crate::agents::reader::{Reader, Summary};
use crate::gate::{digest::Trail, feed::Feed};
use crate::ledger::StepRow;
use crate::stuck::{Assessment, Level, step::Step};
use crate::system::{self, outlet, outlet::Outlet, pump};
use crate::text::{Clean, terminal::printable};
use std::process::{ChildStderr, ChildStdout};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

/// A longer line is passed on unread.
const MAX_LINE_BYTES: usize = 2 << 20;
/// Where it would be lost, since it is not passed on.
const MAX_REBUILT_LINE_BYTES: usize = 64 << 20;
const LAST_MESSAGE_UNITS: usize = 300;
const CALL_UNITS: usize = 200;
const MAX_UNSAVED_STEPS: usize = 10_000;

/// What the reading thread has found, for the thread that decides.
#[derive(Default)]
pub struct StreamState {
    pub summary: Summary,
    pub trail: Trail,
    pub unsaved_steps: Vec<StepRow>,
    /// A step may have changed files since the last checkpoint.
    pub has_unsaved_edits: bool,
    pub warning: Option<Assessment>,
    pub stuck: Option<Assessment>,
    /// How often it has printed something.
    pub chunks: u64,
    /// By a slow reader of ours.
    pub blocked_writes: u32,
    /// Of any kind, but not empty ones.
    pub lines: u64,
    /// Of plain text, where it stands for the last message.
    last_line: Vec<u8>,
    /// Whether anyone sees the latest call.
    pub shows_calls: bool,
    pub latest_call: Clean,
    /// What the plain command would have exited with, where the stream's status differs.
    pub plain_status: Option<u8>,
    pub has_ended: bool,
    pub stderr: Stderr,
    pub has_stderr_ended: bool,
}

#[derive(Default)]
pub struct Stream {
    state: Mutex<StreamState>,
    news: Condvar,
    pub agent_has_exited: AtomicBool,
}

#[derive(Default)]
struct Lines {
    reader: Reader,
    feed: Feed,
    partial: Vec<u8>,
    /// A running hash of the line under way, once it is too long.
    overflow: Option<u64>,
    /// With a printout: what is to go to stdout.
    rebuilt: Vec<u8>,
    /// The line under way does not start as an event does.
    is_passed_on: bool,
}

impl Stream {
    pub fn state(&self) -> MutexGuard<'_, StreamState> {
        self.state.lock().expect("no panic while locked")
    }

    /// Waits for a step or the end of the output.
    pub fn wait(&self, most: Duration) {
        let state = self.state();
        if state.stuck.is_none() && state.warning.is_none() {
            drop(self.news.wait_timeout(state, most));
        }
    }

    /// Each chunk is read before it is passed on, and once the agent has exited nothing waits for our reader.
    pub fn relay(&self, pipe: ChildStdout, reader: Reader, outlet: &Outlet) {
        let mut lines = Lines {
            reader,
            ..Lines::default()
        };
        pump::drain(pipe, &self.agent_has_exited, |chunk| {
            let mut state = self.state();
            let steps_before = state.trail.steps;
            lines.read(chunk, &mut state);
            state.chunks += 1;
            if state.trail.steps > steps_before || state.stuck.is_some() {
                self.news.notify_one();
            }
            drop(state);
            match lines.reader.printout {
                Some(_) => self.print(&mut lines, outlet),
                None => self.write(outlet, chunk),
            }
            outlet.error().is_none()
        });
        lines.finish(&mut self.state());
        self.print(&mut lines, outlet);
        self.state().has_ended = true;
        self.news.notify_one();
    }

    fn print(&self, lines: &mut Lines, outlet: &Outlet) {
        if let Some((printout, stderr)) = lines.reader.printout.as_mut().zip(outlet::stderr()) {
            let progress = printable(&std::mem::take(&mut printout.stderr));
            self.write(&stderr, progress.as_bytes());
        }
        self.write(outlet, &std::mem::take(&mut lines.rebuilt));
    }

    fn write(&self, outlet: &Outlet, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.state().blocked_writes += 1;
            outlet.write(bytes, || self.agent_has_exited.load(Ordering::Acquire));
            self.state().blocked_writes -= 1;
        }
    }

    /// Returns the pipe if a process that outlives the agent still holds it.
    pub fn relay_stderr(&self, pipe: ChildStderr) -> Option<std::fs::File> {
        let ours = outlet::stderr();
        let left_open = pump::drain(pipe, &self.agent_has_exited, |chunk| {
            self.state().stderr.keep(chunk);
            if let Some(ours) = &ours {
                self.write(ours, chunk);
            }
            true
        });
        self.state().has_stderr_ended = true;
        left_open
    }
}

impl Lines {
    fn read(&mut self, mut chunk: &[u8], state: &mut StreamState) {
        let rebuilds = self.reader.printout.is_some();
        let max_bytes = if rebuilds {
            MAX_REBUILT_LINE_BYTES
        } else {
            MAX_LINE_BYTES
        };
        while !chunk.is_empty() {
            let end = memchr::memchr(b'\n', chunk);
            let (piece, rest) = chunk.split_at(end.map_or(chunk.len(), |at| at + 1));
            chunk = rest;
            if self.partial.is_empty() {
                self.is_passed_on = rebuilds && !piece.starts_with(b"{");
            }
            if self.is_passed_on {
                self.rebuilt.extend_from_slice(piece);
            }
            if self.overflow.is_some() || self.partial.len() + piece.len() > max_bytes {
                let so_far = self.overflow.unwrap_or(state.trail.steps);
                self.overflow = Some(so_far.rotate_left(1) ^ crate::text::hash(piece));
            } else {
                self.partial.extend_from_slice(piece);
            }
            if end.is_some() {
                self.finish_line(state);
            }
        }
        state.summary.clone_from(&self.reader.summary);
    }

    fn finish(&mut self, state: &mut StreamState) {
        self.finish_line(state);
        state.summary.clone_from(&self.reader.summary);
        if let Some(printout) = &mut self.reader.printout {
            printout.finish();
            self.rebuilt
                .extend(std::mem::take(&mut printout.stdout).bytes());
            state.plain_status = printout.status;
        }
    }

    fn finish_line(&mut self, state: &mut StreamState) {
        if !matches!(self.partial[..], [] | [b'\n']) {
            state.lines += 1;
            if !self.reader.summary.is_structured {
                state.last_line.clone_from(&self.partial);
            }
        }
        let mut emit = |event: Event| {
            if let (Event::Call(call) | Event::Step(call), true) = (&event, state.shows_calls) {
                state.latest_call = call.label(CALL_UNITS);
            }
            let Some(assessment) = self.feed.read(&event, Some(system::now())) else {
                return;
            };
            if let Event::Step(step) = event {
                state.add_step(step, &assessment);
            }
            state.add_alarm(assessment);
        };
        let is_an_event = match self.overflow.take() {
            Some(identity) => {
                self.reader.skip_long_line(identity, &mut emit);
                true
            }
            None => self.reader.read_line(&self.partial, &mut emit),
        };
        // An agent that is ended may leave half an event.
        let is_cut_off = self.reader.summary.is_structured && !self.partial.ends_with(b"\n");
        if let Some(printout) = &mut self.reader.printout {
            self.rebuilt
                .extend(std::mem::take(&mut printout.stdout).bytes());
            if !is_an_event && !self.is_passed_on && !is_cut_off {
                self.rebuilt.extend_from_slice(&self.partial);
            }
        }
        self.partial.clear();
    }
}

impl StreamState {
    pub fn last_message(&self) -> Clean {
        match self.summary.is_structured {
            true => self.summary.last_message.one_line(LAST_MESSAGE_UNITS),
            false => {
                Clean::new(String::from_utf8_lossy(&self.last_line)).one_line(LAST_MESSAGE_UNITS)
            }
        }
    }

    fn add_step(&mut self, step: &Step, assessment: &Assessment) {
        let row = crate::gate::feed::step_row(step, assessment);
        self.has_unsaved_edits |= assessment.may_have_edited;
        self.trail.add(step, &row.label, assessment);
        if self.unsaved_steps.len() < MAX_UNSAVED_STEPS {
            self.unsaved_steps.push(row);
        }
    }

    fn add_alarm(&mut self, assessment: Assessment) {
        if assessment.level == Level::Stuck {
            self.stuck.get_or_insert(assessment);
        } else if assessment.is_first_warning {
            self.warning = Some(assessment);
        }
    }
}
