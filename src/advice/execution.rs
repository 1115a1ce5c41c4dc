//! The host's receipt for a decision: what it then did.

use super::{Layer, log, state};
use crate::ledger::{Kind, NewReceipt, Tables};
use crate::policy::name_of;
use crate::system;
use crate::text::{Clean, clip};
use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const MAX_RESULT_UNITS: usize = 8000;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum HostStatus {
    Completed,
    Failed,
    NotStarted,
}

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// From the decision
    correlation_id: String,
    #[schemars(required)]
    status: Option<HostStatus>,
    harness: Option<String>,
    capability_id: Option<String>,
    #[serde(default, alias = "host_result")]
    result: Value,
    #[serde(default)]
    error: Value,
    #[serde(default)]
    browser: Value,
    #[serde(default)]
    #[schemars(with = "Option<i64>")]
    exit_status: Value,
    #[serde(default)]
    #[schemars(with = "Option<f64>")]
    duration_ms: Value,
    started_at: Option<String>,
    completed_at: Option<String>,
}

/// No decision has that id, or its receipt is recorded already.
#[derive(Debug)]
pub struct UnknownDecision(String);

impl std::fmt::Display for UnknownDecision {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "unknown or already recorded correlation_id: {}",
            self.0
        )
    }
}

impl std::error::Error for UnknownDecision {}

fn bounded(value: &Value) -> Value {
    if let Value::String(text) = value {
        return state::cut(text, MAX_RESULT_UNITS).into();
    }
    let value = state::sanitised(value);
    match clip::cut(&value.to_string(), MAX_RESULT_UNITS) {
        std::borrow::Cow::Owned(shortened) => shortened.into(),
        std::borrow::Cow::Borrowed(_) => value,
    }
}

impl Arguments {
    fn receipt(&self, decision: &Value, logged_harness: Option<&str>) -> NewReceipt {
        let id = &self.correlation_id;
        let exit_status = self.exit_status.as_i64();
        let status = self
            .status
            .unwrap_or(if exit_status.is_some_and(|code| code != 0) {
                HostStatus::Failed
            } else {
                HostStatus::Completed
            });
        let capability = self
            .capability_id
            .as_deref()
            .or(decision["selected"].as_str());
        let of_receipt = |key: &str| {
            decision["receipt"]
                .get(key)
                .unwrap_or(&decision["jev"][key])
        };
        let fields = json!({
            "receipt_id": format!("{id}:execution"), "candidates": decision["candidates"], "selected": decision["selected"],
            "confidence": decision["confidence"], "probabilities": decision["probabilities"], "fallback": decision["fallback"],
            "jev": {
                "correlation_id": id, "request_id": id, "provider": of_receipt("provider"), "latency_ms": of_receipt("latency_ms"),
                "cost_usd": of_receipt("cost_usd"), "status": decision["status"],
            },
            "host": {
                "capability_id": capability, "status": status, "result": bounded(&self.result), "error": bounded(&self.error),
                "exit_status": exit_status, "duration_ms": self.duration_ms.as_f64().filter(|ms| *ms >= 0.0).map(|_| &self.duration_ms),
                "started_at": self.started_at, "browser": bounded(&self.browser),
                "completed_at": self.completed_at.clone().unwrap_or_else(|| system::iso_time(system::now())),
            },
        });
        NewReceipt {
            id: system::new_id(),
            parent: Some(id.clone()),
            kind: Kind::Outcome,
            choice: name_of(status),
            reason: "reported".into(),
            summary: Clean::new(format!(
                "the host reports {} as {}",
                capability.unwrap_or("its own path"),
                name_of(status)
            ))
            .one_line(200),
            body: log::record(
                "execution_receipt",
                id,
                self.harness
                    .as_deref()
                    .or(logged_harness)
                    .unwrap_or("unknown"),
                fields,
            ),
            ..NewReceipt::default()
        }
    }

    fn record(&self, tables: &Tables, given: Option<&Value>) -> Result<NewReceipt> {
        let id = &self.correlation_id;
        let logged = tables
            .receipt(id)?
            .filter(|receipt| matches!(receipt.kind, Kind::Route | Kind::Supervision))
            .map(|receipt| receipt.details());
        let decision = logged
            .as_ref()
            .map(|record| record.get("decision").unwrap_or(&record["supervision"]))
            .or(given);
        let is_first = tables.receipts_after(id)?.is_empty();
        let decision = decision
            .filter(|_| is_first)
            .ok_or_else(|| UnknownDecision(Clean::new(id).one_line(80).to_string()))?;
        let receipt = self.receipt(
            decision,
            logged
                .as_ref()
                .and_then(|record| record["harness"].as_str()),
        );
        tables.add_receipt(&receipt).map(|()| receipt)
    }
}

impl Layer {
    /// Once for each decision, from any process. `given` stands in for a decision that was not logged.
    pub fn record_execution(&self, arguments: &Arguments, given: Option<&Value>) -> Result<Value> {
        anyhow::ensure!(
            given.is_none_or(|decision| decision["correlation_id"] == arguments.correlation_id),
            "decision and args have different correlation ids"
        );
        let (receipt, fault) = match (
            self.ledger.write(|tables| arguments.record(tables, given)),
            given,
        ) {
            (Ok(receipt), _) => (receipt, None),
            (Err(fault), Some(decision)) if !fault.is::<UnknownDecision>() => {
                (arguments.receipt(decision, None), Some(fault))
            }
            (Err(error), _) => return Err(error),
        };
        let fault = log::append(&self.settings, &receipt.body).err().or(fault);
        let mut json = receipt.body.into_value();
        if let Some(fault) = fault {
            json["persistence"] =
                json!({ "persisted": false, "error": Clean::new(format!("{fault:#}")) });
        }
        Ok(json)
    }
}
