//! The body of a gate's receipt: a decision with all that led to it.

use super::{Kind, NewReceipt};
use crate::policy::loop_stop::Opinion;
use crate::policy::outside::RouterReply;
use crate::policy::{
    Answer, Decision, Evidence, Input, Mode, Pick, Rules, SessionState, Thresholds, name_of,
};
use crate::text::{Clean, CleanJson};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DecisionRecord {
    pub asked: Asked,
    pub evidence: Evidence,
    pub model: Consultation,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub router: Option<RouterReply>,
    pub policy: String,
    pub mode: Mode,
    pub thresholds: Thresholds,
    #[serde(rename = "verdict")]
    pub decision: Decision,
    pub latency_ms: f64,
    /// `None` in the receipts of ledger format 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<RecordedStep>,
}

/// The arguments of the transition function, so that it can be called again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordedStep {
    pub before: SessionState,
    pub input: Input,
    pub rules: Rules,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Asked {
    pub intent: Clean,
    pub step_digest: Clean,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub command: Clean,
}

/// What the model said, or why it said nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Consultation {
    pub opinion: Opinion,
    #[serde(flatten)]
    pub call: Option<Call>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Clean>,
    #[serde(rename = "lane", skip_serializing_if = "Option::is_none")]
    pub route_and_gate: Option<[Pick; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workflow: Option<Result<Pick, Clean>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    pub provider: String,
    pub model: Option<Clean>,
    pub request_id: Option<Clean>,
    pub latency_ms: f64,
    pub cost_usd: Option<f64>,
    pub probabilities: Option<indexmap::IndexMap<String, f64>>,
}

impl Consultation {
    pub fn silent(opinion: Opinion) -> Self {
        Self {
            opinion,
            call: None,
            error: None,
            route_and_gate: None,
            workflow: None,
        }
    }

    pub fn answer(&self) -> Answer {
        Answer::Model {
            opinion: self.opinion.clone(),
            error: self.error.as_deref().map(str::to_owned),
        }
    }
}

impl DecisionRecord {
    pub fn receipt(&self, kind: Kind, id: &str, why: &str) -> NewReceipt {
        let call = self.model.call.as_ref();
        NewReceipt {
            id: id.into(),
            kind,
            choice: name_of(self.decision.choice),
            reason: name_of(self.decision.reason),
            held: self.decision.blocked,
            summary: Clean::new(why),
            provider: call.map(|call| call.provider.clone()),
            model_ms: call.map(|call| call.latency_ms),
            model_failed: call.is_some() && self.model.opinion == Opinion::Failed,
            cost_usd: call.and_then(|call| call.cost_usd),
            body: CleanJson::of(self),
            ..NewReceipt::default()
        }
    }
}
