//! A step's fingerprint: the few hashes and facts that the rules look at.

use super::noise::{self, Side};
use super::step::Step;
use crate::text::{clip, hash, terminal::without_escapes};

/// Lines sampled from each end of an output, which bounds what one step can push out of memory.
const SAMPLED_LINES: usize = 32;
/// For a wait whose length nothing tells.
const ASSUMED_WAIT_MS: i64 = 10_000;
const MAX_WAIT_SECONDS: f32 = 1e6;
/// Without a status, only this many last lines of a command's output are trusted to tell of a failure.
const STATUS_LINES: usize = 3;
/// How much of a line is searched for a word that tells of a failure or a wait.
const SEARCHED_LENGTH: usize = 300;
/// How much of an output's end is searched for the lines that name a failure.
const ERROR_TAIL_BYTES: usize = 4000;
/// A shorter line, such as "1 failed", would make different failures look alike.
const MIN_ERROR_LINE_BYTES: usize = 24;
/// An output this long is more than a report that work is under way.
const LONG_OUTPUT_BYTES: usize = 400;

const FAILURE_WORDS: &[&str] = &[
    "error",
    "fail",
    "fatal",
    "exception",
    "not found",
    "no such",
    "denied",
    "cannot ",
    "could not",
    "refused",
    "unable to",
    "err!",
    "fehler",
    "nicht gefunden",
    "erreur",
    "échec",
    "introuvable",
    "erro:",
    "no se ",
    "шибка",
    "не найден",
    "エラー",
    "失敗",
    "見つかりません",
    "错误",
    "失败",
    "没有那个",
    "未找到",
    "오류",
    "실패",
];
const NO_FAILURE: &[&str] = &[
    "0 error",
    "no error",
    "0 fail",
    "no fail",
    "errors: 0",
    "without error",
];
const WAITING_TOOLS: &[&str] = &[
    "wait",
    "sleep",
    "poll",
    "stdin",
    "bashoutput",
    "taskoutput",
    "monitor",
];
const WAITING_COMMANDS: &[&str] = &["sleep", "wait", "watch", "poll"];
const UNFINISHED: &[&str] = &[
    "running",
    "pending",
    "in_progress",
    "in progress",
    "queued",
    "building",
    "compiling",
    "waiting",
];
/// Arguments that say something about a call, not what it does.
const ASIDES: &[&str] = &[
    "\"description\"",
    "\"explanation\"",
    "\"toolCallId\"",
    "\"justification\"",
];

#[derive(Debug, Default)]
pub struct Fingerprint {
    pub call: u64,
    pub result: u64,
    /// What the error says, apart from the command that drew it. `None` unless it failed with some output.
    pub error: Option<u64>,
    pub failed: bool,
    pub edited_file: Option<u64>,
    /// How long it waits, if waiting is its purpose.
    pub wait_ms: Option<i64>,
    pub lines: Vec<u64>,
}

/// What of a step the run has seen before.
pub struct Novelty {
    pub call_is_known: bool,
    pub is_repeat: bool,
    pub file_is_known: bool,
    pub known_lines: usize,
}

pub fn call_hash(step: &Step) -> u64 {
    let mut quiet = Vec::with_capacity(step.input.len() + step.tool.len());
    quiet.extend_from_slice(step.tool.as_bytes());
    if let Some(digest) = step.input_digest {
        quiet.extend_from_slice(digest.as_bytes());
    } else if step.has_arguments() {
        noise::strip(&without_asides(&step.input), Side::Call, &mut quiet);
    } else {
        // Comments inside a here-document are content, so a command that has one keeps them.
        let keeps_comments = step.input.contains("<<") || step.input.starts_with("***");
        for line in step.input.lines() {
            noise::strip(
                if keeps_comments {
                    line
                } else {
                    without_comment(line).trim()
                },
                Side::Call,
                &mut quiet,
            );
        }
    }
    hash(quiet)
}

fn without_comment(line: &str) -> &str {
    let mut quote = None;
    let mut after_space = true;
    for (at, byte) in line.bytes().enumerate() {
        match (byte, quote) {
            (b'#', None) if after_space => return &line[..at],
            (b'"' | b'\'', None) => quote = Some(byte),
            (_, Some(open)) if open == byte => quote = None,
            _ => {}
        }
        after_space = byte == b' ';
    }
    line
}

fn without_asides(arguments: &str) -> std::borrow::Cow<'_, str> {
    let parsed = ASIDES
        .iter()
        .any(|key| arguments.contains(key))
        .then(|| serde_json::from_str(arguments).ok())
        .flatten();
    let Some(serde_json::Value::Object(mut fields)) = parsed else {
        return arguments.into();
    };
    // A call that consists of a description, such as a new task, is told apart by it.
    if fields.len() > 1 {
        fields.retain(|key, _| !ASIDES.iter().any(|aside| aside.trim_matches('"') == key));
    }
    if let Some(serde_json::Value::String(command)) = fields.get_mut("command") {
        *command = without_comment(command).trim().into();
    }
    serde_json::Value::Object(fields).to_string().into()
}

