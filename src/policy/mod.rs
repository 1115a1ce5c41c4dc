//! What the gate decides, as pure functions. Nothing here does I/O or reads a clock.
//!
//! [`step`] moves a [`SessionState`] on by one [`Event`]. The other public modules are the policies that it, the check
//! and the decision layer apply to a model's answers.

mod action;
pub mod check;
mod claim;
mod event;
mod finding;
mod hold;
pub mod idle;
mod limits;
pub mod loop_stop;
mod note;
pub mod outside;
mod proof_facts;
mod reason;
mod rules;
mod state;
pub mod supervision;
mod test_results;
mod transition;
mod verdict;
mod vocabulary;
pub mod workflow;

pub use action::{Action, Completion, EndedHold, Need, Outcome, Permit, Relaunch, Remedy};
pub use event::{Event, Failure, Gathered, Input, LaunchEnd, Silence, Tree, Trouble};
pub use finding::{Finding, FindingKind};
pub use hold::{Cause, Hold, HoldEnd};
pub use limits::{Limit, Limits, Spent};
pub use note::{Note, Rollback};
pub use proof_facts::{Check, CheckEnd, Rerun, Review};
pub use reason::Reason;
pub use rules::{AskModel, Capabilities, Rules};
pub use state::{Proof, RunState, SessionState, Turn};
pub use test_results::{TestResults, Tested};
pub use transition::step;
pub use verdict::{Answer, Decision, Verdict};
pub use vocabulary::{Choice, Evidence, Mode, Pick, Thresholds, meets, name_of, named};
