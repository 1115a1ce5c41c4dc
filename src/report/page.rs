//! The overview as one page, which runs no script and loads nothing.

use super::account::{Account, Point, failing};
use super::overview::{Event, Overview, Timeline};
use super::{local_time, place::Place};
use crate::checkpoint::{Checkpoint, Why};
use crate::ledger::{State, short_id};
use crate::policy::name_of;
use crate::system::Millis;
use maud::{DOCTYPE, Markup, PreEscaped, html};

const MAX_SESSIONS: usize = 200;
const MAX_EVENTS: usize = 1000;
const MAX_NOTES: usize = 20;
const MAX_BARS: usize = 40;
const TALLEST_BAR_PX: u32 = 40;
const LEGEND: [(&str, &str); 11] = [
    ("step ok", "step"),
    ("step failed", "failed step"),
    ("step warning", "repeating"),
    ("step stuck", "stuck"),
    ("mark launch", "launch"),
    ("mark checkpoint", "checkpoint"),
    ("mark best", "best checkpoint"),
    ("mark warned", "warning"),
    ("mark recovered", "recovery"),
    ("mark unenforced", "shadow would stop"),
    ("mark held", "hold"),
];

/// One thing on a timeline.
struct Mark {
    at: Millis,
    class: &'static str,
    words: String,
    /// The test result that stands beside it.
    label: Option<String>,
    /// It is also spelt out under the timeline.
    is_noted: bool,
}

fn mark_of_event(event: &Event) -> Option<Mark> {
    let (class, words) = match event {
        Event::Step(step) => {
            let class = match &*step.level {
                "stuck" => "step stuck",
                "warning" => "step warning",
                _ if step.failed => "step failed",
                _ => "step ok",
            };
            let failure = if step.failed { " (failed)" } else { "" };
            (class, format!("{}{failure}", step.label))
        }
        Event::Receipt(receipt) => {
            let classes = [
                (receipt.held, "mark held"),
                (receipt.is_unenforced(), "mark unenforced"),
                (receipt.is_warning(), "mark warned"),
                (receipt.is_recovery(), "mark recovered"),
                (receipt.is_launch(), "mark launch"),
                (receipt.reason == "verified", "mark verified"),
            ];
            let (_, class) = classes.into_iter().find(|(applies, _)| *applies)?;
            (
                class,
                format!("{} ({})", receipt.summary, short_id(&receipt.id)),
            )
        }
    };
    Some(Mark {
        is_noted: matches!(class, "mark recovered" | "mark unenforced"),
        at: event.at(),
        label: None,
        class,
        words,
    })
}

fn mark_of_checkpoint(checkpoint: &Checkpoint, account: &Account) -> Mark {
    let is_best = account.best.as_ref() == Some(&checkpoint.id);
    let when = match checkpoint.why {
        Why::Start | Why::Launch => checkpoint.moment(),
        why => name_of(why),
    };
    Mark {
        at: checkpoint.at,
        class: if is_best {
            "mark best"
        } else {
            "mark checkpoint"
        },
        words: format!("{when}: jev restore {}", checkpoint.id),
        label: checkpoint.tested.as_ref().map(|tested| tested.brief()),
        is_noted: false,
    }
}

fn timeline(session: &Timeline, since: Millis) -> Markup {
    let account = &session.account;
    let checkpoints = account
        .checkpoints
        .iter()
        .filter(|checkpoint| checkpoint.at >= since);
    let mut marks: Vec<Mark> = session.events.iter().filter_map(mark_of_event).collect();
    marks.extend(checkpoints.map(|checkpoint| mark_of_checkpoint(checkpoint, account)));
    marks.sort_by_key(|mark| mark.at);
    let hidden = marks
        .drain(..marks.len().saturating_sub(MAX_EVENTS))
        .count();
    let notes: Vec<&Mark> = marks.iter().filter(|mark| mark.is_noted).collect();
    html! {
        @if hidden > 0 { p.quiet { "The first " (hidden) " events are not drawn." } }
        div.timeline role="img" aria-label="The session's steps, checkpoints and decisions" {
            @for mark in &marks {
                i class=(mark.class) title={ (local_time(mark.at)) " " (mark.words) } {}
                @if let Some(label) = &mark.label { span.result { (label) } }
            }
        }
        @if !notes.is_empty() {
            details {
                summary.quiet { "Recoveries, and stops that were not enforced" }
                @for mark in &notes[notes.len().saturating_sub(MAX_NOTES)..] {
                    p.note { i class=(mark.class) {} time { (local_time(mark.at)) } span { (mark.words) } }
                }
            }
        }
    }
}

