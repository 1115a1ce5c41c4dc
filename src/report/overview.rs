//! What happened in a window of time, across all worktrees.

use crate::ledger::{Activity, Kind, StepRow, Tables};
use crate::system::{self, Millis};
use crate::text::figures::percentile;
use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

/// A longer silence is a pause, and not an agent at work.
const LONGEST_GAP: Millis = 60 * 60 * 1000;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    pub since: String,
    pub receipts: u64,
    pub launches: u64,
    pub steps: u64,
    pub warnings: u64,
    pub held: u64,
    pub agent_cost_usd: Option<f64>,
    /// Open now, however old.
    pub holds: Vec<Value>,
    pub would_have_stopped: Vec<Unenforced>,
    pub providers: IndexMap<String, Provider>,
    /// The latest first.
    pub sessions: Vec<Timeline>,
}

/// A session's first stop that was only logged, and what came after it.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Unenforced {
    pub id: String,
    pub session: String,
    pub reason: String,
    pub why: String,
    pub launches_after: u64,
    pub steps_after: u64,
    pub ms_after: Millis,
    pub cost_usd_after: Option<f64>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Provider {
    pub calls: u64,
    pub failures: u64,
    pub median_ms: Option<f64>,
    pub p95_ms: Option<f64>,
    pub cost_usd: Option<f64>,
    #[serde(skip)]
    times: Vec<f64>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    pub name: String,
    pub worktree: String,
    pub launches: u64,
    pub steps: u64,
    pub failed_steps: u64,
    pub agent_cost_usd: Option<f64>,
    pub is_held: bool,
    #[serde(skip)]
    pub events: Vec<Event>,
}

pub enum Event {
    Step(StepRow),
    Receipt(Box<Activity>),
}

impl Event {
    pub fn at(&self) -> Millis {
        match self {
            Self::Step(step) => step.at,
            Self::Receipt(receipt) => receipt.at,
        }
    }
}

impl Activity {
    pub fn is_launch(&self) -> bool {
        matches!(self.kind, Kind::Launch | Kind::Run) && !self.held
    }

    pub fn is_warning(&self) -> bool {
        matches!(&*self.reason, "repeating" | "self_approval") && !self.held
    }

    pub fn is_unenforced(&self) -> bool {
        let holds = matches!(&*self.choice, "stop" | "escalate") && self.reason != "verified";
        self.kind.is_decision() && holds && !self.held && !self.is_warning()
    }
}

/// Unknown stays unknown.
fn add(sum: &mut Option<f64>, cost: Option<f64>) {
    *sum = sum
        .iter()
        .copied()
        .chain(cost)
        .reduce(|sum, cost| sum + cost);
}

impl Timeline {
    fn unenforced(&self) -> Option<Unenforced> {
        let (place, stop) =
            self.events
                .iter()
                .enumerate()
                .find_map(|(place, event)| match event {
                    Event::Receipt(receipt) if receipt.is_unenforced() => Some((place, receipt)),
                    _ => None,
                })?;
        let mut found = Unenforced {
            session: self.name.clone(),
            ..Unenforced::of(stop)
        };
        let (mut last, mut quiet_ms) = (stop.at, 0);
        for event in &self.events[place + 1..] {
            let gap = event.at() - std::mem::replace(&mut last, event.at());
            quiet_ms += if gap > LONGEST_GAP { gap } else { 0 };
            match event {
                Event::Step(step) => found.steps_after += u64::from(step.at > stop.at),
                Event::Receipt(receipt) => {
                    found.launches_after += u64::from(receipt.is_launch());
                    // The launch that was under way counts by the share of its time that came after.
                    let share = receipt
                        .duration_ms
                        .map_or(1.0, |ms| (receipt.at - stop.at) as f64 / ms.max(1) as f64);
                    add(
                        &mut found.cost_usd_after,
                        receipt.agent_cost_usd.map(|cost| cost * share.min(1.0)),
                    );
                }
            }
        }
        Some(Unenforced {
            ms_after: last - stop.at - quiet_ms,
            ..found
        })
    }
}

impl Unenforced {
    fn of(stop: &Activity) -> Self {
        let (id, reason, why) = (stop.id.clone(), stop.reason.clone(), stop.summary.clone());
        Self {
            id,
            reason,
            why,
            launches_after: stop.is_launch().into(),
            ..Self::default()
        }
    }
}

impl Overview {
    pub fn gather(tables: &Tables, since: Millis) -> Result<Self> {
        let mut overview = Self {
            since: system::iso_time(since),
            ..Self::default()
        };
        let mut sessions = IndexMap::<i64, Timeline, rustc_hash::FxBuildHasher>::default();
        tables.each_step(since, |session, step| {
            let timeline = sessions.entry(session).or_default();
            overview.steps += 1;
            timeline.steps += 1;
            timeline.failed_steps += u64::from(step.failed);
            timeline.events.push(Event::Step(step));
        })?;
        tables.each_activity(since, |receipt| {
            overview.count(&receipt);
            let Some(session) = receipt.session else {
                return overview
                    .would_have_stopped
                    .extend(receipt.is_unenforced().then(|| Unenforced::of(&receipt)));
            };
            let timeline = sessions.entry(session).or_default();
            timeline.launches += u64::from(receipt.is_launch());
            add(&mut timeline.agent_cost_usd, receipt.agent_cost_usd);
            timeline.events.push(Event::Receipt(receipt.into()));
        })?;
        let holds = tables.holds()?;
        for (session, mut timeline) in sessions {
            (timeline.name, timeline.worktree) = tables.session_title(session)?;
            timeline.is_held = holds.iter().any(|open| open.session_id == session);
            timeline.events.sort_by_key(Event::at);
            overview.would_have_stopped.extend(timeline.unenforced());
            overview.sessions.push(timeline);
        }
        overview.holds = holds.iter().map(super::hold_json).collect();
        overview
            .sessions
            .sort_by_key(|timeline| std::cmp::Reverse(timeline.events.last().map(Event::at)));
        overview
            .would_have_stopped
            .sort_by_key(|stop| std::cmp::Reverse((stop.steps_after, stop.ms_after)));
        for provider in overview.providers.values_mut() {
            [provider.median_ms, provider.p95_ms] =
                [50, 95].map(|rank| percentile(&mut provider.times, rank));
        }
        Ok(overview)
    }

    fn count(&mut self, receipt: &Activity) {
        self.receipts += 1;
        self.launches += u64::from(receipt.is_launch());
        self.warnings += u64::from(receipt.is_warning());
        self.held += u64::from(receipt.held);
        add(&mut self.agent_cost_usd, receipt.agent_cost_usd);
        if let Some(name) = &receipt.provider {
            let provider = self.providers.entry(name.clone()).or_default();
            provider.calls += 1;
            provider.failures += u64::from(receipt.model_failed);
            provider.times.extend(receipt.model_ms);
            add(&mut provider.cost_usd, receipt.model_cost_usd);
        }
    }
}
