//! What the file system says of paths, without opening them.

use super::manifest::{Content, Entry, FILE, FOLDER, FileState, LINK, Name, TYPE_BITS, parents};
use crate::system::{self, Millis, parallel};
use crate::text::hash;
use crate::worktree::changes::MAX_FILE_BYTES;
use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::fcntl::{AtFlags, OFlag, openat};
use nix::sys::stat::{Mode, fstatat};
use std::os::fd::{AsFd, BorrowedFd};
use std::{fs::File, path::Path};

const WORTH_A_HANDLE: usize = 4;
/// A file written within the clock's last ticks could change again under the same stamp.
const SETTLING_MS: Millis = 25;
/// The same, on a file system that keeps only seconds.
const COARSE_SETTLING_MS: Millis = 3000;

/// Git's index keeps 32 bits of each number.
pub(super) fn stamp(inode: u32, changed: [u32; 2], modified: [u32; 2]) -> u64 {
    let numbers = [inode, changed[0], changed[1], modified[0], modified[1]];
    hash(numbers.map(u32::to_le_bytes).as_flattened())
}

/// Those that exist, in order. A file is `Unreadable` until it has been read.
pub(super) fn look_at(root: &Path, names: Vec<Name>) -> Result<Vec<Entry>> {
    let root = File::open(root).with_context(|| format!("cannot open {}", root.display()))?;
    let now = system::now();
    let siblings: Vec<&[Name]> = names
        .chunk_by(|one, next| parents(one).next() == parents(next).next())
        .collect();
    let states = parallel::map_files(&siblings, |names| states_of(&root, names, now));
    let mut entries = Vec::with_capacity(names.len());
    for (name, state) in names.into_iter().zip(states.into_iter().flatten()) {
        entries.extend(state.map(|state| Entry { name, state }));
    }
    Ok(entries)
}

/// Of names in one folder. From its own handle, the kernel need not walk the whole path for each.
fn states_of(root: &File, names: &[Name], now: Millis) -> Vec<Option<FileState>> {
    let flags = OFlag::O_DIRECTORY | OFlag::O_CLOEXEC;
    let open = |parent: &[u8]| {
        Some((
            openat(root, parent, flags, Mode::empty()).ok()?,
            parent.len() + 1,
        ))
    };
    let folder = parents(&names[0])
        .next()
        .filter(|_| names.len() >= WORTH_A_HANDLE)
        .and_then(open);
    let (handle, skipped) = folder
        .as_ref()
        .map_or((root.as_fd(), 0), |(handle, length)| {
            (handle.as_fd(), *length)
        });
    names
        .iter()
        .map(|name| state_of(handle, &name[skipped..], now))
        .collect()
}

/// `None` for what is absent, or is a socket, a pipe or a device.
#[allow(clippy::unnecessary_cast, reason = "the widths differ between systems")]
fn state_of(folder: BorrowedFd, name: &[u8], now: Millis) -> Option<FileState> {
    let mut state = FileState {
        content: Content::Unreadable,
        mode: 0,
        size: 0,
        stamp: 0,
        is_settled: false,
    };
    let stat = match fstatat(folder, name, AtFlags::AT_SYMLINK_NOFOLLOW) {
        Ok(stat) => stat,
        Err(Errno::ENOENT | Errno::ENOTDIR | Errno::ELOOP) => return None,
        Err(_) => return Some(state),
    };
    state.mode = stat.st_mode as u32;
    match state.mode & TYPE_BITS {
        FOLDER => {
            return Some(FileState {
                content: Content::Folder,
                ..state
            });
        }
        LINK => state.mode = LINK | 0o777,
        FILE => {}
        _ => return None,
    }
    state.size = stat.st_size as u64;
    if state.size > MAX_FILE_BYTES {
        state.content = Content::TooLarge;
    }
    let changed = [stat.st_ctime as u32, stat.st_ctime_nsec as u32];
    state.stamp = stamp(
        stat.st_ino as u32,
        changed,
        [stat.st_mtime as u32, stat.st_mtime_nsec as u32],
    );
    let settling = if stat.st_ctime_nsec == 0 {
        COARSE_SETTLING_MS
    } else {
        SETTLING_MS
    };
    state.is_settled =
        stat.st_ctime as Millis * 1000 + stat.st_ctime_nsec as Millis / 1_000_000 + settling < now;
    Some(state)
}
