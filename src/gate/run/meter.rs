//! Adding up what the launches of a run have spent.

use super::stream::StreamState;
use crate::agents::{event::Usage, reader::Summary};
use crate::policy::Spent;
use std::time::Instant;

pub struct Meter {
    pub launches: u32,
    started: Instant,
    steps: u64,
    usage: Usage,
    /// The agent's session and its running total of tokens, where they are reported that way.
    running_total: Option<(String, u64)>,
}

impl Meter {
    pub fn start() -> Self {
        Self {
            launches: 0,
            started: Instant::now(),
            steps: 0,
            usage: Usage::default(),
            running_total: None,
        }
    }

    /// A launch's own share of the usage that the agent reports.
    pub fn usage_of(&self, summary: &Summary) -> Usage {
        let earlier = match &self.running_total {
            Some((session, tokens)) if Some(session) == summary.session_id.as_ref() => *tokens,
            _ => 0,
        };
        let tokens = summary
            .usage
            .tokens
            .map(|total| total.checked_sub(earlier).unwrap_or(total));
        Usage {
            tokens,
            ..summary.usage
        }
    }

    /// With the launch that is under way.
    pub fn spent_with(&self, launch: &StreamState) -> Spent {
        let usage = self.usage.plus(self.usage_of(&launch.summary));
        Spent {
            time: self.started.elapsed(),
            steps: self.steps + launch.trail.steps,
            tokens: usage.tokens,
            cost_usd: usage.cost_usd,
        }
    }

    pub fn spent(&self) -> Spent {
        self.spent_with(&StreamState::default())
    }

    pub fn add(&mut self, launch: &StreamState) {
        let summary = &launch.summary;
        self.launches += 1;
        self.steps += launch.trail.steps;
        self.usage = self.usage.plus(self.usage_of(summary));
        if summary.counts_the_sessions_tokens {
            self.running_total = summary.session_id.clone().zip(summary.usage.tokens);
        }
    }
}
