use crate::checkpoint::Stores;
use crate::config::Env;
use crate::ledger::{Identified, Standing, Tables};
use crate::report::{account::Account, place::Place, story};
use anyhow::Result;

#[derive(clap::Args)]
pub struct Arguments {
    /// The id of a receipt or a session, or any unique start of it
    id: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (json, text) = super::ledger().read(|tables| match tables.identify(&arguments.id)? {
        Identified::Receipt(receipt) => {
            let story = story::gather(tables, *receipt)?;
            Ok((serde_json::to_value(&story)?, story.to_text()))
        }
        Identified::Session(standing) => {
            let account = account_of(tables, *standing)?;
            Ok((account.to_json(), account.to_text(&Place::here(Env))))
        }
    })?;
    if arguments.json {
        super::print_json(&json)
    } else {
        super::print(text)
    }
}

fn account_of(tables: &Tables, standing: Standing) -> Result<Account> {
    let stores = Stores::in_folder(Env.state_folder())?;
    let catalog = stores.catalog(standing.worktree.as_ref());
    Account::gather(tables, standing, catalog.as_ref())
}
