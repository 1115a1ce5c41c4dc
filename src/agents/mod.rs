//! The agent CLIs that jev knows.

use std::ffi::OsString;

/// Whether the arguments ask an agent to run without a person.
pub fn asks_for_headless(arguments: &[OsString]) -> bool {
    arguments.iter().any(|argument| argument == "-p" || argument == "--print")
}
