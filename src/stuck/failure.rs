//! Whether a result is a failure, and which.

use super::step::Step;
use crate::text::{clip, hash};

/// Without a status, only this many last lines of a command's output are trusted to tell of a failure.
const STATUS_LINES: usize = 3;
/// How much of a line is searched for a word that tells of a failure.
const SEARCHED_LENGTH: usize = 300;
/// How much of an output's end is searched for the lines that name a failure.
const ERROR_TAIL_BYTES: usize = 4000;
/// A shorter line, such as "1 failed", would make different failures look alike.
const TELLING_LINE_BYTES: usize = 24;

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
const WARNING_MARKS: &[&str] = &[
    "warning:",
    "warning]",
    "warn]",
    "warn ",
    "[warning",
    "picked up ",
    "deprecat",
];
/// What a client says of any command that fails, with the digits taken out.
const STOCK_LINES: &[&str] = &[
    "exit code",
    "exit code:",
    "command failed with exit code",
    "error: exit code",
    "command exited with code",
    "command exited with non-zero status",
    "process exited with code",
    "error",
    "(no output)",
    "(no content)",
    "(empty)",
];
/// What says that the agent cannot act at all, whatever it tries.
const WALLS: &[&str] = &[
    "approv",
    "permission",
    "denied",
    "not permitted",
    "sandbox",
    "command not found",
    "spawn",
    "no space left",
    "read-only file system",
];
/// How the result starts of a call that never ran, through no fault of its own.
const CANCELLATIONS: &[&str] = &[
    "Sibling tool call errored",
    "Cancelled: parallel tool call",
    "The user doesn't want to proceed with this tool use",
    "The user doesn't want to take this action",
    "[Request interrupted by user",
    "[Operation Cancelled]",
    "Tool execution aborted",
    "Tool call was cancelled",
    "aborted by user",
];

/// One line of what a failure says.
#[derive(Debug)]
pub struct ErrorLine {
    pub hash: u64,
    /// It has a word such as "error".
    pub names_a_failure: bool,
    pub is_telling: bool,
}

pub fn reads_as_failure(lower_case: &str) -> bool {
    let denies = |phrase: &&str| {
        lower_case
            .find(*phrase)
            .is_some_and(|at| !lower_case[..at].ends_with(|c: char| c.is_ascii_digit()))
    };
    FAILURE_WORDS.iter().any(|word| lower_case.contains(word)) && !NO_FAILURE.iter().any(denies)
}

pub fn is_a_wall(output: &str) -> bool {
    let start = clip::head(output, SEARCHED_LENGTH).to_ascii_lowercase();
    WALLS.iter().any(|word| start.contains(word))
}

/// As opposed to a check that could not connect, or is not ready.
pub fn counts_failed_tests(output: &str) -> bool {
    ["FAIL", " failed", " failing"]
        .iter()
        .any(|word| output.contains(word))
        && !output.contains("pending")
}

/// Every edit above a failure moves its line.
fn without_line_numbers(line: &str) -> String {
    let mut kept = String::with_capacity(line.len());
    let mut is_in_a_position = false;
    for character in line.chars() {
        is_in_a_position = character.is_ascii_digit()
            && (is_in_a_position || kept.ends_with(':') || kept.ends_with("line "));
        if !is_in_a_position {
            kept.push(character);
        }
    }
    kept
}

pub fn was_cancelled(step: &Step) -> bool {
    let output = step
        .output()
        .trim_start()
        .trim_start_matches("<tool_use_error>");
    step.failed != Some(false) && CANCELLATIONS.iter().any(|start| output.starts_with(start))
}

fn is_warning(lower_case: &str) -> bool {
    WARNING_MARKS.iter().any(|mark| lower_case.contains(mark)) && !lower_case.contains("error")
}

fn is_stock(lower_case: &str) -> bool {
    let words = lower_case.trim_matches(|c: char| c.is_ascii_digit() || " .-[]".contains(c));
    STOCK_LINES.contains(&words)
        || STOCK_LINES
            .contains(&words.trim_matches(|c: char| c.is_ascii_digit() || " ()".contains(c)))
}

/// For a command whose exit status is unknown, or was lost in a pipe.
pub fn ends_in_failure(output: &str) -> bool {
    let last_lines = output
        .lines()
        .rev()
        .filter(|line| !line.trim().is_empty())
        .take(STATUS_LINES);
    last_lines
        .map(|line| clip::head(line, SEARCHED_LENGTH).to_lowercase())
        .any(|line| reads_as_failure(&line) && !is_warning(&line))
}

/// The last lines of an output that has lost its noise, apart from warnings and a client's stock words.
pub fn error_lines(quiet: &[u8]) -> Vec<ErrorLine> {
    let tail = String::from_utf8_lossy(&quiet[quiet.len().saturating_sub(ERROR_TAIL_BYTES)..])
        .to_lowercase();
    let lines = tail
        .lines()
        .filter(|line| !line.is_empty() && !is_stock(line) && !is_warning(line));
    lines
        .map(|line| ErrorLine {
            hash: hash(without_line_numbers(line)),
            names_a_failure: reads_as_failure(line),
            is_telling: line.len() >= TELLING_LINE_BYTES,
        })
        .collect()
}

/// The lines at both ends of an output that has lost its noise, where a banner would be. They compare with
/// [`ErrorLine::hash`].
pub fn outer_lines(quiet: &[u8]) -> Vec<u64> {
    let lines = || {
        quiet
            .split(|&byte| byte == b'\n')
            .filter(|line| !line.is_empty())
    };
    let outer = lines()
        .take(STATUS_LINES)
        .chain(lines().rev().take(STATUS_LINES));
    outer
        .filter(|line| line.len() <= SEARCHED_LENGTH)
        .map(|line| {
            hash(without_line_numbers(
                &String::from_utf8_lossy(line).to_lowercase(),
            ))
        })
        .collect()
}
