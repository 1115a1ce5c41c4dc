use crate::config::Env;
use crate::gate::{approval, stopping, stopping::Stopped};
use crate::ledger::Driver;
use crate::report::{place::Place, status};
use crate::text::terminal::single_line;
use anyhow::Result;

#[derive(clap::Args)]
pub struct Arguments {
    /// A session's id from `jev status`, any unique start of it, or its whole intent or name
    id: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let gate = super::gate_for_a_person()?;
    approval::refuse_inside_an_agent(&gate.variables, "stop")?;
    let Stopped {
        standing,
        checkpoint,
    } = stopping::stop(&gate, &arguments.id)?;
    if arguments.json {
        let mut json = status::to_json(&standing);
        json["checkpoint"] = checkpoint.into();
        return super::print_json(&json);
    }
    let title = single_line(&standing.title);
    super::print(format!("Stopped {}: {title}", standing.id))?;
    super::print(match checkpoint {
        Some(id) => {
            let diff = Place::here(Env).command_in(&standing.worktree, "jev diff");
            format!(
                "  its work is in the worktree, and in checkpoint {id}; look: {}",
                single_line(&diff)
            )
        }
        None => "  its work is in the worktree; no checkpoint could be taken".into(),
    })?;
    if standing.driver == Driver::Wrap {
        super::print("  if a loop of yours starts the agent again, end that loop too")?;
    }
    match &standing.command {
        Some(command) => super::print(format!("  go on: {}", single_line(command))),
        None => Ok(()),
    }
}
