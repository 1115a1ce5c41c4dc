use crate::advice::Layer;
use crate::config::{Settings, providers::Selection};
use crate::ledger::short_id;
use crate::text::counted;
use anyhow::{Context, Result};
use serde_json::Value;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(
    mut_group("filters", |group| group.requires("alternative")),
    mut_group("alternative", |group| group.conflicts_with_all(["input", "provider", "limit"]))
)]
pub struct Arguments {
    #[command(flatten)]
    alternative: Option<super::replay_gate::Arguments>,
    #[command(flatten)]
    filter: super::filter::Arguments,
    /// The decision layer's replay file [default: the configured one]
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Who decides the routing cases again [default: demo] [env: JEV_REPLAY_PROVIDER]
    #[arg(long)]
    provider: Option<Selection>,
    /// At most this many cases of each type; 0 is all
    #[arg(long, value_name = "N", default_value_t = 0)]
    limit: usize,
    /// Also write the JSON report to this file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (report, text) = match &arguments.alternative {
        Some(alternative) => super::replay_gate::run(alternative, &arguments.filter)?,
        None => replay_cases(arguments, Settings::load(None)?)?,
    };
    if let Some(path) = &arguments.output {
        super::write_report(path, &format!("{report:#}\n"))?;
    }
    if arguments.json {
        super::print_json(&report)
    } else {
        super::print(text)
    }
}

/// The configured file need not exist yet, but one that was named must.
pub(super) fn cases_file(named: Option<&Path>, settings: &Settings) -> Result<PathBuf> {
    let Some(path) = named else {
        return Ok(settings.replay_file()?.0);
    };
    path.metadata()
        .map(|_| path.into())
        .with_context(|| format!("cannot read {}", path.display()))
}

fn replay_cases(arguments: &Arguments, settings: Settings) -> Result<(Value, String)> {
    let path = cases_file(arguments.input.as_deref(), &settings)?;
    let provider = arguments
        .provider
        .or(settings.env.parsed("JEV_REPLAY_PROVIDER")?)
        .unwrap_or(Selection::Demo);
    let report = Layer::new(settings, Some(provider))?.replay(&path, arguments.limit)?;
    let text = |value: &Value| value.as_str().unwrap_or("nothing").to_owned();
    let differing = |key: &str| {
        report[key]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|case| case["differs"] == true)
    };
    let id = |case: &Value| short_id(&text(&case["source_correlation_id"])).to_owned();
    let routed = differing("cases").map(|case| {
        let [was, picked, is, picks] =
            ["recorded_status", "recorded_selected", "status", "selected"]
                .map(|key| text(&case[key]));
        format!(
            "{}  was {was} ({picked}), is now {is} ({picks})\n",
            id(case)
        )
    });
    let supervised = differing("supervision_cases").map(|case| {
        format!(
            "{}  was {}, is now {}\n",
            id(case),
            text(&case["recorded_action"]),
            text(&case["replayed_policy"]["action"])
        )
    });
    let count = |key: &str| report[key].as_u64().unwrap_or(0);
    let summary = format!(
        "{} of {} in {} differ under {}; {} skipped. Nothing was executed.",
        report["summary"]["differing_cases"],
        counted(
            count("replayed_cases") + count("replayed_supervision_cases"),
            "case"
        ),
        path.display(),
        provider.name(),
        counted(count("skipped_lines"), "line"),
    );
    let text = routed.chain(supervised).collect::<String>() + &summary;
    Ok((report, text))
}
