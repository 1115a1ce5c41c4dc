use crate::support::{ROUTER, Run, Sandbox, WRAP, in_checkout, server::Server};
use crate::timing::*;
use serde_json::json;

/// The wrap, in front of an agent that does nothing.
pub fn wrap(sandbox: &Sandbox) -> Case<'_> {
    sandbox.sh(&format!(
        "ln -sf {} {}/cursor-agent",
        found("true").display(),
        sandbox.bin.display()
    ));
    case("cursor-agent-jev, no key", |_| {
        with_arguments(sandbox.command(WRAP), &["fix the tests", "--", "-p", "go"])
    })
}

pub fn run() {
    let outside = Sandbox::new();
    println!("outside git");
    compare(1000, vec![floor(&outside), wrap(&outside)]);

    for (files, rounds) in [(200, 300), (100_000, 15)] {
        let (sandbox, git) = (repository(files), found("git"));
        println!("in git, {files} files");
        let status = case("git status", |_| {
            with_arguments(sandbox.command(&git), &["status"])
        });
        let medians = compare(rounds, vec![floor(&sandbox), status, wrap(&sandbox)]);
        println!(
            "2 x floor + 1.5 x git status = {:.2} ms\n",
            2.0 * medians[0] + 1.5 * medians[1]
        );
    }

    let server = Server::answering(json!({}));
    let router = || {
        let mut command = with_arguments(
            outside.command(ROUTER),
            &["--loop-stop", "--intent", "fix the tests"],
        );
        command.envs(server.as_typesafe());
        command
    };
    assert_eq!(router().ends(0).json()["choice"], "continue");
    let request = server.requests()[0].body.to_string();
    let mut cases = vec![case("jev-router --loop-stop, loopback model", |_| router())];
    if let Some(peers) = peers() {
        let script = peers.join("typesafe-request.mjs");
        std::fs::copy(in_checkout("benches/speed/typesafe-request.mjs"), &script).unwrap();
        let (outside, server) = (&outside, &server);
        cases.push(case(
            "node with @typesafe-ai/sdk, same request",
            move |_| {
                let mut command = outside.command(found("node"));
                command
                    .arg(&script)
                    .arg(&request)
                    .envs(server.as_typesafe());
                command
            },
        ));
    }
    compare(40, cases);
    peak_memory("jev-router --loop-stop", &outside, &router());
}
