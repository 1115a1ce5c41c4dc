//! The end of a command's output, where it says what went wrong.

use super::{Clean, anchors, budget, clip};

/// On one line. The output is redacted whole, since a cut could hide what marks a secret.
pub fn last_words(output: &str, units: usize) -> Clean {
    let output = Clean::new(output);
    let whole = output.trim_end();
    let mut end = clip::tail(whole, units);
    if let Some((cut_line, whole_lines)) = end.split_once('\n')
        && end.len() < whole.len()
        && cut_line.len() < whole_lines.len()
    {
        end = whole_lines;
    }
    let without_rules = end.lines().map(|line| line.trim_matches(['=', '!', '⎯']));
    let end = Clean::new(without_rules.collect::<Vec<_>>().join("\n")).one_line(units);
    // A summary often follows the line that names the error.
    match anchors::last_error(&output).filter(|_| !anchors::names_an_error(&end)) {
        Some(error) => {
            Clean::new(format!("{} ... {end}", budget::start(error, units / 2))).one_line(2 * units)
        }
        None => end,
    }
}
