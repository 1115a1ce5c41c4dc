//! Chat messages in OpenAI's or Anthropic's shape, alone or in an array.

use super::json::{self, Json, Loose};
use super::reader::Reading;

pub fn read(line: &Json, reading: &mut Reading) -> bool {
    let Some(messages) = line.as_array().or(line.get("messages").as_array()) else {
        return message(line, "", reading);
    };
    reading.instructions(&json::content(line.get("system")));
    messages
        .iter()
        .filter(|entry| message(entry, "", reading))
        .count()
        > 0
}

pub fn message(message: &Json, lane: &str, reading: &mut Reading) -> bool {
    message_from(message.text("role"), message, lane, reading)
}

pub fn message_from(role: &str, message: &Json, lane: &str, reading: &mut Reading) -> bool {
    let content = message.get("content");
    let say = |text: &str, reading: &mut Reading| match role {
        "assistant" => reading.text(text),
        "system" | "developer" => reading.instructions(text),
        // A subagent's prompt is the main agent's words, not the user's.
        _ if lane.is_empty() => reading.prompt(text),
        _ => reading.instructions(text),
    };
    match (role, message.text("type")) {
        (_, "function_call" | "custom_tool_call") => {
            let (name, arguments) = (
                message.text("name"),
                if message.has("input") {
                    "input"
                } else {
                    "arguments"
                },
            );
            reading.call(
                message.text("call_id"),
                lane,
                name,
                json::input(name, message.get(arguments)),
            );
        }
        (_, "function_call_output" | "custom_tool_call_output") => {
            reading.result(
                message.text("call_id"),
                json::content(message.get("output")),
                None,
            );
        }
        ("tool" | "function", _) => {
            reading.result(message.text("tool_call_id"), json::content(content), None)
        }
        ("user" | "assistant" | "system" | "developer", _) => {
            say(content.as_str().unwrap_or(message.text("refusal")), reading);
            for block in message.items("content") {
                let name = block.text("name");
                match block.text("type") {
                    kind if kind.ends_with("tool_use") => reading.call(
                        block.text("id"),
                        lane,
                        name,
                        json::input(name, block.get("input")),
                    ),
                    "document" | "search_result" => {
                        let source = block.get("source");
                        let text = if source.text("type") == "text" {
                            source.get("data")
                        } else {
                            source.get("content")
                        };
                        reading.instructions(&json::content(if text.is_null() {
                            block.get("content")
                        } else {
                            text
                        }));
                    }
                    kind if kind.ends_with("tool_result") => {
                        let failed = block.get("is_error").as_bool().unwrap_or(false);
                        reading.result(
                            block.text("tool_use_id"),
                            json::content(block.get("content")),
                            Some(failed),
                        );
                    }
                    _ => say(
                        block.first_text(&["text", "refusal"]).unwrap_or(""),
                        reading,
                    ),
                }
            }
            let calls = message
                .items("tool_calls")
                .iter()
                .map(|call| (call.text("id"), call.get("function")));
            for (id, function) in calls
                .chain([("", message.get("function_call"))])
                .filter(|call| call.1.is_object())
            {
                let name = function.text("name");
                reading.call(id, lane, name, json::input(name, function.get("arguments")));
            }
        }
        _ => return false,
    }
    true
}
