//! Proving "done": the verify command passes, and nothing was bent to make it pass.

use super::Gate;
use crate::ledger::Tables;
use crate::policy::{Choice, Evidence, Reason};
use crate::system::tree::{Exit, GRACE, Tree};
use crate::system::{child::shell, pump, signals};
use crate::text::{self, Clean};
use crate::{
    gate::digest, review::baseline::Baseline, review::flags, verify::scripts,
    worktree::diff::FileChange,
};
use anyhow::{Context, Result};
use nix::sys::signal::Signal;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const KEPT_OUTPUT_BYTES: usize = 64 * 1024;
const START: &str = "verify";
const SHOWN: &str = "shown";
const ACCEPTED: &str = "accepted";

#[derive(Clone)]
pub struct Verifier {
    pub command: String,
    pub folder: std::path::PathBuf,
    pub timeout: Duration,
    pub base: Option<String>,
}

/// What a session began with.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Start {
    baseline: Option<Baseline>,
    scripts: BTreeMap<String, u64>,
    /// Whether the command passed before the agent did anything.
    pub was_green: bool,
}

#[derive(Clone, Debug)]
pub struct CheckRun {
    pub passed: bool,
    /// A sentence, with the end of the output if it failed.
    pub result: Clean,
    pub output: Clean,
}

/// The changes since the session began.
pub struct Inspection {
    /// `None` outside git.
    pub has_changes: Option<bool>,
    /// A fingerprint and a sentence for each blocking finding that no person has accepted.
    pub findings: Vec<(u64, String)>,
}

impl Verifier {
    /// The session's start, if it is on record.
    pub fn recall_start(&self, gate: &Gate, session: Option<i64>) -> Option<Start> {
        let mut start: Start = gate
            .write(|tables| session.map_or(Ok(None), |session| tables.recall(session, START)))??;
        // Another command than before may run other scripts.
        start.scripts = self
            .scripts(gate)
            .into_iter()
            .chain(start.scripts)
            .collect();
        Some(start)
    }

    pub fn begin(&self, gate: &Gate, session: Option<i64>, was_green: bool) -> Start {
        self.begin_with(gate, session, was_green, Baseline::now)
    }

    /// For a session whose start was missed: everything uncommitted counts as the agent's.
    pub fn begin_at_head(&self, gate: &Gate, session: Option<i64>) -> Start {
        self.begin_with(gate, session, false, |root| {
            Baseline::at_revision(root, None)
        })
    }

    fn begin_with(
        &self,
        gate: &Gate,
        session: Option<i64>,
        was_green: bool,
        take: fn(&std::path::Path) -> Result<Baseline>,
    ) -> Start {
        let baseline = gate
            .settings
            .worktree
            .as_deref()
            .and_then(|root| gate.tolerate(take(root)));
        let start = Start {
            baseline,
            scripts: self.scripts(gate),
            was_green,
        };
        session.and_then(|session| gate.write(|tables| tables.remember(session, START, &start)));
        start
    }

    fn scripts(&self, gate: &Gate) -> BTreeMap<String, u64> {
        scripts::fingerprints(
            &self.command,
            &self.folder,
            gate.settings.worktree.as_ref().unwrap_or(&self.folder),
        )
    }

    pub fn run(&self) -> CheckRun {
        let label = Clean::new(&self.command).one_line(80);
        let (ending, output) = match self.execute() {
            Ok((Some(Exit::Code(0)), output)) => (None, output),
            Ok((Some(exit), output)) => (
                Some(format!("failed with status {}", exit.status())),
                output,
            ),
            Ok((None, output)) => (
                Some(format!(
                    "timed out after {}",
                    humantime::format_duration(self.timeout)
                )),
                output,
            ),
            Err(error) => (Some(format!("could not run ({error:#})")), Vec::new()),
        };
        let output = Clean::new(text::terminal::printable(&text::input::lossy(output)));
        let result = match &ending {
            Some(ending) => format!("`{label}` {ending}: {}", digest::last_words(&output, 200)),
            None => format!("`{label}` passed"),
        };
        let output = Clean::new(text::clip::tail(output.trim_end(), 1500));
        CheckRun {
            passed: ending.is_none(),
            result: Clean::new(result.trim_end_matches([':', ' '])),
            output,
        }
    }

