//! Claude Code.

use super::agent::{Agent, Reported};
use super::event::Trouble;
use super::habits::Habits;
use super::hook::{self, HookEvent, Hooks, Moment, Reply};
use super::json::{self, Json, Loose};
use super::messages;
use super::plain::{Printout, as_lines};
use super::reading::Reading;
use super::settings::{
    Environment, HookSettings, JsonDialect, JsonEntry, Layout, McpForm, McpSettings, Subscription,
    TimeUnit, Timeout, UserFile,
};
use super::syntax::Syntax;
use super::workplace::MovingFlags;
use crate::policy::Reason;
use crate::stuck::step::Step;
use crate::text::hash;
use serde_json::{Value, json};
use std::borrow::Cow;

pub static AGENT: Agent = Agent {
    name: "claude",
    title: "Claude Code",
    programs: &["claude"],
    headless_words: &["-p", "--print"],
    streaming_flag: "--output-format stream-json --verbose",
    streaming_words: &["stream-json"],
    resume: "claude --resume {}",
    resume_latest: "claude --continue",
    moving_flags: MovingFlags {
        worktree: &["--worktree", "-w"],
        named_worktrees: Some(".claude/worktrees"),
        is_told_by_the_stream: true,
        ..MovingFlags::NONE
    },
    syntax: Syntax {
        format_flags: &["--output-format", "--input-format", "--bg", "--background"],
        switches: &[
            "-p",
            "--print",
            "-c",
            "--continue",
            "--verbose",
            "--bare",
            "--brief",
            "--chrome",
            "--no-chrome",
            "--ide",
            "--dangerously-skip-permissions",
            "--allow-dangerously-skip-permissions",
            "--fork-session",
            "--strict-mcp-config",
            "--no-session-persistence",
            "--disable-slash-commands",
            "--include-partial-messages",
            "--include-hook-events",
            "--restricted",
            "--safe-mode",
        ],
        lists: &[
            "--allowedTools",
            "--allowed-tools",
            "--disallowedTools",
            "--disallowed-tools",
            "--tools",
            "--add-dir",
            "--mcp-config",
            "--betas",
            "--file",
        ],
        other_commands: &[
            "accept-program",
            "agents",
            "attach",
            "auth",
            "auto-mode",
            "doctor",
            "gateway",
            "import",
            "install",
            "logs",
            "mcp",
            "plugin",
            "plugins",
            "purge",
            "respawn",
            "rm",
            "setup-token",
            "stop",
            "kill",
            "ultrareview",
            "update",
            "upgrade",
        ],
        joins_words: false,
        ..Syntax::USUAL
    },
    habits: Habits {
        packages: &["@anthropic-ai/claude-code"],
        is_headless_when_piped: true,
        permission_flag: Some("--permission-mode acceptEdits --allowedTools Bash"),
        budget_flag: Some("--max-budget-usd"),
        resume_words: &["--continue", "-c", "--resume", "-r"],
        fork_flag: Some("--fork-session"),
        more_input_flag: Some("--input-format"),
        ..Habits::USUAL
    },
    tokens: Reported::Live,
    cost: Reported::AtTheEnd,
    read,
    print,
    is_format_imitated: true,
    settings_folders: &[".claude"],
    json_dialect: JsonDialect::STRICT,
    mcp: McpSettings {
        file: ".mcp.json",
        form: McpForm::Json(JsonEntry::COMMON),
        next_step: Some("approve the server in claude; under -p, pass --allowedTools mcp__jev"),
    },
    hooks: Some(Hooks {
        parse: parse_hook,
        render: render_reply,
        can_halt: true,
        reports_every_call: true,
        is_sender: None,
        settings: HookSettings {
            project_file: ".claude/settings.json",
            user_file: UserFile {
                variable: Some("CLAUDE_CONFIG_DIR"),
                default_folder: ".claude",
                file: "settings.json",
            },
            layout: Layout::Grouped(TimeUnit::Seconds),
            subscriptions: &[
                Subscription::to("SessionStart"),
                Subscription::to("UserPromptSubmit"),
                Subscription::to("PreToolUse"),
                Subscription::to("PostToolUse"),
                Subscription::to("PostToolUseFailure"),
                Subscription::to("PostToolBatch"),
                Subscription::to("PreCompact"),
                Subscription::to("Stop").waiting(Timeout::OutlastsVerify),
                Subscription::to("SessionEnd"),
            ],
            must_exit_zero: false,
            trust_step: None,
            environment: Environment::Inherited,
            verify_gap: None,
        },
    }),
};

/// A refusal says so at its start; further on, the same words may be a file's content.
const REFUSAL_HEAD_LENGTH: usize = 200;

const ENDLESS_WORDS: &[&str] = &[
    "dev",
    "serve",
    "server",
    "runserver",
    "start",
    "watch",
    "up",
];
const MAX_OPEN_TASKS: usize = 1000;

const TOKEN_KEYS: &[&str] = &[
    "input_tokens",
    "output_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
];

