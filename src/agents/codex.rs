//! Codex CLI.

use super::agent::{Agent, Reported};
use super::event::Trouble;
use super::habits::Habits;
use super::hook::Hooks;
use super::json::{self, Json, Loose};
use super::plain::{Printout, as_lines};
use super::reading::Reading;
use super::settings::{
    Environment, HookSettings, JsonDialect, Layout, McpForm, McpSettings, Subscription, TimeUnit,
    Timeout, UserFile,
};
use super::syntax::Syntax;
use super::workplace::MovingFlags;
use super::{claude, messages};
use crate::stuck::step::Step;
use std::borrow::Cow;

pub static AGENT: Agent = Agent {
    name: "codex",
    title: "Codex",
    programs: &["codex"],
    headless_words: &["exec", "e", "review"],
    streaming_flag: "--json",
    streaming_words: &["--json", "--experimental-json"],
    resume: "codex resume {}",
    resume_latest: "codex resume --last --include-non-interactive",
    moving_flags: MovingFlags {
        folder: &["--cd", "-C"],
        worktree: &["--worktree"],
        ..MovingFlags::NONE
    },
    syntax: Syntax {
        format_flags: &["--json", "--experimental-json"],
        switches: &[
            "--json",
            "--experimental-json",
            "--full-auto",
            "--yolo",
            "--dangerously-bypass-approvals-and-sandbox",
            "--dangerously-bypass-hook-trust",
            "--approve-for-me",
            "--oss",
            "--search",
            "--worktree",
            "--skip-git-repo-check",
            "--trust",
            "--ephemeral",
            "--strict-config",
            "--ignore-user-config",
            "--ignore-rules",
            "--last",
            "--all",
            "--uncommitted",
        ],
        lists: &["-i", "--image"],
        task_commands: &["exec", "e"],
        task_subcommands: &[("resume", true), ("fork", true), ("review", false)],
        joins_words: false,
        ..Syntax::USUAL
    },
    habits: Habits {
        packages: &["@openai/codex"],
        permission_flag: Some("--sandbox workspace-write"),
        resume_words: &["resume"],
        hides_subagents: true,
        ..Habits::USUAL
    },
    tokens: Reported::AtTheEnd,
    cost: Reported::Never,
    read,
    print,
    is_format_imitated: false,
    settings_folders: &[".codex"],
    json_dialect: JsonDialect::STRICT,
    mcp: McpSettings {
        file: ".codex/config.toml",
        form: McpForm::Toml {
            section: "mcp_servers",
        },
        next_step: Some("trust this project in codex"),
    },
    hooks: Some(Hooks {
        parse: claude::parse_hook,
        render: claude::render_reply,
        can_halt: false,
        reports_every_call: false,
        is_sender: None,
        settings: HookSettings {
            project_file: ".codex/hooks.json",
            user_file: UserFile {
                variable: Some("CODEX_HOME"),
                default_folder: ".codex",
                file: "hooks.json",
            },
            layout: Layout::Grouped(TimeUnit::Seconds),
            subscriptions: &[
                Subscription::to("SessionStart"),
                Subscription::to("UserPromptSubmit"),
                Subscription::to("PreToolUse"),
                Subscription::to("PostToolUse"),
                Subscription::to("PreCompact"),
                Subscription::to("Stop").waiting(Timeout::OutlastsVerify),
                // Codex allows no more here, and warns at each start if more is asked for.
                Subscription::to("SessionEnd").waiting(Timeout::Seconds(3)),
            ],
            must_exit_zero: false,
            trust_step: Some(TRUST_STEP),
            environment: Environment::Inherited,
            verify_gap: None,
        },
    }),
};

const TRUST_STEP: &str = "start codex here, trust the project, and approve the hooks with /hooks, \
    again after each change; until then it skips them silently";

/// How the messages start that the client writes in the user's name.
const CLIENT_MESSAGES: &[&str] = &[
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md",
];

/// Only the last message of a turn that has completed goes to stdout.
fn print(line: &Json, printout: &mut Printout) {
    let item = line.get("item");
    let progress = match (line.text("type"), item.text("type")) {
        ("turn.completed", _) => {
            printout.untold_message.clear();
            printout.answer = std::mem::take(&mut printout.latest_message);
            return;
        }
        ("item.completed", "agent_message") => {
            let text = item.text("text");
            let earlier = std::mem::replace(&mut printout.untold_message, text.into());
            printout.latest_message = format!("{text}\n");
            return printout.progress(&earlier);
        }
        ("turn.failed", _) => format!("ERROR: {}", line.get("error").text("message")),
        ("error", _) => format!("ERROR: {}", line.text("message")),
        ("item.completed", "error") => format!("warning: {}", item.text("message")),
        ("item.completed", "reasoning") => item.text("text").into(),
        ("item.started", "command_execution") => format!("exec {}", item.text("command")),
        ("item.completed", "command_execution") => {
            let output = as_lines(item.text("aggregated_output"));
            match json::is_failing_code(item.get("exit_code")) {
                true => format!("{output}exited {}", json::compact(item.get("exit_code"))),
                false => output,
            }
        }
        ("item.completed", "file_change") => {
            let name = |change| format!("{} {}\n", Json::text(change, "kind"), change.text("path"));
            item.items("changes").iter().map(name).collect()
        }
        ("item.completed", "mcp_tool_call") => {
            let (server, tool) = (item.text("server"), item.text("tool"));
            format!("mcp {server}/{tool} ({})", item.text("status"))
        }
        ("item.completed", "web_search") => format!("web search: {}", item.text("query")),
        _ => return,
    };
    let message = std::mem::take(&mut printout.untold_message);
    printout.progress(&message);
    printout.progress(&progress);
}

