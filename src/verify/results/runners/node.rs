//! `node --test` with the spec reporter, and the summary that its TAP reporter shares.

use super::parse::{is_script, leading_number};
use super::run::Counts;
use super::{Reader, Recorder};

#[derive(Default)]
pub struct Node {
    summary: Summary,
    files: u64,
    has_real_test: bool,
    /// The list after the summary gives each failure's place, then its name.
    after_location: bool,
}

impl Reader for Node {
    fn read(&mut self, line: &str, recorder: &mut Recorder) {
        let after_location = self.after_location;
        self.after_location = line.starts_with("test at ");
        if let Some(counts) = self.summary.read(line.strip_prefix("ℹ ")) {
            let files = if self.has_real_test { 0 } else { self.files };
            recorder.end_without_names(counts.of_which_files(files));
            *self = Self::default();
        } else if let Some(name) = result_name(line) {
            if after_location {
                recorder.name_failure(name);
            } else if is_test_file(name) {
                self.files += 1;
            } else {
                self.has_real_test = true;
            }
        }
    }
}

/// The name in `✔ adds (0.6ms)`.
fn result_name(line: &str) -> Option<&str> {
    let result = line.strip_suffix("ms)")?.trim_start();
    let (name, _duration) = result.strip_prefix(['✔', '✖'])?.rsplit_once(" (")?;
    Some(name.trim_start())
}

/// Node reports a file that is empty or fails to load as a test, named by its path.
/// A real test may be named after the file that it tests, so being a path is not enough.
pub fn is_test_file(name: &str) -> bool {
    let is_named_as_test = || name.contains("test") || name.contains("spec");
    is_script(name) && (name.starts_with('/') || (!name.contains(' ') && is_named_as_test()))
}

/// The closing lines, from `tests 5` to `todo 0`.
#[derive(Default)]
pub struct Summary {
    values: Vec<u64>,
}

impl Summary {
    const KEYS: [&str; 7] = [
        "tests ",
        "suites ",
        "pass ",
        "fail ",
        "cancelled ",
        "skipped ",
        "todo ",
    ];

    /// `text` is the line without the reporter's prefix, or `None` if it has no such prefix.
    pub fn read(&mut self, text: Option<&str>) -> Option<Counts> {
        let key = Self::KEYS[self.values.len()];
        let value = text.and_then(|text| leading_number(text.strip_prefix(key)?));
        let Some((value, "")) = value else {
            self.values.clear();
            return None;
        };
        self.values.push(value);
        let [_, _, pass, fail, cancelled, skipped, todo] = self.values[..] else {
            return None;
        };
        self.values.clear();
        Some(Counts::new(pass, fail + cancelled, skipped + todo))
    }
}
