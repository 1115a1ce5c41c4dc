//! The verify command, and the review of what could bend it.

pub mod command;
pub mod scripts;
pub mod start;
