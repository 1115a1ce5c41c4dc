use crate::support::mcp::Mcp;
use crate::support::streams::{claude_step, listing};
use crate::support::*;
use jev::text::budget::{size, tokens};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

const TASK: &str = "Port the billing parser to the new schema.";
const RULE: &str = "Never touch migrations/legacy.sql.";

fn output_of(number: usize) -> String {
    format!("result_{number} 数据库\t\"quoted\"\r\n{}", listing(number))
}

/// A Claude Code transcript whose first message buries its rule.
pub fn transcript(steps: usize) -> String {
    let first = format!(
        "{TASK} {} {RULE} {}",
        "Some background. ".repeat(150),
        "More of it. ".repeat(50)
    );
    let prompt = json!({ "type": "user", "message": { "role": "user", "content": first }, "session_id": "s-1" });
    let step = |number| match number % 7 {
        3 => claude_step(
            number,
            &format!("pytest test_{number}.py"),
            &format!("KeyError: 'field_{number}'\n1 failed"),
            true,
        ),
        _ => claude_step(
            number,
            &format!("cat src/file_{number}.py"),
            &output_of(number),
            false,
        ),
    };
    format!("{prompt}\n{}", (0..steps).map(step).collect::<String>())
}

pub fn compact(sandbox: &Sandbox, history: impl Into<Vec<u8>>, arguments: &[&str]) -> Ended {
    sandbox.jev(&["compact", "-"]).args(arguments).fed(history)
}

fn nodes(sandbox: &Sandbox) -> Vec<Value> {
    Mcp::start(&mut sandbox.jev(&["mcp"])).call("lcm_nodes", json!({}))["nodes"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn forty_compactions_keep_the_budget_the_constraint_and_every_row() {
    let sandbox = Sandbox::new();
    for round in 1..=40 {
        let (steps, budget) = (round * 5, [300, 1000, 4000][round % 3]);
        let briefing = compact(
            &sandbox,
            transcript(steps),
            &["--budget", &budget.to_string()],
        )
        .exits(0);
        let last_error = (0..steps).rfind(|number| number % 7 == 3).unwrap();
        let briefing = briefing
            .prints(TASK)
            .prints(RULE)
            .prints(&format!("field_{last_error}"))
            .prints("deterministic")
            .out;
        assert!(tokens(&briefing) <= budget, "{briefing}");
        assert!(
            briefing
                .split_once("## Names")
                .is_none_or(|(_, names)| size(names) <= budget * 4 / 5)
        );
    }
    let mut mcp = Mcp::start(&mut sandbox.jev(&["mcp"]));
    for number in (0..200).filter(|number| number % 7 != 3) {
        let expected = format!("Bash: cat src/file_{number}.py\n{}", output_of(number));
        assert_eq!(
            mcp.call("lcm_expand", json!({ "store_id": number + 2 }))["raw"],
            expected
        );
    }
    assert_eq!(
        mcp.call("lcm_expand", json!({ "store_id": 202 }))["raw"],
        Value::Null,
        "a row was stored twice"
    );
    let nodes = nodes(&sandbox);
    assert!(
        nodes.iter().all(|node| node["status"] == "committed")
            && nodes[0]["depth"].as_u64() >= Some(2)
    );
    assert!(nodes.iter().filter(|node| node["parent"].is_null()).count() < 4);
    sandbox
        .jev(&["expand", &format!("n{}", nodes[0]["id"])])
        .ends(0)
        .prints("\n[n");
    sandbox
        .jev(&["expand", "n1"])
        .ends(0)
        .prints("[2] ran cat src/file_0.py");
}

#[test]
fn any_history_fits_any_budget() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(5));
    let words = [
        "never ",
        "語",
        "a_b ",
        "src/x.rs ",
        "\n",
        "Error: x\n",
        "\x1b[31m",
        "é. ",
        "must ",
        "password=hunter22x ",
    ];
    for _ in 0..40 {
        let (count, budget) = (random.usize(1..30), 100 + random.usize(..40).pow(2));
        let mut text = || {
            (0..random.usize(1..300))
                .map(|_| words[random.usize(..words.len())])
                .collect::<String>()
        };
        let steps: Vec<Value> = (0..count)
            .map(
                |at| json!({ "tool": "edit", "input": text(), "output": text(), "text": text(), "error": (count - at) % 3 == 1 }),
            )
            .collect();
        let run = json!({ "intent": format!("Start {}", text()), "steps": steps });
        let briefing = compact(
            &sandbox,
            run.to_string(),
            &["--budget", &budget.to_string()],
        )
        .exits(0)
        .prints("Start")
        .prints("## Errors")
        .out;
        assert!(
            tokens(&briefing) <= budget
                && !briefing.contains('\x1b')
                && !briefing.contains("hunter22x"),
            "{briefing}"
        );
    }
    compact(&sandbox, transcript(1), &["--budget", "20"])
        .exits(1)
        .says("from 100");
    compact(&sandbox, "", &[]).exits(1).says("no messages");
}

