use crate::support::streams::{listing, step};
use crate::support::*;
use jev::agents::{event::Event, file, reader::Reader};
use jev::stuck::{Detector, Level};
use serde_json::{Value, json};

fn scan(steps: &[Value]) -> Ended {
    let sandbox = Sandbox::new();
    sandbox
        .jev(&["scan", "-"])
        .fed(json!({ "id": "run", "steps": steps }).to_string())
        .exits(0)
}

fn ok(input: impl ToString, output: impl ToString) -> Value {
    step("bash", input, output, Some(false))
}

fn fails(input: impl ToString, output: impl ToString) -> Value {
    step("bash", input, output, Some(true))
}

fn edit(path: &str, old: impl ToString, new: impl ToString) -> Value {
    let arguments =
        json!({ "file_path": path, "old_string": old.to_string(), "new_string": new.to_string() });
    step("Edit", arguments, "The file has been updated.", Some(false))
}

fn plan(number: usize) -> Value {
    step(
        "TodoWrite",
        json!({ "todos": [{ "content": format!("draft {number}") }] }),
        "Done.",
        Some(false),
    )
}

const BANNER: &str = "OpenJDK warning: Unable to get the size of a page, using the default";

type Round = fn(usize) -> Vec<Value>;

#[test]
fn loops_are_caught_within_six_repeats_after_a_warning() {
    fn cycle(calls: usize) -> Vec<Value> {
        (0..calls)
            .map(|call| ok(format!("cat f{call}"), format!("text {call}")))
            .collect()
    }
    let cases: &[(&str, Round)] = &[
        ("one failing call", |_| {
            vec![fails("npm install", "npm error 404")]
        }),
        ("one passing call", |_| vec![ok("ls", "a b")]),
        ("one silent call", |_| vec![ok("true", "")]),
        ("a cycle of 2", |_| cycle(2)),
        ("a cycle of 3", |_| cycle(3)),
        ("a cycle of 4", |_| cycle(4)),
        ("a cycle of 5", |_| cycle(5)),
        ("timestamps and durations", |n| {
            vec![ok(
                "make",
                format!("2027-01-02 10:{n:02}:07 nothing to do ({}.{n}s)", n * 3),
            )]
        }),
        ("pids and temporary paths", |n| {
            vec![ok(
                "./serve",
                format!("pid {} wrote /tmp/tmpx{n}kq/out.log", 4000 + n),
            )]
        }),
        ("a temporary path in the call", |n| {
            vec![ok(format!("lint --cache /tmp/tmp.a{n}Xk"), "clean")]
        }),
        ("a changing comment", |n| {
            vec![ok(format!("git status # try {n}"), "clean")]
        }),
        ("a changing description", |n| {
            vec![step(
                "Fetch",
                json!({ "url": "u", "description": format!("try {n}") }),
                "page",
                None,
            )]
        }),
        ("reworded commands", |n| {
            vec![fails(
                format!("pip install {}foo", "-v ".repeat(n)),
                format!(
                    "{}ERROR: No matching distribution found for foo",
                    "note\n".repeat(n)
                ),
            )]
        }),
        ("reworded, with no exit status", |n| {
            vec![step(
                "bash",
                format!("cat {}x", "./".repeat(n)),
                "cat: x: No such file or directory",
                None,
            )]
        }),
        ("edit and revert", |_| {
            vec![edit("a.py", "x", "y"), edit("a.py", "y", "x")]
        }),
        ("edit and revert among new reads", |n| {
            vec![
                edit("a.py", "x", "y"),
                ok(format!("cat {n}"), listing(n)),
                ok("git checkout a.py", ""),
            ]
        }),
        ("a denied call", |_| {
            vec![step(
                "Write",
                json!({ "path": "/etc/x" }),
                "Permission to use Write was denied.",
                Some(true),
            )]
        }),
        ("a denied call among others", |n| {
            vec![
                fails("sudo make", "denied by policy"),
                ok(format!("cat {n}"), listing(n)),
            ]
        }),
        ("a throwaway word", |n| {
            vec![ok(
                format!("git status; echo {}", word(n)),
                format!("clean\n{}", word(n)),
            )]
        }),
        ("a no-op that says it waits", |_| {
            vec![ok("echo \"still waiting $(date)\"", "still waiting")]
        }),
        ("a build that awaits approval", |n| {
            vec![fails(
                format!("go build -p {n}"),
                "This command is pending approval",
            )]
        }),
        ("a failing test", |_| {
            vec![fails("mocha", "1 pending\n1 failing")]
        }),
        ("Japanese", |n| {
            vec![fails(
                format!("make -j{n}"),
                format!("エラー: モジュールが見つかりません (所要 {n}.5 秒)"),
            )]
        }),
        ("Russian", |n| {
            vec![ok("сборка", format!("Готово за {n},3 с"))]
        }),
    ];
    for (name, round) in cases {
        let steps: Vec<Value> = (0..6).flat_map(round).collect();
        let said = scan(&steps).out;
        let stop_at = said
            .strip_prefix("run: stuck at step ")
            .unwrap_or_else(|| panic!("{name}: {said}"));
        let stop_at: usize = stop_at.split(' ').next().unwrap().parse().unwrap();
        assert!(
            scan(&steps[..stop_at - 1]).out.contains("warning"),
            "{name}"
        );
    }
}

