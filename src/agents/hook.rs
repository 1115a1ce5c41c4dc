//! Hook events and replies, apart from any agent's wire format.

use super::json::{self, Json, Loose};
use crate::stuck::step::Step;
use serde_json::{Value, json};

/// Starts everything that we say to a model, so that it is not taken for a person's prompt or a tool's error.
pub const VOICE: &str = "jev: ";

pub struct HookEvent<'a> {
    /// As the agent names it; some replies must repeat it.
    pub name: &'a str,
    pub session: &'a str,
    /// The subagent, or empty.
    pub lane: &'a str,
    pub cwd: Option<&'a str>,
    pub transcript: Option<&'a str>,
    /// The history itself, from an agent that keeps no transcript file.
    pub history: Option<&'a Json<'a>>,
    pub moment: Moment<'a>,
}

pub enum Moment<'a> {
    SessionStart,
    Prompt(&'a str),
    BeforeCall(Step<'a>),
    AfterCalls(Vec<Step<'a>>),
    /// With something that tells this stop from the next, where two hooks may report it.
    Stop(Option<String>),
    BeforeCompaction,
    AfterCompaction,
    Other,
}

/// There is no "allow": nothing here grants a permission.
#[derive(Debug)]
pub enum Reply {
    NoOpinion,
    Context(String),
    Deny(String),
    Halt(String),
    SendBack(String),
}

/// How an agent's settings file lists hooks.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// `{"hooks": {EVENT: [{"hooks": [{"type": "command", ...}]}]}}`, with timeouts in units of this many per second.
    Grouped(u64),
    /// `{"version": 1, "hooks": {EVENT: [{"command": ...}]}}`.
    Flat,
    /// A file of our own, with this source.
    Plugin(&'static str),
}

pub struct Hooks {
    pub parse: for<'a> fn(&'a Json<'a>) -> HookEvent<'a>,
    /// `None` is no opinion, which every agent accepts as empty output.
    pub render: fn(&HookEvent, Reply) -> Option<Value>,
    /// Whether a reply can end the run. If not, the repeated call is denied.
    pub can_halt: bool,
    pub layout: Layout,
    pub project_file: &'static str,
    /// The variable that names the user's folder, that folder under HOME, and the file in it.
    pub user_file: (&'static str, &'static str, &'static str),
    pub events: &'static [&'static str],
    pub stop_event: &'static str,
    pub trust_step: Option<&'static str>,
}

impl<'a> HookEvent<'a> {
    /// The fields that every command hook's payload shares.
    pub(super) fn of(payload: &'a Json<'a>, moment: Moment<'a>) -> Self {
        Self {
            name: payload.text("hook_event_name"),
            session: payload
                .first_text(&["conversation_id", "session_id"])
                .unwrap_or(""),
            lane: payload.text("agent_id"),
            cwd: payload
                .first_text(&["cwd"])
                .or(payload.get("workspace_roots").get(0).as_str()),
            transcript: payload.first_text(&["transcript_path"]),
            history: payload.has("history").then(|| payload.get("history")),
            moment,
        }
    }
}

pub(super) fn call<'a>(payload: &'a Json<'a>) -> Step<'a> {
    let (id, tool) = (
        payload.first_text(&["tool_use_id", "timestamp"]),
        payload.text("tool_name"),
    );
    Step {
        id: id.map(Into::into),
        tool: tool.into(),
        input: json::input(tool, payload.get("tool_input")),
        ..Step::default()
    }
}

pub(super) fn session_start(payload: &Json) -> Moment<'static> {
    if payload.text("source") == "compact" {
        Moment::AfterCompaction
    } else {
        Moment::SessionStart
    }
}

pub(super) fn context(event: &HookEvent, text: &str) -> Value {
    json!({ "hookSpecificOutput": { "hookEventName": event.name, "additionalContext": text } })
}

pub(super) fn halt(reason: &str) -> Value {
    json!({ "continue": false, "stopReason": reason })
}