#[test]
fn message_arrays_are_searched_as_decoded_text_within_their_session() {
    let sandbox = Sandbox::new();
    let arguments = json!({ "path": "a.py", "content": "x = 1\nparse_Invoice(\"数据库连接\")" });
    let openai = json!([
        { "role": "system", "content": "You are an agent." },
        { "role": "user", "content": "Fix the invoices" },
        { "role": "assistant", "tool_calls": [{ "id": "c", "function": { "name": "write", "arguments": arguments.to_string() } }] },
        { "role": "tool", "tool_call_id": "c", "content": "written with hidden-value-8842" },
    ]);
    let ended = sandbox
        .jev(&["compact", "-", "--session", "a"])
        .env("DEPLOY_TOKEN", "hidden-value-8842")
        .fed(format!("{openai:#}"));
    ended
        .exits(0)
        .prints("## Task\n[2] Fix the invoices")
        .prints("[3] a.py, 1 edit")
        .prints("--session a");
    assert!(!sandbox.stored().contains("hidden-value"));
    for phrase in [
        "parse_invoice",
        "se_Inv",
        "据库",
        "1\nparse_Invoice(\"数",
        "[REDACTED]",
    ] {
        sandbox.jev(&["grep", phrase]).ends(0).prints("[3] tool:");
    }
    let call = json!([{ "type": "tool_use", "id": "c", "name": "Bash", "input": { "command": "ls docs" } }]);
    let anthropic = json!({ "system": "Be brief.", "messages": [{ "role": "user", "content": "List the docs" }, { "role": "assistant", "content": call }] });
    compact(&sandbox, anthropic.to_string(), &["--session", "b"])
        .exits(0)
        .prints("[5] List the docs")
        .prints("ls docs");

    assert_eq!(
        sandbox
            .jev(&["grep", "invoice"])
            .ends(0)
            .says("No row of session b")
            .out,
        ""
    );
    sandbox.jev(&["expand", "3"]).ends(1).says("no such row");
    let mut mcp = Mcp::start(&mut sandbox.jev(&["mcp"]));
    has(
        &mcp.call("lcm_expand", json!({ "store_id": 3, "session": "a" })),
        json!({ "store_id": 3, "raw": null }),
    );
    has(
        &mcp.call("lcm_grep", json!({ "query": " " })),
        json!({ "rows": [] }),
    );
    let mut mcp = Mcp::start(sandbox.jev(&["mcp"]).env("JEV_SESSION", "a"));
    has(
        &mcp.call("lcm_grep", json!({ "query": "invoice", "limit": 1 })),
        json!({ "rows": [{ "id": 2 }], "next_after": 2 }),
    );
    sandbox
        .jev(&["grep", "invoice", "--session", "a", "--after", "2"])
        .ends(0)
        .prints("[3]");
    assert_eq!(
        sandbox
            .jev(&[
                "expand",
                "2",
                "--session",
                "a",
                "--offset",
                "4",
                "--limit",
                "3"
            ])
            .ends(0)
            .says("--offset 7")
            .out,
        "the"
    );
    sandbox
        .jev(&["grep", "x"])
        .current_dir(&sandbox.home)
        .ends(1)
        .says("no session");
}

