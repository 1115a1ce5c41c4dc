//! What happened in a window of time, across all worktrees.

use super::{account::Account, status::urgency};
use crate::checkpoint::{Catalog, Stores};
use crate::ledger::{Activity, Driver, Kind, Standing, StepRow, Tables};
use crate::system::{self, Millis};
use crate::text::figures::percentile;
use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};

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
    /// What that sum leaves out.
    pub launches_without_cost: u64,
    pub hook_sessions: u64,
    /// Open now, however old.
    pub holds: Vec<Value>,
    pub would_have_stopped: Vec<Unenforced>,
    pub providers: IndexMap<String, Provider>,
    /// Those that need a person first, and otherwise the latest.
    pub sessions: Vec<Timeline>,
}

/// A session's first stop that was only logged, and what came after it.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Unenforced {
    pub id: String,
    pub session: String,
    #[serde(skip)]
    pub title: String,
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

pub struct Timeline {
    /// Of the whole session.
    pub account: Account,
    /// Those in the window, oldest first.
    pub events: Vec<Event>,
}

impl Serialize for Timeline {
    /// Its counts are of the window, as the overview's are.
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let standing = &self.account.standing;
        let (mut launches, mut steps, mut failed_steps, mut cost_usd) = (0, 0, 0, None);
        for event in &self.events {
            match event {
                Event::Step(step) => {
                    steps += 1;
                    failed_steps += u64::from(step.failed);
                }
                Event::Receipt(receipt) => {
                    launches += u64::from(receipt.is_launch());
                    add(&mut cost_usd, receipt.agent_cost_usd);
                }
            }
        }
        let mut json = self.account.to_json();
        json["launches"] = json!(launches);
        json["steps"] = json!(steps);
        json["failedSteps"] = json!(failed_steps);
        json["agentCostUsd"] = json!(cost_usd);
        json["isHeld"] = json!(!standing.holds.is_empty());
        json.serialize(serializer)
    }
}

/// What a report is about.
pub struct Scope {
    pub since: Millis,
    pub worktree: Option<String>,
    pub stores: Option<Stores>,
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

    /// The run or the turn went on in spite of some trouble.
    pub fn is_recovery(&self) -> bool {
        let is_trouble = matches!(
            &*self.reason,
            "stuck" | "tampering" | "agent_error" | "regressed" | "quota" | "outage"
        );
        self.kind.is_decision() && self.choice == "continue" && is_trouble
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
            session: self.account.standing.name.clone(),
            title: self.account.standing.title.clone(),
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

/// Those that are live or held, that ended in the window, or that have events in it.
fn standings<'a>(
    tables: &Tables,
    since: Millis,
    with_events: impl Iterator<Item = &'a i64>,
) -> Result<Vec<Standing>> {
    let mut standings = tables.standings(since)?;
    let known: HashSet<i64> = standings.iter().map(|standing| standing.session).collect();
    for &session in with_events.filter(|session| !known.contains(session)) {
        standings.push(tables.standing(session)?);
    }
    Ok(standings)
}

impl Overview {
    pub fn gather(tables: &Tables, scope: &Scope) -> Result<Self> {
        let mut overview = Self {
            since: system::iso_time(scope.since),
            ..Self::default()
        };
        let mut events = IndexMap::<i64, Vec<Event>, rustc_hash::FxBuildHasher>::default();
        tables.each_step(scope.since, |session, step| {
            events.entry(session).or_default().push(Event::Step(step));
        })?;
        tables.each_activity(scope.since, |receipt| match receipt.session {
            Some(session) => events
                .entry(session)
                .or_default()
                .push(Event::Receipt(receipt.into())),
            None if scope.worktree.is_some() => {}
            None => {
                overview.count(&receipt);
                let stop = receipt.is_unenforced().then(|| Unenforced::of(&receipt));
                overview.would_have_stopped.extend(stop);
            }
        })?;

        let is_in_scope = |worktree: &str| {
            scope
                .worktree
                .as_ref()
                .is_none_or(|wanted| wanted == worktree)
        };
        let mut catalogs = HashMap::<String, Option<Catalog>>::new();
        for standing in standings(tables, scope.since, events.keys())? {
            if !is_in_scope(&standing.worktree) {
                continue;
            }
            let catalog = catalogs
                .entry(standing.worktree.clone())
                .or_insert_with_key(|worktree| scope.stores.as_ref()?.catalog(worktree.as_ref()));
            overview.add(Timeline {
                events: events.swap_remove(&standing.session).unwrap_or_default(),
                account: Account::gather(tables, standing, catalog.as_ref())?,
            });
        }
        let mut holds = tables.holds()?;
        holds.retain(|open| is_in_scope(&open.worktree));
        overview.holds = holds.iter().map(super::hold_json).collect();
        overview.sessions.sort_by_key(|timeline| {
            let standing = &timeline.account.standing;
            let last_at = timeline.events.last().map_or(standing.last_at, Event::at);
            (urgency(standing.state), std::cmp::Reverse(last_at))
        });
        overview
            .would_have_stopped
            .sort_by_key(|stop| std::cmp::Reverse((stop.steps_after, stop.ms_after)));
        for provider in overview.providers.values_mut() {
            [provider.median_ms, provider.p95_ms] =
                [50, 95].map(|rank| percentile(&mut provider.times, rank));
        }
        Ok(overview)
    }

    fn add(&mut self, mut timeline: Timeline) {
        timeline.events.sort_by_key(Event::at);
        let (mut launches, mut costs) = (0_u64, 0);
        for event in &timeline.events {
            match event {
                Event::Step(_) => self.steps += 1,
                Event::Receipt(receipt) => {
                    launches += u64::from(receipt.is_launch());
                    costs += u64::from(receipt.agent_cost_usd.is_some());
                    self.count(receipt);
                }
            }
        }
        self.launches_without_cost += launches.saturating_sub(costs);
        self.hook_sessions += u64::from(timeline.account.standing.driver == Driver::Hooks);
        self.would_have_stopped.extend(timeline.unenforced());
        self.sessions.push(timeline);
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
