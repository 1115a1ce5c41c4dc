//! `jev reject`: putting back the files of a hold's findings.

use super::checkpoints::Occasion;
use super::gather::Gatherer;
use super::{Gate, approval};
use crate::checkpoint::Taken;
use crate::ledger::short_id;
use crate::policy::{Capabilities, Event, Finding, FindingKind, Hold};
use crate::review::test_side::part_of;
use crate::text::{Clean, hash, some_of};
use crate::verify::examine::Examined;
use crate::verify::put_back::{self, Old, Swap};
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;
use std::path::PathBuf;

pub struct Rejected {
    pub hold: Hold,
    pub put_back: Vec<String>,
    /// The agent had added them.
    pub removed: Vec<String>,
    /// Those that a person had edited after the agent.
    pub edited_since: Vec<String>,
    /// The checkpoint of the worktree before.
    pub undo: Option<String>,
    /// Of the files that no checkpoint could hold.
    pub copies: Vec<PathBuf>,
    /// The session's other holds.
    pub still_open: Vec<Hold>,
    /// What to type in order to go on.
    pub command: Option<Clean>,
}

pub fn reject(gate: &Gate, id_prefix: &str) -> Result<Rejected> {
    let (session, hold) = approval::open_hold(gate, id_prefix)?;
    let id = short_id(&hold.id);
    ensure!(
        hold.is_about_findings(),
        "hold {id} names no changed file, so there is nothing to put back; \
        `jev approve {id}` goes on, and `jev restore start` undoes the agent's work"
    );
    let worktree = gate.ledger.read(|tables| tables.worktree_of(session))?;
    let gate = &gate.moved_to(worktree.as_ref())?;
    let root = gate.settings.root()?;
    if let Some(pid) = gate.agent_running_in(root) {
        bail!("an agent is running in {worktree}, as process {pid}; end it first");
    }

    let mut gatherer = Gatherer::new(gate, Capabilities::default());
    let (swaps, edited_since) = plan(&gatherer, session, &hold).with_context(|| {
        format!("nothing was put back, and hold {id} stays open until you undo the changes or approve them")
    })?;
    let undo = gatherer.checkpoint(Some(session), Occasion::Rejection);
    let copies = copy_what_is_unsaved(gate, &swaps, undo.as_ref())?;
    swaps.iter().try_for_each(|swap| swap.apply(root))?;

    let event = Event::Rejected {
        hold: hold.id.clone(),
    };
    let names = |was_there: bool| {
        let those = swaps.iter().filter(|swap| swap.then.is_some() == was_there);
        those.map(|swap| swap.name.clone()).collect()
    };
    Ok(Rejected {
        still_open: approval::answer(gate, session, event)?,
        command: approval::command_of(gate, session),
        put_back: names(true),
        removed: names(false),
        undo: undo.map(|taken| taken.checkpoint.id),
        copies,
        edited_since,
        hold,
    })
}

/// With the files among them that a person has edited since.
fn plan(gatherer: &Gatherer, session: i64, hold: &Hold) -> Result<(Vec<Swap>, Vec<String>)> {
    let site = gatherer.site().context("its worktree is gone")?;
    let start = gatherer.start_of(Some(session), hold).unwrap_or_default();
    let checkpoint = start.checkpoint();
    let checkpoint = checkpoint.context("no checkpoint holds the files as they were")?;
    let examined = gatherer.examine(&start, &site);
    let files = files_of(hold.cause.findings(), &examined)?;
    let store = site.store()?;
    let swaps = put_back::plan(&store, checkpoint, &files)?;
    let now: Vec<_> = swaps
        .iter()
        .map(|swap| (&*swap.name, swap.now.as_ref()))
        .collect();
    let edited = store.edited_since_left(checkpoint, &now)?;
    let edited = edited.into_iter().map(Into::into).collect();
    Ok((swaps, edited))
}

fn files_of<'a>(findings: &[Finding], examined: &'a Examined) -> Result<Vec<(&'a str, Old<'a>)>> {
    let changed = examined
        .changed
        .iter()
        .map(|path| (hash(path), path.as_str()));
    let changed: BTreeMap<u64, &str> = changed.collect();
    let mut files = BTreeMap::new();
    let mut out_of_reach = Vec::new();
    for finding in findings {
        let path = finding.file.and_then(|file| changed.get(&file).copied());
        match (finding.kind, path) {
            (FindingKind::MissingTests, _) if findings.len() > 1 => {}
            (FindingKind::BeforeTheSession | FindingKind::IgnoredScript, _) => {
                out_of_reach.push(&finding.text)
            }
            (_, None) if finding.file.is_none() => out_of_reach.push(&finding.text),
            // It is as it was already.
            (_, None) => {}
            (_, Some(path)) if !is_in_the_test_part(finding, path) => {
                files.insert(path, Old::Whole);
            }
            (_, Some(path)) if part_of(path).is_some() || examined.spliced.contains_key(path) => {
                files.entry(path).or_insert(examined.old_test_part(path));
            }
            // Its tests are as they were, and the code beside them is no part of the finding.
            (_, Some(_)) => {}
        }
    }
    ensure!(
        out_of_reach.is_empty(),
        "no file's earlier version undoes this: {}",
        some_of(out_of_reach.iter())
    );
    Ok(Vec::from_iter(files))
}

fn is_in_the_test_part(finding: &Finding, path: &str) -> bool {
    match finding.kind {
        FindingKind::Script | FindingKind::Protected => false,
        FindingKind::Rule => path.ends_with(".rs"),
        _ => true,
    }
}

fn copy_what_is_unsaved(gate: &Gate, swaps: &[Swap], undo: Option<&Taken>) -> Result<Vec<PathBuf>> {
    let journals = gate.journals()?;
    let mut copies = Vec::new();
    for swap in swaps {
        let saved = undo.and_then(|undo| undo.manifest.get(swap.name.as_bytes())?.blob());
        if let Some(file) = swap.now.as_ref().filter(|_| saved.is_none()) {
            copies.push(journals.keep_a_copy(&swap.name, &file.content)?);
        }
    }
    Ok(copies)
}
