//! A client of `jev mcp`.

use super::{Process, Run};
use serde_json::{Value, json};
use std::process::{Command, Stdio};

pub struct Mcp {
    pub child: Process,
}

impl Mcp {
    pub fn start(command: &mut Command) -> Self {
        Self {
            child: command.stdin(Stdio::piped()).start(),
        }
    }

    #[track_caller]
    pub fn send(&mut self, message: &Value) {
        self.child.send(format!("{message}\n").as_bytes());
    }

    #[track_caller]
    pub fn receive(&mut self) -> Value {
        serde_json::from_str(&self.child.line()).unwrap()
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        self.receive()
    }

    pub fn initialize(&mut self) -> Value {
        let client = json!({ "name": "test", "version": "1" });
        self.request(
            "initialize",
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client }),
        )
    }

    /// The tool's result, or the error.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let mut reply = self.request(
            "tools/call",
            json!({ "name": tool, "arguments": arguments }),
        );
        if reply["error"].is_null() {
            reply["result"]["structuredContent"].take()
        } else {
            reply["error"].take()
        }
    }
}

pub fn example_request() -> Value {
    serde_json::from_str(
        &std::fs::read_to_string(super::in_checkout("examples/route-request.json")).unwrap(),
    )
    .unwrap()
}

/// The object with more fields.
pub fn with(mut object: Value, more: Value) -> Value {
    object
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    object
}
