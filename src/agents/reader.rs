//! Turns lines of any known format into events, and keeps what they add up to.

use super::agent::Agent;
use super::event::Event;
use super::json::{Json, Loose, without_lone_surrogates};
use super::pairing::Pairing;
use super::plain::{self, Printout};
use super::reading::Reading;
use super::table::AGENTS;
use super::{atif, messages, neutral};
use crate::stuck::step::Step;
use std::{borrow::Cow, collections::VecDeque};

pub use super::reading::Summary;

/// Who has written the lines.
#[derive(Clone, Copy, Default)]
pub enum Source {
    /// A record of any known format.
    #[default]
    File,
    /// A program that may print a known stream, or anything else.
    Unknown,
    Agent(&'static Agent),
    /// An agent that was not asked for JSON. What looks like an event is a quotation.
    Prose,
}

#[derive(Default)]
pub struct Reader {
    pub summary: Summary,
    /// Set where the stream was asked for in the user's place.
    pub printout: Option<Printout>,
    /// The first working directory that a file records.
    pub first_folder: Option<String>,
    source: Source,
    /// A line has come that only the agent in the summary prints.
    is_agent_certain: bool,
    pairing: Pairing,
    /// The ids of recent messages and calls, for formats that write one several times.
    recent_ids: VecDeque<u64>,
}

impl Reader {
    pub fn of(source: Source) -> Self {
        Self {
            source,
            pairing: match source {
                Source::File => Pairing::of_a_file(),
                Source::Unknown | Source::Agent(_) | Source::Prose => Pairing::default(),
            },
            ..Self::default()
        }
    }

    /// A line that is not JSON, or of no known kind, is skipped. Says whether the printout stands for the line.
    pub fn read_line(&mut self, line: &[u8], emit: &mut dyn FnMut(Event)) -> bool {
        let line = line.trim_ascii();
        if !matches!(line.first(), Some(b'{' | b'[')) || matches!(self.source, Source::Prose) {
            return false;
        }
        let text = str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::from);
        if let Ok(json) = serde_json::from_str::<Json>(&text) {
            return self.read_and_print(&json, emit);
        }
        match serde_json::from_str::<Json>(&without_lone_surrogates(&text)) {
            Ok(json) => self.read_and_print(&json, emit),
            Err(_) => {
                // A line that starts with a bracket may be a log's.
                self.summary.unread_lines += u64::from(line.starts_with(b"{"));
                false
            }
        }
    }

    fn read_and_print(&mut self, line: &Json, emit: &mut dyn FnMut(Event)) -> bool {
        self.read(line, emit);
        let (Source::Agent(agent), Some(printout)) = (self.source, &mut self.printout) else {
            return false;
        };
        (agent.print)(line, printout);
        plain::is_an_event(line, self.summary.is_structured)
    }

    pub(super) fn read(&mut self, line: &Json, emit: &mut dyn FnMut(Event)) {
        if self.first_folder.is_none() && matches!(self.source, Source::File) {
            let places = [line, line.get("payload"), line.get("info")];
            self.first_folder = places
                .iter()
                .find_map(|place| place.first_text(&["cwd", "directory"]))
                .map(String::from);
        }
        let mut reading = Reading {
            summary: &mut self.summary,
            pairing: &mut self.pairing,
            message: None,
            recent_ids: &mut self.recent_ids,
            line,
            emit,
        };
        if let Source::Agent(agent) = self.source {
            let mut readers = [Some(agent.read), agent.habits.read_borrowed]
                .into_iter()
                .flatten();
            if readers.any(|read| read(line, &mut reading)) {
                self.summary.is_structured = true;
                self.summary.agent_name = Some(agent.name);
            }
            return;
        }
        let agent = AGENTS.iter().find(|agent| (agent.read)(line, &mut reading));
        let is_known = agent.is_some()
            || atif::read(line, &mut reading)
            || neutral::read(line, &mut reading)
            || messages::read(line, &mut reading);
        // No stream starts with an error and no session, but an answer may quote one.
        let summary = &self.summary;
        let has_begun =
            summary.is_structured || summary.session_id.is_some() || summary.succeeded.is_some();
        let is_a_lone_error = !has_begun && summary.trouble.is_some();
        if is_a_lone_error && matches!(self.source, Source::Unknown) {
            self.summary = Summary::default();
            return;
        }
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
        self.summary.unread_lines += 1;
        if let Some(call) = self.pairing.close_oldest() {
            emit(Event::Step(&Step {
                output: Some(format!("[unread result {identity}]").into()),
                ..call
            }));
        }
        self.summary.is_in_a_call = self.pairing.has_open_calls();
    }

    /// Tells of the results whose calls never came, and of the calls that got no result.
    pub fn finish(&mut self, emit: &mut dyn FnMut(Event)) {
        for result in self.pairing.take_early_results() {
            emit(Event::Unpaired(&result.output));
        }
        for call in self.pairing.newly_unanswered() {
            emit(Event::Unanswered(call));
        }
    }
}

/// What to tell the person, if any lines were left out.
pub fn unread_notice(lines: u64) -> Option<String> {
    (lines > 0).then(|| {
        format!(
            "{} could not be read, being broken JSON or too long",
            crate::text::counted(lines, "line")
        )
    })
}
