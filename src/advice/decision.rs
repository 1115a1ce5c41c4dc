//! What a routing request gets back.

use super::request::{Kind, Object, Risk};
use crate::judge::{Cause, Failure};
use crate::text::{Clean, CleanJson};
use indexmap::IndexMap;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Selected,
    NeedsConfirmation,
    NoDecision,
    Fallback,
}

#[derive(Clone, Debug, Serialize)]
pub struct Fallback {
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub reason: Clean,
}

impl Fallback {
    pub fn new(kind: &'static str, reason: impl AsRef<str>) -> Self {
        Self {
            kind,
            reason: Clean::new(reason),
        }
    }
}

impl From<Failure> for Fallback {
    fn from(failure: Failure) -> Self {
        Self {
            kind: if failure.cause == Cause::BadAnswer {
                "malformed_response"
            } else {
                "provider_error"
            },
            reason: failure.message,
        }
    }
}

/// Always this: the host executes.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Execution {
    enabled: bool,
    status: &'static str,
}

pub const NOT_EXECUTED: Execution = Execution {
    enabled: false,
    status: "not_started",
};

#[derive(Clone, Debug, Serialize)]
pub struct Candidate<'a> {
    pub id: &'a str,
    pub kind: Kind,
    pub name: &'a str,
    pub risk: Risk,
    pub available: bool,
    pub filtered: bool,
    pub filter_reason: Option<String>,
    pub probability: Option<f64>,
    pub confidence: Option<f64>,
    pub requires_confirmation: bool,
    pub source: Option<&'a str>,
    pub verified: bool,
    pub metadata: &'a Object,
}

#[derive(Clone, Debug, Serialize)]
pub struct Receipt {
    pub correlation_id: String,
    pub request_id: String,
    pub provider: String,
    pub latency_ms: f64,
    pub cost_usd: Option<f64>,
    pub candidate_count: usize,
    pub context_bytes: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Decision<'a> {
    pub schema_version: u8,
    pub correlation_id: String,
    pub status: Status,
    pub reason: Clean,
    /// Null unless the status is `selected` or `needs_confirmation`.
    pub selected: Option<&'a str>,
    pub confidence: Option<f64>,
    pub probabilities: IndexMap<&'a str, f64>,
    pub candidates: Vec<Candidate<'a>>,
    pub fallback: Option<Fallback>,
    pub raw_jev: Option<RawAnswer<'a>>,
    pub execution: Execution,
    pub receipt: Receipt,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum RawAnswer<'a> {
    Provider(CleanJson),
    Demo(super::demo::Body<'a>),
}
