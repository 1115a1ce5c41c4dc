//! Checkpoints: the worktree's files as they were, in a private store for each worktree.
//!
//! File contents are git objects. Paths, permission bits and what was left out are in a [`Manifest`], since a git tree
//! cannot hold them. The user's repository is only read.

mod borrow;
mod catalog;
mod changes;
pub mod discarded;
mod listing;
pub mod manifest;
mod merge;
mod objects;
mod originals;
pub mod patch;
pub mod restore;
mod scan;
mod stat;
mod states;
mod store;
mod take;
mod tested;
pub mod trim;

pub use catalog::{Catalog, Checkpoint, SessionTag, Why};
pub use listing::{HeadStart, Tracked};
pub use manifest::Manifest;
pub use originals::SavedFile;
pub use scan::Scan;
pub use store::{Store, Stores};
pub use take::{Request, Taken, has_room};

/// A file that is put into a worktree is written under this name in its own folder, and then moved.
pub const DRAFT: &str = ".jev-restoring";
