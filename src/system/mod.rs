//! System calls: signals, child processes, files and the clock.

pub mod child;
mod family;
pub mod files;
pub mod guardian;
pub mod identity;
pub mod live_line;
pub mod outlet;
pub mod outputs;
pub mod parallel;
mod processes;
pub mod program;
pub mod pump;
pub mod signals;
pub mod spool;
pub mod tree;

use std::time::{Instant, SystemTime, UNIX_EPOCH};

// The unwinder, linked in: loading it as libgcc_s takes a tenth of a launch.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

/// Milliseconds since 1970.
pub type Millis = i64;

pub fn now() -> Millis {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .map_or(0, |since| since.as_millis() as Millis)
}

/// Milliseconds since `start`, to three decimals.
pub fn elapsed_ms(start: Instant) -> f64 {
    start.elapsed().as_micros() as f64 / 1000.0
}

/// ISO 8601 in UTC, with milliseconds.
pub fn iso_time(at: Millis) -> String {
    format!(
        "{:.3}",
        jiff::Timestamp::from_millisecond(at).unwrap_or_default()
    )
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

pub fn is_running(pid: u32) -> bool {
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid as i32), None)
        != Err(nix::errno::Errno::ESRCH)
}

pub fn is_another_live_process(pid: u32) -> bool {
    pid != std::process::id() && is_running(pid)
}

/// Whether it is a pipe or a socket with nothing to read, and no end yet.
pub fn is_stdin_left_open() -> bool {
    use nix::poll::{PollFd, PollFlags, poll};
    use std::{io::IsTerminal, os::fd::AsFd};
    let stdin = std::io::stdin();
    !stdin.is_terminal()
        && poll(&mut [PollFd::new(stdin.as_fd(), PollFlags::POLLIN)], 0_u8) == Ok(0)
}

/// One message on stderr, redacted and printable. A closed stderr is no reason to fail.
pub fn tell(message: impl AsRef<str>) {
    let line = crate::text::Clean::new(crate::text::terminal::printable(message.as_ref()))
        .to_string()
        + "\n";
    outlet::write_message(line.as_bytes());
}
