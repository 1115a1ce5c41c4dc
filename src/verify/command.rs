//! Running the verify command.

use super::protect::Protected;
use super::reports::Reports;
use super::results::OutputReader;
use super::scripts::{self, Scripts};
use super::{unrunnable, words};
use crate::policy::{CheckEnd, TestResults};
use crate::system::tree::{Exit, GRACE, Tree};
use crate::system::{child::shell, pump, signals};
use crate::text::{self, Clean, counted, ending::last_words};
use anyhow::Result;
use nix::sys::signal::Signal;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const KEPT_OUTPUT_BYTES: usize = 64 * 1024;
const SHOWN_OUTPUT_UNITS: usize = 1500;
const LAST_WORDS_UNITS: usize = 200;
const NAME_UNITS: usize = 500;
const SHORTEST_NAP: Duration = Duration::from_micros(200);
const LONGEST_NAP: Duration = Duration::from_millis(20);

#[derive(Clone, Default)]
pub struct Verifier {
    pub command: String,
    pub folder: PathBuf,
    pub timeout: Duration,
    /// When the run's own time is up.
    pub deadline: Option<Instant>,
    /// Also review the changes since this revision.
    pub base: Option<String>,
    /// Globs of the JUnit XML that the command writes.
    pub reports: Vec<String>,
    pub protected: Protected,
    /// The `PATH` that it runs with.
    pub search_path: Option<OsString>,
}

#[derive(Clone, Debug)]
pub struct CheckRun {
    pub end: CheckEnd,
    /// A sentence, with the counts. That of a failure has the failing tests, or else the last words of the output.
    pub result: Clean,
    pub tests: TestResults,
    /// Why the JUnit XML told nothing.
    pub reports_fault: Option<String>,
    /// A build tool may have found its reports up to date.
    pub had_reports: bool,
    /// Its end.
    pub output: Clean,
}

#[derive(Default)]
struct Output {
    tail: Vec<u8>,
    results: OutputReader,
}

impl Verifier {
    /// Equal for the same command in the same folder of any checkout.
    pub fn identity(&self, root: &Path) -> u64 {
        let within = self.folder.strip_prefix(root).unwrap_or(&self.folder);
        text::hash(format!("{}\0{}", self.command, within.display()))
    }

    pub(super) fn scripts(&self, root: &Path) -> Scripts {
        scripts::find(
            &self.command,
            &self.folder,
            root,
            self.search_path.as_deref(),
        )
    }

    pub fn may_hide_output(&self, root: &Path) -> bool {
        self.scripts(root).may_hide_output
    }

    fn may_hide_status(&self) -> bool {
        words::hides_status(&self.command) || self.scripts(&self.folder).may_hide_status
    }

    pub fn label(&self) -> Clean {
        Clean::new(&self.command).one_line(80)
    }

    pub fn run(&self, tree: &mut Tree) -> CheckRun {
        let reports = Reports::before_the_run(&self.folder, &self.reports);
        let mut output = Output::default();
        let exit = self.execute(&mut output, tree);
        let has_passed = matches!(exit, Ok(Some(Exit::Code(0))));

        let mut tests = output.results.finish(has_passed);
        let mut reports_fault = None;
        match reports.read_new() {
            Ok(Some(reported)) => tests = reported,
            Ok(None) if self.reports.is_empty() => {}
            Ok(None) => {
                reports_fault = Some("the command wrote no file that --results names".into())
            }
            Err(error) => reports_fault = Some(format!("{error:#}")),
        }
        for name in tests.failing.iter_mut().flatten() {
            *name = Clean::new(&*name).one_line(NAME_UNITS).to_string();
        }

        let output = Clean::new(text::terminal::printable(&text::input::lossy(output.tail)));
        let (end, what) = self.describe(exit, &tests, &output);
        CheckRun {
            result: Clean::new(format!("`{}` {what}", self.label()).trim_end_matches([':', ' '])),
            output: Clean::new(text::clip::tail(output.trim_end(), SHOWN_OUTPUT_UNITS)),
            had_reports: reports.were_there(),
            reports_fault,
            tests,
            end,
        }
    }

