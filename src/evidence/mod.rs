//! What code can find out for itself about a worktree, a diff or a run.

pub mod changes;
pub mod diff;
pub mod flags;
pub mod git;
pub mod worktree;
