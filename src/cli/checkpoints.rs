use crate::checkpoint::{Checkpoint, Store, Stores};
use crate::config::Settings;
use crate::policy::name_of;
use crate::report::local_time;
use crate::system::iso_time;
use crate::text::terminal::one_line;
use anyhow::{Context, Result};
use serde_json::{Value, json};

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
    if let Some(store) = find_store(&super::gate_for_a_person()?.settings)? {
        listed.clone_from(&store.catalog.checkpoints);
        if !arguments.all && !listed.is_empty() {
            let session = store.catalog.session(arguments.session.as_deref())?;
            listed.retain(|checkpoint| checkpoint.session == *session);
        }
    }
    if arguments.json {
        return super::print_json(&listed.iter().map(as_json).collect::<Vec<_>>());
    }
    if listed.is_empty() {
        return super::print(format!("None: {NONE_HERE}."));
    }
    for group in listed.chunk_by(|one, next| one.session == next.session) {
        super::print(format!(
            "session: {}",
            one_line(&group[0].session.name, 100)
        ))?;
        for Checkpoint {
            id,
            at,
            why,
            launch,
            ..
        } in group
        {
            let launch = launch.map_or(String::new(), |number| format!("in launch {number}"));
            super::print(
                format!("  {id}  {}  {:<8} {launch}", local_time(*at), name_of(why)).trim_end(),
            )?;
        }
    }
    super::print("look: jev diff ID    go back: jev restore ID")
}

fn as_json(checkpoint: &Checkpoint) -> Value {
    json!({
        "id": checkpoint.id,
        "time": iso_time(checkpoint.at),
        "why": checkpoint.why,
        "launch": checkpoint.launch,
        "tests": null,
        "best": false,
        "session": checkpoint.session.name,
    })
}