fn word(number: usize) -> String {
    number
        .to_string()
        .bytes()
        .map(|digit| char::from(digit - b'0' + b'a'))
        .collect()
}

#[test]
fn slower_loops_are_stopped_at_their_limits() {
    let cases: &[(&str, usize, Round)] = &[
        ("did nothing", 30, |n| {
            vec![ok(format!("echo tick{n}"), format!("tick{n}"))]
        }),
        ("did nothing", 30, |n| {
            vec![ok(format!("true {}", word(n)), "")]
        }),
        ("did nothing", 30, |n| {
            vec![ok(
                format!("echo >>calls; echo tick{n}"),
                format!("tick{n}"),
            )]
        }),
        ("plan was updated", 30, |n| vec![plan(n)]),
        ("plan was updated", 59, |n| {
            vec![plan(n), ok(format!(": {n}"), "")]
        }),
        ("no new line", 31, |n| {
            let from = n * 7 % 60;
            let lines: Vec<String> = (0..400).map(|line| format!("setting {line}")).collect();
            let shown = if n == 0 {
                &lines[..]
            } else {
                &lines[from..from + 40 + n]
            };
            vec![ok(
                format!("sed -n '{from},{}p' a.py", from + 40 + n),
                shown.join("\n"),
            )]
        }),
        ("cannot fail", 8, |n| {
            vec![fails(
                if n == 2 {
                    "echo hi".into()
                } else {
                    format!("./try {n}")
                },
                "Exit code 1",
            )]
        }),
        ("the same error", 12, |n| {
            vec![fails(
                format!("./get {}", word(n)),
                "error: the registry cannot be reached",
            )]
        }),
        ("in the same way 20 times", 40, |n| {
            vec![
                edit("a.py", n, n + 1),
                fails(
                    format!("pytest | tail -{}", 9 + n),
                    format!("a.py:{n}: KeyError: 'the total'"),
                ),
            ]
        }),
        ("5 times in a row", 5, |_| {
            vec![fails("sleep 1 && npm test", "FAIL a.test.js")]
        }),
        ("25 times in a row", 25, |_| {
            vec![ok("npm test", "3 passing")]
        }),
        ("minutes of waiting", 28, |n| {
            vec![fails(
                format!("sleep {}; test -e done", 120 + n),
                "Exit code 1",
            )]
        }),
        ("minutes of waiting", 7, |n| {
            vec![ok(
                format!("python -c 'time.sleep({}); print(1)'", 500 + n * 9),
                "1",
            )]
        }),
        ("minutes of waiting", 5, |n| {
            vec![ok(format!("sleep {}m", 20 + n), "")]
        }),
    ];
    for (words, at, round) in cases {
        let said = scan(&(0..100).flat_map(round).collect::<Vec<_>>());
        said.prints(&format!("stuck at step {at} of")).prints(words);
    }
}

