//! OpenCode 1 and 2, which share the name of their command.

use super::agent::{Agent, Reported};
use super::event::Trouble;
use super::habits::{Habits, Server};
use super::hook::{HookEvent, Hooks, Moment, Reply};
use super::invocation::Invocation;
use super::json::{self, Json, Loose};
use super::plain::{Printout, as_lines};
use super::reading::Reading;
use super::settings::{
    Environment, HookSettings, JsonDialect, JsonEntry, Layout, McpForm, McpSettings, Subscription,
    Timeout, UserFile,
};
use super::syntax::Syntax;
use super::workplace::MovingFlags;
use crate::stuck::step::Step;
use serde_json::{Value, json};
use std::borrow::Cow;
use std::path::Path;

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
    syntax: Syntax {
        format_flags: &["--format"],
        switches: &[
            "-c",
            "--continue",
            "--fork",
            "--share",
            "--thinking",
            "--auto",
            "--pure",
            "--print-logs",
            "--standalone",
            "--dangerously-skip-permissions",
        ],
        lists: &["-f", "--file"],
        task_commands: &["run"],
        ..Syntax::USUAL
    },
    habits: Habits {
        packages: &["opencode-ai", "@opencode/cli"],
        permission_flag: Some("--auto"),
        resume_words: &["--continue", "-c", "--session", "-s"],
        hides_subagents: true,
        attach_flag: Some("--attach"),
        uses_a_server: Some(server_of_version_2),
        other_gap: Some("OpenCode 2 works in a server too, unless it is given --standalone"),
        ..Habits::USUAL
    },
    tokens: Reported::Live,
    cost: Reported::Live,
    read,
    print,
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
            environment: Environment::Inherited,
        }),
        next_step: None,
    },
    hooks: Some(Hooks {
        parse: parse_hook,
        render: render_reply,
        can_halt: true,
        reports_every_call: false,
        is_sender: None,
        settings: HookSettings {
            project_file: ".opencode/plugins/jev.js",
            user_file: UserFile {
                variable: Some("XDG_CONFIG_HOME"),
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
            environment: Environment::Inherited,
            verify_gap: None,
        },
    }),
};

const TOOL_LINE_UNITS: usize = 200;

/// How versions 1 and 2 answer a call that needs a permission, when there is nobody to ask.
const REFUSALS: &[&str] = &[
    "The user rejected permission",
    "This non-interactive run cannot ask the user for permission",
];

/// It has the same command as version 1, and is told by its package.
fn server_of_version_2(found: &Invocation, executable: &Path) -> Option<Server> {
    if found.has(&["--server"]) {
        return Some(Server::under("--server"));
    }
    let names_the_package = |path: &Path| path.to_string_lossy().contains("@opencode/cli");
    let is_version_2 = names_the_package(found.words[0].as_ref())
        || executable
            .canonicalize()
            .is_ok_and(|path| names_the_package(&path));
    (is_version_2 && !found.has(&["--standalone"])).then(|| Server {
        when: "in version 2".into(),
        remedy: "give it --standalone".into(),
    })
}

fn print(line: &Json, printout: &mut Printout) {
    let part = line.get("part");
    let text = part.text("text").trim();
    match (line.text("type"), part.text("type")) {
        ("error", _) => {
            printout.progress(&format!("Error: {}", trouble(line.get("error")).message))
        }
        (_, "text") => printout.print(&as_lines(text)),
        // It is in the stream only under --thinking.
        (_, "reasoning") if !text.is_empty() => printout.print(&format!("Thinking: {text}\n")),
        (_, "tool") => match tool_step(part) {
            Some(step) if !step.has_arguments() => {
                printout.progress(&format!("$ {}\n{}", step.input, step.output()));
            }
            Some(step) => {
                printout.progress(&step.label(TOOL_LINE_UNITS));
                printout.progress(part.get("state").text("error"));
            }
            None => {}
        },
        _ => {}
    }
}

