//! Timing commands in turn, so that a slow moment of the machine falls on all of them.

use crate::support::Sandbox;
use std::process::{Command, Stdio};
use std::{path::PathBuf, time::Instant};

pub struct Case<'a> {
    name: String,
    /// Builds the command for one round. The time that this takes is not counted.
    prepare: Box<dyn FnMut(usize) -> Command + 'a>,
}

pub fn case<'a>(name: &str, prepare: impl FnMut(usize) -> Command + 'a) -> Case<'a> {
    Case {
        name: name.into(),
        prepare: Box::new(prepare),
    }
}

pub fn with_arguments(mut command: Command, arguments: &[&str]) -> Command {
    command.args(arguments);
    command
}

/// A program's path, so that no case pays for a search of PATH that another is spared.
pub fn found(name: &str) -> PathBuf {
    which::which(name).unwrap_or_else(|_| panic!("{name} is not on PATH"))
}

pub fn floor(sandbox: &Sandbox) -> Case<'_> {
    let (env, target) = (found("env"), found("true"));
    case("env /bin/true", move |_| {
        with_arguments(sandbox.command(&env), &[target.to_str().unwrap()])
    })
}

pub fn median(mut times: Vec<f64>) -> f64 {
    jev::text::figures::percentile(&mut times, 50).unwrap()
}

pub fn peers() -> Option<PathBuf> {
    let folder = std::env::var_os("JEV_BENCH_PEERS").map(PathBuf::from);
    if folder.is_none() {
        println!("(peers left out: JEV_BENCH_PEERS is not set)");
    }
    folder
}

/// Prints each case's median and p99, and both as multiples of the first case's median. Returns the medians.
pub fn compare(rounds: usize, mut cases: Vec<Case>) -> Vec<f64> {
    let mut times = vec![Vec::new(); cases.len()];
    for round in 0..=rounds {
        for (case, times) in cases.iter_mut().zip(&mut times) {
            let mut command = (case.prepare)(round);
            command.stdout(Stdio::null()).stderr(Stdio::null());
            let started = Instant::now();
            let status = command.status().unwrap();
            let took = started.elapsed().as_secs_f64() * 1000.0;
            assert!(
                matches!(status.code(), Some(0 | 2)),
                "{} ended with {status}",
                case.name
            );
            // The first round warms the caches.
            times.extend((round > 0).then_some(took));
        }
    }
    times
        .iter_mut()
        .for_each(|times| times.sort_by(f64::total_cmp));
    let medians: Vec<f64> = times.iter().map(|times| times[times.len() / 2]).collect();
    for ((case, times), median) in cases.iter().zip(&times).zip(&medians) {
        let p99 = times[times.len() * 99 / 100];
        println!(
            "{:<52} {median:>9.2} ms {:>7.2}x   p99 {p99:>9.2} ms {:>7.2}x",
            case.name,
            median / medians[0],
            p99 / medians[0]
        );
    }
    println!();
    medians
}

/// The peak resident memory of one run, by GNU time, since a child of ours would inherit our own peak.
pub fn peak_memory(name: &str, sandbox: &Sandbox, command: &Command) {
    let report = sandbox.home.join("peak");
    let mut timed = sandbox.command(found("time"));
    timed
        .args(["-f", "%M", "-o"])
        .arg(&report)
        .arg(command.get_program())
        .args(command.get_args());
    timed.envs(
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    timed
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()
        .unwrap();
    let kilobytes: f64 = sandbox
        .read(report)
        .lines()
        .last()
        .unwrap()
        .parse()
        .unwrap();
    println!("{name:<52} {:>9.1} MB at its peak", kilobytes / 1024.0);
}

/// A committed repository with this many small files, and one of them changed.
pub fn repository(files: usize) -> Sandbox {
    let sandbox = Sandbox::in_git();
    (0..files).for_each(|n| {
        sandbox.write(
            format!("src/m{}/f{n}.py", n / 100),
            format!("VALUE = {n}\n"),
        )
    });
    // Git reads again any file that is as new as the index.
    sandbox
        .sh("sleep 1; git add . && git -c gc.auto=0 commit -qm files && echo changed > notes.txt");
    sandbox
}
