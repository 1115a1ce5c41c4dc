//! Telling a process from a later one that has its number.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProcessId {
    pub pid: u32,
    /// In the system's own units. `None` in a record that lacks it.
    pub started: Option<i64>,
}

impl ProcessId {
    pub fn own() -> Self {
        Self::of(std::process::id())
    }

    fn of(pid: u32) -> Self {
        Self {
            started: start_of(pid),
            pid,
        }
    }

    pub fn is_alive(self) -> bool {
        match self.started {
            Some(started) => start_of(self.pid) == Some(started),
            None => super::is_running(self.pid),
        }
    }

    /// It is continued too, since a stopped process cannot act on a signal.
    pub fn signal(self, signal: Signal) -> nix::Result<()> {
        let pid = Pid::from_raw(self.pid.cast_signed());
        kill(pid, signal)?;
        let _ = kill(pid, Signal::SIGCONT);
        Ok(())
    }

    /// The nearest of our ancestors that runs one of those programs, itself or as a script. Only Linux tells.
    pub fn of_ancestor(programs: &[&str]) -> Option<Self> {
        const GENERATIONS: usize = 8;
        let runs_one = |pid: &Pid| {
            let command = std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
            let mut words = command.split(|&byte| byte == 0).take(2);
            words.any(|word| {
                let name = word.rsplit(|&byte| byte == b'/').next().unwrap_or(word);
                let stem = name.split(|&byte| byte == b'.').next().unwrap_or(name);
                programs.iter().any(|program| stem == program.as_bytes())
            })
        };
        let parent_of = |pid: &Pid| Some(super::processes::from_proc(pid.as_raw())?.parent);
        let ancestors = std::iter::successors(Some(Pid::parent()), parent_of);
        let found = ancestors.take(GENERATIONS).find(runs_one)?;
        Some(Self::of(found.as_raw().cast_unsigned()))
    }
}

/// `None` for a process that has ended.
#[cfg(not(target_os = "macos"))]
fn start_of(pid: u32) -> Option<i64> {
    let (_, started) = super::processes::from_proc(pid.cast_signed())?.identity();
    Some(started.cast_signed())
}

#[cfg(target_os = "macos")]
fn start_of(pid: u32) -> Option<i64> {
    use nix::libc::{PROC_PIDTBSDINFO, SZOMB, proc_bsdinfo, proc_pidinfo};
    let size = size_of::<proc_bsdinfo>() as i32;
    // SAFETY: zeros are a valid value of this plain struct, and the call writes at most `size` bytes to it.
    let (written, info) = unsafe {
        let mut info: proc_bsdinfo = std::mem::zeroed();
        let buffer = (&raw mut info).cast();
        let written = proc_pidinfo(pid.cast_signed(), PROC_PIDTBSDINFO, 0, buffer, size);
        (written, info)
    };
    (written == size && info.pbi_status != SZOMB).then(|| info.pbi_start_tvsec.cast_signed())
}
