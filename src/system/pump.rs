//! Draining a child's pipe on a thread of its own.

use nix::poll::{PollFd, PollFlags, poll};
use std::io::Read;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering};

/// More than any pipe holds.
const MAX_BYTES_AFTER_EXIT: usize = 2 << 20;

/// Hands each chunk to `take`, until it refuses one, the pipe ends, or it is empty once `writer_has_exited`:
/// a background process may keep it open for ever. In that case the pipe is returned.
pub fn drain(
    pipe: impl Into<OwnedFd>,
    writer_has_exited: &AtomicBool,
    mut take: impl FnMut(&[u8]) -> bool,
) -> Option<std::fs::File> {
    let (mut pipe, mut buffer, mut late_bytes) =
        (std::fs::File::from(pipe.into()), vec![0; 64 * 1024], 0);
    while late_bytes < MAX_BYTES_AFTER_EXIT {
        let has_exited = writer_has_exited.load(Ordering::Acquire);
        match poll(&mut [PollFd::new(pipe.as_fd(), PollFlags::POLLIN)], 20_u8) {
            Ok(0) if has_exited => break,
            Ok(0) | Err(_) => continue,
            Ok(_) => {}
        }
        match pipe.read(&mut buffer) {
            Ok(length @ 1..) if take(&buffer[..length]) => {
                late_bytes += if has_exited { length } else { 0 }
            }
            _ => return None,
        }
    }
    Some(pipe)
}

/// Passes the rest on to our stderr for as long as anything writes to it, even after we have gone.
pub fn leave_to_stderr(pipe: std::fs::File) {
    use std::os::unix::process::CommandExt;
    let mut cat = super::child::shell("exec cat");
    cat.stdin(pipe).stdout(std::io::stderr()).current_dir("/");
    // At worst, the writer finds its stderr closed.
    let _ = cat.process_group(0).spawn();
}
