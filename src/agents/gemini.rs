//! Gemini CLI.

use super::agent::{Agent, Reported};
use super::event::Trouble;
use super::habits::Habits;
use super::hook::{self, HookEvent, Hooks, Moment, Reply};
use super::json::{self, Json, Loose};
use super::plain::Printout;
use super::reading::Reading;
use super::settings::{
    Environment, HookSettings, JsonDialect, JsonEntry, Layout, McpForm, McpSettings, Subscription,
    TimeUnit, Timeout, UserFile,
};
use super::syntax::Syntax;
use super::workplace::MovingFlags;
use crate::policy::Reason;
use crate::stuck::step::Step;
use serde_json::{Value, json};
use std::borrow::Cow;

pub static AGENT: Agent = Agent {
    name: "gemini",
    title: "Gemini CLI",
    programs: &["gemini"],
    headless_words: &["-p", "--prompt", "stream-json"],
    streaming_flag: "--output-format stream-json",
    streaming_words: &["stream-json"],
    resume: "gemini --resume {}",
    resume_latest: "gemini --resume latest",
    moving_flags: MovingFlags {
        worktree: &["--worktree", "-w"],
        ..MovingFlags::NONE
    },
    syntax: Syntax {
        format_flags: &["--output-format", "-o", "--acp", "--experimental-acp"],
        prompt_flags: &["-p", "--prompt"],
        switches: &[
            "-y",
            "--yolo",
            "-d",
            "--debug",
            "-s",
            "--sandbox",
            "--skip-trust",
            "--screen-reader",
            "--raw-output",
            "--accept-raw-output-risk",
        ],
        lists: &[
            "-e",
            "--extensions",
            "--allowed-tools",
            "--allowed-mcp-server-names",
            "--include-directories",
            "--policy",
            "--admin-policy",
        ],
        other_commands: &["mcp", "extensions", "skills", "hooks", "gemma", "models"],
        ..Syntax::USUAL
    },
    habits: Habits {
        packages: &["@google/gemini-cli"],
        is_headless_when_piped: true,
        permission_flag: Some("--yolo"),
        ..Habits::USUAL
    },
    tokens: Reported::AtTheEnd,
    cost: Reported::Never,
    read,
    print,
    is_format_imitated: false,
    settings_folders: &[".gemini"],
    json_dialect: JsonDialect {
        comments: true,
        trailing_commas: false,
    },
    mcp: McpSettings {
        file: ".gemini/settings.json",
        form: McpForm::Json(JsonEntry {
            environment: Environment::ListedByName,
            ..JsonEntry::COMMON
        }),
        next_step: Some("trust this folder in gemini"),
    },
    hooks: Some(Hooks {
        parse: parse_hook,
        render: render_reply,
        can_halt: true,
        reports_every_call: false,
        is_sender: None,
        settings: HookSettings {
            project_file: ".gemini/settings.json",
            user_file: UserFile {
                variable: Some("GEMINI_CLI_HOME"),
                default_folder: "",
                file: ".gemini/settings.json",
            },
            layout: Layout::Grouped(TimeUnit::Milliseconds),
            subscriptions: &[
                Subscription::to("SessionStart"),
                Subscription::to("BeforeAgent"),
                Subscription::to("BeforeTool"),
                Subscription::to("AfterTool"),
                Subscription::to("PreCompress"),
                Subscription::to("AfterAgent").waiting(Timeout::OutlastsVerify),
                Subscription::to("SessionEnd"),
            ],
            // The shell's "not found" would block every call once jev is uninstalled.
            must_exit_zero: true,
            trust_step: Some(TRUST_STEP),
            // With GITHUB_SHA set, it withholds all but a few.
            environment: Environment::ListedByName,
            verify_gap: None,
        },
    }),
};

const TOOLS_THAT_NEED_APPROVAL: &[&str] = &["run_shell_command", "write_file", "replace"];

const TRUST_STEP: &str = "trust this folder in gemini, or set GEMINI_CLI_TRUST_WORKSPACE=true; \
    --skip-trust runs without hooks";

fn print(line: &Json, printout: &mut Printout) {
    let error = line.get("error").text("message");
    match line.text("type") {
        "message" if line.text("role") == "assistant" => printout.print(line.text("content")),
        "tool_use" => printout.end_line(),
        "error" => printout.progress(line.text("message")),
        "result" if !error.is_empty() => {
            printout.error = error.into();
            // With a stream it exits with the HTTP status.
            if error.starts_with("[API Error") {
                printout.status = Some(1);
            }
        }
        _ => {}
    }
}

fn read(line: &Json, reading: &mut Reading) -> bool {
    let error = line.get("error");
    match line.text("type") {
        "init" => reading.session(line.text("session_id")),
        "" if line.has("projectHash") => {
            reading.session(line.text("sessionId"));
            for message in line.items("messages") {
                transcript_message(message, reading);
            }
        }
        "message" if line.text("role") == "user" && line.get("content").is_string() => {
            reading.prompt(line.text("content"))
        }
        "message" if line.get("content").is_string() => reading.text(line.text("content")),
        "tool_use" if line.has("tool_name") => {
            let tool = line.text("tool_name");
            reading.call(
                line.text("tool_id"),
                "",
                tool,
                json::input(tool, line.get("parameters")),
            );
        }
        "tool_result" if line.has("tool_id") => {
            // A command that exits non-zero is still a `success` here.
            let failed = (line.text("status") == "error").then_some(true);
            let output = line
                .first_text(&["output"])
                .unwrap_or(error.text("message"));
            if let Some(tool) = withheld_tool(error) {
                reading.denied(tool);
            }
            let (output, exited_badly) = unframed(output);
            reading.result(
                line.text("tool_id"),
                output,
                failed.or(exited_badly.then_some(true)),
            );
            if error.text("type") == "stop_execution" {
                reading.trouble(Trouble::new(Reason::Halted, error.text("message")));
            }
        }
        "error" if line.has("message") => {
            let trouble = Trouble::of_error("", line.text("message"));
            let is_halted = matches!(trouble.reason, Reason::Halted | Reason::Stuck);
            if is_halted || line.text("severity") == "error" {
                reading.trouble(trouble);
            }
        }
        "result" if line.has("status") => {
            reading.add_usage(line.get("stats").total(&["total_tokens"]), None);
            if line.text("status") != "success" {
                reading.trouble(Trouble::of_error(error.text("type"), error.text("message")));
            }
            reading.finished(line.text("status") == "success");
        }
        "user" | "gemini" if line.has("id") => transcript_message(line, reading),
        _ => return false,
    }
    true
}

