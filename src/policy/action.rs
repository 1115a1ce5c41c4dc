//! What the transition function tells a driver to do.

use super::{Hold, HoldEnd, Note, Verdict};
use std::time::Duration;

#[must_use]
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub action: Action,
    /// What `guard` would have done, where `shadow` only logs it.
    pub unenforced: Option<Action>,
    /// `None` for an event that decides nothing, and so leaves no receipt.
    pub verdict: Option<Verdict>,
    pub ended_holds: Vec<EndedHold>,
    /// The stuck detector starts its counts again.
    pub restarts_detector: bool,
    pub ends_session: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Proceed(Permit),
    /// Nothing has changed. The engine gathers this, and steps again.
    Need(Need),
    Recover(Remedy),
    /// `is_new` is false for a hold that was open already, which nobody is told of again.
    Hold {
        hold: Hold,
        is_new: bool,
    },
    Done(Completion),
}

/// Proof that the gate let something go ahead. Only the transition function makes one.
#[derive(Clone, Debug, PartialEq)]
pub struct Permit {
    pub(super) receipt: String,
}

impl Permit {
    pub fn receipt(&self) -> &str {
        &self.receipt
    }
}

/// What is slow to find out, and so is asked for only when it matters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    Tree,
    Answer,
    Review,
    Check,
    Rerun,
    /// Which findings of the open holds are gone.
    Gone,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    /// Tell the agent that it repeats itself.
    Warn(String),
    /// Refuse one call, which would lift the gate.
    Deny,
    /// Tell the agent why it is not done.
    SendBack(String),
    /// Launch again after a quota or an outage.
    Wait(Duration),
    /// End the launch that loops in this way. The run goes on.
    EndLaunch(String),
    Relaunch(Relaunch),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Relaunch {
    pub note: Note,
    /// The launch whose files are put back first. 0 is the run's start.
    pub roll_back_to: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Completion {
    Verified,
    /// There is nothing more to do, and nothing was proven.
    Unproven,
}

#[derive(Clone, Debug, PartialEq)]
pub struct EndedHold {
    pub hold: Hold,
    pub end: HoldEnd,
}
