//! The machine's living processes: from `/proc` on Linux, and from `ps` elsewhere.

use crate::text::input::lossy;
use nix::unistd::{Pid, getsid};
use std::fs;
use std::process::{Command, Stdio};

pub struct Process {
    pub pid: Pid,
    pub parent: Pid,
    pub session: Pid,
    pub name: String,
    /// Tells it from a later process with the same number, where that is known.
    started: u64,
    /// Its command line and variables, where the listing has them.
    listed_text: Option<String>,
}

pub type Identity = (Pid, u64);

impl Process {
    pub fn identity(&self) -> Identity {
        (self.pid, self.started)
    }

    /// The variables that it started with, each after a space. Empty for another user's process.
    pub fn environment(&self) -> String {
        self.listed_text.clone().unwrap_or_else(|| {
            let bytes = fs::read(format!("/proc/{}/environ", self.pid));
            format!(" {}", lossy(bytes.unwrap_or_default()).replace('\0', " "))
        })
    }
}

pub fn list() -> Vec<Process> {
    if !cfg!(target_os = "linux") {
        return from_ps();
    }
    let read = |entry: fs::DirEntry| from_proc(entry.file_name().to_str()?.parse().ok()?);
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(read).collect()
}

pub fn from_proc(pid: i32) -> Option<Process> {
    const START_TIME: usize = 19;
    let stat = lossy(fs::read(format!("/proc/{pid}/stat")).ok()?);
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
    let fields: Vec<&str> = rest.split_whitespace().collect();
    let [state, parent, _group, session, ..] = fields[..] else {
        return None;
    };
    let process = Process {
        pid: Pid::from_raw(pid),
        parent: Pid::from_raw(parent.parse().ok()?),
        session: Pid::from_raw(session.parse().ok()?),
        name: name.into(),
        started: fields.get(START_TIME)?.parse().ok()?,
        listed_text: None,
    };
    (state != "Z").then_some(process)
}

fn from_ps() -> Vec<Process> {
    // The same option, as macOS and procps spell it.
    let (program, with_variables) = match cfg!(target_os = "macos") {
        true => ("/bin/ps", "-E"),
        false => ("ps", "e"),
    };
    let mut command = Command::new(program);
    command.args(["-A", "-ww", with_variables]);
    for column in ["pid=", "ppid=", "state=", "command="] {
        command.args(["-o", column]);
    }
    let Ok(ps) = command.stdout(Stdio::piped()).spawn() else {
        return Vec::new();
    };
    let listing = ps.wait_with_output().map(|output| lossy(output.stdout));
    listing
        .unwrap_or_default()
        .lines()
        .filter_map(parse_listed)
        .collect()
}

/// `None` also for one that has ended since, as `ps` itself has.
fn parse_listed(line: &str) -> Option<Process> {
    let mut words = line.split_whitespace();
    let pid = Pid::from_raw(words.next()?.parse().ok()?);
    let parent = Pid::from_raw(words.next()?.parse().ok()?);
    words.next().filter(|state| !state.starts_with('Z'))?;
    Some(Process {
        session: getsid(Some(pid)).ok()?,
        name: words.next()?.rsplit('/').next()?.into(),
        started: 0,
        listed_text: Some(line.into()),
        pid,
        parent,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ps_and_the_usual_listing_tell_the_same_of_a_child() {
        let mut command = Command::new("sh");
        command
            .args(["-c", "echo; read -r line"])
            .env("A_MARK", "1");
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
        for listing in [list(), from_ps()] {
            let is_it = |process: &&Process| process.pid.as_raw() as u32 == child.id();
            let found = listing.iter().find(is_it).unwrap();
            assert_eq!(
                (found.parent, found.session),
                (Pid::this(), getsid(None).unwrap())
            );
            assert_eq!(found.name, "sh");
            assert!(found.environment().contains(" A_MARK=1"));
        }
        child.wait().unwrap();
    }
}
