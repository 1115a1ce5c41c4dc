use crate::ledger::{OpenHold, short_id};
use crate::policy::name_of;
use crate::report::local_time;
use crate::text::{counted, terminal::single_line};
use anyhow::Result;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let holds = super::ledger().read(|tables| tables.holds())?;
    if arguments.json {
        return super::print_json(
            &holds
                .iter()
                .map(crate::report::hold_json)
                .collect::<Vec<_>>(),
        );
    }
    if holds.is_empty() {
        return super::print("No hold is open.");
    }
    holds
        .iter()
        .try_for_each(|open| super::print(describe(open)))
}

fn describe(
    OpenHold {
        hold,
        title,
        worktree,
        ..
    }: &OpenHold,
) -> String {
    let id = short_id(&hold.id);
    let cause = format!(
        "{} ({})",
        name_of(hold.cause.choice()),
        name_of(hold.cause.reason())
    );
    let lines = [
        format!(
            "{id}  {}  {cause}, held {}",
            local_time(hold.opened_at),
            counted(hold.count, "time")
        ),
        single_line(&hold.detail),
        format!("session: {title}    in: {}", single_line(worktree)),
        crate::gate::next_commands(hold),
    ];
    lines.join("\n  ")
}
