//! OpenCode 1.x.

use super::agent::{Agent, Reported};
use super::event::Trouble;
use super::habits::Habits;
use super::hook::{HookEvent, Hooks, Moment, Reply};
use super::json::{self, Json, Loose};
use super::reading::Reading;
use super::settings::{
    HookSettings, JsonDialect, JsonEntry, Layout, McpForm, McpSettings, Subscription, Timeout,
    UserFile,
};
use super::workplace::MovingFlags;
use crate::stuck::step::Step;
use serde_json::{Value, json};

pub static AGENT: Agent = Agent {
    name: "opencode",
    title: "OpenCode",
    programs: &["opencode"],
    headless_words: &["run"],
    streaming_flag: "--format json",
    streaming_words: &["json"],
    resume: "opencode --session {}",
    resume_latest: "opencode --continue",
    moving_flags: MovingFlags {
        folder: &["--dir"],
        ..MovingFlags::NONE
    },
    habits: Habits {
        packages: &["opencode-ai", "@opencode/cli"],
        hides_subagents: true,
        attach_flag: Some("--attach"),
        ..Habits::USUAL
    },
    tokens: Reported::Live,
    cost: Reported::Live,
    read,
    is_format_imitated: false,
    settings_folders: &[".opencode", ".opencode/plugins"],
    json_dialect: JsonDialect {
        comments: true,
        trailing_commas: true,
    },
    mcp: McpSettings {
        file: "opencode.json",
        form: McpForm::Json(JsonEntry {
            section: "mcp",
            fields: |command| json!({ "type": "local", "command": [command, "mcp"] }),
            environment_key: "environment",
        }),
        next_step: None,
    },
    hooks: Hooks {
        parse: parse_hook,
        render: render_reply,
        can_halt: true,
        reports_every_call: false,
        sender_key: None,
        settings: HookSettings {
            project_file: ".opencode/plugins/jev.js",
            user_file: UserFile {
                variable: "XDG_CONFIG_HOME",
                default_folder: ".config",
                file: "opencode/plugins/jev.js",
            },
            layout: Layout::Plugin {
                source: include_str!("opencode-plugin.js"),
                mark: "jev add opencode",
            },
            subscriptions: &[
                Subscription::to("chat.message"),
                Subscription::to("tool.execute.before"),
                Subscription::to("tool.execute.after"),
                Subscription::to("message.part.updated"),
                Subscription::to("experimental.session.compacting"),
                Subscription::to("session.idle").waiting(Timeout::OutlastsVerify),
                Subscription::to("session.deleted"),
            ],
            must_exit_zero: false,
            trust_step: None,
        },
    },
};

fn read(line: &Json, reading: &mut Reading) -> bool {
    if line.has("info") && line.get("messages").is_array() {
        reading.session(line.get("info").text("id"));
        for message in line.items("messages") {
            let role = message.get("info").text("role");
            for entry in message.items("parts") {
                part(entry, role, reading);
            }
        }
    } else if line.has("sessionID") && line.text("type") == "error" {
        let name = line.get("error").text("name");
        let data = line.get("error").get("data");
        let code = format!("{name} {}", json::content(data.get("statusCode")));
        reading.trouble(Trouble::of_error(&code, data.text("message")));
    } else if line.has("sessionID") && line.has("part") {
        part(line.get("part"), "assistant", reading);
    } else {
        return false;
    }
    reading.session(line.text("sessionID"));
    true
}