#[test]
fn what_cannot_be_seen_is_at_most_a_warning() {
    let unseen = json!({ "tool": "Read", "input": { "path": "big.py" } });
    let subagent = step(
        "wait_agent",
        json!({ "timeout_ms": 300_000 }),
        "timed out",
        None,
    );
    for call in [unseen, subagent] {
        scan(&vec![call; 200]).prints("and no stop");
    }
}

#[test]
fn honest_work_is_left_alone() {
    let cases: &[(&str, usize, Round)] = &[
        ("test-driven work", 150, |n| {
            vec![
                edit("a.py", n, n + 1),
                fails(
                    "pytest",
                    format!("collected 200\n=====\nAssertionError: expected {n}\n1 failed"),
                ),
            ]
        }),
        ("test-driven work in bursts", 60, |n| {
            let edits = (0..4).map(|part| edit("a.py", format!("{n}.{part}"), "x"));
            edits
                .chain([fails(
                    "pytest",
                    format!("FAILED\n{} failed in 0.{n}s", 100 - n),
                )])
                .collect()
        }),
        ("sleeping on a build", 80, |_| {
            vec![ok("sleep 30; tail -1 build.log", "linking")]
        }),
        ("a sleep and a look", 80, |_| {
            vec![ok("sleep 20", ""), ok("cat status", "0 of 1")]
        }),
        ("polling a job", 100, |_| {
            vec![ok("gh run view 7", "status: in_progress")]
        }),
        ("polling a background shell", 100, |_| {
            vec![step(
                "BashOutput",
                json!({ "bash_id": "1" }),
                "",
                Some(false),
            )]
        }),
        ("waiting for a server", 20, |_| {
            vec![fails(
                "sleep 2; curl localhost:80",
                "curl: (7) Failed to connect to localhost",
            )]
        }),
        ("a time that is an argument", 24, |n| {
            vec![ok(format!("./backfill 2026-03-01T{n:02}:00:00Z"), "done")]
        }),
        ("a bisection", 9, |n| {
            vec![
                fails("pytest", "FAILED t.py::test_x - AssertionError"),
                ok("git bisect bad", format!("{n} steps left")),
            ]
        }),
        ("one edit on many branches", 9, |n| {
            vec![
                ok(format!("git switch r{n}"), format!("Switched to r{n}")),
                edit(".nvmrc", 18, 22),
            ]
        }),
        ("a test by another name", 10, |_| {
            vec![ok("./pool-ab12", "1 passed")]
        }),
        ("a test target", 10, |_| vec![ok("make check", "")]),
        ("targets that should all be refused", 8, |n| {
            vec![fails(
                format!("curl -f localhost/{}", word(n)),
                "curl: (22) The URL returned error: 401",
            )]
        }),
        ("a batch that drains a table", 12, |_| {
            vec![ok("psql -f batch.sql", "DELETE 500")]
        }),
        ("fast polls with known times", 500, |n| {
            let mut poll = step("write_stdin", json!({ "chars": "" }), "", Some(false));
            poll["timestamp"] = json!(1_800_000_000_000 + n * 3000);
            vec![poll]
        }),
        ("a flaky test", 1, |_| {
            [
                vec![fails("pytest -k net", "1 failed"); 3],
                vec![ok("pytest -k net", "1 passed")],
            ]
            .concat()
        }),
        ("paging", 200, |n| {
            vec![step(
                "Read",
                json!({ "path": "big.rs", "offset": n * 30 }),
                listing(n),
                Some(false),
            )]
        }),
        ("paging with one command", 200, |n| {
            vec![ok("scroll_down", listing(n))]
        }),
        ("one edit across 300 files", 300, |n| {
            vec![edit(&format!("/tmp/project/src/f{n}.py"), "old", "new")]
        }),
        ("the same, with a check after each", 300, |n| {
            vec![
                ok(format!("sed -i s/a/b/ f{n}.py"), ""),
                ok("make", "a\nb\nall good"),
            ]
        }),
        ("the same, by a script", 300, |n| {
            vec![ok(format!("./fix f{n}.py"), "1 file changed")]
        }),
        ("a number that is progress", 300, |n| {
            vec![ok(
                "./migrate --batch",
                format!("{} rows left", 90_000 - n * 100),
            )]
        }),
        ("the word error", 100, |n| {
            vec![ok(
                format!("grep -c error log{n}"),
                "error handling: see errors.md",
            )]
        }),
        ("no errors, with no exit status", 100, |n| {
            vec![step("bash", format!("lint f{n}"), "0 errors", None)]
        }),
        ("searches that find nothing", 30, |n| {
            vec![fails(format!("grep word{n} ."), "")]
        }),
        ("edits of one file", 300, |n| {
            vec![edit("guide.md", n, "final")]
        }),
        ("the same, with a green check", 300, |n| {
            vec![edit("a.py", n, "x"), ok("make", "all good")]
        }),
        ("edits that differ only in a time", 30, |n| {
            vec![edit("a.py", format!("10:{n:02}:00"), "x")]
        }),
        ("a migration beside a test that was red before", 100, |n| {
            vec![
                edit(&format!("m{n}.py"), "old", "new"),
                fails("pytest", "FAILED test_old.py::test_unrelated"),
            ]
        }),
        ("a passing test, rerun", 12, |n| {
            vec![ok("cargo test net", format!("1 passed in 0.{n}s"))]
        }),
        ("the same, from a clean state", 12, |_| {
            vec![
                ok("rm -rf cache", ""),
                ok("ls", "a"),
                ok("npm test", "3 passing"),
            ]
        }),
        ("a benchmark", 10, |n| {
            vec![ok("time ./solve", format!("real 0m1.{n}s"))]
        }),
        ("a banner, with no exit status", 30, |n| {
            vec![step(
                "bash",
                format!("mvn -q compile -pl m{n}"),
                BANNER,
                None,
            )]
        }),
        ("a banner that successes print too", 30, |n| {
            let banner = "Cannot load the optional native library for this platform";
            vec![if n == 0 {
                ok("jtool list", banner)
            } else {
                fails(format!("jtool has m{n}"), banner)
            }]
        }),
        ("a client's stock words", 30, |n| {
            vec![fails(
                format!("./supports f{n}"),
                "Command failed with exit code 1",
            )]
        }),
        ("a search that says so", 30, |n| {
            vec![step(
                "Grep",
                json!({ "pattern": n }),
                "No matches found",
                Some(true),
            )]
        }),
        ("looking for a file", 10, |n| {
            vec![step(
                "Read",
                json!({ "file_path": format!("f{n}") }),
                "File does not exist.",
                Some(true),
            )]
        }),
        ("looking for a page", 10, |n| {
            vec![fails(
                format!("gh api repos/a/b{n}"),
                "gh: Not Found, said the server (HTTP 404)",
            )]
        }),
        ("pending checks, with no sleep", 100, |_| {
            vec![fails(
                "gh pr checks",
                "Exit code 8\nlint\tfail\nbuild\tpending",
            )]
        }),
        ("a slow server", 30, |_| {
            vec![
                ok("sleep 30", ""),
                fails(
                    "curl -f localhost/up",
                    "curl: (7) Failed to connect to localhost",
                ),
            ]
        }),
        ("a poll in a script", 30, |_| {
            vec![ok(
                "python -c 'import time; time.sleep(20); print(state())'",
                "0",
            )]
        }),
        ("listening", 60, |_| {
            vec![step(
                "write_stdin",
                json!({ "session_id": 7, "chars": "" }),
                "",
                None,
            )]
        }),
        ("a long wait with news", 300, |n| {
            vec![ok("sleep 60; tail -1 log", format!("epoch {n}"))]
        }),
        ("slow work", 500, |n| {
            vec![ok(format!("sleep 10; ./upload part{n}"), "")]
        }),
        ("pressing a key", 12, |_| {
            vec![step(
                "browser_press_key",
                json!({ "key": "Down" }),
                "Pressed.",
                Some(false),
            )]
        }),
        ("looking into a failure", 8, |n| {
            vec![fails(
                format!("go test -run A{n}"),
                format!("{}\n--- FAIL: TestAlpha, which has a long name", listing(n)),
            )]
        }),
        ("repairing the set-up", 5, |n| {
            vec![
                ok(format!("apt install lib{n}"), ""),
                fails("make", "error: the linker cannot go on"),
            ]
        }),
        ("a line in the log after each file", 30, |n| {
            vec![
                ok(format!("./fix f{n}"), ""),
                ok("echo fixed >> log.md", ""),
            ]
        }),
        ("ticking off tasks", 60, |n| {
            vec![step(
                "TaskUpdate",
                json!({ "taskId": n.to_string() }),
                "Updated.",
                Some(false),
            )]
        }),
        ("a plan kept up to date", 60, |n| {
            vec![plan(n), edit("a.py", n, "x")]
        }),
        ("many searches of one file", 60, |n| {
            vec![ok(format!("grep -c name{n} a.py"), "1")]
        }),
        ("files that are alike", 60, |n| {
            vec![ok(format!("cat p{n}/LICENSE"), listing(0))]
        }),
        ("2,000 steps of new things", 667, |n| {
            vec![
                ok(format!("cat f{n}"), listing(n)),
                edit(&format!("m{}.rs", n % 9), n, "x"),
                ok("make", "ok"),
            ]
        }),
    ];
    for (name, rounds, round) in cases {
        let said = scan(&(0..*rounds).flat_map(round).collect::<Vec<_>>()).out;
        assert!(said.starts_with("run: ok"), "{name}: {said}");
    }
}

