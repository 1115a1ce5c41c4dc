//! Following a pipeline on macOS, where `lsof` lists what our process group has open.

use super::{FileId, MAX_PIPES};
use std::process::{Command, Stdio};
use std::{os::fd::RawFd, path::Path};

#[derive(Default)]
struct OpenFile<'a> {
    pid: Option<u32>,
    descriptor: Option<RawFd>,
    is_writable: bool,
    kind: &'a str,
    /// For a pipe, the address of this end.
    device: &'a str,
    /// A path, or for a pipe `->` and the address of the other end.
    name: &'a str,
}

/// The files written by the readers of the pipes on these descriptors of ours, and by their readers in turn.
pub fn files_behind(descriptors: &[RawFd]) -> Vec<FileId> {
    let group = nix::unistd::getpgrp().to_string();
    let output = Command::new("/usr/sbin/lsof")
        .args(["-nP", "-a", "-d", "0-63", "-g", &group, "-F", "pfatdn"])
        .stdin(Stdio::null())
        .output();
    let Ok(output) = output else {
        return Vec::new();
    };
    let listing = crate::text::input::lossy(output.stdout);
    paths_behind(&parse(&listing), std::process::id(), descriptors)
        .into_iter()
        .filter_map(|path| FileId::at(Path::new(path)))
        .collect()
}

/// Each line is one field, named by its first letter. `p` starts a process and `f` a file.
fn parse(listing: &str) -> Vec<OpenFile<'_>> {
    let mut files: Vec<OpenFile> = Vec::new();
    let mut pid = None;
    for (letter, value) in listing.lines().filter_map(|line| line.split_at_checked(1)) {
        match (letter, files.last_mut()) {
            ("p", _) => pid = value.parse().ok(),
            ("f", _) => files.push(OpenFile {
                pid,
                descriptor: value.parse().ok(),
                ..OpenFile::default()
            }),
            ("a", Some(file)) => file.is_writable = matches!(value, "w" | "u"),
            ("t", Some(file)) => file.kind = value,
            ("d", Some(file)) => file.device = value,
            ("n", Some(file)) => file.name = value,
            _ => {}
        }
    }
    files
}

fn paths_behind<'a>(files: &[OpenFile<'a>], pid: u32, descriptors: &[RawFd]) -> Vec<&'a str> {
    let is_our_stream = |file: &&OpenFile| {
        file.pid == Some(pid) && file.descriptor.is_some_and(|fd| descriptors.contains(&fd))
    };
    let mut pipes: Vec<&OpenFile> = files.iter().filter(is_our_stream).collect();
    let mut paths = Vec::new();
    for _ in 0..MAX_PIPES {
        let Some(pipe) = pipes.pop() else {
            break;
        };
        let is_its_read_end = |file: &&OpenFile| {
            file.descriptor == Some(0) && pipe.name.strip_prefix("->") == Some(file.device)
        };
        for stdin in files.iter().filter(is_its_read_end) {
            for file in files.iter().filter(|file| file.pid == stdin.pid) {
                if file.kind == "REG" && file.is_writable {
                    paths.push(file.name);
                } else if file.kind == "PIPE" && file.descriptor == Some(1) {
                    pipes.push(file);
                }
            }
        }
    }
    paths
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pipeline_is_followed_and_a_capture_is_not() {
        let listing = [
            "p1 f1 tPIPE d0xa n->0xb f2 tPIPE d0xe n->0xf",
            "p2 f0 tPIPE d0xb n->0xa f1 tPIPE d0xc n->0xd f3 ar tREG n/script",
            "p3 f0 tPIPE d0xd n->0xc f3 aw tREG n/run.log",
            "p4 f3 tPIPE d0xf n->0xe f4 aw tREG n/captured",
        ];
        let listing = listing.join(" ").replace(' ', "\n");
        let files = super::parse(&listing);
        assert_eq!(super::paths_behind(&files, 1, &[1, 2]), ["/run.log"]);
    }
}
