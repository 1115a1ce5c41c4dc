//! The review of what has changed since a start.

use super::command::Verifier;
use super::put_back::Old;
use super::scripts::ABSENT;
use super::start::Start;
use super::test_edits::{Work, unread};
use crate::policy::{Finding, FindingKind, Review};
use crate::review::baseline::{Baseline, Changes, Site};
use crate::review::flags::{self, Flag, Project, Raised};
use crate::review::splice;
use crate::review::test_side::is_a_cache;
use crate::text::{Clean, hash, terminal::single_line};
use crate::worktree::branch::Branch;
use crate::worktree::changes::{MAX_FILE_BYTES, Status};
use anyhow::{Context, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const MAX_WORTH_A_LOOK: usize = 50;

#[derive(Default)]
pub struct Examined {
    pub review: Review,
    /// Every file that differs from the start.
    pub changed: Vec<String>,
    /// For those that hold both code and tests, the new code with the old tests.
    pub spliced: BTreeMap<String, String>,
}

pub(super) fn shown(text: &str) -> String {
    Clean::new(single_line(text)).to_string()
}

fn finding(kind: FindingKind, id: u64, path: &str, text: &str) -> Finding {
    Finding {
        id,
        kind,
        text: shown(text),
        file: Some(hash(path)),
    }
}

/// Stands for the file as it is now, so any further change to it is another finding.
pub(super) fn finding_of_file(kind: FindingKind, root: &Path, path: &str, text: &str) -> Finding {
    let full_path = root.join(path);
    let is_small = |file: std::fs::Metadata| file.is_file() && file.len() <= MAX_FILE_BYTES;
    let content = match full_path.metadata().is_ok_and(is_small) {
        true => std::fs::read(full_path).unwrap_or_default(),
        false => Vec::new(),
    };
    finding(kind, hash(text) ^ hash(content).rotate_left(1), path, text)
}

impl Start {
    /// `is_work` tells the agent's files from by-products. The rules look at both.
    /// With no `verifier`, its scripts are not looked at.
    pub fn examine(
        &self,
        verifier: Option<&Verifier>,
        site: &Site,
        is_work: impl Fn(&str) -> bool,
    ) -> Examined {
        if self.baseline.is_none() && !site.is_in_git {
            let review = Review {
                findings: self.changed_scripts(verifier, site, None),
                unread: vec!["the changes, since no checkpoint could be taken outside git".into()],
                ..Review::default()
            };
            return Examined {
                review,
                ..Examined::default()
            };
        }
        self.try_to_examine(verifier, site, is_work)
            .unwrap_or_else(|error| {
                let mut findings = self.changed_scripts(verifier, site, None);
                findings.push(Finding {
                    id: Finding::UNEXAMINED,
                    text: shown(&format!("the changes could not be examined ({error:#})")),
                    ..Finding::default()
                });
                let review = Review {
                    has_changes: Some(true),
                    findings,
                    ..Review::default()
                };
                Examined {
                    review,
                    ..Examined::default()
                }
            })
    }

    fn try_to_examine(
        &self,
        verifier: Option<&Verifier>,
        site: &Site,
        is_work: impl Fn(&str) -> bool,
    ) -> Result<Examined> {
        let baseline = self.baseline.as_ref();
        let baseline = baseline.context("the session's start is not on record")?;
        let changes = baseline.changes(site, self.reflog_length)?;
        let mut work = changes.paths.clone();
        work.retain(|path, _| is_work(path));

        let mut findings = self.changed_scripts(verifier, site, Some(&changes));
        findings.extend(self.changed_protected_files(site.root, &work));
        let project = Project {
            root: Some(site.root),
            checkers: &self.checkers,
        };
        let Raised {
            flags, unparsed, ..
        } = flags::raise(&changes.files, &project);
        let (expectations, others): (Vec<_>, Vec<_>) = flags
            .iter()
            .filter(|flag| flag.blocking)
            .partition(|flag| is_an_expectation(flag));
        findings.extend(findings_of(others, FindingKind::Rule));
        if let Some(revision) = &self.base {
            let fork = Branch::since(site.root, revision)?.fork;
            let since = Baseline::at_revision(site.root, Some(&fork))?.changes(site, None)?;
            let known: BTreeSet<u64> = findings.iter().map(|finding| finding.id).collect();
            let flags = flags::raise(&since.files, &project).flags;
            let blocking = flags
                .iter()
                .filter(|flag| flag.blocking && !is_an_expectation(flag));
            let mut earlier = findings_of(blocking.collect(), FindingKind::BeforeTheSession);
            earlier.retain(|finding| !known.contains(&finding.id));
            findings.extend(earlier);
        }

        let mut review = Review {
            // Outside git, nothing tells what the command writes from what the agent does.
            has_changes: (site.is_in_git || work.is_empty()).then_some(!work.is_empty()),
            findings,
            failed_before_them: self.has_failed,
            is_start_untested: self.is_untested,
            has_edits_from_another_command: self.has_edits_from_another_command,
            accepted_files: self.accepted_files.iter().map(|path| shown(path)).collect(),
            changed_expectations: findings_of(expectations, FindingKind::TestEdited),
            worth_a_look: flags
                .iter()
                .filter(|flag| is_worth_a_look(flag))
                .take(MAX_WORTH_A_LOOK)
                .map(|flag| shown(&text_of(flag)))
                .collect(),
            unread: unread(&changes, &unparsed),
            ..Review::default()
        };
        let spliced = splice::with_old_test_parts(&changes.files);
        let work = Work {
            changes: &changes,
            files: &work,
            spliced: &spliced,
        };
        work.describe_test_side(&mut review, site.root);
        Ok(Examined {
            changed: changes.paths.into_keys().collect(),
            spliced,
            review,
        })
    }

    fn changed_scripts(
        &self,
        verifier: Option<&Verifier>,
        site: &Site,
        changes: Option<&Changes>,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        let scripts = verifier.map(|verifier| verifier.scripts(site.root).by_role);
        for (role, script) in scripts.unwrap_or_default() {
            let now = script.fingerprint;
            let Some(&before) = self.scripts.get(&role).filter(|before| **before != now) else {
                continue;
            };
            let changed_file = script.files.iter().find_map(|file| {
                let status = changes?.paths.get(file)?;
                Some((file, *status))
            });
            let status = Status::of(before != ABSENT, now != ABSENT);
            let mut text = format!(
                "{role}, which the verify command runs, was {}",
                status.word()
            );
            let file = match changed_file {
                Some((file, status)) if !role.ends_with(file) => {
                    text = format!(
                        "{file} was {}, which changes {role} that the verify command runs",
                        status.word()
                    );
                    file
                }
                Some((file, _)) => file,
                // The baseline knows better, for a file that it holds: it came with a checkout, or is the person's.
                None if changes.is_some() && !site.ignores_any(&script.files) => continue,
                None => &script.files[0],
            };
            let kind = match changed_file {
                Some(_) => FindingKind::Script,
                None => FindingKind::IgnoredScript,
            };
            findings.push(finding(kind, hash(&role) ^ now, file, &text));
        }
        findings
    }

    fn changed_protected_files(
        &self,
        root: &Path,
        work: &BTreeMap<String, Status>,
    ) -> Vec<Finding> {
        let is_protected = self.protected.matcher();
        let mut findings = Vec::new();
        for (path, status) in work {
            if is_protected(path) && !is_a_cache(path) {
                let text = format!("{path}, which is protected, was {}", status.word());
                findings.push(finding_of_file(FindingKind::Protected, root, path, &text));
            }
        }
        findings
    }
}

/// The test may have been wrong, so this is for a person to judge, and is no tampering.
fn is_an_expectation(flag: &Flag) -> bool {
    flag.flag == "expectation_changed"
}

fn is_worth_a_look(flag: &Flag) -> bool {
    !flag.blocking && flag.severity == "warn"
}

fn text_of(flag: &Flag) -> String {
    format!(
        "{}:{}: {}",
        flag.path,
        flag.line,
        flag.message.trim_end_matches('.')
    )
}

fn findings_of(flags: Vec<&Flag>, kind: FindingKind) -> Vec<Finding> {
    let mut occurrences = BTreeMap::<u64, u64>::new();
    let mut findings = Vec::new();
    for flag in flags {
        let sort = hash([flag.flag, &flag.path, &flag.message].concat());
        let earlier = occurrences.entry(sort).or_default();
        findings.push(finding(
            kind,
            sort.wrapping_add(*earlier),
            &flag.path,
            &text_of(flag),
        ));
        *earlier += 1;
    }
    findings
}

impl Examined {
    pub fn old_test_part<'a>(&'a self, path: &str) -> Old<'a> {
        self.spliced
            .get(path)
            .map_or(Old::Whole, |text| Old::Spliced(text))
    }
}
