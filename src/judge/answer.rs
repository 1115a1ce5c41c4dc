//! Reading a provider's answers. A bad answer is a failure, never a pass.

use super::{Cause, Failure, Questions};
use crate::policy::Pick;
use crate::text::{Clean, CleanJson};
use indexmap::IndexMap;
use serde_json::Value;

/// Providers round to two decimals, so the chosen label may trail the top one by this much.
const NEAR_TIE: f64 = 0.02 + 1e-9;

#[derive(Debug)]
pub struct Reply {
    pub provider: &'static str,
    /// The model that answered, which an alias such as `jev-latest` does not name.
    pub model: Clean,
    pub requested_model: Clean,
    pub request_id: Option<Clean>,
    pub latency_ms: f64,
    pub cost_usd: Option<f64>,
    pub body: CleanJson,
    pub(super) questions: Questions,
    /// Other providers' `confidence` is on another scale, and is computed here.
    pub(super) confidence_is_jevs: bool,
}

#[derive(Debug)]
pub struct ChoiceAnswer {
    pub pick: Pick,
    pub probabilities: IndexMap<String, f64>,
}

fn malformed(id: &str, fault: &str) -> Failure {
    Failure::new(Cause::BadAnswer, format!("the answer to `{id}` {fault}"))
}

fn share(value: &Value) -> Option<f64> {
    value.as_f64().filter(|share| (0.0..=1.0).contains(share))
}

impl Reply {
    fn answer(&self, id: &str) -> Result<&Value, Failure> {
        self.body["answers"]
            .get(id)
            .ok_or_else(|| malformed(id, "is missing"))
    }

    fn option_count(&self, id: &str) -> f64 {
        self.questions
            .get(id)
            .map_or(2, super::Question::option_count) as f64
    }

    pub fn choice(&self, id: &str) -> Result<ChoiceAnswer, Failure> {
        let (answers, options) = (self.body["answers"].as_object(), self.option_count(id));
        // Some servers rename a lone question.
        let renamed = answers
            .filter(|_| self.questions.len() == 1)
            .and_then(|answers| answers.values().find(|answer| answer["type"] == "choice"));
        let answer = self.answer(id).or_else(|missing| renamed.ok_or(missing))?;
        let label = answer["choice"].as_str().filter(|label| !label.is_empty());
        let label = label.ok_or_else(|| malformed(id, "names no choice"))?;
        let probabilities = distribution(&answer["probabilities"], options)
            .map_err(|fault| malformed(id, fault))?;
        let selected_prob = probabilities.get(label).copied().unwrap_or(0.0);
        let best_other = probabilities
            .iter()
            .filter(|(other, _)| *other != label)
            .map(|(_, p)| *p)
            .fold(0.0, f64::max);
        let was_offered = matches!(self.questions.get(id), Some(super::Question::Choice { criteria, .. }) if criteria.contains_key(label));
        if was_offered && best_other - selected_prob > NEAR_TIE {
            return Err(malformed(id, "chose a label that it rates below another"));
        }
        let reported = match &answer["confidence"] {
            Value::Null => None,
            value => {
                Some(share(value).ok_or_else(|| malformed(id, "has a confidence outside 0 to 1"))?)
            }
        };
        let computed = ((options * selected_prob.max(best_other) - 1.0) / (options - 1.0).max(1.0))
            .clamp(0.0, 1.0);
        let confidence = reported
            .filter(|_| self.confidence_is_jevs)
            .unwrap_or(computed);
        let pick = Pick {
            label: label.into(),
            confidence,
            selected_prob,
            margin: selected_prob - best_other,
        };
        Ok(ChoiceAnswer {
            pick,
            probabilities,
        })
    }

    /// The probability of yes.
    pub fn noul(&self, id: &str) -> Result<f64, Failure> {
        let answer = self.answer(id)?;
        let read = |value: &Value| value.as_bool().map(f64::from).or_else(|| share(value));
        let named = || {
            ["noul", "probability", "p_true", "score", "value"]
                .iter()
                .find_map(|key| read(&answer[key]))
        };
        read(answer)
            .or_else(named)
            .ok_or_else(|| malformed(id, "has no probability from 0 to 1"))
    }

    /// The expected level, from 0 to one less than the number of levels.
    pub fn score(&self, id: &str) -> Result<f64, Failure> {
        let score = self.answer(id)?["score"]
            .as_f64()
            .filter(|score| (0.0..=self.option_count(id) - 1.0).contains(score));
        score.ok_or_else(|| malformed(id, "has no score within its levels"))
    }
}

/// Probabilities by label, rescaled to sum to 1. Absent ones are allowed, and count as 0.
fn distribution(value: &Value, options: f64) -> Result<IndexMap<String, f64>, &'static str> {
    if value.is_null() {
        return Ok(IndexMap::new());
    }
    let entries = value
        .as_object()
        .ok_or("has probabilities that are not an object")?;
    let shares = entries
        .iter()
        .map(|(label, value)| Some((label.clone(), share(value)?)));
    let mut shares: IndexMap<_, _> = shares
        .collect::<Option<_>>()
        .ok_or("has a probability outside 0 to 1")?;
    let sum: f64 = shares.values().sum();
    let drift = (sum - 1.0).abs();
    if drift > (options * 0.005).clamp(0.05, 0.1) + 1e-9 {
        return Err("has probabilities that do not sum to 1");
    }
    if drift > 1e-9 {
        shares.values_mut().for_each(|share| *share /= sum);
    }
    Ok(shares)
}
