//! Where an agent's arguments tell it to work.

use super::agent::Agent;
use super::invocation::invocation;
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

pub fn workplace(command: &[OsString]) -> Workplace {
    let Some(found) = invocation(command) else {
        return Workplace::default();
    };
    let flags = &found.agent.moving_flags;
    let in_its_folder = |name: Option<&str>| Some([flags.named_worktrees?, name?].iter().collect());
    let worktree = found.flag(flags.worktree).map(|(flag, name)| OwnWorktree {
        agent: found.agent,
        flag,
        path: in_its_folder(name),
        is_streamed: flags.is_told_by_the_stream.then(|| found.streams()),
    });
    Workplace {
        folder: found
            .flag(flags.folder)
            .and_then(|(_, folder)| Some(folder?.into())),
        worktree,
    }
}
