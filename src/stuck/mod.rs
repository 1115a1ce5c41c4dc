//! The stuck detector: incremental, with bounded state, and no work per step beyond reading that step.
//!
//! It stops only for a repetition that it can quote. It does not predict failure.

mod activity;
mod call;
mod delegation;
mod detector;
mod failure;
mod fingerprint;
mod lanes;
mod level;
mod loops;
mod memory;
mod noise;
mod prose;
mod recent;
mod shell;
pub mod step;
mod wait;

pub use call::call_hash;
pub use delegation::{Delegations, is_delegation};
pub use detector::Detector;
pub use failure::reads_as_failure;
pub use lanes::Lanes;
pub use level::{Assessment, Level};
pub use prose::Prose;

/// Equal for two results that differ only in noise.
pub fn result_hash(step: &step::Step) -> u64 {
    fingerprint::Fingerprint::of(step).result
}
