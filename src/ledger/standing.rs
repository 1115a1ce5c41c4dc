//! Where each session stands now, from its records and from whether its process lives.

use super::outcomes::decode;
use super::sessions::decode_state;
use super::{Changes, LaunchResult, Phase, Receipt, State, StepRow, Tables, Turns, variant};
use crate::policy::{Hold, Tested};
use crate::system::{self, Millis, identity::ProcessId};
use crate::text::hash;
use anyhow::{Result, bail, ensure};
use serde::Serialize;

/// A shorter one that fits several receipts could fit a session by chance.
const SHORTEST_SESSION_PREFIX: usize = 6;
const DAY_MS: Millis = 24 * 60 * 60 * 1000;
/// An agent that has left no record for this long is no longer looked for.
const LONGEST_SILENT_LIFE_MS: Millis = 7 * DAY_MS;
/// A turn whose agent cannot be looked for is lost after this long without an event.
const LONGEST_SILENT_TURN_MS: Millis = 60 * 60 * 1000;
/// The launch under way has no tests yet, and a few before it may have been waited out.
const LATEST_RESULTS: u32 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Driver {
    Run,
    Wrap,
    Hooks,
    /// It has launched nothing.
    #[default]
    None,
}

#[derive(Default)]
pub struct Standing {
    pub session: i64,
    /// What people call it by.
    pub id: String,
    pub name: String,
    pub title: String,
    pub worktree: String,
    pub driver: Driver,
    pub state: State,
    /// How it ended, as a sentence.
    pub detail: String,
    pub waits_until: Option<Millis>,
    pub holds: Vec<Hold>,
    /// What a person types to go on.
    pub command: Option<String>,
    /// Of the run, or else of the agent, while it lives.
    pub process: Option<ProcessId>,
    /// The receipt of the launch that the state is from.
    pub launch: Option<String>,
    pub launches: u32,
    pub steps: u64,
    pub last_step: Option<StepRow>,
    pub tested: Option<Tested>,
    pub turns: Option<Turns>,
    pub changes: Option<Changes>,
    /// The last launch that `changes` covers.
    pub changes_until: Option<u32>,
    pub cost_usd: Option<f64>,
    /// Those that `cost_usd` leaves out.
    pub launches_without_a_cost: u32,
    pub started_at: Millis,
    pub last_at: Millis,
    /// Under `jev run`, without the time between runs.
    pub time_ms: Millis,
}

pub enum Identified {
    Receipt(Box<Receipt>),
    Session(Box<Standing>),
}

struct Launch {
    receipt: String,
    process: ProcessId,
    phase: Phase,
    started_at: Millis,
    ended_at: Option<Millis>,
    has_exited: bool,
    result: Option<LaunchResult>,
}

/// The time tells it from a session with the same number in an earlier ledger.
fn public_id(session: i64, started_at: Millis) -> String {
    format!("{:08x}", hash(format!("{session} {started_at}")) as u32)
}