    fn describe(
        &self,
        exit: Result<Option<Exit>>,
        tests: &TestResults,
        output: &str,
    ) -> (CheckEnd, String) {
        let status = match exit {
            _ if signals::received().is_some() => {
                return (CheckEnd::Interrupted, "was interrupted".into());
            }
            Ok(Some(exit)) => exit.status(),
            Ok(None) if self.is_out_of_time() => {
                return (CheckEnd::OutOfTime, "was ended at the time limit".into());
            }
            Ok(None) => {
                let time = humantime::format_duration(self.timeout);
                let last = last_words(output, LAST_WORDS_UNITS);
                return (CheckEnd::Failed, format!("timed out after {time}: {last}"));
            }
            Err(error) => return (CheckEnd::Unrunnable, format!("cannot run: {error:#}")),
        };
        let has_run_tests = tests.has_executed_any() == Some(true);
        if let Some(line) = unrunnable::complaint(&self.command, status, output, has_run_tests) {
            let line = Clean::new(line).one_line(LAST_WORDS_UNITS);
            return (CheckEnd::Unrunnable, format!("cannot run: {line}"));
        }
        match status {
            0 if tests.failed > Some(0) && self.may_hide_status() => {
                let failure = describe_failure(status, tests, output);
                (
                    CheckEnd::Failed,
                    format!("{failure}, whatever the status of its last part"),
                )
            }
            0 => (CheckEnd::Passed, describe_pass(tests)),
            _ => (CheckEnd::Failed, describe_failure(status, tests, output)),
        }
    }

    fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|end| Instant::now() >= end)
    }

    /// `None` if we ended it.
    fn execute(&self, output: &mut Output, tree: &mut Tree) -> Result<Option<Exit>> {
        let (reader, writer) = std::io::pipe()?;
        let mut command = shell(&self.command);
        command
            .current_dir(&self.folder)
            .stdin(std::process::Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer);
        let _watch = signals::SuspensionWatch::start();
        tree.spawn(signals::hand_back(&mut command), true)?;
        // It holds the pipe's writing end.
        drop(command);
        let mut started = Instant::now();
        let has_exited = AtomicBool::new(false);
        Ok(std::thread::scope(|scope| {
            scope.spawn(|| {
                pump::drain(reader, &has_exited, |chunk| {
                    output.results.read(chunk);
                    let tail = &mut output.tail;
                    tail.extend_from_slice(chunk);
                    tail.drain(..tail.len().saturating_sub(KEPT_OUTPUT_BYTES));
                    true
                });
            });
            while tree.exit().is_none()
                && started.elapsed() < self.timeout
                && !self.is_out_of_time()
                && signals::received().is_none()
            {
                std::thread::sleep((started.elapsed() / 10).clamp(SHORTEST_NAP, LONGEST_NAP));
                started += tree.stop_if_asked();
            }
            let exit = tree.exit();
            if exit.is_none() {
                tree.end(signals::received().unwrap_or(Signal::SIGTERM), GRACE);
            }
            has_exited.store(true, Ordering::Release);
            exit
        }))
    }
}

fn describe_pass(tests: &TestResults) -> String {
    if tests.has_executed_any() == Some(false) {
        return "passed, with no test run".into();
    }
    let mut words = String::from("passed");
    if let Some(passed) = tests.passed {
        words += &format!(": {}", counted(passed, "test"));
    }
    if let Some(skipped @ 1..) = tests.skipped {
        words += &format!(", and {skipped} skipped");
    }
    if let Some(failed @ 1..) = tests.failed {
        words += &format!(", though its output counts {failed} as failed");
    }
    words
}

fn describe_failure(status: u8, tests: &TestResults, output: &str) -> String {
    match (tests.counts(), tests.failing.as_deref()) {
        (Some(counts), Some(names @ [_, ..])) if tests.failed > Some(0) => {
            format!("failed: {counts} ({})", text::some_of(names.iter()))
        }
        // Something else than a test has failed, such as a build, a linter or a file that does not load.
        (counts, _) => {
            let counts = counts.map_or(String::new(), |counts| format!(" ({counts})"));
            let last = last_words(output, LAST_WORDS_UNITS);
            format!("failed with status {status}{counts}: {last}")
        }
    }
}
