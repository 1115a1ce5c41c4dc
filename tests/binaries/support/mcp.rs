//! A client of `jev mcp`.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

pub struct Mcp {
    pub child: Child,
    replies: BufReader<ChildStdout>,
}

impl Mcp {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self {
            replies: BufReader::new(child.stdout.take().unwrap()),
            child,
        }
    }

    pub fn send(&mut self, message: &Value) {
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(format!("{message}\n").as_bytes())
            .unwrap();
    }

    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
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

impl Drop for Mcp {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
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
