//! Reading input as UTF-8, whatever byte-order mark it was saved with, up to a limit.

use anyhow::{Context, Result, ensure};
use std::{fs::File, io, io::Read, path::Path};

pub const MB: u64 = 1024 * 1024;

pub fn decoded<R: Read>(reader: R) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(reader)
}

/// Opens a file, or stdin for `-`.
pub fn open(path: &Path) -> Result<Box<dyn Read>> {
    if path == Path::new("-") {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(File::open(path).with_context(|| {
        format!("cannot read {}", path.display())
    })?))
}

pub fn read(path: &Path, limit: u64) -> Result<String> {
    read_from(open(path)?, limit).with_context(|| format!("cannot read {}", path.display()))
}

/// Like [`read`], but a file that does not exist is `None`.
pub fn read_if_present(path: &Path, limit: u64) -> Result<Option<String>> {
    if path.exists() {
        read(path, limit).map(Some)
    } else {
        Ok(None)
    }
}

pub fn read_from(reader: impl Read, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    decoded(reader).take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= limit,
        "it is larger than the limit of {} MB",
        limit / MB
    );
    Ok(lossy(bytes))
}

/// Replaces `line` with the next line, and says whether there was one.
pub fn read_line(source: &mut impl io::BufRead, line: &mut Vec<u8>, limit: u64) -> Result<bool> {
    line.clear();
    io::BufRead::read_until(&mut source.take(limit + 1), b'\n', line)?;
    ensure!(
        line.len() as u64 <= limit,
        "a line is longer than the limit of {} MB",
        limit / MB
    );
    Ok(!line.is_empty())
}

pub fn lossy(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}
