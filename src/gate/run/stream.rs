//! The agent's output: passed on byte for byte, and read on the way.

use crate::agents::event::Event;
use crate::agents::reader::{Reader, Source, Summary};
use crate::gate::{digest::Trail, feed::Feed};
use crate::ledger::StepRow;
use crate::stuck::{Assessment, Level, step::Step};
use crate::system::{self, outlet::Outlet, pump};
use std::io::Write;
use std::process::{ChildStderr, ChildStdout};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

/// A longer line is passed on unread.
const MAX_LINE_BYTES: usize = 2 << 20;
const KEPT_STDERR_BYTES: usize = 4096;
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
    pub is_held_up: bool,
    /// Of any kind, but not empty ones.
    pub lines: u64,
    /// Of plain text, where it stands for the last message.
    pub last_line: Vec<u8>,
    pub has_ended: bool,
    pub stderr_tail: Vec<u8>,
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
    pub fn relay(&self, pipe: ChildStdout, source: Source, outlet: &Outlet) {
        let mut lines = Lines {
            reader: Reader::of(source),
            ..Lines::default()
        };
        pump::drain(pipe, &self.agent_has_exited, |chunk| {
            let mut state = self.state();
            let steps_before = state.trail.steps;
            lines.read(chunk, &mut state);
            state.chunks += 1;
            state.is_held_up = true;
            if state.trail.steps > steps_before || state.stuck.is_some() {
                self.news.notify_one();
            }
            drop(state);
            outlet.write(chunk, || self.agent_has_exited.load(Ordering::Acquire));
            self.state().is_held_up = false;
            outlet.error().is_none()
        });
        let mut state = self.state();
        lines.read(b"\n", &mut state);
        state.has_ended = true;
        self.news.notify_one();
    }

    /// For an agent that tells of its refusals there alone.
    pub fn relay_stderr(&self, pipe: ChildStderr) {
        pump::drain(pipe, &self.agent_has_exited, |chunk| {
            {
                let tail = &mut self.state().stderr_tail;
                tail.extend_from_slice(chunk);
                tail.drain(..tail.len().saturating_sub(KEPT_STDERR_BYTES));
            }
            let _ = std::io::stderr().write_all(chunk);
            true
        });
    }
}

impl Lines {
    fn read(&mut self, mut chunk: &[u8], state: &mut StreamState) {
        while !chunk.is_empty() {
            let end = memchr::memchr(b'\n', chunk);
            let (piece, rest) = chunk.split_at(end.map_or(chunk.len(), |at| at + 1));
            chunk = rest;
            if self.overflow.is_some() || self.partial.len() + piece.len() > MAX_LINE_BYTES {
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

    fn finish_line(&mut self, state: &mut StreamState) {
        if self.partial.len() > 1 {
            state.lines += 1;
            if !self.reader.summary.is_structured {
                state.last_line.clone_from(&self.partial);
            }
        }
        let mut emit = |event: Event| {
            let Some(assessment) = self.feed.read(&event, Some(system::now())) else {
                return;
            };
            if let Event::Step(step) = event {
                state.add_step(step, &assessment);
            }
            state.add_alarm(assessment);
        };
        match self.overflow.take() {
            Some(identity) => self.reader.skip_long_line(identity, &mut emit),
            None => self.reader.read_line(&self.partial, &mut emit),
        }
        self.partial.clear();
    }
}

impl StreamState {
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
