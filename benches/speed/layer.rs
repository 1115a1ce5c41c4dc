use crate::support::mcp::{Mcp, example_request, with};
use crate::support::{Run, Sandbox};
use crate::timing::*;
use serde_json::{Value, json};
use std::time::Instant;

pub fn request(candidates: usize, number: usize) -> Value {
    let capability = |n| json!({ "id": format!("tool:{n}"), "name": format!("Tool {n}"), "description": format!("Reads topic{n} from the tracked files and sums it up"), "risk": "low" });
    with(
        example_request(),
        json!({ "intent": format!("Look into topic{} for ticket {number}", number % candidates), "capabilities": (0..candidates).map(capability).collect::<Vec<_>>() }),
    )
}

fn resident_megabytes(mcp: &Mcp) -> f64 {
    let listing = std::process::Command::new("ps")
        .args(["-o", "rss=", "-p", &mcp.child.id().to_string()])
        .stdout(std::process::Stdio::piped())
        .ends(0)
        .out;
    listing.trim().parse::<f64>().unwrap() / 1024.0
}

pub fn run() {
    let sandbox = Sandbox::new();
    let floor = compare(300, vec![floor(&sandbox)])[0];
    let start = |_| {
        let (mut command, started) = (sandbox.jev(&["mcp"]), Instant::now());
        let mut mcp = Mcp::start(&mut command);
        mcp.initialize();
        started.elapsed().as_secs_f64() * 1000.0
    };
    let took = median((0..300).map(start).collect());
    println!(
        "jev mcp, from its start to the answer to initialize: {took:.2} ms, {:.2}x\n",
        took / floor
    );

    sandbox.write(
        "requests",
        (0..100_000)
            .map(|number| format!("{}\n", request(10, number)))
            .collect::<String>(),
    );
    let medians = compare(
        3,
        vec![case("jev cli, 100,000 requests of ten candidates", |_| {
            sandbox.shell("exec jev cli < requests")
        })],
    );
    println!("{:.0} requests a second\n", 1e8 / medians[0]);

    let (mut mcp, started) = (Mcp::start(&mut sandbox.jev(&["mcp"])), Instant::now());
    for number in 1..=100_000 {
        assert!(mcp.call("jev_route", request(3, number))["selected"].is_string());
        if [1000, 10_000, 50_000, 100_000].contains(&number) {
            println!(
                "after {number:>6} logged MCP calls: {:.1} MB resident, {:.0?}",
                resident_megabytes(&mcp),
                started.elapsed()
            );
        }
    }
}
