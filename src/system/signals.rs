//! Signal dispositions: ours while we work, and the inherited ones again for the agent.

use nix::sys::signal::{SigHandler, Signal, signal};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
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
    INHERITED.get_or_init(|| {
        OURS.map(|(number, ours)| unsafe { signal(number, ours) }.unwrap_or(SigHandler::SigDfl))
    });
}

/// Gives the program the dispositions that this process started with.
pub fn hand_back(command: &mut Command) -> &mut Command {
    let Some(&inherited) = INHERITED.get() else {
        return command;
    };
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

static RECEIVED: AtomicI32 = AtomicI32::new(0);

extern "C" fn note(number: std::ffi::c_int) {
    RECEIVED.store(number, Ordering::Relaxed);
}

/// From now on, the signals that ask us to stop are noted for [`received`]. One that was ignored (`nohup`) stays so.
pub fn watch_for_interruption() {
    for number in [
        Signal::SIGINT,
        Signal::SIGTERM,
        Signal::SIGHUP,
        Signal::SIGQUIT,
    ] {
        // SAFETY: the handler only stores to an atomic.
        unsafe {
            if matches!(
                signal(number, SigHandler::Handler(note)),
                Ok(SigHandler::SigIgn)
            ) {
                let _ = signal(number, SigHandler::SigIgn);
            }
        }
    }
}

/// What `jev stop` sends to a run. Unlike SIGTERM, it is heard even if the run was started with that ignored.
pub const STOP: Signal = Signal::SIGUSR1;

static STOP_ASKED: AtomicBool = AtomicBool::new(false);

extern "C" fn note_stop(_: std::ffi::c_int) {
    STOP_ASKED.store(true, Ordering::Relaxed);
    note(Signal::SIGTERM as std::ffi::c_int);
}

/// From now on, [`STOP`] counts as SIGTERM.
pub fn watch_for_a_stop() {
    // SAFETY: the handler only stores to atomics.
    let _ = unsafe { signal(STOP, SigHandler::Handler(note_stop)) };
}

pub fn is_stop_asked() -> bool {
    STOP_ASKED.load(Ordering::Relaxed)
}

pub fn received() -> Option<Signal> {
    Signal::try_from(RECEIVED.load(Ordering::Relaxed)).ok()
}

pub fn take_received() -> Option<Signal> {
    Signal::try_from(RECEIVED.swap(0, Ordering::Relaxed)).ok()
}

static SUSPENSION_ASKED: AtomicBool = AtomicBool::new(false);

extern "C" fn note_suspension(_: std::ffi::c_int) {
    SUSPENSION_ASKED.store(true, Ordering::Relaxed);
}

/// While it lives, Ctrl-Z is only noted, for [`take_suspension`], since a detached child does not get it.
pub struct SuspensionWatch(SigHandler);

impl SuspensionWatch {
    pub fn start() -> Self {
        // SAFETY: the handler only stores to an atomic, and ignoring a signal installs no code.
        unsafe {
            let before = signal(Signal::SIGTSTP, SigHandler::Handler(note_suspension));
            if matches!(before, Ok(SigHandler::SigIgn)) {
                let _ = signal(Signal::SIGTSTP, SigHandler::SigIgn);
            }
            Self(before.unwrap_or(SigHandler::SigDfl))
        }
    }
}

impl Drop for SuspensionWatch {
    fn drop(&mut self) {
        // SAFETY: it is what was there before.
        let _ = unsafe { signal(Signal::SIGTSTP, self.0) };
        if take_suspension() {
            suspend();
        }
    }
}

pub(super) fn take_suspension() -> bool {
    SUSPENSION_ASKED.swap(false, Ordering::Relaxed)
}

/// Returns when we are continued.
pub(super) fn suspend() {
    // SAFETY: the default installs no code, and the other is what was there before.
    unsafe {
        let before = signal(Signal::SIGTSTP, SigHandler::SigDfl);
        let _ = nix::sys::signal::raise(Signal::SIGTSTP);
        let _ = signal(Signal::SIGTSTP, before.unwrap_or(SigHandler::SigDfl));
    }
}

/// Ends as the agent did, so that a shell's loop stops on Ctrl-C. It returns if the signal is blocked.
pub fn die_by(number: Signal) {
    // A core dump of ours would only hide the agent's.
    let _ = nix::sys::resource::setrlimit(nix::sys::resource::Resource::RLIMIT_CORE, 0, 0);
    // SAFETY: restoring the default installs no code.
    let _ = unsafe { signal(number, SigHandler::SigDfl) };
    let _ = nix::sys::signal::raise(number);
}
