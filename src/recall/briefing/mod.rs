//! Sharing a budget among the sections of a briefing.

mod errors;
mod folder;
mod plan;
mod requests;
mod sections;
mod steps;

pub use folder::shorten_paths;
pub use sections::summaries;
pub use steps::step;

use super::candidates::Hint;
use super::row::BRIEFING_TITLE;
use super::{Options, Session, history::Entry, names, nodes::Node};
use crate::text::{Clean, budget};
use Section::{Changes, ClientsSummary, Errors, Kept, Latest, Plan, Rules, Summaries, Task};
use std::collections::BTreeMap;

pub struct Material<'a> {
    pub session: &'a Session,
    pub history: &'a [Entry],
    /// What was taken from the start of the paths in it.
    pub folder: Option<&'a str>,
    pub nodes: &'a [Node],
    /// Best first, each with its text.
    pub hints: &'a [(Hint, String)],
    pub options: &'a Options,
}

/// In the order printed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Task,
    Rules,
    ClientsSummary,
    Plan,
    Changes,
    Errors,
    Kept,
    Summaries,
    Latest,
}

impl Section {
    /// With its first share of the budget. What one leaves goes to the others.
    fn title(self) -> (&'static str, f64) {
        match self {
            Task => ("Task", 0.22),
            Rules => ("Constraints", 0.06),
            ClientsSummary => ("The client's last summary", 0.08),
            Plan => ("Plan", 0.08),
            Changes => ("Changed", 0.05),
            Errors => ("Errors that still stand", 0.07),
            Kept => ("Kept by the model", 0.3),
            Summaries => ("Earlier", 0.04),
            Latest => ("Latest steps", 0.0),
        }
    }
}

const NAMES_HEADING: &str = "## Names seen\n";
const SHARE_OF_NAMES: f64 = 0.2;
/// Enough to say something of the task, a constraint or an error, if the budget has it.
const LEAST_ROOM: usize = 200;

/// A briefing as far as it is written. Sizes are in quarters of a token.
struct Draft<'a> {
    material: &'a Material<'a>,
    requests: Vec<requests::Request<'a>>,
    parts: BTreeMap<Section, String>,
    room: usize,
}

impl Draft<'_> {
    fn left(&self) -> usize {
        self.room
            .saturating_sub(self.parts.values().map(|part| budget::size(part)).sum())
    }

    fn part(&self, section: Section) -> &str {
        self.parts.get(&section).map_or("", |part| part)
    }

    fn text(&self) -> String {
        self.parts.values().map(String::as_str).collect()
    }

    fn render(&self, section: Section, room: usize) -> String {
        let Material {
            history,
            nodes,
            hints,
            options,
            ..
        } = self.material;
        let heading = format!("## {}\n", section.title().0);
        let room = room.saturating_sub(heading.len());
        let body = match section {
            Task => requests::task(&self.requests, history, room),
            Rules => requests::rules(&self.requests, history, self.part(Task), room),
            ClientsSummary => sections::clients_summary(history, room),
            Plan => plan::plan(history, requests::id_of_the_current(&self.requests), room),
            Changes => sections::changes(history, room),
            Errors => errors::standing(history, room),
            Kept => {
                let room = room.min(options.hint_budget_tokens.saturating_mul(4));
                sections::kept(hints, options.truncate_head_chars, room)
            }
            Summaries => sections::summaries(nodes, room),
            Latest => steps::latest(history, room),
        };
        if body.trim().is_empty() {
            String::new()
        } else {
            heading + &body
        }
    }

    fn write(&mut self, section: Section, room: usize) {
        self.parts.insert(section, self.render(section, room));
    }

    /// Those that the sections do not show.
    fn names(&self, ranked: &[&str], room: usize) -> String {
        let names = names::listed(
            ranked,
            &self.text(),
            room.saturating_sub(NAMES_HEADING.len() + 1),
        );
        if names.is_empty() {
            names
        } else {
            format!("{NAMES_HEADING}{names}\n")
        }
    }
}

impl Material<'_> {
    fn header(&self, whole: usize) -> String {
        let ranking = if self.hints.is_empty() {
            "deterministic ranking, no model"
        } else {
            "ranked with a model"
        };
        let folder = self
            .folder
            .map(|folder| format!("Paths start at {folder}\n"));
        format!(
            "{BRIEFING_TITLE} ({ranking})\nAll that is cut is archived: `jev expand ID --session {}` opens an [ID], and \
             `jev grep PHRASE` with that session searches.\n{}",
            self.session.handle(),
            budget::ends(&folder.unwrap_or_default(), whole / 8),
        )
    }

    pub fn briefing(&self, tokens: usize) -> String {
        let whole = tokens * 4;
        let share = |share: f64| (whole as f64 * share) as usize;
        let header = self.header(whole);
        let room = whole - budget::size(&header);
        let mut draft = Draft {
            material: self,
            requests: requests::of(self.history),
            parts: BTreeMap::new(),
            room,
        };
        for section in [Task, Errors, Rules] {
            let least = LEAST_ROOM.min(room / 3 + 8);
            draft.write(
                section,
                share(section.title().1).max(least).min(draft.left()),
            );
        }
        let for_the_latest = share(self.options.retain_ratio);
        for section in [Plan, Changes, ClientsSummary, Summaries, Kept] {
            draft.write(
                section,
                share(section.title().1).min(draft.left().saturating_sub(for_the_latest)),
            );
        }
        let ranked = names::ranked(self.history);
        let names =
            |draft: &Draft, room: usize| draft.names(&ranked, room.min(share(SHARE_OF_NAMES)));
        let for_names = names(&draft, draft.left().saturating_sub(for_the_latest)).len();
        draft.write(Latest, draft.left().saturating_sub(for_names));
        let for_names = names(&draft, draft.left()).len();
        for section in [
            Task,
            Rules,
            Errors,
            Plan,
            ClientsSummary,
            Changes,
            Kept,
            Latest,
            Summaries,
        ] {
            let had = draft.part(section);
            let wider = draft.render(
                section,
                draft.left().saturating_sub(for_names) + budget::size(had),
            );
            // A wider task may show a rule, which then needs no line of its own.
            if section == Rules || wider.len() > had.len() {
                draft.parts.insert(section, wider);
            }
        }
        let briefing = header + &draft.text() + &names(&draft, draft.left());
        // Taking text out of its surroundings can make it look like a secret, and the mark may be longer.
        budget::start(&Clean::new(briefing), whole).into_owned()
    }
}
