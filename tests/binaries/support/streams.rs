//! Lines as agents print them.

use serde_json::{Value, json};

/// A call and its result in Claude Code's stream.
pub fn claude_step(number: usize, command: &str, output: &str, failed: bool) -> String {
    let id = format!("call_{number}");
    let content = json!([{ "type": "tool_use", "id": id, "name": "Bash", "input": { "command": command } }]);
    let usage = json!({ "input_tokens": 1000, "output_tokens": 20 });
    let call = json!({ "type": "assistant", "message": { "id": format!("msg_{number}"), "role": "assistant", "content": content, "usage": usage }, "session_id": "s-1" });
    let content = json!([{ "type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed }]);
    format!(
        "{call}\n{}\n",
        json!({ "type": "user", "message": { "role": "user", "content": content }, "session_id": "s-1" })
    )
}

pub fn claude_loop(times: usize) -> String {
    (0..times).map(|number| claude_step(number, "npm install", "npm error 404 Not Found", true)).collect()
}

pub fn step(tool: &str, input: impl ToString, output: impl ToString, failed: Option<bool>) -> Value {
    json!({ "tool": tool, "input": input.to_string(), "output": output.to_string(), "error": failed })
}

/// About two kilobytes of source code that no other `number` gives.
pub fn listing(number: usize) -> String {
    (0..30)
        .map(|line| {
            format!("{:>4}\t    let value_{line} = parse_field(&record_{number}, \"name\", limit)?;\n", line + 1)
        })
        .collect()
}
