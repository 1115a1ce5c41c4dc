//! Refits the stall score: `cargo run --release --example fit-stall-score -- RUNS.jsonl[.gz]... > stops.jsonl`.
//!
//! The runs are in the neutral format, with `task_id` and `resolved`. It rewrites src/evidence/stuck/fitted.rs, and
//! prints for each run where the detector stops it when fitted without that run's task.

use anyhow::{Context, Result, ensure};
use jev::agents::{event::Event, file, reader::Reader};
use jev::stuck::stall::{Sign, Stall, Weights};
use jev::stuck::{Detector, Level};
use std::io::BufRead;

const FOLDS: u64 = 5;
/// Below the 0.7% that we promise, to leave room for runs unlike these.
const FALSE_STOP_SHARE: f64 = 0.005;

#[derive(serde::Deserialize)]
struct Run {
    id: String,
    task_id: String,
    resolved: bool,
    #[serde(skip)]
    steps: Vec<(Sign, Level)>,
}

impl Run {
    fn fold(&self) -> u64 {
        jev::text::hash(&self.task_id) % FOLDS
    }

    /// The score after each step but the last, where a stop saves nothing; infinite where a rule stops the run.
    fn scores(&self, weights: &Weights) -> impl Iterator<Item = f32> {
        let mut stall = Stall::default();
        self.steps[..self.steps.len().saturating_sub(1)]
            .iter()
            .map(move |&(sign, by_rules)| {
                let score = stall.observe(sign, weights);
                if by_rules == Level::Stuck {
                    f32::INFINITY
                } else {
                    score
                }
            })
    }

    fn stop_at(&self, weights: &Weights) -> Option<usize> {
        self.scores(weights)
            .position(|score| weights.level(score) == Level::Stuck)
            .map(|at| at + 1)
    }
}

fn fit(runs: &[&Run]) -> Weights {
    let grid = [1.0, 2.0, 3.0, 4.0]
        .into_iter()
        .flat_map(|re_edit| [0.5, 0.6, 0.7, 0.8].map(|after| (re_edit, after)));
    let with_lowest_threshold = |(re_edit, after_progress)| {
        let weights = Weights {
            re_edit,
            after_progress,
            threshold: 0.0,
        };
        let resolved = runs.iter().filter(|run| run.resolved);
        let mut peaks: Vec<f32> = resolved
            .map(|run| run.scores(&weights).fold(0.0, f32::max))
            .collect();
        peaks.sort_by(|a, b| b.total_cmp(a));
        Weights {
            threshold: peaks[(peaks.len() as f64 * FALSE_STOP_SHARE) as usize].floor() + 1.0,
            ..weights
        }
    };
    let saved = |weights: &Weights| -> usize {
        runs.iter()
            .filter(|run| !run.resolved)
            .filter_map(|run| Some(run.steps.len() - run.stop_at(weights)?))
            .sum()
    };
    grid.map(with_lowest_threshold)
        .max_by_key(saved)
        .expect("the grid is not empty")
}

fn main() -> Result<()> {
    let mut runs = Vec::new();
    for path in std::env::args().skip(1) {
        for line in file::unpacked(std::fs::File::open(&path).context(path.clone())?)?.lines() {
            let line = line?;
            let (mut run, mut detector) = (
                serde_json::from_str::<Run>(&line).context(path.clone())?,
                Detector::default(),
            );
            Reader::default().read_line(line.as_bytes(), &mut |event| {
                if let Event::Step(step) = event {
                    let assessment = detector.observe(step);
                    run.steps.push((assessment.sign, assessment.by_rules));
                }
            });
            runs.push(run);
        }
    }
    ensure!(
        runs.iter().filter(|run| run.resolved).count() >= 200,
        "a fit needs at least 200 resolved runs"
    );
    for fold in 0..FOLDS {
        let (held_out, training): (Vec<_>, Vec<_>) =
            runs.iter().partition(|run| run.fold() == fold);
        let weights = fit(&training);
        eprintln!("without fold {fold}: {weights:?}");
        for run in held_out {
            println!(
                "{}",
                serde_json::json!({ "id": run.id, "stop_at": run.stop_at(&weights) })
            );
        }
    }
    let weights = fit(&runs.iter().collect::<Vec<_>>());
    eprintln!("all runs: {weights:?}");
    let source = format!(
        "//! Written by `cargo run --release --example fit-stall-score`.\n\nuse super::stall::Weights;\n\npub const WEIGHTS: Weights = {weights:?};\n"
    );
    Ok(std::fs::write(
        concat!(env!("CARGO_MANIFEST_DIR"), "/src/evidence/stuck/fitted.rs"),
        source,
    )?)
}
