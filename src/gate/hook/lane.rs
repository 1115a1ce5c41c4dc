//! One agent's or subagent's counts between hook events. They are hashes and numbers, and hold no text.

use crate::stuck::{self, Assessment, Detector, Level, LoopMembers, step::Step};
use crate::text;
use anyhow::Result;
use serde::{Deserialize, Serialize};

/// Counts that were stored in another format start again. Change it with any type below, or in the detector.
const FORMAT: u8 = 1;
const REMEMBERED_CALLS: usize = 64;

/// As bytes, since a number of varying length would move all that is stored after it.
type Hash = [u8; 8];

#[derive(Default, Serialize, Deserialize)]
pub struct Lane {
    detector: Detector,
    /// The latest calls counted, as a ring: one call may be reported by several events and several hooks.
    counted: Vec<Hash>,
    next_slot: u8,
    /// The loop that was last warned of or stopped.
    latest_loop: LoopMembers,
    announced: Option<Announced>,
}

/// A call that has no result yet.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Announced {
    call: Hash,
    identity: Option<Hash>,
}

fn identity(step: &Step) -> Option<Hash> {
    let id = step.id.as_deref()?;
    Some((text::hash(id) ^ stuck::call_hash(step)).to_le_bytes())
}

impl Lane {
    pub fn decode(bytes: Option<Vec<u8>>) -> Result<Self> {
        match bytes.as_deref() {
            Some([FORMAT, rest @ ..]) => Ok(postcard::from_bytes(rest)?),
            _ => Ok(Self::default()),
        }
    }

    pub fn encode(&self) -> Result<Vec<u8>> {
        Ok(postcard::to_stdvec(&(FORMAT, self))?)
    }

    pub fn repeats_loop(&self, call: &Step) -> bool {
        self.latest_loop.includes(call)
    }

    /// Some agents report nothing after a call that they refused. So a call that is announced again, with no result
    /// in between, was refused the first time. Returns that first call as a step.
    pub fn announce<'a>(&mut self, call: &Step<'a>) -> Option<Step<'a>> {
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

    /// Says whether the result is new.
    pub fn answer(&mut self, step: &Step) -> bool {
        self.announced = None;
        self.is_first_report(identity(step))
    }

    pub fn observe(&mut self, step: &Step) -> Assessment {
        let assessment = self.detector.observe(step);
        if assessment.level > Level::Ok {
            self.latest_loop = self.detector.latest_loop();
        }
        assessment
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
