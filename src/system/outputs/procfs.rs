//! Following a pipeline through Linux's `/proc`.
//!
//! The process that made a pipe is an ancestor of its writer and the parent of its reader. So only the writer's
//! close relatives are looked at, however many processes the machine runs.

use super::{FileId, MAX_PIPES};
use nix::unistd::{Pid, getsid};
use std::os::fd::RawFd;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, ops::RangeInclusive};

/// The longest wait for a pipeline that the shell is still setting up.
const MAX_WAIT: Duration = Duration::from_millis(50);
const POLL_INTERVAL: Duration = Duration::from_micros(200);
/// A reader that began this long before us has opened its files. A tick is a hundredth of a second.
const START_UP_TICKS: u64 = 100;
const MAX_ANCESTORS: usize = 16;
/// Of a very large family, only this many of the oldest and of the youngest are looked at.
const MAX_CHILDREN_AT_EACH_END: usize = 32;
const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "ash", "busybox", "fish"];
/// Where a script keeps a pipe: stdout, stderr, and the spare descriptors that it can name.
const SCRIPT_DESCRIPTORS: RangeInclusive<RawFd> = 1..=9;
const SPARE_DESCRIPTORS: RangeInclusive<RawFd> = 3..=9;

/// The files written by the readers of the pipes on these descriptors of ours, and by their readers in turn.
pub fn files_behind(descriptors: &[RawFd]) -> Vec<FileId> {
    let mut search = Search {
        pipes: Vec::new(),
        files: Vec::new(),
        deadline: Instant::now() + MAX_WAIT,
    };
    let us = Process(Pid::this());
    for &descriptor in descriptors {
        if let Some(pipe) = us.target_of(descriptor) {
            search.follow(us, &pipe);
        }
    }
    search.files
}

struct Search {
    /// Those already followed, by the names that `/proc` gives them.
    pipes: Vec<PathBuf>,
    files: Vec<FileId>,
    deadline: Instant,
}

enum Readers {
    Found(Vec<Process>),
    /// A shell has made the pipe, and has yet to hand it to a reader.
    NotYet,
}

impl Search {
    fn follow(&mut self, writer: Process, pipe: &Path) {
        if self.pipes.len() == MAX_PIPES || self.pipes.iter().any(|known| known == pipe) {
            return;
        }
        self.pipes.push(pipe.to_owned());
        loop {
            match readers_near(writer, pipe) {
                Readers::Found(readers) => {
                    for reader in readers {
                        self.add_reader(reader, pipe);
                    }
                    return;
                }
                Readers::NotYet if self.has_time() => std::thread::sleep(POLL_INTERVAL),
                Readers::NotYet => return,
            }
        }
    }

    fn add_reader(&mut self, reader: Process, pipe: &Path) {
        while reader.is_starting() && self.has_time() {
            std::thread::sleep(POLL_INTERVAL);
        }
        for link in reader.open_for_writing() {
            let Ok(metadata) = fs::metadata(&link) else {
                continue;
            };
            if metadata.is_file() {
                self.files.push(FileId::of(&metadata));
            } else if metadata.file_type().is_fifo()
                && let Ok(next_pipe) = fs::read_link(&link)
            {
                self.follow(reader, &next_pipe);
            }
        }
        // A subshell or a script passes its stdin on to the command that does the writing.
        for child in reader.children() {
            while child.is_setting_up(pipe) && self.has_time() {
                std::thread::sleep(POLL_INTERVAL);
            }
            if child.reads(pipe) {
                self.add_reader(child, pipe);
            }
        }
    }

    fn has_time(&self) -> bool {
        Instant::now() < self.deadline
    }
}

/// Looks among the children of the writer and of its ancestors, up to the first that does not hold the pipe.
fn readers_near(writer: Process, pipe: &Path) -> Readers {
    let mut ancestor = writer;
    for _ in 0..MAX_ANCESTORS {
        // Each process is asked this first, so that a hand-over between two looks is not missed.
        let mut is_pending = ancestor != writer && ancestor.is_setting_up(pipe);
        let mut readers = Vec::new();
        for child in ancestor.children() {
            if child == writer {
                continue;
            }
            is_pending |= child.is_setting_up(pipe);
            if child.reads(pipe) {
                readers.push(child);
            }
        }
        if !readers.is_empty() {
            return Readers::Found(readers);
        }
        if is_pending {
            return Readers::NotYet;
        }
        if ancestor != writer && !ancestor.holds(pipe, SCRIPT_DESCRIPTORS) {
            break;
        }
        match ancestor.status() {
            Some(status) => ancestor = status.parent,
            None => break,
        }
    }
    Readers::Found(Vec::new())
}

