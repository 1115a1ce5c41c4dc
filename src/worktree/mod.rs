//! What git and the files say: snapshots of the worktree, and what changed in it.

pub mod blobs;
pub mod branch;
pub mod changes;
pub mod diff;
pub mod git;
mod notes;
pub mod own_files;
pub mod reflog;
pub mod snapshot;
pub mod survey;
