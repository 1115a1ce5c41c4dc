//! A helper process (git, a router, a notifier) with a deadline and a cap on its output.

use anyhow::{Context, Result, bail};
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{Signal, killpg};
use std::io::{Read, Write};
use std::os::{fd::AsFd, fd::OwnedFd, unix::process::CommandExt};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

/// Dropping it before it has finished ends its process group.
pub struct Helper {
    child: Child,
    name: String,
}

pub fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    mark_as_ours(&mut command).args(["-c", script]);
    command
}

/// So that what it leaves running is not taken for an agent's.
pub fn mark_as_ours(command: &mut Command) -> &mut Command {
    command.env(super::family::marks_of_this_process(), "1")
}

impl Helper {
    pub fn start(command: &mut Command, input: Option<Vec<u8>>) -> Result<Self> {
        let name = command.get_program().display().to_string();
        command.stdin(if input.is_some() {
            Stdio::piped()
        } else {
            Stdio::null()
        });
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0);
        let mut child = command
            .spawn()
            .with_context(|| format!("cannot start {name}"))?;
        if let Some((mut pipe, input)) = child.stdin.take().zip(input) {
            std::thread::spawn(move || pipe.write_all(&input));
        }
        Ok(Self { child, name })
    }

    pub fn finish(self, timeout: Duration, max_bytes: u64) -> Result<Output> {
        self.stream(timeout, max_bytes, |_| {})
    }

    /// `consume` may take from stdout as it arrives. What it takes counts towards neither limit.
    pub fn stream(
        mut self,
        timeout: Duration,
        max_bytes: u64,
        mut consume: impl FnMut(&mut Vec<u8>),
    ) -> Result<Output> {
        let mut deadline = Instant::now() + timeout;
        let pipes = [
            self.child.stdout.take().map(OwnedFd::from),
            self.child.stderr.take().map(OwnedFd::from),
        ];
        let mut pipes = pipes.map(|pipe| pipe.map(std::fs::File::from));
        let (mut outputs, mut status, mut pause) =
            ([Vec::new(), Vec::new()], None, Duration::from_micros(20));
        loop {
            let read_any = read_ready(
                &mut pipes,
                &mut outputs,
                if status.is_some() { 0 } else { 20 },
            )?;
            let arrived = outputs[0].len();
            consume(&mut outputs[0]);
            if outputs[0].len() < arrived {
                deadline = Instant::now() + timeout;
            }
            if outputs.iter().any(|output| output.len() as u64 > max_bytes) {
                bail!(
                    "{} printed more than the limit of {} MB",
                    self.name,
                    max_bytes >> 20
                );
            }
            // A background process may keep the pipes open, so the end is the exit plus one empty read.
            if let Some(status) = status.filter(|_| !read_any) {
                let [stdout, stderr] = outputs;
                return Ok(Output {
                    status,
                    stdout,
                    stderr,
                });
            }
            status = self.child.try_wait()?;
            if Instant::now() > deadline {
                bail!("{} timed out after {} ms", self.name, timeout.as_millis());
            }
            if status.is_none() && pipes.iter().all(Option::is_none) {
                std::thread::sleep(pause);
                pause = (pause * 2).min(Duration::from_millis(10));
            }
        }
    }
}

/// Reads once from each pipe that is ready within `wait_ms`, and closes those that have ended.
fn read_ready(
    pipes: &mut [Option<std::fs::File>; 2],
    outputs: &mut [Vec<u8>; 2],
    wait_ms: u16,
) -> Result<bool> {
    let mut watched: Vec<_> = pipes
        .iter()
        .flatten()
        .map(|pipe| PollFd::new(pipe.as_fd(), PollFlags::POLLIN))
        .collect();
    if watched.is_empty() || poll(&mut watched, wait_ms).unwrap_or(0) == 0 {
        return Ok(false);
    }
    let ready: Vec<bool> = watched
        .iter()
        .map(|pipe| pipe.any().unwrap_or(true))
        .collect();
    let open = pipes
        .iter_mut()
        .zip(outputs)
        .filter(|(pipe, _)| pipe.is_some());
    for ((pipe, output), _) in open.zip(ready).filter(|(_, ready)| *ready) {
        let mut buffer = [0; 16_384];
        match pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(&mut buffer))? {
            0 => *pipe = None,
            length => output.extend_from_slice(&buffer[..length]),
        }
    }
    Ok(true)
}

impl Drop for Helper {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = killpg(
                nix::unistd::Pid::from_raw(self.child.id() as i32),
                Signal::SIGKILL,
            );
            let _ = self.child.wait();
        }
    }
}
