use super::*;
use serde_json::json;

/// Runs that command line around an agent that prints `lines` only if it is asked for a stream.
fn plain(command: &str, lines: &[Value], exit: u8) -> Ended {
    let sandbox = Sandbox::new();
    let stream: String = lines.iter().map(|line| format!("{line}\n")).collect();
    sandbox.write(sandbox.home.join("stream"), stream);
    let body = format!("case $* in *json*) cat ~/stream; exit {exit} ;; *) exit 99 ;; esac");
    sandbox.script(command.split(' ').next().unwrap(), &body);
    sandbox.shell(&format!("jev run -- {command}")).run()
}

fn codex_item(kind: &str, item: Value) -> Value {
    json!({ "type": format!("item.{kind}"), "item": item })
}

#[test]
fn each_agent_prints_what_its_plain_command_would() {
    let said = |text: &str| json!({ "type": "assistant", "session_id": "s", "message": { "content": [{ "type": "text", "text": text }] } });
    let result = |text: &str| json!({ "type": "result", "subtype": "success", "result": text, "session_id": "s" });
    let message = |text: &str| {
        codex_item(
            "completed",
            json!({ "type": "agent_message", "text": text }),
        )
    };
    let command = json!({ "id": "1", "type": "command_execution", "command": "ls", "aggregated_output": "a.txt\n" });
    let delta = |text: &str| json!({ "type": "message", "role": "assistant", "content": text, "delta": true });
    let part = |part: Value| json!({ "type": "part", "sessionID": "s", "part": part });
    let copilot = |kind: &str, data: Value| json!({ "type": kind, "data": data, "timestamp": "" });
    let pi = |text: &str, reason: &str| json!({ "type": "message_end", "message": { "role": "assistant", "stopReason": reason, "content": [{ "type": "text", "text": text }] } });
    let shell_call = vec![
        copilot("session.unknown", json!({})),
        copilot("assistant.message", json!({ "content": "Looking." })),
        copilot(
            "tool.execution_start",
            json!({ "toolCallId": "1", "toolName": "bash", "arguments": { "command": "ls", "description": "List" } }),
        ),
        copilot(
            "tool.execution_complete",
            json!({ "toolCallId": "1", "success": true, "result": { "content": "a\nb\n<shellId: 0 completed with exit code 0>" } }),
        ),
    ];
    for (command, lines, out, err) in [
        (
            "claude -p go",
            vec![
                said("Looking."),
                result("Waiting."),
                said("Done."),
                result("Done."),
            ],
            "Done.\n",
            "",
        ),
        (
            "qwen -p go",
            vec![
                json!({ "type": "system", "subtype": "init", "qwen_code_version": "1" }),
                result("Done."),
            ],
            "Done.\n",
            "",
        ),
        (
            "cursor-agent -p go",
            vec![said("Looking."), said("Done."), result("Looking.Done.")],
            "Done.\n",
            "",
        ),
        (
            "codex exec go",
            vec![
                message("Looking."),
                codex_item("started", command.clone()),
                codex_item("completed", command),
                message("Done."),
                json!({ "type": "turn.completed" }),
            ],
            "Done.\n",
            "Looking.\nexec ls\na.txt\n",
        ),
        (
            "gemini -p go",
            vec![
                delta(" Look"),
                delta("ing."),
                json!({ "type": "tool_use", "tool_name": "ls" }),
                delta("Done."),
            ],
            " Looking.\nDone.\n",
            "",
        ),
        (
            "opencode run go",
            vec![
                part(json!({ "type": "text", "text": " Looking. " })),
                part(
                    json!({ "type": "tool", "tool": "bash", "state": { "status": "completed", "input": { "command": "ls" }, "output": "\u{1b}]0;x\u{7}a.txt" } }),
                ),
            ],
            "Looking.\n",
            "$ ls\na.txt\n",
        ),
        (
            "copilot -p go",
            shell_call.clone(),
            "Looking.\n\n● List (shell)\n  │ ls\n  └ 2 lines…\n\n",
            "",
        ),
        ("copilot -s -p go", shell_call, "Looking.\n\n", ""),
        (
            "pi -p go",
            vec![pi("Looking.", "toolUse"), pi("Done.", "stop")],
            "Done.\n",
            "",
        ),
    ] {
        let ended = plain(command, &lines, 0).exits(0);
        assert_eq!((&*ended.out, &*ended.err), (out, err), "{command}");
    }
}

