//! GitHub Copilot CLI.

use super::agent::{Agent, Reported};
use super::claude;
use super::event::Trouble;
use super::habits::Habits;
use super::hook::{self, HookEvent, Hooks, Moment, Reply};
use super::json::{self, Json, Loose};
use super::reading::Reading;
use super::settings::{
    Environment, HookSettings, JsonDialect, JsonEntry, Layout, McpForm, McpSettings, Subscription,
    Timeout, UserFile,
};
use super::syntax::Syntax;
use super::workplace::MovingFlags;
use crate::stuck::step::Step;
use serde_json::{Value, json};

pub static AGENT: Agent = Agent {
    name: "copilot",
    title: "Copilot CLI",
    programs: &["copilot"],
    headless_words: &["-p", "--prompt", "json"],
    streaming_flag: "--output-format json",
    streaming_words: &["json"],
    resume: "copilot --resume={}",
    resume_latest: "copilot --continue",
    moving_flags: MovingFlags {
        folder: &["-C"],
        worktree: &["--worktree", "-w"],
        ..MovingFlags::NONE
    },
    syntax: Syntax {
        format_flags: &["--output-format", "--acp"],
        prompt_flags: &["-p", "--prompt"],
        switches: &[
            "-s",
            "--silent",
            "--allow-all",
            "--allow-all-tools",
            "--allow-all-paths",
            "--allow-all-urls",
            "--yolo",
            "--trust-folder",
            "--continue",
            "--autopilot",
            "--no-ask-user",
            "--no-color",
        ],
        lists: &[
            "--allow-tool",
            "--deny-tool",
            "--available-tools",
            "--excluded-tools",
            "--allow-url",
            "--deny-url",
            "--secret-env-vars",
        ],
        other_commands: &[
            "app",
            "login",
            "help",
            "init",
            "config",
            "update",
            "version",
            "workflow",
            "sessions",
            "memories",
            "plugin",
            "mcp",
            "skill",
            "instruction",
            "lsp",
            "sandbox",
            "completion",
        ],
        silent_flags: &["-s", "--silent"],
        ..Syntax::USUAL
    },
    habits: Habits {
        packages: &["@github/copilot"],
        permission_flag: Some("--allow-all-tools"),
        resume_words: &["--continue", "--resume", "-r"],
        other_gap: Some("its stream reports no tokens and no cost, so `jev run` cannot limit them"),
        ..Habits::USUAL
    },
    tokens: Reported::Never,
    cost: Reported::Never,
    read,
    print: super::copilot_plain::print,
    is_format_imitated: false,
    settings_folders: &[".github", ".github/hooks", ".copilot", ".copilot/hooks"],
    json_dialect: JsonDialect::STRICT,
    mcp: McpSettings {
        file: ".github/mcp.json",
        form: McpForm::Json(JsonEntry::COMMON),
        next_step: Some(
            "trust this folder in copilot, or pass --trust-folder; if the project has a .mcp.json, \
            copilot reads only that, so run `jev add claude` to put the server there",
        ),
    },
    hooks: Some(Hooks {
        parse: parse_hook,
        render: render_reply,
        can_halt: false,
        reports_every_call: false,
        is_sender: Some(is_sender),
        settings: HookSettings {
            project_file: ".github/hooks/jev.json",
            user_file: UserFile {
                variable: Some("COPILOT_HOME"),
                default_folder: ".copilot",
                file: "hooks/jev.json",
            },
            layout: Layout::Flat,
            // Under these names its own hooks get the same payloads as Claude Code's do.
            subscriptions: &[
                Subscription::to("SessionStart"),
                Subscription::to("UserPromptSubmit"),
                Subscription::to("PreToolUse"),
                Subscription::to("PostToolUse"),
                Subscription::to("PostToolUseFailure"),
                Subscription::to("PreCompact"),
                Subscription::to("Stop").waiting(Timeout::OutlastsVerify),
                Subscription::to("SessionEnd"),
            ],
            must_exit_zero: true,
            trust_step: Some(TRUST_STEP),
            environment: Environment::Inherited,
            verify_gap: None,
        },
    }),
};

const TRUST_STEP: &str = "trust this folder in copilot, or pass --trust-folder";

