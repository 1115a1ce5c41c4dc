//! Saved sessions and streams, in the shapes that the clients really write.

use crate::run::run;
use crate::support::streams::{claude_loop, claude_step};
use crate::support::*;
use serde_json::{Value, json};

fn text(lines: impl IntoIterator<Item = Value>) -> String {
    lines.into_iter().map(|line| format!("{line}\n")).collect()
}

fn scan(input: impl Into<Vec<u8>>) -> Ended {
    Sandbox::new().jev(&["scan", "-"]).fed(input).exits(0)
}

fn said(role: &str, content: Value) -> Value {
    json!({ "type": role, "message": { "role": role, "content": content } })
}

fn call(message: &str, id: &str, tool: &str, input: Value) -> Value {
    let block = json!({ "type": "tool_use", "id": id, "name": tool, "input": input });
    json!({ "type": "assistant", "message": { "id": message, "role": "assistant", "content": [block] } })
}

fn result(id: &str, content: Value, failed: bool) -> Value {
    said(
        "user",
        json!([{ "type": "tool_result", "tool_use_id": id, "content": content, "is_error": failed }]),
    )
}

fn failing_make(message: &str, id: &str) -> [Value; 2] {
    [
        call(message, id, "Bash", json!({ "command": "make" })),
        result(id, json!("no rule"), true),
    ]
}

#[test]
fn calls_made_together_are_one_attempt() {
    let message = |number: usize| {
        (0..8).flat_map(move |call| failing_make(&number.to_string(), &format!("{number}.{call}")))
    };
    scan(text((0..3).flat_map(message))).prints("ok, 24 steps");
    scan(text((0..4).flat_map(message))).prints("warning at step 25 of 32, and no stop");
    scan(text((0..5).flat_map(message))).prints("stuck at step 33 ");
    let endless = (0..200).flat_map(|call| failing_make("one", &call.to_string()));
    scan(text(endless)).prints("stuck");
}

#[test]
fn a_call_that_the_client_cancelled_is_no_attempt() {
    for words in [
        "Sibling tool call errored",
        "Cancelled: parallel tool call Read(a) errored",
    ] {
        let cancelled = |id: String| {
            [
                call(&id, &id, "Bash", json!({ "command": "make" })),
                result(
                    &id,
                    json!(format!("<tool_use_error>{words}</tool_use_error>")),
                    true,
                ),
            ]
        };
        scan(text(
            (0..9).map(|number| number.to_string()).flat_map(cancelled),
        ))
        .prints("ok, 9 steps");
    }
}

#[test]
fn only_a_persons_words_start_the_counts_again() {
    for (words, verdict) in [
        ("try once more", "ok"),
        ("<command-message>status</command-message>", "ok"),
        ("<task-notification>done</task-notification>", "stuck"),
        (
            "<subagent_notification>done</subagent_notification>",
            "stuck",
        ),
        ("Tool loaded.", "stuck"),
        ("jev: this is not done yet", "stuck"),
    ] {
        let prompt = said("user", json!(words));
        let stream: String = (0..6)
            .map(|number| format!("{prompt}\n{}", claude_step(number, "ls", "a", false)))
            .collect();
        scan(stream).prints(&format!("-: {verdict}"));
    }
}

#[test]
fn claudes_subagents_are_read_from_progress_lines_and_results_in_any_order() {
    let progress = |message| json!({ "type": "progress", "parentToolUseID": "t", "data": { "type": "agent_progress", "message": message } });
    let steps = || (0..6).map(|number| failing_make(&number.to_string(), &number.to_string()));
    scan(text(steps().flatten().map(progress))).prints("stuck at step 5 of 6");
    scan(text(steps().flat_map(|[call, result]| [result, call]))).prints("stuck at step 5 of 6");
}