/// A bar for each run of the verify command, as tall as its failing tests are many.
fn trend(points: &[Point]) -> Markup {
    let points = &points[points.len().saturating_sub(MAX_BARS)..];
    let most = points
        .iter()
        .filter_map(|point| failing(point.tested))
        .max();
    let most = u64::from(most.unwrap_or(0).max(1));
    let bar = |point: &Point| {
        let failed = failing(point.tested);
        let height = failed.map_or(most, u64::from) * u64::from(TALLEST_BAR_PX) / most;
        let class = match (point.tested.is_blocked, point.tested.passed) {
            (true, _) => "bar blocked",
            (false, true) => "bar green",
            (false, false) => "bar red",
        };
        html! {
            div title=(point.tested.brief()) {
                b { @match failed { Some(count) => (count), None => "?" } @if point.tested.is_blocked { "*" } }
                i class=(class) style={ "height:" (height) "px" } {}
                small { @match point.after { Some(number) => (number), None => "start" } }
            }
        }
    };
    html! {
        @if points.len() > 1 {
            div.trend role="img" aria-label="Failing tests after each launch" { @for point in points { (bar(point)) } }
        }
    }
}

fn session(session: &Timeline, since: Millis, place: &Place) -> Markup {
    let account = &session.account;
    let standing = &account.standing;
    let tone = match standing.state {
        State::Held | State::Lost => "red",
        State::Verified => "green",
        State::Running | State::Verifying | State::Waiting => "live",
        State::Finished | State::Stopped => "over",
    };
    html! {
        article class=(tone) {
            h3 {
                span.badge { (name_of(standing.state)) } " " (standing.title) " "
                span.quiet { (place.short(&standing.worktree)) " · " (standing.id) }
            }
            dl {
                @for (label, lines) in account.rows(place) {
                    dt { (label) }
                    dd {
                        @for line in lines {
                            p { (line.words) @if let Some(command) = line.command { ": " code { (command) } } }
                        }
                        @if label == "tests" { (trend(&account.trend())) }
                    }
                }
            }
            (timeline(session, since))
        }
    }
}

pub fn render(overview: &Overview, since: Millis, place: &Place) -> String {
    let sessions = &overview.sessions;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
            title { "jev report" }
            style { (PreEscaped(include_str!("page.css"))) }
            main {
                h1 { "jev report" }
                p.quiet { "Since " (local_time(since)) ": " (overview.totals()) "." }
                p.legend { @for (class, words) in LEGEND { span { i class=(class) {} (words) } } }
                @for timeline in sessions.iter().take(MAX_SESSIONS) { (session(timeline, since, place)) }
                @if sessions.len() > MAX_SESSIONS { p.quiet { (sessions.len() - MAX_SESSIONS) " older sessions are not drawn." } }
                @if !overview.would_have_stopped.is_empty() {
                    h2 { "Shadow would have stopped" }
                    table {
                        tr { th { "Session" } th { "Why" } th { "What came after" } }
                        @for stop in overview.would_have_stopped.iter().take(MAX_SESSIONS) {
                            tr { td { (stop.title) } td { (stop.why) " " code { (short_id(&stop.id)) } } td { (stop.aftermath()) } }
                        }
                    }
                }
                @if !overview.providers.is_empty() {
                    h2 { "Providers" }
                    table { @for (name, provider) in &overview.providers { tr { th { (name) } td { (provider.totals()) } } } }
                }
            }
        }
    };
    crate::text::terminal::printable(&page.into_string())
}
