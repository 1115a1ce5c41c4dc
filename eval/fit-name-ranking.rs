//! Fits the weights in src/recall/names.rs to neutral runs: `cargo run --release --example fit-name-ranking -- FILE...`.
//! Runs that eval/measure-recall.py holds out must not be among them; its `--tuning-runs` prints the others.

use jev::agents::{event::Event, file};
use jev::recall::names::{FEATURES, likelihood, uses, with_parts};
use jev::recall::{history::Entry, row::Role, row::Row};
use std::collections::HashSet;

type Sample = ([f32; FEATURES], f32);

/// The names that the agent writes in its next ten steps, before a result shows them again.
fn needed(later: &[Entry]) -> HashSet<&str> {
    let (mut needed, mut shown, mut steps) = (HashSet::new(), HashSet::new(), 0);
    let names = |text| with_parts(text).map(|found| found.1);
    for entry in later {
        let (written, read) = if entry.role == Role::Tool {
            (&*entry.call, &*entry.text)
        } else {
            (&*entry.text, "")
        };
        needed.extend(names(written).filter(|name| !shown.contains(name)));
        shown.extend(names(read));
        steps += usize::from(entry.role == Role::Tool);
        if steps == 10 {
            break;
        }
    }
    needed
}

fn main() -> anyhow::Result<()> {
    let mut runs: Vec<Vec<Entry>> = Vec::new();
    for path in std::env::args().skip(1) {
        file::read(
            std::fs::File::open(path)?,
            &mut |event| match (Row::of(&event), runs.last_mut()) {
                (Some(row), Some(run)) => run.push(Entry::of(run.len() as i64, &row, 1 << 16)),
                _ if matches!(event, Event::Run { .. }) => runs.push(Vec::new()),
                _ => {}
            },
        )?;
    }
    let mut samples: Vec<Sample> = Vec::new();
    for (run, quarter) in runs.iter().flat_map(|run| [(run, 1), (run, 2), (run, 3)]) {
        let (before, later) = run.split_at(run.len() * quarter / 4);
        let needed = needed(later);
        samples.extend(
            uses(before)
                .iter()
                .map(|(name, used)| (used.features(name), f32::from(needed.contains(name)))),
        );
    }
    let (mut weights, mut random) = ([0.0; FEATURES], fastrand::Rng::with_seed(1));
    for epoch in 0..12 {
        random.shuffle(&mut samples);
        for (features, label) in &samples {
            let step = 0.02 * 0.6_f32.powi(epoch) * (label - likelihood(features, &weights));
            weights
                .iter_mut()
                .zip(features)
                .for_each(|(weight, feature)| *weight += step * feature);
        }
    }
    println!("{weights:.2?}");
    Ok(())
}
