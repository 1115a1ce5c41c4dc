use super::approve::Arguments;
use crate::gate::{approval, rejection};
use crate::ledger::short_id;
use crate::text::{some_of, terminal::single_line};
use anyhow::Result;
use serde_json::json;

pub fn run(arguments: &Arguments) -> Result<()> {
    let gate = super::gate_for_a_person()?;
    approval::refuse_inside_an_agent(&gate.variables, "reject")?;
    let rejected = rejection::reject(&gate, &arguments.id)?;
    if arguments.json {
        let still_open: Vec<&str> = rejected.still_open.iter().map(|hold| &*hold.id).collect();
        return super::print_json(&json!({
            "ok": true,
            "id": rejected.hold.id,
            "reason": rejected.hold.cause.reason(),
            "written": rejected.put_back,
            "removed": rejected.removed,
            "editedSince": rejected.edited_since,
            "undo": rejected.undo,
            "copies": rejected.copies,
            "stillOpen": still_open,
            "command": rejected.command,
        }));
    }
    super::print(format!("Rejected {}.", short_id(&rejected.hold.id)))?;
    for (done, names) in [
        ("put back", &rejected.put_back),
        ("removed", &rejected.removed),
    ] {
        if !names.is_empty() {
            super::print(format!("  {done}: {}", single_line(&some_of(names.iter()))))?;
        }
    }
    if !rejected.edited_since.is_empty() {
        let names = single_line(&some_of(rejected.edited_since.iter()));
        super::print(format!(
            "  your own later edits went with them, and the undo has those: {names}"
        ))?;
    }
    if let Some(checkpoint) = &rejected.undo {
        super::print(format!("  undo: jev restore {checkpoint}"))?;
    }
    for copy in &rejected.copies {
        super::print(format!(
            "  the agent's version is kept as {}",
            copy.display()
        ))?;
    }
    super::print("The rest of the agent's work, HEAD and the index are as they were.")?;
    super::approve::print_what_stands(&rejected.still_open, rejected.command.as_deref())
}
