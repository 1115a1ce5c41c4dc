//! The verdict of an outside router (`JEV_ROUTER`), which may be partial.

use super::{Choice, Mode, Reason, loop_stop::Decision};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Said {
    pub choice: Option<Choice>,
    pub gate_is_auto: bool,
    /// It said `blocked: true` or `exec: false`.
    pub refused: bool,
    /// Why it did not end with exit 0 and a verdict.
    pub failure: Option<String>,
}

pub fn decide(said: &Said, mode: Mode) -> Decision {
    let choice = said.choice.unwrap_or(Choice::Unclassified);
    let failed = said.failure.is_some() && !choice.holds();
    let permits = !failed && !said.refused && (choice == Choice::Continue || said.gate_is_auto);
    let choice = match mode {
        Mode::Active if !choice.holds() && !permits => Choice::Escalate,
        _ if failed => Choice::Unclassified,
        _ => choice,
    };
    let reason = if failed {
        Reason::RouterFailed
    } else {
        Reason::OutsideRouter
    };
    Decision {
        choice,
        reason,
        blocked: choice.holds() && mode != Mode::Shadow,
    }
}
