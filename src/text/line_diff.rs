//! Comparing two versions of a text, line by line.

use similar::TextDiff;
use std::time::Duration;

/// After this long, a comparison settles for a longer diff than the shortest.
const TIMEOUT: Duration = Duration::from_secs(1);

/// Lines are printed as they are given, with no line break added.
pub fn between<'old, 'new>(old: &[&'old str], new: &[&'new str]) -> TextDiff<'old, 'new, str> {
    TextDiff::configure()
        .timeout(TIMEOUT)
        .newline_terminated(true)
        .diff_slices(old, new)
}
