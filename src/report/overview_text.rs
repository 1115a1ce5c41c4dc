//! The overview in words, for the terminal and the page alike.

use super::overview::{Overview, Provider, Timeline, Unenforced};
use crate::ledger::short_id;
use crate::text::{counted, terminal::single_line};
use serde_json::Value;
use std::time::Duration;

const LISTED: usize = 10;

fn dollars(cost: Option<f64>) -> String {
    match cost {
        None => "cost unknown".into(),
        Some(cost) if cost < 0.1 => format!("${cost:.4}"),
        Some(cost) => format!("${cost:.2}"),
    }
}

impl Overview {
    pub fn totals(&self) -> String {
        let counts = [
            (self.sessions.len() as u64, "session"),
            (self.launches, "launch"),
            (self.steps, "step"),
            (self.warnings, "warning"),
            (self.held, "hold"),
        ];
        format!(
            "{}, agents' {}",
            counts.map(|(count, noun)| counted(count, noun)).join(", "),
            match self.agent_cost_usd {
                None => dollars(None),
                cost => format!("cost {}", dollars(cost)),
            }
        )
    }

    pub fn to_text(&self, since: &str) -> String {
        let holds = self.holds.iter().map(|hold| {
            let [id, session, worktree, why] = hold_words(hold).map(single_line);
            format!("{id}  {session} ({worktree})\n            {why}\n            go on: jev approve {id}")
        });
        let stops = self.would_have_stopped.iter().map(|stop| {
            format!(
                "{}  {}: {}\n            after it: {}",
                short_id(&stop.id),
                stop.session,
                single_line(&stop.why),
                stop.aftermath()
            )
        });
        let sessions = self.sessions.iter().map(|session| {
            format!(
                "{} ({}): {}",
                session.name,
                single_line(&session.worktree),
                session.totals()
            )
        });
        let providers = self
            .providers
            .iter()
            .map(|(name, provider)| format!("{name}: {}", provider.totals()));
        let sections = [
            section("Waiting for a person", holds),
            section("Shadow would have stopped", stops),
            section("Sessions", sessions),
            section("Providers", providers),
        ];
        format!("Since {since}: {}.{}", self.totals(), sections.concat())
    }
}

fn section(title: &str, items: impl ExactSizeIterator<Item = String>) -> String {
    let count = items.len();
    let lines: String = items
        .take(LISTED)
        .map(|item| format!("\n  {item}"))
        .collect();
    match count {
        0 => format!("\n\n{title}: none"),
        1..=LISTED => format!("\n\n{title} ({count}){lines}"),
        _ => format!(
            "\n\n{title} ({count}){lines}\n  and {} more; --json lists them all",
            count - LISTED
        ),
    }
}

/// Its short id, session, worktree and reason.
pub fn hold_words(hold: &Value) -> [&str; 4] {
    let [id, session, worktree, why] =
        ["id", "session", "worktree", "detail"].map(|key| hold[key].as_str().unwrap_or(""));
    [short_id(id), session, worktree, why]
}

impl Unenforced {
    pub fn aftermath(&self) -> String {
        let time = humantime::format_duration(Duration::from_secs(self.ms_after as u64 / 1000));
        let (launches, steps) = (
            counted(self.launches_after, "launch"),
            counted(self.steps_after, "step"),
        );
        format!(
            "{launches}, {steps}, {time}, {}",
            dollars(self.cost_usd_after)
        )
    }
}

impl Timeline {
    pub fn totals(&self) -> String {
        let (launches, steps) = (
            counted(self.launches, "launch"),
            counted(self.steps, "step"),
        );
        format!(
            "{launches}, {steps} ({} failed), {}",
            self.failed_steps,
            dollars(self.agent_cost_usd)
        )
    }
}

impl Provider {
    pub fn totals(&self) -> String {
        let times = self
            .median_ms
            .zip(self.p95_ms)
            .map(|(median, p95)| format!("median {median:.0} ms, p95 {p95:.0} ms, "));
        format!(
            "{}, {} failed, {}{}",
            counted(self.calls, "call"),
            self.failures,
            times.unwrap_or_default(),
            dollars(self.cost_usd)
        )
    }
}
