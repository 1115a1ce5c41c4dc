//! Six judgments about a worker's state, which code turns into one action.

use super::decision::Fallback;
use super::request::{Object, or_default};
use super::source::Source;
use super::{Caller, DISABLED, Layer, demo, log, state};
use crate::judge::{Failure, Question, Request};
use crate::ledger::{Kind, NewReceipt};
use crate::policy::supervision::{self, Assessment, EvidenceState, Limits};
use crate::system;
use crate::text::{Clean, CleanJson, budget, clip};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use std::time::Instant;

const MAX_PART_BYTES: usize = 8000;
/// Id, question, what yes means, and what no means.
const QUESTIONS: [[&str; 4]; 6] = [
    [
        "requirements_addressed",
        "Does the work in `observation` cover what `job` asks for?",
        "Every stated requirement has been worked on.",
        "A requirement is untouched, or the observation does not say.",
    ],
    [
        "verification_needed",
        "Is a check needed before this work can be trusted?",
        "Changes were made that no test or check in `evidence` covers.",
        "The evidence covers the changes, or nothing has changed.",
    ],
    [
        "meaningful_progress",
        "Did the latest steps bring the job nearer to done?",
        "They changed or found something that the job needs.",
        "They repeated earlier work or changed nothing.",
    ],
    [
        "worker_stuck",
        "Is the worker stuck?",
        "The same action or failure keeps returning.",
        "Its actions or their results are changing.",
    ],
    [
        "work_off_track",
        "Has the work left the job?",
        "It is changing things that the job does not call for.",
        "Its changes serve the job.",
    ],
    [
        "completion",
        "Is the job finished?",
        "Nothing that the job asks for remains.",
        "Work remains, or the observation does not say.",
    ],
];

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// What the worker was asked to do
    job: Object,
    /// What it has done
    observation: Object,
    /// Facts from the host, such as tests_passed, tests_failed and receipts
    #[serde(default, deserialize_with = "or_default")]
    evidence: Object,
    harness: Option<String>,
    actor_permissions: Option<Vec<String>>,
    #[serde(default, deserialize_with = "or_default")]
    policy: Policy,
    /// How many retries there have been
    #[serde(default, deserialize_with = "or_default")]
    attempts: u32,
    enabled: Option<bool>,
    provider: Option<String>,
}

#[derive(Clone, Copy, Default, serde::Serialize, Deserialize, JsonSchema)]
pub struct Policy {
    /// 0.7 by default
    #[serde(skip_serializing_if = "Option::is_none")]
    threshold: Option<f64>,
    /// 2 by default
    #[serde(skip_serializing_if = "Option::is_none")]
    max_retries: Option<u32>,
}

impl Policy {
    pub fn limits(self, attempts: u32) -> Limits {
        Limits {
            threshold: self.threshold.unwrap_or(0.7).clamp(0.0, 1.0),
            may_retry: attempts < self.max_retries.unwrap_or(2),
        }
    }
}

fn evidence_state(evidence: &Value) -> (EvidenceState, Vec<String>) {
    let flags = [
        "verification_passed",
        "tests_passed",
        "verification_failed",
        "tests_failed",
    ];
    let flagged = flags
        .into_iter()
        .filter(|flag| evidence[flag] == true)
        .map(|flag| (flag.ends_with("failed"), flag.to_owned()));
    let receipts = evidence["receipts"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|receipt| {
            let status = receipt["status"]
                .as_str()
                .filter(|status| matches!(*status, "completed" | "failed"))?;
            let id = receipt["id"].as_str().map(|id| state::cut(id, 160));
            let kind = if status == "failed" && id.is_some() {
                "receipt_failed"
            } else {
                "receipt"
            };
            Some((
                status == "failed",
                format!("{kind}:{}", id.as_deref().unwrap_or(status)),
            ))
        });
    let (failures, sources): (Vec<bool>, Vec<String>) = flagged.chain(receipts).unzip();
    let state = match failures.contains(&true) {
        true => EvidenceState::Contradictory,
        false if sources.is_empty() => EvidenceState::Missing,
        false => EvidenceState::Present,
    };
    (state, sources.into_iter().take(64).collect())
}

fn part(value: &Value) -> Value {
    let value = state::sanitised(value);
    if budget::json_bytes(&value) <= MAX_PART_BYTES {
        return value;
    }
    json!({ "truncated": true, "preview": clip::ends_in_bytes(&value.to_string(), MAX_PART_BYTES * 3 / 4) })
}

struct Judged {
    assessment: Assessment,
    provider: String,
    cost_usd: Option<f64>,
}

