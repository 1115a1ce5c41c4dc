//! The words that every policy shares.

use super::reason::Reason;
use serde::{Deserialize, Serialize};

/// The name that a unit variant has in JSON.
pub fn name_of(variant: impl Serialize) -> String {
    serde_json::to_value(variant)
        .ok()
        .and_then(|name| name.as_str().map(str::to_owned))
        .unwrap_or_default()
}

/// The unit variant with that JSON name.
pub fn named<T: serde::de::DeserializeOwned>(name: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(name.into())
}

/// Ordered from the loosest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", try_from = "String")]
pub enum Mode {
    Shadow,
    Guard,
    Active,
}

impl std::str::FromStr for Mode {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_ascii_lowercase().as_str() {
            "shadow" => Ok(Self::Shadow),
            "guard" => Ok(Self::Guard),
            "active" => Ok(Self::Active),
            _ => Err(format!(
                "unknown mode {text:?}; use shadow, guard or active"
            )),
        }
    }
}

impl TryFrom<String> for Mode {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// Ordered from the loosest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Bypass,
    Continue,
    Unclassified,
    Stop,
    Escalate,
}

impl Choice {
    pub fn holds(self) -> bool {
        self >= Self::Stop
    }
}

/// What code found out for itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub outcome: Choice,
    pub reason: Reason,
    pub detail: String,
}

impl Evidence {
    pub fn clear(reason: Reason, detail: impl Into<String>) -> Self {
        Self {
            outcome: Choice::Continue,
            reason,
            detail: detail.into(),
        }
    }

    pub fn escalate(reason: Reason, detail: impl Into<String>) -> Self {
        Self {
            outcome: Choice::Escalate,
            reason,
            detail: detail.into(),
        }
    }
}

/// A model's answer to one Choice question.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pick {
    pub label: String,
    pub confidence: f64,
    pub selected_prob: f64,
    pub margin: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    pub min_confidence: f64,
    pub min_probability: f64,
    pub min_margin: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            min_confidence: 0.6,
            min_probability: 0.55,
            min_margin: 0.15,
        }
    }
}

impl Thresholds {
    pub fn met_by(&self, pick: &Pick) -> bool {
        meets(pick.confidence, self.min_confidence)
            && meets(pick.selected_prob, self.min_probability)
            && meets(pick.margin, self.min_margin)
    }
}

/// Inclusive, and tolerant of binary rounding: 0.57 − 0.42 meets 0.15.
pub fn meets(value: f64, minimum: f64) -> bool {
    value >= minimum - 1e-9
}
