//! The overview in words, for the terminal and the page alike.

use super::account::cost_in_words;
use super::overview::{Overview, Provider, Unenforced};
use super::{place::Place, status::urgency};
use crate::ledger::{State, short_id};
use crate::text::{counted, figures, terminal::single_line};

const LISTED: usize = 10;
/// Beside all those that are live or need a person.
const LISTED_ENDED_SESSIONS: usize = 20;

fn dollars(cost: Option<f64>) -> String {
    cost_in_words(cost, 0, 0)
}

impl Overview {
    pub fn totals(&self) -> String {
        let mut states = indexmap::IndexMap::<String, u64>::new();
        for timeline in &self.sessions {
            let state = crate::policy::name_of(timeline.account.standing.state);
            *states.entry(state).or_default() += 1;
        }
        let states: Vec<String> = states
            .iter()
            .map(|(state, count)| format!("{count} {state}"))
            .collect();
        if states.is_empty() {
            return "no session".into();
        }
        format!(
            "{} ({}), {}, {}, {}",
            counted(self.sessions.len() as u64, "session"),
            states.join(", "),
            counted(self.launches, "launch"),
            counted(self.steps, "step"),
            cost_in_words(
                self.agent_cost_usd,
                self.launches_without_cost,
                self.hook_sessions
            )
        )
    }

    pub fn to_text(&self, since: &str, place: &Place) -> String {
        let mut text = format!("Since {since}: {}.", self.totals());
        let pressing = self.sessions.partition_point(|timeline| {
            urgency(timeline.account.standing.state) < urgency(State::Finished)
        });
        for timeline in self.sessions.iter().take(pressing + LISTED_ENDED_SESSIONS) {
            text += &format!("\n\n{}", timeline.account.to_text(place));
        }
        if let more @ 1.. = self
            .sessions
            .len()
            .saturating_sub(pressing + LISTED_ENDED_SESSIONS)
        {
            text += &format!("\n\nand {more} more that have ended; --json lists them all");
        }
        let stops = self.would_have_stopped.iter().map(|stop| {
            format!(
                "{}  {}: {}\n            after it: {}",
                short_id(&stop.id),
                stop.title,
                single_line(&stop.why),
                stop.aftermath()
            )
        });
        let providers = self
            .providers
            .iter()
            .map(|(name, provider)| format!("{name}: {}", provider.totals()));
        text + &section("Shadow would have stopped", stops) + &section("Providers", providers)
    }
}

fn section(title: &str, items: impl ExactSizeIterator<Item = String>) -> String {
    let count = items.len();
    let lines: String = items
        .take(LISTED)
        .map(|item| format!("\n  {item}"))
        .collect();
    match count {
        0 => String::new(),
        1..=LISTED => format!("\n\n{title} ({count}){lines}"),
        _ => format!(
            "\n\n{title} ({count}){lines}\n  and {} more; --json lists them all",
            count - LISTED
        ),
    }
}

impl Unenforced {
    pub fn aftermath(&self) -> String {
        let time = figures::time(self.ms_after);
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