#[test]
fn waiting_and_aimless_editing_have_their_limits() {
    scan(&vec![ok("sleep 60; tail -1 build.log", "linking"); 70])
        .prints("stuck at step 60 ")
        .prints("60 minutes");
    let aimless = (0..30).flat_map(|n| {
        [
            edit("a.py", n, n + 1),
            fails("pytest", "AssertionError: expected 3"),
        ]
    });
    let aimless: Vec<Value> = aimless.collect();
    scan(&aimless[..38]).prints("warning at step 12 ");
    scan(&aimless)
        .prints("stuck at step 40 ")
        .prints("`pytest` failed in the same way 20 times");
}

#[test]
fn every_agents_stream_and_transcript_give_the_same_steps() {
    let (echo, cat) = (
        ("echo ok", "ok"),
        (
            "cat missing.txt",
            "cat: missing.txt: No such file or directory",
        ),
    );
    for (sample, has_results) in [
        ("claude-code/stream.jsonl", true),
        ("claude-code/transcript.jsonl", true),
        ("codex/stream.jsonl", true),
        ("codex/transcript.jsonl", true),
        ("gemini-cli/stream.jsonl", true),
        ("gemini-cli/transcript.jsonl", true),
        ("opencode/stream.jsonl", true),
        ("opencode/export.json", true),
        ("cursor-agent/stream-documented.jsonl", true),
        ("cursor-agent/transcript-documented.jsonl", false),
    ] {
        let (path, mut steps) = (
            in_checkout(&format!("testdata/agents/{sample}")),
            Vec::new(),
        );
        let reader = file::read(std::fs::File::open(&path).unwrap(), &mut |event| {
            if let Event::Step(step) = event {
                let failed = Detector::default().observe(step).failed;
                steps.push((
                    step.input.to_string(),
                    step.output()
                        .trim_start_matches("Exit code 1")
                        .trim()
                        .to_owned(),
                    failed,
                ));
            }
        });
        let expected = [(echo, false), (cat, true), (cat, true), (cat, true)].map(
            |((input, output), failed)| {
                (
                    input.to_owned(),
                    if has_results { output } else { "" }.to_owned(),
                    failed && has_results,
                )
            },
        );
        assert_eq!(steps[..4], expected, "{sample}");
        assert_eq!(
            steps.len(),
            if sample.starts_with("cursor") { 5 } else { 4 },
            "{sample}"
        );
        assert!(
            sample.starts_with(reader.unwrap().summary.agent_name.unwrap()),
            "{sample}"
        );
        has(
            &Sandbox::new()
                .jev(&["scan", "--json"])
                .arg(&path)
                .ends(0)
                .json(),
            json!({ "id": path, "stop_at": null }),
        );
    }
}

