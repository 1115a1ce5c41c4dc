//! The agent's output: passed on byte for byte, and read on the way.

use crate::agents::event::Event;
use crate::agents::reader::{Reader, Summary};
use crate::gate::digest::Trail;
use crate::ledger::StepRow;
use crate::policy::name_of;
use crate::stuck::{Assessment, Lanes, Level};
use crate::system::{self, pump};
use std::process::ChildStdout;
use std::sync::atomic::AtomicBool;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

/// A longer line is passed on unread.
const MAX_LINE_BYTES: usize = 2 << 20;
const MAX_UNSAVED_STEPS: usize = 10_000;

/// What the reading thread has found, for the thread that decides.
#[derive(Default)]
pub struct Seen {
    pub summary: Summary,
    pub trail: Trail,
    pub unsaved_steps: Vec<StepRow>,
    pub warning: Option<Assessment>,
    pub stuck: Option<Assessment>,
    /// `None` before any output, and while a slow reader of ours holds it up.
    pub quiet_since: Option<Instant>,
    pub plain_lines: u64,
    pub has_ended: bool,
    pub write_error: Option<nix::Error>,
}

#[derive(Default)]
pub struct Stream {
    seen: Mutex<Seen>,
    news: Condvar,
    pub agent_has_exited: AtomicBool,
}

#[derive(Default)]
struct Lines {
    reader: Reader,
    lanes: Lanes,
    partial: Vec<u8>,
    /// A running hash of the line under way, once it is too long.
    overflow: Option<u64>,
}

impl Stream {
    pub fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().expect("no panic while locked")
    }

    /// Waits for a step or the end of the output.
    pub fn wait(&self, most: Duration) {
        let seen = self.seen();
        if seen.stuck.is_none() && seen.warning.is_none() {
            drop(self.news.wait_timeout(seen, most));
        }
    }

    pub fn relay(&self, pipe: ChildStdout) {
        let mut lines = Lines::default();
        pump::drain(pipe, &self.agent_has_exited, |chunk| {
            self.seen().quiet_since = None;
            let written = pump::pass_on(chunk);
            let mut seen = self.seen();
            let steps_before = seen.trail.steps;
            lines.read(chunk, &mut seen);
            (seen.quiet_since, seen.write_error) = (Some(Instant::now()), written.err());
            if seen.trail.steps > steps_before {
                self.news.notify_one();
            }
            written.is_ok()
        });
        let mut seen = self.seen();
        lines.read(b"\n", &mut seen);
        seen.has_ended = true;
        self.news.notify_one();
    }
}

impl Lines {
    fn read(&mut self, mut chunk: &[u8], seen: &mut Seen) {
        while !chunk.is_empty() {
            let end = memchr::memchr(b'\n', chunk);
            let (piece, rest) = chunk.split_at(end.map_or(chunk.len(), |at| at + 1));
            chunk = rest;
            if self.overflow.is_some() || self.partial.len() + piece.len() > MAX_LINE_BYTES {
                self.overflow = Some(
                    self.overflow.unwrap_or(seen.trail.steps).rotate_left(1)
                        ^ crate::text::hash(piece),
                );
            } else {
                self.partial.extend_from_slice(piece);
            }
            if end.is_some() {
                self.finish_line(seen);
            }
        }
        seen.summary.clone_from(&self.reader.summary);
    }

    fn finish_line(&mut self, seen: &mut Seen) {
        let Self {
            reader,
            lanes,
            partial,
            overflow,
        } = self;
        seen.plain_lines += u64::from(partial.len() > 1);
        let mut emit = |event: Event| {
            let Event::Step(step) = event else { return };
            let at = step.at.unwrap_or_else(system::now);
            let assessment = lanes.observe(&crate::stuck::step::Step {
                at: Some(at),
                ..step.clone()
            });
            let label = step.label(120);
            seen.trail.add(step, &label, &assessment);
            if seen.unsaved_steps.len() < MAX_UNSAVED_STEPS {
                let (failed, level) = (assessment.failed, name_of(assessment.level));
                seen.unsaved_steps.push(StepRow {
                    at: system::now(),
                    label,
                    failed,
                    level,
                });
            }
            match assessment.level {
                Level::Stuck => drop(seen.stuck.get_or_insert(assessment)),
                Level::Warning if assessment.is_first_warning => seen.warning = Some(assessment),
                _ => {}
            }
        };
        match overflow.take() {
            Some(identity) => reader.skip_long_line(identity, &mut emit),
            None => reader.read_line(partial, &mut emit),
        }
        partial.clear();
    }
}
