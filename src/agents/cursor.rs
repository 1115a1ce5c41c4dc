//! cursor-agent, from its documented formats.

use super::agent::{Agent, Reported};
use super::claude;
use super::event::Trouble;
use super::habits::Habits;
use super::hook::{self, HookEvent, Hooks, Moment, Reply};
use super::json::{self, Json, Loose};
use super::plain::{Printout, as_lines};
use super::reading::Reading;
use super::settings::{
    Environment, HookSettings, JsonDialect, JsonEntry, Layout, McpForm, McpSettings, Subscription,
    Timeout, UserFile,
};
use super::syntax::Syntax;
use super::workplace::MovingFlags;
use crate::policy::Reason;
use crate::stuck::step::Step;
use serde_json::{Value, json};
use std::borrow::Cow;

pub static AGENT: Agent = Agent {
    name: "cursor",
    title: "cursor-agent",
    programs: &["cursor-agent", "agent"],
    headless_words: &["-p", "--print"],
    streaming_flag: "--output-format stream-json",
    streaming_words: &["stream-json"],
    resume: "cursor-agent --resume {}",
    resume_latest: "cursor-agent resume",
    moving_flags: MovingFlags {
        folder: &["--workspace"],
        worktree: &["--worktree", "-w"],
        is_told_by_the_stream: true,
        ..MovingFlags::NONE
    },
    syntax: Syntax {
        switches: &[
            "-p",
            "--print",
            "-f",
            "--force",
            "--yolo",
            "--trust",
            "--approve-mcps",
            "--continue",
            "--plan",
            "--stream-partial-output",
        ],
        other_commands: &[
            "login",
            "logout",
            "status",
            "whoami",
            "about",
            "models",
            "mcp",
            "update",
            "upgrade",
            "ls",
            "create-chat",
            "generate-rule",
            "rule",
            "install-shell-integration",
            "uninstall-shell-integration",
            "acp",
            "help",
        ],
        ..Syntax::USUAL
    },
    habits: Habits {
        is_headless_when_piped: true,
        permission_flag: Some("--force"),
        refusal_on_stderr: Some(refusal),
        read_borrowed: Some(claude::read),
        ..Habits::USUAL
    },
    tokens: Reported::AtTheEnd,
    cost: Reported::Never,
    read,
    print,
    is_format_imitated: false,
    settings_folders: &[".cursor"],
    json_dialect: JsonDialect::STRICT,
    mcp: McpSettings {
        file: ".cursor/mcp.json",
        form: McpForm::Json(JsonEntry::COMMON),
        next_step: Some("run `cursor-agent mcp enable jev`, or pass --approve-mcps"),
    },
    hooks: Some(Hooks {
        parse: parse_hook,
        render: render_reply,
        can_halt: false,
        reports_every_call: false,
        // Cursor also runs the hooks that were installed for Claude Code, with its own payloads.
        is_sender: Some(|payload| payload.has("cursor_version")),
        settings: HookSettings {
            project_file: ".cursor/hooks.json",
            user_file: UserFile {
                // CURSOR_CONFIG_DIR moves its other settings, but not these.
                variable: None,
                default_folder: ".cursor",
                file: "hooks.json",
            },
            layout: Layout::Flat,
            // One name that Cursor does not know would void the whole file.
            subscriptions: &[
                Subscription::to("sessionStart"),
                Subscription::to("beforeSubmitPrompt"),
                Subscription::to("preToolUse"),
                Subscription::to("postToolUse"),
                Subscription::to("postToolUseFailure"),
                Subscription::to("preCompact"),
                Subscription::to("stop").waiting(Timeout::OutlastsVerify),
                Subscription::to("sessionEnd"),
            ],
            must_exit_zero: false,
            trust_step: Some("trust this workspace in Cursor, or pass --trust to cursor-agent"),
            environment: Environment::Inherited,
            verify_gap: Some(VERIFY_GAP),
        },
    }),
};

const VERIFY_GAP: &str = "cursor-agent fires no stop or prompt hook under -p, so the verify command runs only in \
    interactive sessions; for headless ones use `jev run --verify CMD`";

const TOKEN_KEYS: &[&str] = &[
    "inputTokens",
    "outputTokens",
    "cacheReadTokens",
    "cacheWriteTokens",
];

