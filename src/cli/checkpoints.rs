use crate::checkpoint::{Checkpoint, SessionTag, Store, Stores};
use crate::config::Settings;
use crate::ledger::Driver;
use crate::policy::name_of;
use crate::report::{local_time, status::tests_json};
use crate::system::iso_time;
use crate::text::terminal::one_line;
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::collections::HashSet;

const NONE_HERE: &str = "this worktree has no checkpoint; `jev run` takes them, as do the wrap and hooks outside shadow";

#[derive(clap::Args)]
pub struct Arguments {
    /// Those of this session, not of the latest
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// Those of every session in this worktree
    #[arg(long, conflicts_with = "session")]
    all: bool,
    /// Print a JSON array, oldest first
    #[arg(long)]
    json: bool,
}

/// That of the nearest folder that has one, so that it is found after `.git` is gone too.
fn find_store(settings: &Settings) -> Result<Option<Store>> {
    let stores = Stores::in_folder(settings.env.state_folder())?;
    let folder = settings
        .cwd
        .as_deref()
        .map_or_else(|| settings.root(), Ok)?;
    let is_inside = |folder: &&std::path::Path| {
        settings
            .worktree
            .as_ref()
            .is_none_or(|root| folder.starts_with(root))
    };
    let root = folder
        .ancestors()
        .take_while(is_inside)
        .find(|folder| stores.has(folder));
    root.map(|root| stores.open(root, Stores::PATIENCE))
        .transpose()
}

pub(super) fn store(settings: &Settings) -> Result<Store> {
    find_store(settings)?.context(NONE_HERE)
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut listed = Vec::new();
    let mut best = HashSet::new();
    if let Some(store) = find_store(&super::gate_for_a_person()?.settings)? {
        listed.clone_from(&store.catalog.checkpoints);
        if !arguments.all && !listed.is_empty() {
            let session = store.catalog.session(arguments.session.as_deref())?;
            listed.retain(|checkpoint| checkpoint.session == *session);
        }
        let sessions: HashSet<_> = listed
            .iter()
            .map(|checkpoint| &checkpoint.session)
            .collect();
        let bests = sessions
            .into_iter()
            .filter_map(|session| store.catalog.best(session));
        best.extend(bests.map(|checkpoint| checkpoint.id.clone()));
    }
    if arguments.json {
        let as_json = |checkpoint: &Checkpoint| as_json(checkpoint, best.contains(&checkpoint.id));
        return super::print_json(&listed.iter().map(as_json).collect::<Vec<_>>());
    }
    if listed.is_empty() {
        return super::print(format!("None: {NONE_HERE}."));
    }
    for group in listed.chunk_by(|one, next| one.session == next.session) {
        super::print(format!("session: {}", title_of(&group[0].session)))?;
        for checkpoint in group {
            super::print(as_line(checkpoint, best.contains(&checkpoint.id)))?;
        }
    }
    super::print("look: jev diff ID    go back: jev restore ID")
}

/// A hook's session is named by its agent's id, which tells a person nothing.
fn title_of(session: &SessionTag) -> String {
    let read = |id| super::ledger().read(|tables| tables.standing(id)).ok();
    let known = session
        .id
        .and_then(read)
        .filter(|standing| SessionTag::of(standing) == *session);
    match known.filter(|standing| standing.driver == Driver::Hooks) {
        Some(standing) => one_line(&standing.title, 100),
        None => one_line(&session.name, 100),
    }
}

fn as_line(checkpoint: &Checkpoint, is_best: bool) -> String {
    let mut remarks = Vec::new();
    remarks.extend(
        checkpoint
            .launch
            .map(|number| format!("in launch {number}")),
    );
    if let Some(tested) = &checkpoint.tested {
        let outcome = if tested.passed { "passed" } else { "failed" };
        remarks.push(
            tested
                .tests
                .counts()
                .unwrap_or(format!("the check {outcome}")),
        );
        if tested.is_blocked {
            remarks.push("with a finding".into());
        }
    }
    if is_best {
        remarks.push("best".into());
    }
    let (time, why) = (local_time(checkpoint.at), name_of(checkpoint.why));
    let line = format!(
        "  {}  {time}  {why:<8} {}",
        checkpoint.id,
        remarks.join("  ")
    );
    line.trim_end().into()
}

fn as_json(checkpoint: &Checkpoint, is_best: bool) -> Value {
    json!({
        "id": checkpoint.id,
        "time": iso_time(checkpoint.at),
        "why": checkpoint.why,
        "launch": checkpoint.launch,
        "tests": checkpoint.tested.as_ref().map(tests_json),
        "best": is_best,
        "session": checkpoint.session.name,
    })
}
