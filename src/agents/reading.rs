//! What a format's reader works with: the line at hand, and what the earlier lines left.

use super::event::{Event, Trouble, Usage};
use super::json::{self, Json};
use crate::policy::Reason;
use crate::stuck::step::Step;
use crate::text::Clean;
use std::{borrow::Cow, collections::VecDeque};

/// Calls whose results never come must not pile up.
const MAX_OPEN_CALLS: usize = 64;
const MAX_OPEN_BYTES: usize = 4 << 20;
const MAX_RECENT_IDS: usize = 256;
const LAST_MESSAGE_LENGTH: usize = 600;

/// What is known of a run so far.
#[derive(Clone, Default)]
pub struct Summary {
    /// The name of the agent whose format the lines are in.
    pub agent_name: Option<&'static str>,
    /// Whether any line was of a known format.
    pub is_structured: bool,
    pub session_id: Option<String>,
    pub usage: Usage,
    /// The usage covers the earlier launches of a resumed session too.
    pub usage_is_cumulative: bool,
    pub trouble: Option<Trouble>,
    /// A question that nobody answered. Unlike other trouble, going on does not undo it.
    pub question: Option<Trouble>,
    /// Set by the final result event, and cleared if work goes on after it.
    pub succeeded: Option<bool>,
    pub is_in_a_call: bool,
    pub last_message: Clean,
}

/// A reader while it reads one line.
pub struct Reading<'a> {
    pub summary: &'a mut Summary,
    pub(super) open_calls: &'a mut VecDeque<Step<'static>>,
    pub(super) recent_ids: &'a mut VecDeque<u64>,
    pub(super) line: &'a Json<'a>,
    pub(super) emit: &'a mut dyn FnMut(Event),
}

impl Reading<'_> {
    pub fn emit(&mut self, event: Event) {
        (self.emit)(event);
    }

    pub fn session(&mut self, id: &str) {
        if self.summary.session_id.is_none() && !id.is_empty() {
            self.summary.session_id = Some(id.into());
            self.emit(Event::Session(id));
        }
    }

    /// Whether this is the first line with that id.
    pub fn is_first(&mut self, kind: &str, id: &str) -> bool {
        let key = crate::text::hash(kind) ^ crate::text::hash(id);
        let is_first = id.is_empty() || !self.recent_ids.contains(&key);
        if is_first {
            self.recent_ids.truncate(MAX_RECENT_IDS - 1);
            self.recent_ids.push_front(key);
        }
        is_first
    }

    pub fn prompt(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.emit(Event::Prompt(text));
        }
    }

    pub fn instructions(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.emit(Event::Instructions(text));
        }
    }

    pub fn text(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.goes_on();
            self.summary.last_message = Clean::new(text).ends(LAST_MESSAGE_LENGTH);
            self.emit(Event::Text(text));
        }
    }

    /// The model answered, so whatever error came before was got over.
    pub fn goes_on(&mut self) {
        self.summary.trouble = None;
        self.summary.succeeded = None;
    }

    pub fn add_usage(&mut self, tokens: Option<u64>, cost_usd: Option<f64>) {
        self.summary.usage = self.summary.usage.plus(Usage { tokens, cost_usd });
    }

    /// A vague report does not replace a precise one.
    pub fn trouble(&mut self, trouble: Trouble) {
        let earlier = self.summary.trouble.take();
        let resets_at = trouble
            .resets_at
            .or(earlier.as_ref().and_then(|earlier| earlier.resets_at));
        let trouble = match earlier {
            Some(earlier) if trouble.reason == Reason::AgentError => earlier,
            _ => trouble,
        };
        self.summary.trouble = Some(Trouble {
            resets_at,
            ..trouble
        });
    }

    pub fn finished(&mut self, succeeded: bool) {
        self.summary.succeeded = Some(succeeded);
        self.summary.is_in_a_call = false;
    }

    pub fn call(&mut self, id: &str, lane: &str, tool: &str, input: Cow<str>) {
        self.goes_on();
        let held_bytes =
            |calls: &VecDeque<Step>| calls.iter().map(|call| call.input.len()).sum::<usize>();
        while self.open_calls.len() >= MAX_OPEN_CALLS
            || held_bytes(self.open_calls) > MAX_OPEN_BYTES
        {
            self.open_calls.pop_front();
        }
        self.open_calls.push_back(Step {
            id: Some(id.to_owned().into()),
            lane: lane.to_owned().into(),
            tool: tool.to_owned().into(),
            input: input.into_owned().into(),
            ..Step::default()
        });
        self.summary.is_in_a_call = true;
    }

    pub fn take_call(&mut self, id: &str) -> Option<Step<'static>> {
        let position = self
            .open_calls
            .iter()
            .position(|call| call.id.as_deref() == Some(id))?;
        let call = self.open_calls.remove(position);
        self.summary.is_in_a_call = !self.open_calls.is_empty();
        call
    }

    /// A result whose call is unknown is not paired by guesswork.
    pub fn result(&mut self, id: &str, output: Cow<str>, failed: Option<bool>) {
        match self.take_call(id) {
            Some(call) => self.step(Step {
                output: Some(output),
                failed,
                ..call
            }),
            None => self.emit(Event::Unpaired(&output)),
        }
    }

    pub fn step(&mut self, step: Step) {
        let at = step.at.or_else(|| json::time(self.line));
        self.emit(Event::Step(&Step { at, ..step }));
    }
}
