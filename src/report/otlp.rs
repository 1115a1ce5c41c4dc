//! Receipts as OpenTelemetry log records, over OTLP/HTTP with JSON.

use crate::config::Env;
use crate::judge::endpoint::Endpoint;
use crate::ledger::{Filter, Ledger, Receipt};
use crate::policy::name_of;
use crate::text::{self, Clean, input, redact};
use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};
use std::time::Duration;

const BATCH: u32 = 500;
const TIMEOUT: Duration = Duration::from_secs(30);
const LOGS_PATH: &str = "/v1/logs";

fn attributes<const N: usize>(fields: [(&str, Value); N]) -> Vec<Value> {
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
            ("jev.body", json!(receipt.body.to_string())),
        ]),
    })
}

fn headers(env: Env) -> Result<Vec<(String, String)>> {
    let listed = env.text("OTEL_EXPORTER_OTLP_HEADERS").unwrap_or_default();
    let header = |pair: &str| {
        let (name, value) = pair
            .split_once('=')
            .context("OTEL_EXPORTER_OTLP_HEADERS must be NAME=VALUE pairs, with commas between")?;
        let value = percent_encoding::percent_decode_str(value.trim())
            .decode_utf8_lossy()
            .into_owned();
        value
            .split(' ')
            .next_back()
            .into_iter()
            .for_each(redact::protect);
        Ok((name.trim().to_owned(), value))
    };
    listed
        .split(',')
        .filter(|pair| !pair.trim().is_empty())
        .map(header)
        .collect()
}

pub struct Sent {
    pub receipts: u64,
    /// The protocol forbids sending these again.
    pub rejected: u64,
    pub complaint: Clean,
}

/// Sends what this collector has not yet accepted. The place is saved after each batch.
pub fn send(ledger: &Ledger, url: &str, allows_plain_http: bool) -> Result<Sent> {
    let url = format!(
        "{}{LOGS_PATH}",
        url.trim_end_matches('/').trim_end_matches(LOGS_PATH)
    );
    let endpoint = Endpoint::parse_allowing(&url, allows_plain_http)
        .map_err(|fault| anyhow!("the collector's URL {fault}"))?;
    let (client, headers, place) = (
        endpoint.client(TIMEOUT, true),
        headers(Env)?,
        format!("otlp {:x}", text::hash(&url)),
    );
    let version = env!("CARGO_PKG_VERSION");
    let resource = attributes([
        ("service.name", json!("jev")),
        ("service.version", json!(version)),
    ]);
    let mut sent = Sent {
        receipts: 0,
        rejected: 0,
        complaint: Clean::default(),
    };
    loop {
        let receipts = ledger.read(|tables| {
            tables.earliest_receipts(
                &Filter {
                    after: tables.note(&place)?.unwrap_or(0),
                    ..Filter::default()
                },
                BATCH,
            )
        })?;
        let Some(last) = receipts.last() else {
            return Ok(sent);
        };
        let scope = json!({ "scope": { "name": "jev", "version": version }, "logRecords": receipts.iter().map(record).collect::<Value>() });
        let payload = json!({ "resourceLogs": [{ "resource": { "attributes": resource }, "scopeLogs": [scope] }] });
        let request = headers
            .iter()
            .fold(client.post(&endpoint.uri), |request, (name, value)| {
                request.header(name, value)
            });
        let post = || {
            let mut response = request
                .content_type("application/json")
                .send(payload.to_string())?;
            let body = input::read_from(response.body_mut().as_reader(), input::MB)?;
            ensure!(
                response.status().is_success(),
                "it answered {}: {}",
                response.status(),
                Clean::new(&body).one_line(200)
            );
            // A sign-in page also answers 200.
            if body.trim().is_empty() {
                Ok(Value::Null)
            } else {
                body.parse().context("its answer is not OTLP's")
            }
        };
        let reply: Value = post().with_context(|| {
            format!(
                "the collector failed after {}; the next export goes on from there",
                text::counted(sent.receipts, "receipt")
            )
        })?;
        let rejected = &reply["partialSuccess"]["rejectedLogRecords"];
        sent.rejected += rejected
            .as_u64()
            .or_else(|| rejected.as_str()?.parse().ok())
            .unwrap_or(0);
        if let Some(complaint) = reply["partialSuccess"]["errorMessage"].as_str() {
            sent.complaint = Clean::new(complaint).one_line(200);
        }
        sent.receipts += receipts.len() as u64;
        ledger.write(|tables| tables.set_note(&place, &last.place))?;
    }
}
