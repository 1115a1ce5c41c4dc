//! Every command and MCP tool, at the usual size and then at ten times it, with a full ledger and a large repository.

use crate::support::mcp::{Mcp, example_request};
use crate::support::{Run, Sandbox, in_checkout, streams};
use crate::timing::{case, compare, floor, median, repository};
use serde_json::{Value, json};
use std::time::Instant;

const COMMANDS: &[&str] = &[
    "cursor-agent-jev task --read-only -- -p go",
    "jev-router task",
    "jev-router --check",
    "jev run --read-only -- cat ../home/run.jsonl",
    "jev hook claude <event.json",
    "jev scan ../home/run.jsonl",
    "jev cli <request.json",
    "jev compact ../home/run.jsonl --budget 2000",
    "jev grep record_77",
    "jev expand 5",
    "jev log",
    "jev log --since 24h --choice stop",
    "jev log --since 24h --worktree /projects/1",
    "jev log --session task",
    "jev show {id}",
    "jev holds",
    "jev status",
    "jev report",
    "jev report --html ../home/report.html",
    "jev report --models",
    "jev replay",
    "jev replay --mode guard --since 24h",
    "jev export --since 24h",
    "jev prune --older-than 1y",
    "jev providers",
    "jev init",
    "jev add claude --hooks",
    "jev doctor",
    "jev remove claude",
    "jev shim --help",
    "jev completions zsh",
    "jev man ../home/man",
];

pub fn run() {
    for (scale, files, receipts) in [(1, 200, 0), (10, 100_000, 1_000_000)] {
        println!("{scale} times the usual input, {files} files, {receipts} receipts");
        let sandbox = &repository(files);
        if receipts > 0 {
            crate::ledger::fill(sandbox, receipts);
        }
        let step = |number| {
            streams::claude_step(
                number,
                &format!("cat {number}.rs"),
                &streams::listing(number),
                false,
            )
        };
        sandbox.write(
            sandbox.home.join("run.jsonl"),
            (0..100 * scale).map(step).collect::<String>(),
        );
        sandbox.write("event.json", streams::hook_event("PostToolUse", "s", 1));
        sandbox.write(
            "request.json",
            format!("{}\n", example_request()).repeat(scale),
        );
        let id = sandbox.shell("jev-router x").ends(0).json()["correlationId"].take();
        let commands = COMMANDS.iter().map(|line| {
            let line = line.replace("{id}", &id.as_str().unwrap()[..13]);
            case(&line.clone(), move |_| command(sandbox, &line))
        });
        let approve = case("jev approve", |_| {
            let hold =
                sandbox.shell("jev-router x --session held; jev-router x --session held --mode active | tail -1").run();
            sandbox.jev(&[
                "approve",
                hold.json_lines()[1]["correlationId"].as_str().unwrap(),
            ])
        });
        compare(
            7,
            [floor(sandbox)]
                .into_iter()
                .chain(commands)
                .chain([approve])
                .collect(),
        );
        tools(sandbox, scale);
    }
}

/// Without a shell, whose start would be counted.
fn command(sandbox: &Sandbox, line: &str) -> std::process::Command {
    let (words, input) = line
        .split_once(" <")
        .map_or((line, None), |(words, input)| (words, Some(input)));
    let words: Vec<&str> = words.split(' ').collect();
    let mut command =
        sandbox.command(std::path::Path::new(crate::support::JEV).with_file_name(words[0]));
    command.args(&words[1..]);
    if let Some(input) = input {
        command.stdin(std::fs::File::open(sandbox.project.join(input)).unwrap());
    }
    command
}

fn tools(sandbox: &Sandbox, scale: usize) {
    let mut mcp = Mcp::start(&mut sandbox.jev(&["mcp"]));
    let operations = std::fs::read_to_string(in_checkout("examples/operations.jsonl")).unwrap();
    let listed = mcp.request("tools/list", json!({}));
    for name in listed["result"]["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["name"].as_str().unwrap())
    {
        let mut operations = operations
            .lines()
            .map(|line| line.parse::<Value>().unwrap());
        let example = operations
            .find(|line| name.strip_prefix("jev_") == line["operation"].as_str())
            .map(|mut line| line["args"].take());
        let times = (0..21).map(|_| {
            let arguments = match name {
                "jev_route" => crate::layer::request(10 * scale, 0),
                "jev_record_execution" => json!({ "correlation_id": mcp.call("jev_route", example_request())["correlation_id"], "status": "completed" }),
                "lcm_grep" => json!({ "query": "record_77" }),
                "lcm_expand" => json!({ "store_id": 5 }),
                _ => example.clone().unwrap_or(json!({})),
            };
            let started = Instant::now();
            let result = mcp.call(name, arguments);
            assert!(result.is_object() && result["code"].is_null(), "{name}: {result}");
            started.elapsed().as_secs_f64() * 1000.0
        });
        println!("{name:<52} {:>9.2} ms", median(times.collect()));
    }
    println!();
}
