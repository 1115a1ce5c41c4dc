//! cursor-agent, from its documented formats.

use super::event::Trouble;
use super::hook::{self, HookEvent, Hooks, Layout, Moment, Reply};
use super::json::{self, Json, Loose};
use super::{Agent, Reported, claude, reader::Reading};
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
    tokens: Reported::AtTheEnd,
    cost: Reported::Never,
    read,
    hooks: Hooks {
        parse: parse_hook,
        render: render_reply,
        can_halt: false,
        layout: Layout::Flat,
        project_file: ".cursor/hooks.json",
        user_file: ("CURSOR_CONFIG_DIR", ".cursor", "hooks.json"),
        // One name that Cursor does not know would void the whole file.
        events: &[
            "sessionStart",
            "beforeSubmitPrompt",
            "preToolUse",
            "postToolUse",
            "postToolUseFailure",
            "preCompact",
            "stop",
        ],
        stop_event: "stop",
        trust_step: Some("trust this workspace in Cursor, or pass --trust to cursor-agent"),
    },
};

fn read(line: &Json, reading: &mut Reading) -> bool {
    match line.text("type") {
        "tool_call" => tool_call(line, reading),
        "thinking" | "turn_ended" => {}
        "result" if line.get("usage").has("inputTokens") => {
            claude::result(line, reading);
            let keys = [
                "inputTokens",
                "outputTokens",
                "cacheReadTokens",
                "cacheWriteTokens",
            ];
            reading.add_usage(line.get("usage").total(&keys), None);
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
    let (id, input) = (
        line.text("call_id"),
        json::input(
            tool,
            call.get(if call.has("args") {
                "args"
            } else {
                "arguments"
            }),
        ),
    );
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
    let outcomes = [
        "success",
        "failure",
        "rejected",
        "error",
        "permissionDenied",
    ];
    let outcome = outcomes
        .into_iter()
        .find(|outcome| call.get("result").has(outcome));
    let body = outcome.map_or(call.get("result"), |outcome| {
        call.get("result").get(outcome)
    });
    if tool.to_ascii_lowercase().contains("question")
        && (outcome != Some("success") || json::compact(body).contains("skipped"))
    {
        let arguments: Json = serde_json::from_str(&step.input).unwrap_or_default();
        let question = arguments
            .get("questions")
            .get(0)
            .first_text(&["prompt", "question"])
            .or(arguments.first_text(&["title"]));
        reading.summary.question = Some(Trouble::new(
            Reason::Question,
            question.unwrap_or(&step.input),
        ));
    }
    let failed = outcome.map(|outcome| {
        outcome != "success" || body.get("exitCode").as_i64().is_some_and(|code| code != 0)
    });
    reading.step(Step {
        output: Some(output(body)),
        failed,
        ..step
    });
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
        let (tool, text) = (block.text("name"), block.text("text"));
        match (block.text("type"), line.text("role")) {
            ("tool_use", _) => {
                reading.step(Step {
                    tool: tool.into(),
                    input: json::input(tool, block.get("input")),
                    ..Step::default()
                });
            }
            (_, "user") => reading.prompt(
                text.trim()
                    .trim_start_matches("<user_query>")
                    .trim_end_matches("</user_query>")
                    .trim(),
            ),
            _ => reading.text(text),
        }
    }
}

fn parse_hook<'a>(payload: &'a Json<'a>) -> HookEvent<'a> {
    let answered = |output: String, failed| {
        Moment::AfterCalls(vec![Step {
            output: Some(output.into()),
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
            answered(
                output.into(),
                result
                    .get("exitCode")
                    .as_i64()
                    .is_some_and(|code| code != 0),
            )
        }
        "posttoolusefailure" if payload.get("is_interrupt").as_bool() != Some(true) => {
            answered(payload.text("error_message").into(), true)
        }
        "precompact" => Moment::BeforeCompaction,
        "stop" if payload.text("status") != "aborted" => Moment::Stop(Some(format!(
            "{} {}",
            payload.text("generation_id"),
            json::compact(payload.get("loop_count"))
        ))),
        _ => Moment::Other,
    };
    HookEvent::of(payload, moment)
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
