use crate::gate::scan::{self, ScannedRun};
use crate::text::{counted, terminal::one_line};
use anyhow::{Context, Result};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// Streams, transcripts or neutral runs, plain or gzipped; - is stdin
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print one {"id", "stop_at", "reason", "warnings", "steps"} a line
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let progress = super::progress::Progress::over(&arguments.files);
    let (mut runs, mut stopped, mut saved) = (0_u64, 0_u64, 0);
    for path in &arguments.files {
        let source = progress.open(path)?;
        let mut report = |outcome: ScannedRun| {
            runs += 1;
            stopped += u64::from(outcome.stop_at.is_some());
            saved += outcome.stop_at.map_or(0, |at| outcome.steps - at);
            crate::system::live_line::giving_way(b"\n", || {
                if arguments.json {
                    super::print_json(&outcome)
                } else {
                    super::print(line(&outcome))
                }
            })
        };
        let unread = scan::each_run(&path.to_string_lossy(), source, &mut report)
            .with_context(|| format!("cannot scan {}", path.display()))?;
        if let Some(unread) = crate::agents::unread_notice(unread) {
            crate::system::tell(format!("jev: {}: {unread}", path.display()));
        }
    }
    drop(progress);
    if arguments.json || runs == 1 {
        return Ok(());
    }
    super::print(format!(
        "\n{stopped} of {} would have been stopped, saving {}.",
        counted(runs, "run"),
        counted(saved, "step")
    ))
}

fn line(
    ScannedRun {
        id,
        stop_at,
        reason,
        steps,
        warnings,
    }: &ScannedRun,
) -> String {
    let id = one_line(id, 200);
    match (stop_at, warnings.first()) {
        (Some(at), _) => format!(
            "{id}: stuck at step {at} of {steps}: {}",
            reason.as_deref().unwrap_or_default()
        ),
        (None, Some(first)) => format!(
            "{id}: warning at step {} of {steps}, and no stop: {}",
            first.at, first.reason
        ),
        (None, None) => format!("{id}: ok, {}", counted(*steps, "step")),
    }
}
