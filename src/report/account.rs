//! One session's outcome: how it ended, what needs the person, its tests, its changes, and what it spent.

use super::place::Place;
use super::status;
use crate::checkpoint::{Catalog, Checkpoint, SessionTag};
use crate::gate::next_steps;
use crate::ledger::{Changes, Driver, LaunchResult, Standing, State, Tables};
use crate::policy::{Reason, Tested, name_of};
use crate::text::figures::{dollars, time};
use crate::text::{counted, some_of, terminal::single_line};
use anyhow::Result;
use serde_json::{Value, json};

const MOST_LAUNCHES: u32 = 200;
/// Of a longer trend, the text has the end.
const LISTED_POINTS: usize = 40;

pub struct Account {
    pub standing: Standing,
    results: Vec<LaunchResult>,
    pub checkpoints: Vec<Checkpoint>,
    /// The id of the best checkpoint.
    pub best: Option<String>,
    /// The same, if the session went on to something worse.
    best_left_behind: Option<Checkpoint>,
}

/// One run of the verify command.
pub struct Point<'a> {
    /// The launch or the turn that it followed. `None` before the first.
    pub after: Option<u32>,
    pub tested: &'a Tested,
}

/// A sentence, and a command that goes with it.
pub struct Line {
    pub words: String,
    pub command: Option<String>,
}

impl Line {
    fn of(words: impl Into<String>) -> Self {
        Self {
            words: words.into(),
            command: None,
        }
    }

    fn with(words: impl Into<String>, command: String) -> Self {
        Self {
            words: words.into(),
            command: Some(command),
        }
    }
}

impl Account {
    pub fn gather(tables: &Tables, standing: Standing, catalog: Option<&Catalog>) -> Result<Self> {
        let tag = SessionTag::of(&standing);
        let checkpoints = catalog.iter().flat_map(|catalog| catalog.of_session(&tag));
        Ok(Self {
            results: tables.results(standing.session, MOST_LAUNCHES)?,
            checkpoints: checkpoints.cloned().collect(),
            best: catalog.and_then(|catalog| Some(catalog.best(&tag)?.id.clone())),
            best_left_behind: catalog.and_then(|catalog| catalog.best_left_behind(&tag).cloned()),
            standing,
        })
    }

