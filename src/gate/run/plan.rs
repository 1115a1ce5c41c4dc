//! What the user ordered.

use crate::gate::{launch::Launch, wrap::Target};
use crate::policy::{Capabilities, Limits};
use crate::verify::command::Verifier;
use std::time::Duration;

pub struct Plan {
    pub launch: Launch,
    pub target: Target,
    pub is_interactive: bool,
    pub read_only: bool,
    pub repeat: bool,
    pub verifier: Option<Verifier>,
    pub limits: Limits,
    /// How long an agent may stay quiet after its final result.
    pub linger: Duration,
}

impl Plan {
    pub(super) fn capabilities(&self) -> Capabilities {
        Capabilities {
            check: self.verifier.is_some(),
            relaunch: self.repeat,
            accept_no_change: self.read_only,
            ..Capabilities::of_run()
        }
    }
}
