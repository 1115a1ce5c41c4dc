//! Adding up what the launches of a run have spent.

use super::stream::StreamState;
use crate::agents::{Invocation, event::Usage, reader::Summary};
use crate::gate::Gate;
use crate::policy::{Limit, Limits, Spent};
use crate::text::hash;
use std::time::Instant;

/// The ledger's note of what the agents' latest sessions have reported in all.
const TOTALS: &str = "session totals";
const REMEMBERED_SESSIONS: usize = 200;

/// By a hash of the agent's id for the session, the latest last.
type Totals = Vec<(u64, Usage)>;

pub struct Meter {
    pub launches: u32,
    started: Instant,
    limits: Limits,
    steps: u64,
    usage: Usage,
    unmeasured: Option<Limit>,
    /// Whether the command goes on from an earlier session. `None` if its arguments do not tell.
    resumes: Option<bool>,
    /// Each launch goes on from the last under a new id.
    forks: bool,
    totals: Totals,
}

fn stored_totals(gate: &Gate) -> Totals {
    let stored = gate.read(|tables| tables.note(TOTALS));
    stored.ok().flatten().unwrap_or_default()
}

impl Meter {
    pub fn start(gate: &Gate, limits: Limits, agent: Option<Invocation>) -> Self {
        let resumes = agent.map(|found| found.has(found.agent.habits.resume_words));
        let forks = agent.is_some_and(|found| {
            found.has_flag(found.agent.habits.fork_flag) && found.has(&["--continue", "-c"])
        });
        Self {
            launches: 0,
            started: Instant::now(),
            steps: 0,
            usage: Usage::default(),
            unmeasured: None,
            totals: match resumes {
                Some(false) => Totals::new(),
                _ => stored_totals(gate),
            },
            limits,
            resumes,
            forks,
        }
    }

    /// What is left of `--max-cost`.
    pub fn budget(&self) -> Option<f64> {
        Some(self.limits.cost_usd? - self.usage.cost_usd.unwrap_or(0.0))
    }

    fn earlier_total(&self, summary: &Summary) -> Option<Usage> {
        if self.forks && self.launches > 0 {
            return self.totals.last().map(|(_, total)| *total);
        }
        let session = hash(summary.session_id.as_ref()?);
        let (_, total) = self.totals.iter().rfind(|(known, _)| *known == session)?;
        (self.resumes != Some(false)).then_some(*total)
    }

    /// Whether it reports a total of which we cannot tell this launch's share, and which alone would reach a limit.
    pub fn is_swamped_by_earlier_use(&self, summary: &Summary) -> bool {
        let reaches_the_cost = summary.counts_the_sessions_cost
            && self
                .budget()
                .is_some_and(|left| summary.usage.cost_usd >= Some(left));
        let reaches_the_tokens = summary.counts_the_sessions_tokens
            && self
                .limits
                .tokens
                .is_some_and(|most| summary.usage.tokens >= Some(most));
        self.resumes == Some(true)
            && self.launches == 0
            && self.earlier_total(summary).is_none()
            && (reaches_the_cost || reaches_the_tokens)
    }

    /// A launch's own share of the usage that the agent reports.
    pub fn usage_of(&self, summary: &Summary) -> Usage {
        let mut usage = summary.usage;
        let earlier = self.earlier_total(summary).unwrap_or_default();
        let is_unknown = self.is_swamped_by_earlier_use(summary);
        if summary.counts_the_sessions_tokens {
            let share = |total: u64| {
                total
                    .checked_sub(earlier.tokens.unwrap_or(0))
                    .unwrap_or(total)
            };
            usage.tokens = usage.tokens.map(share).filter(|_| !is_unknown);
        }
        if summary.counts_the_sessions_cost {
            let earlier = earlier.cost_usd.unwrap_or(0.0);
            // A total that has not grown is another session's under the same id.
            let share = |total: f64| {
                if total > earlier || (total == earlier && self.resumes.is_some()) {
                    total - earlier
                } else {
                    total
                }
            };
            usage.cost_usd = usage.cost_usd.map(share).filter(|_| !is_unknown);
        }
        usage.cost_usd.take_if(|_| summary.hides_its_cost());
        usage
    }

    /// With the launch that is under way.
    pub fn spent_with(&self, launch: &StreamState) -> Spent {
        let usage = self.usage.plus(self.usage_of(&launch.summary));
        let hidden_cost = self
            .limits
            .cost_usd
            .filter(|_| launch.summary.hides_its_cost());
        Spent {
            time: self.started.elapsed(),
            steps: self.steps + launch.trail.steps,
            tokens: usage.tokens,
            cost_usd: usage.cost_usd,
            unmeasured: self.unmeasured.or(hidden_cost.map(Limit::Cost)),
        }
    }

    pub fn spent(&self) -> Spent {
        self.spent_with(&StreamState::default())
    }

    /// One that failed before the model answered has nothing to report.
    pub fn add(&mut self, gate: &Gate, launch: &StreamState, has_succeeded: bool) {
        let summary = &launch.summary;
        self.usage = self.usage.plus(self.usage_of(summary));
        self.launches += 1;
        self.steps += launch.trail.steps;
        if (has_succeeded && summary.trouble.is_none()) || summary.usage.tokens > Some(0) {
            self.unmeasured = self.limit_without_a_figure(summary);
        }
        let has_a_total = summary.counts_the_sessions_tokens || summary.counts_the_sessions_cost;
        if let Some(session) = summary.session_id.as_ref().filter(|_| has_a_total) {
            let total = (hash(session), summary.usage);
            self.totals.push(total);
            let _ = gate.write(|tables| {
                let mut totals: Totals = tables.note(TOTALS)?.unwrap_or_default();
                totals.retain(|(known, _)| *known != total.0);
                totals.push(total);
                totals.drain(..totals.len().saturating_sub(REMEMBERED_SESSIONS));
                tables.set_note(TOTALS, &totals)
            });
        }
    }

    fn limit_without_a_figure(&self, summary: &Summary) -> Option<Limit> {
        let lacks_cost = summary.usage.cost_usd.is_none() || summary.hides_its_cost();
        let steps = self.limits.steps.filter(|_| !summary.is_structured);
        let tokens = self
            .limits
            .tokens
            .filter(|_| summary.usage.tokens.is_none());
        let cost = self.limits.cost_usd.filter(|_| lacks_cost);
        steps
            .map(Limit::Steps)
            .or(tokens.map(Limit::Tokens))
            .or(cost.map(Limit::Cost))
    }
}
