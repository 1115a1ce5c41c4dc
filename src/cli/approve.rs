use crate::gate::{approval, approval::Approved};
use crate::ledger::short_id;
use crate::policy::{Hold, HoldEnd};
use crate::text::terminal::single_line;
use anyhow::Result;
use serde_json::json;

#[derive(clap::Args)]
pub struct Arguments {
    /// The hold's id, or any unique start of it
    pub(super) id: String,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let gate = super::gate_for_a_person()?;
    approval::refuse_inside_an_agent(&gate.variables, "approve")?;
    let Approved {
        hold,
        still_open,
        command,
    } = approval::approve(&gate, &arguments.id)?;
    if arguments.json {
        let still_open: Vec<&str> = still_open.iter().map(|hold| hold.id.as_str()).collect();
        return super::print_json(
            &json!({ "ok": true, "id": hold.id, "reason": hold.cause.reason(), "stillOpen": still_open, "command": command }),
        );
    }
    super::print(format!(
        "Approved {}: {}",
        short_id(&hold.id),
        single_line(&hold.detail)
    ))?;
    if !hold.cause.findings().is_empty() {
        super::print("These changes are accepted, and are not held again.")?;
    }
    print_what_stands(&still_open, command.as_deref())
}

pub(super) fn print_what_stands(still_open: &[Hold], command: Option<&str>) -> Result<()> {
    let mut standing = still_open
        .iter()
        .filter(|hold| !hold.can_end_by(HoldEnd::NextLaunch))
        .peekable();
    if standing.peek().is_none() {
        return super::print(match command {
            Some(command) => format!("The next launch goes through:\n  {}", single_line(command)),
            None => "The next launch goes through.".into(),
        });
    }
    standing.try_for_each(|hold| {
        super::print(format!(
            "Still held by {}: {}",
            short_id(&hold.id),
            single_line(&hold.detail)
        ))
    })
}