    pub fn trend(&self) -> Vec<Point<'_>> {
        let mut points = Vec::new();
        for result in &self.results {
            if let Some(tested) = result.tested_before.as_ref().filter(|_| points.is_empty()) {
                points.push(Point {
                    after: None,
                    tested,
                });
            }
            let after = Some(result.number);
            points.extend(result.tested.as_ref().map(|tested| Point { after, tested }));
        }
        let checks = self.standing.turns.iter().flat_map(|turns| &turns.tested);
        for (number, tested) in (1..).zip(checks) {
            points.push(Point {
                after: Some(number),
                tested,
            });
        }
        points
    }

    /// Each under its label, in the order in which a person asks.
    pub fn rows(&self, place: &Place) -> Vec<(&'static str, Vec<Line>)> {
        let state = self.standing.state;
        let mut rows = vec![
            (
                if state.is_live() { "now" } else { "ended" },
                vec![self.ending()],
            ),
            ("for you", self.needs()),
            ("tests", self.tests(place)),
            ("changed", vec![self.changes(place)]),
            ("spent", vec![Line::of(self.spent())]),
        ];
        rows.retain(|(_, lines)| !lines.is_empty());
        rows
    }

    pub fn to_text(&self, place: &Place) -> String {
        let standing = &self.standing;
        let mut text = format!(
            "{}  {}  ({})",
            standing.id,
            single_line(&standing.title),
            place.short(&standing.worktree)
        );
        for (label, lines) in self.rows(place) {
            for (index, line) in lines.iter().enumerate() {
                let label = if index == 0 { label } else { "" };
                text += &format!("\n  {label:<8} {}", single_line(&line.words));
                if let Some(command) = &line.command {
                    text += &format!(": {}", single_line(command));
                }
            }
        }
        text
    }

    pub fn to_json(&self) -> Value {
        let point = |point: &Point| {
            json!({
                "after": point.after,
                "passed": point.tested.passed,
                "isBlocked": point.tested.is_blocked,
                "tests": status::tests_json(point.tested),
            })
        };
        let mut json = status::to_json(&self.standing);
        json["trend"] = self.trend().iter().map(point).collect();
        json["best"] = json!(self.best);
        json["changes"] = json!(self.standing.changes);
        json["timeMs"] = json!(self.standing.time_ms);
        json
    }

    fn ending(&self) -> Line {
        let standing = &self.standing;
        let mut words = name_of(standing.state);
        if let Some(hold) = standing
            .holds
            .last()
            .filter(|_| standing.state == State::Held)
        {
            words += &format!(" ({})", name_of(hold.cause.reason()));
        }
        if standing.state.is_live() && standing.launches > 0 {
            words += &format!(", in launch {}", standing.launches);
        }
        if let Some(until) = standing.waits_until {
            words += &format!(", until {}", super::local_time(until));
        }
        if !standing.detail.is_empty() {
            words += &format!(": {}", standing.detail);
        }
        Line::of(words)
    }

    fn needs(&self) -> Vec<Line> {
        let standing = &self.standing;
        let mut lines = Vec::new();
        for hold in &standing.holds {
            if standing.state != State::Held || standing.holds.len() > 1 {
                lines.push(Line::of(format!("an open hold: {}", hold.detail)));
            }
            let steps = next_steps(hold).into_iter();
            lines.extend(steps.map(|(words, command)| Line::with(words, command)));
        }
        let has_failed = self
            .results
            .last()
            .is_some_and(|result| result.trouble.is_some());
        let is_unfinished = match standing.state {
            State::Lost | State::Stopped => true,
            State::Finished => has_failed,
            _ => false,
        };
        if is_unfinished {
            lines.push(match &standing.command {
                Some(command) => Line::with("to go on", command.clone()),
                None => Line::of("start the agent again, if there is more to do"),
            });
        }
        if lines.is_empty() {
            lines.push(Line::of("nothing"));
        }
        lines
    }

    fn tests(&self, place: &Place) -> Vec<Line> {
        let mut lines = Vec::new();
        if let Some(mut words) = trend_in_words(&self.trend()) {
            lines.push(match &self.best_left_behind {
                Some(best) if self.standing.state != State::Verified => {
                    words += &format!("; best is {}", best.moment());
                    let restore = format!("jev restore {}", best.id);
                    Line::with(words, place.command_in(&self.standing.worktree, &restore))
                }
                _ => Line::of(words),
            });
        } else if self.standing.driver != Driver::None {
            lines.push(Line::of("not run by jev"));
        }
        let troubles: Vec<String> = self.results.iter().filter_map(trouble_of).collect();
        if !troubles.is_empty() {
            lines.push(Line::of(some_of(troubles.iter())));
        }
        lines
    }

    fn changes(&self, place: &Place) -> Line {
        let standing = &self.standing;
        let mut words = match &standing.changes {
            Some(changes) => changes_in_words(changes),
            None => "not measured".into(),
        };
        if let Some(number) = standing
            .changes_until
            .filter(|&last| last < standing.launches)
        {
            words += &format!(", up to launch {number}");
        }
        let is_nothing = standing
            .changes
            .as_ref()
            .is_some_and(|changes| changes.files == 0)
            && standing
                .changes_until
                .is_none_or(|last| last == standing.launches);
        match self.checkpoints.first().filter(|_| !is_nothing) {
            Some(first) => {
                let diff = format!("jev diff {}", first.id);
                Line::with(
                    words + "; look",
                    place.command_in(&standing.worktree, &diff),
                )
            }
            None => Line::of(words),
        }
    }

    fn spent(&self) -> String {
        let standing = &self.standing;
        let launches = counted(standing.launches, "launch");
        let (steps, time) = (counted(standing.steps, "step"), time(standing.time_ms));
        let cost = cost_in_words(
            standing.cost_usd,
            standing.launches_without_a_cost.into(),
            0,
        );
        match standing.driver {
            Driver::Run if standing.steps == 0 => {
                format!("{time}, {launches}, no step seen, {cost}")
            }
            Driver::Run => format!("{time}, {launches}, {steps}, {cost}"),
            Driver::Hooks => format!("{time} from its first event to its last, {steps}, {cost}"),
            Driver::Wrap => format!("{launches}; the wrap sees no time, steps or cost"),
            Driver::None => "nothing was launched".into(),
        }
    }
}

