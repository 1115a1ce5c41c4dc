//! What a guardian process calls, once the jev that started it has died.

use crate::system::{self, guardian::Duty, tree::Tree};
use crate::text::counted;
use crate::verify::rerun::Journals;
use anyhow::{Result, bail};
use std::ffi::OsString;

pub fn run(words: &[OsString]) -> Result<()> {
    let words: Vec<&str> = words.iter().filter_map(|word| word.to_str()).collect();
    let [duty, owner, mark, sessions] = words[..] else {
        bail!("this command is for jev itself");
    };
    let ended = Tree::end_abandoned(mark, sessions);
    if duty == Duty::Check.word() {
        super::journals().inspect(Journals::finish_after_a_kill);
        return Ok(());
    }
    let owner = owner.parse()?;
    super::ledger().write(|tables| tables.lose_launches_of(owner))?;
    if ended > 0 {
        let processes = counted(ended as u64, "process");
        system::tell(format!(
            "jev: it was killed, so its agent was ended too ({processes})"
        ));
    }
    Ok(())
}
