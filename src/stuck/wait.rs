//! Whether a step is a wait, whatever its exit status or its wrapping.

use super::activity::{Activity, is_no_op};
use super::failure::reads_as_failure;
use super::shell::Part;
use super::step::Step;
use crate::system::Millis;
use crate::text::clip;

/// Even a short wait takes a turn of the model. It stands in where steps have no times.
const SHORTEST_MS: Millis = 10_000;
const LONGEST_SECONDS: f64 = 1e6;
/// How much of a call or a result is searched.
const SEARCHED_LENGTH: usize = 2000;
/// A longer result that says "running" may be about anything.
const STATUS_BYTES: usize = 400;

/// Parts of a tool's name.
const TOOLS: &[&str] = &[
    "wait",
    "sleep",
    "poll",
    "bashoutput",
    "taskoutput",
    "agentoutput",
    "monitor",
    "pty_read",
    "read_bash",
    "read_agent",
    "wakeup",
];
const PROGRAMS: &[&str] = &["sleep", "wait", "watch", "Start-Sleep"];
const SUBCOMMANDS: &[&str] = &["wait", "watch", "poll", "--wait", "--watch"];
/// In a script, or in a tool's arguments.
const PHRASES: &[&str] = &[
    "sleep(",
    "sleep ",
    "setTimeout(",
    "tools.write_stdin(",
    "tools.wait",
    "\"command\":\"\"",
    "\"keystrokes\":\"\"",
    "\"poll\"",
    "\"wait\"",
];
/// What a status says while the work goes on.
const PENDING: &[&str] = &[
    "pending",
    "in_progress",
    "in progress",
    "queued",
    "not ready",
    "containercreating",
    "not yet",
    "not done",
    "not finished",
];
const BUSY: &[&str] = &[
    "running",
    "building",
    "compiling",
    "waiting",
    "starting",
    "processing",
    "deploying",
    "creating",
    "provisioning",
    "initializing",
];
/// Nobody is there to give it, so the wait has no end.
const NEEDS_A_PERSON: &[&str] = &["approv", "permission"];

#[derive(Clone, Copy, Debug)]
pub struct Wait {
    pub length_ms: Millis,
    /// For a subagent, whose steps we may not see.
    pub is_for_hidden_work: bool,
}

impl Wait {
    pub fn of(step: &Step, tool: &str, parts: Option<&[Part]>, activity: Activity) -> Option<Self> {
        if matches!(activity, Activity::Edit { .. } | Activity::Plan { .. }) {
            return None;
        }
        let is_wait = is_made_to_wait(step, tool, parts, activity)
            || reports_unfinished_work(step, parts, activity);
        is_wait.then(|| Self {
            length_ms: stated_ms(step, parts).max(if step.at.is_some() { 0 } else { SHORTEST_MS }),
            is_for_hidden_work: tool.contains("agent") || step.input.contains("wait_agent"),
        })
    }
}

fn is_made_to_wait(step: &Step, tool: &str, parts: Option<&[Part]>, activity: Activity) -> bool {
    if tool.contains("stdin") {
        // With nothing to type it listens, until the process has failed.
        let types = step.input.contains("\"chars\":") && !step.input.contains("\"chars\":\"\"");
        return !types && step.failed != Some(true);
    }
    if step.input.trim().is_empty() || TOOLS.iter().any(|name| tool.contains(name)) {
        return true;
    }
    let waits = |part: &Part| {
        let has_subcommand = part
            .arguments()
            .iter()
            .any(|word| SUBCOMMANDS.contains(word));
        PROGRAMS.contains(&part.program()) || (has_subcommand && activity == Activity::Act)
    };
    if parts.is_some_and(|parts| parts.iter().any(waits)) {
        return true;
    }
    let script = clip::head(&step.input, SEARCHED_LENGTH);
    activity == Activity::Act && PHRASES.iter().any(|phrase| script.contains(phrase))
}

fn reports_unfinished_work(step: &Step, parts: Option<&[Part]>, activity: Activity) -> bool {
    let is_short = step.output().len() < STATUS_BYTES;
    let may_be_a_status = match activity {
        Activity::Act => true,
        Activity::Look { .. } => is_short,
        _ => false,
    };
    let only_talks = |parts: &[Part]| {
        parts
            .iter()
            .all(|part| matches!(part.program(), "echo" | "printf") || is_no_op(part))
    };
    if !may_be_a_status || parts.is_some_and(only_talks) {
        return false;
    }
    let status = clip::head(step.output(), SEARCHED_LENGTH).to_ascii_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| has_word(&status, word));
    let is_busy = || {
        is_short
            && step.failed != Some(true)
            && says(BUSY)
            && !reads_as_failure(&status)
            && !status.contains("passed")
    };
    (says(PENDING) || says_still_doing(&status) || is_busy())
        && !NEEDS_A_PERSON.iter().any(|word| status.contains(word))
}

/// As in "still training".
fn says_still_doing(status: &str) -> bool {
    let mut rests = status.split("still ").skip(1);
    rests.any(|rest| {
        rest.split(|c: char| !c.is_alphabetic())
            .next()
            .is_some_and(|word| word.ends_with("ing") && !matches!(word, "failing" | "missing"))
    })
}

fn has_word(text: &str, word: &str) -> bool {
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(|c: char| c.is_ascii_alphabetic()))
}

/// The sum of its sleeps, or a tool's own timeout.
fn stated_ms(step: &Step, parts: Option<&[Part]>) -> Millis {
    let sleeps = parts
        .into_iter()
        .flatten()
        .filter(|part| matches!(part.program(), "sleep" | "Start-Sleep"));
    let mut total: f64 = sleeps
        .flat_map(Part::arguments)
        .filter_map(|length| seconds(length))
        .sum();
    if total == 0.0 {
        let script = clip::head(&step.input, SEARCHED_LENGTH);
        let stated = [
            ("sleep(", 1.0),
            ("sleep ", 1.0),
            ("_ms\":", 0.001),
            ("_ms:", 0.001),
            ("econds\":", 1.0),
            ("\"duration\":", 1.0),
        ];
        let length =
            |(key, unit): (&str, f64)| Some(leading_number(script.split_once(key)?.1)? * unit);
        total = stated.into_iter().find_map(length).unwrap_or(0.0);
    }
    (total.clamp(0.0, LONGEST_SECONDS) * 1000.0) as Millis
}

fn leading_number(text: &str) -> Option<f64> {
    text.trim_start()
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .next()?
        .parse()
        .ok()
}

fn seconds(length: &str) -> Option<f64> {
    let unit = match length.chars().last()? {
        'm' => 60.0,
        'h' => 3600.0,
        _ => 1.0,
    };
    Some(leading_number(length)? * unit)
}
