//! The pi coding agent.

use super::agent::{Agent, Reported};
use super::event::Trouble;
use super::habits::Habits;
use super::json::{self, Json, Loose};
use super::plain::Printout;
use super::reading::Reading;
use super::settings::{JsonDialect, JsonEntry, McpForm, McpSettings};
use super::syntax::Syntax;
use super::workplace::MovingFlags;
use crate::policy::Reason;

pub static AGENT: Agent = Agent {
    name: "pi",
    title: "pi",
    programs: &["pi"],
    headless_words: &["-p", "--print", "json"],
    streaming_flag: "--mode json",
    streaming_words: &["json"],
    resume: "pi --session {}",
    resume_latest: "pi --continue",
    moving_flags: MovingFlags::NONE,
    syntax: Syntax {
        format_flags: &["--mode", "--export", "--list-models"],
        switches: &[
            "-p",
            "--print",
            "-c",
            "--continue",
            "-a",
            "--approve",
            "-na",
            "--no-approve",
            "--no-session",
            "-nt",
            "--no-tools",
            "-nbt",
            "--no-builtin-tools",
            "-ne",
            "--no-extensions",
            "-ns",
            "--no-skills",
            "-np",
            "--no-prompt-templates",
            "-nc",
            "--no-context-files",
            "--no-mcp",
            "--no-themes",
            "--verbose",
            "--offline",
        ],
        other_commands: &[
            "install",
            "remove",
            "uninstall",
            "update",
            "list",
            "config",
            "auth",
            "mcp",
        ],
        joins_words: false,
        ..Syntax::USUAL
    },
    // It asks for no permission, so it needs no flag for that.
    habits: Habits {
        packages: &[
            "@earendil-works/pi-coding-agent",
            "@mariozechner/pi-coding-agent",
        ],
        is_headless_when_piped: true,
        resume_words: &["--continue", "-c", "--session"],
        ..Habits::USUAL
    },
    tokens: Reported::Live,
    cost: Reported::Live,
    read,
    print,
    is_format_imitated: false,
    settings_folders: &[".pi"],
    json_dialect: JsonDialect::STRICT,
    mcp: McpSettings {
        file: ".pi/mcp.json",
        form: McpForm::Json(JsonEntry::COMMON),
        next_step: Some("trust this project in pi, or pass --approve"),
    },
    hooks: None,
};

const TOKEN_KEYS: &[&str] = &["input", "output", "cacheRead", "cacheWrite"];

/// Only the last message counts. After an error the plain command exits 1, and the stream 0.
fn print(line: &Json, printout: &mut Printout) {
    let message = line.get("message");
    if line.text("type") != "message_end" {
        return;
    }
    printout.answer.clear();
    printout.error = match message.text("stopReason") {
        reason @ ("error" | "aborted") => match message.first_text(&["errorMessage"]) {
            Some(error) => error.into(),
            None => format!("Request {reason}"),
        },
        "length" => "The response was cut off at the model's limit on output tokens.".into(),
        _ => String::new(),
    };
    printout.status = (!printout.error.is_empty()).then_some(1);
    let is_an_answer = message.text("role") == "assistant"
        && !matches!(message.text("stopReason"), "error" | "aborted" | "toolUse");
    for block in message.items("content") {
        if is_an_answer && block.text("type") == "text" {
            printout.answer += &format!("{}\n", block.text("text"));
        }
    }
}

/// The stream tells of each message several times, so only its end is read. A saved session has it once.
fn read(line: &Json, reading: &mut Reading) -> bool {
    match line.text("type") {
        "session" if line.has("id") && line.has("cwd") => reading.session(line.text("id")),
        "message_end" | "message" if line.get("message").has("role") => {
            message(line.get("message"), reading);
        }
        "agent_end" if line.is_true("willRetry") => {}
        // After an error too, it exits 0.
        "agent_end" => reading.finished(reading.summary.trouble.is_none()),
        "agent_start" | "auto_retry_start" | "compaction_start" => reading.summary.succeeded = None,
        _ => return false,
    }
    true
}

fn message(message: &Json, reading: &mut Reading) {
    let content = || json::content(message.get("content"));
    match message.text("role") {
        "user" => reading.prompt(&content()),
        "assistant" => answer(message, reading),
        "toolResult" => {
            let failed = Some(message.is_true("isError"));
            let output = content();
            let output = without_filler(&output).into();
            reading.result(message.text("toolCallId"), output, failed);
        }
        _ => reading.instructions(&content()),
    }
}

fn answer(message: &Json, reading: &mut Reading) {
    let usage = message.get("usage");
    let cost = usage.get("cost").get("total").as_f64();
    reading.add_usage(usage.total(TOKEN_KEYS), cost);
    let error = message.text("errorMessage");
    match message.text("stopReason") {
        "error" => return reading.trouble(Trouble::of_error("", error)),
        "aborted" => return reading.trouble(Trouble::new(Reason::Halted, "the run was aborted")),
        _ => reading.goes_on(),
    }
    for block in message.items("content") {
        match block.text("type") {
            "text" => reading.text(block.text("text")),
            "thinking" => reading.thinking(block.text("thinking")),
            "toolCall" => {
                let tool = block.text("name");
                let input = json::input(tool, block.get("arguments"));
                reading.call(block.text("id"), "", tool, input);
            }
            _ => {}
        }
    }
}

/// What pi adds to a command's output would make all silent failures look like one error.
fn without_filler(result: &str) -> &str {
    let output = match result.rsplit_once("Command exited with code ") {
        Some((output, code)) if code.parse::<i32>().is_ok() => output.trim_end(),
        _ => result,
    };
    if output == "(no output)" { "" } else { output }
}
