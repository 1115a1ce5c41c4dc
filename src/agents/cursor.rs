//! cursor-agent, from its documented formats.

use super::event::Trouble;
use super::json::{self, Json, Loose};
use super::{Agent, Reported, claude, reader::Reading};
use crate::evidence::step::Step;
use crate::policy::Reason;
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
};

fn read(line: &Json, reading: &mut Reading) -> bool {
    match line.text("type") {
        "tool_call" => tool_call(line, reading),
        "thinking" | "turn_ended" => {}
        "result" if line.get("usage").has("inputTokens") => {
            claude::result(line, reading);
            let keys = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"];
            reading.add_usage(line.get("usage").total(&keys), None);
        }
        "" if line.has("role") && line.get("message").has("content") => transcript_line(line, reading),
        _ => return false,
    }
    reading.session(line.text("session_id"));
    true
}

fn tool_call(line: &Json, reading: &mut Reading) {
    let mut kinds = line.get("tool_call").iter_object().into_iter().flatten();
    let Some((key, call)) = kinds.find(|(key, _)| key.ends_with("ToolCall") || *key == "function") else { return };
    let tool = call.first_text(&["name"]).unwrap_or(key.trim_end_matches("ToolCall"));
    let (id, input) =
        (line.text("call_id"), json::input(tool, call.get(if call.has("args") { "args" } else { "arguments" })));
    if line.text("subtype") == "started" {
        return reading.call(id, "", tool, input);
    }
    // A rejected call comes back without its arguments.
    let step =
        reading.take_call(id).unwrap_or(Step { id: Some(id.into()), tool: tool.into(), input, ..Step::default() });
    let outcomes = ["success", "failure", "rejected", "error", "permissionDenied"];
    let outcome = outcomes.into_iter().find(|outcome| call.get("result").has(outcome));
    let body = outcome.map_or(call.get("result"), |outcome| call.get("result").get(outcome));
    if tool.to_ascii_lowercase().contains("question")
        && (outcome != Some("success") || json::compact(body).contains("skipped"))
    {
        let arguments: Json = serde_json::from_str(&step.input).unwrap_or_default();
        let question =
            arguments.get("questions").get(0).first_text(&["prompt", "question"]).or(arguments.first_text(&["title"]));
        reading.summary.question = Some(Trouble::new(Reason::Question, question.unwrap_or(&step.input)));
    }
    let failed =
        outcome.map(|outcome| outcome != "success" || body.get("exitCode").as_i64().is_some_and(|code| code != 0));
    reading.step(Step { output: Some(output(body)), failed, ..step });
}

fn output<'a>(body: &'a Json<'a>) -> Cow<'a, str> {
    match body.first_text(&["interleavedOutput", "reason", "error", "errorMessage", "content"]) {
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
            (_, "user") => {
                reading.prompt(text.trim().trim_start_matches("<user_query>").trim_end_matches("</user_query>").trim())
            }
            _ => reading.text(text),
        }
    }
}
