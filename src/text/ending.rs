//! The end of a command's output, where it says what went wrong.

use super::{Clean, anchors, budget, clip};

/// On one line. The output is redacted whole, since a cut could hide what marks a secret.
pub fn last_words(output: &str, units: usize) -> Clean {
    let output = Clean::new(output);
    let end = Clean::new(clip::tail(output.trim_end(), units)).one_line(units);
    // A summary often follows the line that names the error.
    match anchors::last_error(&output).filter(|_| !anchors::names_an_error(&end)) {
        Some(error) => {
            Clean::new(format!("{} ... {end}", budget::start(error, units / 2))).one_line(2 * units)
        }
        None => end,
    }
}
