//! What code can find out for itself about a worktree, a diff or a run.

pub mod baseline;
pub mod changes;
pub mod diff;
pub mod digest;
pub mod flags;
pub mod gate_commands;
pub mod git;
mod hidden;
pub mod scripts;
pub mod step;
pub mod stuck;
pub mod tamper;
pub mod worktree;
