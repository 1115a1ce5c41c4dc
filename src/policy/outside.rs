//! The reply of an outside router (`JEV_ROUTER`), which may be partial. It stands in for the model, and nothing else.

use super::{Choice, Mode, Reason};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RouterReply {
    pub choice: Option<Choice>,
    pub gate_is_auto: bool,
    /// It said `blocked: true` or `exec: false`.
    pub refused: bool,
    /// Why it did not end with exit 0 and a verdict.
    pub failure: Option<String>,
}

pub fn read(reply: &RouterReply, mode: Mode) -> (Choice, Reason) {
    let choice = reply.choice.unwrap_or(Choice::Unclassified);
    if choice.holds() {
        return (choice, Reason::OutsideRouter);
    }
    let is_active = mode == Mode::Active;
    if reply.failure.is_some() {
        let choice = if is_active {
            Choice::Escalate
        } else {
            Choice::Unclassified
        };
        return (choice, Reason::RouterFailed);
    }
    let permits = !reply.refused && (choice == Choice::Continue || reply.gate_is_auto);
    if is_active && !permits {
        return (Choice::Escalate, Reason::OutsideRouter);
    }
    (choice, Reason::OutsideRouter)
}
