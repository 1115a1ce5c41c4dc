//! Our stdin, kept so that each of several launches can read all of it.

use std::io::{Read, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::{fs::File, process::ChildStdin, sync::Mutex};

/// Stdin is read only as far as some launch reads it, so an idle pipe delays nothing.
pub struct Spool(Arc<(File, Mutex<()>)>);

impl Spool {
    pub fn new() -> std::io::Result<Self> {
        Ok(Self(Arc::new((tempfile::tempfile()?, Mutex::new(())))))
    }

    pub fn feed(&self, mut child: ChildStdin) {
        let shared = self.0.clone();
        std::thread::spawn(move || -> std::io::Result<()> {
            let ((kept, reading_stdin), mut buffer, mut offset) = (&*shared, vec![0; 64 * 1024], 0);
            loop {
                let mut length = kept.read_at(&mut buffer, offset)?;
                if length == 0 {
                    let _turn = reading_stdin.lock();
                    if kept.metadata()?.len() > offset {
                        continue;
                    }
                    length = std::io::stdin().read(&mut buffer)?;
                    if length == 0 {
                        return Ok(());
                    }
                    kept.write_all_at(&buffer[..length], offset)?;
                }
                child.write_all(&buffer[..length])?;
                offset += length as u64;
            }
        });
    }
}
