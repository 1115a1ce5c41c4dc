//! Our children, one at a time, and everything that they start, so that all of it can be stopped or ended.

use super::family::{self, Family};
use super::guardian::{Duty, Guardian};
use super::signals;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use std::collections::BTreeSet;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

pub const GRACE: Duration = Duration::from_secs(2);
/// Nobody watches them any more, so they get less.
const GRACE_AFTER_A_KILL: Duration = Duration::from_millis(500);
const BETWEEN_LOOKS: Duration = Duration::from_millis(10);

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

#[derive(Default)]
pub struct Tree {
    family: Family,
    /// Of the latest child.
    exit: Option<Exit>,
    duty: Duty,
    guardian: Option<Guardian>,
    /// Removed if we are killed.
    pub scratch_file: Option<PathBuf>,
}

impl Tree {
    pub fn new(duty: Duty) -> Self {
        let mut tree = Self {
            duty,
            ..Self::default()
        };
        tree.family.mark = family::new_mark();
        // Such as the `tee` of a shell's `> >(tee log)`, or a daemon. Their orphans would come to us too.
        let has_children = waitpid(None, Some(WaitPidFlag::WNOHANG)).is_ok();
        tree.family.takes_orphans = !has_children;
        tree
    }

    /// For the guardian of a jev that was killed. Returns how many processes there were.
    pub fn end_abandoned(mark: &str, sessions: &str) -> usize {
        let mut tree = Self::default();
        tree.family.mark = mark.into();
        let mut sessions = sessions
            .split(',')
            .map(|word| word.parse().ok().map(Pid::from_raw));
        tree.family.child = sessions.next().flatten();
        tree.family.earlier_sessions = sessions.flatten().collect();
        tree.signal_until_gone(&[
            (Signal::SIGTERM, GRACE_AFTER_A_KILL),
            (Signal::SIGKILL, GRACE),
        ])
    }

    /// From here on, our death ends the tree.
    pub fn guard(&mut self) -> io::Result<()> {
        if self.guardian.is_none() {
            let guardian =
                Guardian::start(self.duty, &self.family.mark, self.scratch_file.as_deref())?;
            self.family.guardian = Some(Pid::from_raw(guardian.id() as i32));
            self.guardian = Some(guardian);
        }
        Ok(())
    }

    /// A `detached` child has no terminal to freeze on, and gets signals only through us.
    pub fn spawn(&mut self, command: &mut Command, detached: bool) -> io::Result<Child> {
        // Without one, the child itself is still told of our death, on Linux.
        let _ = self.guard();
        command.env(&self.family.mark, "1");
        if detached {
            // An agent's orphans come to us, so that they are still found. A verify command's would pass for those.
            #[cfg(target_os = "linux")]
            let _ = nix::sys::prctl::set_child_subreaper(self.duty == Duty::Launch);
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
        self.exit = None;
        self.family.child = Some(Pid::from_raw(child.id() as i32));
        self.tell_the_guardian();
        Ok(child)
    }

    /// The running child's session, or `-`, and then the earlier ones.
    fn tell_the_guardian(&mut self) {
        let mut sessions = vec![
            self.family
                .child
                .map_or("-".into(), |child| child.to_string()),
        ];
        sessions.extend(self.family.earlier_sessions.iter().map(Pid::to_string));
        if let Some(guardian) = &mut self.guardian {
            guardian.say(&sessions.join(","));
        }
    }

    /// How the child ended, if it has. Also reaps adopted orphans.
    pub fn exit(&mut self) -> Option<Exit> {
        loop {
            let (pid, exit) = match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
                Ok(WaitStatus::Exited(pid, code)) => (pid, Exit::Code(code as u8)),
                Ok(WaitStatus::Signaled(pid, signal, _)) => (pid, Exit::Signal(signal)),
                Ok(_) => return self.exit,
                // One that a real-time signal ended has no status that can be read.
                Err(_) => match self
                    .family
                    .child
                    .filter(|&child| kill(child, None).is_err())
                {
                    Some(child) => (child, Exit::Signal(Signal::SIGKILL)),
                    None => return self.exit,
                },
            };
            if self.family.child.take_if(|child| *child == pid).is_some() {
                self.exit = Some(exit);
                self.family.earlier_sessions.push(pid);
                self.tell_the_guardian();
            }
        }
    }

    pub fn signal_child(&self, signal: Signal) {
        if let Some(child) = self.family.child {
            let _ = kill(child, signal);
        }
    }

    /// After Ctrl-Z, stops the tree and then us. Returns how long it was until we were continued.
    pub fn stop_if_asked(&mut self) -> Duration {
        if !signals::take_suspension() {
            return Duration::ZERO;
        }
        let started = Instant::now();
        self.signal_child(Signal::SIGSTOP);
        self.family.forget_what_was_seen();
        let mut stopped = BTreeSet::new();
        // One may have started another before it stopped.
        loop {
            let running = &self.family.members() - &stopped;
            if running.is_empty() {
                break;
            }
            send(&running, Signal::SIGSTOP);
            stopped.extend(running);
        }
        signals::suspend();
        send(&stopped, Signal::SIGCONT);
        started.elapsed()
    }

    /// Sends `first`, then TERM, then KILL, each after a grace period, until nothing is left.
    pub fn end(&mut self, first: Signal, grace: Duration) -> Exit {
        self.family.forget_what_was_seen();
        // While we look, it can neither begin another call nor die and leave its children untraceable.
        self.signal_child(Signal::SIGSTOP);
        self.family.members();
        self.signal_child(first);
        let mut told = BTreeSet::from_iter(self.family.child);
        send(&told, Signal::SIGCONT);
        let deadline = Instant::now() + grace;
        // A shell's background jobs ignore INT, and need no grace once their owner has gone.
        while Instant::now() < deadline {
            let untold = &self.family.members() - &told;
            send(&untold, first);
            told.extend(untold);
            if self.exit().is_some() {
                break;
            }
            std::thread::sleep(BETWEEN_LOOKS);
        }
        self.end_the_rest();
        self.exit().unwrap_or(Exit::Signal(Signal::SIGKILL))
    }

    /// Returns how many processes there were.
    pub fn end_leftovers(&mut self) -> usize {
        if self.exit.is_none() {
            return 0;
        }
        self.family.forget_what_was_seen();
        self.end_the_rest()
    }

    fn end_the_rest(&mut self) -> usize {
        self.signal_until_gone(&[(Signal::SIGTERM, GRACE), (Signal::SIGKILL, GRACE)])
    }

    fn signal_until_gone(&mut self, rounds: &[(Signal, Duration)]) -> usize {
        let mut seen = BTreeSet::new();
        for &(signal, grace) in rounds {
            let deadline = Instant::now() + grace;
            let mut told = BTreeSet::new();
            while Instant::now() < deadline {
                let members = self.family.members();
                if members.is_empty() {
                    self.exit();
                    return seen.len();
                }
                let untold = &members - &told;
                send(&untold, signal);
                send(&untold, Signal::SIGCONT);
                told.extend(untold);
                seen.extend(members);
                std::thread::sleep(BETWEEN_LOOKS);
            }
        }
        seen.len()
    }

    /// The multiplexers that were left running, each as its name and its process.
    pub fn take_spared(&mut self) -> BTreeSet<(String, Pid)> {
        std::mem::take(&mut self.family.spared)
    }
}

fn send(processes: &BTreeSet<Pid>, signal: Signal) {
    for &pid in processes {
        let _ = kill(pid, signal);
    }
}