#[test]
fn errors_and_statuses_are_the_plain_commands() {
    let turns = json!({ "type": "result", "subtype": "error_max_turns", "errors": ["Reached maximum number of turns (2)"] });
    let pi = json!({ "type": "message_end", "message": { "role": "assistant", "stopReason": "error", "errorMessage": "400 bad" } });
    for (command, line, exit, out, err) in [
        ("claude -p go", turns, 1, "Error: Reached max turns (2)", ""),
        (
            "codex exec go",
            json!({ "type": "turn.failed", "error": { "message": "400 bad" } }),
            1,
            "",
            "ERROR: 400 bad\n",
        ),
        (
            "gemini -p go",
            json!({ "type": "result", "status": "error", "error": { "message": "[API Error: bad]" } }),
            144,
            "",
            "[API Error: bad]\n",
        ),
        (
            "opencode run go",
            json!({ "type": "error", "sessionID": "s", "error": { "message": "bad" } }),
            1,
            "",
            "Error: bad\n",
        ),
        ("pi -p go", pi, 0, "", "400 bad\n"),
    ] {
        let ended = plain(command, &[line], exit).exits(1);
        assert_eq!((&*ended.out, &*ended.err), (out, err), "{command}");
    }
}

#[test]
fn other_lines_pass_through_and_no_event_does() {
    let huge = json!({ "type": "result", "subtype": "success", "result": "x".repeat(3 << 20) });
    let sandbox =
        project(r#"echo banner; step; echo '{"mine":1}'; cat ~/huge; printf '{"type":"assis'"#);
    sandbox.write(sandbox.home.join("huge"), format!("{huge}\n"));
    let out = run(&sandbox, "").ends(0).out;
    assert!(out == format!("banner\n{{\"mine\":1}}\n{}\n", "x".repeat(3 << 20)));
}

#[test]
fn a_loop_is_ended_unless_the_command_is_left_as_it_is() {
    let agent = "case $* in *stream-json*) loop ;; *) echo \"$*\" ;; esac";
    let looped = run(&project(agent), "").ends(2).says("ran 5 times");
    assert_eq!(looped.out, "");
    assert_eq!(run(&project(agent), "--as-is").ends(0).out, "-p fix it\n");
}

#[test]
fn what_the_agent_leaves_running_keeps_its_stderr() {
    let sandbox = project("(sleep 0.5; echo late >&2; echo alive >~/server) >/dev/null &");
    run(&sandbox, "").ends(0).says("late");
    assert_eq!(at_home(&sandbox, "server"), "alive\n");
}

#[test]
fn a_terminal_shows_one_live_line_and_is_left_clean() {
    use std::io::Read;
    let sandbox =
        project("step; until [ -e ~/seen ]; do sleep 0.05; done; fix a b c d; finish Done.");
    let terminal = nix::pty::openpty(None, None).unwrap();
    let mut command = run(&sandbox, VERIFY);
    command
        .stdout(terminal.slave.try_clone().unwrap())
        .stderr(terminal.slave);
    let process = command.start();
    drop(command);
    let (mut screen, mut shown) = (std::fs::File::from(terminal.master), Vec::new());
    let mut chunk = [0; 4096];
    while let Ok(length @ 1..) = screen.read(&mut chunk) {
        shown.extend(&chunk[..length]);
        if String::from_utf8_lossy(&shown).contains("1 step · 4 failing · make slow") {
            sandbox.write(sandbox.home.join("seen"), "");
        }
    }
    assert!(process.finish().status.success());
    let shown = String::from_utf8(shown).unwrap();
    let kept: Vec<&str> = shown
        .split("\r\n")
        .map(|line| line.rsplit("\r\x1b[K").next().unwrap())
        .collect();
    assert!(
        kept.len() == 4 && kept[1] == "Done." && kept[3].is_empty(),
        "{kept:#?}"
    );
}
