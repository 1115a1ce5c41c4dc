//! Changed files and their hunks, from a unified diff or from two versions of a file.

mod file_change;
mod hunk;
mod parse;
mod paths;

pub use file_change::{FileChange, Unread, WholeFile};
pub use hunk::{Hunk, Line, Mark, Side};
pub use parse::parse;
