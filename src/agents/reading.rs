//! What a format's reader works with: the line at hand, and what the earlier lines left.

use super::event::{Event, Trouble, Usage};
use super::json::{self, Json};
use super::pairing::{EarlyResult, Pairing};
use super::speaker::Speaker;
use crate::policy::Reason;
use crate::stuck::step::Step;
use crate::text::Clean;
use std::{borrow::Cow, collections::VecDeque};

const MAX_RECENT_IDS: usize = 256;
const MAX_DENIED_TOOLS: usize = 20;
const TOOL_NAME_LENGTH: usize = 80;
const LAST_MESSAGE_LENGTH: usize = 600;

/// What is known of a run so far.
#[derive(Clone, Default)]
pub struct Summary {
    /// The name of the agent whose format the lines are in.
    pub agent_name: Option<&'static str>,
    /// Whether any line was of a known format.
    pub is_structured: bool,
    pub session_id: Option<String>,
    /// Where the agent says that it works.
    pub folder: Option<String>,
    /// The tools that its client refused to run, each once.
    pub denied_tools: Vec<String>,
    pub usage: Usage,
    /// Which figures cover the earlier launches of a resumed session too.
    pub counts_the_sessions_tokens: bool,
    pub counts_the_sessions_cost: bool,
    /// Work in the background, by hashes of its ids. A final result is not final while there is any.
    pub open_tasks: Vec<u64>,
    pub trouble: Option<Trouble>,
    /// A question that nobody answered. Unlike other trouble, going on does not undo it.
    pub question: Option<Trouble>,
    /// Set by the final result event, and cleared if work goes on after it.
    pub succeeded: Option<bool>,
    pub is_in_a_call: bool,
    pub last_message: Clean,
    /// Lines that look like JSON, and are broken or too long.
    pub unread_lines: u64,
}

impl Summary {
    /// Its final result has come, and nothing that it started is still at work.
    pub fn is_finished(&self) -> bool {
        self.succeeded.is_some() && self.open_tasks.is_empty()
    }

    /// As for a model whose price the client does not know.
    pub fn hides_its_cost(&self) -> bool {
        self.usage.cost_usd == Some(0.0) && self.usage.tokens > Some(0)
    }
}

/// A reader while it reads one line.
pub struct Reading<'a> {
    pub summary: &'a mut Summary,
    pub(super) pairing: &'a mut Pairing,
    /// The message that this line's calls belong to, if the format names it.
    pub(super) message: Option<u64>,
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
        if text.trim().is_empty() {
            return;
        }
        self.give_up_on_early_results();
        let speaker = Speaker::of(text);
        if speaker == Speaker::Person {
            for call in self.pairing.newly_unanswered() {
                (self.emit)(Event::Unanswered(call));
            }
        }
        self.emit(match speaker {
            Speaker::Person => Event::Prompt(text),
            Speaker::Notification => Event::Notification(text),
            Speaker::Client => Event::Instructions(text),
        });
    }

    pub fn thinking(&mut self, text: &str) {
        if !text.is_empty() {
            self.emit(Event::Thinking(text));
        }
    }

    /// The calls that follow on this line were made in the message of that id.
    pub fn in_message(&mut self, id: &str) {
        self.message = (!id.is_empty()).then(|| crate::text::hash(id));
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

    pub fn denied(&mut self, tool: &str) {
        let tool = Clean::new(tool).one_line(TOOL_NAME_LENGTH).to_string();
        let tools = &mut self.summary.denied_tools;
        if tools.len() < MAX_DENIED_TOOLS && !tools.contains(&tool) {
            tools.push(tool);
        }
    }

    pub fn finished(&mut self, succeeded: bool) {
        self.summary.succeeded = Some(succeeded);
        self.summary.is_in_a_call = false;
    }

    pub fn call(&mut self, id: &str, lane: &str, tool: &str, input: Cow<str>) {
        self.goes_on();
        let unnamed_message = self.pairing.message_of_next_call();
        let call = Step {
            id: Some(id.to_owned().into()),
            lane: lane.to_owned().into(),
            message: self.message.or(Some(unnamed_message)),
            tool: tool.to_owned().into(),
            input: input.into_owned().into(),
            ..Step::default()
        };
        self.emit(Event::Call(&call));
        self.pairing.open(call);
        self.summary.is_in_a_call = true;
        if let Some(early) = self.pairing.take_early_result(id) {
            self.result(id, early.output.into(), early.failed);
        }
    }

    pub fn take_call(&mut self, id: &str) -> Option<Step<'static>> {
        let call = self.pairing.close(id);
        self.summary.is_in_a_call = self.pairing.has_open_calls();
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

    /// For a format in which a result may be written before its call.
    pub fn result_in_any_order(&mut self, id: &str, output: Cow<str>, failed: Option<bool>) {
        if let Some(call) = self.take_call(id) {
            return self.step(Step {
                output: Some(output),
                failed,
                ..call
            });
        }
        let early = EarlyResult {
            id: id.into(),
            output: output.into_owned(),
            failed,
        };
        if let Some(oldest) = self.pairing.hold_back(early) {
            self.emit(Event::Unpaired(&oldest.output));
        }
    }

    pub(super) fn give_up_on_early_results(&mut self) {
        for result in self.pairing.take_early_results() {
            self.emit(Event::Unpaired(&result.output));
        }
    }

    pub fn step(&mut self, step: Step) {
        let at = step.at.or_else(|| json::time(self.line));
        let message = step.message.or(self.message);
        self.emit(Event::Step(&Step {
            at,
            message,
            ..step
        }));
    }
}
