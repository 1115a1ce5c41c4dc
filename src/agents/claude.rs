//! Claude Code.

use super::event::Trouble;
use super::hook::{self, HookEvent, Hooks, Layout, Moment, Reply};
use super::json::{self, Json, Loose};
use super::{Agent, Reported, messages, reader::Reading};
use crate::policy::Reason;
use crate::stuck::step::Step;
use serde_json::{Value, json};

pub static AGENT: Agent = Agent {
    name: "claude",
    title: "Claude Code",
    programs: &["claude"],
    headless_words: &["-p", "--print"],
    streaming_flag: "--output-format stream-json --verbose",
    streaming_words: &["stream-json"],
    resume: "claude --resume {}",
    resume_latest: "claude --continue",
    tokens: Reported::Live,
    cost: Reported::AtTheEnd,
    read,
    hooks: Hooks {
        parse: parse_hook,
        render: render_reply,
        can_halt: true,
        layout: Layout::Grouped(1),
        project_file: ".claude/settings.json",
        user_file: ("CLAUDE_CONFIG_DIR", ".claude", "settings.json"),
        events: &[
            "SessionStart",
            "UserPromptSubmit",
            "PreToolUse",
            "PostToolUse",
            "PostToolUseFailure",
            "PostToolBatch",
            "PreCompact",
            "Stop",
        ],
        stop_event: "Stop",
        trust_step: None,
    },
};

const TOKEN_KEYS: &[&str] = &[
    "input_tokens",
    "output_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
];

fn read(line: &Json, reading: &mut Reading) -> bool {
    let read: fn(&Json, &mut Reading) = match line.text("type") {
        "system" if line.has("subtype") => |_, _| {},
        "user" | "assistant" if line.get("message").is_object() => message,
        "rate_limit_event" => |line, reading| rate_limit(line.get("rate_limit_info"), reading),
        "result" if line.has("subtype") || line.has("is_error") => result,
        _ => return false,
    };
    reading.session(line.first_text(&["session_id", "sessionId"]).unwrap_or(""));
    read(line, reading);
    true
}

fn message(line: &Json, reading: &mut Reading) {
    let message = line.get("message");
    if let Some(code) = line.first_text(&["error"]) {
        return reading.trouble(Trouble::of_error(
            code,
            &json::content(message.get("content")),
        ));
    }
    // Lines that the client writes in the user's name.
    let is_bookkeeping = ["isMeta", "isCompactSummary", "isSynthetic"]
        .iter()
        .any(|flag| line.get(*flag).as_bool() == Some(true))
        || ["<command-", "<local-command-"]
            .iter()
            .any(|tag| message.text("content").starts_with(tag));
    if is_bookkeeping {
        return;
    }
    // Each block of a message is a line of its own, and repeats the message's usage.
    if message.has("usage") && reading.is_first("usage", message.text("id")) {
        reading.add_usage(message.get("usage").total(TOKEN_KEYS), None);
    }
    let lane = line
        .first_text(&["parent_tool_use_id", "agentId"])
        .unwrap_or("");
    messages::message_from(line.text("type"), message, lane, reading);
}

fn rate_limit(info: &Json, reading: &mut Reading) {
    if info.text("status") == "rejected" && info.get("isUsingOverage").as_bool() != Some(true) {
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
    let is_error =
        line.get("is_error").as_bool() == Some(true) || line.text("subtype").starts_with("error");
    if line.text("terminal_reason").contains("hook") {
        reading.trouble(Trouble::new(Reason::Halted, "a hook halted the run"));
    } else if is_error || line.has("api_error_status") {
        let status = line
            .get("api_error_status")
            .as_u64()
            .map(|status| status.to_string());
        reading.trouble(Trouble::of_error(
            status.as_deref().unwrap_or(line.text("subtype")),
            line.text("result"),
        ));
    }
    if let Some(denied) = line
        .items("permission_denials")
        .iter()
        .find(|denied| denied.text("tool_name") == "AskUserQuestion")
    {
        let question = denied
            .get("tool_input")
            .get("questions")
            .get(0)
            .text("question");
        reading.summary.question = Some(Trouble::new(Reason::Question, question));
    }
    reading.finished(!is_error);
}

/// Codex sends the same events, with a plain string for every result.
pub(super) fn parse_hook<'a>(payload: &'a Json<'a>) -> HookEvent<'a> {
    let answered = |call: &'a Json<'a>, output, failed| Step {
        output: Some(output),
        failed,
        ..hook::call(call)
    };
    let moment = match payload.text("hook_event_name") {
        "SessionStart" => hook::session_start(payload),
        "UserPromptSubmit" => Moment::Prompt(payload.text("prompt")),
        "PreToolUse" => Moment::BeforeCall(hook::call(payload)),
        "PostToolUse" => {
            let response = payload.get("tool_response");
            let output = match response.has("stdout") {
                true => format!("{}\n{}", response.text("stdout"), response.text("stderr")).into(),
                false => json::content(if response.get("file").has("content") {
                    response.get("file").get("content")
                } else {
                    response
                }),
            };
            Moment::AfterCalls(vec![answered(
                payload,
                output,
                (!response.is_string()).then_some(false),
            )])
        }
        "PostToolUseFailure" if payload.get("is_interrupt").as_bool() != Some(true) => {
            Moment::AfterCalls(vec![answered(
                payload,
                payload.text("error").into(),
                Some(true),
            )])
        }
        // The only event for a call that was refused before it ran. The others here were counted already.
        "PostToolBatch" => {
            let refused = |call: &'a Json<'a>| {
                let output = json::content(call.get("tool_response"));
                let failed = output.starts_with("<tool_use_error>")
                    || crate::stuck::reads_as_failure(
                        &crate::text::clip::head(&output, 200).to_lowercase(),
                    );
                answered(call, output, failed.then_some(true))
            };
            Moment::AfterCalls(payload.items("tool_calls").iter().map(refused).collect())
        }
        "PreCompact" => Moment::BeforeCompaction,
        "Stop" => Moment::Stop(None),
        _ => Moment::Other,
    };
    HookEvent::of(payload, moment)
}

/// Codex takes the same replies, except that nothing halts it.
pub(super) fn render_reply(event: &HookEvent, reply: Reply) -> Option<Value> {
    let denial = |reason| json!({ "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason });
    Some(match reply {
        Reply::NoOpinion => return None,
        Reply::Context(text) => hook::context(event, &text),
        Reply::Deny(reason) => json!({ "hookSpecificOutput": denial(reason) }),
        // A halt alone would let this call run.
        Reply::Halt(reason) if event.name == "PreToolUse" => {
            let mut halt = hook::halt(&reason);
            halt["hookSpecificOutput"] = denial(reason);
            halt
        }
        // It would be ignored here; the batch event follows, and takes it.
        Reply::Halt(_) if event.name == "PostToolUseFailure" => return None,
        Reply::Halt(reason) => hook::halt(&reason),
        Reply::SendBack(reason) => json!({ "decision": "block", "reason": reason }),
    })
}
