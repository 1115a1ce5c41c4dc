//! Whose words a row holds. Clients write in the person's name, and pass the person's words on in their own.

use super::row::{Role, Row};
use std::borrow::Cow;

const CLIENT_OPENINGS: &[&str] = &[
    "[Request interrupted",
    "<turn_aborted>",
    "<bash-",
    "<local-command-",
    "<user_shell_command>",
    "<skill>",
];
const SUMMARY_OPENINGS: &[&str] = &[
    "This session is being continued from a previous conversation",
    "Another language model started to solve this problem",
    "<state_snapshot>",
    "## Goal\n",
];
/// Commands that run the client, and ask the agent for nothing.
const HOUSEKEEPING: &[&str] = &[
    "/exit",
    "/copy",
    "/clear",
    "/compact",
    "/model",
    "/resume",
    "/context",
    "/status",
    "/cost",
    "/usage",
    "/config",
    "/mcp",
    "/login",
    "/help",
    "/plugin",
    "/effort",
    "/export",
    "/rename",
    "/fast",
    "/permissions",
    "/skills",
    "/plan",
];
const REFUSALS: &[&str] = &[
    "The user doesn't want to",
    "The user rejected",
    "Error: The user rejected",
    "aborted by user",
    "[Request interrupted",
];
/// In a tool's result, the person's words follow one of these.
const PASSED_ON: &[&str] = &[
    "To tell you how to proceed, the user said:",
    "User has answered your questions:",
];
const REMINDER: (&str, &str) = ("<system-reminder>", "</system-reminder>");

/// Its true role, and its text without the client's wrapping.
pub fn of<'a>(row: &'a Row) -> (Role, Cow<'a, str>) {
    let text = &*row.text;
    match row.role {
        Role::System if let Some(command) = slash_command(text) => (Role::User, command.into()),
        Role::User if starts_with_any(text, CLIENT_OPENINGS) => (Role::System, text.into()),
        Role::Assistant if is_a_summary(text) => (Role::System, text.into()),
        Role::User | Role::Tool => (row.role, without_reminders(text)),
        role => (role, text.into()),
    }
}

pub fn is_a_summary(text: &str) -> bool {
    starts_with_any(text, SUMMARY_OPENINGS)
}

pub fn is_an_interruption(text: &str) -> bool {
    starts_with_any(text, &["[Request interrupted", "<turn_aborted>"])
}

pub fn is_a_refusal(result: &str) -> bool {
    starts_with_any(result, REFUSALS)
}

/// What the person said in refusing a call, or in answer to a question.
pub fn passed_on(result: &str) -> Option<&str> {
    let is_from_the_client = is_a_refusal(result) || result.starts_with("User has answered");
    let (_, words) = PASSED_ON
        .iter()
        .filter(|_| is_from_the_client)
        .find_map(|sign| result.split_once(sign))?;
    Some(
        words
            .split(". You can now continue")
            .next()
            .unwrap_or(words)
            .trim(),
    )
}

fn starts_with_any(text: &str, openings: &[&str]) -> bool {
    openings
        .iter()
        .any(|opening| text.trim_start().starts_with(opening))
}

fn slash_command(text: &str) -> Option<String> {
    let inside = |tag: &str| {
        text.split_once(tag)?
            .1
            .split_once("</command-")
            .map(|(inside, _)| inside.trim())
    };
    let name = text
        .starts_with("<command-")
        .then(|| inside("<command-name>"))??;
    (!HOUSEKEEPING.contains(&name))
        .then(|| format!("{name} {}", inside("<command-args>").unwrap_or_default()))
}

fn without_reminders(text: &str) -> Cow<'_, str> {
    let mut pieces = text.split(REMINDER.0);
    let first = pieces.next().unwrap_or_default();
    if first.len() == text.len() {
        return text.into();
    }
    let rest = pieces.map(|piece| {
        piece
            .split_once(REMINDER.1)
            .map_or(piece, |(_, after)| after)
    });
    std::iter::once(first)
        .chain(rest)
        .collect::<String>()
        .into()
}
