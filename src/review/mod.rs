//! Reviewing a change for weakened tests, with no model.

pub mod baseline;
pub mod changes;
mod checked_out;
pub mod flags;
mod hidden;
mod kept;
pub mod paths;
pub mod splice;
mod tamper;
pub mod test_side;
pub mod trailers;
pub mod whole_files;

pub use tamper::{TouchedTest, checker_run_by, touched_tests};
