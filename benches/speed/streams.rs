use crate::support::Sandbox;
use crate::support::streams::{claude_step, listing, step};
use crate::timing::*;
use serde_json::json;

/// A Claude Code stream of about this many megabytes.
pub fn transcript(megabytes: usize) -> String {
    let prompt = json!({ "type": "user", "message": { "role": "user", "content": "Port the parser. Never edit vendor/." } });
    let steps = (0..megabytes * 385)
        .map(|n| claude_step(n, &format!("cat -n src/module_{n}.rs"), &listing(n), false));
    format!("{prompt}\n") + &steps.collect::<String>()
}

pub fn run() {
    let sandbox = Sandbox::new();
    let run = |id: usize| {
        let steps: Vec<_> = (0..50)
            .map(|n| step("bash", format!("cat f{n}"), listing(id + n), Some(false)))
            .collect();
        format!("{}\n", json!({ "id": id, "steps": steps }))
    };
    sandbox.write("neutral.jsonl", (0..900).map(run).collect::<String>());
    sandbox.write("claude.jsonl", transcript(100));
    for name in ["neutral.jsonl", "claude.jsonl"] {
        let megabytes = sandbox.project.join(name).metadata().unwrap().len() as f64 / 1e6;
        let medians = compare(
            3,
            vec![case(&format!("jev scan {name}"), |_| {
                sandbox.jev(&["scan", "--json", name])
            })],
        );
        println!(
            "{megabytes:.0} MB at {:.0} MB/s\n",
            megabytes / medians[0] * 1000.0
        );
    }
    sandbox.script(
        "flood",
        "head -c 100000000 /dev/zero | tr '\\0' x; echo; for n in 1 2 3 4 5 6 7 8 9; do cat claude.jsonl; done",
    );
    let flood = || sandbox.jev(&["run", "--mode", "shadow", "--", "flood"]);
    compare(
        1,
        vec![case("jev run, 1 GB with one 100 MB line", |_| flood())],
    );
    peak_memory("jev run, 1 GB with one 100 MB line", &sandbox, &flood());
}
