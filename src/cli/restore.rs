use super::checkpoints;
use crate::checkpoint::manifest::{Entry, Name};
use crate::checkpoint::restore::{Order, Restore};
use crate::checkpoint::{Checkpoint, patch::quoted};
use crate::gate::{Gate, own_output::own_files};
use crate::report::local_time;
use crate::text::some_of;
use anyhow::{Context, Result, bail};
use serde_json::json;
use std::path::{Component, Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// A checkpoint's id, start or best
    #[arg(value_name = "ID")]
    checkpoint: String,
    /// Only these files and folders
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// List what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take start or best from this session, not from the latest
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// Go on even though an agent seems to be running here
    #[arg(long)]
    force: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let gate = super::gate_for_a_person()?;
    let mut store = checkpoints::store(&gate.settings)?;
    let target = store
        .catalog
        .find(&arguments.checkpoint, arguments.session.as_deref())?
        .clone();
    if !arguments.dry_run && !arguments.force {
        refuse_beside_an_agent(&gate, &store.root)?;
    }
    let paths = arguments
        .paths
        .iter()
        .map(|path| name_within(&store.root, path));
    let order = Order {
        target: &target,
        paths: &paths.collect::<Result<Vec<_>>>()?,
        own: &own_files(&gate, &store.root),
        is_a_dry_run: arguments.dry_run,
    };
    let restore = store.restore(&order)?;
    drop(store);
    if arguments.json {
        return print_json(&target, &restore);
    }
    print_outcome(&target, &restore, arguments.dry_run)?;
    print_remarks(&target, &restore)
}

fn refuse_beside_an_agent(gate: &Gate, root: &Path) -> Result<()> {
    if let Some(pid) = gate.agent_running_in(root) {
        bail!(
            "an agent is running in this worktree, as process {pid}; end it first, or pass --force if that is no agent"
        );
    }
    Ok(())
}

/// By its words alone, since the path may not exist, or may be a link.
fn name_within(root: &Path, path: &Path) -> Result<Name> {
    let mut full = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        if part == Component::ParentDir {
            full.pop();
        } else {
            full.push(part);
        }
    }
    let linked_root = full
        .ancestors()
        .find(|folder| folder.canonicalize().is_ok_and(|real| real == root));
    let within = full
        .strip_prefix(root)
        .or_else(|_| full.strip_prefix(linked_root.unwrap_or(root)));
    let within = within
        .ok()
        .with_context(|| format!("{} is outside {}", path.display(), root.display()))?;
    Ok(within.as_os_str().as_encoded_bytes().into())
}

fn quoted_all<'a>(names: impl IntoIterator<Item = &'a Name>) -> Vec<String> {
    names.into_iter().map(|name| quoted(name)).collect()
}

fn names(entries: &[Entry]) -> Vec<String> {
    quoted_all(entries.iter().map(|entry| &entry.name))
}

fn print_json(target: &Checkpoint, restore: &Restore) -> Result<()> {
    let plan = &restore.plan;
    super::print_json(&json!({
        "id": target.id,
        "undo": restore.undo.as_ref().map(|undo| &undo.id),
        "interrupted": restore.interrupted,
        "written": names(&plan.writes),
        "removed": quoted_all(&plan.removals),
        "permissions": names(&plan.modes),
        "notSaved": quoted_all(&plan.passed_over),
        "headMoved": restore.has_head_moved,
    }))
}

fn print_outcome(target: &Checkpoint, restore: &Restore, is_a_dry_run: bool) -> Result<()> {
    let plan = &restore.plan;
    let checkpoint = format!("checkpoint {} of {}", target.id, local_time(target.at));
    if plan.is_empty() {
        return super::print(format!("The worktree already matches {checkpoint}."));
    }
    let changes = [
        ("remove", "removed", quoted_all(&plan.removals)),
        ("write", "wrote", names(&plan.writes)),
        ("chmod", "set the permissions of", names(&plan.modes)),
    ];
    if is_a_dry_run {
        super::print(format!("Restoring {checkpoint} would:"))?;
        for (verb, _, names) in changes {
            names
                .iter()
                .try_for_each(|name| super::print(format!("  {verb:<7}{name}")))?;
        }
        return Ok(());
    }
    super::print(format!("Restored {checkpoint}."))?;
    for (_, done, names) in changes.iter().filter(|(_, _, names)| !names.is_empty()) {
        super::print(format!("  {done}: {}", some_of(names.iter())))?;
    }
    super::print(match &restore.undo {
        Some(undo) => format!("  undo: jev restore {}", undo.id),
        None => "  No checkpoint could be taken first, but no file was overwritten.".into(),
    })
}

fn print_remarks(target: &Checkpoint, restore: &Restore) -> Result<()> {
    if let Some(id) = &restore.interrupted {
        super::print(format!(
            "An earlier restore did not finish. To undo that one too: jev restore {id}"
        ))?;
    }
    if !restore.plan.passed_over.is_empty() {
        let names = some_of(quoted_all(&restore.plan.passed_over).iter());
        super::print(format!(
            "Not restored, since no checkpoint holds what is over 8 MB or unreadable: {names}"
        ))?;
    }
    if restore.has_head_moved {
        let short = |commit: &Option<String>| match commit {
            Some(commit) => commit.chars().take(10).collect(),
            None => "no commit".to_owned(),
        };
        super::print(format!(
            "HEAD has moved from {} to {} since then. It and the index are left as they are.",
            short(&target.head),
            short(&restore.head)
        ))?;
    }
    Ok(())
}
