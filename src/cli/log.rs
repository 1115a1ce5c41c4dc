use crate::ledger::Filter;
use crate::report;
use anyhow::Result;

#[derive(clap::Args)]
pub struct Arguments {
    /// How many receipts to list
    #[arg(long, short = 'n', default_value_t = 20)]
    limit: u32,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let receipts = super::ledger().read(|tables| tables.latest_receipts(&Filter::default(), arguments.limit))?;
    receipts.iter().try_for_each(|receipt| match arguments.json {
        true => super::print_json(receipt),
        false => super::print(report::log_line(receipt)),
    })
}