fn read(line: &Json, reading: &mut Reading) -> bool {
    let payload = line.get("payload");
    match line.text("type") {
        "thread.started" => reading.session(line.text("thread_id")),
        "turn.started" => reading.goes_on(),
        kind @ ("item.started" | "item.completed") => {
            item(line.get("item"), kind == "item.completed", reading)
        }
        "turn.completed" => {
            reading.summary.usage.tokens =
                line.get("usage").total(&["input_tokens", "output_tokens"]);
            reading.summary.counts_the_sessions_tokens = true;
            reading.goes_on();
            reading.finished(true);
        }
        "turn.failed" => {
            reading.trouble(Trouble::of_error("", line.get("error").text("message")));
            reading.finished(false);
        }
        "error" if line.has("message") && !line.has("timestamp") && !line.has("severity") => {
            reading.trouble(Trouble::of_error("", line.text("message")));
        }
        "session_meta" => reading.session(payload.text("id")),
        "response_item" => response_item(payload, reading),
        "compacted" => reading.instructions(payload.text("message")),
        _ => return false,
    }
    true
}

fn item(item: &Json, is_complete: bool, reading: &mut Reading) {
    let id = item.text("id");
    let kind = item.text("type");
    let (tool, input, output): (_, Cow<str>, _) = match kind {
        "agent_message" if is_complete => return reading.text(item.text("text")),
        "reasoning" if is_complete => return reading.thinking(item.text("text")),
        "command_execution" => (
            "shell",
            unwrapped(item.text("command")),
            Some(item.text("aggregated_output").into()),
        ),
        "mcp_tool_call" => {
            let outcome = item.first_of(&["error", "result"]);
            (
                item.text("tool"),
                json::input("", item.get("arguments")),
                Some(json::content(outcome)),
            )
        }
        // Work with a subagent, whose own steps are not in this stream. Its item's id keeps two waits apart.
        "collab_tool_call" => (
            item.text("tool"),
            format!(r#"{{"item":{}}}"#, json::compact(item.get("id"))).into(),
            None,
        ),
        "web_search" => (kind, item.text("query").into(), None),
        // The stream does not show what a patch changed, so each counts as a new one.
        "file_change" => {
            let changes = json::compact(item.get("changes"));
            let input = format!(
                r#"{{"changes":{changes},"item":{}}}"#,
                json::compact(item.get("id"))
            );
            (kind, input.into(), None)
        }
        _ => return,
    };
    if !is_complete {
        return reading.call(id, "", tool, input);
    }
    let message = reading.take_call(id).and_then(|call| call.message);
    if item.text("status") == "declined" {
        reading.denied(tool);
    }
    let failed = Some(matches!(item.text("status"), "failed" | "declined"));
    reading.step(Step {
        id: Some(id.into()),
        message,
        tool: tool.into(),
        input,
        output,
        failed,
        ..Step::default()
    });
}

/// The script inside `/bin/bash -lc '...'`.
fn unwrapped(command: &str) -> Cow<'_, str> {
    match shlex::split(command).as_deref_mut() {
        Some([_, flag, script]) if flag == "-lc" || flag == "-c" => std::mem::take(script).into(),
        _ => command.into(),
    }
}

fn response_item(item: &Json, reading: &mut Reading) {
    if item.text("type").ends_with("_call_output") {
        let output = json::content(item.get("output"));
        // The result of a patch, and in older versions of a command, is JSON.
        let wrapped: Json = serde_json::from_str(&output).unwrap_or_default();
        let code = wrapped.get("metadata").get("exit_code");
        let (text, failed) = match wrapped.get("output").as_str() {
            Some(text) if !code.is_null() => (text, Some(json::is_failing_code(code))),
            _ => without_header(&output),
        };
        return reading.result(item.text("call_id"), text.into(), failed);
    }
    let is_from_client = match item.text("role") {
        "developer" => true,
        "user" => is_written_by_client(item),
        _ => false,
    };
    if !is_from_client {
        messages::message(item, "", reading);
    }
}

fn is_written_by_client(message: &Json) -> bool {
    let kinds = message
        .get("internal_chat_message_metadata_passthrough")
        .items("content_item_kinds");
    let has_users_part = kinds
        .iter()
        .filter_map(Json::as_str)
        .any(|kind| kind.starts_with("user."));
    if !kinds.is_empty() && !has_users_part {
        return true;
    }
    let text = message.get("content").get(0).text("text");
    CLIENT_MESSAGES.iter().any(|start| text.starts_with(start))
}

/// A command's output comes under a header with a chunk id, the wall time and the exit code.
fn without_header(output: &str) -> (&str, Option<bool>) {
    let has_header = [
        "Command: ",
        "Chunk ID:",
        "Wall time",
        "Exit code:",
        "Script ",
    ]
    .iter()
    .any(|start| output.starts_with(start));
    let is_a_header = |(header, _): &(&str, &str)| {
        has_header && (header.contains("Wall time") || header.contains("Exit code"))
    };
    let Some((header, text)) = output.split_once("\nOutput:").filter(is_a_header) else {
        return (output, None);
    };
    let code = header.lines().rev().find_map(|line| {
        line.strip_prefix("Process exited with code ")
            .or(line.strip_prefix("Exit code: "))
    });
    (
        text.strip_prefix('\n').unwrap_or(text),
        code.map(|code| code != "0")
            .or(header.starts_with("Script failed").then_some(true)),
    )
}
