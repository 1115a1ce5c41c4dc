//! Receipts as OpenTelemetry log records, in OTLP's JSON.

use crate::ledger::Receipt;
use crate::policy::name_of;
use indexmap::IndexMap;
use serde_json::{Value, json};

pub fn request(resource: &IndexMap<String, String>, receipts: &[Receipt]) -> Value {
    let resource = attributes(resource.iter().map(|(key, value)| (&**key, json!(value))));
    let scope = json!({
        "scope": { "name": "jev", "version": env!("CARGO_PKG_VERSION") },
        "logRecords": receipts.iter().map(record).collect::<Value>(),
    });
    json!({ "resourceLogs": [{ "resource": { "attributes": resource }, "scopeLogs": [scope] }] })
}

fn attributes<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Vec<Value> {
    let typed = fields.into_iter().filter_map(|(key, value)| {
        let kind = match value {
            Value::String(_) => "stringValue",
            Value::Bool(_) => "boolValue",
            Value::Number(_) => "doubleValue",
            _ => return None,
        };
        Some(json!({ "key": key, "value": { kind: value } }))
    });
    typed.collect()
}

fn record(receipt: &Receipt) -> Value {
    let (severity, level) = if receipt.held {
        (13, "WARN")
    } else {
        (9, "INFO")
    };
    let nanoseconds = format!("{}000000", receipt.at);
    let trace = receipt
        .correlation_id
        .parse::<uuid::Uuid>()
        .ok()
        .map(|id| id.simple().to_string());
    json!({
        "timeUnixNano": nanoseconds, "observedTimeUnixNano": nanoseconds,
        "severityNumber": severity, "severityText": level,
        "eventName": format!("jev.{}", name_of(receipt.kind)),
        "traceId": trace.unwrap_or_default(),
        "body": { "stringValue": receipt.summary },
        "attributes": attributes([
            ("log.record.uid", json!(receipt.id)),
            ("session.id", json!(receipt.session)),
            ("jev.worktree", json!(receipt.worktree)),
            ("jev.kind", json!(receipt.kind)),
            ("jev.choice", json!(receipt.choice)),
            ("jev.reason", json!(receipt.reason)),
            ("jev.held", json!(receipt.held)),
            ("jev.provider", json!(receipt.provider)),
            ("jev.model_ms", json!(receipt.model_ms)),
            ("jev.cost_usd", json!(receipt.cost_usd)),
            ("jev.body", json!(receipt.body.get())),
        ]),
    })
}
