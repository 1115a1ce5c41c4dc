//! Copilot CLI, pi, Qwen Code and OpenCode 2, from recordings of the real clients.

use crate::support::*;
use jev::agents::{event::Event, file};
use serde_json::{Value, json};

/// Each agent's folder of recordings, and a command line that streams.
const STREAMS: [(&str, &str); 4] = [
    ("copilot-cli", "copilot -p go --output-format json"),
    ("pi", "pi -p go --mode json"),
    ("qwen-code", "qwen go -o stream-json"),
    ("opencode-2", "opencode run go --standalone --format json"),
];

fn recording(name: &str) -> String {
    std::fs::read_to_string(in_checkout(&format!("testdata/agents/{name}.jsonl"))).unwrap()
}

/// Runs an agent that prints `stream` and exits 0.
fn watch(sandbox: &Sandbox, command: &str, stream: &str) -> std::process::Command {
    let words: Vec<&str> = command.split(' ').collect();
    sandbox.write(sandbox.home.join("stream"), stream);
    sandbox.script(words[0], "cat \"$HOME/stream\"");
    let mut run = sandbox.jev(&["run", "--"]);
    run.args(words);
    run
}

#[test]
fn each_stream_gives_its_steps_its_usage_and_its_end() {
    for (folder, agent, tokens, has_cost) in [
        ("copilot-cli", "copilot", None, false),
        ("pi", "pi", Some(3060), true),
        ("qwen-code", "qwen", Some(3060), false),
        ("opencode-2", "opencode", Some(3060), true),
    ] {
        let stream = recording(&format!("{folder}/stream"));
        let mut steps = Vec::new();
        let reader = file::read(stream.as_bytes(), &mut |event| {
            if let Event::Step(step) = event {
                steps.push(json!([step.input, step.output().trim(), step.failed]));
            }
        });
        let missing = "cat: missing.txt: No such file or directory";
        assert_eq!(
            json!(steps),
            json!([
                ["echo hello", "hello", false],
                ["cat missing.txt", missing, true]
            ]),
            "{agent}"
        );
        let summary = reader.unwrap().summary;
        assert_eq!(summary.agent_name, Some(agent));
        assert_eq!(summary.usage.tokens, tokens, "{agent}");
        assert_eq!(summary.usage.cost_usd.is_some(), has_cost, "{agent}");
        assert_eq!(summary.succeeded, Some(true), "{agent}");
        assert_eq!(
            &*summary.last_message,
            "I could not get the command to pass."
        );
        assert!(summary.session_id.is_some(), "{agent}");
    }
}

#[test]
fn a_healthy_run_passes_through() {
    for (folder, command) in STREAMS {
        let sandbox = Sandbox::new();
        let stream = recording(&format!("{folder}/stream"));
        assert_eq!(watch(&sandbox, command, &stream).ends(0).out, stream);
        sandbox.jev(&["log"]).ends(0).prints("2 steps");
    }
}

#[test]
fn a_providers_error_is_named_even_if_the_agent_exits_0() {
    for (folder, command) in STREAMS {
        for (status, reason) in [(401, "login"), (429, "quota"), (500, "outage")] {
            // Qwen Code retries a 429 for minutes, so there is no recording of its end.
            if (folder, status) == ("qwen-code", 429) {
                continue;
            }
            let sandbox = Sandbox::new();
            let stream = recording(&format!("{folder}/stream-{status}"));
            watch(&sandbox, command, &stream).ends(2);
            assert_eq!(sandbox.holds()[0]["reason"], reason, "{folder}");
        }
    }
}

#[test]
fn a_run_without_permissions_is_held_with_the_flag_that_it_needs() {
    let [copilot, _, qwen, opencode] = STREAMS;
    for ((folder, command), flag) in [
        (copilot, "--allow-all-tools"),
        (qwen, "--yolo"),
        (opencode, "--auto"),
        (("opencode", "opencode run go --format json"), "--auto"),
        (("gemini-cli", "gemini -p go -o stream-json"), "--yolo"),
    ] {
        let stream = recording(&format!("{folder}/stream-unpermitted"));
        watch(&Sandbox::in_git(), command, &stream)
            .ends(2)
            .says(flag);
    }
}

#[test]
fn an_export_of_opencode_2_is_read() {
    let export = std::fs::File::open(in_checkout("testdata/agents/opencode-2/export.json"));
    let mut seen = Vec::new();
    file::read(export.unwrap(), &mut |event| match event {
        Event::Prompt(text) => seen.push(json!(text)),
        Event::Step(step) => seen.push(json!([step.tool, step.input, step.failed])),
        _ => {}
    })
    .unwrap();
    assert_eq!(
        json!(seen),
        json!(["go", ["shell", "cat missing.txt", true]])
    );
}