fn print(line: &Json, printout: &mut Printout) {
    if line.text("type") != "result" {
        return;
    }
    let error = line.get("errors").get(0).as_str().unwrap_or("");
    let amount = error
        .rsplit_once('(')
        .map_or("", |(_, rest)| rest.trim_matches(['$', ')']));
    // It has said the first on stderr, and the second is our doing or the person's.
    let is_told =
        line.has("startup_failure_reason") || line.text("terminal_reason").starts_with("aborted");
    printout.answer = match line.text("subtype") {
        "error_max_turns" => format!("Error: Reached max turns ({amount})"),
        "error_max_budget_usd" => format!("Error: Exceeded USD budget ({amount})"),
        "error_during_execution" if is_told => String::new(),
        "error_during_execution" if !line.has("result") => "Execution error".into(),
        _ if line.text("result").is_empty() => "\n".into(),
        _ => as_lines(line.text("result")),
    };
}

pub(super) fn read(line: &Json, reading: &mut Reading) -> bool {
    let read: fn(&Json, &mut Reading) = match line.text("type") {
        "system" if line.text("subtype") == "init" => init,
        "system" if line.has("subtype") => background_work,
        "user" | "assistant" if line.get("message").is_object() => message,
        "progress" if line.get("data").text("type") == "agent_progress" => subagents_message,
        "rate_limit_event" => |line, reading| rate_limit(line.get("rate_limit_info"), reading),
        "result" if line.has("subtype") || line.has("is_error") => result,
        _ => return false,
    };
    reading.session(line.first_text(&["session_id", "sessionId"]).unwrap_or(""));
    read(line, reading);
    true
}

/// Cursor's stream starts with the same line.
fn init(line: &Json, reading: &mut Reading) {
    let folder = &mut reading.summary.folder;
    if folder.is_none() {
        *folder = line.first_text(&["cwd"]).map(Into::into);
    }
}

fn background_work(line: &Json, reading: &mut Reading) {
    let id_of = |task: &Json| hash(task.first_text(&["task_id", "id"]).unwrap_or(""));
    let summary = &mut reading.summary;
    match line.text("subtype") {
        "task_started" if summary.open_tasks.len() < MAX_OPEN_TASKS => {
            summary.open_tasks.push(id_of(line));
        }
        "task_notification" => {
            summary.open_tasks.retain(|task| *task != id_of(line));
            // The model is told, and takes another turn.
            summary.succeeded = None;
        }
        "background_tasks_changed" => {
            let tasks = line.items("tasks").iter().take(MAX_OPEN_TASKS);
            summary.open_tasks = tasks.map(id_of).collect();
        }
        _ => {}
    }
}

fn message(line: &Json, reading: &mut Reading) {
    let message = line.get("message");
    if let Some(code) = line.first_text(&["error"]) {
        return reading.trouble(Trouble::of_error(
            code,
            &json::content(message.get("content")),
        ));
    }
    if line.is_true("isCompactSummary") {
        return reading.instructions(&json::content(message.get("content")));
    }
    if is_bookkeeping(line) {
        return;
    }
    // Each block of a message is a line of its own, and repeats the message's usage.
    if message.has("usage") && reading.is_first("usage", message.text("id")) {
        reading.add_usage(message.get("usage").total(TOKEN_KEYS), None);
    }
    let lane = line
        .first_text(&["parent_tool_use_id", "agentId"])
        .unwrap_or("");
    reading.in_message(message.text("id"));
    messages::message_from(line.text("type"), message, lane, reading);
}

/// Some versions save a subagent's messages inside the main agent's file.
fn subagents_message(line: &Json, reading: &mut Reading) {
    let inner = line.get("data").get("message");
    let lane = line
        .first_text(&["parentToolUseID"])
        .or(line.get("data").first_text(&["agentId"]));
    if inner.get("message").is_object() && reading.is_first("progress", inner.text("uuid")) {
        reading.in_message(inner.get("message").text("id"));
        messages::message_from(
            inner.text("type"),
            inner.get("message"),
            lane.unwrap_or("subagent"),
            reading,
        );
    }
}

/// A line that the client writes in the user's name.
fn is_bookkeeping(line: &Json) -> bool {
    let content = line.get("message").text("content");
    let is_flagged = ["isMeta", "isSynthetic"]
        .into_iter()
        .any(|flag| line.is_true(flag));
    is_flagged || content.starts_with("<local-command-")
}

fn rate_limit(info: &Json, reading: &mut Reading) {
    if info.text("status") == "rejected" && !info.is_true("isUsingOverage") {
        let resets_at = info
            .get("resetsAt")
            .as_i64()
            .map(|seconds| seconds.saturating_mul(1000));
        reading.trouble(Trouble {
            resets_at,
            ..Trouble::new(Reason::Quota, "the usage limit was reached")
        });
    }
}

