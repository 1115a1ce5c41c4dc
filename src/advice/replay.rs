//! Deciding recorded cases again. Nothing is executed, and nothing is logged.

use super::decision::{NOT_EXECUTED, Status};
use super::request::RouteRequest;
use super::{Caller, Layer, log, supervise};
use crate::policy::supervision::{self, Assessment, EvidenceState};
use crate::text::figures::{mean, percentile, rate};
use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use std::{collections::BTreeMap, path::Path};

impl Layer {
    /// `limit` is for each type of record; 0 is all.
    pub fn replay(&self, path: &Path, limit: usize) -> Result<Value> {
        let (mut cases, mut supervised, mut unusable) = (Vec::new(), Vec::new(), 0);
        let skipped = log::read(path, |record| {
            let has_room = |list: &Vec<Value>| limit == 0 || list.len() < limit;
            let (replayed, list) = match record["record_type"].as_str() {
                Some("routing_case") if has_room(&cases) => {
                    (self.replay_route(&record), &mut cases)
                }
                Some("supervision_case") if has_room(&supervised) => {
                    (replay_supervision(&record), &mut supervised)
                }
                _ => return,
            };
            unusable += usize::from(replayed.is_none());
            list.extend(replayed);
        })?;
        Ok(json!({
            "ok": true, "source": path.to_string_lossy(), "provider": self.selection.name(), "replayed_cases": cases.len(),
            "replayed_supervision_cases": supervised.len(), "skipped_lines": skipped + unusable, "host_execution_calls": 0,
            "summary": summary(&cases, &supervised), "cases": cases, "supervision_cases": supervised,
        }))
    }

    fn replay_route(&self, record: &Value) -> Option<Value> {
        // The record must not choose where its replay is sent.
        let request = RouteRequest {
            provider: None,
            engine: None,
            ..RouteRequest::deserialize(&record["request"]).ok()?
        }
        .checked()
        .ok()?;
        let (decision, recorded) = (self.route(&request, Caller::Tool), &record["decision"]);
        // Older logs keep the pick on a fallback.
        let recorded_pick = recorded["selected"]
            .as_str()
            .filter(|_| recorded["status"] != json!(Status::Fallback));
        Some(json!({
            "source_case_id": record["case_id"], "source_correlation_id": record["correlation_id"],
            "replay_correlation_id": decision.correlation_id,
            "surface": if request.context["browser"].is_object() { "browser" } else { "generic" }, "harness": request.harness,
            "selected": decision.selected, "confidence": decision.confidence, "status": decision.status,
            "fallback": decision.fallback.as_ref().map(|fallback| fallback.kind), "latency_ms": decision.receipt.latency_ms,
            "cost_usd": decision.receipt.cost_usd, "execution": NOT_EXECUTED,
            "recorded_status": recorded["status"], "recorded_selected": recorded_pick,
            "differs": recorded["status"] != json!(decision.status) || recorded_pick != decision.selected,
        }))
    }
}

fn replay_supervision(record: &Value) -> Option<Value> {
    let (request, recorded) = (&record["request"], &record["supervision"]);
    let assessment = Assessment::deserialize(&recorded["assessment"]).ok()?;
    let evidence = EvidenceState::deserialize(&recorded["evidence_state"]["state"])
        .unwrap_or(EvidenceState::Missing);
    let attempts = u32::deserialize(&request["attempts"]).unwrap_or(0);
    let (action, reason) = supervision::decide(
        &assessment,
        evidence,
        supervise::Policy::deserialize(&request["policy"])
            .unwrap_or_default()
            .limits(attempts),
    );
    Some(json!({
        "source_case_id": record["case_id"], "source_correlation_id": record["correlation_id"], "harness": record["harness"],
        "assessment": assessment, "recorded_action": recorded["action"], "host_execution": false, "differs": recorded["action"] != action,
        "replayed_policy": { "action": action, "reason": reason, "policy_source": "deterministic_host_policy" },
    }))
}

fn summary(cases: &[Value], supervised: &[Value]) -> Value {
    let numbers = |key: &str| {
        cases
            .iter()
            .filter_map(|case| case[key].as_f64())
            .collect::<Vec<_>>()
    };
    let share = |cases: &[&Value], test: &dyn Fn(&Value) -> bool| {
        rate(cases.iter().filter(|case| test(case)).count(), cases.len())
    };
    let (all, is_picked): (Vec<_>, _) = (cases.iter().collect(), |case: &Value| {
        case["selected"].is_string()
    });
    let browser: Vec<_> = cases
        .iter()
        .filter(|case| case["surface"] == "browser")
        .collect();
    let mut statuses = BTreeMap::<&str, usize>::new();
    cases.iter().for_each(|case| {
        *statuses
            .entry(case["status"].as_str().unwrap_or(""))
            .or_default() += 1
    });
    let mut latencies = numbers("latency_ms");
    json!({
        "selected_rate": share(&all, &is_picked), "fallback_rate": share(&all, &|case| case["status"] == "fallback"),
        "no_decision_rate": share(&all, &|case| case["status"] == "no_decision"), "browser_case_count": browser.len(),
        "browser_selected_rate": share(&browser, &is_picked), "average_confidence": mean(&numbers("confidence")),
        "average_latency_ms": mean(&latencies), "p50_latency_ms": percentile(&mut latencies, 50), "p95_latency_ms": percentile(&mut latencies, 95),
        "total_cost_usd": numbers("cost_usd").iter().fold(0.0, |sum, cost| sum + cost), "status_counts": statuses,
        "supervision_case_count": supervised.len(),
        "supervision_policy_match_rate": share(&supervised.iter().collect::<Vec<_>>(), &|case| case["differs"] == false),
        "differing_cases": cases.iter().chain(supervised).filter(|case| case["differs"] == true).count(),
    })
}
