//! What a run may spend, and how long it may be quiet.

use super::Plan;
use crate::agents::{Agent, Reported, event::Usage};
use crate::policy::{Evidence, Reason};
use crate::system::{self, Millis};
use crate::text::counted;
use anyhow::{Result, bail};
use humantime::format_duration;
use std::time::{Duration, Instant};

pub const DEFAULT_REPEAT_TIME: Duration = Duration::from_secs(8 * 60 * 60);
pub const DEFAULT_LAUNCHES: u32 = 25;

pub struct Limits {
    pub time: Option<Duration>,
    pub steps: Option<u64>,
    pub tokens: Option<u64>,
    pub cost_usd: Option<f64>,
    pub launches: u32,
    pub silence: Duration,
    pub silence_in_a_call: Duration,
    pub linger: Duration,
    pub first_wait: Duration,
    pub total_wait: Duration,
}

/// Over all the launches of one `jev run`.
#[derive(Clone, Copy)]
pub struct Spent {
    pub started: Instant,
    pub launched_at: Millis,
    pub launches: u32,
    pub steps: u64,
    pub usage: Usage,
}

impl Spent {
    pub(super) fn new() -> Self {
        Self {
            started: Instant::now(),
            launched_at: system::now(),
            launches: 0,
            steps: 0,
            usage: Usage::default(),
        }
    }
}

impl Limits {
    pub fn reached(&self, spent: &Spent) -> Option<Evidence> {
        let Usage { tokens, cost_usd } = spent.usage;
        let detail =
            if let Some(limit) = self.time.filter(|&limit| spent.started.elapsed() >= limit) {
                format!(
                    "the run reached its time limit of {} (--max-time)",
                    format_duration(limit)
                )
            } else if let Some(limit) = self.steps.filter(|&limit| spent.steps >= limit) {
                format!(
                    "the run reached its limit of {} (--max-steps)",
                    counted(limit, "step")
                )
            } else if let Some((limit, used)) = self
                .tokens
                .zip(tokens)
                .filter(|(limit, used)| used >= limit)
            {
                format!("the run used {used} tokens, and its limit is {limit} (--max-tokens)")
            } else {
                let (limit, used) = self
                    .cost_usd
                    .zip(cost_usd)
                    .filter(|(limit, used)| used >= limit)?;
                format!("the run cost ${used:.4}, and its limit is ${limit} (--max-cost)")
            };
        Some(Evidence::escalate(Reason::Limit, detail))
    }

    pub fn launches_reached(&self, spent: &Spent) -> Option<Evidence> {
        let detail = format!(
            "the run reached its limit of {} (--max-launches)",
            counted(self.launches, "launch")
        );
        (spent.launches >= self.launches).then(|| Evidence::escalate(Reason::Limit, detail))
    }

    /// What the person should know before leaving. A limit that could never take effect is an error.
    pub(super) fn notices(&self, agent: Option<&Agent>, plan: &Plan) -> Result<Vec<String>> {
        let mut notices = Vec::new();
        let plain = agent.filter(|agent| !agent.is_asked_to_stream(&plan.launch.command));
        let asked = [
            (
                "--max-steps",
                self.steps.is_some(),
                agent.map(|_| Reported::Live),
            ),
            (
                "--max-tokens",
                self.tokens.is_some(),
                agent.map(|agent| agent.tokens),
            ),
            (
                "--max-cost",
                self.cost_usd.is_some(),
                agent.map(|agent| agent.cost),
            ),
        ];
        for (flag, _, reported) in asked.into_iter().filter(|(_, is_set, _)| *is_set) {
            let title = agent.map_or("the agent", |agent| agent.title);
            match (reported, plain) {
                _ if plan.is_interactive => {
                    bail!("{flag} cannot be measured for an interactive agent; run it headless")
                }
                (Some(Reported::Never), _) => {
                    bail!(
                        "{flag} cannot be measured, since {title} does not report it; use --max-time or --max-steps"
                    )
                }
                (_, Some(agent)) => {
                    bail!(
                        "{flag} cannot be measured from plain text; give {title} {}",
                        agent.streaming_flag
                    )
                }
                (Some(Reported::AtTheEnd), _) => notices.push(format!(
                    "{title} reports it only at its end, so {flag} applies only between launches"
                )),
                (None, _) => notices.push(format!(
                    "{flag} applies only as far as this agent's output reports it"
                )),
                (Some(Reported::Live), _) => {}
            }
        }
        if plan.is_interactive {
            let time = if self.time.is_some() {
                ", so --max-time applies only between launches"
            } else {
                ""
            };
            notices.push(format!(
                "the agent is interactive: it is not watched or ended{time} (--headless overrides this)"
            ));
        } else if plain.is_some() {
            notices.push(plain_text_notice(agent));
        }
        if let Some(time) = self.time.filter(|_| plan.repeat) {
            notices.push(format!(
                "repeating for at most {} and {}",
                counted(self.launches, "launch"),
                format_duration(time)
            ));
        }
        Ok(notices)
    }
}

pub fn plain_text_notice(agent: Option<&Agent>) -> String {
    let fix = agent.map_or("have it print a format of docs/agents.md".into(), |agent| {
        format!("add {}", agent.streaming_flag)
    });
    format!("the agent's output is plain text, so its steps cannot be seen; {fix}")
}