#[test]
fn a_summarizer_writes_the_nodes_and_a_killed_compaction_is_aborted() {
    let sandbox = Sandbox::new();
    compact(
        &sandbox,
        transcript(20),
        &[
            "--summarizer",
            "grep -q file_2.py && echo 'Read the parser.'",
        ],
    )
    .exits(0)
    .prints("[n1] Read the parser.");
    compact(&sandbox, transcript(30), &["--summarizer", "exit 3"])
        .exits(0)
        .says("summarizer failed")
        .prints("[n2] 10 steps");
    // Nobody reads this briefing, so its node stays pending.
    sandbox.write("long.jsonl", transcript(200));
    let mut stuck = sandbox
        .jev(&["compact", "long.jsonl", "--budget", "100000"])
        .start();
    deadline::wait_for("a pending node", || {
        nodes(&sandbox)[0]["status"] == "pending"
    });
    stuck.signal(Signal::SIGKILL);
    stuck.wait();
    has(
        &nodes(&sandbox).into(),
        json!([{ "status": "aborted" }, { "status": "committed" }, { "status": "committed" }]),
    );
    let briefing = compact(&sandbox, transcript(200), &[])
        .exits(0)
        .prints("[n4] 170 steps");
    assert!(!briefing.out.contains("[n3]"));
}

#[test]
fn hooks_archive_before_and_brief_after_except_in_shadow() {
    let sandbox = Sandbox::new();
    sandbox.write("t.jsonl", transcript(60));
    let hook = |agent, mode, name| {
        let event = json!({ "session_id": "s-1", "hook_event_name": name, "source": "compact", "transcript_path": sandbox.project.join("t.jsonl") });
        sandbox
            .jev(&["hook", agent, "--mode", mode])
            .fed(event.to_string())
            .exits(0)
    };
    assert_eq!(
        hook("claude", "shadow", "PreCompact").out + &hook("claude", "shadow", "SessionStart").out,
        ""
    );
    assert!(!sandbox.state("recall.sqlite").exists());
    assert_eq!(hook("gemini", "guard", "PreCompress").out, "");
    sandbox
        .jev(&["grep", "result_58"])
        .ends(0)
        .prints("file_58.py");
    let stored = || {
        ["recall.sqlite", "recall.sqlite-wal"]
            .map(|name| std::fs::read(sandbox.state(name)).unwrap())
    };
    let before = stored();
    hook("gemini", "guard", "PreCompress");
    assert!(
        stored() == before,
        "an unchanged transcript was written again"
    );
    let reply = hook("claude", "guard", "SessionStart").json();
    let briefing = reply["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap();
    assert!(briefing.contains(RULE) && briefing.chars().count() < 10_000);
}

#[test]
fn a_host_may_send_only_the_latest_rows_and_every_kind_of_block_is_archived() {
    let sandbox = Sandbox::new();
    let pytest = |output: &str| streams::step("sh", "pytest", output, Some(output != "passed"));
    let first = json!({ "intent": "Fix it", "steps": [pytest("1 failed"), pytest("passed")] });
    let briefing = compact(&sandbox, first.to_string(), &["--session", "s"]).exits(0);
    assert!(!briefing.out.contains("## Errors"), "it has passed since");
    let briefing = compact(
        &sandbox,
        pytest("1 failed").to_string(),
        &["--session", "s"],
    )
    .exits(0);
    assert!(
        !briefing
            .prints("Fix it")
            .prints("-> passed\n[2] failed pytest")
            .out
            .contains("passed later")
    );

    let messages = json!([
        { "role": "user", "content": [{ "type": "document", "source": { "type": "text", "data": "mark 1" } }] },
        { "role": "assistant", "content": [
            { "type": "mcp_tool_use", "id": "c", "name": "look", "input": { "for": "x" } },
            { "type": "mcp_tool_result", "tool_use_id": "c", "content": "mark 2" },
        ] },
        { "role": "assistant", "refusal": "mark 3", "function_call": { "name": "f", "arguments": "{\"a\":\"mark 4\"}" } },
        { "role": "function", "content": "done" },
    ]);
    compact(&sandbox, messages.to_string(), &[]).exits(0);
    assert_eq!(sandbox.sh("jev grep mark").lines().count(), 4);
}

#[test]
fn a_project_cannot_move_the_archive_out_of_itself() {
    let sandbox = Sandbox::new();
    for (path, status) in [
        ("../x.sqlite", 1),
        ("out/x.sqlite", 1),
        (".jev/x.sqlite", 0),
    ] {
        sandbox.sh("rm -f out; ln -s \"$HOME\" out");
        sandbox.write(
            ".jev/config.json",
            json!({ "databasePath": path }).to_string(),
        );
        compact(&sandbox, transcript(1), &[]).exits(status);
        assert_eq!(sandbox.project.join(path).exists(), status == 0);
    }
}
