//! A running child. Every wait on it has a deadline, and it does not outlive its test.

use super::deadline;
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::process::{Child, Command, ExitStatus, Output};
use std::time::{Duration, Instant};

/// Time for an abandoned `jev run` to end its agent, before it is killed.
const GRACE: Duration = Duration::from_secs(10);
/// How much of each output a failure shows.
const SHOWN_BYTES: usize = 2000;
/// So that a child that prints without end cannot keep us from looking at the clock.
const MAX_READ_BYTES: u64 = 1 << 20;

/// Its output is read only while a method waits for it, so a child can be left to fill its pipe.
pub struct Process {
    child: Child,
    command_line: String,
    limit: Duration,
    stdin: Option<File>,
    stdout: Incoming,
    stderr: Incoming,
}

struct Incoming {
    /// `None` once it has ended, or if the stream goes elsewhere.
    pipe: Option<File>,
    bytes: Vec<u8>,
}

fn nonblocking(pipe: impl Into<OwnedFd>) -> File {
    let pipe = File::from(pipe.into());
    fcntl(&pipe, FcntlArg::F_SETFL(OFlag::O_NONBLOCK)).unwrap();
    pipe
}

impl Incoming {
    fn new(pipe: Option<impl Into<OwnedFd>>) -> Self {
        Self {
            pipe: pipe.map(nonblocking),
            bytes: Vec::new(),
        }
    }

    fn read_available(&mut self) {
        let Some(pipe) = &mut self.pipe else { return };
        match pipe.take(MAX_READ_BYTES).read_to_end(&mut self.bytes) {
            Ok(count) if (count as u64) < MAX_READ_BYTES => self.pipe = None,
            Ok(_) => {}
            Err(error) => assert_eq!(error.kind(), ErrorKind::WouldBlock),
        }
    }

    fn tail(&self) -> String {
        let start = self.bytes.len().saturating_sub(SHOWN_BYTES);
        String::from_utf8_lossy(&self.bytes[start..]).into()
    }
}

impl Process {
    #[track_caller]
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let arguments: Vec<_> = command.get_args().collect();
        Self {
            command_line: format!("{:?} {arguments:?}", command.get_program()),
            limit: deadline::limit(),
            stdin: child.stdin.take().map(nonblocking),
            stdout: Incoming::new(child.stdout.take()),
            stderr: Incoming::new(child.stderr.take()),
            child,
        }
    }

    /// With another limit for each wait.
    pub fn within(mut self, limit: Duration) -> Self {
        self.limit = limit;
        self
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.id() as i32), signal).unwrap();
    }

    /// Writes to its stdin. A child may close that early, and the rest is then dropped.
    #[track_caller]
    pub fn send(&mut self, mut input: &[u8]) {
        let started = Instant::now();
        let mut stdin = self.stdin.take().expect("stdin is not a pipe");
        while !input.is_empty() {
            match stdin.write(input) {
                Ok(count) => input = &input[count..],
                Err(error) if error.kind() == ErrorKind::BrokenPipe => break,
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::WouldBlock);
                    self.await_pipes(Some(&stdin), started, "to read its input");
                }
            }
        }
        self.stdin = Some(stdin);
    }

    /// The next line of its stdout, without the line's end.
    #[track_caller]
    pub fn line(&mut self) -> String {
        let started = Instant::now();
        loop {
            if let Some(end) = memchr::memchr(b'\n', &self.stdout.bytes) {
                let line = String::from_utf8_lossy(&self.stdout.bytes[..end]).into();
                self.stdout.bytes.drain(..=end);
                return line;
            }
            if self.stdout.pipe.is_none() {
                self.fail("no line came before stdout was closed");
            }
            self.await_pipes(None, started, "to print a line");
        }
    }

    /// Closes its stdin and waits for its exit, but not for descendants that share its output.
    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        self.stdin = None;
        match self.exit_within(self.limit) {
            Some(status) => status,
            None => self.give_up("to exit"),
        }
    }

    /// Closes its stdin, reads its output to the end, and waits for its exit.
    #[track_caller]
    pub fn finish(mut self) -> Output {
        let started = Instant::now();
        self.stdin = None;
        while self.stdout.pipe.is_some() || self.stderr.pipe.is_some() {
            self.await_pipes(None, started, "to close its output");
        }
        Output {
            status: self.wait(),
            stdout: std::mem::take(&mut self.stdout.bytes),
            stderr: std::mem::take(&mut self.stderr.bytes),
        }
    }

    /// Sleeps until there is output, or room in `stdin`, and takes the output.
    #[track_caller]
    fn await_pipes(&mut self, stdin: Option<&File>, started: Instant, goal: &str) {
        let Some(left) = self.limit.checked_sub(started.elapsed()) else {
            self.give_up(goal);
        };
        let mut watched = Vec::new();
        for pipe in [&self.stdout.pipe, &self.stderr.pipe].into_iter().flatten() {
            watched.push(PollFd::new(pipe.as_fd(), PollFlags::POLLIN));
        }
        if let Some(pipe) = stdin {
            watched.push(PollFd::new(pipe.as_fd(), PollFlags::POLLOUT));
        }
        let timeout = PollTimeout::try_from(left).unwrap_or(PollTimeout::MAX);
        if let Err(error) = poll(&mut watched, timeout) {
            assert_eq!(error, Errno::EINTR);
        }
        self.stdout.read_available();
        self.stderr.read_available();
    }

    fn exit_within(&mut self, limit: Duration) -> Option<ExitStatus> {
        deadline::retry(limit, || self.child.try_wait().unwrap())
    }

    #[track_caller]
    fn give_up(&self, goal: &str) -> ! {
        self.fail(&format!("waited {:?} for the child {goal}", self.limit))
    }

    #[track_caller]
    fn fail(&self, problem: &str) -> ! {
        panic!(
            "{problem}\ncommand: {}\nstdout: {}\nstderr: {}",
            self.command_line,
            self.stdout.tail(),
            self.stderr.tail()
        )
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.exit_within(Duration::ZERO).is_some() {
            return;
        }
        self.signal(Signal::SIGTERM);
        if self.exit_within(GRACE).is_none() {
            self.signal(Signal::SIGKILL);
            self.exit_within(GRACE);
        }
    }
}
