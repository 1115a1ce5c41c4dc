//! Sharing a budget among the sections of a briefing.

use super::candidates::Hint;
use super::row::BRIEFING_TITLE;
use super::{Options, Session, history::Entry, names, nodes::Node, sections};
use crate::text::budget;

pub struct Material<'a> {
    pub session: &'a Session,
    pub history: &'a [Entry],
    pub nodes: &'a [Node],
    /// Best first, each with its text.
    pub hints: &'a [(Hint, String)],
    pub options: &'a Options,
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Task,
    Constraints,
    Changes,
    Errors,
    Kept,
    Summaries,
    Latest,
}

/// In the order printed, with each one's first share of the budget. What one leaves goes to the others.
const SECTIONS: [(Section, &str, f64); 7] = [
    (Section::Task, "Task", 0.2),
    (Section::Constraints, "Constraints", 0.09),
    (Section::Changes, "Changed", 0.07),
    (Section::Errors, "Errors", 0.08),
    (Section::Kept, "Kept by the model", 0.3),
    (Section::Summaries, "Earlier", 0.06),
    (Section::Latest, "Latest steps", 0.0),
];
const NAMES_HEADING: &str = "## Names seen\n";
/// Enough to say something of the task, a constraint or an error, if the budget has it.
const LEAST_ROOM: usize = 200;

impl Material<'_> {
    fn render(&self, at: usize, task: &str, room: usize) -> String {
        let (history, (section, title, _)) = (self.history, SECTIONS[at]);
        let heading = format!("## {title}\n");
        let room = room.saturating_sub(heading.len());
        let body = match section {
            Section::Task => sections::task(history, room),
            Section::Constraints => sections::constraints(history, task, room),
            Section::Changes => sections::changes(history, room),
            Section::Errors => sections::errors(history, room),
            Section::Kept => {
                let room = room.min(self.options.hint_budget_tokens.saturating_mul(4));
                sections::kept(self.hints, self.options.truncate_head_chars, room)
            }
            Section::Summaries => sections::summaries(self.nodes, room),
            Section::Latest => sections::latest(history, room),
        };
        if body.trim().is_empty() {
            String::new()
        } else {
            heading + &body
        }
    }

    pub fn briefing(&self, tokens: usize) -> String {
        let header = format!(
            "{BRIEFING_TITLE} ({})\nAll that is cut is archived: `jev expand ID --session {}` opens an [ID], and \
             `jev grep PHRASE` with that session searches.\n",
            if self.hints.is_empty() {
                "deterministic ranking, no model"
            } else {
                "ranked with a model"
            },
            self.session.handle()
        );
        let whole = tokens * 4;
        let room = whole - budget::size(&header);
        let share = |share: f64| (whole as f64 * share) as usize;
        let used = |parts: &[String]| parts.iter().map(|part| budget::size(part)).sum::<usize>();
        let mut parts: [String; 7] = Default::default();
        let [task, constraints, changes, errors, kept, summaries, latest] =
            std::array::from_fn(|at| at);

        for at in [task, errors, constraints] {
            let allowed = share(SECTIONS[at].2)
                .max(LEAST_ROOM.min(room / 3 + 8))
                .min(room - used(&parts));
            parts[at] = self.render(at, &parts[task], allowed);
        }
        let retained = share(self.options.retain_ratio);
        for at in [changes, summaries, kept] {
            parts[at] = self.render(
                at,
                "",
                share(SECTIONS[at].2).min((room - used(&parts)).saturating_sub(retained)),
            );
        }
        let ranked = names::ranked(self.history);
        let list = |parts: &[String], room: usize| {
            let room = room.min(whole / 3).saturating_sub(NAMES_HEADING.len() + 1);
            let names = names::listed(&ranked, &parts.concat(), room);
            if names.is_empty() {
                names
            } else {
                format!("{NAMES_HEADING}{names}\n")
            }
        };
        let for_names = list(&parts, (room - used(&parts)).saturating_sub(retained)).len();
        parts[latest] = self.render(latest, "", room - used(&parts) - for_names);
        let for_names = list(&parts, room - used(&parts)).len();
        for at in [task, constraints, errors, changes, kept, latest, summaries] {
            let allowed = room - for_names - used(&parts) + budget::size(&parts[at]);
            let wider = self.render(at, &parts[task], allowed);
            if at == constraints || wider.len() > parts[at].len() {
                parts[at] = wider;
            }
        }
        let briefing = header + &parts.concat() + &list(&parts, room - used(&parts));
        // Taking text out of its surroundings can make it look like a secret, and the mark may be longer.
        budget::start(&crate::text::Clean::new(briefing), whole).into_owned()
    }
}
