//! Hook events and replies, apart from any agent's wire format.

use super::json::{self, Json, Loose};
use super::settings::HookSettings;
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
    /// All the calls that the model made together have ended.
    AfterMessage(Vec<Step<'a>>),
    /// With something that tells this stop from the next, where two hooks may report it.
    Stop(Option<String>),
    BeforeCompaction,
    AfterCompaction,
    /// The session is over, and no agent acts on a reply. One that is killed does not report it.
    SessionEnd,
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

pub struct Hooks {
    pub parse: for<'a> fn(&'a Json<'a>) -> HookEvent<'a>,
    /// `None` is no opinion, which every agent accepts as empty output.
    pub render: fn(&HookEvent, Reply) -> Option<Value>,
    /// Whether a reply can end the run. If not, the repeated call is denied.
    pub can_halt: bool,
    /// Whether even a call that the client refused gets an event with its result.
    pub reports_every_call: bool,
    /// Tells its payloads from Claude Code's, if it also runs the hooks that were installed for that.
    pub(super) is_sender: Option<fn(&Json) -> bool>,
    pub settings: HookSettings,
}

impl<'a> HookEvent<'a> {
    /// The fields that every command hook's payload shares.
    pub(super) fn of(payload: &'a Json<'a>, moment: Moment<'a>) -> Self {
        Self {
            name: payload.text("hook_event_name"),
            session: payload.text("session_id"),
            lane: payload.text("agent_id"),
            cwd: payload.first_text(&["cwd"]),
            transcript: payload.first_text(&["transcript_path"]),
            history: None,
            moment,
        }
    }
}

pub(super) fn call<'a>(payload: &'a Json<'a>) -> Step<'a> {
    // An agent that gives its calls no id gives each event a time.
    let id = payload.first_text(&["tool_use_id", "timestamp"]);
    let tool = payload.text("tool_name");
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
