//! One line at the foot of the terminal, which gives way to everything else that is printed.

use console::Term;
use std::io::{IsTerminal, Write, stderr};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

const BETWEEN_DRAWINGS: Duration = Duration::from_millis(250);
/// What we have written to a pipe may reach the terminal a little later, through `tee`.
const QUIET_BEFORE_DRAWING: Duration = Duration::from_millis(100);
const ERASE: &str = "\r\x1b[K";

struct Screen {
    is_in_use: bool,
    is_drawn: bool,
    writers: u32,
    written_at: Option<Instant>,
    is_mid_line: bool,
}

static SCREEN: Mutex<Screen> = Mutex::new(Screen {
    is_in_use: false,
    is_drawn: false,
    writers: 0,
    written_at: None,
    is_mid_line: false,
});

fn screen() -> MutexGuard<'static, Screen> {
    SCREEN.lock().expect("no panic while locked")
}

/// It is erased when this is dropped.
pub struct LiveLine {
    _keeps_it_drawn: Sender<()>,
}

impl LiveLine {
    /// `None` unless stderr is a terminal.
    pub fn start(text: impl Fn() -> String + Send + 'static) -> Option<Self> {
        if !stderr().is_terminal() {
            return None;
        }
        screen().is_in_use = true;
        let (sender, dropped) = mpsc::channel();
        std::thread::spawn(move || {
            while dropped.recv_timeout(BETWEEN_DRAWINGS) == Err(RecvTimeoutError::Timeout) {
                let text = text();
                screen().draw(&text);
            }
        });
        Some(Self {
            _keeps_it_drawn: sender,
        })
    }
}

impl Drop for LiveLine {
    fn drop(&mut self) {
        let mut screen = screen();
        screen.erase();
        screen.is_in_use = false;
    }
}

impl Screen {
    fn draw(&mut self, text: &str) {
        let is_quiet = self
            .written_at
            .is_none_or(|at| at.elapsed() >= QUIET_BEFORE_DRAWING);
        let is_free = self.is_in_use && self.writers == 0 && !self.is_mid_line && is_quiet;
        if !is_free || !is_in_the_foreground() {
            self.is_drawn &= is_in_the_foreground();
            return;
        }
        // One column stays empty, so that the terminal does not wrap.
        let width = usize::from(Term::stderr().size().1).saturating_sub(1);
        let text = console::truncate_str(text, width, "…");
        let _ = stderr().write_all(format!("{ERASE}{text}\r").as_bytes());
        self.is_drawn = true;
    }

    fn erase(&mut self) {
        if std::mem::take(&mut self.is_drawn) {
            let _ = stderr().write_all(ERASE.as_bytes());
        }
    }
}

/// A job in the background has no claim on the terminal.
fn is_in_the_foreground() -> bool {
    nix::unistd::tcgetpgrp(stderr())
        .ok()
        .is_none_or(|group| group == nix::unistd::getpgrp())
}

/// Keeps the line away while `write` puts those `bytes` where the person may see them.
pub fn giving_way<T>(bytes: &[u8], write: impl FnOnce() -> T) -> T {
    {
        let mut screen = screen();
        screen.erase();
        screen.writers += 1;
    }
    let written = write();
    let mut screen = screen();
    screen.writers -= 1;
    screen.written_at = Some(Instant::now());
    screen.is_mid_line = !bytes.ends_with(b"\n");
    written
}

/// Whether the agent has left a line of the terminal unfinished.
pub(super) fn is_mid_line() -> bool {
    SCREEN
        .try_lock()
        .is_ok_and(|screen| screen.is_in_use && screen.is_mid_line)
}
