//! Chat messages in OpenAI's or Anthropic's shape, alone or in an array.

use super::json::{self, Json, Loose};
use super::reading::Reading;

pub fn read(line: &Json, reading: &mut Reading) -> bool {
    let Some(messages) = line.as_array().or(line.get("messages").as_array()) else {
        return message(line, "", reading);
    };
    reading.instructions(&json::content(line.get("system")));
    let mut is_known = false;
    for entry in messages {
        is_known |= message(entry, "", reading);
    }
    is_known
}

pub fn message(message: &Json, lane: &str, reading: &mut Reading) -> bool {
    message_from(message.text("role"), message, lane, reading)
}

pub fn message_from(role: &str, message: &Json, lane: &str, reading: &mut Reading) -> bool {
    let content = message.get("content");
    match (role, message.text("type")) {
        (_, "function_call" | "custom_tool_call") => {
            let name = message.text("name");
            let input = json::input(name, message.first_of(&["input", "arguments"]));
            reading.call(message.text("call_id"), lane, name, input);
        }
        (_, "function_call_output" | "custom_tool_call_output") => {
            let output = json::content(message.get("output"));
            reading.result(message.text("call_id"), output, None);
        }
        (_, "reasoning") => reading.thinking(&json::content(message.get("summary"))),
        ("tool" | "function", _) => {
            reading.result(message.text("tool_call_id"), json::content(content), None)
        }
        ("user" | "assistant" | "system" | "developer", _) => {
            let text = content.as_str().unwrap_or(message.text("refusal"));
            reading.thinking(message.text("reasoning_content"));
            prose(role, text, lane, reading);
            for block in message.items("content") {
                content_block(role, block, lane, reading);
            }
            for call in message.items("tool_calls") {
                function_call(call.text("id"), call.get("function"), lane, reading);
            }
            function_call("", message.get("function_call"), lane, reading);
        }
        _ => return false,
    }
    true
}

fn prose(role: &str, text: &str, lane: &str, reading: &mut Reading) {
    match role {
        "assistant" => reading.text(text),
        "system" | "developer" => reading.instructions(text),
        _ if lane.is_empty() => reading.prompt(text),
        // A subagent's prompt is the main agent's words, not the user's.
        _ => reading.instructions(text),
    }
}

fn content_block(role: &str, block: &Json, lane: &str, reading: &mut Reading) {
    match block.text("type") {
        kind if kind.ends_with("tool_use") => {
            let name = block.text("name");
            let input = json::input(name, block.get("input"));
            reading.call(block.text("id"), lane, name, input);
        }
        kind if kind.ends_with("tool_result") => {
            let output = json::content(block.get("content"));
            let failed = block.is_true("is_error");
            reading.result_in_any_order(block.text("tool_use_id"), output, Some(failed));
        }
        "thinking" => reading.thinking(block.text("thinking")),
        "document" | "search_result" => reading.instructions(&json::content(document(block))),
        _ => {
            let text = block.first_text(&["text", "refusal"]).unwrap_or("");
            prose(role, text, lane, reading);
        }
    }
}

/// The text of a document or a search result.
fn document<'a>(block: &'a Json<'a>) -> &'a Json<'a> {
    let source = block.get("source");
    let text = match source.text("type") {
        "text" => source.get("data"),
        _ => source.get("content"),
    };
    if text.is_null() {
        block.get("content")
    } else {
        text
    }
}

fn function_call(id: &str, function: &Json, lane: &str, reading: &mut Reading) {
    if function.is_object() {
        let name = function.text("name");
        reading.call(id, lane, name, json::input(name, function.get("arguments")));
    }
}