/// A call's result has one key, and any but `success` is a failure. With these, the call was not allowed.
const DENIALS: &[&str] = &["rejected", "permissionDenied", "writePermissionDenied"];
/// In a refusal that no wait and no login ends.
const BARS: &[&str] = &["trust", "free plan", "your plan", "upgrade"];
/// How far from the end of stderr it may stand.
const REFUSAL_LINES: usize = 12;

/// Its result joins all the messages, and the plain command prints the last.
fn print(line: &Json, printout: &mut Printout) {
    match line.text("type") {
        "assistant" => {
            let text = json::content(line.get("message").get("content"));
            if !text.trim().is_empty() {
                printout.latest_message = as_lines(&text);
            }
        }
        "result" if line.is_true("is_error") => printout.error = line.text("result").into(),
        "result" if printout.latest_message.is_empty() => {
            printout.answer = as_lines(line.text("result"));
        }
        "result" => printout.answer = std::mem::take(&mut printout.latest_message),
        _ => {}
    }
}

fn read(line: &Json, reading: &mut Reading) -> bool {
    match line.text("type") {
        "tool_call" => tool_call(line, reading),
        "thinking" => reading.thinking(line.text("text")),
        "turn_ended" => {}
        "result" if line.get("usage").has("inputTokens") => {
            claude::result(line, reading);
            reading.add_usage(line.get("usage").total(TOKEN_KEYS), None);
        }
        "" if line.has("role") && line.get("message").has("content") => {
            transcript_line(line, reading)
        }
        _ => return false,
    }
    reading.session(line.text("session_id"));
    true
}

fn tool_call(line: &Json, reading: &mut Reading) {
    let mut kinds = line.get("tool_call").iter_object().into_iter().flatten();
    let Some((key, call)) = kinds.find(|(key, _)| key.ends_with("ToolCall") || *key == "function")
    else {
        return;
    };
    let tool = call
        .first_text(&["name"])
        .unwrap_or(key.trim_end_matches("ToolCall"));
    let id = line.text("call_id");
    reading.in_message(line.text("model_call_id"));
    let input = json::input(tool, call.first_of(&["args", "arguments"]));
    if line.text("subtype") == "started" {
        return reading.call(id, "", tool, input);
    }
    // A rejected call comes back without its arguments.
    let step = reading.take_call(id).unwrap_or(Step {
        id: Some(id.into()),
        tool: tool.into(),
        input,
        ..Step::default()
    });
    let result = call.get("result");
    let mut fields = result.iter_object().into_iter().flatten();
    let (outcome, body) = match fields.find(|(_, body)| body.is_object()) {
        Some((outcome, body)) => (Some(outcome), body),
        None => (None, result),
    };
    let succeeded = outcome == Some("success") && !body.is_true("isError");
    if tool.to_ascii_lowercase().contains("question") {
        let is_answered = succeeded && !json::compact(body).contains("skipped");
        if !is_answered {
            reading.summary.question = Some(question(&step.input));
        }
    }
    if outcome.is_some_and(|outcome| DENIALS.contains(&outcome)) {
        reading.denied(tool);
    }
    let failed = outcome.map(|_| !succeeded || json::is_failing_code(body.get("exitCode")));
    reading.step(Step {
        output: Some(output(body)),
        failed,
        ..step
    });
}

fn question(input: &str) -> Trouble {
    let arguments: Json = serde_json::from_str(input).unwrap_or_default();
    let first = arguments.get("questions").get(0);
    let text = first
        .first_text(&["prompt", "question"])
        .or(arguments.first_text(&["title"]));
    Trouble::new(Reason::Question, text.unwrap_or(input))
}

fn output<'a>(body: &'a Json<'a>) -> Cow<'a, str> {
    match body.first_text(&[
        "interleavedOutput",
        "reason",
        "error",
        "errorMessage",
        "content",
    ]) {
        Some(text) => text.into(),
        None if body.has("exitCode") => [body.text("stdout"), body.text("stderr")].concat().into(),
        None => json::content(body),
    }
}