/// Its stream and its saved sessions hold the same events.
fn read(line: &Json, reading: &mut Reading) -> bool {
    let data = line.get("data");
    let subagent = line
        .first_text(&["agentId"])
        .or(data.first_text(&["parentToolCallId"]));
    match line.text("type") {
        "result" if line.has("exitCode") => {
            reading.session(line.text("sessionId"));
            reading.finished(!json::is_failing_code(line.get("exitCode")));
        }
        _ if !data.is_object() => return false,
        "session.start" => reading.session(data.text("sessionId")),
        "system.message" => reading.instructions(data.text("content")),
        "user.message" if subagent.is_some() => reading.instructions(data.text("content")),
        "user.message" => reading.prompt(data.text("content")),
        "assistant.reasoning" => reading.thinking(data.text("content")),
        "assistant.message" => reading.text(data.text("content")),
        "tool.execution_start" => {
            let tool = data.text("toolName");
            let input = json::input(tool, data.get("arguments"));
            reading.call(data.text("toolCallId"), subagent.unwrap_or(""), tool, input);
        }
        "tool.execution_complete" => tool_result(data, reading),
        // Only in a saved session.
        "session.usage_record" => {
            let tokens = data.get("usage").total(&["inputTokens", "outputTokens"]);
            reading.add_usage(tokens, None);
        }
        "session.error" => {
            let status = json::content(data.get("statusCode"));
            let code = format!("{} {status}", data.text("errorType"));
            reading.trouble(Trouble::of_error(&code, data.text("message")));
        }
        _ => return false,
    }
    true
}

fn tool_result(data: &Json, reading: &mut Reading) {
    let error = data.get("error");
    let text = data.get("result").first_text(&["content"]);
    let (output, exited_badly) = without_footer(text.unwrap_or(error.text("message")));
    let id = data.text("toolCallId");
    let Some(call) = reading.take_call(id) else {
        return reading.result(id, output.into(), None);
    };
    // No flag would lift a hook's denial.
    if error.text("code") == "denied" && !output.starts_with("Denied by preToolUse hook") {
        reading.denied(&call.tool);
    }
    reading.step(Step {
        output: Some(output.into()),
        failed: Some(exited_badly || !data.is_true("success")),
        ..call
    });
}

/// A command's output, and whether it failed. Its last line, `<shellId: 7 completed with exit code 1>`, differs at every
/// call, and the call counts as a success whatever the code.
pub(super) fn without_footer(result: &str) -> (&str, bool) {
    let (output, footer) = result.rsplit_once('\n').unwrap_or(("", result));
    let code = footer
        .strip_prefix('<')
        .and_then(|footer| footer.strip_suffix('>'))
        .and_then(|footer| footer.rsplit_once(" with exit code "));
    match code {
        Some((_, code)) => (output, code != "0"),
        None => (result, false),
    }
}

/// It also runs Claude Code's hooks. Unlike Claude Code it stamps each event, and names a transcript only in a few.
fn is_sender(payload: &Json) -> bool {
    let is_unlike_claudes =
        !payload.has("transcript_path") || payload.has("stop_reason") || payload.has("trigger");
    payload.has("tool_result") || (payload.has("timestamp") && is_unlike_claudes)
}

fn parse_hook<'a>(payload: &'a Json<'a>) -> HookEvent<'a> {
    let parent = payload.first_text(&["parent_agent_id"]);
    let moment = match payload.text("hook_event_name") {
        // A subagent's brief is no person's prompt, and its stop does not end the turn.
        "UserPromptSubmit" | "Stop" if parent.is_some() => Moment::Other,
        "PostToolUse" => Moment::AfterCalls(vec![finished_call(payload)]),
        "Stop" => Moment::Stop(payload.first_text(&["timestamp"]).map(Into::into)),
        _ => claude::parse_hook(payload).moment,
    };
    HookEvent {
        session: parent.unwrap_or(payload.text("session_id")),
        ..HookEvent::of(payload, moment)
    }
}

fn finished_call<'a>(payload: &'a Json<'a>) -> Step<'a> {
    let result = payload.get("tool_result");
    let (output, exited_badly) = without_footer(result.text("text_result_for_llm"));
    Step {
        output: Some(output.into()),
        failed: Some(exited_badly || result.text("result_type") != "success"),
        ..hook::call(payload)
    }
}

fn render_reply(event: &HookEvent, reply: Reply) -> Option<Value> {
    match reply {
        // It ignores context in Claude Code's nested form.
        Reply::Context(text) => Some(json!({ "additionalContext": text })),
        reply => claude::render_reply(event, reply),
    }
}
