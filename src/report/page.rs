//! The overview as one page, which runs no script and loads nothing.

use super::local_time;
use super::overview::{Event, Overview, Timeline};
use super::overview_text::hold_words;
use crate::ledger::short_id;
use maud::{DOCTYPE, Markup, PreEscaped, html};

const MAX_SESSIONS: usize = 200;
const MAX_EVENTS: usize = 1000;
const MAX_NOTES: usize = 5;
const LEGEND: [(&str, &str); 8] = [
    ("step ok", "step"),
    ("step failed", "failed step"),
    ("step warning", "repeating"),
    ("step stuck", "stuck"),
    ("mark launch", "launch"),
    ("mark warned", "warning"),
    ("mark unenforced", "shadow would stop"),
    ("mark held", "hold"),
];

/// Its class and its words.
fn drawn(event: &Event) -> Option<(&'static str, String)> {
    Some(match event {
        Event::Step(step) => {
            let class = match &*step.level {
                "stuck" => "step stuck",
                "warning" => "step warning",
                _ if step.failed => "step failed",
                _ => "step ok",
            };
            (
                class,
                format!(
                    "{}{}",
                    step.label,
                    if step.failed { " (failed)" } else { "" }
                ),
            )
        }
        Event::Receipt(receipt) => {
            let class = match () {
                () if receipt.held => "mark held",
                () if receipt.is_unenforced() => "mark unenforced",
                () if receipt.is_warning() => "mark warned",
                () if receipt.is_launch() => "mark launch",
                () if receipt.reason == "verified" => "mark verified",
                () => return None,
            };
            (
                class,
                format!("{} ({})", receipt.summary, short_id(&receipt.id)),
            )
        }
    })
}

fn timeline(session: &Timeline) -> Markup {
    let hidden = session.events.len().saturating_sub(MAX_EVENTS);
    let events: Vec<_> = session.events[hidden..]
        .iter()
        .filter_map(|event| Some((local_time(event.at()), drawn(event)?)))
        .collect();
    let notes: Vec<_> = events
        .iter()
        .filter(|(_, (class, _))| class.starts_with("mark") && *class != "mark launch")
        .collect();
    html! {
        article {
            h3 { (session.name) @if session.is_held { " " span.badge { "waiting" } } }
            p.quiet { (session.worktree) " · " (session.totals()) @if hidden > 0 { " · the first " (hidden) " events are not drawn" } }
            div.timeline role="img" aria-label=(session.totals()) {
                @for (time, (class, words)) in &events { i class=(class) title={ (time) " " (words) } {} }
            }
            @for (time, (class, words)) in &notes[notes.len().saturating_sub(MAX_NOTES)..] {
                p.note { i class=(class) {} time { (time) } span { (words) } }
            }
        }
    }
}

pub fn render(overview: &Overview, since: &str) -> String {
    let mut sessions: Vec<&Timeline> = overview.sessions.iter().collect();
    sessions.sort_by_key(|session| !session.is_held);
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
                p.quiet { "Since " (since) ": " (overview.totals()) "." }
                h2 { "Waiting for a person" }
                @if overview.holds.is_empty() { p.quiet { "No hold is open." } }
                @for [id, session, worktree, why] in overview.holds.iter().map(hold_words) {
                    article.hold {
                        h3 { (session) " " span.quiet { (worktree) } }
                        p { (why) }
                        p { code { "jev show " (id) } " " code { "jev approve " (id) } }
                    }
                }
                @if !overview.would_have_stopped.is_empty() {
                    h2 { "Shadow would have stopped" }
                    table {
                        tr { th { "Session" } th { "Why" } th { "What came after" } }
                        @for stop in overview.would_have_stopped.iter().take(MAX_SESSIONS) {
                            tr { td { (stop.session) } td { (stop.why) " " code { (short_id(&stop.id)) } } td { (stop.aftermath()) } }
                        }
                    }
                }
                h2 { "Sessions" }
                p.legend { @for (class, words) in LEGEND { span { i class=(class) {} (words) } } }
                @for session in sessions.iter().take(MAX_SESSIONS) { (timeline(session)) }
                @if sessions.len() > MAX_SESSIONS { p.quiet { (sessions.len() - MAX_SESSIONS) " older sessions are not drawn." } }
                @if !overview.providers.is_empty() {
                    h2 { "Providers" }
                    table { @for (name, provider) in &overview.providers { tr { th { (name) } td { (provider.totals()) } } } }
                }
            }
        }
    };
    crate::text::terminal::printable(&page.into_string())
}
