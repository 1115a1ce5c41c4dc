//! Signal dispositions: ours while we work, and the inherited ones again for the agent.

use nix::sys::signal::{SigHandler, Signal, signal};
use std::{os::unix::process::CommandExt, process::Command, sync::OnceLock};

/// A closed pipe or a file-size limit must be an error we can handle, and children must stay waitable.
const OURS: [(Signal, SigHandler); 3] = [
    (Signal::SIGPIPE, SigHandler::SigIgn),
    (Signal::SIGXFSZ, SigHandler::SigIgn),
    (Signal::SIGCHLD, SigHandler::SigDfl),
];

static INHERITED: OnceLock<[SigHandler; 3]> = OnceLock::new();

pub fn take_over() {
    // SAFETY: ignoring a signal or restoring its default installs no code.
    INHERITED.get_or_init(|| OURS.map(|(number, ours)| unsafe { signal(number, ours) }.unwrap_or(SigHandler::SigDfl)));
}

/// Gives the program the dispositions that this process started with.
pub fn hand_back(command: &mut Command) -> &mut Command {
    let Some(&inherited) = INHERITED.get() else { return command };
    // SAFETY: signal() is async-signal-safe, and an inherited disposition is only ever "ignore" or "default".
    unsafe {
        command.pre_exec(move || {
            for ((number, _), handler) in OURS.into_iter().zip(inherited) {
                signal(number, handler)?;
            }
            Ok(())
        })
    }
}
