use crate::gate::replay::{Alternative, Change};
use crate::ledger::short_id;
use crate::policy::{Decision, Mode, name_of};
use crate::text::{counted, terminal::single_line};
use anyhow::Result;
use serde_json::{Value, json};

#[derive(clap::Args)]
#[group(id = "alternative")]
pub struct Arguments {
    /// Decide the gate's receipts again, in this mode
    #[arg(long)]
    mode: Option<Mode>,
    /// Decide the gate's receipts again, with this threshold
    #[arg(long, value_name = "0..1", value_parser = share)]
    min_confidence: Option<f64>,
    /// The same, for the chosen answer's probability
    #[arg(long, value_name = "0..1", value_parser = share)]
    min_probability: Option<f64>,
    /// The same, for its lead over the next answer
    #[arg(long, value_name = "0..1", value_parser = share)]
    min_margin: Option<f64>,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("use a number from 0 to 1")
}

pub fn run(arguments: &Arguments, filter: &super::filter::Arguments) -> Result<(Value, String)> {
    let &Arguments {
        mode,
        min_confidence,
        min_probability,
        min_margin,
    } = arguments;
    let alternative = Alternative {
        mode,
        min_confidence,
        min_probability,
        min_margin,
    };
    let replayed = alternative.replay(&super::ledger(), &mut filter.filter()?)?;
    let told = |decision: &Decision| {
        format!(
            "{} ({})",
            name_of(decision.choice),
            if decision.blocked {
                "held"
            } else {
                "let through"
            }
        )
    };
    let lines = replayed.changes.iter().map(
        |Change {
             id,
             session,
             was,
             now,
             why,
             ..
         }| {
            format!(
                "{}  {} -> {}  {}: {}\n",
                short_id(id),
                told(was),
                told(now),
                session.as_deref().unwrap_or("no session"),
                single_line(why)
            )
        },
    );
    let count = |was, now| {
        replayed
            .changes
            .iter()
            .filter(|change| (change.was.blocked, change.now.blocked) == (was, now))
            .count()
    };
    let advice = match (count(false, true), count(true, false)) {
        (0, 0) => "These settings would have held and let through the same.".into(),
        (held, freed) => format!(
            "{held} more would be held, and {freed} fewer. Read them with `jev show ID`; if you agree, put these settings in your config."
        ),
    };
    let summary = format!(
        "{} of {} change. {advice} Nothing was changed.",
        replayed.changes.len(),
        counted(replayed.decisions, "decision")
    );
    Ok((json!(replayed), lines.collect::<String>() + &summary))
}