/// Cursor's result line has the same shape.
pub(super) fn result(line: &Json, reading: &mut Reading) {
    let usage = &mut reading.summary.usage;
    usage.tokens = line.get("usage").total(TOKEN_KEYS).max(usage.tokens);
    usage.cost_usd = line.get("total_cost_usd").as_f64().or(usage.cost_usd);
    reading.summary.counts_the_sessions_cost = true;
    let is_error = line.is_true("is_error") || line.text("subtype").starts_with("error");
    if line.text("terminal_reason").contains("hook") {
        reading.trouble(Trouble::new(Reason::Halted, "a hook halted the run"));
    } else if line.text("subtype") == "error_max_budget_usd" {
        reading.trouble(Trouble::new(
            Reason::Limit,
            "it reached its own --max-budget-usd",
        ));
    } else if is_error || line.has("api_error_status") {
        let status = line
            .get("api_error_status")
            .as_u64()
            .map(|status| status.to_string());
        let first_error = line.get("errors").get(0).as_str();
        reading.trouble(Trouble::of_error(
            status.as_deref().unwrap_or(line.text("subtype")),
            line.first_text(&["result"]).or(first_error).unwrap_or(""),
        ));
    }
    for denied in line.items("permission_denials") {
        if denied.text("tool_name") != "AskUserQuestion" {
            reading.denied(denied.text("tool_name"));
        } else if reading.summary.question.is_none() {
            let questions = denied.get("tool_input").get("questions");
            let question = questions.get(0).text("question");
            reading.summary.question = Some(Trouble::new(Reason::Question, question));
        }
    }
    reading.finished(!is_error);
}

/// Codex sends the same events, with a plain string for every result.
pub(super) fn parse_hook<'a>(payload: &'a Json<'a>) -> HookEvent<'a> {
    let moment = match payload.text("hook_event_name") {
        "SessionStart" => hook::session_start(payload),
        "UserPromptSubmit" => Moment::Prompt(payload.text("prompt")),
        "PreToolUse" => Moment::BeforeCall(hook::call(payload)),
        "PostToolUse" => Moment::AfterCalls(vec![finished_call(payload)]),
        "PostToolUseFailure" if !payload.is_true("is_interrupt") => {
            Moment::AfterCalls(vec![failed_call(payload)])
        }
        // The only event for a call that was refused before it ran. The others here were counted already.
        "PostToolBatch" => {
            let calls = payload.items("tool_calls");
            Moment::AfterMessage(calls.iter().map(batched_call).collect())
        }
        "PreCompact" => Moment::BeforeCompaction,
        // Another follows when that work has ended.
        "Stop" if payload.items("background_tasks").iter().any(is_awaited) => Moment::Other,
        "Stop" => Moment::Stop(None),
        "SessionEnd" => Moment::SessionEnd,
        _ => Moment::Other,
    };
    HookEvent::of(payload, moment)
}

/// As opposed to a server or a watcher, which is left to run.
fn is_awaited(task: &Json) -> bool {
    let mut words = task
        .text("command")
        .split(|c: char| !c.is_ascii_alphabetic());
    task.text("status") == "running" && !words.any(|word| ENDLESS_WORDS.contains(&word))
}

fn finished_call<'a>(payload: &'a Json<'a>) -> Step<'a> {
    let response = payload.get("tool_response");
    let output: Cow<str> = if response.has("stdout") {
        format!("{}\n{}", response.text("stdout"), response.text("stderr")).into()
    } else if response.get("file").has("content") {
        json::content(response.get("file").get("content"))
    } else {
        json::content(response)
    };
    // A plain string is from Codex, which sends this event for failed calls too.
    let failed = if response.is_string() {
        None
    } else {
        Some(false)
    };
    Step {
        output: Some(output),
        failed,
        ..hook::call(payload)
    }
}

fn failed_call<'a>(payload: &'a Json<'a>) -> Step<'a> {
    Step {
        output: Some(payload.text("error").into()),
        failed: Some(true),
        ..hook::call(payload)
    }
}

fn batched_call<'a>(call: &'a Json<'a>) -> Step<'a> {
    let output = json::content(call.get("tool_response"));
    let head = crate::text::clip::head(&output, REFUSAL_HEAD_LENGTH).to_lowercase();
    let failed = output.starts_with("<tool_use_error>") || crate::stuck::reads_as_failure(&head);
    Step {
        output: Some(output),
        failed: failed.then_some(true),
        ..hook::call(call)
    }
}

fn denial(reason: &str) -> Value {
    json!({
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": reason,
    })
}

/// Codex takes the same replies, except that nothing halts it.
pub(super) fn render_reply(event: &HookEvent, reply: Reply) -> Option<Value> {
    Some(match reply {
        Reply::NoOpinion => return None,
        Reply::Context(text) => hook::context(event, &text),
        Reply::Deny(reason) => json!({ "hookSpecificOutput": denial(&reason) }),
        // A halt alone would let this call run.
        Reply::Halt(reason) if event.name == "PreToolUse" => {
            let mut halt = hook::halt(&reason);
            halt["hookSpecificOutput"] = denial(&reason);
            halt
        }
        // It would be ignored here; the batch event follows, and takes it.
        Reply::Halt(_) if event.name == "PostToolUseFailure" => return None,
        Reply::Halt(reason) => hook::halt(&reason),
        Reply::SendBack(reason) => json!({ "decision": "block", "reason": reason }),
    })
}
