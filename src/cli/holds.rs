use crate::gate::verdict::short_id;
use crate::policy::name_of;
use crate::report::local_time;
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
    holds.iter().try_for_each(|(hold, session, worktree)| {
        let (id, opened, choice, reason) = (short_id(&hold.id), local_time(hold.opened_at), name_of(hold.choice), name_of(hold.reason));
        super::print(format!(
            "{id}  {opened}  {choice} ({reason}), held {}\n  {}\n  session: {session}    in: {worktree}\n  look: jev show {id}    go on: jev approve {id}",
            crate::text::counted(hold.count, "time"),
            hold.detail,
        ))
    })
}
