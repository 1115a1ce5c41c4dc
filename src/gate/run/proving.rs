//! The verify command's part in a run: before the first launch, and after each.

use super::{Next, Run};
use crate::checkpoint::Tested;
use crate::gate::engine::{Applied, Engine};
use crate::gate::{announce, digest, digest::Digest, launch};
use crate::ledger::{Asked, Kind, Phase};
use crate::policy::{Action, Check, CheckEnd, Completion, Event, Finding, FindingKind};
use crate::system::signals;
use crate::text::Clean;
use crate::verify::command::CheckRun;
use anyhow::{Result, bail};
use std::collections::BTreeSet;

const LISTED_FINDINGS: usize = 5;

impl Run<'_> {
    /// Findings stand for every session of their worktree.
    pub(super) fn is_held_by_a_neighbour(&self) -> Result<bool> {
        let (Some(verifier), Ok(root)) = (&self.plan.verifier, self.gate.settings.root()) else {
            return Ok(false);
        };
        launch::wait_for_a_rerun(self.gate)?;
        let worktree = Clean::new(root.to_string_lossy());
        let mut holds = self.gate.read(|tables| tables.holds()).unwrap_or_default();
        holds.retain(|open| open.worktree == *worktree && open.hold.is_about_findings());
        for session in BTreeSet::from_iter(holds.iter().map(|open| open.session_id)) {
            let rules = self.gate.rules(self.plan.capabilities());
            let mut engine = Engine::of_session(self.gate, Kind::Run, session, rules);
            engine.gatherer.verifier = Some(verifier.clone());
            let applied = engine.apply(Event::NeighbourStarting, &Asked::default);
            announce::ended_holds(self.gate, &applied);
            if matches!(applied.outcome.action, Action::Hold { .. }) {
                self.plan.launch.refuse(self.gate, &applied);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Runs the command if its first result is not known. `None` lets the agent start.
    pub(super) fn prepare_the_proof(&mut self) -> Result<Option<Next>> {
        let session = self.engine.session;
        let has_a_verifier = self.plan.verifier.is_some();
        let is_a_new_start =
            has_a_verifier && !self.engine.gatherer.has_a_start_for_its_command(session);
        let proof_before = self.engine.state().proof.clone();
        let starting = self.apply(Event::AgentStarting { is_a_new_start });
        if let Some(check) = &starting.check {
            self.tell_of_the_first_check(check)?;
        }
        if matches!(starting.outcome.action, Action::Hold { .. }) {
            self.plan.launch.refuse(self.gate, &starting);
            return Ok(Some(Next::Held));
        }
        if !matches!(starting.outcome.action, Action::Proceed(_)) || signals::received().is_some() {
            return Ok(Some(Next::Again));
        }
        if !has_a_verifier || self.is_start_open {
            return Ok(None);
        }
        let is_green = self.engine.state().proof.was_green == Some(true);
        let taken = self
            .engine
            .gatherer
            .open_start(session, proof_before, is_green);
        self.engine.store_gathered();
        self.is_start_open = true;
        if let Some((taken, check)) = taken.zip(starting.gathered.check) {
            let gatherer = &mut self.engine.gatherer;
            let findings = match gatherer.has_carried_on {
                true => gatherer.review(session).findings,
                false => Vec::new(),
            };
            self.note_tested(&taken.checkpoint.id, &check, &findings);
        }
        Ok(None)
    }

    fn tell_of_the_first_check(&mut self, check: &CheckRun) -> Result<()> {
        match check.end {
            CheckEnd::Unrunnable => bail!(
                "the verify command {}\n  nothing was launched. It runs in /bin/sh, so bash's own words need `bash -c`; \
                a program that the agent is yet to write needs `test -e PATH &&` before it",
                check.result
            ),
            CheckEnd::OutOfTime | CheckEnd::Interrupted => return Ok(()),
            CheckEnd::Passed | CheckEnd::Failed => {}
        }
        self.gate
            .tell(&format!("before the first launch, {}", check.result));
        self.tell_of_unread_reports(check);
        self.digest = Digest::default()
            .fact("Before the first launch", &*check.result)
            .fact("Its output ends", &*check.output)
            .finish();
        Ok(())
    }

    fn tell_of_unread_reports(&self, check: &CheckRun) {
        if let Some(fault) = &check.reports_fault {
            self.gate.tell(&format!("no JUnit XML was read: {fault}"));
        }
    }

    /// What changes from now on is a person's doing.
    pub(super) fn close_start(&mut self) {
        if std::mem::take(&mut self.is_start_open) {
            self.engine.gatherer.close_start();
            self.engine.store_gathered();
        }
    }

    pub(super) fn prove(&mut self) -> Applied {
        if self.plan.verifier.is_some() {
            self.engine.set_phase(Phase::Verifying);
        }
        let proof = self.apply(Event::DoneClaimed {
            spent: self.meter.spent(),
        });
        let (Some(run), Some(check)) = (&proof.check, &proof.gathered.check) else {
            return proof;
        };
        self.tell_of_unread_reports(run);
        let is_repeated = matches!(proof.outcome.action, Action::Recover(_));
        if is_repeated || (self.plan.repeat && check.end == CheckEnd::Failed) {
            let number = self.meter.launches;
            self.gate
                .tell(&format!("after launch {number}, {}", run.result));
        }
        let findings = self.open_findings(&proof);
        let texts = findings
            .iter()
            .take(LISTED_FINDINGS)
            .map(|finding| &finding.text);
        let weakened = Digest::default().list("Weakened", texts).finish();
        self.extend_digest(&digest::of_check(run));
        self.extend_digest(&weakened);
        self.store_digest();

        let held_for = match &proof.outcome.action {
            Action::Hold { hold, .. } => hold.cause.findings(),
            _ => &[],
        };
        if let Some(checkpoint) = self.after_launch.take() {
            self.note_tested(&checkpoint, check, &[&findings, held_for].concat());
        }
        if proof.outcome.action == Action::Done(Completion::Verified) {
            self.is_start_open = false;
        }
        proof
    }

    fn open_findings(&self, proof: &Applied) -> Vec<Finding> {
        let reviews = proof.gathered.review.iter();
        let findings = reviews.flat_map(|review| &review.findings);
        let accepted = &self.engine.state().proof.accepted;
        let open = findings.filter(|finding| !accepted.contains(&finding.id));
        open.cloned().collect()
    }

    fn note_tested(&mut self, checkpoint: &str, check: &Check, findings: &[Finding]) {
        let gatherer = &mut self.engine.gatherer;
        let has_ended = matches!(check.end, CheckEnd::Passed | CheckEnd::Failed);
        let Some(root) = gatherer.root().filter(|_| has_ended) else {
            return;
        };
        let tested = Tested {
            passed: check.passed(),
            tests: check.tests.clone(),
            is_blocked: !findings.is_empty(),
        };
        let is_found_late = |finding: &&Finding| {
            matches!(
                finding.kind,
                FindingKind::TestEdited | FindingKind::SupportAdded
            )
        };
        let doubted = findings
            .iter()
            .filter(is_found_late)
            .filter_map(|finding| finding.file)
            .collect();
        gatherer
            .checkpointer
            .note_tested(root, checkpoint, tested, &doubted);
    }
}
