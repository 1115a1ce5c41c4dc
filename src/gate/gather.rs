//! Finding out what the transition function needs: the worktree, an answer, a review, a check.

use super::checkpoints::{Checkpointer, Occasion};
use super::{Gate, consult, digest, facts::Facts, outside, own_output};
use crate::checkpoint::{Stores, Taken};
use crate::ledger::{Asked, Consultation, Tables, TreeRole};
use crate::policy::idle::Change;
use crate::policy::loop_stop::{MAX_DIGEST_CHARS, Opinion};
use crate::policy::{Answer, Capabilities, Check, Gathered, Need, Review, Tree};
use crate::review::baseline::{Baseline, Site};
use crate::stuck::{self, step::Step};
use crate::system::{self, signals};
use crate::text::Clean;
use crate::verify::{command::CheckRun, command::Verifier, start::Start};
use crate::worktree::own_files::path_hash;
use crate::worktree::snapshot::Snapshot;
use crate::worktree::survey::{self, Author, Survey};
use anyhow::Result;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::time::Instant;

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
    start_role: TreeRole,
    /// Whether the working directory is one that git ignores.
    is_ignored: OnceCell<bool>,
    early_survey: Option<Result<Survey>>,
    snapshot: Option<Snapshot>,
    has_diff: Option<bool>,
    start: Option<Start>,
    unstored: Unstored,
}

/// What goes into the ledger with the state that it led to.
#[derive(Default, PartialEq)]
struct Unstored {
    snapshot: bool,
    start: bool,
    outputs: Vec<u64>,
}

/// What a receipt or a message tells, beyond what the decision needs.
pub struct Details {
    pub model: Consultation,
    pub check: Option<CheckRun>,
}

impl Default for Details {
    fn default() -> Self {
        Self {
            model: Consultation::silent(Opinion::NotAsked),
            check: None,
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
            unstored: Unstored::default(),
        }
    }

    pub fn gather(
        &mut self,
        need: Need,
        session: Option<i64>,
        asked: &dyn Fn() -> Asked,
        gathered: &mut Gathered,
        details: &mut Details,
    ) {
        match need {
            Need::Tree => gathered.tree = Some(self.tree(session).unwrap_or(Tree::UNMEASURED)),
            Need::Answer => gathered.answer = Some(self.answer(&asked(), details)),
            Need::Review => gathered.review = Some(self.review(session)),
            Need::Check => gathered.check = Some(self.check(session, details)),
        }
    }

    /// Lets git work while the ledger opens.
    pub fn start_survey(&mut self) {
        let root = self.gate.settings.worktree.as_deref();
        self.early_survey = root.map(|root| self.new_survey(root, Author::Anyone));
    }

    fn new_survey(&mut self, root: &Path, author: Author) -> Result<Survey> {
        self.checkpointer.forget_survey();
        if !self.surveys_for_checkpoints {
            return Survey::start(root);
        }
        let survey = Survey::start_for_a_checkpoint(root);
        if author == Author::Anyone {
            self.checkpointer.work_beside_a_survey(root);
        }
        survey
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

    /// From here on, changes are the agent's.
    pub fn begin(&mut self, session: Option<i64>, occasion: Occasion) {
        let Some(root) = self.worktree() else {
            self.checkpoint(session, occasion);
            return self.begin_with(Baseline::without_a_checkpoint);
        };
        match self.checkpointer.take(root, session, occasion, true) {
            Some(taken) => self.begin_with(|_| Ok(Baseline::Checkpoint(taken.checkpoint.id))),
            None => self.begin_with(Baseline::without_a_checkpoint),
        }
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
        Ok(())
    }

    pub fn mark_as_stored(&mut self) {
        self.unstored = Unstored::default();
    }

    /// For a new session that goes on from another's snapshot.
    pub fn store_snapshot_anyway(&mut self) {
        self.unstored.snapshot = true;
    }

    /// A hash of the working directory, if that is below the worktree's root.
    fn subfolder(&self) -> Option<u64> {
        let settings = &self.gate.settings;
        settings
            .cwd
            .as_deref()
            .filter(|cwd| Some(*cwd) != settings.worktree.as_deref())
            .map(path_hash)
    }

    /// A folder that an enclosing repository ignores is outside git.
    fn worktree(&self) -> Option<&'a Path> {
        let settings = &self.gate.settings;
        let root = settings.worktree.as_deref()?;
        let probe = || {
            self.subfolder().is_some() && settings.cwd.as_deref().is_some_and(survey::is_ignored)
        };
        (!*self.is_ignored.get_or_init(probe)).then_some(root)
    }

