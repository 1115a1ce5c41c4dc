use super::checkpoints;
use crate::checkpoint::patch::{Patch, Source};
use crate::gate::own_output::own_files;
use crate::text::counted;
use anyhow::Result;
use serde_json::json;
use std::io::{self, IsTerminal, Write};

#[derive(clap::Args)]
pub struct Arguments {
    /// A checkpoint's id, start or best
    #[arg(default_value = "start")]
    from: String,
    /// Another checkpoint [default: the worktree now]
    to: Option<String>,
    /// Print only the files, and how many lines changed
    #[arg(long)]
    stat: bool,
    /// Take start from this session, not from the latest
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// Print a JSON array of the files
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let patches = patches(arguments)?;
    if arguments.json {
        let as_json = |patch: &Patch| {
            let [added, removed] = patch.lines.map_or([None; 2], |lines| lines.map(Some));
            let text = (!arguments.stat).then_some(&patch.text);
            json!({ "path": patch.path, "status": patch.status, "added": added, "removed": removed, "patch": text })
        };
        return super::print_json(&patches.iter().map(as_json).collect::<Vec<_>>());
    }
    if arguments.stat {
        return print_stat(&patches);
    }
    for patch in patches {
        if io::stdout().is_terminal() {
            super::print(patch.text.trim_end_matches('\n'))?;
        } else {
            // Byte for byte, so that it can be applied.
            io::stdout().write_all(patch.text.as_bytes())?;
        }
    }
    Ok(())
}

/// All are made before any is printed, so that a pager does not keep the store from an agent's hooks.
fn patches(arguments: &Arguments) -> Result<Vec<Patch>> {
    let gate = super::gate_for_a_person()?;
    let store = checkpoints::store(&gate.settings)?;
    let find = |wanted: &str| store.catalog.find(wanted, arguments.session.as_deref());
    let from = find(&arguments.from)?;
    let old = store.manifest(from)?;
    let (new, source) = match &arguments.to {
        Some(to) => (store.manifest(find(to)?)?, Source::Store),
        None => {
            let own = own_files(&gate, &store.root);
            (
                store.look_beside(&from.session, &old, &own)?,
                Source::Worktree,
            )
        }
    };
    let mut patches = Vec::new();
    store.each_patch(&old, &new, source, |mut patch| {
        if arguments.stat {
            patch.text = String::new();
        }
        patches.push(patch);
        Ok(())
    })?;
    Ok(patches)
}

fn print_stat(patches: &[Patch]) -> Result<()> {
    for Patch {
        path,
        status,
        lines,
        ..
    } in patches
    {
        let lines = lines.map_or("no text".into(), |[added, removed]| {
            format!("+{added} -{removed}")
        });
        super::print(format!("{status:<8} {lines:<13} {path}"))?;
    }
    let sum = |side: usize| {
        patches
            .iter()
            .filter_map(|patch| Some(patch.lines?[side]))
            .sum::<usize>()
    };
    super::print(format!(
        "{} changed, +{} -{}",
        counted(patches.len() as u64, "file"),
        sum(0),
        sum(1)
    ))
}
