//! What one agent has done before, and so what is new in a step.

use super::activity::Activity;
use super::fingerprint::{Fingerprint, is_sampled};
use super::recent::Recent;
use super::step::Step;
use crate::system::Millis;
use serde::{Deserialize, Serialize};

const REMEMBERED_LINES: usize = 2048;
const REMEMBERED_HASHES: usize = 512;
const REMEMBERED_BANNERS: usize = 64;
/// A message with more calls than this counts as several attempts, so that one without end is stopped too.
const MOST_CALLS_IN_AN_ATTEMPT: u8 = 25;
/// With fewer sampled lines than this, all of an output's lines are looked up.
const TELLING_SAMPLE: usize = 2;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Memory {
    lines: Recent<REMEMBERED_LINES>,
    /// Calls, results, results with their calls, and edited files.
    hashes: Recent<REMEMBERED_HASHES>,
    /// Lines that successful commands print, which are no error when a failing one does.
    banners: Recent<REMEMBERED_BANNERS>,
    message: Option<[u8; 8]>,
    attempt: u16,
    calls_in_attempt: u8,
}

/// A step, set against those before it.
pub struct Observation<'a> {
    pub step: &'a Fingerprint,
    pub at: Option<Millis>,
    /// Calls that were made together are one attempt. The number only tells one from the next.
    pub attempt: u16,
    /// How many calls of the attempt came before this one.
    pub earlier_in_attempt: usize,
    pub call_is_known: bool,
    /// The same call has had the same result.
    pub is_repeat: bool,
    pub edited_file_is_known: bool,
    /// 0 if the result is known, apart from noise.
    pub new_lines: usize,
    /// What its failure says, whichever call drew it. `None` if it says nothing.
    pub error: Option<u64>,
}

impl Observation<'_> {
    /// A successful call that may have changed something, and is new or says something new.
    pub fn is_a_change(&self) -> bool {
        let may_change = matches!(self.step.activity, Activity::Edit { .. } | Activity::Act);
        may_change && !self.step.failed && (!self.call_is_known || self.new_lines > 0)
    }
}

impl Memory {
    pub fn observe<'a>(&mut self, step: &Step, fingerprint: &'a Fingerprint) -> Observation<'a> {
        let message = step.message.map(u64::to_le_bytes);
        if message.is_none()
            || message != self.message
            || self.calls_in_attempt >= MOST_CALLS_IN_AN_ATTEMPT
        {
            self.message = message;
            self.attempt = self.attempt.wrapping_add(1);
            self.calls_in_attempt = 0;
        }
        self.calls_in_attempt += 1;
        for &line in &fingerprint.outer_lines {
            self.banners.saw(line);
        }
        let new_lines = self.count_new_lines(&fingerprint.lines);
        let result_is_known = self.hashes.saw(fingerprint.result);
        Observation {
            step: fingerprint,
            at: step.at,
            attempt: self.attempt,
            earlier_in_attempt: usize::from(self.calls_in_attempt - 1),
            call_is_known: self.hashes.saw(fingerprint.call),
            is_repeat: self.hashes.saw(fingerprint.pair()),
            edited_file_is_known: matches!(fingerprint.activity, Activity::Edit { file } if self.hashes.saw(file)),
            new_lines: if result_is_known { 0 } else { new_lines },
            error: self.error(fingerprint),
        }
    }

    /// A short output's lines may have been in a long one, of which only the sample is remembered.
    fn count_new_lines(&mut self, lines: &[u64]) -> usize {
        let new: Vec<u64> = lines
            .iter()
            .copied()
            .filter(|&line| !self.lines.saw(line))
            .collect();
        let sampled = |lines: &[u64]| lines.iter().filter(|&&line| is_sampled(line)).count();
        if sampled(lines) >= TELLING_SAMPLE && sampled(&new) == 0 {
            0
        } else {
            new.len()
        }
    }

    /// The lines that name the failure, or the whole result if none does.
    fn error(&self, step: &Fingerprint) -> Option<u64> {
        let own: Vec<_> = step
            .error_lines
            .iter()
            .filter(|line| !self.banners.contains(line.hash))
            .collect();
        let named = || own.iter().filter(|line| line.names_a_failure);
        let is_an_empty_search = matches!(
            step.activity,
            Activity::Look {
                is_search: true,
                ..
            }
        ) && named().next().is_none();
        if own.is_empty() || is_an_empty_search {
            return None;
        }
        let error = match named().any(|line| line.is_telling) {
            true => named().fold(0_u64, |error, line| error.rotate_left(1) ^ line.hash),
            false => step.result,
        };
        // "File does not exist" is another error for another file, as 404 is for another address.
        Some(error ^ step.target.unwrap_or(0))
    }
}
