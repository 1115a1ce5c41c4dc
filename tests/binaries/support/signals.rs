//! Children start with default signal dispositions, however the tests were started.

use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};
use std::sync::Once;

/// `nohup` ignores HUP, and a shell's background job INT and QUIT. Tests rely on the others too.
const RELIED_ON: [Signal; 8] = [
    Signal::SIGHUP,
    Signal::SIGINT,
    Signal::SIGQUIT,
    Signal::SIGTERM,
    Signal::SIGUSR1,
    Signal::SIGXFSZ,
    Signal::SIGCHLD,
    Signal::SIGTSTP,
];

extern "C" fn do_nothing(_: std::ffi::c_int) {}

/// An ignored signal stays ignored across exec, but a caught one returns to its default. So this
/// process catches, and drops, each signal that it was told to ignore. `pre_exec` would work too,
/// but it makes every spawn a fork, which the benchmark would then measure.
pub fn default_for_children() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let handler = SigHandler::Handler(do_nothing);
        let catch = SigAction::new(handler, SaFlags::SA_RESTART, SigSet::empty());
        for signal in RELIED_ON {
            // SAFETY: the handler does nothing.
            let inherited = unsafe { sigaction(signal, &catch) }.unwrap();
            if !matches!(inherited.handler(), SigHandler::SigIgn) {
                // SAFETY: this is the action that was in place a moment ago.
                unsafe { sigaction(signal, &inherited) }.unwrap();
            }
        }
    });
}
