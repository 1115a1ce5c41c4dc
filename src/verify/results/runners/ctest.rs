//! CTest.

use super::parse::{before_last, count_of, leading_number};
use super::run::Counts;
use super::{Reader, Recorder};

#[derive(Default)]
pub struct Ctest {
    /// The latest, since a test's output can hold one too.
    summary: Option<Summary>,
    /// The summary counts these as passes.
    skipped: u64,
    /// The summary leaves these out.
    disabled: u64,
    missing_executables: u64,
    in_failure_list: bool,
}

struct Summary {
    failed: u64,
    total: u64,
}

impl Reader for Ctest {
    fn read(&mut self, line: &str, recorder: &mut Recorder) {
        if recorder.is_open() {
            self.read_in_run(line, recorder);
        } else if line.starts_with("Test project ") && line.contains(['/', '\\']) {
            *self = Self::default();
            recorder.begin();
        } else if line == "The following tests FAILED:" {
            self.in_failure_list = self.summary.take().is_some();
        } else if self.in_failure_list {
            match listed_name(line) {
                Some(name) => recorder.name_failure(name),
                None => self.in_failure_list = false,
            }
        } else if is_compile_failure(line) {
            recorder.load_failed();
        }
    }
}

impl Ctest {
    fn read_in_run(&mut self, line: &str, recorder: &mut Recorder) {
        if let Some(summary) = summary(line) {
            self.summary = Some(summary);
        } else if let Some(status) = unusual_status(line) {
            if status.starts_with("Skipped") {
                self.skipped += 1;
            } else if status.starts_with("Not Run (Disabled)") {
                self.disabled += 1;
            } else if status.starts_with("Not Run") {
                self.missing_executables += 1;
            }
        } else if line == "No tests were found!!!" {
            recorder.end_without_names(Counts::new(0, 0, self.disabled));
        } else if line.starts_with("Total Test time")
            && let Some(Summary { failed, total }) = self.summary
        {
            let passed = total.saturating_sub(failed + self.skipped);
            let counts = Counts::new(passed, failed, self.skipped + self.disabled);
            recorder.end_without_names(counts.of_which_files(self.missing_executables));
        }
    }
}

/// `80% tests passed, 1 tests failed out of 5`, or `100% tests passed out of 5`.
fn summary(line: &str) -> Option<Summary> {
    let list = leading_number(line)?.1.strip_prefix("% tests passed")?;
    let (total, _) = leading_number(list.split_once(" out of ")?.1)?;
    let failed = count_of(list, &["tests failed"]);
    Some(Summary { failed, total })
}

/// What follows the stars in `5/5 Test #5: parses ....***Skipped   0.00 sec`.
fn unusual_status(line: &str) -> Option<&str> {
    let (_, rest) = leading_number(line.trim_start())?;
    let (_, rest) = leading_number(rest.strip_prefix('/')?)?;
    Some(rest.strip_prefix(" Test ")?.rsplit_once("***")?.1)
}

/// `2 - subtracts (Failed)`
fn listed_name(line: &str) -> Option<&str> {
    let (_, rest) = leading_number(line.trim_start())?;
    Some(before_last(rest.strip_prefix(" - ")?, " ("))
}

/// Make or Ninja giving up on an object file of a CMake project.
fn is_compile_failure(line: &str) -> bool {
    let is_from_make = line.starts_with("make") || line.starts_with("gmake");
    let gave_up = (is_from_make && line.contains(".o] Error "))
        || (line.starts_with("FAILED: ") && line.ends_with(".o"));
    gave_up && line.contains("CMakeFiles/")
}
