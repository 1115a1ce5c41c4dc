//! One decision, told from what was asked to how it ended.

use super::{local_time, log_line};
use crate::gate::next_steps;
use crate::ledger::{DecisionRecord, Kind, Receipt, StepRow, Tables};
use crate::policy::{Hold, loop_stop::Opinion, meets, name_of};
use crate::system::Millis;
use crate::text::terminal::single_line;
use anyhow::Result;
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Story {
    #[serde(flatten)]
    receipt: Receipt,
    is_open_hold: bool,
    #[serde(skip)]
    hold: Option<Hold>,
    /// The launch that it is about, or that came before it.
    launch: Option<Launch>,
    /// The agent's last before it, oldest first.
    last_calls: Vec<StepRow>,
    /// The other receipts of the same launch, oldest first.
    related: Vec<Receipt>,
}

const LAST_CALLS: u32 = 8;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Launch {
    number: u32,
    #[serde(skip)]
    time: std::ops::RangeInclusive<Millis>,
    /// `None` until its end has been seen.
    end: Option<String>,
    last_message: Option<String>,
}

fn launch_of(tables: &Tables, session: i64, receipt: &Receipt) -> Result<Option<Launch>> {
    let own = tables.launch_with(session, &receipt.correlation_id)?;
    let found = match own {
        Some(own) => Some(own),
        None => tables.launch_before(session, receipt.at)?,
    };
    let Some((number, id, started_at)) = found else {
        return Ok(None);
    };
    let mut later = tables.receipts_after(&id)?.into_iter();
    let execution = later.find(|receipt| receipt.kind == Kind::Execution);
    let last_message = execution
        .as_ref()
        .and_then(|end| Some(end.details()["lastMessage"].as_str()?.to_owned()));
    Ok(Some(Launch {
        time: started_at..=execution.as_ref().map_or(Millis::MAX, |end| end.at),
        last_message,
        end: execution.map(|end| format!("{} ({}): {}", end.choice, end.reason, end.summary)),
        number,
    }))
}

pub fn gather(tables: &Tables, receipt: Receipt) -> Result<Story> {
    let holds = match receipt.session_id {
        Some(session) => tables.holds_of(session)?,
        None => Vec::new(),
    };
    let mut related = tables.receipts_after(&receipt.correlation_id)?;
    if receipt.correlation_id != receipt.id {
        related.extend(tables.receipt(&receipt.correlation_id)?);
        related.extend(tables.receipts_after(&receipt.id)?);
    }
    related.retain(|other| other.id != receipt.id);
    related.sort_by_key(|other| other.place);
    let (mut launch, mut last_calls) = (None, Vec::new());
    if let Some(session) = receipt.session_id {
        launch = launch_of(tables, session, &receipt)?;
        let time = launch
            .as_ref()
            .map_or(0..=receipt.at, |launch| launch.time.clone());
        last_calls = tables.latest_steps(session, time, LAST_CALLS)?;
    }
    let hold = holds.into_iter().find(|hold| hold.id == receipt.id);
    Ok(Story {
        is_open_hold: hold.is_some(),
        hold,
        launch,
        last_calls,
        receipt,
        related,
    })
}

