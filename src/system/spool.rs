//! Our stdin, given to each of several launches from its start. No more of it is taken than some launch has read.

use crate::text::input::MB;
use anyhow::{Context, Result, ensure};
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, poll};
use std::fs::File;
use std::io::{self, ErrorKind, PipeWriter, Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

const MAX_KEPT_BYTES: u64 = 256 * MB;
const CHUNK_BYTES: usize = 64 * 1024;
const POLL_MS: u8 = 5;

pub struct Spool {
    stdin: File,
    /// Where a file stood when we started. It is simply wound back.
    start: Option<u64>,
    /// What the launches have read of a pipe.
    kept: Vec<u8>,
    feeding: Option<Feeding>,
}

struct Feeding {
    /// It returns all that has been read so far.
    thread: JoinHandle<Result<Vec<u8>>>,
    is_over: Arc<AtomicBool>,
}

impl Spool {
    /// `None` for a terminal or another device, which has nothing to give twice.
    pub fn of_stdin() -> Option<Self> {
        let mut stdin = File::from(io::stdin().as_fd().try_clone_to_owned().ok()?);
        let kind = stdin.metadata().ok()?.file_type();
        let start = stdin.stream_position().ok().filter(|_| kind.is_file());
        (!kind.is_char_device()).then_some(Self {
            stdin,
            start,
            kept: Vec::new(),
            feeding: None,
        })
    }

    /// `appendix` follows its end. Fails if an earlier launch read something that is not kept.
    pub fn for_a_launch(&mut self, appendix: &str) -> Result<Stdio> {
        self.take_back()
            .context("stdin cannot be given to another launch; redirect it from a file")?;
        if let Some(start) = self.start {
            self.stdin.seek(SeekFrom::Start(start))?;
            if appendix.is_empty() {
                return Ok(Stdio::inherit());
            }
        }
        let (reader, pipe) = io::pipe()?;
        fcntl(&pipe, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        let is_over = Arc::new(AtomicBool::new(false));
        let feeder = Feeder {
            stdin: self.stdin.try_clone()?,
            kept: std::mem::take(&mut self.kept),
            is_whole: true,
            is_wound_back: self.start.is_some(),
            appendix: appendix.into(),
            is_over: is_over.clone(),
            pipe,
        };
        let thread = std::thread::spawn(|| feeder.feed());
        self.feeding = Some(Feeding { thread, is_over });
        Ok(reader.into())
    }

    fn take_back(&mut self) -> Result<()> {
        if let Some(Feeding { thread, is_over }) = self.feeding.take() {
            is_over.store(true, Ordering::Relaxed);
            self.kept = thread.join().expect("feeding does not panic")?;
        }
        Ok(())
    }
}

/// Stdin that holds a short text and nothing else.
pub fn stdin_of(text: &str) -> Result<Stdio> {
    let (reader, mut writer) = io::pipe()?;
    writer.write_all(text.as_bytes())?;
    Ok(reader.into())
}

impl Drop for Spool {
    /// What the last launch has read must be gone from the pipe before the next program reads it.
    fn drop(&mut self) {
        let _ = self.take_back();
    }
}

struct Feeder {
    stdin: File,
    pipe: PipeWriter,
    kept: Vec<u8>,
    is_whole: bool,
    /// Nothing of a file need be kept.
    is_wound_back: bool,
    appendix: String,
    is_over: Arc<AtomicBool>,
}

impl Feeder {
    fn feed(mut self) -> Result<Vec<u8>> {
        let earlier = std::mem::take(&mut self.kept);
        let is_open = self.write(&earlier);
        self.kept = earlier;
        while is_open && self.pass_more()? {}
        let appendix = std::mem::take(&mut self.appendix);
        self.write(appendix.as_bytes());
        ensure!(self.is_whole, "it is over {} MB", MAX_KEPT_BYTES / MB);
        Ok(self.kept)
    }

    /// False once the launch is over.
    fn wait_for(&self, source: &impl AsFd, event: PollFlags) -> bool {
        while !self.is_over.load(Ordering::Relaxed) {
            if poll(&mut [PollFd::new(source.as_fd(), event)], POLL_MS).is_ok_and(|ready| ready > 0)
            {
                return true;
            }
        }
        false
    }

    /// Says whether the launch took all of it.
    fn write(&mut self, mut bytes: &[u8]) -> bool {
        while !bytes.is_empty() && self.wait_for(&self.pipe, PollFlags::POLLOUT) {
            match self.pipe.write(bytes) {
                Ok(written) => bytes = &bytes[written..],
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(_) => return false,
            }
        }
        bytes.is_empty()
    }

    /// Says whether there may be more.
    fn pass_more(&mut self) -> Result<bool> {
        if !self.wait_for(&self.stdin, PollFlags::POLLIN) {
            return Ok(false);
        }
        #[cfg(target_os = "linux")]
        if let Some(read) = self.lend() {
            let mut chunk = vec![0; read];
            self.stdin.read_exact(&mut chunk)?;
            self.keep(&chunk);
            return Ok(read > 0);
        }
        let mut chunk = vec![0; CHUNK_BYTES];
        let length = self.stdin.read(&mut chunk)?;
        self.keep(&chunk[..length]);
        Ok(length > 0 && self.write(&chunk[..length]))
    }

    /// Copies the start of our pipe into the launch's without taking it, and returns how much of that gets read.
    /// `None` if stdin is no pipe.
    #[cfg(target_os = "linux")]
    fn lend(&self) -> Option<usize> {
        if !self.stdin.metadata().ok()?.file_type().is_fifo() {
            return None;
        }
        if self.wait_until_read() > 0 {
            return Some(0);
        }
        let flags = nix::fcntl::SpliceFFlags::SPLICE_F_NONBLOCK;
        let lent = nix::fcntl::tee(&self.stdin, &self.pipe, CHUNK_BYTES, flags).unwrap_or(0);
        Some(lent.saturating_sub(self.wait_until_read()))
    }

    /// Returns how much the launch has left unread at its end.
    #[cfg(target_os = "linux")]
    fn wait_until_read(&self) -> usize {
        use std::os::fd::AsRawFd;
        let started = std::time::Instant::now();
        loop {
            let is_over = self.is_over.load(Ordering::Relaxed);
            let mut unread: std::ffi::c_int = 0;
            // SAFETY: FIONREAD writes one int, and the pipe is open.
            unsafe { nix::libc::ioctl(self.pipe.as_raw_fd(), nix::libc::FIONREAD, &mut unread) };
            if unread == 0 || is_over {
                return unread as usize;
            }
            let longest = std::time::Duration::from_millis(POLL_MS.into());
            std::thread::sleep((started.elapsed() / 4).min(longest));
        }
    }

    fn keep(&mut self, chunk: &[u8]) {
        if self.is_wound_back {
            return;
        }
        self.is_whole &= (self.kept.len() + chunk.len()) as u64 <= MAX_KEPT_BYTES;
        if self.is_whole {
            self.kept.extend_from_slice(chunk);
        }
    }
}
