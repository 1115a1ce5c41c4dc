//! The verify command's part in a run: before the first launch, and after each.

use super::{Next, Run};
use crate::gate::engine::{Applied, Engine};
use crate::gate::{announce, digest, digest::Digest, launch};
use crate::ledger::{Asked, Kind, Phase};
use crate::policy::{
    Action, Check, CheckEnd, Completion, Event, Finding, FindingKind, Remedy, Tested,
};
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
        if has_a_verifier && !self.is_start_open {
            self.set_phase(Phase::Verifying);
        }
        let starting = self.apply(Event::AgentStarting {
            number: self.record.result.number,
            is_a_new_start,
        });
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
            let tested = self.note_tested(0, Some(&taken.checkpoint.id), &check, &findings);
            self.record.result.tested_before = tested;
        }
        self.set_phase(Phase::Running);
        Ok(None)
    }

    fn tell_of_the_first_check(&mut self, check: &CheckRun) -> Result<()> {
        match check.end {
            CheckEnd::Unrunnable => {
                self.withdraw_the_record();
                bail!(
                    "the verify command {}\n  nothing was launched. It runs in /bin/sh, so bash's own words need `bash -c`; \
                a program that the agent is yet to write needs `test -e PATH &&` before it",
                    check.result
                )
            }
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
            self.set_phase(Phase::Verifying);
        }
        let proof = self.apply(Event::DoneClaimed {
            spent: self.meter.spent(),
        });
        let (Some(run), Some(check)) = (&proof.check, &proof.gathered.check) else {
            return proof;
        };
        self.tell_of_unread_reports(run);
        self.tell_what_is_worth_a_look(&proof);
        let number = self.record.result.number;
        // A recovery's own line has the result.
        let is_told = proof.outcome.verdict.is_some() && proof.outcome.unenforced.is_none();
        if matches!(proof.outcome.action, Action::Recover(_)) && !is_told {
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

        let objected_to = match &proof.outcome.action {
            Action::Hold { hold, .. } => hold.cause.findings(),
            Action::Recover(Remedy::Relaunch(relaunch)) => &relaunch.note.findings,
            _ => &[],
        };
        let checkpoint = self.after_launch.take();
        let findings = [&findings, objected_to].concat();
        self.record.result.tested =
            self.note_tested(number, checkpoint.as_deref(), check, &findings);
        if proof.outcome.action == Action::Done(Completion::Verified) {
            self.is_start_open = false;
        }
        proof
    }

    fn tell_what_is_worth_a_look(&mut self, proof: &Applied) {
        let Some(review) = &proof.gathered.review else {
            return;
        };
        let mut news = review.worth_a_look.clone();
        news.retain(|text| !self.told_to_look_at.contains(text));
        self.told_to_look_at.clone_from(&review.worth_a_look);
        // A verdict of "verified" quotes the first.
        let is_verified = proof.outcome.action == Action::Done(Completion::Verified);
        if is_verified && review.worth_a_look.len() == 1 {
            return;
        }
        for text in news.iter().take(LISTED_FINDINGS) {
            self.gate.tell(&format!("worth a look: {text}"));
        }
    }

    fn open_findings(&self, proof: &Applied) -> Vec<Finding> {
        let reviews = proof.gathered.review.iter();
        let findings = reviews.flat_map(|review| &review.findings);
        let accepted = &self.engine.state().proof.accepted;
        let open = findings.filter(|finding| !accepted.contains(&finding.id));
        open.cloned().collect()
    }

    /// `None` for a command that did not get to its end.
    fn note_tested(
        &mut self,
        launch: u32,
        checkpoint: Option<&str>,
        check: &Check,
        findings: &[Finding],
    ) -> Option<Tested> {
        let tested = check.tested(!findings.is_empty())?;
        self.show_tests(&tested);
        let gatherer = &mut self.engine.gatherer;
        let Some((root, checkpoint)) = gatherer.root().zip(checkpoint) else {
            return Some(tested);
        };
        self.tested_checkpoints.push((launch, checkpoint.into()));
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
            .note_tested(root, checkpoint, tested.clone(), &doubted);
        Some(tested)
    }
}
