//! The verify command, its test results, the review of what could bend it, and its rerun with the old tests.

pub mod command;
pub mod examine;
pub mod excerpt;
pub mod protect;
pub mod put_back;
mod reports;
pub mod rerun;
pub mod results;
mod scripts;
pub mod start;
mod test_edits;
mod unrunnable;
mod words;
