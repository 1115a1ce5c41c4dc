//! The review, the verify command, and its rerun with the old tests.

use super::{Details, Gatherer};
use crate::policy::{Check, CheckEnd, Finding, FindingKind, Hold, Rerun, Review};
use crate::review::baseline::{Baseline, Site};
use crate::stuck::{self, step::Step};
use crate::system::{guardian::Duty, signals, tree::Tree};
use crate::text::{counted, hash};
use crate::verify::command::{CheckRun, Verifier};
use crate::verify::put_back::{self, Swap};
use crate::verify::rerun::{self, NotPutBack};
use crate::verify::{examine::Examined, excerpt, start::Start};
use crate::worktree::{snapshot::Snapshot, survey::Author};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeSet;
use std::time::Instant;

impl Gatherer<'_> {
    pub fn examine(&self, start: &Start, site: &Site) -> Examined {
        let is_work = |path: &str| {
            let snapshot = self.snapshot.as_ref();
            !site.own.includes(site.root, path.as_ref())
                && !snapshot.is_some_and(|snapshot| snapshot.leaves_out(path))
        };
        start.examine(self.verifier.as_ref(), site, is_work)
    }

    pub fn review(&mut self, session: Option<i64>) -> Review {
        if !self.load_start(session) {
            // The start was missed, so everything uncommitted counts as the agent's.
            self.begin_with(self.in_git(|root| Baseline::at_revision(root, None)));
        }
        let Some((start, site)) = self.start.as_ref().zip(self.site()) else {
            return Review::default();
        };
        self.examined = self.examine(start, &site);
        std::mem::take(&mut self.examined.review)
    }

    /// HEAD, unless anything was uncommitted at the latest look.
    pub fn clean_commit(&self) -> Option<String> {
        let head = self.snapshot.as_ref()?.head();
        head.filter(|_| self.has_diff == Some(false))
            .map(Into::into)
    }

    pub(super) fn gone(&self, session: Option<i64>, holds: &[Hold]) -> BTreeSet<u64> {
        let mut gone = BTreeSet::new();
        for hold in holds.iter().filter(|hold| hold.is_about_findings()) {
            let Some((start, site)) = self.start_of(session, hold).zip(self.site()) else {
                continue;
            };
            let Examined {
                review, changed, ..
            } = self.examine(&start, &site);
            let found = [
                &review.findings,
                &review.changed_expectations,
                &review.test_side,
            ]
            .into_iter()
            .flatten();
            let found: BTreeSet<u64> = found.map(|finding| finding.id).collect();
            if found.contains(&Finding::UNEXAMINED) {
                continue;
            }
            let knows_its_scripts = self
                .verifier
                .as_ref()
                .is_some_and(|own| start.is_for(own, site.root));
            let changed: BTreeSet<u64> = changed.iter().map(hash).collect();
            for finding in hold.cause.findings() {
                let is_there = match finding.kind {
                    FindingKind::Untraceable => true,
                    // Any other change to such a file is as much against the rule.
                    FindingKind::Protected => {
                        finding.file.is_some_and(|file| changed.contains(&file))
                    }
                    FindingKind::IgnoredScript if !knows_its_scripts => true,
                    FindingKind::Script if !knows_its_scripts => {
                        finding.file.is_some_and(|file| changed.contains(&file))
                    }
                    _ => found.contains(&finding.id),
                };
                if !is_there {
                    gone.insert(finding.id);
                }
            }
        }
        gone
    }

    pub(super) fn check(&mut self, details: &mut Details) -> Check {
        let Some(verifier) = self.verifier.clone() else {
            return Check::default();
        };
        signals::watch_for_interruption();
        let started = Instant::now();
        let run = verifier.run(&mut Tree::new(Duty::Check));
        let check = self.describe(&verifier, &run, started);
        details.check = Some(run);
        check
    }

    /// Also looks at what the command has written.
    fn describe(&mut self, verifier: &Verifier, run: &CheckRun, started: Instant) -> Check {
        let took = started.elapsed();
        self.checkpointer.forget_survey();
        let before = self.snapshot.clone();
        let after = before
            .as_ref()
            .and_then(|before| self.survey(Some(before), Author::VerifyCommand));
        let (content_after, files_after) =
            (after.map(Snapshot::work), after.map(Snapshot::content));
        let output = Step {
            output: Some((&*run.output).into()),
            ..Step::default()
        };
        let is_piped = self
            .root()
            .is_some_and(|root| verifier.may_hide_output(root));
        Check {
            end: run.end,
            result: run.result.to_string(),
            tests: run.tests.clone(),
            may_hide_output: is_piped,
            has_old_reports: run.had_reports,
            output_hash: stuck::result_hash(&output),
            files_before: before.as_ref().map(Snapshot::content),
            content_after,
            files_after,
            took,
        }
    }

    pub(super) fn rerun(&mut self, review: Option<&Review>, details: &mut Details) -> Rerun {
        let changes = review.map_or(&[][..], |review| &review.test_side);
        self.try_to_rerun(changes, details)
            .unwrap_or_else(|error| Rerun::Impossible(format!("{error:#}")))
    }

    fn try_to_rerun(&mut self, changes: &[Finding], details: &mut Details) -> Result<Rerun> {
        let verifier = self
            .verifier
            .clone()
            .context("there is no verify command")?;
        let site = self.site().context("the worktree is gone")?;
        let swaps = self.plan_rerun(&site, changes)?;
        details.test_edits = Some(excerpt::of(&swaps));
        let is_shared = self.gate.agent_running_in(site.root).is_some();
        ensure!(!is_shared, "another agent is running in this worktree");
        let journals = self.gate.journals()?;

        self.gate.tell(&format!(
            "`{}` passes; running it again with {} as at the start, and the agent's back after that",
            verifier.label(),
            counted(swaps.len() as u64, "test file")
        ));
        let started = Instant::now();
        match rerun::run(&verifier, &journals, site.root, swaps) {
            Ok(run) => Ok(Rerun::Ran(self.describe(&verifier, &run?, started))),
            Err(NotPutBack(error)) => {
                self.fatal = Some(error);
                Ok(Rerun::Ran(Check {
                    end: CheckEnd::Interrupted,
                    ..Check::default()
                }))
            }
        }
    }

    fn plan_rerun(&self, site: &Site, changes: &[Finding]) -> Result<Vec<Swap>> {
        let checkpoint = self.start.as_ref().and_then(Start::checkpoint);
        let checkpoint = checkpoint.context("no checkpoint holds them")?;
        let wanted: BTreeSet<u64> = changes.iter().filter_map(|change| change.file).collect();
        let mut files = Vec::new();
        for file in &self.examined.changed {
            if wanted.contains(&hash(file)) {
                files.push((file.as_str(), self.examined.old_test_part(file)));
            }
        }
        put_back::plan(&site.store()?, checkpoint, &files)
    }
}
