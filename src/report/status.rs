//! Every session that is live, held or recent, a row each.

use super::place::Place;
use crate::gate::next_commands;
use crate::ledger::{Driver, Standing, State};
use crate::policy::{Tested, name_of};
use crate::system::{self, iso_time};
use crate::text::figures::{dollars, time};
use crate::text::terminal::{one_line, printable};
use anstyle::{AnsiColor, Style};
use console::{Alignment, measure_text_width, pad_str, truncate_str};
use serde_json::{Value, json};

const HEADINGS: [&str; 9] = [
    "ID", "STATE", "WORKTREE", "LAUNCH", "TIME", "STEPS", "TESTS", "COST", "TASK",
];
const STATE_COLUMN: usize = 1;
const LISTED_ENDED: usize = 10;
const WORKTREE_WIDTH: usize = 24;
const DETAIL_UNITS: usize = 300;
const UNKNOWN: &str = "-";

pub fn tests_json(tested: &Tested) -> Value {
    let tests = &tested.tests;
    json!({
        "passed": tests.passed,
        "failed": tests.failed,
        "skipped": tests.skipped,
        "failing": tests.failing,
    })
}

pub fn to_json(standing: &Standing) -> Value {
    let is_wrapped = standing.driver == Driver::Wrap;
    let holds: Vec<&str> = standing.holds.iter().map(|hold| &*hold.id).collect();
    json!({
        "id": standing.id,
        "state": standing.state,
        "worktree": standing.worktree,
        "intent": standing.title,
        "launch": Some(standing.launches).filter(|&count| count > 0),
        "steps": (!is_wrapped).then_some(standing.steps),
        "tests": standing.tested.as_ref().map(tests_json),
        "costUsd": standing.cost_usd,
        "launchesWithoutCost": standing.launches_without_a_cost,
        "name": standing.name,
        "driver": standing.driver,
        "detail": standing.detail,
        "lastCall": standing.last_step.as_ref().map(|step| &step.label),
        "pid": standing.process.map(|process| process.pid),
        "waitsUntil": standing.waits_until.map(iso_time),
        "holds": holds,
        "command": standing.command,
        "started": iso_time(standing.started_at),
        "lastActive": iso_time(standing.last_at),
    })
}

/// What needs a person comes first, and then what is at work.
pub fn urgency(state: State) -> u8 {
    match state {
        State::Held => 0,
        State::Lost => 1,
        State::Running | State::Verifying | State::Waiting => 2,
        State::Verified | State::Finished | State::Stopped => 3,
    }
}

pub fn style_of(state: State) -> Style {
    match state {
        State::Held | State::Lost => AnsiColor::Red.on_default().bold(),
        State::Running | State::Verifying | State::Waiting => AnsiColor::Cyan.on_default(),
        State::Verified => AnsiColor::Green.on_default(),
        State::Finished | State::Stopped => Style::new(),
    }
}

/// With colours. `width` is the terminal's, if there is one. `standings` are sorted by [`urgency`].
pub fn to_text(standings: &[Standing], place: &Place, width: Option<usize>) -> String {
    let pressing =
        standings.partition_point(|standing| urgency(standing.state) < urgency(State::Finished));
    let (listed, rest) = standings.split_at(standings.len().min(pressing + LISTED_ENDED));
    let mut rows = vec![HEADINGS.map(String::from)];
    rows.extend(listed.iter().map(|standing| cells(standing, place)));
    let widths: [usize; 9] = std::array::from_fn(|column| {
        let cells = rows.iter().map(|row| measure_text_width(&row[column]));
        cells.max().unwrap_or(0)
    });
    let fitted = |line: &str| match width {
        Some(width) => truncate_str(line.trim_end(), width, "…").into_owned(),
        None => line.trim_end().into(),
    };
    let line = |row: &[String; 9], style: Style| {
        let mut cells: Vec<String> = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| pad_str(cell, width, Alignment::Left, None).into())
            .collect();
        cells[STATE_COLUMN] = format!("{style}{}{style:#}", cells[STATE_COLUMN]);
        fitted(&cells.join("  "))
    };

    let mut lines = vec![line(&rows[0], Style::new())];
    for (standing, row) in listed.iter().zip(&rows[1..]) {
        lines.push(line(row, style_of(standing.state)));
        lines.extend(remark(standing).map(|remark| fitted(&format!("  {remark}"))));
        lines.extend(
            standing
                .holds
                .iter()
                .map(|hold| format!("  {}", next_commands(hold))),
        );
    }
    if !rest.is_empty() {
        lines.push(format!(
            "and {} more that have ended; --json lists them all",
            rest.len()
        ));
    }
    let can_be_stopped =
        |standing: &Standing| standing.process.is_some() && standing.driver != Driver::Hooks;
    lines.push(match standings.iter().any(can_be_stopped) {
        true => "more: jev report    end one: jev stop ID".into(),
        false => "more: jev report".into(),
    });
    lines.join("\n")
}

fn cells(standing: &Standing, place: &Place) -> [String; 9] {
    let known = |count: u64| {
        if count == 0 {
            UNKNOWN.into()
        } else {
            count.to_string()
        }
    };
    let is_partial = standing.launches_without_a_cost > 0;
    let cost = standing
        .cost_usd
        .map(|cost| dollars(cost) + if is_partial { "+" } else { "" });
    [
        standing.id.clone(),
        name_of(standing.state),
        end_of(&printable(&place.short(&standing.worktree))),
        known(standing.launches.into()),
        match standing.driver {
            Driver::Wrap if !standing.state.is_live() => UNKNOWN.into(),
            Driver::None => UNKNOWN.into(),
            _ => time(standing.time_ms),
        },
        known(standing.steps),
        standing
            .tested
            .as_ref()
            .map_or(UNKNOWN.into(), Tested::brief),
        cost.unwrap_or(UNKNOWN.into()),
        one_line(&standing.title, 80),
    ]
}

/// A path's last parts tell it from the others.
fn end_of(path: &str) -> String {
    let letters: Vec<char> = path.chars().collect();
    match letters.len().checked_sub(WORKTREE_WIDTH) {
        Some(excess @ 1..) => format!("…{}", String::from_iter(&letters[excess + 1..])),
        _ => path.into(),
    }
}

fn remark(standing: &Standing) -> Option<String> {
    match standing.state {
        State::Running => standing.last_step.as_ref().map(|step| {
            let ago = time(system::now() - step.at);
            format!(
                "last call, {ago} ago: {}",
                one_line(&step.label, DETAIL_UNITS)
            )
        }),
        State::Verified => None,
        _ if let Some(until) = standing.waits_until => {
            let why = one_line(&standing.detail, DETAIL_UNITS);
            Some(format!("until {}: {why}", super::local_time(until)))
        }
        _ => Some(one_line(&standing.detail, DETAIL_UNITS)).filter(|detail| !detail.is_empty()),
    }
}
