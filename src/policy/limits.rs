//! What a run may spend, and how long it may be quiet or wait.

use crate::text::counted;
use humantime::format_duration;
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Limits {
    pub time: Option<Duration>,
    pub steps: Option<u64>,
    pub tokens: Option<u64>,
    pub cost_usd: Option<f64>,
    pub launches: Option<u32>,
    pub silence: Duration,
    pub silence_in_a_call: Duration,
    pub first_wait: Duration,
    pub total_wait: Duration,
    /// How many launches may fail to beat the best test result.
    pub patience: Option<u32>,
}

/// One limit, with the value that it had when it was reached.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Time(Duration),
    Steps(u64),
    Tokens(u64),
    Cost(f64),
    Launches(u32),
    Silence(Duration),
    SilenceInACall(Duration),
}

/// Over all the launches of one `jev run`. `None` is unknown, not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spent {
    pub time: Duration,
    pub steps: u64,
    pub tokens: Option<u64>,
    pub cost_usd: Option<f64>,
    /// A limit that the agent's output has turned out not to allow measuring.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unmeasured: Option<Limit>,
}

impl Limits {
    pub(super) fn reached(&self, spent: &Spent) -> Option<Limit> {
        let time = self.time.filter(|&limit| spent.time >= limit);
        let steps = self.steps.filter(|&limit| spent.steps >= limit);
        let tokens = self.tokens.filter(|&limit| spent.tokens >= Some(limit));
        let cost = self.cost_usd.filter(|&limit| spent.cost_usd >= Some(limit));
        time.map(Limit::Time)
            .or(steps.map(Limit::Steps))
            .or(tokens.map(Limit::Tokens))
            .or(cost.map(Limit::Cost))
    }

    /// A limit that is not set is not higher: leaving out a flag is no answer to a hold.
    pub(super) fn are_above(&self, limit: Limit) -> bool {
        match limit {
            Limit::Time(old) => self.time > Some(old),
            Limit::Steps(old) => self.steps > Some(old),
            Limit::Tokens(old) => self.tokens > Some(old),
            Limit::Cost(old) => self.cost_usd > Some(old),
            Limit::Launches(old) => self.launches > Some(old),
            Limit::Silence(old) => self.silence > old,
            Limit::SilenceInACall(old) => self.silence_in_a_call > old,
        }
    }
}

impl Limit {
    pub fn flag(self) -> &'static str {
        match self {
            Self::Time(_) => "--max-time",
            Self::Steps(_) => "--max-steps",
            Self::Tokens(_) => "--max-tokens",
            Self::Cost(_) => "--max-cost",
            Self::Launches(_) => "--max-launches",
            Self::Silence(_) => "--max-silence",
            Self::SilenceInACall(_) => "--max-tool-silence",
        }
    }

    pub fn why_unmeasured(self) -> String {
        let lack = match self {
            Self::Cost(_) => "no cost, or a cost of 0 beside real tokens",
            Self::Tokens(_) => "no tokens",
            _ => "no steps",
        };
        format!(
            "{} cannot be measured, since the agent reports {lack}; use --max-time or another limit",
            self.flag()
        )
    }

    pub(super) fn describe(self, spent: &Spent) -> String {
        let what = match self {
            Self::Time(limit) => format!(
                "the run reached its time limit of {}",
                format_duration(limit)
            ),
            Self::Steps(limit) => {
                format!("the run reached its limit of {}", counted(limit, "step"))
            }
            Self::Launches(limit) => {
                format!("the run reached its limit of {}", counted(limit, "launch"))
            }
            Self::Tokens(limit) => {
                let used = spent.tokens.unwrap_or_default();
                format!("the run used {used} tokens, and its limit is {limit}")
            }
            Self::Cost(limit) => {
                let used = spent.cost_usd.unwrap_or_default();
                format!("the run cost ${used:.4}, and its limit is ${limit}")
            }
            Self::Silence(limit) => {
                format!("the agent printed nothing for {}", format_duration(limit))
            }
            Self::SilenceInACall(limit) => {
                format!(
                    "the agent printed nothing for {} during a tool call",
                    format_duration(limit)
                )
            }
        };
        format!("{what} ({})", self.flag())
    }
}