#[derive(Clone, Copy, PartialEq)]
struct Process(Pid);

struct Status {
    /// Running or waiting for the disk, rather than asleep, stopped or dead.
    is_busy: bool,
    parent: Process,
    start_tick: u64,
}

impl Process {
    fn named(pid: &str) -> Option<Self> {
        Some(Self(Pid::from_raw(pid.parse().ok()?)))
    }

    fn path(self, entry: &str) -> String {
        format!("/proc/{}/{entry}", self.0)
    }

    fn target_of(self, descriptor: RawFd) -> Option<PathBuf> {
        fs::read_link(self.path(&format!("fd/{descriptor}"))).ok()
    }

    fn holds(self, pipe: &Path, mut descriptors: RangeInclusive<RawFd>) -> bool {
        descriptors.any(|descriptor| self.target_of(descriptor).as_deref() == Some(pipe))
    }

    fn reads(self, pipe: &Path) -> bool {
        self.target_of(0).as_deref() == Some(pipe)
    }

    fn status(self) -> Option<Status> {
        const STATE: usize = 0;
        const PARENT: usize = 1;
        const START_TIME: usize = 19;
        let stat = crate::text::input::lossy(fs::read(self.path("stat")).ok()?);
        let (_, after_name) = stat.rsplit_once(')')?;
        let fields: Vec<&str> = after_name.split_whitespace().collect();
        Some(Status {
            is_busy: matches!(*fields.get(STATE)?, "R" | "D"),
            parent: Self::named(fields.get(PARENT)?)?,
            start_tick: fields.get(START_TIME)?.parse().ok()?,
        })
    }

    /// Whether it is new and not yet asleep on its input, so that it may still open a file.
    fn is_starting(self) -> bool {
        let Some(status) = self.status().filter(|status| status.is_busy) else {
            return false;
        };
        let ours = Self(Pid::this()).status();
        ours.is_some_and(|ours| status.start_tick + START_UP_TICKS > ours.start_tick)
    }

    /// Whether it is a shell between making the pipe and making it some command's stdin.
    fn is_setting_up(self, pipe: &Path) -> bool {
        self.is_shell()
            && self.holds(pipe, SPARE_DESCRIPTORS)
            && self.status().is_some_and(|status| status.is_busy)
    }

    fn is_shell(self) -> bool {
        let program = fs::read_link(self.path("exe"));
        program.is_ok_and(|program| SHELLS.iter().any(|shell| program.ends_with(shell)))
    }

    /// The links under `fd/`, whose permissions show how each was opened.
    fn open_for_writing(self) -> Vec<PathBuf> {
        const OWNER_MAY_WRITE: u32 = 0o200;
        let mut links = Vec::new();
        for entry in entries(&self.path("fd")) {
            if let Ok(link) = entry.metadata()
                && link.permissions().mode() & OWNER_MAY_WRITE != 0
            {
                links.push(entry.path());
            }
        }
        links
    }

    fn children(self) -> Vec<Self> {
        let listing = fs::read_to_string(self.path(&format!("task/{}/children", self.0)));
        let Ok(listing) = listing else {
            return self.children_by_scan();
        };
        let mut children: Vec<Self> = listing.split_whitespace().filter_map(Self::named).collect();
        if children.len() > 2 * MAX_CHILDREN_AT_EACH_END {
            children.drain(MAX_CHILDREN_AT_EACH_END..children.len() - MAX_CHILDREN_AT_EACH_END);
        }
        children
    }

    /// For a kernel that lists no children. Only the processes of the same session are read.
    fn children_by_scan(self) -> Vec<Self> {
        let session = getsid(Some(self.0));
        if self.0.as_raw() == 0 || session.is_err() {
            return Vec::new();
        }
        entries("/proc")
            .filter_map(|entry| Self::named(entry.file_name().to_str()?))
            .filter(|process| getsid(Some(process.0)) == session)
            .filter(|process| process.status().is_some_and(|status| status.parent == self))
            .collect()
    }
}

fn entries(folder: &str) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_scan_finds_a_child() {
        let mut child = std::process::Command::new("sleep")
            .arg("9")
            .spawn()
            .unwrap();
        let found = Process(Pid::this()).children_by_scan();
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(found.contains(&Process(Pid::from_raw(child.id() as i32))));
    }
}
