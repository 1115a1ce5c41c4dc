use crate::config::Env;
use crate::gate::{approval, verdict::short_id};
use anyhow::Result;

#[derive(clap::Args)]
pub struct Arguments {
    /// The hold's id, or any unique start of it
    id: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    approval::refuse_inside_an_agent(Env, "approve")?;
    let hold = approval::approve(&super::ledger(), &arguments.id)?;
    match arguments.json {
        true => super::print_json(
            &serde_json::json!({ "ok": true, "id": hold.id, "reason": hold.reason }),
        ),
        false => super::print(format!(
            "Approved {}: {}\nThe next launch goes through.",
            short_id(&hold.id),
            hold.detail
        )),
    }
}
