//! A little disk space that is set aside beside the ledger, since even deleting from it needs room.

use std::{fs, path::Path};

const BYTES: usize = 384 * 1024;

/// Without it, only pruning on a full disk fails.
pub fn set_aside(ledger: &Path) {
    let _ = fs::write(ledger.with_extension("reserve"), vec![0; BYTES]);
}

pub fn release(ledger: &Path) {
    let _ = fs::remove_file(ledger.with_extension("reserve"));
}
