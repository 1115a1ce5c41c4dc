//! Finding out what the transition function needs: the worktree, an answer, a review, a check.

mod proof;
mod start;
mod survey;

use super::checkpoints::{Checkpointer, Occasion};
use super::{Gate, consult, digest, facts::Facts, outside};
use crate::checkpoint::Taken;
use crate::ledger::{Asked, Consultation, Tables, TreeRole};
use crate::policy::loop_stop::{MAX_DIGEST_CHARS, Opinion};
use crate::policy::{Answer, Capabilities, Gathered, Hold, Need, Tree};
use crate::text::Clean;
use crate::verify::{command::CheckRun, command::Verifier, examine::Examined, start::Start};
use crate::worktree::{snapshot::Snapshot, survey::Survey};
use anyhow::Result;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

pub struct Gatherer<'a> {
    gate: &'a Gate,
    pub verifier: Option<Verifier>,
    /// Answers in the model's place.
    pub outside_router: Option<PathBuf>,
    /// The worktree's, unless given.
    pub given_facts: Option<Facts>,
    /// A checkpoint is taken before each launch, and shares the work of the survey.
    pub surveys_for_checkpoints: bool,
    pub checkpointer: Checkpointer<'a>,
    /// A rerun could not put the agent's files back, so nothing may go on.
    pub fatal: Option<anyhow::Error>,
    /// The start goes on from an earlier run's, so the worktree may hold findings already.
    pub has_carried_on: bool,
    start_role: TreeRole,
    /// Whether the working directory is one that git ignores.
    is_ignored: OnceCell<bool>,
    early_survey: Option<Result<Survey>>,
    snapshot: Option<Snapshot>,
    has_diff: Option<bool>,
    start: Option<Start>,
    /// The files of the latest review.
    examined: Examined,
    unstored: Unstored,
}

/// What goes into the ledger with the state that it led to.
#[derive(Default, PartialEq)]
struct Unstored {
    snapshot: bool,
    start: bool,
    /// The session that the start was taken over from, with what is left there.
    start_taken_from: Option<(i64, Option<Start>)>,
    outputs: Vec<u64>,
}

/// What a receipt or a message tells, beyond what the decision needs.
pub struct Details {
    pub model: Consultation,
    pub check: Option<CheckRun>,
    /// The start of a diff from the old tests to the agent's. It is source text, so it is never stored.
    pub test_edits: Option<String>,
}

impl Default for Details {
    fn default() -> Self {
        Self {
            model: Consultation::silent(Opinion::NotAsked),
            check: None,
            test_edits: None,
        }
    }
}

impl Details {
    pub fn with_check(&self, mut asked: Asked) -> Asked {
        if let Some(check) = &self.check {
            let digest = format!("{}\n{}", asked.step_digest, digest::of_check(check));
            asked.step_digest = Clean::new(digest.trim_start()).ends(MAX_DIGEST_CHARS);
        }
        asked
    }
}

impl<'a> Gatherer<'a> {
    pub fn new(gate: &'a Gate, can: Capabilities) -> Self {
        Self {
            gate,
            verifier: None,
            outside_router: None,
            given_facts: None,
            surveys_for_checkpoints: false,
            checkpointer: Checkpointer::new(gate, can.send_back),
            start_role: if can.send_back {
                TreeRole::TurnStart
            } else {
                TreeRole::SessionStart
            },
            is_ignored: OnceCell::new(),
            early_survey: None,
            snapshot: None,
            has_diff: None,
            start: None,
            examined: Examined::default(),
            fatal: None,
            has_carried_on: false,
            unstored: Unstored::default(),
        }
    }

    pub fn gather(
        &mut self,
        need: Need,
        session: Option<i64>,
        holds: &[Hold],
        asked: &dyn Fn() -> Asked,
        gathered: &mut Gathered,
        details: &mut Details,
    ) {
        match need {
            Need::Tree => gathered.tree = Some(self.tree(session).unwrap_or(Tree::UNMEASURED)),
            Need::Answer => gathered.answer = Some(self.answer(&asked(), details)),
            Need::Review => gathered.review = Some(self.review(session)),
            Need::Check => gathered.check = Some(self.check(details)),
            Need::Rerun => gathered.rerun = Some(self.rerun(gathered.review.as_ref(), details)),
            Need::Gone => gathered.gone = Some(self.gone(session, holds)),
        }
    }

    /// The worktree, or outside git the working directory.
    pub fn root(&self) -> Option<&'a Path> {
        self.worktree().or(self.gate.settings.cwd.as_deref())
    }

    pub fn checkpoint(&mut self, session: Option<i64>, occasion: Occasion) -> Option<Taken> {
        self.checkpointer
            .take(self.root()?, session, occasion, false)
    }

    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.snapshot.as_ref()
    }

    pub fn facts(&self) -> Facts {
        self.given_facts
            .clone()
            .unwrap_or_else(|| Facts::of_worktree(self.has_diff))
    }

    pub fn has_unstored(&self) -> bool {
        self.unstored != Unstored::default()
    }

    pub fn store(&self, tables: &Tables, session: Option<i64>) -> Result<()> {
        if let Some(root) = &self.gate.settings.worktree {
            self.unstored
                .outputs
                .iter()
                .try_for_each(|&path| tables.add_output(root, path))?;
        }
        let Some(session) = session else {
            return Ok(());
        };
        if let Some(snapshot) = self.snapshot.as_ref().filter(|_| self.unstored.snapshot) {
            tables.store_tree(session, TreeRole::Latest, snapshot)?;
        }
        if let Some(start) = self.start.as_ref().filter(|_| self.unstored.start) {
            tables.store_tree(session, self.start_role, start)?;
        }
        match &self.unstored.start_taken_from {
            Some((earlier, Some(left))) => {
                tables.store_tree(*earlier, TreeRole::SessionStart, left)
            }
            Some((earlier, None)) => tables.remove_tree(*earlier, TreeRole::SessionStart),
            None => Ok(()),
        }
    }

    pub fn mark_as_stored(&mut self) {
        self.unstored = Unstored::default();
    }

    /// For a new session that goes on from another's snapshot.
    pub fn store_snapshot_anyway(&mut self) {
        self.unstored.snapshot = true;
    }

    fn answer(&self, asked: &Asked, details: &mut Details) -> Answer {
        if let Some(router) = &self.outside_router {
            return Answer::Router(outside::ask(self.gate, router, asked));
        }
        details.model = consult::ask(self.gate, asked, &self.facts());
        details.model.answer()
    }
}
