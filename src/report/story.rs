//! One decision, told from what was asked to how it ended.

use super::{local_time, log_line};
use crate::ledger::{DecisionRecord, Receipt, Tables, short_id};
use crate::policy::{loop_stop::Opinion, meets, name_of};
use crate::text::terminal::single_line;
use anyhow::Result;
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Story {
    #[serde(flatten)]
    receipt: Receipt,
    is_open_hold: bool,
    /// The other receipts of the same launch, oldest first.
    related: Vec<Receipt>,
}

pub fn gather(tables: &Tables, id_prefix: &str) -> Result<Story> {
    let receipt = tables.receipt_by_prefix(id_prefix)?;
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
    Ok(Story {
        is_open_hold: holds.iter().any(|hold| hold.id == receipt.id),
        receipt,
        related,
    })
}

impl Story {
    pub fn to_text(&self) -> String {
        let receipt = &self.receipt;
        let mut rows = vec![
            ("when", local_time(receipt.at)),
            ("session", receipt.session.clone().unwrap_or_default()),
            (
                "worktree",
                single_line(receipt.worktree.as_deref().unwrap_or_default()),
            ),
        ];
        match receipt.decision() {
            Ok(Some(record)) => rows.extend(verdict_rows(&record, &receipt.summary)),
            Ok(None) | Err(_) => rows.extend([
                ("summary", receipt.summary.clone()),
                ("details", format!("{:#}", receipt.body)),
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
        if self.is_open_hold {
            rows.push(("go on", format!("jev approve {}", short_id(&receipt.id))));
        }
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
                name_of(decision.choice),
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
