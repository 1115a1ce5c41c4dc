use super::ExitCode;
use crate::advice::Layer;
use crate::config::Settings;
use crate::judge::{Judge, status};
use anyhow::Result;
use serde_json::Value;

#[derive(clap::Args)]
pub struct Arguments {
    /// Send one synthetic request to each provider; exit 1 if none answers
    #[arg(long)]
    probe: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let layer = Layer::new(Settings::load(None)?, None)?;
    let (settings, gate_selection) = (&layer.settings, Judge::gate_selection(&layer.settings)?);
    let describe = |selection, judge, file, may_probe: bool| {
        let mut route = status::describe(selection, &judge, file, settings, &layer.ledger);
        if may_probe {
            route["probes"] = status::probe(selection, &judge, file, settings).into();
        }
        route
    };
    let mut report = describe(
        gate_selection,
        Judge::for_gate(settings),
        &settings.user,
        arguments.probe,
    );
    let is_apart = layer.selection != gate_selection;
    report["layer"] = describe(
        layer.selection,
        layer.judge(layer.selection),
        &settings.layered,
        arguments.probe && is_apart,
    );
    let probes: Vec<&Value> = [&report, &report["layer"]]
        .into_iter()
        .filter_map(|route| route["probes"].as_array())
        .flatten()
        .collect();
    let has_failed = !report["error"].is_null()
        || !probes.is_empty() && probes.iter().all(|probe| probe["status"] != "ok");
    match (arguments.json, is_apart) {
        (true, _) => super::print_json(&report),
        (false, false) => super::print(to_text("Every feature", &report)),
        (false, true) => super::print(format!(
            "{}\n{}",
            to_text("The gate and the check", &report),
            to_text("The decision layer", &report["layer"])
        )),
    }?;
    Ok(has_failed.into())
}

fn to_text(title: &str, route: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or("").to_owned();
    let list = |key: &str| route[key].as_array().into_iter().flatten();
    let mut lines = vec![format!(
        "{title}: {}{}",
        text(&route["mode"]),
        if list("order").next().is_none() {
            " (no model)"
        } else {
            ""
        }
    )];
    lines.extend(
        route["error"]
            .as_str()
            .map(|error| format!("  error: {error}")),
    );
    for (position, name) in list("order").map(text).enumerate() {
        let note = |key: &str, lead| {
            route[key][&name]
                .as_str()
                .map(|value| format!("; {lead} {value}"))
                .unwrap_or_default()
        };
        let model = text(&route["models"][&name]);
        lines.push(format!(
            "  {}. {name} ({model}){}{}",
            position + 1,
            note("cooldowns", "cooling down until"),
            note("errors", "last error:")
        ));
    }
    let present = list("variables_present")
        .map(text)
        .collect::<Vec<_>>()
        .join(", ");
    lines.push(format!(
        "  variables set: {}",
        if present.is_empty() { "none" } else { &present }
    ));
    lines.extend(list("probes").map(|probe| match probe["error"].as_str() {
        Some(error) => format!("  probe of {}: {error}", text(&probe["provider"])),
        None => format!(
            "  probe of {}: ok, {} ms",
            text(&probe["provider"]),
            probe["latency_ms"]
        ),
    }));
    lines.join("\n")
}