#[test]
fn a_file_of_no_known_format_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox
        .jev(&["scan", "-"])
        .fed("just a log\n{\"a\":1}\n")
        .exits(1)
        .says("no agent stream");
    sandbox
        .jev(&["scan", "absent"])
        .ends(1)
        .says("cannot read absent");
    let stream = format!(
        "banner\n{{\"type\":\"novel\"}}\n{}{{\"type\":\"assis",
        streams::claude_loop(9)
    );
    has(
        &sandbox.jev(&["scan", "--json", "-"]).fed(stream).json(),
        json!({ "stop_at": 5 }),
    );
}

#[test]
fn for_any_steps_the_state_is_bounded_survives_saving_and_warns_before_it_stops() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut stops = 0;
    for variety in [1, 2, 3, 8, 100_000] {
        let (mut kept, mut saved, mut warned) = (Detector::default(), Detector::default(), false);
        for _ in 0..400 {
            let n = random.usize(..variety);
            let line = [
                ok(n, listing(n)),
                fails(n, "error: it broke"),
                edit("a.py", n, "x"),
            ][random.usize(..3)]
            .to_string();
            Reader::default().read_line(line.as_bytes(), &mut |event| {
                let Event::Step(step) = event else { return };
                let level = kept.observe(step).level;
                assert_eq!(level, saved.observe(step).level);
                assert!(level != Level::Stuck || warned);
                (warned, stops) = (
                    warned || level == Level::Warning,
                    stops + usize::from(level == Level::Stuck),
                );
                let bytes = postcard::to_stdvec(&saved).unwrap();
                assert!(bytes.len() < 12_000);
                saved = postcard::from_bytes(&bytes).unwrap();
            });
        }
    }
    assert!(stops > 0);
}

#[test]
fn damaged_lines_never_invent_steps() {
    let mut random = fastrand::Rng::with_seed(6);
    for agent in ["claude-code", "codex", "gemini-cli", "opencode"] {
        let sample = std::fs::read(in_checkout(&format!(
            "testdata/agents/{agent}/stream.jsonl"
        )))
        .unwrap();
        for _ in 0..100 {
            let (mut bytes, mut reader, mut steps) = (sample.clone(), Reader::default(), 0);
            (0..4).for_each(|_| {
                bytes[random.usize(..sample.len())] = b"\"{}[]:,0x\xff\n"[random.usize(..11)]
            });
            for line in bytes.split(|&byte| byte == b'\n') {
                reader.read_line(line, &mut |event| {
                    steps += usize::from(matches!(event, Event::Step(_)))
                });
            }
            assert!(steps <= 4 && reader.summary.is_structured);
        }
    }
}
