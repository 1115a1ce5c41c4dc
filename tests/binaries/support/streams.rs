//! Lines as agents print them.

use serde_json::{Value, json};

/// A call and its result in Claude Code's stream.
pub fn claude_step(number: usize, command: &str, output: &str, failed: bool) -> String {
    let id = format!("call_{number}");
    let content =
        json!([{ "type": "tool_use", "id": id, "name": "Bash", "input": { "command": command } }]);
    let usage = json!({ "input_tokens": 1000, "output_tokens": 20 });
    let call = json!({ "type": "assistant", "message": { "id": format!("msg_{number}"), "role": "assistant", "content": content, "usage": usage }, "session_id": "s-1" });
    let content = json!([{ "type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed }]);
    format!(
        "{call}\n{}\n",
        json!({ "type": "user", "message": { "role": "user", "content": content }, "session_id": "s-1" })
    )
}

pub fn claude_loop(times: usize) -> String {
    (0..times)
        .map(|number| claude_step(number, "npm install", "npm error 404 Not Found", true))
        .collect()
}

pub fn step(
    tool: &str,
    input: impl ToString,
    output: impl ToString,
    failed: Option<bool>,
) -> Value {
    json!({ "tool": tool, "input": input.to_string(), "output": output.to_string(), "error": failed })
}

/// About two kilobytes of source code that no other `number` gives.
pub fn listing(number: usize) -> String {
    (0..30)
        .map(|line| {
            format!(
                "{:>4}\t    let value_{line} = parse_field(&record_{number}, \"name\", limit)?;\n",
                line + 1
            )
        })
        .collect()
}

/// A Claude Code tool event for a call that no other `number` gives.
pub fn hook_event(name: &str, session: &str, number: usize) -> String {
    let input = json!({ "command": format!("cat -n src/module_{number}.rs") });
    let response =
        (name == "PostToolUse").then(|| json!({ "stdout": listing(number), "stderr": "" }));
    let id = format!("call_{number}");
    json!({ "session_id": session, "hook_event_name": name, "tool_name": "Bash", "tool_input": input, "tool_use_id": id, "tool_response": response }).to_string()
}

/// Runs 32 hooks at a time on a new ledger, four to a session, and returns how many steps it then holds.
pub fn hook_storm(sandbox: &super::Sandbox, events_each: usize) -> u32 {
    use super::Run;
    std::thread::scope(|scope| {
        for worker in 0..32 {
            scope.spawn(move || {
                for number in worker * events_each..(worker + 1) * events_each {
                    let event = hook_event("PostToolUse", &format!("s{}", worker / 4), number);
                    let ended = sandbox
                        .jev(&["hook", "claude", "--mode", "guard"])
                        .fed(event)
                        .exits(0);
                    assert_eq!(ended.out + &ended.err, "");
                }
            });
        }
    });
    assert_eq!(
        std::fs::read_to_string(sandbox.state("hook-fault.json")).ok(),
        None
    );
    let ledger = rusqlite::Connection::open(sandbox.state("ledger.sqlite")).unwrap();
    ledger
        .query_row("SELECT count(*) FROM steps", [], |row| row.get(0))
        .unwrap()
}