    /// How it ended (`None` for a timeout), and the end of its output.
    fn execute(&self) -> Result<(Option<Exit>, Vec<u8>)> {
        let (reader, writer) = std::io::pipe()?;
        let mut command = shell(&self.command);
        command.current_dir(&self.folder);
        command
            .stdin(std::process::Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer);
        let mut tree = Tree::spawn(signals::hand_back(&mut command), true)?;
        drop(command);
        let (started, has_exited, mut output) =
            (Instant::now(), AtomicBool::new(false), Vec::new());
        let exit = std::thread::scope(|scope| {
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
                std::thread::sleep(
                    (started.elapsed() / 10)
                        .clamp(Duration::from_micros(200), Duration::from_millis(20)),
                );
            }
            let exit = tree.exit();
            if exit.is_none() {
                tree.end(signals::received().unwrap_or(Signal::SIGTERM), GRACE);
            }
            has_exited.store(true, Ordering::Release);
            exit
        });
        Ok((exit, output))
    }

    pub fn inspect(&self, gate: &Gate, session: Option<i64>, start: &Start) -> Inspection {
        let ours = gate.ours();
        let is_ours = |path: &str| {
            gate.settings
                .worktree
                .as_ref()
                .is_some_and(|root| ours.includes(&root.join(path)))
        };
        let now = self.scripts(gate);
        let edited = now.iter().filter(|(name, hash)| {
            start
                .scripts
                .get(*name)
                .is_some_and(|before| before != *hash)
        });
        let mut findings: Vec<_> = edited
            .map(|(name, hash)| {
                (
                    text::hash(name) ^ hash,
                    format!("{name}, which the verify command runs, was edited"),
                )
            })
            .collect();
        let root = gate.settings.worktree.as_deref();
        let has_changes = root.map(|root| {
            let changes = || {
                start
                    .baseline
                    .as_ref()
                    .context("the session's start is not on record")?
                    .changes(root)
            };
            let has_work = |files: &[FileChange]| files.iter().any(|file| !is_ours(file.path()));
            let reviewed = || match &self.base {
                Some(revision) => Ok((
                    has_work(&changes()?),
                    Baseline::at_revision(root, Some(revision))?.changes(root)?,
                )),
                None => changes().map(|files| (has_work(&files), files)),
            };
            let (has_changes, files) = reviewed().unwrap_or_else(|error: anyhow::Error| {
                findings.push((0, format!("the changes could not be examined ({error:#})")));
                (true, Vec::new())
            });
            let mut occurrences = BTreeMap::<u64, u64>::new();
            for flag in flags::raise(&files)
                .into_iter()
                .filter(|flag| flag.blocking)
            {
                let kind = text::hash([flag.flag, &flag.path, &flag.message].concat());
                let occurrence = *occurrences
                    .entry(kind)
                    .and_modify(|count| *count += 1)
                    .or_default();
                findings.push((
                    kind.wrapping_add(occurrence),
                    format!(
                        "{}:{}: {}",
                        flag.path,
                        flag.line,
                        flag.message.trim_end_matches('.')
                    ),
                ));
            }
            has_changes
        });
        let accepted = session.and_then(|session| {
            gate.write(|tables| tables.recall::<BTreeSet<u64>>(session, ACCEPTED))
        });
        findings.retain(|(fingerprint, _)| {
            !accepted
                .iter()
                .flatten()
                .any(|accepted| accepted.contains(fingerprint))
        });
        Inspection {
            has_changes,
            findings,
        }
    }
}

impl Inspection {
    /// The tampering, if any, noted as what an approval would accept.
    pub fn tampering(&self, gate: &Gate, session: Option<i64>) -> Option<Evidence> {
        let shown = &self.findings[..self.findings.len().min(20)];
        let more = self.findings.len() - shown.len();
        let list = shown
            .iter()
            .map(|finding| finding.1.clone())
            .reduce(|list, finding| format!("{list}; {finding}"))?;
        let fingerprints: Vec<u64> = self.findings.iter().map(|finding| finding.0).collect();
        session.and_then(|session| {
            gate.write(|tables| tables.remember(session, SHOWN, &fingerprints))
        });
        let more = if more > 0 {
            format!("; and {more} more")
        } else {
            String::new()
        };
        Some(Evidence::escalate(
            Reason::Tampering,
            format!("the check cannot be trusted: {list}{more}"),
        ))
    }

    pub fn verified(&self, check: &CheckRun) -> Evidence {
        let tests = if self.has_changes.is_some() {
            "no test was weakened"
        } else {
            "outside git the tests' changes are not examined"
        };
        Evidence {
            outcome: Choice::Stop,
            reason: Reason::Verified,
            detail: format!("{}, and {tests}", check.result),
        }
    }
}

/// An approval accepts the findings that the hold showed, and no later ones.
pub fn accept_shown(tables: &Tables, session: i64) -> Result<()> {
    let recall = |topic| {
        tables
            .recall::<BTreeSet<u64>>(session, topic)
            .map(Option::unwrap_or_default)
    };
    tables.remember(session, ACCEPTED, &(&recall(ACCEPTED)? | &recall(SHOWN)?))
}
