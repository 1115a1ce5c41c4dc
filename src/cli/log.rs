use crate::ledger::Receipt;
use crate::report;
use crate::text::terminal::printable;
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use std::{io::Write, time::Duration};

const POLL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Arguments {
    /// How many receipts to list
    #[arg(long, short = 'n', default_value_t = 20)]
    limit: u32,
    /// Keep printing new receipts
    #[arg(long, short, conflicts_with = "until")]
    follow: bool,
    #[command(flatten)]
    filter: super::filter::Arguments,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (ledger, mut filter) = (super::ledger(), arguments.filter.filter()?);
    let print = |receipt: Receipt| {
        if arguments.json {
            return super::print_json(&receipt);
        }
        let style = if receipt.held {
            AnsiColor::Red.on_default().bold()
        } else {
            Style::new()
        };
        Ok(writeln!(
            anstream::stdout(),
            "{style}{}{style:#}",
            printable(&report::log_line(&receipt))
        )?)
    };
    let (latest, newest) = ledger.read(|tables| {
        Ok((
            tables.latest_receipts(&filter, arguments.limit)?,
            tables.newest_place()?,
        ))
    })?;
    if latest.is_empty() && !arguments.json && !arguments.follow {
        crate::system::tell("No receipt matches.");
    }
    latest.into_iter().try_for_each(print)?;
    filter.after = filter.after.max(newest);
    if !arguments.follow {
        return Ok(());
    }
    loop {
        std::thread::sleep(POLL);
        ledger.each_receipt(&mut filter, print)?;
    }
}