/// With nobody to ask, it takes the tools that need approval away, so that a call finds none.
fn withheld_tool<'a>(error: &'a Json<'a>) -> Option<&'a str> {
    let tool = error.text("message").split('"').nth(1)?;
    let is_withheld =
        error.text("type") == "tool_not_registered" && TOOLS_THAT_NEED_APPROVAL.contains(&tool);
    is_withheld.then_some(tool)
}

/// A message is written again each time one of its calls moves on.
fn transcript_message(message: &Json, reading: &mut Reading) {
    let parts = message
        .items("content")
        .iter()
        .map(|part| part.text("text"));
    let text: String = parts.chain([message.text("content")]).collect();
    if message.has("thoughts") && reading.is_first("thoughts", message.text("id")) {
        for thought in message.items("thoughts") {
            reading.thinking(thought.text("description"));
        }
    }
    if !text.is_empty() && reading.is_first("text", message.text("id")) {
        match message.text("type") {
            "gemini" => reading.text(&text),
            "user" if !text.starts_with("<session_context>") => reading.prompt(&text),
            _ => {}
        }
    }
    reading.in_message(message.text("id"));
    for call in message.items("toolCalls") {
        let id = call.text("id");
        let tool = call.text("name");
        let status = call.text("status");
        if matches!(status, "success" | "error" | "cancelled") && reading.is_first("call", id) {
            let response = call
                .get("result")
                .get(0)
                .get("functionResponse")
                .get("response");
            let (output, exited_badly) = match status {
                "cancelled" => ("[Operation Cancelled]".into(), false),
                _ => unframed(response.first_text(&["output", "error"]).unwrap_or("")),
            };
            reading.step(Step {
                id: Some(id.into()),
                tool: tool.into(),
                input: json::input(tool, call.get("args")),
                output: Some(output),
                failed: Some(status != "success" || exited_badly),
                ..Step::default()
            });
        }
    }
}

/// A result without the frame that the model sees it in, and whether the frame shows a failed command.
fn unframed(result: &str) -> (Cow<'_, str>, bool) {
    let framed = result
        .trim()
        .trim_start_matches("<untrusted_context>")
        .trim_end_matches("</untrusted_context>")
        .trim();
    let after_the_command = || {
        let (_, rest) = framed
            .strip_prefix("Command: ")?
            .split_once("\nDirectory: ")?;
        let (_, rest) = rest.split_once('\n')?;
        rest.strip_prefix("Output: ")
            .or(rest.strip_prefix("Stdout: "))
    };
    let Some(mut text) = framed.strip_prefix("Output: ").or_else(after_the_command) else {
        return (framed.into(), false);
    };
    let mut failed = false;
    while let Some((before, last)) = text.rsplit_once('\n') {
        match last.split_once(": ") {
            Some(("Exit Code" | "Signal", code)) => failed |= !matches!(code, "0" | "(none)"),
            Some(
                ("Process Group PGID" | "Background PIDs", _)
                | ("Error", "(none)")
                | ("Stderr", "(empty)"),
            ) => {}
            _ => break,
        }
        text = before;
    }
    (if text == "(empty)" { "" } else { text }.into(), failed)
}

fn parse_hook<'a>(payload: &'a Json<'a>) -> HookEvent<'a> {
    let moment = match payload.text("hook_event_name") {
        "SessionStart" => hook::session_start(payload),
        "BeforeAgent" => Moment::Prompt(payload.text("prompt")),
        "BeforeTool" => Moment::BeforeCall(hook::call(payload)),
        "AfterTool" => {
            let response = payload.get("tool_response");
            let content = json::content(response.get("llmContent"));
            let (output, exited_badly) = unframed(&content);
            Moment::AfterCalls(vec![Step {
                output: Some(output.into_owned().into()),
                failed: Some(exited_badly || response.has("error")),
                ..hook::call(payload)
            }])
        }
        "PreCompress" => Moment::BeforeCompaction,
        "AfterAgent" => Moment::Stop(None),
        "SessionEnd" => Moment::SessionEnd,
        _ => Moment::Other,
    };
    HookEvent::of(payload, moment)
}

fn render_reply(event: &HookEvent, reply: Reply) -> Option<Value> {
    match reply {
        Reply::NoOpinion => None,
        // Context is lost before a call, and a denial is the one way to be heard there.
        Reply::Context(text) if event.name != "BeforeTool" => Some(hook::context(event, &text)),
        Reply::Context(reason) | Reply::Deny(reason) | Reply::SendBack(reason) => {
            Some(json!({ "decision": "deny", "reason": reason }))
        }
        Reply::Halt(reason) => Some(hook::halt(&reason)),
    }
}
