//! How much of some files has been read, on a terminal only.

use crate::system::live_line::LiveLine;
use crate::text::input::{self, MB};
use anyhow::Result;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The line goes when this is dropped.
pub struct Progress {
    bytes_read: Arc<AtomicU64>,
    _line: Option<LiveLine>,
}

struct Counted<'a, R> {
    source: R,
    bytes_read: &'a AtomicU64,
}

impl Progress {
    pub fn over(files: &[PathBuf]) -> Self {
        let total: u64 = files
            .iter()
            .filter_map(|path| path.metadata().ok())
            .map(|metadata| metadata.len())
            .sum();
        let bytes_read = Arc::new(AtomicU64::new(0));
        let shown = Arc::clone(&bytes_read);
        let text = move || format!("read {} of {} MB", shown.load(Relaxed) / MB, total / MB);
        Self {
            _line: if total >= MB {
                LiveLine::start(text)
            } else {
                None
            },
            bytes_read,
        }
    }

    pub fn open(&self, path: &Path) -> Result<impl Read> {
        Ok(Counted {
            source: input::open(path)?,
            bytes_read: &self.bytes_read,
        })
    }
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.bytes_read.fetch_add(length as u64, Relaxed);
        Ok(length)
    }
}