/// Sends Copilot's event for the end of a command to each of these agents' hooks, and returns their replies.
fn copilot_ran(
    sandbox: &Sandbox,
    hooks: &[&str],
    number: usize,
    command: &str,
    output: &str,
) -> String {
    let event = json!({
        "hook_event_name": "PostToolUse",
        "session_id": "s",
        "timestamp": format!("2027-01-01T00:00:{number:02}.000Z"),
        "tool_name": "Bash",
        "tool_input": { "command": command },
        "tool_result": {
            "result_type": "success",
            "text_result_for_llm": format!("{output}<shellId: {number} completed with exit code 1>"),
        },
    });
    let reply = |agent: &&str| {
        let mut hook = sandbox.jev(&["hook", agent, "--mode", "guard"]);
        hook.fed(event.to_string()).exits(0).out
    };
    hooks.iter().map(reply).collect()
}

#[test]
fn copilots_calls_count_once_through_its_own_hooks_and_claudes() {
    for hooks in [&["copilot"][..], &["claude"], &["copilot", "claude"]] {
        let sandbox = Sandbox::new();
        let fail = |number| copilot_ran(&sandbox, hooks, number, "make", "no rule\n");
        assert_eq!((1..=3).map(fail).collect::<String>(), "");
        let warning: Value = serde_json::from_str(&fail(4)).unwrap();
        let warning = warning["additionalContext"].as_str().unwrap();
        assert!(warning.contains("ran 4 times in a row"), "{warning}");
        assert!(sandbox.holds().is_empty());
        fail(5);
        assert_eq!(sandbox.holds().len(), 1);
    }
}

#[test]
fn copilots_progress_and_silent_failures_are_no_loop() {
    let sandbox = Sandbox::new();
    for number in 0..10 {
        let output = format!("item {number} done\n");
        assert_eq!(
            copilot_ran(&sandbox, &["claude"], number, "./next", &output),
            ""
        );
    }
    for number in 10..19 {
        let search = format!("grep word{number} notes.txt");
        assert_eq!(copilot_ran(&sandbox, &["claude"], number, &search, ""), "");
    }
}

#[test]
fn copilots_check_runs_once_at_the_main_agents_stop() {
    let sandbox = Sandbox::in_git();
    let check = "echo >>\"$HOME/checks\"; false";
    sandbox
        .jev(&["add", "copilot", "--hooks", "--verify", check])
        .ends(0);
    let project = sandbox.project.to_str().unwrap();
    let events = recording("copilot-cli/hooks-subagent").replace("/home/user/project", project);
    let mut sent_back = Vec::new();
    for event in events.lines() {
        for agent in ["copilot", "claude"] {
            let mut hook = sandbox.jev(&["hook", agent, "--mode", "guard"]);
            if hook.fed(event).exits(0).out.contains("\"block\"") {
                sent_back.push(event);
            }
        }
        if event.contains("PreToolUse") {
            sandbox.write("work.txt", "work");
        }
    }
    assert_eq!(sent_back.len(), 1);
    assert!(sent_back[0].contains("\"Stop\"") && !sent_back[0].contains("agent_id"));
}

#[test]
fn the_failures_of_opencode_2_reach_the_hooks() {
    let command = json!({ "output": { "output": "cc: not found" }, "metadata": { "exit": 2 } });
    let script = json!({ "content": [{ "text": "cc: not found" }], "metadata": { "error": true } });
    for output in [command, script, json!({ "error": "cc: not found" })] {
        let sandbox = Sandbox::new();
        let mut replies = String::new();
        for number in 0..12 {
            let call = json!({
                "tool": "shell",
                "sessionID": "s",
                "callID": format!("c{number}"),
                "args": { "command": format!("make target{number}") },
            });
            let event = json!({ "hook": "tool.execute.after", "input": call, "output": output });
            let mut hook = sandbox.jev(&["hook", "opencode", "--mode", "guard"]);
            replies += &hook.fed(event.to_string()).exits(0).out;
        }
        assert!(replies.contains("\"halt\""), "{output}: {replies}");
    }
}

#[test]
fn a_resumed_qwen_session_is_charged_only_for_this_launch() {
    let [_, _, (folder, command), _] = STREAMS;
    let stream = recording(&format!("{folder}/stream"));
    let resumed = stream.replace("\"input_tokens\":3000", "\"input_tokens\":8000");
    assert_ne!(resumed, stream);
    let sandbox = Sandbox::new();
    watch(&sandbox, command, &stream).ends(0);
    watch(&sandbox, &format!("{command} --continue"), &resumed).ends(0);
    let log = sandbox.jev(&["log"]).ends(0);
    log.prints(" 3060 tokens").prints(" 5000 tokens");
}
