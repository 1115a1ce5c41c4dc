//! Qwen Code. Its stream has Claude Code's shape, and only what differs is read here.

use super::agent::{Agent, Reported};
use super::claude;
use super::event::Trouble;
use super::habits::Habits;
use super::json::{self, Json, Loose};
use super::plain::{Printout, as_lines};
use super::reading::Reading;
use super::settings::{JsonDialect, JsonEntry, McpForm, McpSettings};
use super::syntax::Syntax;
use super::workplace::MovingFlags;

pub static AGENT: Agent = Agent {
    name: "qwen",
    title: "Qwen Code",
    programs: &["qwen"],
    headless_words: &["-p", "--prompt", "stream-json"],
    streaming_flag: "--output-format stream-json",
    streaming_words: &["stream-json"],
    resume: "qwen --resume {}",
    resume_latest: "qwen --continue",
    moving_flags: MovingFlags {
        worktree: &["--worktree"],
        named_worktrees: Some(".qwen/worktrees"),
        is_told_by_the_stream: true,
        ..MovingFlags::NONE
    },
    syntax: Syntax {
        format_flags: &["--output-format", "-o", "--input-format", "--acp"],
        prompt_flags: &["-p", "--prompt"],
        switches: &[
            "-y",
            "--yolo",
            "-d",
            "--debug",
            "-c",
            "--continue",
            "--bare",
            "--safe-mode",
            "--fork-session",
            "--screen-reader",
            "--include-partial-messages",
        ],
        lists: &[
            "-e",
            "--extensions",
            "--allowed-tools",
            "--core-tools",
            "--exclude-tools",
            "--allowed-mcp-server-names",
            "--include-directories",
            "--add-dir",
        ],
        other_commands: &[
            "agents",
            "attach",
            "autofix-pr",
            "auth",
            "backup",
            "batch",
            "board",
            "channel",
            "extensions",
            "hooks",
            "mcp",
            "memory",
            "review",
            "sandbox",
            "serve",
            "daemon",
            "sessions",
            "update",
            "worker",
        ],
        ..Syntax::USUAL
    },
    habits: Habits {
        packages: &["@qwen-code/qwen-code"],
        is_headless_when_piped: true,
        permission_flag: Some("--yolo"),
        resume_words: &["--continue", "-c", "--resume", "-r"],
        hides_subagents: true,
        read_borrowed: Some(claude::read),
        ..Habits::USUAL
    },
    tokens: Reported::Live,
    cost: Reported::Never,
    read,
    print,
    is_format_imitated: false,
    settings_folders: &[".qwen"],
    json_dialect: JsonDialect {
        comments: true,
        trailing_commas: false,
    },
    mcp: McpSettings {
        file: ".qwen/settings.json",
        form: McpForm::Json(JsonEntry::COMMON),
        next_step: None,
    },
    hooks: None,
};

fn print(line: &Json, printout: &mut Printout) {
    if line.text("type") == "result" {
        printout.answer = as_lines(line.text("result"));
        printout.error = line.get("error").text("message").into();
    }
}

fn read(line: &Json, reading: &mut Reading) -> bool {
    // Only its first line tells it from Claude Code.
    if !line.has("qwen_code_version") && reading.summary.agent_name != Some(AGENT.name) {
        return false;
    }
    match line.text("type") {
        "user" => user_message(line.get("message"), reading),
        // It prints its one result only when the work in the background has ended.
        "system" if line.text("subtype").starts_with("task_") => {}
        "result" => {
            if let Some(message) = line.get("error").first_text(&["message"]) {
                reading.trouble(Trouble::of_error("", message));
            }
            reading.summary.counts_the_sessions_tokens = true;
            return claude::read(line, reading);
        }
        _ => return claude::read(line, reading),
    }
    true
}

/// The stream does not repeat the person's prompt, so any text here is the client's own.
fn user_message(message: &Json, reading: &mut Reading) {
    for block in message.items("content") {
        match block.text("type") {
            "tool_result" => tool_result(block, reading),
            _ => reading.instructions(block.text("text")),
        }
    }
}

fn tool_result(block: &Json, reading: &mut Reading) {
    let content = json::content(block.get("content"));
    let failed = Some(block.is_true("is_error"));
    let output = command_output(&content).unwrap_or(&content);
    reading.result(block.text("tool_use_id"), output.into(), failed);
}

/// A failed command's output, without the report around it, which would make all silent failures look like one error.
fn command_output(report: &str) -> Option<&str> {
    if !report.starts_with("Directory: ") && !report.starts_with("Command: ") {
        return None;
    }
    let (_, rest) = report.split_once("\nOutput")?;
    let (_, rest) = rest.split_once(": ")?;
    let (rest, _) = rest.rsplit_once("\nExit Code: ")?;
    let (output, last_line) = rest.rsplit_once('\n')?;
    let had_no_other_error = last_line.ends_with("Error: (none)");
    had_no_other_error.then_some(if output == "(empty)" { "" } else { output })
}
