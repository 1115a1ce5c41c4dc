//! A child and everything that it starts, so that all of it can be ended.

use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use std::collections::BTreeSet;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

pub const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(u8),
    Signal(Signal),
}

impl Exit {
    /// As a shell would report it.
    pub fn status(self) -> u8 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => 128 + signal as u8,
        }
    }
}

pub struct Tree {
    pub child: Child,
    pid: Pid,
    exit: Option<Exit>,
    /// Our children from before, such as the `tee` of a shell's `> >(tee log)`.
    bystanders: BTreeSet<Pid>,
    /// Kept between looks, since a process whose parent dies may no longer be traced to us.
    members: BTreeSet<Pid>,
}

impl Tree {
    /// A `detached` child has no terminal to freeze on, and gets signals only through us.
    pub fn spawn(command: &mut Command, detached: bool) -> std::io::Result<Self> {
        let has_children = waitpid(None, Some(WaitPidFlag::WNOHANG)).is_ok();
        let bystanders = if has_children {
            descendants(&processes(), &BTreeSet::new(), BTreeSet::new())
        } else {
            BTreeSet::new()
        };
        if detached {
            // Orphans become our children, so a command that left its session is still found.
            #[cfg(target_os = "linux")]
            let _ = nix::sys::prctl::set_child_subreaper(true);
            // SAFETY: both calls are plain system calls.
            unsafe {
                command.pre_exec(|| {
                    #[cfg(target_os = "linux")]
                    let _ = nix::sys::prctl::set_pdeathsig(Signal::SIGTERM);
                    Ok(nix::unistd::setsid().map(drop)?)
                });
            }
        }
        let child = command.spawn()?;
        Ok(Self {
            pid: Pid::from_raw(child.id() as i32),
            child,
            exit: None,
            bystanders,
            members: BTreeSet::new(),
        })
    }

    /// How the child ended, if it has. Also reaps adopted orphans.
    pub fn exit(&mut self) -> Option<Exit> {
        loop {
            match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
                Ok(WaitStatus::Exited(pid, code)) if pid == self.pid => {
                    self.exit = Some(Exit::Code(code as u8))
                }
                Ok(WaitStatus::Signaled(pid, signal, _)) if pid == self.pid => {
                    self.exit = Some(Exit::Signal(signal))
                }
                Ok(WaitStatus::StillAlive) => return self.exit,
                Ok(_) => {}
                // No child is left; one that a real-time signal ended has no status that can be read.
                Err(nix::errno::Errno::ECHILD) => {
                    return Some(*self.exit.get_or_insert(Exit::Signal(Signal::SIGKILL)));
                }
                Err(_) => return self.exit,
            }
        }
    }

    pub fn signal_child(&self, signal: Signal) {
        if self.exit.is_none() {
            let _ = kill(self.pid, signal);
        }
    }

    /// Sends `first`, then TERM, then KILL, each after a grace period, until nothing is left.
    pub fn end(&mut self, first: Signal, grace: Duration) -> Exit {
        // The child at once: looking for the rest takes time in which it could begin another call.
        self.signal_child(first);
        for (round, signal) in [first, Signal::SIGTERM, Signal::SIGKILL]
            .into_iter()
            .enumerate()
        {
            let deadline = Instant::now() + if round == 0 { grace } else { GRACE };
            let mut told = BTreeSet::from_iter((round == 0).then_some(self.pid));
            while Instant::now() < deadline {
                let exit = self.exit();
                let roots = self
                    .members
                    .iter()
                    .copied()
                    .chain(exit.is_none().then_some(self.pid))
                    .collect();
                self.members = descendants(&processes(), &self.bystanders, roots);
                if let Some(exit) = exit.filter(|_| self.members.is_empty()) {
                    self.exit();
                    return exit;
                }
                for &pid in self
                    .members
                    .iter()
                    .chain(exit.is_none().then_some(&self.pid))
                    .filter(|&&pid| told.insert(pid))
                {
                    let _ = kill(pid, signal).and_then(|()| kill(pid, Signal::SIGCONT));
                }
                // A shell's background jobs ignore INT, and need no grace once their owner has gone.
                if round == 0 && exit.is_some() {
                    break;
                }
                std::thread::sleep(Duration::from_millis(10));
            }
        }
        self.exit().unwrap_or(Exit::Signal(Signal::SIGKILL))
    }
}

/// The living processes below us or below `roots`, without those below `bystanders`.
fn descendants(
    processes: &[(Pid, Pid)],
    bystanders: &BTreeSet<Pid>,
    roots: BTreeSet<Pid>,
) -> BTreeSet<Pid> {
    let (us, mut found) = (Pid::this(), BTreeSet::new());
    loop {
        let before = found.len();
        for (pid, parent) in processes {
            if !bystanders.contains(pid)
                && (*parent == us || roots.contains(pid) || found.contains(parent))
            {
                found.insert(*pid);
            }
        }
        if found.len() == before {
            return found;
        }
    }
}

/// From `PID STATE PARENT`, unless it is a zombie.
fn living<'a>(mut fields: impl Iterator<Item = &'a str>) -> Option<(Pid, Pid)> {
    let (pid, state, parent) = (
        fields.next()?.parse().ok()?,
        fields.next()?,
        fields.next()?.parse().ok()?,
    );
    (!state.starts_with('Z')).then(|| (Pid::from_raw(pid), Pid::from_raw(parent)))
}

#[cfg(target_os = "linux")]
fn processes() -> Vec<(Pid, Pid)> {
    let read = |entry: std::fs::DirEntry| {
        let pid = entry
            .file_name()
            .into_string()
            .ok()
            .filter(|name| name.starts_with(char::is_numeric))?;
        let stat = crate::text::input::lossy(std::fs::read(entry.path().join("stat")).ok()?);
        living(std::iter::once(&*pid).chain(stat.rsplit_once(')')?.1.split_whitespace()))
    };
    std::fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(read)
        .collect()
}

#[cfg(not(target_os = "linux"))]
fn processes() -> Vec<(Pid, Pid)> {
    let mut command = Command::new("/bin/ps");
    command
        .args(["-ax", "-o", "pid=", "-o", "state=", "-o", "ppid="])
        .stdout(std::process::Stdio::piped());
    let Ok(ps) = command.spawn() else {
        return Vec::new();
    };
    let own = Pid::from_raw(ps.id() as i32);
    let listing = ps
        .wait_with_output()
        .map(|output| crate::text::input::lossy(output.stdout))
        .unwrap_or_default();
    listing
        .lines()
        .filter_map(|line| living(line.split_whitespace()))
        .filter(|(pid, _)| *pid != own)
        .collect()
}
