//! What a session or a turn began with, and the review of what has changed since.

use super::{command::Verifier, scripts};
use crate::policy::{Finding, Review};
use crate::review::baseline::{Baseline, Site};
use crate::review::flags;
use crate::text::{self, Clean, terminal::single_line};
use crate::worktree::diff::FileChange;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Start {
    /// `None` outside git, or if it could not be taken.
    pub baseline: Option<Baseline>,
    /// A fingerprint of each script that the command runs.
    scripts: BTreeMap<String, u64>,
}

fn scripts_of(verifier: &Verifier, worktree: Option<&Path>) -> BTreeMap<String, u64> {
    scripts::fingerprints(
        &verifier.command,
        &verifier.folder,
        worktree.unwrap_or(&verifier.folder),
    )
}

fn finding(id: u64, text: String) -> Finding {
    Finding {
        id,
        text: Clean::new(single_line(&text)).to_string(),
    }
}

impl Start {
    /// Another command than before may run other scripts. Says whether any is new.
    pub fn add_scripts(&mut self, verifier: &Verifier, worktree: Option<&Path>) -> bool {
        let known = self.scripts.len();
        for (name, fingerprint) in scripts_of(verifier, worktree) {
            self.scripts.entry(name).or_insert(fingerprint);
        }
        self.scripts.len() > known
    }

    /// `is_work` tells the agent's files from by-products. Findings are looked for in both.
    pub fn review(
        &self,
        verifier: &Verifier,
        site: Option<&Site>,
        is_work: impl Fn(&str) -> bool,
    ) -> Review {
        let mut review = Review {
            scope: text::hash(format!("{}\0{:?}", verifier.command, verifier.base)),
            has_changes: None,
            findings: self.edited_scripts(verifier, site.map(|site| site.root)),
        };
        let Some(site) = site else { return review };
        match self.review_files(verifier, site, is_work) {
            Ok((has_changes, findings)) => {
                review.has_changes = Some(has_changes);
                review.findings.extend(findings);
            }
            Err(error) => {
                review.has_changes = Some(true);
                let text = format!("the changes could not be examined ({error:#})");
                review.findings.push(finding(Finding::UNEXAMINED, text));
            }
        }
        review
    }

    fn edited_scripts(&self, verifier: &Verifier, worktree: Option<&Path>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (name, now) in scripts_of(verifier, worktree) {
            if self.scripts.get(&name).is_some_and(|before| *before != now) {
                let text = format!("{name}, which the verify command runs, was edited");
                findings.push(finding(text::hash(&name) ^ now, text));
            }
        }
        findings
    }

    fn review_files(
        &self,
        verifier: &Verifier,
        site: &Site,
        is_work: impl Fn(&str) -> bool,
    ) -> Result<(bool, Vec<Finding>)> {
        let baseline = self
            .baseline
            .as_ref()
            .context("the session's start is not on record")?;
        let mut files = baseline.changes(site)?;
        let has_changes = files.iter().any(|file| is_work(file.path()));
        if let Some(revision) = &verifier.base {
            files = Baseline::at_revision(site.root, Some(revision))?.changes(site)?;
        }
        Ok((has_changes, blocking_findings(&files)))
    }
}

fn blocking_findings(files: &[FileChange]) -> Vec<Finding> {
    let mut occurrences = BTreeMap::<u64, u64>::new();
    let mut findings = Vec::new();
    for flag in flags::raise(files).into_iter().filter(|flag| flag.blocking) {
        let kind = text::hash([flag.flag, &flag.path, &flag.message].concat());
        let earlier = occurrences.entry(kind).or_default();
        let text = format!(
            "{}:{}: {}",
            flag.path,
            flag.line,
            flag.message.trim_end_matches('.')
        );
        findings.push(finding(kind.wrapping_add(*earlier), text));
        *earlier += 1;
    }
    findings
}
