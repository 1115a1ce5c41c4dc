//! Reading test results from what a test command prints. docs/test-results.md lists the runners.

pub mod junit;
mod lines;
mod parse;
mod run;
mod runners;
mod tally;
#[cfg(test)]
mod tests;
mod workspace;

use crate::policy::TestResults;
use lines::Lines;
use workspace::Workspace;

/// Reads a command's merged stdout and stderr as it arrives, in bounded memory.
#[derive(Default)]
pub struct OutputReader {
    lines: Lines,
    workspace: Workspace,
}

impl OutputReader {
    /// A chunk may end anywhere, even inside a character or an escape sequence.
    pub fn read(&mut self, chunk: &[u8]) {
        self.lines.split(chunk, |line| self.workspace.read(line));
    }

    /// `passed` is whether the command exited 0.
    pub fn finish(mut self, passed: bool) -> TestResults {
        self.lines.finish(|line| self.workspace.read(line));
        self.workspace.finish(passed)
    }
}