fn read(line: &Json, reading: &mut Reading) -> bool {
    if line.has("info") && line.get("messages").is_array() {
        reading.session(line.get("info").text("id"));
        for message in line.items("messages") {
            saved_message(message, reading);
        }
    } else if line.has("sessionID") && line.text("type") == "error" {
        reading.trouble(trouble(line.get("error")));
    } else if line.has("sessionID") && line.has("part") {
        part(line.get("part"), "assistant", reading);
    } else {
        return false;
    }
    reading.session(line.text("sessionID"));
    true
}

/// Version 1 nests the details in `data`.
fn trouble(error: &Json) -> Trouble {
    let details = if error.has("data") {
        error.get("data")
    } else {
        error
    };
    let kind = error.first_text(&["name", "type"]).unwrap_or("");
    let status = json::content(details.first_of(&["statusCode", "status"]));
    Trouble::of_error(&format!("{kind} {status}"), details.text("message"))
}

fn saved_message(message: &Json, reading: &mut Reading) {
    match message.text("type") {
        // Only version 2 gives a message a type.
        "user" => reading.prompt(message.text("text")),
        "synthetic" => reading.instructions(message.text("text")),
        "assistant" => {
            reading.in_message(message.text("id"));
            for entry in message.items("content") {
                part(entry, "assistant", reading);
            }
            add_usage(message, reading);
        }
        _ => {
            let role = message.get("info").text("role");
            for entry in message.items("parts") {
                part(entry, role, reading);
            }
        }
    }
}

fn add_usage(step: &Json, reading: &mut Reading) {
    let tokens = step.get("tokens");
    let cached = tokens.get("cache").total(&["read", "write"]).unwrap_or(0);
    let sum = tokens
        .total(&["input", "output", "reasoning"])
        .map(|sum| sum.saturating_add(cached));
    reading.add_usage(tokens.total(&["total"]).or(sum), step.get("cost").as_f64());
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
                let error = part.get("state").text("error");
                if REFUSALS.iter().any(|refusal| error.starts_with(refusal)) {
                    reading.denied(&step.tool);
                }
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
            add_usage(part, reading);
            reading.summary.is_in_a_call = false;
            if part.text("reason") == "stop" {
                reading.finished(true);
            }
        }
        _ => {}
    }
}

fn tool_step<'a>(part: &'a Json<'a>) -> Option<Step<'a>> {
    let tool = part.first_text(&["tool", "name"]).unwrap_or("");
    let state = part.get("state");
    matches!(state.text("status"), "completed" | "error").then(|| Step {
        id: part.first_text(&["callID", "id"]).map(Into::into),
        tool: tool.into(),
        input: json::input(tool, state.get("input")),
        output: Some(result_text(state)),
        failed: Some(state.text("status") == "error" || exited_badly(state)),
        at: state.get("time").get("end").as_i64(),
        ..Step::default()
    })
}

fn result_text<'a>(result: &'a Json<'a>) -> Cow<'a, str> {
    // Version 2 may wrap a command's output, and an error's message, in an object.
    let texts = [
        result.get("output"),
        result.get("output").get("output"),
        result.get("error"),
        result.get("error").get("message"),
    ];
    match texts.into_iter().find_map(Json::as_str) {
        Some(text) => text.into(),
        None => json::content(result.first_of(&["content", "output"])),
    }
}

/// A command or a script that fails is still a completed call. The stream of version 2 tells so one level deeper.
fn exited_badly(result: &Json) -> bool {
    let metadata = result.get("metadata");
    [metadata, metadata.get("metadata")]
        .into_iter()
        .any(|facts| json::is_failing_code(facts.get("exit")) || facts.is_true("error"))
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
        "tool.execute.after" => Moment::AfterCalls(vec![Step {
            output: Some(result_text(output)),
            failed: Some(output.has("error") || exited_badly(output)),
            ..call(input.get("args"))
        }]),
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
