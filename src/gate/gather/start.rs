//! The start that changes are counted from: taking it, and carrying it from one run to the next.

use super::Gatherer;
use crate::checkpoint::{Stores, Taken};
use crate::gate::{checkpoints::Occasion, own_output};
use crate::ledger::{SessionName, Tables, TreeRole};
use crate::policy::{Finding, Hold, Proof};
use crate::review::baseline::{Baseline, Site};
use crate::system::{self, Millis};
use crate::text::some_of;
use crate::verify::start::Start;
use crate::worktree::reflog;
use anyhow::{Context, Result};
use std::path::Path;

/// A start that a run takes up, with what its session had come to.
struct Earlier {
    start: Start,
    proof: Proof,
    /// If that is not the run's own.
    session: Option<i64>,
}

impl<'a> Gatherer<'a> {
    pub fn site(&self) -> Option<Site<'a>> {
        let root = self.root()?;
        Some(Site {
            root,
            stores: Stores::in_folder(self.gate.settings.env.state_folder()).ok(),
            own: own_output::own_files(self.gate, root),
            is_in_git: self.worktree().is_some(),
        })
    }

    fn stored_start(&self, session: Option<i64>, role: TreeRole) -> Option<Start> {
        let read = |session| self.gate.read(|tables| tables.tree(session, role)).ok();
        read(session?)?
    }

    /// Says whether the start is on record.
    pub fn load_start(&mut self, session: Option<i64>) -> bool {
        if self.start.is_none() {
            self.start = self.stored_start(session, self.start_role);
        }
        self.start.is_some()
    }

    pub fn has_a_start_for_its_command(&mut self, session: Option<i64>) -> bool {
        self.load_start(session);
        self.start
            .as_ref()
            .is_some_and(|start| self.is_for_our_command(start))
    }

    fn is_for_our_command(&self, start: &Start) -> bool {
        let both = self.verifier.as_ref().zip(self.root());
        both.is_some_and(|(verifier, root)| start.is_for(verifier, root))
    }

    /// The one that the hold's findings were found from.
    pub fn start_of(&self, session: Option<i64>, hold: &Hold) -> Option<Start> {
        let of_the_run = || self.stored_start(session, TreeRole::SessionStart);
        let of_the_run = (!hold.by_hook).then(of_the_run).flatten();
        of_the_run.or_else(|| self.stored_start(session, TreeRole::TurnStart))
    }

    /// From here on, changes are the agent's.
    pub fn begin(&mut self, session: Option<i64>, occasion: Occasion) -> Option<Taken> {
        let taken = self
            .checkpointer
            .take(self.root()?, session, occasion, true);
        let baseline = match &taken {
            Some(taken) => Some(Baseline::Checkpoint(taken.checkpoint.id.clone())),
            None => self.in_git(Baseline::without_a_checkpoint),
        };
        self.begin_with(baseline);
        taken
    }

    /// For a turn whose start was missed here, since the agent has come over from that checkout.
    pub fn begin_as_in(&mut self, origin: &SessionName) {
        let read = |tables: &Tables| match tables.session_named(origin)? {
            Some(session) => tables.tree::<Start>(session.id, TreeRole::TurnStart),
            None => Ok(None),
        };
        if let Ok(Some(turn)) = self.gate.read(read) {
            let at_its_start = |root: &Path| {
                Baseline::at_revision(root, reflog::head_at(root, turn.at).as_deref())
            };
            self.begin_with(self.in_git(at_its_start));
        }
    }

    pub(super) fn in_git(&self, take: impl FnOnce(&Path) -> Result<Baseline>) -> Option<Baseline> {
        self.gate.tolerate(take(self.worktree()?))
    }

    pub(super) fn begin_with(&mut self, baseline: Option<Baseline>) {
        let Some((verifier, root)) = self.verifier.as_ref().zip(self.root()) else {
            return;
        };
        let mut start = Start::new(verifier, root, baseline);
        if matches!(self.start_role, TreeRole::TurnStart) {
            start.reflog_length = self.worktree().map(reflog::length);
        }
        self.start = Some(start);
        self.unstored.start = true;
    }

    /// Before a run's agent starts. What agents have left unproven here stays theirs, whatever the task was called.
    /// `proof` is the session's own, from before this run. Returns the checkpoint of the worktree now.
    pub fn open_start(
        &mut self,
        session: Option<i64>,
        proof: Proof,
        is_green: bool,
    ) -> Option<Taken> {
        let own = self.start.take().map(|start| Earlier {
            start,
            proof,
            session: None,
        });
        let earlier = own.or_else(|| self.another_sessions_start(session));
        let taken = self.begin(session, Occasion::BeforeLaunch);
        if let Some(earlier) = earlier {
            self.carry_on(earlier, is_green);
        }
        self.start.as_mut()?.has_failed |= !is_green;
        self.tell_of_idle_globs(taken.as_ref()?);
        taken
    }

    fn another_sessions_start(&self, own: Option<i64>) -> Option<Earlier> {
        let root = self.gate.settings.root().ok()?;
        let find = |tables: &Tables| {
            for session in tables.sessions_with_a_start(root)? {
                let pids = tables.watching_pids(session.id)?;
                if Some(session.id) == own || pids.into_iter().any(system::is_another_live_process)
                {
                    continue;
                }
                let start: Option<Start> = tables.tree(session.id, TreeRole::SessionStart)?;
                let is_ours = |start: &Start| {
                    !start.is_only_for_its_command || self.is_for_our_command(start)
                };
                if let Some(start) = start.filter(is_ours) {
                    return Ok(Some(Earlier {
                        start,
                        proof: session.state()?.proof,
                        session: Some(session.id),
                    }));
                }
            }
            Ok(None)
        };
        self.gate.read(find).ok()?
    }

    /// Replaces the start that has just been taken.
    fn carry_on(&mut self, earlier: Earlier, is_green: bool) -> Option<()> {
        let site = self.site()?;
        let accepted = &earlier.proof.accepted_files;
        let verifier = self.verifier.as_ref()?;
        let mut start = earlier.start.carried_on(verifier, site.root, accepted);
        let checkpoint = self.start.as_ref().and_then(Start::checkpoint);
        let carried = checkpoint
            .zip(earlier.start.baseline.as_ref())
            .map(|(to, from)| from.carry_to(to, &site, accepted));
        let is_loss_accepted = earlier.proof.accepted.contains(&Finding::UNEXAMINED);
        match carried {
            Some(Ok(accepted)) => {
                start.baseline = checkpoint.map(|id| Baseline::Checkpoint(id.into()));
                start.accepted_files.extend(accepted);
            }
            // Our own start stands as it is. If it is lost, the review says so until a person accepts that.
            _ if earlier.session.is_none() && !is_loss_accepted => {}
            _ => return None,
        }
        let is_our_command = self.is_for_our_command(&earlier.start);
        if start.has_failed && (is_green || !is_our_command) {
            start.has_failed = !self.examine(&start, &site).review.test_side.is_empty();
        }
        // Only the command that failed can prove those edits, so its start stays for it.
        start.has_edits_from_another_command = start.has_failed && !is_our_command;
        let mut left = (start.has_edits_from_another_command).then_some(earlier.start);
        if let Some(left) = &mut left {
            left.is_only_for_its_command = true;
        }
        self.start = Some(start);
        self.has_carried_on = true;
        self.unstored.start_taken_from = earlier.session.map(|session| (session, left));
        Some(())
    }

    /// A misspelt glob would protect nothing, in silence.
    fn tell_of_idle_globs(&self, taken: &Taken) {
        let Some(verifier) = &self.verifier else {
            return;
        };
        let entries = taken.manifest.entries.iter();
        let paths = entries.filter_map(|entry| str::from_utf8(&entry.name).ok());
        let globs = verifier.protected.unmatched(paths);
        if !globs.is_empty() {
            self.gate.tell(&format!(
                "no file matches the protected {}, so only a new one can; files that git ignores are not watched",
                some_of(globs.iter())
            ));
        }
    }

    /// For a worktree that the agent made or entered after `launched_at`, and may have changed by now.
    /// `tested` is the commit that the command's first run was on, if it was on nothing else.
    pub fn begin_in_the_agents_worktree(
        &mut self,
        session: Option<i64>,
        launched_at: Millis,
        tested: Option<String>,
    ) {
        self.load_start(session);
        let earlier = self.start.take();
        let taken = self.begin(session, Occasion::BeforeLaunch);
        let Some(site) = self.site() else { return };
        let commit = reflog::head_at(site.root, launched_at);
        let is_untested = commit != tested;
        let rewind = || {
            let commit = commit.context("the agent's worktree has no reflog")?;
            let checkpoint = taken.context("no checkpoint was taken")?.checkpoint.id;
            site.store()?
                .take_originals_from_commit(&checkpoint, &commit, |_| true)
        };
        let is_rewound = self.gate.tolerate(rewind()).is_some();
        let baseline = self.start.take().and_then(|start| start.baseline);
        // The scripts' fingerprints stay those of the checkout that the worktree was made from.
        let mut start = earlier.unwrap_or_default();
        start.is_untested = is_untested;
        start.has_failed |= is_untested;
        start.baseline = baseline.filter(|_| is_rewound);
        self.start = Some(start);
    }

    /// From here until the next [`open_start`](Self::open_start), changes are a person's.
    pub fn close_start(&mut self) {
        let Some(site) = self.site() else { return };
        let Some((start, verifier)) = self.start.as_mut().zip(self.verifier.as_ref()) else {
            return;
        };
        start.note_left(verifier, site.root);
        self.unstored.start = true;
        if let Some(checkpoint) = start.checkpoint() {
            let caps = &self.gate.settings.user.checkpoints;
            let max_bytes = caps.max_bytes_for_a_baseline();
            // At worst, a person's edits are taken for the agent's.
            let _ = site
                .store()
                .and_then(|mut store| store.note_left(checkpoint, &site.own, max_bytes));
        }
    }
}
