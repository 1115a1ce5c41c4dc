//! Turns lines of any known format into events, and keeps what they add up to.

use super::event::Event;
use super::json::Json;
use super::reading::Reading;
use super::table::AGENTS;
use super::{messages, neutral};
use crate::stuck::step::Step;
use std::{borrow::Cow, collections::VecDeque};

pub use super::reading::Summary;

#[derive(Default)]
pub struct Reader {
    pub summary: Summary,
    /// A line has come that only the agent in the summary prints.
    is_agent_certain: bool,
    open_calls: VecDeque<Step<'static>>,
    /// The ids of recent messages and calls, for formats that write one several times.
    recent_ids: VecDeque<u64>,
}

impl Reader {
    /// A line that is not JSON, or of no known kind, is skipped.
    pub fn read_line(&mut self, line: &[u8], emit: &mut dyn FnMut(Event)) {
        if matches!(line.trim_ascii_start().first(), Some(b'{' | b'[')) {
            let line =
                str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::from);
            if let Ok(line) = serde_json::from_str::<Json>(&line) {
                self.read(&line, emit);
            }
        }
    }

    pub(super) fn read(&mut self, line: &Json, emit: &mut dyn FnMut(Event)) {
        let mut reading = Reading {
            summary: &mut self.summary,
            open_calls: &mut self.open_calls,
            recent_ids: &mut self.recent_ids,
            line,
            emit,
        };
        let agent = AGENTS.iter().find(|agent| (agent.read)(line, &mut reading));
        let is_known = agent.is_some()
            || neutral::read(line, &mut reading)
            || messages::read(line, &mut reading);
        self.summary.is_structured |= is_known;
        if let Some(agent) = agent
            && !self.is_agent_certain
        {
            self.summary.agent_name = Some(agent.name);
            self.is_agent_certain = !agent.is_format_imitated;
        }
    }

    /// A line too long to read most likely held a result, and one that nothing shows to be a repeat.
    pub fn skip_long_line(&mut self, identity: u64, emit: &mut dyn FnMut(Event)) {
        if let Some(call) = self.open_calls.pop_front() {
            emit(Event::Step(&Step {
                output: Some(format!("[unread result {identity}]").into()),
                ..call
            }));
        }
        self.summary.is_in_a_call = !self.open_calls.is_empty();
    }

    /// The calls that never got a result.
    pub fn unanswered(&mut self) -> impl Iterator<Item = Step<'static>> {
        self.open_calls.drain(..)
    }
}
