//! Calls that wait for their results, and results that came before their calls.

use crate::stuck::step::Step;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, VecDeque};

/// In a stream, which has no end, calls whose results never come must not pile up.
const MAX_OPEN_CALLS: usize = 64;
const MAX_OPEN_BYTES: usize = 4 << 20;
const MAX_EARLY_RESULTS: usize = 16;

#[derive(Default)]
pub struct Pairing {
    /// By the number of calls before each.
    open_calls: BTreeMap<u64, Step<'static>>,
    /// The oldest first, since a format may give several calls one id.
    numbers_by_id: FxHashMap<u64, VecDeque<u64>>,
    calls: u64,
    open_bytes: usize,
    /// The calls before this one have been told of as unanswered, if they were.
    first_untold: u64,
    /// No call is given up.
    is_of_a_file: bool,
    early_results: VecDeque<EarlyResult>,
    /// Counts the model's messages, in formats that do not name them.
    message: u64,
    has_result_since_call: bool,
}

pub struct EarlyResult {
    pub id: String,
    pub output: String,
    pub failed: Option<bool>,
}

impl Pairing {
    pub fn of_a_file() -> Self {
        Self {
            is_of_a_file: true,
            ..Self::default()
        }
    }

    /// Calls with no result between them were made together.
    pub fn message_of_next_call(&mut self) -> u64 {
        if std::mem::take(&mut self.has_result_since_call) {
            self.message += 1;
        }
        self.message
    }

    pub fn end_message(&mut self) {
        self.has_result_since_call = true;
    }

    pub fn open(&mut self, call: Step<'static>) {
        while !self.is_of_a_file
            && (self.open_calls.len() >= MAX_OPEN_CALLS || self.open_bytes > MAX_OPEN_BYTES)
        {
            self.take_oldest();
        }
        self.open_bytes += call.input.len();
        self.numbers_by_id
            .entry(key_of(&call))
            .or_default()
            .push_back(self.calls);
        self.open_calls.insert(self.calls, call);
        self.calls += 1;
    }

    pub fn close(&mut self, id: &str) -> Option<Step<'static>> {
        self.has_result_since_call = true;
        self.take(crate::text::hash(id))
    }

    pub fn close_oldest(&mut self) -> Option<Step<'static>> {
        self.has_result_since_call = true;
        self.take_oldest()
    }

    fn take_oldest(&mut self) -> Option<Step<'static>> {
        self.take(key_of(self.open_calls.first_key_value()?.1))
    }

    fn take(&mut self, key: u64) -> Option<Step<'static>> {
        let numbers = self.numbers_by_id.get_mut(&key)?;
        let call = self.open_calls.remove(&numbers.pop_front()?)?;
        if numbers.is_empty() {
            self.numbers_by_id.remove(&key);
        }
        self.open_bytes -= call.input.len();
        Some(call)
    }

    /// Each is given once, and stays open, since its result may yet come.
    pub fn newly_unanswered(&mut self) -> impl Iterator<Item = &Step<'static>> {
        let first = std::mem::replace(&mut self.first_untold, self.calls);
        self.open_calls.range(first..).map(|(_, call)| call)
    }

    pub fn has_open_calls(&self) -> bool {
        !self.open_calls.is_empty()
    }

    /// Returns the oldest one, if there is no more room for it.
    pub fn hold_back(&mut self, result: EarlyResult) -> Option<EarlyResult> {
        self.early_results.push_back(result);
        let is_full = self.early_results.len() > MAX_EARLY_RESULTS;
        if is_full {
            self.early_results.pop_front()
        } else {
            None
        }
    }

    pub fn take_early_result(&mut self, id: &str) -> Option<EarlyResult> {
        let position = self
            .early_results
            .iter()
            .position(|result| result.id == id)?;
        self.early_results.remove(position)
    }

    pub fn take_early_results(&mut self) -> VecDeque<EarlyResult> {
        std::mem::take(&mut self.early_results)
    }
}

fn key_of(call: &Step) -> u64 {
    crate::text::hash(call.id.as_deref().unwrap_or_default())
}