impl Tables<'_> {
    /// The sessions that are live, held, or were active `since`, the latest first.
    pub fn standings(&self, since: Millis) -> Result<Vec<Standing>> {
        let sql = "SELECT id FROM sessions WHERE held = 1
            UNION ALL SELECT id FROM sessions WHERE held = 0 AND last_at >= ?1";
        let mut statement = self.0.prepare(sql)?;
        let rows = statement.query_map([since], |row| row.get(0))?;
        let mut sessions: Vec<i64> = rows.collect::<Result<_, _>>()?;
        sessions.extend(self.alive_but_silent(since)?);
        let standings = sessions.into_iter().map(|session| self.standing(session));
        let mut standings: Vec<Standing> = standings.collect::<Result<_>>()?;
        standings.sort_by_key(|standing| std::cmp::Reverse((standing.last_at, standing.session)));
        Ok(standings)
    }

    pub fn standings_of_the_last_day(&self) -> Result<Vec<Standing>> {
        self.standings(system::now() - DAY_MS)
    }

    fn alive_but_silent(&self, since: Millis) -> Result<Vec<i64>> {
        let sql = "SELECT id, pid, process_start FROM sessions CROSS JOIN launches
            ON launches.rowid = (SELECT rowid FROM launches WHERE session = id ORDER BY started_at DESC LIMIT 1)
            WHERE held = 0 AND last_at >= ? AND last_at < ? AND phase != 'over' AND process_start NOT NULL";
        let mut statement = self.0.prepare(sql)?;
        let mut rows = statement.query([system::now() - LONGEST_SILENT_LIFE_MS, since])?;
        let mut sessions = Vec::new();
        while let Some(row) = rows.next()? {
            let (session, pid, started) = row.try_into()?;
            if (ProcessId { pid, started }).is_alive() {
                sessions.push(session);
            }
        }
        Ok(sessions)
    }

    /// People take an id from the log or from the status.
    pub fn identify(&self, prefix: &str) -> Result<Identified> {
        let error = match self.receipt_by_prefix(prefix) {
            Ok(receipt) => return Ok(Identified::Receipt(receipt.into())),
            Err(error) => error,
        };
        let is_long_enough = prefix.trim().len() >= SHORTEST_SESSION_PREFIX;
        match is_long_enough
            .then(|| self.session_by_prefix(prefix))
            .transpose()?
        {
            Some(Some(standing)) => Ok(Identified::Session(standing.into())),
            _ => Err(error),
        }
    }

    /// The session whose id starts with `prefix`, if there is one.
    pub fn session_by_prefix(&self, prefix: &str) -> Result<Option<Standing>> {
        let prefix = prefix.trim().to_ascii_lowercase();
        ensure!(
            !prefix.is_empty(),
            "the id is empty; `jev status` lists ids"
        );
        let mut statement = self.0.prepare("SELECT id, started_at FROM sessions")?;
        let mut rows = statement.query([])?;
        let mut found = None;
        while let Some(row) = rows.next()? {
            let (session, started_at) = row.try_into()?;
            if public_id(session, started_at).starts_with(&prefix)
                && found.replace(session).is_some()
            {
                bail!("several sessions have an id that starts with {prefix}; type more of it");
            }
        }
        found.map(|session| self.standing(session)).transpose()
    }

    pub fn standing(&self, session: i64) -> Result<Standing> {
        let sql = "SELECT name, ifnull(title, name), worktree, command, started_at, last_at, iif(held, state, NULL), turns,
            key IS NULL FROM sessions WHERE id = ?";
        let row = self
            .0
            .prepare_cached(sql)?
            .query_row([session], |row| row.try_into())?;
        let (name, title, worktree, command, started_at, last_at, state, turns, has_ended) = row;
        let state: Option<String> = state;
        let last_step = self.latest_steps(session, 0..=Millis::MAX, 1)?.pop();
        let mut standing = Standing {
            id: public_id(session, started_at),
            holds: match state {
                Some(json) => decode_state(session, &json)?.holds,
                None => Vec::new(),
            },
            state: State::Finished,
            steps: self.step_count(session)?,
            last_at: last_step
                .as_ref()
                .map_or(last_at, |step| step.at.max(last_at)),
            turns: decode(turns),
            session,
            name,
            title,
            worktree,
            command,
            started_at,
            last_step,
            ..Standing::default()
        };
        match self.deciding_launch(session)? {
            Some(launch) => {
                self.add_up_launches(&mut standing)?;
                standing.read_launch(launch);
            }
            None if standing.turns.is_some() || standing.steps > 0 => {
                standing.read_turns(has_ended)
            }
            None => {}
        }
        let is_launched = standing.state.is_live() && standing.driver != Driver::Hooks;
        if let Some(hold) = standing.holds.last().filter(|_| !is_launched) {
            standing.state = State::Held;
            standing.detail = hold.detail.clone();
        }
        Ok(standing)
    }

    /// The latest that is alive, since two runs may share a session. Otherwise the latest.
    fn deciding_launch(&self, session: i64) -> Result<Option<Launch>> {
        const MOST_SIDE_BY_SIDE: u32 = 16;
        let sql = "SELECT receipt, pid, process_start, phase, started_at, exit_status NOT NULL, result, ended_at
            FROM launches WHERE session = ? ORDER BY started_at DESC LIMIT ?";
        let mut statement = self.0.prepare_cached(sql)?;
        let mut rows = statement.query([session, MOST_SIDE_BY_SIDE.into()])?;
        let mut latest = None;
        while let Some(row) = rows.next()? {
            let phase = variant(row, "phase")?;
            let process = ProcessId {
                pid: row.get(1)?,
                started: row.get(2)?,
            };
            if latest.is_some() && (phase == Phase::Over || !process.is_alive()) {
                continue;
            }
            let launch = Launch {
                receipt: row.get(0)?,
                started_at: row.get(4)?,
                has_exited: row.get(5)?,
                result: decode(row.get(6)?),
                ended_at: row.get(7)?,
                process,
                phase,
            };
            if launch.is_alive() {
                return Ok(Some(launch));
            }
            latest.get_or_insert(launch);
        }
        Ok(latest)
    }

    fn add_up_launches(&self, standing: &mut Standing) -> Result<()> {
        let sql = "SELECT count(*), sum(cost_usd), count(*) - count(cost_usd),
            ifnull(sum(max(0, coalesce(result ->> 'overAt', ended_at, started_at) - started_at)), 0)
            FROM launches WHERE session = ?";
        let mut statement = self.0.prepare_cached(sql)?;
        let (launches, cost_usd, without_a_cost, time_ms) =
            statement.query_row([standing.session], |row| row.try_into())?;
        standing.launches = launches;
        standing.cost_usd = cost_usd;
        standing.launches_without_a_cost = without_a_cost;
        standing.time_ms = time_ms;
        for result in self.results(standing.session, LATEST_RESULTS)? {
            standing.tested = result
                .tested
                .or(result.tested_before)
                .or(standing.tested.take());
            if result.changes.is_some() {
                standing.changes = result.changes;
                standing.changes_until = Some(result.number);
            }
        }
        Ok(())
    }
}

