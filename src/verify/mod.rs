//! The verify command.

pub mod scripts;