pub fn reads_as_failure(lower_case: &str) -> bool {
    let denies = |phrase: &&str| {
        lower_case
            .find(*phrase)
            .is_some_and(|at| !lower_case[..at].ends_with(|c: char| c.is_ascii_digit()))
    };
    FAILURE_WORDS.iter().any(|word| lower_case.contains(word)) && !NO_FAILURE.iter().any(denies)
}

impl Fingerprint {
    /// One hash for the call and its result. The rotation keeps equal hashes from cancelling out.
    pub fn pair(&self) -> u64 {
        self.call.rotate_left(17) ^ self.result
    }

    pub fn of(step: &Step) -> Self {
        let output = without_escapes(step.output());
        let mut quiet = Vec::with_capacity(output.len());
        let mut lines = Vec::new();
        let mut had_noise = false;
        for line in output
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
        {
            let start = quiet.len();
            had_noise |= noise::strip(line, Side::Result, &mut quiet);
            // The same source line is no news under another line number.
            let number = quiet[start..]
                .iter()
                .take_while(|byte| byte.is_ascii_digit())
                .count();
            let is_numbered = matches!(quiet.get(start + number), Some(b':' | b'\t'));
            let text = quiet[start + if is_numbered { number + 1 } else { 0 }..].trim_ascii();
            if !text.is_empty() {
                lines.push(hash(text));
            }
            quiet.push(b'\n');
        }
        if lines.len() > 2 * SAMPLED_LINES {
            lines.drain(SAMPLED_LINES..lines.len() - SAMPLED_LINES);
        }
        let whole = step
            .output_digest
            .filter(|_| !had_noise)
            .map_or_else(|| hash(&quiet), hash);
        let edited_file = step.edited_file();
        let failed = step.failed.unwrap_or_else(|| {
            let last_lines = || {
                output
                    .lines()
                    .rev()
                    .filter(|line| !line.trim().is_empty())
                    .take(STATUS_LINES)
            };
            edited_file.is_none()
                && !step.has_arguments()
                && last_lines()
                    .any(|line| reads_as_failure(&clip::head(line, SEARCHED_LENGTH).to_lowercase()))
        });
        Self {
            call: call_hash(step),
            result: whole ^ u64::from(failed),
            error: (failed && !lines.is_empty())
                .then(|| error_hash(&quiet, whole))
                .flatten(),
            failed,
            edited_file: edited_file.map(hash),
            wait_ms: edited_file
                .is_none()
                .then(|| wait_ms(step, failed))
                .flatten(),
            lines,
        }
    }
}

/// The lines that name a failure, or the whole output if none does. An exit code alone is no error message.
fn error_hash(quiet: &[u8], whole: u64) -> Option<u64> {
    let text = String::from_utf8_lossy(&quiet[quiet.len().saturating_sub(ERROR_TAIL_BYTES)..])
        .to_lowercase();
    if text.starts_with("exit code") && text.lines().count() == 1 {
        return None;
    }
    let named: Vec<&str> = text.lines().filter(|line| reads_as_failure(line)).collect();
    Some(
        if named.iter().any(|line| line.len() >= MIN_ERROR_LINE_BYTES) {
            hash(named.concat())
        } else {
            whole
        },
    )
}

fn wait_ms(step: &Step, failed: bool) -> Option<i64> {
    let tool = step.tool.to_ascii_lowercase();
    let input = clip::head(&step.input, SEARCHED_LENGTH);
    let mut words = input
        .split([' ', ';', '&', '"', '(', '\n'])
        .filter(|word| !word.is_empty());
    if words.any(|word| WAITING_COMMANDS.contains(&word.trim_start_matches("--"))) {
        let seconds = words
            .next()
            .and_then(|length| length.trim_end_matches('s').parse::<f32>().ok());
        return Some(seconds.map_or(ASSUMED_WAIT_MS, |seconds| {
            (seconds.clamp(1.0, MAX_WAIT_SECONDS) * 1000.0) as i64
        }));
    }
    let reports_unfinished_work = || {
        let status = if step.output().len() < LONG_OUTPUT_BYTES {
            step.output().to_lowercase()
        } else {
            String::new()
        };
        UNFINISHED.iter().any(|word| status.contains(word))
            && !reads_as_failure(&status)
            && !status.contains("passed")
    };
    (!failed && (WAITING_TOOLS.iter().any(|name| tool.contains(name)) || reports_unfinished_work()))
        .then_some(ASSUMED_WAIT_MS)
}
