//! What the person should know before leaving a run alone. A limit that could never take effect is an error.

use super::plan::Plan;
use crate::agents::{Agent, Invocation, Reported};
use crate::text::counted;
use anyhow::{Result, bail, ensure};

pub fn before_the_run(plan: &Plan) -> Result<Vec<String>> {
    let found = plan.agent();
    let mut notices = Vec::new();
    for (flag, reported) in limits_read_from_the_stream(plan) {
        notices.extend(check_limit(plan, flag, reported)?);
    }
    ensure!(
        !plan.names("--linger") || plan.streams(),
        "--linger applies only to a known agent that jev starts itself, with its stream flag"
    );
    if let Some(found) = found {
        notices.extend(of_hidden_work(plan, found)?);
    }
    if plan.is_interactive {
        notices.push(
            "the agent is interactive, so its steps are not watched (--headless overrides this)"
                .into(),
        );
    } else if found.is_some() && !plan.streams() {
        notices.push(plain_text(plan));
    }
    if let Some((launches, time)) = plan.limits.launches.zip(plan.limits.time) {
        let time = humantime::format_duration(time);
        notices.push(format!(
            "repeating for at most {} and {time}",
            counted(launches, "launch")
        ));
    }
    Ok(notices)
}

/// Those that were ordered, each with when the agent reports it. `None` for an agent that we do not know.
fn limits_read_from_the_stream(plan: &Plan) -> Vec<(&'static str, Option<Reported>)> {
    let agent = plan.agent().map(|found| found.agent);
    let limits = &plan.limits;
    let cost = |agent: &Agent| match agent.habits.budget_flag {
        Some(_) => Reported::Live,
        None => agent.cost,
    };
    let live = agent.map(|_| Reported::Live);
    let all = [
        ("--max-steps", limits.steps.is_some(), live),
        (
            "--max-tokens",
            limits.tokens.is_some(),
            agent.map(|agent| agent.tokens),
        ),
        ("--max-cost", limits.cost_usd.is_some(), agent.map(cost)),
        // Any output at all breaks a silence.
        (
            "--max-silence",
            plan.names("--max-silence"),
            Some(Reported::Live),
        ),
        ("--max-tool-silence", plan.names("--max-tool-silence"), live),
    ];
    let ordered = all.into_iter().filter(|(_, is_set, _)| *is_set);
    ordered
        .map(|(flag, _, reported)| (flag, reported))
        .collect()
}

fn check_limit(plan: &Plan, flag: &str, reported: Option<Reported>) -> Result<Option<String>> {
    ensure!(
        !plan.is_interactive,
        "{flag} cannot be measured for an interactive agent; run it headless"
    );
    let Some(found) = plan.agent() else {
        let notice = format!("{flag} applies only as far as this agent's output reports it");
        return Ok(reported.is_none().then_some(notice));
    };
    let title = found.agent.title;
    match reported {
        Some(Reported::Never) => bail!(
            "{flag} cannot be measured, since {title} does not report it; use --max-time or --max-steps"
        ),
        _ if !plan.streams() => bail!(
            "{flag} cannot be measured from plain text; give {title} {}",
            found.agent.streaming_flag
        ),
        Some(Reported::AtTheEnd) => Ok(Some(format!(
            "{title} reports it only at its end, so {flag} applies only between launches"
        ))),
        _ => Ok(None),
    }
}

fn of_hidden_work(plan: &Plan, found: Invocation) -> Result<Option<String>> {
    let Agent { title, habits, .. } = found.agent;
    let limits = &plan.limits;
    let counts_usage =
        limits.steps.is_some() || limits.tokens.is_some() || limits.cost_usd.is_some();
    if let Some(server) = found.server(&plan.target.path) {
        let (when, remedy) = (server.when, server.remedy);
        let trouble =
            format!("{when}, a server does {title}'s work, and goes on when jev ends the client");
        let has_limits = counts_usage || plan.repeat || !plan.named_limits.is_empty();
        ensure!(!has_limits, "{trouble}, so no limit would hold; {remedy}");
        return Ok(Some(format!(
            "{trouble}, so a hold does not stop it; {remedy}"
        )));
    }
    Ok((habits.hides_subagents && counts_usage).then(|| {
        format!(
            "{title}'s stream leaves out its subagents, so the limits do not count what they use"
        )
    }))
}

pub fn plain_text(plan: &Plan) -> String {
    let fix = match plan.agent() {
        Some(found) if plan.asks_for_the_stream => {
            let flag = found.agent.streaming_flag;
            format!("it was given {flag}, which --as-is leaves out")
        }
        Some(found) => format!("add {}", found.agent.streaming_flag),
        None => "have it print a format of docs/agents.md".into(),
    };
    format!("the agent's output is plain text, so its steps cannot be seen; {fix}")
}
