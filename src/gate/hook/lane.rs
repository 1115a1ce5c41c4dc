//! One agent's or subagent's counts between hook events. They are hashes and numbers, and hold no text.

use crate::stuck::{self, Detector, step::Step};
use crate::text;
use anyhow::Result;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// Counts that were stored in another format start again. Change it with any type below, or in the detector.
const FORMAT: u8 = 3;
const REMEMBERED_CALLS: usize = 64;

/// As bytes, since a number of varying length would move all that is stored after it.
type Hash = [u8; 8];

pub fn decode<T: Default + DeserializeOwned>(bytes: Option<Vec<u8>>) -> Result<T> {
    match bytes.as_deref() {
        Some([FORMAT, rest @ ..]) => Ok(postcard::from_bytes(rest)?),
        _ => Ok(T::default()),
    }
}

pub fn encode(counts: &impl Serialize) -> Result<Vec<u8>> {
    Ok(postcard::to_stdvec(&(FORMAT, counts))?)
}

#[derive(Default, Serialize, Deserialize)]
pub struct Lane {
    /// The latest calls counted, as a ring: one call may be reported by several events and several hooks.
    counted: Vec<Hash>,
    next_slot: u8,
    pub detector: Detector,
    announced: Option<Announced>,
    messages: Messages,
}

/// A call that has no result yet.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Announced {
    call: Hash,
    identity: Option<Hash>,
}

/// Hook events do not name the model's message, so which calls were made together is told from their order.
#[derive(Default, Serialize, Deserialize)]
struct Messages {
    number: u64,
    /// Calls of this message that were announced and have no result yet.
    open_calls: u32,
    has_result: bool,
    /// The agent has reported the end of a message, so nothing need be guessed.
    are_delimited: bool,
}

impl Messages {
    fn next(&mut self) {
        self.number += 1;
        self.open_calls = 0;
        self.has_result = false;
    }

    fn announce(&mut self) {
        if self.has_result && !self.are_delimited {
            self.next();
        }
        self.open_calls = self.open_calls.saturating_add(1);
    }

    fn answer(&mut self) {
        if self.open_calls == 0 && !self.are_delimited {
            self.next();
        }
        self.open_calls = self.open_calls.saturating_sub(1);
        self.has_result = true;
    }
}

fn identity(step: &Step) -> Option<Hash> {
    let id = step.id.as_deref()?;
    Some((text::hash(id) ^ stuck::call_hash(step)).to_le_bytes())
}

impl Lane {
    pub fn announce(&mut self) {
        self.messages.announce();
    }

    /// For an agent that reports nothing after a call that it refused. If the call before this one was the same and
    /// had no result, it was refused, and is returned as a step.
    pub fn find_refused<'a>(&mut self, call: &Step<'a>) -> Option<Step<'a>> {
        let now = Announced {
            call: stuck::call_hash(call).to_le_bytes(),
            identity: identity(call),
        };
        let earlier = self.announced.replace(now)?;
        let is_another_report = now.identity.is_some() && earlier.identity == now.identity;
        if earlier.call != now.call || is_another_report || !self.is_first_report(earlier.identity)
        {
            return None;
        }
        Some(Step {
            output: Some("(refused: no result)".into()),
            failed: Some(true),
            ..call.clone()
        })
    }

    /// Those of the results that are new, each with its message.
    pub fn answer<'a>(&mut self, steps: &[Step<'a>], ends_the_message: bool) -> Vec<Step<'a>> {
        self.announced = None;
        self.messages.are_delimited |= ends_the_message;
        let mut new_steps = Vec::new();
        for step in steps {
            if self.is_first_report(identity(step)) {
                self.messages.answer();
                new_steps.push(Step {
                    message: Some(self.messages.number),
                    ..step.clone()
                });
            }
        }
        if ends_the_message {
            self.messages.next();
        }
        new_steps
    }

    fn is_first_report(&mut self, identity: Option<Hash>) -> bool {
        let Some(identity) = identity else {
            return true;
        };
        if self.counted.contains(&identity) {
            return false;
        }
        self.counted.resize(REMEMBERED_CALLS, Hash::default());
        self.counted[usize::from(self.next_slot) % REMEMBERED_CALLS] = identity;
        self.next_slot = self.next_slot.wrapping_add(1);
        true
    }
}