impl Launch {
    fn is_alive(&self) -> bool {
        let has_ended = match &self.result {
            Some(result) => result.run_end.is_some(),
            None => self.phase == Phase::Over,
        };
        !has_ended && self.process.is_alive()
    }
}

impl Standing {
    fn read_launch(&mut self, launch: Launch) {
        let is_wrapped = launch.phase == Phase::Unwatched;
        self.driver = if is_wrapped {
            Driver::Wrap
        } else {
            Driver::Run
        };
        self.launch = Some(launch.receipt.clone());
        if is_wrapped {
            self.time_ms = (launch.started_at - self.started_at).max(0);
        }
        if launch.is_alive() {
            self.process = Some(launch.process);
            self.state = match launch.phase {
                Phase::Verifying => State::Verifying,
                Phase::Waiting => State::Waiting,
                Phase::Unwatched | Phase::Running | Phase::Over => State::Running,
            };
            let wait = launch
                .result
                .as_ref()
                .and_then(|result| result.wait.as_ref());
            if let Some(wait) = wait.filter(|_| self.state == State::Waiting) {
                self.waits_until = Some(wait.until);
                self.detail = wait.why.clone();
            }
            let over_at = launch.result.and_then(|result| result.over_at);
            let counted_until = over_at.or(launch.ended_at).unwrap_or(launch.started_at);
            self.time_ms += (system::now() - counted_until).max(0);
            return;
        }
        let (state, detail) = match launch.result.map(|result| result.run_end) {
            Some(Some(end)) => (end.state, end.detail),
            _ if is_wrapped => (
                State::Finished,
                "the agent has exited, and the wrap does not see how".into(),
            ),
            None if launch.has_exited => (State::Finished, String::new()),
            _ => {
                let detail = format!(
                    "jev was killed in launch {}, or the machine went down",
                    self.launches
                );
                (State::Lost, detail)
            }
        };
        self.state = state;
        self.detail = detail;
    }

    fn read_turns(&mut self, has_ended: bool) {
        let turns = self.turns.clone().unwrap_or_default();
        self.driver = Driver::Hooks;
        if self.title == self.name {
            let client = Some(&*turns.client).filter(|client| !client.is_empty());
            self.title = format!("{}, with no prompt seen", client.unwrap_or("an agent"));
        }
        self.last_at = self.last_at.max(turns.at);
        self.tested = turns.tested.last().cloned();
        self.changes = turns.changes;
        self.time_ms = (self.last_at - self.started_at).max(0);
        self.process = turns.agent.filter(|agent| !has_ended && agent.is_alive());

        // An agent may go on with no prompt, as after a task in the background.
        let has_stepped_since = self
            .last_step
            .as_ref()
            .is_some_and(|step| step.at > turns.at);
        let in_a_turn = match turns.state {
            _ if has_stepped_since => Some(State::Running),
            state @ (State::Running | State::Verifying) => Some(state),
            _ => None,
        };
        let is_there = match turns.agent {
            Some(_) => self.process.is_some(),
            None => system::now() - self.last_at < LONGEST_SILENT_TURN_MS,
        };
        (self.state, self.detail) = match (in_a_turn.filter(|_| !has_ended), turns.verified) {
            (Some(state), _) if is_there => (state, String::new()),
            (Some(_), _) => (
                State::Lost,
                "its hooks fell silent in the middle of a turn".into(),
            ),
            (None, Some(claim)) if in_a_turn.is_none() => (State::Verified, claim),
            (None, _) if self.process.is_some() => (State::Waiting, "for the next prompt".into()),
            (None, _) if in_a_turn.is_some() => {
                // The last check is older than the work.
                self.tested = None;
                let detail =
                    "the agent's session ended in the middle of a turn, which was not checked";
                (State::Finished, detail.into())
            }
            (None, _) if has_ended => (State::Finished, "the agent's session has ended".into()),
            (None, _) => (State::Finished, "the agent's turn has ended".into()),
        };
    }
}
