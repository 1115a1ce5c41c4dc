//! The files that our own output ends up in. A log of ours is not the agent's work.

mod lsof;
mod procfs;

use super::files::FileId;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::FileTypeExt;
use std::{fs, io, sync::LazyLock};

/// How many pipes are followed in all.
const MAX_PIPES: usize = 8;

/// The regular files that our stdout and stderr go to, by a redirect or through a pipeline such as `| tee run.log`.
///
/// A pipe is followed only to a process that has it as its stdin. A program that captures our output reads it
/// on another descriptor, and the files that it writes are its own affair.
pub fn own_output_files() -> Vec<FileId> {
    static FILES: LazyLock<Vec<FileId>> = LazyLock::new(find);
    FILES.clone()
}

fn find() -> Vec<FileId> {
    let mut files = Vec::new();
    let mut piped = Vec::new();
    for stream in [io::stdout().as_fd(), io::stderr().as_fd()] {
        let Ok(metadata) = metadata_of(stream) else {
            continue;
        };
        if metadata.is_file() {
            files.push(FileId::of(&metadata));
        } else if metadata.file_type().is_fifo() {
            piped.push(stream.as_raw_fd());
        }
    }
    if piped.is_empty() {
        return files;
    }
    if cfg!(target_os = "linux") {
        files.extend(procfs::files_behind(&piped));
    } else {
        files.extend(lsof::files_behind(&piped));
    }
    files
}

fn metadata_of(stream: BorrowedFd) -> io::Result<fs::Metadata> {
    fs::File::from(stream.try_clone_to_owned()?).metadata()
}
