//! The start and the end of an agent's turn.

use super::Hook;
use crate::agents::hook::Reply;
use crate::config::{Settings, Variables, main_checkout};
use crate::gate::checkpoints::Occasion;
use crate::ledger::{SessionName, State, Text};
use crate::policy::{Action, Event, Mode, Spent, Turn};
use crate::text::Clean;
use crate::verify::{command::Verifier, protect::Protected};
use std::time::Duration;

pub const DEFAULT_VERIFY_TIMEOUT_S: u32 = 540;
const KEPT_PROMPT_UNITS: usize = 2000;

/// The command that the user's config keeps under the nearest enclosing project path.
pub(super) fn verifier(settings: &Settings, variables: &Variables) -> Option<Verifier> {
    settings.cwd.as_deref()?.ancestors().find_map(|folder| {
        let entry = settings.user.projects.get(folder)?;
        let seconds = entry.verify_timeout_s.unwrap_or(DEFAULT_VERIFY_TIMEOUT_S);
        Some(Verifier {
            command: entry.verify.clone()?,
            folder: folder.into(),
            timeout: Duration::from_secs(seconds.into()),
            protected: Protected::of(settings, &[]),
            search_path: variables.path.clone(),
            ..Verifier::default()
        })
    })
}

impl Hook<'_> {
    /// Some agents report no prompt when they run headless, so the first turn begins here.
    pub(super) fn session_start(&mut self) -> Option<Reply> {
        let session = self.keep(|_, session| Ok(session.id))?;
        self.record_the_start(false);
        let is_resumed = self.engine.gatherer.load_start(Some(session));
        self.note_the_worktree(!is_resumed);
        None
    }

    pub(super) fn takes_checkpoints(&self) -> bool {
        self.gate.mode != Mode::Shadow || self.engine.gatherer.verifier.is_some()
    }

    fn note_the_worktree(&mut self, begins_a_turn: bool) {
        if begins_a_turn && self.engine.gatherer.verifier.is_some() {
            self.engine
                .gatherer
                .begin(self.engine.session, Occasion::Prompt);
            self.engine.store_gathered();
        } else if self.takes_checkpoints() {
            self.engine.checkpoint(Occasion::Prompt);
        }
    }

    /// What was changed between two turns is not the agent's doing.
    pub(super) fn prompt(&mut self, text: &str) -> Option<Reply> {
        let text = Clean::new(text).ends(KEPT_PROMPT_UNITS);
        let names_the_session = self.is_alone();
        self.keep(|tables, session| {
            if names_the_session {
                tables.offer_title(session.id, &text)?;
            }
            tables.store_text(session.id, Text::Prompt, &text)
        })?;
        self.record_the_start(true);
        let reply = self.answer(Event::Prompt, &Clean::default());
        self.note_the_worktree(self.engine.state().turn == Turn::Begun);
        reply
    }

    fn begin_if_it_came_from_the_main_checkout(&mut self) {
        let gatherer = &mut self.engine.gatherer;
        if !gatherer.load_start(self.engine.session)
            && let Some(main) = self
                .gate
                .settings
                .worktree
                .as_deref()
                .and_then(main_checkout)
        {
            gatherer.begin_as_in(&SessionName::given(&main, self.event.session));
        }
    }

    pub(super) fn stop(&mut self, identity: Option<String>) -> Option<Reply> {
        if self.engine.gatherer.verifier.is_none() {
            self.record_the_stop(None);
            return None;
        }
        self.keep(|_, _| Ok(()))?;
        self.begin_if_it_came_from_the_main_checkout();
        let reported = self.apply(Event::StopReported { identity }, &Clean::default());
        if !matches!(reported.outcome.action, Action::Proceed(_)) {
            return None;
        }
        self.record(|turns| turns.state = State::Verifying);
        let done = Event::DoneClaimed {
            spent: Spent::default(),
        };
        let proof = self.apply(done, &Clean::default());
        self.record_the_stop(Some(&proof));
        self.reply(&proof)
    }
}