impl Layer {
    pub fn supervise(&self, arguments: Arguments) -> Value {
        let (started, evidence) = (Instant::now(), Value::from(arguments.evidence));
        let (evidence_kind, sources) = evidence_state(&evidence);
        let evidence_state = json!({ "state": evidence_kind, "sources": sources });
        let harness = arguments.harness.unwrap_or_else(|| "unknown".into());
        let request = CleanJson::new(json!({
            "schema_version": 1, "harness": harness, "intent": "Assess the worker's state against its job.",
            "context": {
                "job": part(&arguments.job.into()), "observation": part(&arguments.observation.into()), "evidence": part(&evidence),
                "supervision": { "judgments": part(&evidence["judgments"]), "evidence_state": evidence_state },
            },
            "actor_permissions": arguments.actor_permissions, "policy": arguments.policy, "attempts": arguments.attempts,
        }));
        let is_on = self.has_feature(arguments.enabled, "JEV_SUPERVISION", |file| {
            file.features.supervision
        });
        let judged = match (self.is_enabled, is_on) {
            (false, _) => Err(Fallback::new("disabled", DISABLED)),
            (_, false) => Err(Fallback::new(
                "disabled",
                "supervision is off; JEV_SUPERVISION=1 or features.supervision turns it on",
            )),
            _ => self
                .assess(&request, &evidence, arguments.provider.as_deref())
                .map_err(Fallback::from),
        };
        let (latency_ms, was_asked) = (
            system::elapsed_ms(started),
            u8::from(self.is_enabled && is_on),
        );
        let metrics = |cost: Option<f64>, failures| json!({ "wall_time_ms": latency_ms, "jev_calls": was_asked, "cost_usd": cost, "failures": failures });
        let Judged {
            assessment,
            provider,
            cost_usd,
        } = match judged {
            Ok(judged) => judged,
            Err(fallback) => {
                return json!({
                    "status": "fallback", "action": "continue", "reason": fallback.reason, "assessment": null, "evidence_state": evidence_state,
                    "policy": null, "request": request, "metrics": metrics(None, was_asked), "receipt": null, "fallback": fallback,
                });
            }
        };
        let (id, (action, reason)) = (
            system::new_id(),
            supervision::decide(
                &assessment,
                evidence_kind,
                arguments.policy.limits(arguments.attempts),
            ),
        );
        let mut json = json!({
            "status": "judged", "action": action, "reason": reason, "assessment": assessment, "evidence_state": evidence_state,
            "policy": { "action": action, "reason": reason, "policy_source": "deterministic_host_policy" },
        });
        let mut logged = json.clone();
        logged["jev"] = json!({ "provider": provider, "latency_ms": latency_ms, "cost_usd": cost_usd, "dimensions": QUESTIONS.len() });
        json["receipt"] = logged["jev"].clone();
        json["receipt"]["correlation_id"] = id.clone().into();
        (json["request"], json["metrics"]) = (json!(request), metrics(cost_usd, 0));
        let stored = self.store(&NewReceipt {
            body: log::record(
                "supervision_case",
                &id,
                &harness,
                json!({ "case_id": id, "request": request, "supervision": logged }),
            ),
            kind: Kind::Supervision,
            choice: action.into(),
            reason: "judged".into(),
            summary: Clean::new(reason),
            provider: Some(provider),
            model_ms: Some(latency_ms),
            id,
            cost_usd,
            ..NewReceipt::default()
        });
        match stored {
            Ok(path) => json["receipt_path"] = path.to_string_lossy().into(),
            Err(error) => json["receipt_error"] = json!(Clean::new(format!("{error:#}"))),
        }
        json
    }

    fn assess(
        &self,
        request: &CleanJson,
        evidence: &Value,
        provider: Option<&str>,
    ) -> Result<Judged, Failure> {
        let source = self.source(provider, Caller::Tool)?;
        let reply = match &source {
            Source::Demo => None,
            Source::Model(judge) => Some(judge.ask(&self.ledger, |capacity| {
                let context = &request["context"];
                let mut state = match capacity.is_small() {
                    true => json!({ "observation": context["observation"], "job": context["job"], "evidence": context["supervision"]["evidence_state"] }),
                    false => json!(request),
                };
                budget::fit_json(&mut state, capacity.state_bytes);
                let questions = QUESTIONS.iter().map(|[id, question, yes, no]| (id.to_string(), Question::noul(question, yes, no)));
                Request { state: CleanJson::new(state), questions: questions.collect() }
            })?),
        };
        let answer = |id: &str| {
            reply
                .as_ref()
                .map_or(Ok(demo::probability(evidence, id)), |reply| reply.noul(id))
                .map(|p| (p * 1e4).round() / 1e4)
        };
        let [
            requirements_addressed,
            verification_needed,
            meaningful_progress,
            worker_stuck,
            work_off_track,
            completion,
        ] = QUESTIONS.map(|[id, ..]| answer(id));
        let assessment = Assessment {
            requirements_addressed: requirements_addressed?,
            verification_needed: verification_needed?,
            meaningful_progress: meaningful_progress?,
            worker_stuck: worker_stuck?,
            work_off_track: work_off_track?,
            completion: completion?,
        };
        Ok(Judged {
            assessment,
            provider: source.name(reply.as_ref()),
            cost_usd: reply.and_then(|reply| reply.cost_usd),
        })
    }
}
