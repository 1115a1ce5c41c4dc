//! Running the verify command.

use crate::system::tree::{Exit, GRACE, Tree};
use crate::system::{child::shell, pump, signals};
use crate::text::{self, Clean, ending::last_words};
use anyhow::Result;
use nix::sys::signal::Signal;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const KEPT_OUTPUT_BYTES: usize = 64 * 1024;
const SHOWN_OUTPUT_UNITS: usize = 1500;
const SHORTEST_NAP: Duration = Duration::from_micros(200);
const LONGEST_NAP: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub struct Verifier {
    pub command: String,
    pub folder: PathBuf,
    pub timeout: Duration,
    /// Review the changes since this revision, and not since the start.
    pub base: Option<String>,
}

#[derive(Clone, Debug)]
pub struct CheckRun {
    pub passed: bool,
    /// A sentence, with the last words of the output if it failed.
    pub result: Clean,
    /// Its end.
    pub output: Clean,
}

impl Verifier {
    pub fn run(&self) -> CheckRun {
        let label = Clean::new(&self.command).one_line(80);
        let mut output = Vec::new();
        let failure = match self.execute(&mut output) {
            Ok(Some(Exit::Code(0))) => None,
            Ok(Some(exit)) => Some(format!("failed with status {}", exit.status())),
            Ok(None) => Some(format!(
                "timed out after {}",
                humantime::format_duration(self.timeout)
            )),
            Err(error) => Some(format!("could not run ({error:#})")),
        };
        let output = Clean::new(text::terminal::printable(&text::input::lossy(output)));
        let result = match &failure {
            Some(failure) => format!("`{label}` {failure}: {}", last_words(&output, 200)),
            None => format!("`{label}` passed"),
        };
        CheckRun {
            passed: failure.is_none(),
            result: Clean::new(result.trim_end_matches([':', ' '])),
            output: Clean::new(text::clip::tail(output.trim_end(), SHOWN_OUTPUT_UNITS)),
        }
    }

    /// Keeps the end of its output. `None` is a timeout, or a signal to us.
    fn execute(&self, output: &mut Vec<u8>) -> Result<Option<Exit>> {
        let (reader, writer) = std::io::pipe()?;
        let mut command = shell(&self.command);
        command
            .current_dir(&self.folder)
            .stdin(std::process::Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer);
        let mut tree = Tree::spawn(signals::hand_back(&mut command), true)?;
        // It holds the pipe's writing end.
        drop(command);
        let started = Instant::now();
        let has_exited = AtomicBool::new(false);
        Ok(std::thread::scope(|scope| {
            scope.spawn(|| {
                pump::drain(reader, &has_exited, |chunk| {
                    output.extend_from_slice(chunk);
                    output.drain(..output.len().saturating_sub(KEPT_OUTPUT_BYTES));
                    true
                });
            });
            while tree.exit().is_none()
                && started.elapsed() < self.timeout
                && signals::received().is_none()
            {
                std::thread::sleep((started.elapsed() / 10).clamp(SHORTEST_NAP, LONGEST_NAP));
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
