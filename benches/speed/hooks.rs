use crate::support::streams::{hook_event, hook_storm};
use crate::support::{Run, Sandbox};
use crate::timing::*;
use std::process::Command;

fn fed(mut command: Command, sandbox: &Sandbox, event: &str) -> Command {
    let path = sandbox.home.join("event");
    std::fs::write(&path, event).unwrap();
    command.stdin(std::fs::File::open(path).unwrap());
    command
}

fn hook(sandbox: &Sandbox) -> Command {
    sandbox.jev(&["hook", "claude", "--mode", "guard"])
}

/// The two events of each step from `first` on, in the order that an agent sends them.
pub fn tool_events(sandbox: &Sandbox, first: usize) -> [Case<'_>; 2] {
    ["PreToolUse", "PostToolUse"].map(|name| {
        case(&format!("jev hook claude, {name}"), move |round| {
            fed(
                hook(sandbox),
                sandbox,
                &hook_event(name, "s", first + round),
            )
        })
    })
}

pub fn run() {
    let sandbox = Sandbox::in_git();
    let timed = |title: &str, first| {
        println!("{title}");
        compare(
            1000,
            [floor(&sandbox)]
                .into_iter()
                .chain(tool_events(&sandbox, first))
                .collect(),
        );
    };
    timed("a new session", 0);
    (1001..10_000)
        .for_each(|number| drop(hook(&sandbox).fed(hook_event("PostToolUse", "s", number))));
    timed("from step 10,000", 10_000);
    crate::ledger::fill(&sandbox, 1_000_000);
    timed("with a million receipts", 12_000);

    if let Some(peers) = peers() {
        let peer = case("cc-safety-net, PreToolUse", |round| {
            let command = with_arguments(
                sandbox.command(peers.join("node_modules/.bin/cc-safety-net")),
                &["hook", "--claude-code"],
            );
            fed(command, &sandbox, &hook_event("PreToolUse", "s", round))
        });
        compare(
            30,
            tool_events(&sandbox, 14_000)
                .into_iter()
                .chain([peer])
                .collect(),
        );
    }
    let started = std::time::Instant::now();
    let recorded = hook_storm(&Sandbox::new(), 313);
    println!(
        "32 hooks at once: {recorded} of {} events recorded, no fault, in {:.1?}",
        32 * 313,
        started.elapsed()
    );
}