/// Transcripts hold calls, but no results.
fn transcript_line(line: &Json, reading: &mut Reading) {
    for block in line.get("message").items("content") {
        let tool = block.text("name");
        let text = block.text("text");
        match (block.text("type"), line.text("role")) {
            ("tool_use", _) => {
                reading.step(Step {
                    tool: tool.into(),
                    input: json::input(tool, block.get("input")),
                    ..Step::default()
                });
            }
            (_, "user") => reading.prompt(query(text)),
            _ => reading.text(text),
        }
    }
}

/// The client puts the time and other context around it.
fn query(text: &str) -> &str {
    let after_the_time = text
        .trim_start()
        .strip_prefix("<timestamp>")
        .and_then(|rest| rest.split_once("</timestamp>"));
    let text = after_the_time.map_or(text, |(_, rest)| rest);
    let text = text
        .split_once("<user_query>")
        .map_or(text, |(_, rest)| rest);
    text.rsplit_once("</user_query>")
        .map_or(text, |(query, _)| query)
        .trim()
}

/// A spent quota, a plan's limits, a folder that is not trusted and a failed login get no line in the stream.
fn refusal(stderr: &str) -> Option<Trouble> {
    let is_barred = |line: &str| BARS.iter().any(|words| line.to_lowercase().contains(words));
    // A stack trace's line numbers would pass for status codes.
    let lines = stderr
        .lines()
        .filter(|line| !line.trim_start().starts_with("at "));
    lines.rev().take(REFUSAL_LINES).find_map(|line| {
        let trouble = Trouble::of_error("", line.trim());
        match trouble.reason {
            Reason::Quota | Reason::Login => Some(trouble),
            _ if is_barred(line) => Some(Trouble::new(Reason::Denied, line.trim())),
            Reason::Outage => Some(trouble),
            _ => None,
        }
    })
}

fn parse_hook<'a>(payload: &'a Json<'a>) -> HookEvent<'a> {
    let answered = |output: Option<String>, failed| {
        Moment::AfterCalls(vec![Step {
            output: output.map(Into::into),
            failed: Some(failed),
            ..hook::call(payload)
        }])
    };
    let moment = match &*payload.text("hook_event_name").to_ascii_lowercase() {
        "sessionstart" => Moment::SessionStart,
        "beforesubmitprompt" | "userpromptsubmit" => Moment::Prompt(payload.text("prompt")),
        "pretooluse" => Moment::BeforeCall(hook::call(payload)),
        "posttooluse" => {
            let result: Json =
                serde_json::from_str(payload.text("tool_output")).unwrap_or_default();
            let output = result
                .get("output")
                .as_str()
                .unwrap_or(payload.text("tool_output"));
            // A read comes without its range, and its result is only a length.
            let is_hidden = result.has("content_length") && !result.has("content");
            answered(
                (!is_hidden).then(|| output.into()),
                json::is_failing_code(result.get("exitCode")),
            )
        }
        "posttoolusefailure" if !payload.is_true("is_interrupt") => {
            answered(Some(payload.text("error_message").into()), true)
        }
        "precompact" => Moment::BeforeCompaction,
        "stop" if payload.text("status") != "aborted" => {
            let generation = payload.text("generation_id");
            let loop_count = json::compact(payload.get("loop_count"));
            Moment::Stop(Some(format!("{generation} {loop_count}")))
        }
        "sessionend" => Moment::SessionEnd,
        _ => Moment::Other,
    };
    let common = HookEvent::of(payload, moment);
    let workspace = payload.get("workspace_roots").get(0).as_str();
    HookEvent {
        session: payload
            .first_text(&["conversation_id"])
            .unwrap_or(common.session),
        cwd: common.cwd.or(workspace),
        ..common
    }
}

fn render_reply(event: &HookEvent, reply: Reply) -> Option<Value> {
    match reply {
        Reply::NoOpinion | Reply::Halt(_) => None,
        Reply::Context(text) if !matches!(event.moment, Moment::BeforeCall(_)) => {
            Some(json!({ "additional_context": text }))
        }
        // The model is shown `user_message`.
        Reply::Context(reason) | Reply::Deny(reason) => {
            Some(json!({ "permission": "deny", "user_message": reason, "agent_message": reason }))
        }
        Reply::SendBack(reason) => Some(json!({ "followup_message": reason })),
    }
}
