//! What the person should know before leaving a run alone.

use super::plan::Plan;
use crate::agents::{Agent, Reported};
use crate::text::counted;
use anyhow::{Result, bail};

/// A limit that could never take effect is an error.
pub fn before_the_run(agent: Option<&Agent>, plan: &Plan) -> Result<Vec<String>> {
    let limits = &plan.limits;
    let prints_plain_text = agent.filter(|_| {
        crate::agents::invocation(&plan.launch.command).is_some_and(|found| !found.streams())
    });
    let measures = [
        (
            "--max-steps",
            limits.steps.is_some(),
            agent.map(|_| Reported::Live),
        ),
        (
            "--max-tokens",
            limits.tokens.is_some(),
            agent.map(|agent| agent.tokens),
        ),
        (
            "--max-cost",
            limits.cost_usd.is_some(),
            agent.map(|agent| agent.cost),
        ),
    ];
    let title = agent.map_or("the agent", |agent| agent.title);
    let mut notices = Vec::new();
    for (flag, _, reported) in measures.into_iter().filter(|(_, is_set, _)| *is_set) {
        if plan.is_interactive {
            bail!("{flag} cannot be measured for an interactive agent; run it headless");
        }
        match (reported, prints_plain_text) {
            (Some(Reported::Never), _) => {
                bail!(
                    "{flag} cannot be measured, since {title} does not report it; use --max-time or --max-steps"
                )
            }
            (_, Some(agent)) => bail!(
                "{flag} cannot be measured from plain text; give {title} {}",
                agent.streaming_flag
            ),
            (Some(Reported::AtTheEnd), _) => {
                notices.push(format!(
                    "{title} reports it only at its end, so {flag} applies only between launches"
                ));
            }
            (None, _) => notices.push(format!(
                "{flag} applies only as far as this agent's output reports it"
            )),
            (Some(Reported::Live), _) => {}
        }
    }
    if plan.is_interactive {
        let time = if limits.time.is_some() {
            ", so --max-time applies only between launches"
        } else {
            ""
        };
        notices.push(format!(
            "the agent is interactive: it is not watched or ended{time} (--headless overrides this)"
        ));
    } else if prints_plain_text.is_some() {
        notices.push(plain_text(agent));
    }
    if let Some((launches, time)) = limits.launches.zip(limits.time) {
        let time = humantime::format_duration(time);
        notices.push(format!(
            "repeating for at most {} and {time}",
            counted(launches, "launch")
        ));
    }
    Ok(notices)
}

pub fn plain_text(agent: Option<&Agent>) -> String {
    let fix = match agent {
        Some(agent) => format!("add {}", agent.streaming_flag),
        None => "have it print a format of docs/agents.md".into(),
    };
    format!("the agent's output is plain text, so its steps cannot be seen; {fix}")
}
