//! A step's fingerprint: the few hashes and facts that the rules look at.

use super::activity::{Activity, delegated_task};
use super::call::Call;
use super::failure::{self, ErrorLine};
use super::noise::{self, Side};
use super::step::{IMAGE, Step};
use super::wait::Wait;
use crate::text::{hash, terminal::without_escapes};

/// Of a longer output, one line in [`SAMPLE_RATE`] is kept. Its hash decides, so every output keeps the same lines.
const SHORT_OUTPUT_LINES: usize = 16;
const SAMPLE_RATE: u64 = 4;
/// Bounds what one step can push out of memory.
const MAX_SAMPLED_LINES: usize = 512;

/// Parts of the names of tools that answer every call alike, whatever it brought about.
const GESTURES: &[&str] = &[
    "click", "press", "key", "scroll", "swipe", "tap", "computer", "browser", "tasklist",
    "taskget", "stdin",
];
const LOG_ENDINGS: &[&str] = &[".log", ".output", ".out"];
/// Programs that talk to something else, which moves on while its answers stay the same.
const STATUS_PROGRAMS: &[&str] = &[
    "ps",
    "pgrep",
    "jobs",
    "kubectl",
    "docker",
    "gh",
    "xdotool",
    "adb",
    "tmux",
    "curl",
    "wget",
    "dig",
    "nc",
    "ping",
    "ssh",
    "systemctl",
    "squeue",
    "aws",
    "gcloud",
    "az",
    "psql",
    "mysql",
    "redis-cli",
];
/// Parts of a command that takes one more step each time.
const STEPPING: &[&str] = &["undo", "rollback", "HEAD~", "HEAD^", "stash drop", "--skip"];
const PASSES: &[&str] = &["passed", "passing", "PASS"];

#[derive(Debug)]
pub struct Fingerprint {
    pub call: u64,
    pub result: u64,
    pub activity: Activity,
    /// A shell command that is no edit.
    pub is_command: bool,
    /// Made with a tool for editing, or as a patch.
    pub is_an_editors: bool,
    pub failed: bool,
    /// It failed, or it is a test whose output says that it did.
    pub shows_failure: bool,
    pub sameness: Sameness,
    pub wait: Option<Wait>,
    /// The file or the address that it asks for.
    pub target: Option<u64>,
    /// What a failed command was tried on. 0 for other calls, and for an error that any target would meet.
    pub aim: u64,
    /// Hashes of its lines, or of a sample of them.
    pub lines: Vec<u64>,
    /// Empty unless it shows a failure.
    pub error_lines: Vec<ErrorLine>,
    /// Empty unless it is a command that is known to have succeeded.
    pub outer_lines: Vec<u64>,
}

/// What it means when this step comes again with the same result. Ordered from the most telling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sameness {
    Pointless,
    /// A passing test, a look at a log, a key press: healthy work does these many times over.
    Plausible,
    /// The real result is hidden from us.
    Unknown,
}

pub fn is_sampled(line: u64) -> bool {
    line.is_multiple_of(SAMPLE_RATE)
}

impl Fingerprint {
    pub fn of(step: &Step) -> Self {
        let call = Call::of(step);
        let activity = call.activity;
        let output = without_escapes(step.output());
        let echoed = if activity == Activity::NoOp {
            Vec::new()
        } else {
            call.echoed_lines()
        };
        let mut quiet = Vec::with_capacity(output.len());
        let mut lines = Vec::new();
        let mut had_noise = false;
        for line in output.lines().map(str::trim) {
            if line.is_empty() || echoed.iter().any(|echo| echo == line) {
                continue;
            }
            lines.push(hash(line));
            if line.starts_with(IMAGE) {
                quiet.extend_from_slice(line.as_bytes());
            } else {
                had_noise |= noise::strip(line, Side::Result, &mut quiet);
            }
            quiet.push(b'\n');
        }
        if lines.len() > SHORT_OUTPUT_LINES {
            lines.retain(|&line| is_sampled(line));
            lines.truncate(MAX_SAMPLED_LINES);
        }
        let whole = match step.output_digest {
            Some(digest) if !had_noise => hash(digest),
            _ => hash(&quiet),
        };

        let is_command = !step.has_arguments() && !matches!(activity, Activity::Edit { .. });
        let is_search = matches!(
            activity,
            Activity::Look {
                is_search: true,
                ..
            }
        );
        let failed = step
            .failed
            .unwrap_or_else(|| is_command && !is_search && failure::ends_in_failure(&output));
        let shows_failure =
            failed || (activity == Activity::Test && failure::ends_in_failure(&output));
        let has_succeeded = step.failed == Some(false)
            && !shows_failure
            && matches!(activity, Activity::Act | Activity::Test);
        Self {
            call: call.hash,
            result: whole ^ u64::from(failed),
            sameness: sameness(step, &call, shows_failure),
            // A pause before a failing test does not make it a poll.
            wait: Wait::of(step, &call.tool, call.parts.as_deref(), activity).filter(|_| {
                !(activity == Activity::Test
                    && shows_failure
                    && failure::counts_failed_tests(&output))
            }),
            target: failed.then(|| call.target(step)).flatten().map(hash),
            aim: if failed && !failure::is_a_wall(&output) {
                call.aim()
            } else {
                0
            },
            error_lines: if shows_failure {
                failure::error_lines(&quiet)
            } else {
                Vec::new()
            },
            outer_lines: if has_succeeded {
                failure::outer_lines(&quiet)
            } else {
                Vec::new()
            },
            activity,
            is_command,
            is_an_editors: step.uses_an_editor(),
            failed,
            shows_failure,
            lines,
        }
    }

    /// One hash for the call and its result. The rotation keeps equal hashes from cancelling out.
    pub fn pair(&self) -> u64 {
        self.call.rotate_left(17) ^ self.result
    }
}

fn sameness(step: &Step, call: &Call, shows_failure: bool) -> Sameness {
    if shows_failure {
        return Sameness::Pointless;
    }
    if step.output.is_none() || step.output().contains(&format!("{IMAGE}]")) {
        return Sameness::Unknown;
    }
    let is_a_look = matches!(call.activity, Activity::Look { .. });
    let reads_a_log = is_a_look
        && step
            .input
            .split([' ', '"', '\''])
            .any(|word| LOG_ENDINGS.iter().any(|ending| word.ends_with(ending)));
    let asks_for_a_status = call
        .parts
        .iter()
        .flatten()
        .any(|part| STATUS_PROGRAMS.contains(&part.program()));
    let is_a_gesture = GESTURES.iter().any(|name| call.tool.contains(name));
    let says = |text: &str, words: &[&str]| words.iter().any(|word| text.contains(word));
    let goes_on = call.activity == Activity::Act
        && call.parts.is_some()
        && (says(&step.input, STEPPING) || says(step.output(), PASSES));
    let is_plausible = call.activity == Activity::Test
        || goes_on
        || reads_a_log
        || asks_for_a_status
        || is_a_gesture
        || step.output().contains(IMAGE)
        || delegated_task(step).is_some();
    if is_plausible {
        Sameness::Plausible
    } else {
        Sameness::Pointless
    }
}