/// A sum says what it leaves out.
pub fn cost_in_words(usd: Option<f64>, launches_without: u64, hook_sessions: u64) -> String {
    let Some(usd) = usd else {
        return "cost unknown".into();
    };
    let mut left_out = Vec::new();
    if launches_without > 0 {
        left_out.push(counted(launches_without, "launch"));
    }
    if hook_sessions > 0 {
        left_out.push(counted(hook_sessions, "session") + " under hooks");
    }
    match left_out.is_empty() {
        true => dollars(usd),
        false => format!(
            "{}, not counting {} with no known cost",
            dollars(usd),
            left_out.join(" and ")
        ),
    }
}

/// How many tests failed, if that is what the command's result comes to.
pub fn failing(tested: &Tested) -> Option<u32> {
    match tested.passed {
        true => Some(0),
        false => tested.tests.failed.filter(|&failed| failed > 0),
    }
}

fn trend_in_words(points: &[Point]) -> Option<String> {
    let has_counts = points
        .iter()
        .any(|point| point.tested.tests.failed.is_some());
    let executed_at_first = points.first()?.tested.tests.executed();
    let word = |point: &Point| {
        let word = match (has_counts, failing(point.tested), point.tested.passed) {
            (true, Some(failed), _) => failed.to_string(),
            (true, None, _) => "?".into(),
            (false, _, true) => "passed".into(),
            (false, _, false) => "failed".into(),
        };
        let executed = point.tested.tests.executed();
        let ran_fewer = executed.is_some() && executed < executed_at_first;
        match (point.tested.is_blocked, ran_fewer) {
            (true, _) => word + "*",
            (false, true) => word + "!",
            (false, false) => word,
        }
    };
    let listed = &points[points.len().saturating_sub(LISTED_POINTS)..];
    let start = match listed.first()?.after {
        None => "from the start: ".into(),
        Some(1) => String::new(),
        Some(number) => format!("from launch {number}: "),
    };
    let words: Vec<String> = listed.iter().map(word).collect();
    let mut text = start + &words.join(", ") + if has_counts { " failing" } else { "" };
    let mut keys = Vec::new();
    if words.iter().any(|word| word.ends_with('*')) {
        keys.push("* with a finding");
    }
    if words.iter().any(|word| word.ends_with('!')) {
        keys.push("! fewer tests ran than at first");
    }
    if words.iter().any(|word| word.starts_with('?')) {
        keys.push("? failed with no count");
    }
    if !keys.is_empty() {
        text += &format!(" ({})", keys.join(", "));
    }
    Some(text)
}

fn trouble_of(result: &LaunchResult) -> Option<String> {
    let mut what = Vec::new();
    what.extend(result.trouble.map(|reason| match reason {
        Reason::Stuck => "was stuck".into(),
        Reason::AgentError => "failed".into(),
        reason => format!("was cut short ({})", name_of(reason)),
    }));
    if result.rolled_back_to.is_some() {
        what.push(match result.has_commits_left {
            true => "was rolled back, but for its commits".into(),
            false => "was rolled back".into(),
        });
    }
    (!what.is_empty()).then(|| format!("launch {} {}", result.number, what.join(" and ")))
}

fn changes_in_words(changes: &Changes) -> String {
    let mut words = match changes.files {
        0 => "no file".into(),
        files => {
            let more = if files > changes.paths.len() as u64 {
                ", …"
            } else {
                ""
            };
            let lines = match changes.lines {
                Some([added, removed]) => format!("+{added} -{removed} lines"),
                None => "too many to count lines".into(),
            };
            format!(
                "{} ({}{more}), {lines}",
                counted(files, "file"),
                changes.paths.join(", ")
            )
        }
    };
    match changes.commits {
        Some(0) => words += ", no commit",
        Some(commits) => words += &format!(", {}", counted(commits, "commit")),
        None => {}
    }
    words
}
