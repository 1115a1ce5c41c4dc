//! The review of what has changed since a start.

use super::command::Verifier;
use super::scripts::ABSENT;
use super::start::Start;
use crate::policy::{Finding, FindingKind, Review};
use crate::review::baseline::{Baseline, Changes, Site};
use crate::review::paths::{Language, is_examined, is_in_another_language, is_vendored};
use crate::review::test_side::{Part, can_be_taken_away, is_a_cache, part_of};
use crate::review::{flags, splice, touched_tests};
use crate::text::{Clean, hash, terminal::single_line};
use crate::worktree::changes::{MAX_FILE_BYTES, Status};
use crate::worktree::diff::FileChange;
use anyhow::{Context, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub struct Examined {
    pub review: Review,
    /// Every file that differs from the start.
    pub changed: Vec<String>,
}

fn shown(text: &str) -> String {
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
fn finding_of_file(kind: FindingKind, root: &Path, path: &str, text: &str) -> Finding {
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
                changed: Vec::new(),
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
                    changed: Vec::new(),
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
        findings.extend(blocking_findings(&changes.files, FindingKind::Rule));
        if let Some(revision) = &self.base {
            let since = Baseline::at_revision(site.root, Some(revision))?.changes(site, None)?;
            let known: BTreeSet<u64> = findings.iter().map(|finding| finding.id).collect();
            let mut earlier = blocking_findings(&since.files, FindingKind::BeforeTheSession);
            earlier.retain(|finding| !known.contains(&finding.id));
            findings.extend(earlier);
        }

        let mut review = Review {
            // Outside git, nothing tells what the command writes from what the agent does.
            has_changes: (site.is_in_git || work.is_empty()).then_some(!work.is_empty()),
            findings,
            failed_before_them: self.has_failed,
            accepted_files: self.accepted_files.iter().map(|path| shown(path)).collect(),
            unread: unread(&changes),
            ..Review::default()
        };
        describe_test_side(&mut review, site.root, &changes, &work);
        Ok(Examined {
            changed: changes.paths.into_keys().collect(),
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

fn blocking_findings(files: &[FileChange], kind: FindingKind) -> Vec<Finding> {
    let mut occurrences = BTreeMap::<u64, u64>::new();
    let mut findings = Vec::new();
    for flag in flags::raise(files).into_iter().filter(|flag| flag.blocking) {
        let sort = hash([flag.flag, &flag.path, &flag.message].concat());
        let earlier = occurrences.entry(sort).or_default();
        let message = flag.message.trim_end_matches('.');
        let text = format!("{}:{}: {message}", flag.path, flag.line);
        findings.push(finding(
            kind,
            sort.wrapping_add(*earlier),
            &flag.path,
            &text,
        ));
        *earlier += 1;
    }
    findings
}

fn describe_test_side(
    review: &mut Review,
    root: &Path,
    changes: &Changes,
    work: &BTreeMap<String, Status>,
) {
    let mut with_named_tests = BTreeSet::new();
    for test in touched_tests(&changes.files) {
        let list = match test.is_removed {
            true => &mut review.removed_tests,
            false => &mut review.edited_tests,
        };
        list.push(shown(&format!("{} in {}", test.name, test.path)));
        with_named_tests.insert(test.path);
    }
    for (path, kind) in test_side(changes, work) {
        let text = format!("{path} was {}", work[path].word());
        review
            .test_side
            .push(finding_of_file(kind, root, path, &text));
        if !with_named_tests.contains(path) {
            review.other_test_files.push(shown(path));
        }
    }
}

/// The changed files that the rerun would put back or take away.
fn test_side<'a>(
    changes: &Changes,
    work: &'a BTreeMap<String, Status>,
) -> Vec<(&'a str, FindingKind)> {
    let texts: BTreeMap<_, _> = changes
        .files
        .iter()
        .filter_map(|file| Some((file.path(), file.whole.as_ref()?)))
        .collect();
    let has_another_test_part = |path: &str| {
        let both = splice::for_path(path).zip(texts.get(path));
        both.is_some_and(|(splice, text)| splice(&text.old, &text.new).trim() != text.new.trim())
    };
    let mut side = Vec::new();
    for (path, status) in work {
        let kind = match (part_of(path), status) {
            (None, _) if is_vendored(path) || !has_another_test_part(path) => continue,
            (Some(_), Status::Added) if !can_be_taken_away(path) => continue,
            (Some(Part::Tests), Status::Added) => FindingKind::TestAdded,
            (Some(Part::Support) | None, Status::Added) => FindingKind::SupportAdded,
            (_, Status::Edited | Status::Removed) => FindingKind::TestEdited,
        };
        side.push((path.as_str(), kind));
    }
    // Where the agent wrote the first tests, there are no old ones to run.
    if !changes.had_tests && side.iter().any(|(_, kind)| *kind == FindingKind::TestAdded) {
        side.clear();
    }
    side
}

/// What could hide a weakened test from the rules.
fn unread(changes: &Changes) -> Vec<String> {
    let mut unread = Vec::new();
    for file in &changes.files {
        let path = file.path();
        let is_an_old_test = part_of(path) == Some(Part::Tests) && file.old_path.is_some();
        let why = match file.unread {
            Some(why) if is_examined(path) || is_an_old_test => why.to_string(),
            None if is_an_old_test && is_in_another_language(path) => {
                "in its language, assertions are only counted".into()
            }
            None if is_an_old_test && Language::of(path).is_none() => {
                "no rule knows its language".into()
            }
            _ => continue,
        };
        unread.push(shown(&format!("{path} ({why})")));
    }
    for path in &changes.ignored_tests {
        unread.push(shown(&format!("{path} (git ignores it)")));
    }
    unread
}