    fn tree(&mut self, session: Option<i64>) -> Option<Tree> {
        let root = self.gate.settings.worktree.as_deref()?;
        let stored = session.and_then(|session| {
            let read = |tables: &Tables| {
                Ok((
                    tables.tree(session, TreeRole::Latest)?,
                    tables.latest_launch_pid(session)?,
                ))
            };
            self.gate.read(read).ok()
        });
        let (stored_snapshot, pid): (Option<Snapshot>, _) = stored.unwrap_or_default();
        let previous = match self.unstored.snapshot {
            true => self.snapshot.clone().or(stored_snapshot),
            false => stored_snapshot.or_else(|| self.snapshot.clone()),
        };
        if previous
            .as_ref()
            .is_some_and(|previous| previous.visible_folder == self.subfolder())
        {
            let _ = self.is_ignored.set(false);
        }
        let now = self.survey(previous.as_ref(), Author::Anyone)?;
        Some(Tree {
            content: Some(now.work()),
            change: previous.map_or(Change::Work, |previous| now.change_from(&previous, root)),
            is_busy: pid.is_some_and(system::is_another_live_process),
        })
    }

    fn survey(&mut self, previous: Option<&Snapshot>, author: Author) -> Option<&Snapshot> {
        let early = self.early_survey.take();
        let root = self.worktree()?;
        let survey = early.unwrap_or_else(|| self.new_survey(root, author));
        let own = own_output::own_files(self.gate, root);
        let mut surveyed = self
            .gate
            .tolerate(survey.and_then(|survey| survey.finish(previous, &own, author)))?;
        surveyed.snapshot.visible_folder = self.subfolder();
        self.unstored.snapshot |= previous != Some(&surveyed.snapshot);
        self.unstored.outputs.extend(surveyed.new_outputs);
        self.has_diff = Some(surveyed.has_diff);
        if self.surveys_for_checkpoints {
            self.checkpointer.note_survey(surveyed.status);
        }
        Some(self.snapshot.insert(surveyed.snapshot))
    }

    fn answer(&self, asked: &Asked, details: &mut Details) -> Answer {
        if let Some(router) = &self.outside_router {
            return Answer::Router(outside::ask(self.gate, router, asked));
        }
        details.model = consult::ask(self.gate, asked, &self.facts());
        details.model.answer()
    }

    fn begin_with(&mut self, take: impl FnOnce(&Path) -> Result<Baseline>) {
        let Some(verifier) = &self.verifier else {
            return;
        };
        let mut start = Start::default();
        start.baseline = self
            .worktree()
            .and_then(|root| self.gate.tolerate(take(root)));
        start.add_scripts(verifier, self.worktree());
        self.start = Some(start);
        self.unstored.start = true;
    }

    /// Says whether the start is on record.
    pub fn load_start(&mut self, session: Option<i64>) -> bool {
        if let (None, Some(session), Some(verifier)) = (&self.start, session, &self.verifier)
            && let Ok(Some(mut start)) = self
                .gate
                .read(|tables| tables.tree::<Start>(session, self.start_role))
        {
            self.unstored.start = start.add_scripts(verifier, self.worktree());
            self.start = Some(start);
        }
        self.start.is_some()
    }

    fn review(&mut self, session: Option<i64>) -> Review {
        if !self.load_start(session) {
            // The start was missed, so everything uncommitted counts as the agent's.
            self.begin_with(|root| Baseline::at_revision(root, None));
        }
        let (Some(start), Some(verifier)) = (&self.start, &self.verifier) else {
            return Review::default();
        };
        let site = self.worktree().map(|root| Site {
            root,
            stores: Stores::in_folder(self.gate.settings.env.state_folder()).ok(),
            own: own_output::own_files(self.gate, root),
        });
        let is_work = |path: &str| {
            let is_ours = site
                .as_ref()
                .is_some_and(|site| site.own.includes(site.root, path.as_ref()));
            !is_ours
                && !self
                    .snapshot
                    .as_ref()
                    .is_some_and(|snapshot| snapshot.leaves_out(path))
        };
        let mut review = start.review(verifier, site.as_ref(), is_work);
        // A turn's review says nothing of what came before the turn.
        review.scope ^= self.start_role as u64;
        review
    }

    fn check(&mut self, session: Option<i64>, details: &mut Details) -> Check {
        let Some(verifier) = &self.verifier else {
            return Check::default();
        };
        signals::watch_for_interruption();
        let started = Instant::now();
        self.checkpointer.forget_survey();
        let run = verifier.run();
        let took = started.elapsed();
        let was_interrupted = signals::received().is_some();
        let before = self.snapshot.clone();
        let content_after = before.and_then(|before| {
            self.survey(Some(&before), Author::VerifyCommand)
                .map(Snapshot::work)
        });
        // A session starts from what its first check leaves.
        if !was_interrupted && !self.load_start(session) {
            self.begin(session, Occasion::BeforeLaunch);
        }
        let output = Step {
            output: Some((&*run.output).into()),
            ..Step::default()
        };
        let check = Check {
            passed: run.passed,
            result: run.result.to_string(),
            output_hash: stuck::result_hash(&output),
            was_interrupted,
            took,
            content_after,
        };
        details.check = Some(run);
        check
    }
}
