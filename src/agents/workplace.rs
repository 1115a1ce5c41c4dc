//! Where an agent's arguments tell it to work.

use super::agent::Agent;
use super::table::of_command;
use std::ffi::OsString;
use std::path::PathBuf;

/// The flags that take an agent out of the folder that it was started in.
pub(super) struct MovingFlags {
    /// Their value is the folder.
    pub folder: &'static [&'static str],
    /// It makes a git worktree, or enters one that it has made.
    pub worktree: &'static [&'static str],
    /// Where those are, by the flag's value, from the repository's root.
    pub named_worktrees: Option<&'static str>,
    /// Whether its stream starts with the folder that it works in.
    pub is_told_by_the_stream: bool,
}

impl MovingFlags {
    pub const NONE: Self = Self {
        folder: &[],
        worktree: &[],
        named_worktrees: None,
        is_told_by_the_stream: false,
    };
}

#[derive(Default)]
pub struct Workplace {
    pub folder: Option<PathBuf>,
    pub worktree: Option<OwnWorktree>,
}

pub struct OwnWorktree {
    pub agent: &'static Agent,
    pub flag: &'static str,
    /// From the repository's root, if the arguments tell.
    pub path: Option<PathBuf>,
    /// `None` if no stream of this agent tells where it is.
    pub is_streamed: Option<bool>,
}

/// The agent may stand behind a launcher, such as `timeout` or `npx`.
pub fn workplace(command: &[OsString]) -> Workplace {
    let mut rests = (0..command.len()).map(|at| &command[at..]);
    let Some((agent, command)) = rests.find_map(|rest| Some((of_command(rest)?, rest))) else {
        return Workplace::default();
    };
    let flags = &agent.moving_flags;
    let worktree = find_flag(command, flags.worktree).map(|(flag, name)| OwnWorktree {
        agent,
        flag,
        path: flags
            .named_worktrees
            .zip(name)
            .map(|(folder, name)| [folder, name].iter().collect()),
        is_streamed: flags
            .is_told_by_the_stream
            .then(|| agent.is_asked_to_stream(command)),
    });
    Workplace {
        folder: find_flag(command, flags.folder).and_then(|(_, folder)| Some(folder?.into())),
        worktree,
    }
}

/// With its value, from `--flag value`, `--flag=value` or `-fvalue`.
fn find_flag<'a>(
    command: &'a [OsString],
    flags: &[&'static str],
) -> Option<(&'static str, Option<&'a str>)> {
    let words = command.iter().map(|word| word.to_str().unwrap_or(""));
    let mut words = words.take_while(|word| *word != "--");
    while let Some(word) = words.next() {
        for &flag in flags {
            let is_short = !flag.starts_with("--");
            let value = match word.strip_prefix(flag) {
                Some("") => words.next().filter(|next| !next.starts_with('-')),
                Some(rest) if rest.starts_with('=') => Some(&rest[1..]),
                Some(rest) if is_short && !rest.contains(' ') => Some(rest),
                _ => continue,
            };
            return Some((flag, value));
        }
    }
    None
}
