//! File identity, and folders that only their owner can read.

use std::{fs, io, os::fd::AsFd, os::unix::fs::DirBuilderExt, os::unix::fs::MetadataExt, path::Path};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileId(u64, u64);

impl FileId {
    pub fn of(metadata: &fs::Metadata) -> Self {
        Self(metadata.dev(), metadata.ino())
    }

    pub fn at(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::of)
    }
}

/// The regular files that our stdout and stderr are redirected to.
pub fn own_output_files() -> Vec<FileId> {
    [io::stdout().as_fd(), io::stderr().as_fd()]
        .iter()
        .filter_map(|fd| fs::File::from(fd.try_clone_to_owned().ok()?).metadata().ok())
        .filter(fs::Metadata::is_file)
        .map(|metadata| FileId::of(&metadata))
        .collect()
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}
