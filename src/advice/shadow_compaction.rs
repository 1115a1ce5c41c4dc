//! Which items of a context could be dropped. It reports, and changes nothing.

use super::decision::Fallback;
use super::request::{Object, filled, share};
use super::source::Source;
use super::{Caller, DISABLED, Layer, demo, state};
use crate::judge::{Failure, Question, Request};
use crate::policy::meets;
use crate::text::{CleanJson, anchors, budget, clip};
use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const MAX_ITEMS: usize = 10_000;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    intent: String,
    /// Its lists named messages, events, logs, tool_results, history or transcript are judged
    context: Object,
    /// From 1 to 8
    batch_size: Option<usize>,
    /// 0.5 by default
    keep_threshold: Option<f64>,
    /// 0.7 by default
    min_confidence: Option<f64>,
    provider: Option<String>,
}

#[derive(Serialize)]
struct Item {
    id: String,
    list: &'static str,
    index: usize,
    pinned: bool,
    pinned_reasons: Vec<&'static str>,
    preview: String,
    decision: &'static str,
    probability: Option<f64>,
    confidence: Option<f64>,
    reason: String,
    #[serde(skip)]
    text: String,
}

impl Item {
    /// Kept, until a provider says otherwise.
    fn new(list: &'static str, index: usize, value: &Value) -> Self {
        let (pins, text) = (
            anchors::pins(&state::text_of(value)),
            state::text_of(&state::sanitised(value)).into_owned(),
        );
        let certain = (!pins.is_empty()).then_some(1.0);
        Self {
            id: format!("{list}[{index}]"),
            pinned: !pins.is_empty(),
            preview: clip::cut(&text, 320).into(),
            decision: "keep",
            probability: certain,
            confidence: certain,
            reason: if pins.is_empty() {
                "provider_error".into()
            } else {
                format!("pinned:{}", pins.join(","))
            },
            pinned_reasons: pins,
            list,
            index,
            text,
        }
    }
}

impl Layer {
    pub fn shadow_compaction(&self, arguments: Arguments) -> Result<Value> {
        let intent = filled(arguments.intent, "intent")?;
        let (keep_threshold, min_confidence) = (
            share(arguments.keep_threshold, "keep_threshold", 0.5)?,
            share(arguments.min_confidence, "min_confidence", 0.7)?,
        );
        let batch_size = arguments.batch_size.unwrap_or(8);
        ensure!(
            (1..=8).contains(&batch_size),
            "batch_size must be from 1 to 8"
        );
        let context = Value::from(arguments.context);
        let lists = || {
            state::LIST_KEYS.into_iter().flat_map(|list| {
                context[list]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .enumerate()
                    .map(move |(index, value)| (list, index, value))
            })
        };
        ensure!(
            lists().count() <= MAX_ITEMS,
            "the context has more items than the limit of {MAX_ITEMS}"
        );
        let mut items: Vec<Item> = lists()
            .map(|(list, index, value)| Item::new(list, index, value))
            .collect();
        let texts: Vec<&str> = items
            .iter()
            .filter(|item| !item.pinned)
            .map(|item| &*item.text)
            .collect();
        let evaluated = texts.len();
        let judged = match self.is_enabled {
            true => self
                .keep_chances(
                    &intent,
                    &texts,
                    batch_size,
                    &context["evidence"],
                    arguments.provider.as_deref(),
                )
                .map_err(Fallback::from),
            false => Err(Fallback::new("disabled", DISABLED)),
        };
        for (item, &(probability, confidence)) in items
            .iter_mut()
            .filter(|item| !item.pinned)
            .zip(judged.iter().flat_map(|(answers, _)| answers))
        {
            let (decision, reason) = match (
                meets(confidence, min_confidence),
                meets(probability, keep_threshold),
            ) {
                (false, _) => ("keep", "low_confidence"),
                (true, true) => ("keep", "provider_keep"),
                (true, false) => ("drop_candidate", "provider_drop_candidate"),
            };
            (
                item.decision,
                item.reason,
                item.probability,
                item.confidence,
            ) = (decision, reason.into(), Some(probability), Some(confidence));
        }
        let retained = items.iter().filter(|item| item.decision == "keep").count();
        Ok(json!({
            "schema_version": 1, "mode": "jev_shadow", "status": if judged.is_ok() { "judged" } else { "fallback" }, "changed": false,
            "candidate_count": items.len(), "evaluated_count": evaluated, "protected_count": items.len() - evaluated,
            "retained_count": retained, "droppable_count": items.len() - retained, "keep_threshold": keep_threshold,
            "min_confidence": min_confidence, "cost_usd": judged.as_ref().ok().map(|(_, cost)| cost), "fallback": judged.err(), "items": items,
        }))
    }

    /// The probability and confidence of keeping each text, and the cost.
    fn keep_chances(
        &self,
        intent: &str,
        texts: &[&str],
        batch_size: usize,
        evidence: &Value,
        provider: Option<&str>,
    ) -> Result<(Vec<(f64, f64)>, f64), Failure> {
        let id = |index: usize| format!("item_{index}");
        let Source::Model(judge) = self.source(provider, Caller::Tool)? else {
            return Ok((
                (0..texts.len())
                    .map(|index| (demo::probability(evidence, &id(index % batch_size)), 1.0))
                    .collect(),
                0.0,
            ));
        };
        let (mut answers, mut cost) = (Vec::new(), 0.0);
        for batch in texts.chunks(if judge.least_capacity().is_small() {
            batch_size.min(2)
        } else {
            batch_size
        }) {
            let reply = judge.ask(&self.ledger, |capacity| {
                let items: Value = batch
                    .iter()
                    .enumerate()
                    .map(|(index, text)| (id(index), *text))
                    .collect();
                let mut state = json!({ "intent": state::cut(intent, 2000), "items": items });
                budget::fit_json(&mut state, capacity.state_bytes);
                let question = |index| {
                    let asked = format!(
                        "Will `items.{}` be needed to carry on with `intent`?",
                        id(index)
                    );
                    (
                        id(index),
                        Question::noul(
                            &asked,
                            "It holds a fact, a decision or a result that later work depends on.",
                            "It is chatter, or later work makes it obsolete.",
                        ),
                    )
                };
                Request {
                    state: CleanJson::new(state),
                    questions: (0..batch.len()).map(question).collect(),
                }
            })?;
            for id in (0..batch.len()).map(id) {
                let probability = reply.noul(&id)?;
                let reported = reply.body["answers"][&id]["confidence"]
                    .as_f64()
                    .filter(|confidence| (0.0..=1.0).contains(confidence));
                answers.push((
                    probability,
                    reported.unwrap_or(probability.max(1.0 - probability)),
                ));
            }
            cost += reply.cost_usd.unwrap_or(0.0);
        }
        Ok((answers, cost))
    }
}
