//! Our stdout or stderr, written by a thread of its own, so that no decision waits for a slow reader.

use super::live_line;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::stat::{SFlag, fstat};
use std::os::fd::AsFd;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

/// With more than this waiting, whoever has more to write is held up.
const MAX_WAITING_BYTES: usize = 256 * 1024;
const BETWEEN_LOOKS: Duration = Duration::from_millis(10);

/// So that our words and the agent's come in their order, wherever they are read at all.
pub const PATIENCE: Duration = Duration::from_millis(200);

static MESSAGES: Mutex<Option<Arc<Outlet>>> = Mutex::new(None);

/// While it lives, our messages wait only briefly for their reader.
pub struct UnhinderedMessages(Arc<Outlet>);

impl UnhinderedMessages {
    pub fn start() -> Self {
        let outlet = Outlet::start(std::io::stderr());
        *MESSAGES.lock().expect("no panic while locked") = Some(outlet.clone());
        Self(outlet)
    }
}

impl Drop for UnhinderedMessages {
    fn drop(&mut self) {
        self.0.finish();
        MESSAGES.lock().expect("no panic while locked").take();
    }
}

/// Our stderr, while [`UnhinderedMessages`] lives.
pub fn stderr() -> Option<Arc<Outlet>> {
    MESSAGES.lock().expect("no panic while locked").clone()
}

pub(super) fn write_message(line: &[u8]) {
    let Some(outlet) = stderr() else {
        let _ = std::io::Write::write_all(&mut std::io::stderr(), line);
        return;
    };
    let started = Instant::now();
    if live_line::is_mid_line() {
        outlet.write(b"\n", || true);
    }
    outlet.write(line, || true);
    outlet.flush(|| started.elapsed() >= PATIENCE);
}

#[derive(Default)]
struct Queue {
    bytes: Vec<u8>,
    is_writing: bool,
    error: Option<nix::Error>,
}

#[derive(Default)]
pub struct Outlet {
    queue: Mutex<Queue>,
    changed: Condvar,
}

impl Outlet {
    pub fn start(stream: impl AsFd + Send + 'static) -> Arc<Self> {
        let outlet = Arc::new(Self::default());
        let writer = outlet.clone();
        std::thread::spawn(move || writer.write_for_ever(&stream));
        outlet
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().expect("no panic while locked")
    }

    pub fn error(&self) -> Option<nix::Error> {
        self.queue().error
    }

    /// Waits for room, unless it `must_go_on`.
    pub fn write(&self, chunk: &[u8], must_go_on: impl Fn() -> bool) {
        let mut queue = self.wait(|queue| queue.bytes.len() < MAX_WAITING_BYTES || must_go_on());
        if queue.error.is_none() {
            queue.bytes.extend_from_slice(chunk);
            self.changed.notify_all();
        }
    }

    /// Waits until all is written, or it is time to `give_up`.
    pub fn flush(&self, give_up: impl Fn() -> bool) {
        drop(self.wait(|queue| (queue.bytes.is_empty() && !queue.is_writing) || give_up()));
    }

    /// All of it is passed on, however slowly it is read, unless the person has asked us to stop.
    pub fn finish(&self) {
        let started = Instant::now();
        self.flush(|| {
            super::signals::received().is_some() && started.elapsed() >= super::tree::GRACE
        });
    }

    fn wait(&self, is_ready: impl Fn(&Queue) -> bool) -> MutexGuard<'_, Queue> {
        let mut queue = self.queue();
        while queue.error.is_none() && !is_ready(&queue) {
            let waited = self.changed.wait_timeout(queue, BETWEEN_LOOKS);
            queue = waited.expect("no panic while locked").0;
        }
        queue
    }

    fn write_for_ever(&self, stream: &impl AsFd) {
        let mut bytes = Vec::new();
        let is_a_file = fstat(stream).is_ok_and(|status| {
            SFlag::from_bits_truncate(status.st_mode) & SFlag::S_IFMT == SFlag::S_IFREG
        });
        loop {
            let waited = self
                .changed
                .wait_while(self.queue(), |queue| queue.bytes.is_empty());
            let mut queue = waited.expect("no panic while locked");
            std::mem::swap(&mut bytes, &mut queue.bytes);
            queue.is_writing = true;
            self.changed.notify_all();
            drop(queue);

            let written = match is_a_file {
                true => write_all(stream, &bytes),
                false => live_line::giving_way(&bytes, || write_all(stream, &bytes)),
            };
            bytes.clear();
            let mut queue = self.queue();
            queue.is_writing = false;
            queue.error = written.err();
            self.changed.notify_all();
            if written.is_err() {
                return;
            }
        }
    }
}

/// Unbuffered, and even if another program made the stream non-blocking.
fn write_all(stream: &impl AsFd, mut bytes: &[u8]) -> nix::Result<()> {
    while !bytes.is_empty() {
        match nix::unistd::write(stream, bytes) {
            Ok(written) => bytes = &bytes[written..],
            Err(nix::errno::Errno::EAGAIN | nix::errno::Errno::EINTR) => {
                let _ = poll(
                    &mut [PollFd::new(stream.as_fd(), PollFlags::POLLOUT)],
                    100_u8,
                );
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
