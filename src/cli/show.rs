use crate::report::story;
use anyhow::Result;

#[derive(clap::Args)]
pub struct Arguments {
    /// A receipt's id, or any unique start of it
    id: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let story = super::ledger().read(|tables| story::gather(tables, &arguments.id))?;
    if arguments.json {
        super::print_json(&story)
    } else {
        super::print(story.to_text())
    }
}