impl Story {
    pub fn to_text(&self) -> String {
        let receipt = &self.receipt;
        let held_for = if receipt.held {
            single_line(&receipt.summary)
        } else {
            String::new()
        };
        let mut rows = vec![
            ("held", held_for),
            ("when", local_time(receipt.at)),
            ("session", receipt.title.clone().unwrap_or_default()),
            (
                "worktree",
                single_line(receipt.worktree.as_deref().unwrap_or_default()),
            ),
        ];
        rows.extend(self.launch_rows());
        match receipt.decision() {
            Ok(Some(record)) => rows.extend(verdict_rows(&record, &receipt.summary)),
            Ok(None) | Err(_) => rows.extend([
                ("summary", receipt.summary.clone()),
                ("details", format!("{:#}", receipt.details())),
            ]),
        }
        rows.push((
            "related",
            self.related
                .iter()
                .map(log_line)
                .collect::<Vec<_>>()
                .join("\n"),
        ));
        let answers = self.hold.iter().flat_map(next_steps).skip(1);
        let answers: Vec<String> = answers
            .map(|(words, command)| format!("{words}: {command}"))
            .collect();
        rows.push(("next", answers.join("\n")));
        let rows = rows.iter().filter(|(_, text)| !text.is_empty());
        let lines = rows.map(|(name, text)| {
            format!(
                "\n  {name:<9} {}",
                text.trim_end().replace('\n', "\n            ")
            )
        });
        format!(
            "{} {}{}",
            name_of(receipt.kind),
            receipt.id,
            lines.collect::<String>()
        )
    }

    fn launch_rows(&self) -> Vec<(&'static str, String)> {
        let mut rows = Vec::new();
        if let Some(launch) = &self.launch {
            let end = launch.end.as_deref().unwrap_or("its end was not seen");
            rows.push(("launch", format!("number {}, {end}", launch.number)));
            rows.push(("it said", launch.last_message.clone().unwrap_or_default()));
        }
        let call = |step: &StepRow| {
            let failure = if step.failed { "  (failed)" } else { "" };
            format!("{}  {}{failure}", local_time(step.at), step.label)
        };
        let calls: Vec<String> = self.last_calls.iter().map(call).collect();
        rows.push(("calls", calls.join("\n")));
        rows
    }
}

fn verdict_rows(verdict: &DecisionRecord, why: &str) -> Vec<(&'static str, String)> {
    let DecisionRecord {
        asked,
        evidence,
        decision,
        ..
    } = verdict;
    let effect = match (decision.blocked, decision.choice.holds()) {
        (true, _) => "held",
        (false, true) => "not enforced",
        (false, false) => "let through",
    };
    vec![
        ("intent", asked.intent.to_string()),
        ("command", asked.command.to_string()),
        ("digest", asked.step_digest.to_string()),
        (
            "evidence",
            format!(
                "{} ({}): {}",
                name_of(evidence.outcome),
                name_of(evidence.reason),
                evidence.detail
            ),
        ),
        ("model", model_lines(verdict)),
        (
            "policy",
            format!("{} in {} mode", verdict.policy, name_of(verdict.mode)),
        ),
        (
            "verdict",
            format!(
                "{} ({}), {effect}: {}",
                decision.word(),
                name_of(decision.reason),
                why
            ),
        ),
        ("took", format!("{:.1} ms", verdict.latency_ms)),
    ]
}

fn model_lines(
    DecisionRecord {
        model, thresholds, ..
    }: &DecisionRecord,
) -> String {
    let said = match &model.opinion {
        Opinion::NoModel => "none is set".into(),
        Opinion::NotAsked => "not asked".into(),
        Opinion::Failed => format!("failed: {}", model.error.as_deref().unwrap_or_default()),
        Opinion::Answered(pick) => {
            let against = |name, value, least| {
                format!(
                    "\n{name:<11} {value:.2} {} {least:.2}",
                    if meets(value, least) {
                        "meets"
                    } else {
                        "is below"
                    }
                )
            };
            pick.label.clone()
                + &against("confidence", pick.confidence, thresholds.min_confidence)
                + &against(
                    "probability",
                    pick.selected_prob,
                    thresholds.min_probability,
                )
                + &against("margin", pick.margin, thresholds.min_margin)
        }
    };
    let Some(call) = &model.call else { return said };
    let cost = call
        .cost_usd
        .map_or("cost unknown".into(), |cost| format!("${cost:.6}"));
    format!(
        "{said}\n{} {}, {:.0} ms, {cost}",
        call.provider,
        call.model.as_deref().unwrap_or(""),
        call.latency_ms
    )
}