#[test]
fn the_frames_around_a_commands_output_are_no_part_of_it() {
    let codex = |number: usize| {
        let output = format!(
            "Command: sh -c make\nChunk ID: c{number}\nWall time: 0.1 seconds\nProcess exited with code 2\nOutput:\nno rule"
        );
        let id = number.to_string();
        [
            json!({ "type": "function_call", "call_id": id, "name": "exec_command", "arguments": format!(r#"{{"cmd":"make -j{number}"}}"#) }),
            json!({ "type": "function_call_output", "call_id": id, "output": output }),
        ]
        .map(|payload| json!({ "type": "response_item", "payload": payload }))
    };
    let gemini = |number: usize| {
        let command = format!("make -j{number}");
        let output = format!(
            "Command: {command}\nDirectory: (root)\nOutput: no rule\nError: (none)\nExit Code: 2\nSignal: (none)\nProcess Group PGID: {number}"
        );
        let call = json!({ "id": number.to_string(), "name": "run_shell_command", "args": { "command": command }, "status": "success",
            "result": [{ "functionResponse": { "response": { "output": output } } }] });
        json!({ "id": number.to_string(), "type": "gemini", "toolCalls": [call] })
    };
    for session in [text((0..6).flat_map(codex)), text((0..6).map(gemini))] {
        scan(session).prints("5 calls hit the same error");
    }
}

#[test]
fn a_poll_inside_a_codex_script_is_a_wait() {
    let poll = |number: usize| {
        let script = "text((await tools.write_stdin({session_id:7,chars:\"\"})).output);";
        [
            json!({ "type": "custom_tool_call", "call_id": number.to_string(), "name": "exec", "input": script }),
            json!({ "type": "custom_tool_call_output", "call_id": number.to_string(), "output": "Script completed\nWall time 5.0 seconds\nOutput:\n" }),
        ]
        .map(|payload| json!({ "type": "response_item", "payload": payload }))
    };
    scan(text((0..50).flat_map(poll))).prints("ok, 50 steps");
}

#[test]
fn harbors_trajectories_are_read_and_a_file_of_empty_calls_is_refused() {
    let trajectory = |command: fn(usize) -> String| {
        let step = |number: usize| {
            json!({ "step_id": number, "source": "agent", "message": "",
                "tool_calls": [{ "tool_call_id": "c", "function_name": "shell", "arguments": { "command": command(number) } }],
                "observation": { "results": [{ "source_call_id": "c", "content": command(number) }] } })
        };
        json!({ "schema_version": "ATIF-v1.7", "session_id": "run", "steps": (0..6).map(step).collect::<Value>() }).to_string()
    };
    scan(trajectory(|number| format!("wc f{number}"))).prints("run: ok, 6 steps");
    scan(trajectory(|_| "wc f".into())).prints("run: stuck at step 5");

    let unknown = json!({ "steps": vec![json!({ "action": "ls" }); 9] }).to_string();
    let refused = Sandbox::new()
        .jev(&["scan", "-"])
        .fed(unknown)
        .exits(1)
        .says("none of its calls has any content");
    assert_eq!(refused.out, "");
}

#[test]
fn half_a_surrogate_pair_loses_nothing_and_a_broken_line_is_reported() {
    let stream =
        claude_loop(6).replace("npm error", "NEEDLE \\ud83d npm error") + "{\"type\":\"assis\n";
    let notice = "1 line could not be read";
    scan(stream.clone())
        .prints("stuck at step 5 of 6")
        .says(notice);
    let sandbox = Sandbox::new();
    run(&sandbox, &["--mode", "shadow"], &stream, "")
        .ends(0)
        .says("ran 5 times")
        .says(notice);
    sandbox
        .jev(&["compact", "-"])
        .fed(stream)
        .exits(0)
        .says(notice);
    sandbox.jev(&["grep", "NEEDLE"]).ends(0).prints("npm error");
}

#[test]
fn screenshots_are_equal_only_if_their_bytes_are() {
    let session = |source: fn(usize) -> Value| {
        text((0..40).flat_map(|number| {
            let id = number.to_string();
            [
                call(&id, &id, "snapshot", json!({})),
                result(
                    &id,
                    json!([{ "type": "image", "source": source(number) }]),
                    false,
                ),
            ]
        }))
    };
    scan(session(|number| json!({ "data": number.to_string() }))).prints("ok, 40 steps");
    scan(session(|_| json!({}))).prints("and no stop");
    scan(session(|_| json!({ "data": "same" }))).prints("stuck at step 25 ");
}

#[test]
fn text_or_thinking_that_repeats_with_no_call_is_a_loop() {
    let sentence = "That finishes the work, so I stop here. ";
    let delta = |piece: &[u8]| json!({ "type": "message", "role": "assistant", "content": str::from_utf8(piece).unwrap(), "delta": true });
    let in_pieces = text(sentence.repeat(200).as_bytes().chunks(7).map(delta));
    let thought = said(
        "assistant",
        json!([{ "type": "thinking", "thinking": sentence }]),
    );
    let summary = said(
        "user",
        json!("This session is being continued from a previous conversation"),
    );
    let across_compactions = text([thought, summary].into_iter().cycle().take(40));
    for stream in [in_pieces, across_compactions] {
        scan(stream.clone())
            .prints("stuck")
            .prints("That finishes the work");
        crate::run::run_script(&Sandbox::new(), &stream, "sleep 60")
            .ends(2)
            .says("warning: the agent wrote");
    }
}

#[test]
fn repeated_words_among_other_things_are_no_loop() {
    let same_words = || said("assistant", json!("That one is handled already."));
    let table: String = (0..300)
        .map(|row| format!("| item {row} | fine |\n}}\nelse\n"))
        .collect();
    for stream in [
        (0..30)
            .map(|number| {
                format!(
                    "{}\n{}",
                    same_words(),
                    claude_step(number, &format!("./fix {number}"), "", false)
                )
            })
            .collect(),
        text((0..30).flat_map(|_| [said("user", json!("<task-notification>")), same_words()])),
        text([said("assistant", json!(table))]),
    ] {
        scan(stream).prints("-: ok");
    }
}

#[test]
fn a_task_that_is_handed_on_is_a_loop_and_one_that_is_shared_out_is_not() {
    let spawn = |id: String, parent: Option<String>, task: &str| {
        mcp::with(
            call(&id, &id, "Task", json!({ "prompt": task })),
            json!({ "parent_tool_use_id": parent }),
        )
    };
    let chain = |task: fn(usize) -> String| {
        text((0..20).map(|level: usize| {
            spawn(
                level.to_string(),
                level.checked_sub(1).map(|parent| parent.to_string()),
                &task(level),
            )
        }))
    };
    scan(chain(|_| "Research it.".into()))
        .prints("stuck")
        .prints("Research it.");
    scan(chain(|level| format!("Research it, at level {level}.")))
        .prints("stuck")
        .prints("10 levels deep");
    let shared_out = (0..30).flat_map(|number| {
        [
            spawn(number.to_string(), None, "Try a fix."),
            spawn(
                format!("{number}.1"),
                Some(number.to_string()),
                "Run the tests.",
            ),
        ]
    });
    scan(text(shared_out)).prints("-: ok");
}
