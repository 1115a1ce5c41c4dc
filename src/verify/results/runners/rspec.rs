//! RSpec.

use super::parse::{count_of, leading_number};
use super::run::Counts;
use super::{Reader, Recorder};

#[derive(Default)]
pub struct Rspec {
    after_duration: bool,
    /// Failures that the list after the summary has yet to name.
    unnamed: u64,
}

impl Reader for Rspec {
    fn read(&mut self, line: &str, recorder: &mut Recorder) {
        let after_duration = self.after_duration;
        self.after_duration = line.starts_with("Finished in ") && line.ends_with(" to load)");
        if after_duration
            && let Some((total, list)) = leading_number(line)
            && list.starts_with(" example")
        {
            let failed = count_of(list, &["failure"]);
            let skipped = count_of(list, &["pending"]);
            let passed = total.saturating_sub(failed + skipped);
            recorder.end_without_names(Counts::new(passed, failed, skipped));
            self.unnamed = failed;
        } else if self.unnamed > 0
            && let Some(rerun) = line.strip_prefix("rspec ")
            && let Some((_location, name)) = rerun.split_once(" # ")
        {
            self.unnamed -= 1;
            recorder.name_failure(name);
        }
    }
}
