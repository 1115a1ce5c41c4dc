//! Calls that wait for their results, and results that came before their calls.

use crate::stuck::step::Step;
use std::collections::VecDeque;

/// Calls whose results never come must not pile up.
const MAX_OPEN_CALLS: usize = 64;
const MAX_OPEN_BYTES: usize = 4 << 20;
const MAX_EARLY_RESULTS: usize = 16;

#[derive(Default)]
pub struct Pairing {
    open_calls: VecDeque<Step<'static>>,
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
        let held_bytes =
            |calls: &VecDeque<Step>| calls.iter().map(|call| call.input.len()).sum::<usize>();
        while self.open_calls.len() >= MAX_OPEN_CALLS
            || held_bytes(&self.open_calls) > MAX_OPEN_BYTES
        {
            self.open_calls.pop_front();
        }
        self.open_calls.push_back(call);
    }

    pub fn close(&mut self, id: &str) -> Option<Step<'static>> {
        self.has_result_since_call = true;
        let position = self
            .open_calls
            .iter()
            .position(|call| call.id.as_deref() == Some(id))?;
        self.open_calls.remove(position)
    }

    pub fn close_oldest(&mut self) -> Option<Step<'static>> {
        self.has_result_since_call = true;
        self.open_calls.pop_front()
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
