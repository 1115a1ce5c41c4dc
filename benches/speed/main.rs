//! Whole-process timings, side by side: `cargo bench --bench speed [-- SECTION...]`.
//! Peers are timed when `JEV_BENCH_PEERS` names the folder that scripts/install-peers.sh filled.

mod check;
mod checkpoints;
mod commands;
mod compaction;
mod hooks;
mod launch;
mod layer;
mod ledger;
mod proof;
mod streams;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/binaries/support/mod.rs"]
mod support;
mod timing;

const SECTIONS: &[(&str, fn())] = &[
    ("launch", launch::run),
    ("streams", streams::run),
    ("hooks", hooks::run),
    ("checkpoints", checkpoints::run),
    ("check", check::run),
    ("proof", proof::run),
    ("layer", layer::run),
    ("compaction", compaction::run),
    ("commands", commands::run),
];

fn main() {
    let wanted: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    for (name, run) in SECTIONS
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
    {
        println!("\n## {name}");
        run();
    }
}
