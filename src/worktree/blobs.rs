//! The contents of git's objects, as `git cat-file --batch` prints them.

use super::git::{Git, TIMEOUT, as_line};
use crate::text::input::MB;
use anyhow::Result;
use std::borrow::Borrow;
use std::path::Path;

pub const MAX_FILE_BYTES: u64 = 8 * MB;

pub enum Blob<'a> {
    Content(&'a [u8]),
    TooLarge,
    Missing,
}

/// An object's first line, which ends in its size. The content and a newline follow, unless it is missing.
struct Header {
    length: usize,
    size: Option<usize>,
}

impl Header {
    fn of(output: &[u8]) -> Option<Self> {
        let length = memchr::memchr(b'\n', output)? + 1;
        let size = as_line(&output[..length]).rsplit(' ').next()?.parse().ok();
        Some(Self { length, size })
    }
}

/// Visits each of the named objects, in order. Only one is held at a time.
pub fn each(folder: &Path, names: &[impl Borrow<str>], mut visit: impl FnMut(Blob)) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let input = names.join("\n") + "\n";
    let git = Git::start(
        folder,
        &["cat-file", "--buffer", "--batch"],
        Some(input.into()),
    )?;
    let mut done = 0;
    git.stream(TIMEOUT, |output| {
        while let Some(header) = output.get(done..).and_then(Header::of) {
            let start = done + header.length;
            match header.size {
                None => visit(Blob::Missing),
                Some(size) if size as u64 > MAX_FILE_BYTES => visit(Blob::TooLarge),
                Some(size) => match output.get(start..start + size) {
                    Some(content) => visit(Blob::Content(content)),
                    None => break,
                },
            }
            done = start + header.size.map_or(0, |size| size + 1);
        }
        // What is passed over may not have arrived yet.
        let dropped = done.min(output.len());
        output.drain(..dropped);
        done -= dropped;
    })?;
    Ok(())
}

/// `None` for one that is missing or too large.
pub fn contents(folder: &Path, names: &[impl Borrow<str>]) -> Result<Vec<Option<Vec<u8>>>> {
    let mut contents = Vec::new();
    each(folder, names, |blob| {
        contents.push(match blob {
            Blob::Content(content) => Some(content.to_vec()),
            Blob::TooLarge | Blob::Missing => None,
        });
    })?;
    Ok(contents)
}

/// Of output that has been read whole. `None` for an object that is missing.
pub fn in_output(mut output: &[u8]) -> impl Iterator<Item = Option<Vec<u8>>> {
    std::iter::from_fn(move || {
        let header = Header::of(output)?;
        output = &output[header.length..];
        let Some(size) = header.size else {
            return Some(None);
        };
        let content = output.get(..size)?;
        output = output.get(size + 1..)?;
        Some(Some(content.to_vec()))
    })
}