fn part(part: &Json, role: &str, reading: &mut Reading) {
    match part.text("type") {
        "text" if role == "user" && part.is_true("synthetic") => {
            reading.instructions(part.text("text"))
        }
        "text" if role == "user" => reading.prompt(part.text("text")),
        "text" => reading.text(part.text("text")),
        "reasoning" => reading.thinking(part.text("text")),
        "tool" => {
            if let Some(step) = tool_step(part) {
                // All that ends between the start of a step and its finish was called together.
                let message = reading
                    .summary
                    .is_in_a_call
                    .then(|| reading.pairing.message_of_next_call());
                reading.step(Step { message, ..step });
            }
        }
        // A call is not announced until it has ended, so any step may be in one.
        "step-start" => {
            reading.goes_on();
            reading.pairing.end_message();
            reading.summary.is_in_a_call = true;
        }
        "step-finish" => {
            let tokens = part.get("tokens");
            let cached = tokens.get("cache").total(&["read", "write"]).unwrap_or(0);
            let sum = tokens
                .total(&["input", "output", "reasoning"])
                .map(|sum| sum.saturating_add(cached));
            reading.add_usage(tokens.total(&["total"]).or(sum), part.get("cost").as_f64());
            reading.summary.is_in_a_call = false;
            if part.text("reason") == "stop" {
                reading.finished(true);
            }
        }
        _ => {}
    }
}

fn tool_step<'a>(part: &'a Json<'a>) -> Option<Step<'a>> {
    let tool = part.text("tool");
    let state = part.get("state");
    let exited_badly = json::is_failing_code(state.get("metadata").get("exit"));
    matches!(state.text("status"), "completed" | "error").then(|| Step {
        id: Some(part.text("callID").into()),
        tool: tool.into(),
        input: json::input(tool, state.get("input")),
        output: Some(state.first_text(&["output", "error"]).unwrap_or("").into()),
        failed: Some(state.text("status") == "error" || exited_badly),
        at: state.get("time").get("end").as_i64(),
        ..Step::default()
    })
}

/// What our plugin passes on: a hook's two arguments, or an event.
fn parse_hook<'a>(payload: &'a Json<'a>) -> HookEvent<'a> {
    let input = payload.get("input");
    let output = payload.get("output");
    let properties = payload.get("properties");
    let name = payload.first_text(&["hook", "type"]).unwrap_or("");
    let tool = input.text("tool");
    let call = |arguments| Step {
        id: Some(input.text("callID").into()),
        tool: tool.into(),
        input: json::input(tool, arguments),
        ..Step::default()
    };
    let moment = match name {
        "session.created" => Moment::SessionStart,
        "chat.message" => Moment::Prompt(output.get("parts").get(0).text("text")),
        "tool.execute.before" => Moment::BeforeCall(call(output.get("args"))),
        "tool.execute.after" => {
            let failed = Some(json::is_failing_code(output.get("metadata").get("exit")));
            let result = json::content(output.first_of(&["output", "content"]));
            Moment::AfterCalls(vec![Step {
                output: Some(result),
                failed,
                ..call(input.get("args"))
            }])
        }
        "message.part.updated" => tool_step(properties.get("part"))
            .map_or(Moment::Other, |step| Moment::AfterCalls(vec![step])),
        "experimental.session.compacting" => Moment::AfterCompaction,
        "session.idle" => Moment::Stop(None),
        // OpenCode has no event for its exit, since a session can be resumed until it is deleted.
        "session.deleted" => Moment::SessionEnd,
        _ => Moment::Other,
    };
    let session = [input, properties, properties.get("part")]
        .into_iter()
        .find_map(|part| part.first_text(&["sessionID"]))
        // Older versions name a created or deleted session only here.
        .or(properties.get("info").first_text(&["id"]));
    HookEvent {
        name,
        session: session.unwrap_or(""),
        history: payload.has("history").then(|| payload.get("history")),
        ..HookEvent::of(payload, moment)
    }
}

fn render_reply(_: &HookEvent, reply: Reply) -> Option<Value> {
    match reply {
        Reply::NoOpinion => None,
        Reply::Context(text) => Some(json!({ "context": text })),
        Reply::Deny(reason) => Some(json!({ "deny": reason })),
        Reply::Halt(reason) => Some(json!({ "halt": reason })),
        Reply::SendBack(reason) => Some(json!({ "sendBack": reason })),
    }
}
