//! Reviewing a change for weakened tests, with no model.

pub mod baseline;
pub mod changes;
pub mod flags;
mod hidden;
mod paths;
mod tamper;
pub mod whole_files;
