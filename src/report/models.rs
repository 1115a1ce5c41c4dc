//! How the recommended models compare with what the host really used.

use crate::advice::log;
use crate::system;
use crate::text::figures::{mean, rate};
use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap};

#[derive(Default, Serialize)]
struct Counts {
    decisions: usize,
    with_host_outcome: usize,
    recommendation_matches: usize,
    verified_outcomes: usize,
    failed_outcomes: usize,
    total_retry_count: u64,
    host_actual_model_ids: BTreeMap<String, usize>,
}

impl Counts {
    fn add(&mut self, recommended: Option<&str>, host: Option<&Value>) {
        self.decisions += 1;
        let Some(host) = host else { return };
        let route = &host["result"]["model_route"];
        let outcome = route["outcome"].as_str().or(host["status"].as_str());
        self.with_host_outcome += 1;
        self.verified_outcomes += usize::from(matches!(outcome, Some("verified" | "completed")));
        self.failed_outcomes += usize::from(outcome == Some("failed"));
        self.total_retry_count = self
            .total_retry_count
            .saturating_add(route["retry_count"].as_u64().unwrap_or(0));
        if let Some(actual) = route["actual_model_id"].as_str() {
            self.recommendation_matches += usize::from(recommended == Some(actual));
            *self.host_actual_model_ids.entry(actual.into()).or_default() += 1;
        }
    }
}

pub fn of_file(path: &std::path::Path) -> Result<Value> {
    let (mut decisions, mut hosts) = (IndexMap::new(), HashMap::new());
    log::read(path, |mut record| {
        let id = record["correlation_id"].to_string();
        if record["request"]["context"]["model_route"]["mode"] == "shadow" {
            decisions.insert(
                id,
                (
                    record["decision"]["selected"].take(),
                    record["decision"]["receipt"].take(),
                ),
            );
        } else if record["record_type"] == "execution_receipt" {
            hosts.insert(id, record["host"].take());
        }
    })?;
    let (mut all, mut by_model) = (Counts::default(), BTreeMap::<&str, Counts>::new());
    for (id, (selected, _)) in &decisions {
        all.add(selected.as_str(), hosts.get(id));
        by_model
            .entry(selected.as_str().unwrap_or("unrecommended"))
            .or_default()
            .add(selected.as_str(), hosts.get(id));
    }
    let of_receipts = |key: &str| {
        decisions
            .values()
            .filter_map(|(_, receipt)| receipt[key].as_f64())
            .collect::<Vec<_>>()
    };
    let durations: Vec<f64> = decisions
        .keys()
        .filter_map(|id| hosts.get(id)?["duration_ms"].as_f64())
        .collect();
    let with_actual: usize = all.host_actual_model_ids.values().sum();
    let mut summary = json!(all);
    summary
        .as_object_mut()
        .map(|fields| fields.shift_remove("host_actual_model_ids"));
    summary["with_actual_model"] = with_actual.into();
    summary["recommendation_match_rate"] =
        json!((with_actual > 0).then(|| rate(all.recommendation_matches, with_actual)));
    summary["total_jev_cost_usd"] = of_receipts("cost_usd")
        .iter()
        .fold(0.0, |sum, cost| sum + cost)
        .into();
    (
        summary["average_jev_latency_ms"],
        summary["average_host_duration_ms"],
    ) = (
        json!(mean(&of_receipts("latency_ms"))),
        json!(mean(&durations)),
    );
    let model = |(id, counts): (&str, Counts)| {
        let mut model = json!(counts);
        model["recommended_model_id"] = id.into();
        model
    };
    let models: Vec<Value> = by_model.into_iter().map(model).collect();
    Ok(
        json!({ "schema_version": 1, "mode": "shadow", "generated_at": system::iso_time(system::now()), "summary": summary, "models": models }),
    )
}

pub fn to_text(report: &Value) -> String {
    let row = |name: &str, counts: &Value| {
        let figures = [
            "decisions",
            "with_host_outcome",
            "recommendation_matches",
            "verified_outcomes",
            "failed_outcomes",
            "total_retry_count",
        ];
        format!(
            "\n{name:<28}{}",
            figures
                .map(|key| format!("{:>10}", counts[key].to_string()))
                .concat()
        )
    };
    let models = report["models"].as_array().into_iter().flatten();
    let rows: String = models
        .map(|model| row(model["recommended_model_id"].as_str().unwrap_or(""), model))
        .collect();
    let headings = [
        "decisions",
        "reported",
        "followed",
        "verified",
        "failed",
        "retries",
    ]
    .map(|heading| format!("{heading:>10}"));
    format!(
        "{:<28}{}{rows}{}",
        "recommended model",
        headings.concat(),
        row("all", &report["summary"])
    )
}
