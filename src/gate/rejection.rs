//! `jev reject`: putting back the files of a hold's findings.

use super::checkpoints::Occasion;
use super::gather::Gatherer;
use super::{Gate, approval};
use crate::checkpoint::Taken;
use crate::ledger::short_id;
use crate::policy::{Capabilities, Event, Finding, FindingKind, Hold};
use crate::text::{hash, some_of};
use crate::verify::put_back::{self, Extent, Swap};
use crate::verify::rerun::Journals;
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;
use std::path::PathBuf;

pub struct Rejected {
    pub hold: Hold,
    pub put_back: Vec<String>,
    /// The agent had added them.
    pub removed: Vec<String>,
    /// The checkpoint of the worktree before.
    pub undo: Option<String>,
    /// Of the files that no checkpoint could hold.
    pub copies: Vec<PathBuf>,
    /// The session's other holds.
    pub still_open: Vec<Hold>,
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
    let swaps = plan(&gatherer, session, &hold).with_context(|| {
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
        put_back: names(true),
        removed: names(false),
        undo: undo.map(|taken| taken.checkpoint.id),
        copies,
        hold,
    })
}

fn plan(gatherer: &Gatherer, session: i64, hold: &Hold) -> Result<Vec<Swap>> {
    let site = gatherer.site().context("its worktree is gone")?;
    let start = gatherer.start_of(Some(session), hold).unwrap_or_default();
    let checkpoint = start.checkpoint();
    let checkpoint = checkpoint.context("no checkpoint holds the files as they were")?;
    let changed = gatherer.examine(&start, &site).changed;
    let changed: BTreeMap<u64, &str> = changed.iter().map(|path| (hash(path), &**path)).collect();

    let findings = hold.cause.findings();
    let mut files = BTreeMap::new();
    let mut out_of_reach = Vec::new();
    for finding in findings {
        let path = finding.file.and_then(|file| changed.get(&file));
        match (finding.kind, path) {
            (FindingKind::BeforeTheSession, _) => out_of_reach.push(&finding.text),
            (_, Some(&path)) => {
                let extent = files.entry(path).or_insert(Extent::TestPart);
                if takes_the_whole_file(finding, path) {
                    *extent = Extent::Whole;
                }
            }
            (FindingKind::NoTests, None) if findings.len() > 1 => {}
            (_, None) if finding.file.is_none() || finding.kind == FindingKind::IgnoredScript => {
                out_of_reach.push(&finding.text);
            }
            // It is as it was already.
            (_, None) => {}
        }
    }
    ensure!(
        out_of_reach.is_empty(),
        "no checkpoint undoes this: {}",
        some_of(out_of_reach.iter())
    );
    put_back::plan(&site.store()?, checkpoint, &Vec::from_iter(files))
}

/// A rule's finding in a Rust file is in its tests, so the code beside them stays.
fn takes_the_whole_file(finding: &Finding, path: &str) -> bool {
    match finding.kind {
        FindingKind::Script | FindingKind::Protected => true,
        FindingKind::Rule => !path.ends_with(".rs"),
        _ => false,
    }
}

fn copy_what_is_unsaved(gate: &Gate, swaps: &[Swap], undo: Option<&Taken>) -> Result<Vec<PathBuf>> {
    let state = gate.settings.env.state_folder();
    let journals = Journals::in_folder(&state.context("there is no state folder")?);
    let mut copies = Vec::new();
    for swap in swaps {
        let saved = undo.and_then(|undo| undo.manifest.get(swap.name.as_bytes())?.blob());
        if let Some(file) = swap.now.as_ref().filter(|_| saved.is_none()) {
            copies.push(journals.keep_a_copy(&swap.name, &file.content)?);
        }
    }
    Ok(copies)
}
